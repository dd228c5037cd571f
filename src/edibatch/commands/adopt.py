"""`adopt`."""

from __future__ import annotations

from collections.abc import Iterator
from dataclasses import dataclass

from edibatch.commands.base import Command
from edibatch.commands.context import Context
from edibatch.ledger import checkouts
from edibatch.ledger.events import record_event


@dataclass(frozen=True, slots=True)
class Adopted:
    folder: str


@dataclass(frozen=True)
class Adopt(Command[Adopted]):
    """For a workspace that has moved. Stop the workers in its old folder first: they are refused from then on."""

    example = "adopt"

    def run(self, context: Context) -> Adopted:
        configuration = context.runtime.configuration()
        with context.runtime.ledger().write() as connection:
            checkouts.record(connection, configuration)
            record_event(connection, context.now(), context.actor, "adopt", f"in {configuration.root}")
        return Adopted(str(configuration.root))

    def describe(self, result: Adopted) -> Iterator[str]:
        yield f"The ledger is now run from {result.folder}."
