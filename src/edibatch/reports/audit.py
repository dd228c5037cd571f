"""Reading the audit trail."""

from __future__ import annotations

from dataclasses import dataclass
from datetime import datetime

from sqlalchemy import Connection, func, select

from edibatch.ledger.tables import events
from edibatch.reports.search import Page, page

# The other rows repeat these, for each copy's timeline.
_DEEDS = events.c.copy_id.is_(None)


@dataclass(frozen=True, slots=True)
class AuditEvent:
    id: int
    at: datetime
    actor: str
    action: str
    detail: str


def audit(connection: Connection, action: str | None, before: int | None, size: int) -> Page[AuditEvent]:
    query = select(events.c.id, events.c.at, events.c.actor, events.c.action, events.c.detail).where(_DEEDS)
    if action is not None:
        query = query.where(events.c.action == action)
    if before is not None:
        query = query.where(events.c.id < before)
    return page(
        connection.execute(query.order_by(events.c.id.desc()).limit(size + 1)).all(), size, lambda r: AuditEvent(*r)
    )


def actions(connection: Connection) -> list[str]:
    """Those that the trail holds. It hops through the index, since a million submissions are still one action."""
    found = [""]
    while following := connection.scalar(select(func.min(events.c.action)).where(_DEEDS, events.c.action > found[-1])):
        found.append(following)
    return found[1:]
