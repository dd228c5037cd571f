"""`run`."""

from __future__ import annotations

from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass, field
from typing import Annotated

from edibatch.commands.base import Argument, Option, Route
from edibatch.commands.context import Context
from edibatch.commands.options import Word, map_names, partner_names
from edibatch.commands.pass_command import PassCommand
from edibatch.core.json_output import counted
from edibatch.core.problems import Problem, UsageError
from edibatch.outbound.intake.planning import Baseline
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
    partner: Annotated[
        Word | None,
        Option("With --baseline: only this partner's documents.", "NAME", complete=partner_names, http=False),
    ] = None
    waiting: Annotated[bool, Option("With --baseline: also the documents that wait in batches.", http=False)] = False
    tables: Mapping[str, object] = field(default_factory=dict)
    audited: bool = False
    """A pass that a scheduler starts every minute is not in the audit trail, but one that a request asks for is."""

    def run(self, context: Context) -> Outcome:
        if self.baseline and self.flush:
            raise UsageError(Problem("usage", "a baseline sends nothing, so it cannot flush", "Run the two in turn."))
        if (self.partner or self.waiting) and not self.baseline:
            raise UsageError(Problem("usage", "--partner and --waiting say what a baseline takes", "Add --baseline."))
        work = context.start_pass("store" if self.baseline else "send")
        if self.audited:
            context.record("run --flush" if self.flush else "run", ", ".join(self.maps))
        if self.baseline:
            configuration = work.configuration
            partner = self.partner and configuration.require("partner", self.partner, configuration.settings.partners)
            return work.baseline(self.maps, self.tables, Baseline(partner, self.waiting), context.actor).checked()
        return work.run(self.maps, self.tables, flush=self.flush).checked()

    def describe(self, result: Outcome) -> Iterator[str]:
        if not self.baseline:
            yield from super().describe(result)
            return
        yield f"{counted(result.documents.skipped, 'document')} recorded as sent. `resume --skipped` undoes that."
        if result.waiting:
            left = counted(result.waiting, "waiting document was", "waiting documents were")
            yield f"{left} left alone, and will be sent. `--waiting` takes such documents too."
