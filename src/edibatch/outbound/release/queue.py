"""The copies at the front of a queue, with their bodies, read no further ahead than the next interchange needs."""

from __future__ import annotations

from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from itertools import groupby

from sqlalchemy import Connection

from edibatch.core.columns import as_range, pick
from edibatch.core.documents import DocumentType
from edibatch.edi import Writer
from edibatch.edi.marks import OUTLINE
from edibatch.ledger.packs import Pack, read_packs
from edibatch.ledger.queues import QueueRow, Waiting, read_waiting
from edibatch.outbound.release.combining import Combinable
from edibatch.outbound.release.rules import Fill, Front, Limits, Numbers, fill

ALL = 2**62
"""An id that no copy is beyond."""
_PAGE = 1000


@dataclass(frozen=True, slots=True)
class QueuedCopies:
    """Copies from the front of a queue, as parallel lists."""

    ids: Sequence[int]
    kind_ids: Sequence[int]
    group_keys: Sequence[str]
    kinds: Sequence[DocumentType]
    bodies: Sequence[str]
    combinables: Sequence[Combinable | None] = ()
    """Empty unless one of them is of a map with `combine`."""


class Queue:
    """Good for one transaction."""

    def __init__(
        self, connection: Connection, row: QueueRow, writer: Writer, kinds: Mapping[int, DocumentType], through: int
    ) -> None:
        """It has the copies up to the id `through`."""
        self.id, self.immediate_reason = row.id, row.immediate_reason
        self.head: int | None = row.head
        self._connection, self._writer, self._kinds, self._through = connection, writer, kinds, through
        self._waiting = Waiting([], [], [], [], [], [])
        self._group_keys: list[str] = []
        self._group_kinds: dict[str, DocumentType] = {}
        self._packs: dict[int, Pack] = {}
        self._read_to, self._at_end = 0, False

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
            packs.update(read_packs(self._connection, unread))
        kinds, bodies = list[DocumentType](), list[str]()
        for pack_id, run in groupby(waiting.pack_id[:count]):
            slots = as_range(waiting.slot[len(bodies) : len(bodies) + len(list(run))])
            kinds += pick(packs[pack_id].kinds, slots)
            bodies += pick(packs[pack_id].bodies, slots)
        kind_ids, combinables = waiting.kind_id[:count], []
        if any(self._kinds[kind_id].combine for kind_id in set(kind_ids)):
            combinables = [
                _combinable(packs[id_], slot) for id_, slot in zip(waiting.pack_id[:count], waiting.slot, strict=False)
            ]
        return QueuedCopies(waiting.id[:count], kind_ids, self._group_keys[:count], kinds, bodies, combinables)

    def drop(self, count: int) -> None:
        """Moves past the first copies, once they are sealed or suspended."""
        for column in (*self._waiting, self._group_keys):
            del column[:count]
        if not self._waiting.id and not self._at_end:
            self._read_more()
        self.head = self._waiting.id[0] if self._waiting.id else None

    def _read_more(self) -> None:
        most = max(_PAGE, len(self._waiting.id))
        new = read_waiting(self._connection, self.id, self._read_to, self._through, most)
        self._at_end = len(new.id) < most
        if not new.id:
            return
        for column, values in zip(self._waiting, new, strict=True):
            column += values
        self._read_to = new.id[-1]
        keys = {kind_id: self._writer.group_key(self._kinds[kind_id]) for kind_id in set(new.kind_id)}
        self._group_keys += map(keys.__getitem__, new.kind_id)
        self._group_kinds.update({key: self._kinds[kind_id] for kind_id, key in keys.items()})


def _combinable(pack: Pack, slot: int) -> Combinable | None:
    outlines = pack.documents.properties.get(OUTLINE)
    outline = outlines and outlines.values[slot]
    return Combinable(pack.documents.bodies[slot], outline) if outline else None
