"""Copies that the open transaction has just stored. Sealing them from memory spares reading a million rows back."""

from __future__ import annotations

from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from functools import cached_property
from typing import Any, NamedTuple, Protocol

from edibatch.core.columns import group_indexes, is_constant, pick
from edibatch.core.documents import Kind


class Packed(Protocol):
    """A pack's documents, by slot."""

    @property
    def kinds(self) -> Sequence[Kind]: ...

    @property
    def bodies(self) -> Sequence[str]: ...


class FreshPack(NamedTuple):
    kinds: Sequence[Kind]
    bodies: Sequence[str]


@dataclass(frozen=True)
class Fresh:
    """Their ids are above those of all earlier copies."""

    columns: Mapping[str, Sequence[Any]]
    """Of the copies table, in any order of rows."""
    packs: Mapping[int, Packed]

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

    def entries(self, queue_id: int, names: Sequence[str]) -> list[Sequence[int]]:
        """Those columns of the rows that wait in a queue, front first."""
        rows, ids = self.waiting[queue_id], self.columns["id"]
        if (picked := pick(ids, rows)) != sorted(picked):
            rows = sorted(rows, key=ids.__getitem__)
        return [pick(self.columns[name], rows) for name in names]
