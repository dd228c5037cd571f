"""How a run of a map tells that it can do less than the last one did.

If the stamp is the same, there is nothing to do. Otherwise, if the selection is the same, only documents whose rows
have changed can need anything: `since` fetches no others, and `KnownBlocks` makes no others.
"""

from __future__ import annotations

import hashlib
from array import array
from collections.abc import Collection, Mapping, Sequence
from datetime import datetime
from itertools import pairwise

import xxhash

from edibatch.core.documents import BETWEEN
from edibatch.data.mapping import Map
from edibatch.ledger.active_config import ActiveConfig
from edibatch.outbound.intake.feeds import Feed
from edibatch.outbound.intake.slots import Slots

_BLOCK = 256
"""The average number of documents in a block."""


def stamp_of(active_config: ActiveConfig, each: Map, feed: Feed, now: datetime) -> str | None:
    """Stays the same for as long as another run would change nothing. None where only a run can tell.

    It leaves out an inbox's file, which is either new or kept as it was. It leaves out the clock too, so it is never
    saved for a map that reads the clock.
    """
    configuration = active_config.configuration
    from_file = feed.sources(configuration) if feed.file else set()
    sources = configuration.catalog(tables=feed.tables).stamp(each.all_sources - from_file)
    return sources and digest(sources, selection_of(active_config, each, now))


def selection_of(active_config: ActiveConfig, each: Map, now: datetime) -> str:
    """A digest of all but rows and lookups that decides which documents a map makes, and for whom."""
    next_slot = Slots(each.sending, active_config.configuration.zone()).next_after(now)
    return digest(str(active_config.configuration_id), each.digest, str(next_slot))


def digest(*parts: str) -> str:
    return hashlib.sha256(repr(parts).encode()).hexdigest()[:32]


class KnownBlocks:
    """Remembers a run's documents as digests of blocks, so that the next run need not make those blocks again.

    A block starts at each document whose fingerprint is a multiple of a number. So a row that is added, changed or
    removed alters one block, wherever it stands.
    """

    def __init__(self, earlier: Collection[str]) -> None:
        self.earlier = frozenset(earlier)
        self.found: list[str] = []
        self.skipped: list[int] = []
        """The size of each block that the earlier run had too."""

    def changed_keys(self, keys: Sequence[str], fingerprints: Mapping[str, Sequence[int]]) -> Sequence[str]:
        """Notes a chunk's blocks, and returns the keys of those that are new. Any thread may call it."""
        columns = [fingerprints[reading] for reading in sorted(fingerprints)]
        starts = [at for at, fingerprint in enumerate(columns[0]) if at == 0 or not fingerprint % _BLOCK]
        changed: list[str] = []
        for start, end in pairwise([*starts, len(keys)]):
            block = xxhash.xxh3_64(BETWEEN.join(keys[start:end]).encode())
            for column in columns:
                block.update(array("q", column[start:end]))
            self.found.append(name := block.hexdigest())
            if name in self.earlier:
                self.skipped.append(end - start)
            else:
                changed += keys[start:end]
        return changed
