"""What makes a batch due other than its size and age: triggers, and the slots of its schedule."""

from __future__ import annotations

from collections.abc import Collection
from datetime import datetime
from typing import Any, Literal

from sqlalchemy import ColumnElement, Connection, Select, bindparam, delete, exists, func, select, update

from edibatch.core.problems import Problem
from edibatch.ledger.active_config import ActiveConfig
from edibatch.ledger.events import record_event
from edibatch.ledger.sql import AnyRow, add, among
from edibatch.ledger.tables import batches, copies, in_state, queues, triggers
from edibatch.outbound.release.timing import Timing

Action = Literal["release", "start", "stop", "hold"]

_STILL_DUE = exists().where(
    queues.c.batch_id == batches.c.id,
    copies.c.queue_id == queues.c.id,
    in_state("waiting"),
    copies.c.id <= batches.c.due_through,
)
_CLEAR_DUE = update(batches).where(batches.c.due_through.is_not(None), ~_STILL_DUE).values(due_through=None)
_CHANGE = update(batches).where(batches.c.id == bindparam("batch"))


def _last_waiting(*conditions: ColumnElement[bool]) -> Select[Any]:
    in_queue = select(copies.c.id).where(in_state("waiting"), copies.c.queue_id == queues.c.id, *conditions)
    last = in_queue.order_by(copies.c.id.desc()).limit(1).scalar_subquery()
    return select(func.max(last)).select_from(queues).where(queues.c.batch_id == bindparam("batch"))


_LAST_WAITING = _last_waiting()


def timing(active_config: ActiveConfig, batch: str) -> Timing:
    return Timing(active_config.configuration.settings.batches[batch], active_config.configuration.zone(batch))


def last_waiting(connection: Connection, batch_id: int, before: datetime | None = None) -> int | None:
    query = _LAST_WAITING if before is None else _last_waiting(copies.c.received_at < before)
    found: int | None = connection.scalar(query, {"batch": batch_id})
    return found


def make_due(connection: Connection, batch: AnyRow, reason: str, *, counts_if_empty: bool = False) -> bool:
    """Marks all that waits now to go, as one release. It is recorded, so a crash halfway cannot leave the rest."""
    through = last_waiting(connection, batch.id)
    values: dict[str, Any] = {"due_through": through, "due_reason": reason} if through else {}
    if through or counts_if_empty:
        change(connection, batch.id, releases=batch.releases + 1, **values)
    return through is not None


def clear_due(connection: Connection) -> None:
    """Of each batch whose due copies have all gone."""
    connection.execute(_CLEAR_DUE)


def change(connection: Connection, batch_id: int, **values: Any) -> None:
    connection.execute(_CHANGE, {"batch": batch_id, **values})


def store_trigger(connection: Connection, batch_id: int, action: Action, actor: str) -> int:
    """For a pass to apply once it has taken in its data."""
    return add(connection, triggers, batch_id=batch_id, action=action, actor=actor)


def stored_triggers(connection: Connection) -> list[int]:
    return list(connection.scalars(select(triggers.c.id).order_by(triggers.c.id)))


def apply_stored(connection: Connection, active_config: ActiveConfig, trigger_id: int, now: datetime) -> Problem | None:
    row = connection.execute(delete(triggers).where(triggers.c.id == trigger_id).returning(triggers)).first()
    if row is None or row.batch_id not in active_config.batch_names:
        return None
    return apply(connection, active_config, active_config.batch_names[row.batch_id], row.action, row.actor, now)


def apply(
    connection: Connection, active_config: ActiveConfig, name: str, action: Action, actor: str, now: datetime
) -> Problem | None:
    """The problem is why a release did nothing."""
    batch = connection.execute(select(batches).where(batches.c.id == active_config.batch_ids[name])).one()
    condition = timing(active_config, name).condition(now, batch.stopped, batch.releases)
    record_event(connection, now, actor, "stop --hold" if action == "hold" else action, f"batch {name}")
    if action in ("release", "stop") and condition == "active":
        make_due(connection, batch, "trigger" if action == "release" else "stop")
    if action == "stop":
        change(connection, batch.id, stopped=True)
    elif action == "hold":
        change(connection, batch.id, stopped=True, due_through=None)
    elif action == "start" and batch.stopped:
        # Slots that fell while it was stopped were not missed.
        change(connection, batch.id, stopped=False, scheduled_to=max(now, batch.scheduled_to))
    elif action == "release" and condition != "active":
        remedy = f"Start it with: edibatch start {name}" if batch.stopped else "Change its `active` range."
        return Problem("batch-held", f"batch {name} is {condition}, so it holds its documents", remedy)
    return None


def flush(connection: Connection, active_config: ActiveConfig, batch_ids: Collection[int], now: datetime) -> None:
    for batch in connection.execute(select(batches).where(among(connection, batches.c.id, batch_ids))).all():
        name = active_config.batch_names[batch.id]
        if timing(active_config, name).condition(now, batch.stopped, batch.releases) == "active":
            make_due(connection, batch, "flush")
