"""Triggers that a pass has still to apply or to finish."""

from __future__ import annotations

from typing import NamedTuple

from sqlalchemy import Connection, exists, select

from edibatch.ledger.tables import batches, triggers


class StoredTrigger(NamedTuple):
    batch: str
    action: str


def stored(connection: Connection, trigger_id: int) -> StoredTrigger | None:
    """Finds a stored trigger. None once it has been applied."""
    query = select(batches.c.name, triggers.c.action).join(batches, batches.c.id == triggers.c.batch_id)
    row = connection.execute(query.where(triggers.c.id == trigger_id)).first()
    return StoredTrigger(*row) if row else None


def is_due(connection: Connection, batch: str) -> bool:
    """Whether a batch has documents that a trigger or its schedule has made due, and that are not sealed yet."""
    return bool(connection.scalar(select(exists().where(batches.c.name == batch, batches.c.due_through.is_not(None)))))
