"""Finds the header among the first rows of a file, below any title."""

from __future__ import annotations

from collections.abc import Iterable, Sequence
from typing import NamedTuple

from edibatch.core import limits
from edibatch.sources.reading import Request
from edibatch.sources.tables import fold


class Header(NamedTuple):
    cells: Sequence[str]
    line: int
    """The last line that it takes up."""
    delimiter: str = ""

    @property
    def width(self) -> int:
        return sum(bool(cell.strip()) for cell in self.cells)


def fit(header: Header, request: Request) -> tuple[int, int]:
    """How many required columns the row names, and how many wanted ones."""
    cells = set(map(fold, header.cells))
    return len(cells & set(map(fold, request.wanted.required))), len(cells & request.names.keys())


def find_header(candidates: Iterable[Header], request: Request) -> Header:
    """The first row that names most of the wanted columns. If none names any, the first of the widest."""

    def rank(header: Header) -> tuple[tuple[int, int], int, int]:
        named, width = fit(header, request), header.width
        return (named, -header.line, width) if any(named) else (named, width, -header.line)

    best = max((header for header in candidates if header.width), key=rank, default=None)
    if best is None:
        message = f"has no header in its first {limits.HEADER_SEARCH_ROWS} rows"
        raise request.error("no-header", message, "Export it again, with a row of column names.")
    return best
