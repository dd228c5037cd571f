"""Leaves out what a report has below its data: a row of totals, or a count of the rows."""

from __future__ import annotations

import re
from collections import deque
from collections.abc import Callable, Iterable, Iterator, Sequence
from itertools import takewhile
from typing import TypeVar

from edibatch.sources.reading import Request

Row = TypeVar("Row")

_TOTAL = re.compile(r"(grand |sub-? ?)?totals?|total g[eé]n[eé]ral|totale|totaal|summe|summa|gesamt(summe|ergebnis)?")
_COUNT = re.compile(r"\(\d+ rows?( affected)?\)")
"""How sqlcmd and psql end their output."""


def looks_like_footer(cells: Sequence[str]) -> bool:
    """A word for a total, or a count of rows, with nothing before it and no word after it."""
    label, *others = [text for cell in cells if (text := cell.strip().lower())] or [""]
    labelled = _TOTAL.fullmatch(label.rstrip(": ")) or _COUNT.fullmatch(label)
    return bool(labelled) and not any(character.isalpha() for cell in others for character in cell)


def without_footer(
    rows: Iterable[tuple[int | None, Row]], cells_of: Callable[[Row], Sequence[str]], width: int, request: Request
) -> Iterator[tuple[int | None, Row]]:
    """A blank row has no number. `width` is the number of columns that the header names."""
    stated = request.settings.footer
    held: deque[tuple[int | None, Row]] = deque()
    spare = 1 if stated is None else stated
    for row in rows:
        held.append(row)
        spare -= row[0] is not None
        while spare < 0:
            spare += held[0][0] is not None
            yield held.popleft()
    if stated is None and not any(_is_footer(cells_of(row), width, request, line) for line, row in held if line):
        yield from held
    else:
        yield from takewhile(lambda row: row[0] is None, held)


def _is_footer(cells: Sequence[str], width: int, request: Request, line: int) -> bool:
    if not looks_like_footer(cells):
        return False
    if sum(bool(cell.strip()) for cell in cells) >= width and not _COUNT.fullmatch(cells[0].strip()):
        message = "the last row reads like a total, but has a value in every column"
        remedy = "Set the source's `footer: 1` to pass over it, or `footer: 0` if it is data."
        raise request.error("ambiguous-footer", message, remedy, line)
    return True
