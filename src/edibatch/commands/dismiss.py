"""`dismiss`."""

from __future__ import annotations

from collections.abc import Iterator
from dataclasses import dataclass
from typing import Annotated

from edibatch.commands.base import Argument, Command, Option, Route
from edibatch.commands.context import Context
from edibatch.commands.options import Id
from edibatch.core.problems import Problem, UsageError
from edibatch.ledger import acknowledgments, incidents
from edibatch.ledger.events import record_event
from edibatch.ledger.incidents import Incident

__all__ = ["Dismiss", "Incident"]


@dataclass(frozen=True)
class Dismiss(Command[list[Incident]]):
    """INCIDENT is the number that `status` shows. Nothing is repaired: it only stops needing attention."""

    example = "dismiss 7"
    routes = (
        Route("POST", "/incidents/{incident}/dismiss", only=("incident",)),
        Route("POST", "/acknowledgments/{acknowledgment}/dismiss", "dismiss_acknowledgment", only=("acknowledgment",)),
    )

    incident: Annotated[Id | None, Argument()] = None
    all: Annotated[bool, Option("All that are open.")] = False
    acknowledgment: Annotated[Id | None, Option("In place of an incident: one that matches nothing.", "ID")] = None

    def run(self, context: Context) -> list[Incident]:
        if self.acknowledgment is not None and not (self.all or self.incident):
            _dismiss_acknowledgment(context, self.acknowledgment)
            return []
        if self.all == (self.incident is not None) or self.acknowledgment is not None:
            raise UsageError(
                Problem("usage", "give one of an incident's number, --all and --acknowledgment", "`status` lists them.")
            )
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
        if self.acknowledgment is not None:
            yield f"Dismissed acknowledgment {self.acknowledgment}."
            return
        yield from [f"Dismissed incident {each.id}, {each.subject}." for each in result] or ["No incident is open."]


def _dismiss_acknowledgment(context: Context, id_: int) -> None:
    with context.runtime.ledger().write() as connection:
        if (source := acknowledgments.dismiss(connection, id_, context.now())) is None:
            message = f"there is no unmatched acknowledgment {id_} to dismiss"
            raise UsageError(Problem("not-found", message, "`status` lists them."))
        record_event(connection, context.now(), context.actor, "dismiss", f"acknowledgment {id_}, from {source}")
