"""`check`."""

from __future__ import annotations

from collections.abc import Iterator
from dataclasses import dataclass

from edibatch.commands.base import Command, Route
from edibatch.commands.context import Context
from edibatch.core.json_output import counted
from edibatch.runtime.checking import Findings, check


@dataclass(frozen=True)
class Check(Command[Findings]):
    example = "check"
    routes = (Route("GET", "/check"),)

    def run(self, context: Context) -> Findings:
        return check(context.root, context.environment, context.now())

    def describe(self, result: Findings) -> Iterator[str]:
        yield from (each.describe() for each in result.problems)
        yield from (f"note: {each.describe()}" for each in result.notes)
        yield f"{counted(len(result.problems), 'mistake')} found." if result.problems else "No mistakes found."
