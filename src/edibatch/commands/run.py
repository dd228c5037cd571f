"""`run`."""

from __future__ import annotations

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field
from typing import Annotated

from edibatch.commands.base import Argument, Option, Route
from edibatch.commands.context import Context
from edibatch.commands.options import (
    Word,
    map_names,
)
from edibatch.commands.pass_command import PassCommand
from edibatch.core.problems import Problem, UsageError
from edibatch.runtime.outcome import Outcome


@dataclass(frozen=True)
class Run(PassCommand):
    example = "run --flush"
    routes = (Route("POST", "/run", also_in_query=True, preset={"audited": True}),)

    maps: Annotated[Sequence[Word], Argument(metavar="[MAP]...", complete=map_names)] = ()
    flush: Annotated[bool, Option("Release all that waits, whatever the rules say.")] = False
    baseline: Annotated[bool, Option("Record what the sources hold as already sent, and send nothing.", http=False)] = (
        False
    )
    tables: Mapping[str, object] = field(default_factory=dict)
    audited: bool = False
    """A pass that a scheduler starts every minute is not in the audit trail, but one that a request asks for is."""

    def run(self, context: Context) -> Outcome:
        if self.baseline and self.flush:
            raise UsageError(Problem("usage", "a baseline sends nothing, so it cannot flush", "Run the two in turn."))
        work = context.start_pass()
        if self.audited:
            context.record("run --flush" if self.flush else "run", ", ".join(self.maps))
        if self.baseline:
            return work.baseline(self.maps, self.tables, context.actor).checked()
        return work.run(self.maps, self.tables, flush=self.flush).checked()
