"""Picking from, grouping and joining the parallel lists of a chunk, in C-level calls wherever the data allows."""

from __future__ import annotations

from collections import defaultdict
from collections.abc import Hashable, Iterable, Sequence
from itertools import accumulate
from operator import attrgetter, itemgetter
from typing import Any, TypeVar

from edibatch.core.documents import Chunk, Property

T = TypeVar("T")
Key = TypeVar("Key", bound=Hashable)


def is_constant(values: Sequence[object]) -> bool:
    return bool(values) and values[0] == values[-1] and values.count(values[0]) == len(values)


def pick(values: Sequence[T], indexes: Sequence[int]) -> Sequence[T]:
    if isinstance(indexes, range):
        return values if len(indexes) == len(values) else values[indexes.start : indexes.stop]
    return list(map(values.__getitem__, indexes))


def transposed(rows: Sequence[Sequence[T]], width: int) -> list[list[T]]:
    """`zip(*rows)` would hold an iterator for each row, which sets off the garbage collector's full passes."""
    return [list(map(itemgetter(index), rows)) for index in range(width)]


def in_order(columns: list[list[Any]]) -> list[list[Any]]:
    """Sorted by the first, as they mostly come."""
    first = columns[0]
    if first == sorted(first):
        return columns
    order = sorted(range(len(first)), key=first.__getitem__)
    return [list(map(column.__getitem__, order)) for column in columns]


def group_indexes(values: Sequence[Key]) -> dict[Key, Sequence[int]]:
    """Where each value is, in order of first appearance."""
    if is_constant(values):
        return {values[0]: range(len(values))}
    found: defaultdict[Key, list[int]] = defaultdict(list)
    for index, value in enumerate(values):
        found[value].append(index)
    return dict(found)


def take(chunk: Chunk, indexes: Sequence[int]) -> Chunk:
    """Those documents with their properties and problems."""
    problems = chunk.problems
    return Chunk(
        pick(chunk.keys, indexes),
        pick(chunk.kinds, indexes),
        pick(chunk.bodies, indexes),
        chunk.source,
        pick(chunk.rows, indexes),
        {name: Property(pick(column.values, indexes), column.type) for name, column in chunk.properties.items()},
        {new: problems[old] for new, old in enumerate(indexes) if old in problems} if problems else {},
    )


def shape(chunk: Chunk) -> frozenset[tuple[str, str]]:
    """Chunks can be joined only if they agree on this, since a property that is absent is not one that is empty."""
    return frozenset(zip(chunk.properties, map(attrgetter("type"), chunk.properties.values()), strict=True))


def concatenate(chunks: Sequence[Chunk]) -> Chunk:
    """One chunk of them all, under the first one's source."""
    if len(chunks) == 1:
        return chunks[0]
    offsets = accumulate(map(len, chunks), initial=0)
    return Chunk(
        joined(chunk.keys for chunk in chunks),
        joined(chunk.kinds for chunk in chunks),
        joined(chunk.bodies for chunk in chunks),
        chunks[0].source,
        joined(chunk.rows for chunk in chunks),
        {
            name: Property(joined([chunk.properties[name].values for chunk in chunks]), column.type)
            for name, column in chunks[0].properties.items()
        },
        {
            offset + index: found
            for chunk, offset in zip(chunks, offsets, strict=False)
            for index, found in chunk.problems.items()
        },
    )


def as_range(indexes: list[int]) -> Sequence[int]:
    """A range if they count up by one, since that is picked by a slice."""
    run = range(indexes[0], indexes[0] + len(indexes))
    return run if indexes[-1] == run[-1] and indexes == list(run) else indexes


def joined(parts: Iterable[Sequence[T]]) -> list[T]:
    whole: list[T] = []
    for part in parts:
        whole += part
    return whole
