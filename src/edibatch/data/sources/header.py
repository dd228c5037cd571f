"""Finds the header among the first rows of a file, below any title."""

from __future__ import annotations

from collections.abc import Iterable, Sequence
from typing import NamedTuple

from edibatch.core import limits
from edibatch.data.sources.protocol import Request
from edibatch.data.sources.tables import fold


class Header(NamedTuple):
    cells: Sequence[str]
    line: int
    """The last line that it takes up."""
    delimiter: str = ""
    padded: bool = False
    """Whether the spaces around cells are layout."""

    @property
    def width(self) -> int:
        return sum(bool(cell.strip()) for cell in self.cells)


class Fit(NamedTuple):
    """How many of the map's columns a row names."""

    required: int
    requested: int


def find_header(candidates: Iterable[Header], request: Request) -> tuple[Header, Fit]:
    """The first row that names most of the requested columns. If none names any, the first of the widest."""
    required, requested = set(map(fold, request.requested.required)), request.names.keys()
    ranked: list[tuple[tuple[Fit, int, int], Header]] = []
    complete_at = None
    for header in candidates:
        if complete_at and header.line > complete_at:
            break
        if width := header.width:
            cells = set(map(fold, header.cells))
            fit = Fit(len(cells & required), len(cells & requested))
            ranked.append(((fit, -header.line, width) if fit.requested else (fit, width, -header.line), header))
            if requested and fit.requested == len(requested):
                complete_at = header.line
    if not ranked:
        message = f"has no header in its first {limits.HEADER_SEARCH_ROWS} rows"
        raise request.error("no-header", message, "Export it again, with a row of column names.")
    (fit, _, _), best = max(ranked, key=lambda each: each[0])
    return best, fit
