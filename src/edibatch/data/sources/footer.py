"""Leaves out the rows at the end of a file that its source's `footer` counts."""

from __future__ import annotations

from collections import deque
from collections.abc import Iterable, Iterator
from itertools import takewhile

from edibatch.data.sources.temp_csv import Row


def without_footer(rows: Iterable[Row], footer: int) -> Iterable[Row]:
    """`footer` does not count blank rows. Those above the footer are kept, since each may end a group of rows."""
    return _held_back(rows, footer) if footer else rows


def _held_back(rows: Iterable[Row], footer: int) -> Iterator[Row]:
    held: deque[Row] = deque()
    filled = 0
    for row in rows:
        held.append(row)
        filled += not _is_blank(row)
        while filled > footer:
            filled -= not _is_blank(held[0])
            yield held.popleft()
    yield from takewhile(_is_blank, held)


def _is_blank(row: Row) -> bool:
    return row[0] is None
