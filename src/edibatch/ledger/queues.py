"""Finding the copies that wait. A queue holds those of one batch that may share an interchange, in order of id."""

from __future__ import annotations

from collections.abc import Collection
from datetime import datetime
from typing import NamedTuple

from sqlalchemy import ColumnElement, Connection, bindparam, func, or_, select

from edibatch.core.columns import group_indexes, in_order, pick
from edibatch.ledger.copies import State, in_state
from edibatch.ledger.sql import among, read_columns
from edibatch.ledger.tables import copies, queues

_ENVELOPE_BYTES = 4096
"""More than the longest envelope, group header and control numbers around one document."""
_HERE = select(copies.c.id).where(in_state(State.WAITING), copies.c.queue_id == queues.c.id).limit(1)
_HEAD = _HERE.order_by(copies.c.id).scalar_subquery()
_HEAD_CAME = _HERE.with_only_columns(copies.c.received_at).order_by(copies.c.id).scalar_subquery()
_QUEUES = select(queues.c.id, queues.c.batch_id, queues.c.immediate_reason, _HEAD)
_CAME = select(copies.c.received_at).where(copies.c.id == bindparam("copy"))


class QueueRow(NamedTuple):
    id: int
    batch_id: int
    immediate_reason: str
    """Empty, or why its copies go at once: `unbatched` (each alone) or `resend`."""
    head: int
    """The id of the copy that has waited longest."""


class DueIf(NamedTuple):
    """What a queue must meet, one or the other, to be worth reading. One whose copies go at once always is."""

    length: int | None = None
    """This many copies wait."""
    size: int | None = None
    """Its copies may fill this many bytes, with their envelopes."""
    came_outside: tuple[datetime, datetime] | None = None
    """Its head came no later than the first time, or after the second."""


class Waiting(NamedTuple):
    """Columns of the copies table, for the copies at the front of a queue."""

    id: list[int]
    kind_id: list[int]
    pack_id: list[int]
    slot: list[int]
    characters: list[int]
    bytes: list[int]


_WAITING = (
    select(*(copies.c[name] for name in Waiting._fields))
    .where(in_state(State.WAITING), copies.c.queue_id == bindparam("queue"))
    .where(copies.c.id > bindparam("after"), copies.c.id <= bindparam("through"))
    .order_by(copies.c.id)
    .limit(bindparam("most"))
)


def find_queues(connection: Connection, batch_ids: Collection[int], due_if: DueIf) -> list[QueueRow]:
    """The queues of these batches that meet a condition. The database passes over the others, however many."""
    reasons: list[ColumnElement[bool]] = [queues.c.immediate_reason != ""]
    if due_if.length is not None:
        reasons.append(_has_more_than(due_if.length - 1))
    if due_if.size is not None:
        # The count comes first, so that only short queues are added up.
        total = _HERE.with_only_columns(func.sum(copies.c.bytes + _ENVELOPE_BYTES)).scalar_subquery()
        reasons += [_has_more_than(due_if.size // _ENVELOPE_BYTES), total >= due_if.size]
    if due_if.came_outside is not None:
        earliest, latest = due_if.came_outside
        reasons += [earliest >= _HEAD_CAME, latest < _HEAD_CAME]
    query = _QUEUES.where(among(queues.c.batch_id, batch_ids), or_(*reasons))
    return [row for row in map(QueueRow._make, connection.execute(query)) if row.head is not None]


def _has_more_than(count: int) -> ColumnElement[bool]:
    return _HERE.offset(count).scalar_subquery().is_not(None)


def read_waiting(connection: Connection, queue_id: int, after: int, through: int, most: int) -> Waiting:
    """Up to `most` copies of a queue, front first, whose ids lie after one and up to another."""
    asked = {"queue": queue_id, "after": after, "through": through, "most": most}
    return Waiting(*in_order(read_columns(connection, _WAITING, asked)))


def read_fronts(connection: Connection, queue_ids: Collection[int], most: int) -> dict[int, tuple[Waiting, bool]]:
    """Reads up to `most` copies in all. Returns, by queue, its first copies and whether they are all of it."""
    query = select(*_WAITING.selected_columns, copies.c.queue_id)
    query = query.where(in_state(State.WAITING), among(copies.c.queue_id, queue_ids))
    *columns, owners = in_order(read_columns(connection, query.order_by(copies.c.queue_id, copies.c.id).limit(most)))
    cut_short = max(owners) if len(owners) == most else None
    return {
        queue_id: (Waiting(*(list(pick(column, at)) for column in columns)), queue_id != cut_short)
        for queue_id, at in group_indexes(owners).items()
    }


def received_at(connection: Connection, copy_id: int) -> datetime:
    moment: datetime = connection.execute(_CAME, {"copy": copy_id}).scalar_one()
    return moment


def last_waiting(connection: Connection, batch_ids: Collection[int], before: datetime | None = None) -> dict[int, int]:
    """For each of these batches in which copies wait, or any that came before a time, the id of the last."""
    here = _HERE if before is None else _HERE.where(copies.c.received_at < before)
    last = func.max(here.order_by(copies.c.id.desc()).scalar_subquery())
    query = select(queues.c.batch_id, last).where(among(queues.c.batch_id, batch_ids))
    return {batch_id: id_ for batch_id, id_ in connection.execute(query.group_by(queues.c.batch_id)) if id_}
