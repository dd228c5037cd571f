"""Copies that the open transaction is about to store. Those sealed now are written once, and never read back."""

from __future__ import annotations

from collections.abc import Callable, Mapping, Sequence
from contextlib import AbstractContextManager
from dataclasses import dataclass, field
from functools import cached_property
from itertools import repeat
from typing import Any, NamedTuple, Protocol

from sqlalchemy import Connection

from edibatch.core.columns import group_indexes, is_constant, pick
from edibatch.core.documents import Chunk, DocumentType
from edibatch.edi.syntax.spelling import Spelling
from edibatch.ledger.packs import Within


class Packed(Protocol):
    """A pack's documents, by slot."""

    @property
    def kinds(self) -> Sequence[DocumentType]: ...

    @property
    def bodies(self) -> Sequence[str]: ...


class FreshPack(NamedTuple):
    copy_ids: Sequence[int]
    documents: Chunk
    bodies: Sequence[str]
    """As the partner will get them."""
    variant: str | None

    @property
    def kinds(self) -> Sequence[DocumentType]:
        return self.documents.kinds


@dataclass(frozen=True)
class Gone:
    """The fresh copies that have been sealed."""

    groups: dict[int, int] = field(default_factory=dict)
    """By copy id."""
    spellings: dict[int, Spelling] = field(default_factory=dict)
    """Of each group whose bodies can be had back from its interchange."""

    def within(self, copy_ids: Sequence[int]) -> Within | None:
        """None unless the interchanges can stand in for all of these copies' bodies."""
        group_ids = set(map(self.groups.get, copy_ids, repeat(0))) if self.spellings else {0}
        spelling, *others = set(map(self.spellings.get, group_ids))
        return Within(sorted(group_ids), spelling) if spelling and not others else None


@dataclass(frozen=True)
class Fresh:
    """Their ids are above those of all earlier copies."""

    columns: Mapping[str, Sequence[Any]]
    """Of the copies table, in any order of rows."""
    packs: Mapping[int, FreshPack]

    @cached_property
    def first_id(self) -> int:
        return int(min(self.columns["id"]))

    @cached_property
    def waiting(self) -> Mapping[int | None, Sequence[int]]:
        """By queue, which rows wait in it. Those under None are suspended."""
        queue_ids, states = self.columns["queue_id"], self.columns["state"]
        if not (is_constant(states) and states[0] == "waiting"):
            queue_ids = [queue if state == "waiting" else None for queue, state in zip(queue_ids, states, strict=True)]
        return group_indexes(queue_ids)

    def released(self, groups: Mapping[int, int]) -> Mapping[str, Sequence[Any]]:
        """The columns, once copies have been sealed into these groups."""
        if not groups:
            return self.columns
        group_ids = list(map(groups.get, self.columns["id"]))
        states = ["released" if group else state for group, state in zip(group_ids, self.columns["state"], strict=True)]
        return {**self.columns, "state": states, "group_id": group_ids}

    def entries(self, queue_id: int, names: Sequence[str]) -> list[Sequence[int]]:
        """Those columns of the rows that wait in a queue, front first."""
        rows, ids = self.waiting[queue_id], self.columns["id"]
        if not isinstance(picked := pick(ids, rows), range) and picked != sorted(picked):
            rows = sorted(rows, key=ids.__getitem__)
        return [pick(self.columns[name], rows) for name in names]


Sealer = Callable[[Connection, Fresh], AbstractContextManager[Gone]]
"""Surrounds the storing of fresh copies, some of which it has sealed."""
