"""`dismiss`."""

from __future__ import annotations

from collections.abc import Iterator
from dataclasses import dataclass
from typing import Annotated

from edibatch.commands.base import Argument, Command, Option, Route
from edibatch.commands.context import Context
from edibatch.commands.options import Id
from edibatch.core.problems import Problem, UsageError
from edibatch.ledger import incidents
from edibatch.ledger.events import record_event
from edibatch.ledger.incidents import Incident

__all__ = ["Dismiss", "Incident"]


@dataclass(frozen=True)
class Dismiss(Command[list[Incident]]):
    """INCIDENT is the number that `status` shows. Nothing is repaired: it only stops needing attention."""

    example = "dismiss 7"
    routes = (Route("POST", "/incidents/{incident}/dismiss", only=("incident",)),)

    incident: Annotated[Id | None, Argument()] = None
    all: Annotated[bool, Option("All that are open.")] = False

    def run(self, context: Context) -> list[Incident]:
        if self.all == (self.incident is not None):
            raise UsageError(Problem("usage", "give either an incident's number or --all", "`status` lists them."))
        with context.runtime.ledger_for_incidents().write() as connection:
            chosen = [each for each in incidents.open_incidents(connection) if self.incident in (None, each.id)]
            if not (chosen or self.all):
                message = f"there is no open incident {self.incident}"
                raise UsageError(Problem("not-found", message, "`status` lists them."))
            incidents.dismiss(connection, [each.id for each in chosen], context.now())
            for each in chosen:
                detail = f"incident {each.id}, {each.subject}: {each.problems[0].code}"
                record_event(connection, context.now(), context.actor, "dismiss", detail)
        return chosen

    def describe(self, result: list[Incident]) -> Iterator[str]:
        yield from [f"Dismissed incident {each.id}, {each.subject}." for each in result] or ["No incident is open."]
