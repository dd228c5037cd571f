"""Where documents come from when they are admitted: a submitted file, a map, or the ledger itself."""

from __future__ import annotations

from collections import Counter, defaultdict
from collections.abc import Mapping, Sequence
from datetime import datetime
from typing import Any, NamedTuple, Protocol

from sqlalchemy import Connection

from edibatch.core.documents import Chunk
from edibatch.core.problems import Problem
from edibatch.data.mapping.sending import SendingRules
from edibatch.ledger import SUBMITTED
from edibatch.ledger.copies import State
from edibatch.ledger.history import Copy, copies_by_key, fold_keys
from edibatch.outbound.intake.checks import DocumentCheck
from edibatch.outbound.intake.identity import CopyPlan
from edibatch.outbound.routing import Routes

Columns = dict[str, Sequence[Any]]

SUBMITTED_RULES = SendingRules(broadcast=True)


class PartnerBodies(NamedTuple):
    """The bodies that one partner gets."""

    chunk: Chunk
    variant: str | None = None
    positions: Mapping[int, int] | None = None
    """By index in the origin, the index in `chunk`. None where they are the same. One that it lacks has no body."""


class DocumentOrigin(Protocol):
    """A chunk in which no key is repeated, with what admission asks about it. Documents are named by their index."""

    chunk: Chunk
    map_id: int
    rules: SendingRules

    def sort_out(self, routes: Routes) -> tuple[Routes, Mapping[str, Sequence[Copy]]]:
        """The routes without documents that are plainly unchanged, and by key the ledger's copies of the others."""

    def made_at(self, index: int) -> datetime:
        """When the document was made, which decides its slot if its map has `repeat`."""

    def same_values(self, index: int, copy: Copy, *, exactly: bool = False) -> bool:
        """Whether the document has the values that a copy was made from, or unless `exactly`, its sent body."""

    def speaks_for(self, index: int, copy: Copy) -> bool:
        """Whether an unsent copy is to be removed if the document is no longer routed to its partner."""

    def needs_check(self, index: int, copy: Copy) -> bool:
        """Whether an open copy is to be made and checked again."""

    def is_current(self, index: int, copy: Copy) -> bool:
        """Whether making an open copy again gives the same body from the same values."""

    def may_change(self, index: int, latest: Copy) -> bool:
        """Whether it may add to, or replace, the copies of a partner whose latest is this one."""

    def bound_to(self, index: int) -> int | None:
        """The id of the only partner that may get it, whoever else's filter matches."""

    def holds(self, indexes: Sequence[int]) -> Mapping[int, Sequence[Problem]]:
        """By index, what keeps a document from going to any partner."""

    def claim_unique_values(self, checks: Sequence[DocumentCheck]) -> None:
        """Records the values that these copies passed through `unique`, and adds a problem to those that cannot."""

    def rendering(self, partner: str | None, send_number: int) -> PartnerBodies: ...

    def columns(self, indexes: Sequence[int], plans: Mapping[int, CopyPlan]) -> Columns:
        """The columns of the copies table that depend on the origin. An index without a plan is a first copy."""


class FromFile:
    """Submitted documents. Their content is part of their keys, so their values never change."""

    map_id = SUBMITTED
    rules = SUBMITTED_RULES

    def __init__(self, connection: Connection, chunk: Chunk, now: datetime) -> None:
        self._connection, self.chunk, self._now = connection, chunk, now

    def sort_out(self, routes: Routes) -> tuple[Routes, Mapping[str, Sequence[Copy]]]:
        return routes, copies_by_key(self._connection, SUBMITTED, self.chunk.keys)

    def made_at(self, index: int) -> datetime:
        return self._now

    def same_values(self, index: int, copy: Copy, *, exactly: bool = False) -> bool:
        return True

    def speaks_for(self, index: int, copy: Copy) -> bool:
        return copy.queue_id is None

    def needs_check(self, index: int, copy: Copy) -> bool:
        """Submitting a document again is how its properties are corrected."""
        return copy.state == State.SUSPENDED

    def is_current(self, index: int, copy: Copy) -> bool:
        return False

    def may_change(self, index: int, latest: Copy) -> bool:
        return True

    def bound_to(self, index: int) -> int | None:
        return None

    def holds(self, indexes: Sequence[int]) -> Mapping[int, Sequence[Problem]]:
        return {}

    def claim_unique_values(self, checks: Sequence[DocumentCheck]) -> None:
        pass

    def rendering(self, partner: str | None, send_number: int) -> PartnerBodies:
        return PartnerBodies(self.chunk)

    def columns(self, indexes: Sequence[int], plans: Mapping[int, CopyPlan]) -> Columns:
        count = len(indexes)
        return {"fingerprint": [0] * count, "revision_id": [0] * count, "received_at": [self._now] * count}


def folded_key_column(keys: Sequence[str]) -> Sequence[str | None]:
    """For mapped documents: the folded form of each key that has another."""
    folded = fold_keys(keys)
    if folded == keys:
        return [None] * len(keys)
    return [None if each == key else each for each, key in zip(folded, keys, strict=True)]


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
