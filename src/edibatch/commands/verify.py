"""`verify`."""

from __future__ import annotations

from collections.abc import Iterator
from dataclasses import dataclass

from edibatch.commands.base import Command, Route
from edibatch.commands.context import Context
from edibatch.core.json_output import counted
from edibatch.ledger.upkeep.verifying import Verification, verify


@dataclass(frozen=True)
class Verify(Command[Verification]):
    example = "verify"
    routes = (Route("GET", "/verify"),)

    def run(self, context: Context) -> Verification:
        ledger = context.runtime.ledger()
        with ledger.read() as connection:
            return verify(connection, ledger.store, context.runtime.configuration())

    def describe(self, result: Verification) -> Iterator[str]:
        yield from (f"Note: {note}." for note in result.notes)
        yield from (problem.describe() for problem in result.problems)
        if not result.problems:
            held = f"{counted(result.documents, 'document')} and {counted(result.interchanges, 'interchange')}"
            yield f"The ledger is sound: {held}."
