"""The audit trail."""

from __future__ import annotations

from collections.abc import Mapping, Sequence
from datetime import datetime

from sqlalchemy import Connection

from edibatch.ledger.bulk import add_many
from edibatch.ledger.sql import add
from edibatch.ledger.tables import events


def record_event(
    connection: Connection, now: datetime, actor: str, action: str, detail: str, copy_ids: Sequence[int] = ()
) -> None:
    """Call it in the transaction that acts. It also shows in the timeline of each of the copies."""
    add(connection, events, at=now, actor=actor, action=action, detail=detail)
    add_to_timelines(connection, now, actor, action, detail, copy_ids)


def add_to_timelines(
    connection: Connection, now: datetime, actor: str, action: str, detail: str, copy_ids: Sequence[int]
) -> None:
    """For an event that takes several transactions: shows it for the copies that this one has changed."""
    if copy_ids:
        event = {"at": now, "actor": actor, "action": action, "detail": detail}
        add_many(connection, events, {"copy_id": copy_ids}, event)


def record_suspensions_ended(connection: Connection, now: datetime, causes: Mapping[int, str]) -> None:
    """Keeps in their timelines what copies, by id, were suspended for, since their rows are about to forget it."""
    if causes:
        columns: dict[str, Sequence[object]] = {"copy_id": list(causes), "detail": list(causes.values())}
        add_many(connection, events, columns, {"at": now, "actor": "", "action": "suspended"})


def record_events(connection: Connection, now: datetime, action: str, entries: Sequence[tuple[str, str]]) -> None:
    """Many of one action, each with its actor and detail."""
    if entries:
        actors, details = zip(*entries, strict=True)
        add_many(connection, events, {"detail": details, "actor": actors}, {"at": now, "action": action})
