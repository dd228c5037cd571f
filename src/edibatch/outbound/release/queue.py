"""The copies at the front of a queue, with their bodies, read no further ahead than the next interchange needs."""

from __future__ import annotations

from collections.abc import Collection, Sequence
from dataclasses import dataclass
from itertools import accumulate, groupby

from sqlalchemy import Connection

from edibatch.core.columns import as_range, pick
from edibatch.core.documents import DocumentType
from edibatch.core.limits import MIB
from edibatch.edi import Writer
from edibatch.edi.marks import outlines_of
from edibatch.ledger.packs import Pack, RecentPacks, read_kinds, read_packs
from edibatch.ledger.queues import QueueRow, Waiting, read_fronts, read_waiting
from edibatch.outbound.release.rules import Fill, Front, Limits, Numbers, fill

ALL = 2**62
"""An id that no copy is beyond."""
_PAGE = 1000
_COPIES_AHEAD = 200_000
_BYTES_AHEAD = 24 * MIB


@dataclass(frozen=True, slots=True)
class QueuedCopies:
    """Copies from the front of a queue, as parallel lists."""

    ids: Sequence[int]
    kind_ids: Sequence[int]
    group_keys: Sequence[str]
    kinds: Sequence[DocumentType]
    bodies: Sequence[str]
    outlines: Sequence[str] = ()
    """Empty unless one of them is of a map with `combine`. Their bodies are then without replacements."""


class ReadAhead:
    """What the queues of one transaction share, so that a thousand short ones cost two queries and not two thousand."""

    def __init__(self, connection: Connection, queue_ids: Collection[int], recent: RecentPacks) -> None:
        self._recent = recent
        self.connection, self.kinds = connection, read_kinds(connection)
        self.fronts = read_fronts(connection, queue_ids, min(_PAGE * len(queue_ids), _COPIES_AHEAD))
        whole = [waiting for waiting, is_whole in self.fronts.values() if is_whole]
        sizes = accumulate(sum(waiting.bytes) for waiting in whole)
        self._expected = {
            id_ for each, size in zip(whole, sizes, strict=True) if size < _BYTES_AHEAD for id_ in each.pack_id
        }
        self._packs: dict[int, Pack] = {}

    def take_packs(self, ids: set[int]) -> dict[int, Pack]:
        """The first call also reads the packs that the other queues will want."""
        if unread := (ids | self._expected) - self._packs.keys():
            self._packs |= read_packs(self.connection, unread, self._recent)
        self._expected.clear()
        return {id_: self._packs.pop(id_) for id_ in ids}


class Queue:
    """Good for one transaction."""

    def __init__(self, ahead: ReadAhead, row: QueueRow, writer: Writer, through: int) -> None:
        """It has the copies up to the id `through`."""
        self.id, self.immediate_reason = row.id, row.immediate_reason
        self.head: int | None = row.head
        self._ahead, self._writer, self._kinds, self._through = ahead, writer, ahead.kinds, through
        self._waiting = Waiting([], [], [], [], [], [])
        self._group_keys: list[str] = []
        self._group_kinds: dict[str, DocumentType] = {}
        self._packs: dict[int, Pack] = {}
        self._read_to, self._at_end = 0, False
        if through == ALL and self.id in ahead.fronts:
            self._extend(*ahead.fronts[self.id])

    @property
    def front(self) -> Front:
        return Front(self._group_keys, self._waiting.characters, self._waiting.bytes, self._group_kinds)

    def fill(self, limits: Limits, numbers: Numbers) -> Fill | None:
        """How many copies from the front fit in one interchange. None if nothing waits."""
        while True:
            if read := len(self._waiting.id):
                found = fill(self.front, limits, self._writer, numbers)
                if self._at_end or found.documents < read or found.documents == limits["documents"]:
                    return found
            elif self._at_end:
                return None
            self._read_more()

    def peek(self, count: int) -> QueuedCopies:
        """The first copies, which `fill` has read."""
        waiting, needed = self._waiting, set(self._waiting.pack_id[:count])
        packs = self._packs = {id_: self._packs[id_] for id_ in needed if id_ in self._packs}
        if unread := needed - packs.keys():
            packs.update(self._ahead.take_packs(unread))
        kind_ids = waiting.kind_id[:count]
        is_combined = any(self._kinds[kind_id].combine for kind_id in set(kind_ids))
        kinds, bodies, outlines = list[DocumentType](), list[str](), list[str]()
        for pack_id, run in groupby(waiting.pack_id[:count]):
            pack, slots = packs[pack_id], as_range(waiting.slot[len(bodies) : len(bodies) + len(list(run))])
            kinds += pick(pack.kinds, slots)
            bodies += pick(pack.documents.bodies if is_combined else pack.bodies, slots)
            outlines += pick(outlines_of(pack.documents), slots) if is_combined else ()
        return QueuedCopies(waiting.id[:count], kind_ids, self._group_keys[:count], kinds, bodies, outlines)

    def drop(self, count: int) -> None:
        """Moves past the first copies, once they are sealed or suspended."""
        for column in (*self._waiting, self._group_keys):
            del column[:count]
        if not self._waiting.id and not self._at_end:
            self._read_more()
        self.head = self._waiting.id[0] if self._waiting.id else None

    def _read_more(self) -> None:
        most = max(_PAGE, len(self._waiting.id))
        new = read_waiting(self._ahead.connection, self.id, self._read_to, self._through, most)
        self._extend(new, len(new.id) < most)

    def _extend(self, new: Waiting, at_end: bool) -> None:
        self._at_end = at_end
        if not new.id:
            return
        for column, values in zip(self._waiting, new, strict=True):
            column += values
        self._read_to = new.id[-1]
        keys = {kind_id: self._writer.group_key(self._kinds[kind_id]) for kind_id in set(new.kind_id)}
        self._group_keys += map(keys.__getitem__, new.kind_id)
        self._group_kinds.update({key: self._kinds[kind_id] for kind_id, key in keys.items()})
