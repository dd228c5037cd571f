"""The three ways in which documents come to be admitted: from a map, from a file, or back out of the ledger."""

from __future__ import annotations

from collections import Counter, defaultdict
from collections.abc import Mapping, Sequence
from datetime import datetime
from functools import cached_property, lru_cache
from typing import NamedTuple

from sqlalchemy import Connection, bindparam, select, update

from edibatch.core.columns import pick
from edibatch.core.documents import Chunk
from edibatch.ledger.packs import read_packs
from edibatch.ledger.sql import find_or_add
from edibatch.ledger.tables import SUBMITTED, copies, revisions
from edibatch.outbound.intake.identity import Copy


class Rendering(NamedTuple):
    """Where to find some documents' bodies."""

    chunk: Chunk
    variant: str | None
    positions: Mapping[int, int] | None = None
    """By index in the origin, the index in `chunk`. None where they are the same."""


class FromFile:
    """A chunk with no repeated key. As it stands, this class is for submitted files."""

    map_id = SUBMITTED

    def __init__(self, chunk: Chunk, now: datetime) -> None:
        self.chunk, self._now = chunk, now

    def same_values(self, index: int, copy: Copy) -> bool:
        """A submitted document's content is part of its key."""
        return True

    def is_stale(self, index: int, copy: Copy) -> bool:
        """Whether an open copy is to be made again. Submitting again is how to correct its properties."""
        return copy.state == "suspended"

    def speaks_for(self, index: int, copy: Copy) -> bool:
        """Whether an open copy is removed if this origin is not routed to its partner."""
        return copy.queue_id is None

    def may_change(self, index: int, history: Sequence[Copy]) -> bool:
        return True

    def bound_to(self, index: int) -> int | None:
        """The id of the only partner that may get it, whoever else's filter matches."""
        return None

    def made_for(self, partner: str | None) -> Rendering:
        return Rendering(self.chunk, None)

    def lacking_variant(self, indexes: Sequence[int], partner: str | None) -> Sequence[int]:
        """Those whose body at hand is not the one that the map makes for this partner."""
        return ()

    def fingerprints(self, indexes: Sequence[int]) -> Sequence[int]:
        return [0] * len(indexes)

    def revision_ids(self, indexes: Sequence[int]) -> Sequence[int]:
        return [0] * len(indexes)

    def received(self, indexes: Sequence[int]) -> Sequence[datetime]:
        return [self._now] * len(indexes)

    def finish(self) -> None:
        """Once its copies are written."""


class Revision(NamedTuple):
    map_id: int
    digest: str
    reading: str


class FromMap(FromFile):
    def __init__(self, chunk: Chunk, now: datetime, connection: Connection, revision: Revision, is_new: bool) -> None:
        super().__init__(chunk, now)
        self.map_id = revision.map_id
        self.is_new = is_new
        """The map has never made a copy."""
        self._connection, self._revision = connection, revision
        rows = connection.execute(select(revisions).where(revisions.c.map_id == self.map_id)).all()
        self.fingerprints_by_revision = {
            row.id: chunk.fingerprints[row.reading] for row in rows if row.reading in chunk.fingerprints
        }
        """Of those whose columns the sources still have."""
        self.current_revisions = {row.id for row in rows if row.digest == revision.digest}
        self._pack = lru_cache(maxsize=8)(lambda pack_id: read_packs(connection, [pack_id]).get(pack_id))
        self._refreshed: dict[int, int] = {}

    def same_values(self, index: int, copy: Copy) -> bool:
        """Judged on the columns that the map read when the copy was made, whatever it reads today."""
        fingerprints = self.fingerprints_by_revision.get(copy.revision_id)
        if fingerprints is not None and fingerprints[index] == copy.fingerprint:
            return True
        # If those columns are gone, or the change makes no difference to the body, there is nothing new to send.
        if copy.was_sent and (fingerprints is None or self._same_body(index, copy)):
            self._refreshed[copy.id] = index
            return True
        return False

    def is_stale(self, index: int, copy: Copy) -> bool:
        is_current = copy.pack_id is not None and copy.revision_id in self.current_revisions
        return not (is_current and self.same_values(index, copy))

    def speaks_for(self, index: int, copy: Copy) -> bool:
        return True

    def made_for(self, partner: str | None) -> Rendering:
        return self._variants.get(partner or "") or Rendering(self.chunk, None)

    def lacking_variant(self, indexes: Sequence[int], partner: str | None) -> Sequence[int]:
        positions = self.made_for(partner).positions
        return () if positions is None else [index for index in indexes if index not in positions]

    def fingerprints(self, indexes: Sequence[int]) -> Sequence[int]:
        return pick(self.chunk.fingerprints[self._revision.reading], indexes)

    def revision_ids(self, indexes: Sequence[int]) -> Sequence[int]:
        return [self._revision_id] * len(indexes)

    def finish(self) -> None:
        if self._refreshed:
            pairs = zip(self._refreshed, self.fingerprints(list(self._refreshed.values())), strict=True)
            self._connection.execute(
                update(copies).where(copies.c.id == bindparam("copy")).values(revision_id=self._revision_id),
                [{"copy": copy_id, "fingerprint": fingerprint} for copy_id, fingerprint in pairs],
            )

    @cached_property
    def _revision_id(self) -> int:
        """Recorded only once a copy needs it, since each reading on record is fingerprinted on every pass."""
        return find_or_add(self._connection, revisions, **self._revision._asdict())

    @cached_property
    def _variants(self) -> dict[str, Rendering]:
        index_of = {key: index for index, key in enumerate(self.chunk.keys)} if self.chunk.variants else {}
        return {
            partner: Rendering(chunk, partner, {index_of[key]: position for position, key in enumerate(chunk.keys)})
            for partner, chunk in self.chunk.variants.items()
        }

    def _same_body(self, index: int, copy: Copy) -> bool:
        if copy.pack_id is None or (pack := self._pack(copy.pack_id)) is None:
            return False
        made = self.made_for(pack.variant)
        position = index if made.positions is None else made.positions.get(index)
        if position is None or position in made.chunk.problems:
            return False
        return pack.documents.bodies[copy.slot] == made.chunk.bodies[position]


class FromLedger(FromFile):
    """Open copies, to be routed and checked again from what the ledger kept. Each document speaks for its own copy."""

    def __init__(self, chunk: Chunk, map_id: int, own: Sequence[Copy], variant: str | None, varied: set[str]) -> None:
        """`variant` is the partner these were made for, if any, and `varied` all that the map has a variant for."""
        self.chunk, self.map_id = chunk, map_id
        self._own, self._variant, self._varied = own, variant, varied

    def same_values(self, index: int, copy: Copy) -> bool:
        return copy.fingerprint == self._own[index].fingerprint

    def is_stale(self, index: int, copy: Copy) -> bool:
        return self.speaks_for(index, copy)

    def speaks_for(self, index: int, copy: Copy) -> bool:
        return copy.id == self._own[index].id

    def may_change(self, index: int, history: Sequence[Copy]) -> bool:
        return self.speaks_for(index, history[-1])

    def bound_to(self, index: int) -> int | None:
        """Someone asked for it to go to its partner again, which says nothing of any other."""
        own = self._own[index]
        return own.partner_id if own.approved and own.copy_number > 1 else None

    def made_for(self, partner: str | None) -> Rendering:
        return Rendering(self.chunk, self._variant)

    def lacking_variant(self, indexes: Sequence[int], partner: str | None) -> Sequence[int]:
        return indexes if partner and self._variant != (partner if partner in self._varied else None) else ()

    def fingerprints(self, indexes: Sequence[int]) -> Sequence[int]:
        return [self._own[index].fingerprint for index in indexes]

    def revision_ids(self, indexes: Sequence[int]) -> Sequence[int]:
        return [self._own[index].revision_id for index in indexes]

    def received(self, indexes: Sequence[int]) -> Sequence[datetime]:
        return [self._own[index].received_at for index in indexes]


def without_repeats(keys: Sequence[str]) -> list[Sequence[int]]:
    """The first of each key, then the second of each, and so on, so that each round is judged on the one before."""
    if len(set(keys)) == len(keys):
        return [range(len(keys))]
    seen: Counter[str] = Counter()
    rounds: defaultdict[int, list[int]] = defaultdict(list)
    for index, key in enumerate(keys):
        rounds[seen[key]].append(index)
        seen[key] += 1
    return list(rounds.values())
