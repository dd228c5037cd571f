"""Reading the copies that wait in a queue, front first."""

from __future__ import annotations

from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from datetime import datetime
from itertools import groupby
from typing import NamedTuple

from sqlalchemy import Connection, bindparam, select

from edibatch.core.columns import as_range, in_order, pick
from edibatch.core.documents import DocumentType
from edibatch.edi.syntax import Writer
from edibatch.ledger.packs import Pack, read_packs
from edibatch.ledger.sql import read_columns
from edibatch.ledger.tables import copies, in_state, queues
from edibatch.outbound.release.rules import Fill, Limits, Line, Numbers, fill

ALL = 2**62
"""An id that no copy is beyond."""
_PAGE = 1000

_WAITING_HERE = (in_state("waiting"), copies.c.queue_id == queues.c.id)
_HEAD = select(copies.c.id).where(*_WAITING_HERE).order_by(copies.c.id).limit(1).scalar_subquery()
_QUEUES = select(queues.c.id, queues.c.batch_id, queues.c.urgency, _HEAD)
_OCCUPIED = _QUEUES.where(_HEAD.is_not(None))
_ENTRIES = (
    select(*(copies.c[name] for name in ("id", "kind_id", "pack_id", "slot", "characters", "bytes")))
    .where(in_state("waiting"), copies.c.queue_id == bindparam("queue"))
    .where(copies.c.id > bindparam("after"), copies.c.id <= bindparam("through"))
    .order_by(copies.c.id)
    .limit(bindparam("most"))
)
_NTH = select(copies.c.id).where(in_state("waiting"), copies.c.queue_id == bindparam("queue")).limit(1)
_NTH = _NTH.offset(bindparam("before"))


class QueueRow(NamedTuple):
    id: int
    batch_id: int
    urgency: str
    head: int
    """The id of the copy that has waited longest."""


def occupied_queues(connection: Connection) -> list[QueueRow]:
    return list(map(QueueRow._make, connection.execute(_OCCUPIED)))


@dataclass(frozen=True, slots=True)
class Taken:
    """The documents of one interchange."""

    ids: Sequence[int]
    kind_ids: Sequence[int]
    groups: Sequence[str]
    kinds: Sequence[DocumentType]
    bodies: Sequence[str]


class Queue:
    """Good for one transaction. It reads no further ahead than the next interchange needs."""

    def __init__(
        self,
        connection: Connection,
        row: QueueRow,
        writer: Writer,
        kinds: Mapping[int, DocumentType],
        through: int,
    ) -> None:
        """It has the copies up to the id `through`."""
        self.id: int = row.id
        self.urgency: str = row.urgency
        self.head: int | None = row.head
        self._connection, self._writer, self._kinds = connection, writer, kinds
        self._through = through
        self._columns: tuple[list[int], ...] = tuple([] for _ in _ENTRIES.selected_columns)
        self._ids, self._kind_ids, self._pack_ids, self._slots, self._characters, self._bytes = self._columns
        self._groups: list[str] = []
        self._group_kinds: dict[str, DocumentType] = {}
        self._packs: dict[int, Pack] = {}
        self._read_to, self._at_end = 0, False

    @property
    def line(self) -> Line:
        return Line(self._groups, self._characters, self._bytes, self._group_kinds)

    def fill(self, limits: Limits, numbers: Numbers) -> Fill | None:
        """None if nothing waits."""
        while True:
            if self._ids:
                found = fill(self.line, limits, self._writer, numbers)
                if self._at_end or found.documents < len(self._ids) or found.documents == limits["documents"]:
                    return found
            elif self._at_end:
                return None
            self._read_more()

    def is_shorter_than(self, count: int) -> bool:
        """The index alone can tell, which is much quicker than filling an interchange."""
        asked = {"queue": self.id, "before": count - 1}
        return not (self._ids or self._connection.scalar(_NTH, asked))

    def received_at(self) -> datetime:
        """Of the copy at the head, which has waited longest."""
        moment: datetime = self._connection.execute(
            select(copies.c.received_at).where(copies.c.id == self.head)
        ).scalar_one()
        return moment

    def peek(self, count: int) -> Taken:
        needed = set(self._pack_ids[:count])
        packs = self._packs = {id_: self._packs[id_] for id_ in needed if id_ in self._packs}
        if unread := needed - packs.keys():
            packs.update(read_packs(self._connection, unread))
        kinds, bodies = list[DocumentType](), list[str]()
        for pack_id, run in groupby(self._pack_ids[:count]):
            slots = as_range(self._slots[len(bodies) : len(bodies) + len(list(run))])
            kinds += pick(packs[pack_id].kinds, slots)
            bodies += pick(packs[pack_id].bodies, slots)
        return Taken(self._ids[:count], self._kind_ids[:count], self._groups[:count], kinds, bodies)

    def drop(self, count: int) -> None:
        for column in self._columns:
            del column[:count]
        del self._groups[:count]
        if not self._ids and not self._at_end:
            self._read_more()
        self.head = self._ids[0] if self._ids else None

    def _read_more(self) -> None:
        most = max(_PAGE, len(self._ids))
        asked = {"queue": self.id, "after": self._read_to, "through": self._through, "most": most}
        # Neither database promises to aggregate in the order given, though both do.
        new = in_order(read_columns(self._connection, _ENTRIES, asked))
        self._at_end = len(new[0]) < most
        if not new[0]:
            return
        for column, values in zip(self._columns, new, strict=True):
            column += values
        self._read_to = self._ids[-1]
        keys = {kind_id: self._writer.group_key(self._kinds[kind_id]) for kind_id in set(new[1])}
        self._groups += map(keys.__getitem__, new[1])
        self._group_kinds.update({key: self._kinds[kind_id] for kind_id, key in keys.items()})
