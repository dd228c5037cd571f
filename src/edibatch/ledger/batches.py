"""What the ledger keeps of each batch: whether it is stopped, how far its schedule has fired, and its triggers."""

from __future__ import annotations

from collections.abc import Collection, Mapping, Sequence
from typing import Any, Literal

from sqlalchemy import Connection, bindparam, delete, exists, select, update

from edibatch.ledger.copies import State, in_state
from edibatch.ledger.sql import AnyRow, add, among_parameter
from edibatch.ledger.tables import batches, copies, queues, triggers

Action = Literal["release", "start", "stop", "hold"]

_CONFIGURED = select(batches).where(batches.c.configured)
_SOME = _CONFIGURED.where(among_parameter(batches.c.id, "ids"))
_STILL_DUE = exists().where(
    queues.c.batch_id == batches.c.id,
    copies.c.queue_id == queues.c.id,
    in_state(State.WAITING),
    copies.c.id <= batches.c.due_through,
)
_CLEAR_DUE = update(batches).where(batches.c.due_through.is_not(None), ~_STILL_DUE).values(due_through=None)
_CHANGE = update(batches).where(batches.c.id == bindparam("batch"))


def read_batches(connection: Connection, ids: Collection[int] | None = None) -> Sequence[AnyRow]:
    """Of the batches in the configuration, these or else all."""
    if ids is None:
        return connection.execute(_CONFIGURED).all()
    return connection.execute(_SOME, {"ids": ids}).all()


def change(connection: Connection, batch_id: int, **values: Any) -> None:
    change_many(connection, {batch_id: values})


def change_many(connection: Connection, values: Mapping[int, Mapping[str, Any]]) -> None:
    """By batch id, new values for the same columns."""
    if values:
        connection.execute(_CHANGE, [{"batch": batch_id, **each} for batch_id, each in values.items()])


def clear_due(connection: Connection) -> None:
    """Ends the release of each batch whose due copies have all gone."""
    connection.execute(_CLEAR_DUE)


def hold_all(connection: Connection) -> None:
    """As `stop --hold` on each batch. A stored trigger could start one again, so those are deleted."""
    connection.execute(delete(triggers))
    connection.execute(update(batches).values(stopped=True, due_through=None))


def store_trigger(connection: Connection, batch_id: int, action: Action, actor: str) -> int:
    """Keeps a trigger for a pass to apply once it has taken in its data."""
    return add(connection, triggers, batch_id=batch_id, action=action, actor=actor)


def stored_triggers(connection: Connection) -> list[int]:
    return list(connection.scalars(select(triggers.c.id).order_by(triggers.c.id)))


def take_trigger(connection: Connection, trigger_id: int) -> AnyRow | None:
    """Deletes and returns a stored trigger. None if another worker has taken it."""
    return connection.execute(delete(triggers).where(triggers.c.id == trigger_id).returning(triggers)).first()
