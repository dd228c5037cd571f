"""Leaves out what a report adds to its data: subtotals among the rows, and a total or a count below them."""

from __future__ import annotations

import re
from collections import deque
from collections.abc import Collection, Iterable, Iterator, Sequence
from decimal import Decimal
from itertools import takewhile, zip_longest

from edibatch.core import limits
from edibatch.data.sources.protocol import Request
from edibatch.data.sources.temp_csv import Row
from edibatch.data.sources.values import Unusable

LABEL_HINTS = ("tota", "summe", "summa", "gesamt")
"""Every label holds one of these, so most rows need no closer look."""
_HINT = re.compile("|".join(LABEL_HINTS))

_WORD = (
    r"(?:grand |sub-? ?|sous-)?totals?|total g[eé]n[eé]ral|totale|(?:sub)?totaal"
    r"|summe|summa|zwischensumme|gesamt(?:summe|ergebnis)?"
)
_LABEL = re.compile(_WORD)
_GROUP_LABEL = re.compile(rf"(?:{_WORD}):?(?: for)? (.+)|(.+?) (?:sub-?)?total")
"""As in `Total for 1001`, and the `1001 Total` of Excel's Subtotal command."""
_COUNT = re.compile(r"\(\d+ rows?( affected)?\)")
"""How sqlcmd and psql end their output."""
_NUMBER = re.compile(r"-?(\d+(\.\d*)?|\.\d+)")


def without_totals(rows: Iterable[Row], width: int, requested: Collection[int], request: Request) -> Iterable[Row]:
    """`width` is the number of columns that the header names, and `requested` the indexes of those that are read."""
    if request.settings.footer == 0:
        return rows
    return _Subtotals(requested, request.decimal or ".").without(_without_footer(rows, width, request))


def is_footer(cells: Sequence[str], width: int) -> bool:
    """Whether a file's last row is beyond doubt no data."""
    filled = _filled(cells)
    return _reads_like_footer(filled) and (len(filled) < width or bool(_COUNT.fullmatch(filled[0])))


def has_label(cells: Sequence[str]) -> bool:
    """False for a row that is data, whatever lies around it."""
    filled = _filled(cells)
    if not filled:
        return False
    first, *others = filled
    if _is_label(first) or _GROUP_LABEL.fullmatch(first.rstrip(": ")):
        return True
    return any(_is_label(text) and (len(filled) < len(cells) or text.startswith("sub")) for text in others)


def _texts(cells: Sequence[str]) -> list[str]:
    return ["" if isinstance(cell, Unusable) else cell.strip().lower() for cell in cells]


def _filled(cells: Sequence[str]) -> list[str]:
    return list(filter(None, _texts(cells)))


def _has_word(text: str) -> bool:
    return any(map(str.isalpha, text))


def _is_label(text: str) -> bool:
    return bool(_LABEL.fullmatch(text.rstrip(": ")))


def _reads_like_footer(filled: Sequence[str]) -> bool:
    """A word for a total, or a count of rows, with nothing before it and no word after it."""
    label, *others = filled or [""]
    return bool(_is_label(label) or _COUNT.fullmatch(label)) and not any(map(_has_word, others))


def _without_footer(rows: Iterable[Row], width: int, request: Request) -> Iterator[Row]:
    stated = request.settings.footer
    held: deque[Row] = deque()
    spare = stated or 1
    for row in rows:
        held.append(row)
        spare -= row[0] is not None
        while spare < 0:
            spare += held[0][0] is not None
            yield held.popleft()
    line, last = next((row for row in held if row[0]), (None, ()))
    if stated or is_footer(last, width):
        yield from takewhile(lambda row: row[0] is None, held)
    elif _reads_like_footer(_filled(last)):
        message = "the last row reads like a total, but has a value in every column"
        remedy = "Set the source's `footer: 1` to pass over it, or `footer: 0` if it is data."
        raise request.error("ambiguous-footer", message, remedy, line)
    else:
        yield from held


class _Subtotals:
    """A row is left out only if the rows above prove it a subtotal. One that may be data has its numbers set aside."""

    def __init__(self, requested: Collection[int], decimal: str) -> None:
        self._requested = requested
        self._decimal = decimal
        self._above: Sequence[str] = ()
        # A subtotal stands in for the rows that it covers, so that a higher total can cover it in turn.
        self._uncovered: deque[Sequence[str]] = deque(maxlen=limits.SUBTOTAL_ROWS)
        self._is_report = False

    def without(self, rows: Iterable[Row]) -> Iterator[Row]:
        for line, cells in rows:
            if line and _HINT.search("".join(cells).lower()) and has_label(cells):
                if (kept := self._judged(cells)) is not None:
                    yield line, kept
                continue
            if line:
                self._remember(cells)
            yield line, cells

    def _remember(self, cells: Sequence[str]) -> Sequence[str]:
        self._above = cells
        self._uncovered.append(cells)
        return cells

    def _judged(self, cells: Sequence[str]) -> Sequence[str] | None:
        """None for a subtotal."""
        pairs = list(zip_longest(_texts(cells), _texts(self._above), fillvalue=""))
        filled = {index: text for index, (text, _) in enumerate(pairs) if text}
        first = min(filled)
        names_group = self._names_group(filled[first])
        leads = names_group or _is_label(filled[first])
        label = first if leads else next((index for index in filled if _is_label(filled[index])), None)
        others = filled.keys() - {label}
        # What repeats the row above may be the group's key, and what does not must be a sum.
        changed = {index for index in others if pairs[index][0] != pairs[index][1]}
        if label is None or any(index < label or _has_word(filled[index]) for index in changed):
            return self._remember(cells)
        has_gaps = any(above and not text for text, above in pairs)
        says_subtotal = filled[label].startswith("sub")
        if leads and has_gaps:
            covered = self._covered(cells, others)
            # One row's numbers, or none, may be another's by chance.
            if covered > 1 or (covered and (names_group or self._is_report or (says_subtotal and not others))):
                self._cover(covered, cells)
                return None
            in_doubt = True
        elif has_gaps:
            in_doubt = says_subtotal or self._covered(cells, changed) > 0
        else:
            covered = self._covered(cells, changed)
            in_doubt = covered > 0 if says_subtotal else leads and covered > 1
        self._uncovered.clear()
        if not in_doubt:
            return self._remember(cells)
        doubted = {index for index in changed or others if index > label and index in self._requested} or {label}
        return [_doubted(cell) if index in doubted else cell for index, cell in enumerate(cells)]

    def _names_group(self, text: str) -> bool:
        named = _GROUP_LABEL.fullmatch(text.rstrip(": "))
        return bool(named and (named[1] or named[2]) in _texts(self._above))

    def _covered(self, cells: Sequence[str], columns: Collection[int]) -> int:
        """How many of the rows above add up to the row's numbers in these columns. 0 if no run of them does."""
        if any(_has_word(cells[index]) for index in columns):
            return 0
        left = {index: self._number(cells[index]) for index in columns}
        for count, row in enumerate(reversed(self._uncovered), 1):
            left = {index: rest - self._number("".join(row[index : index + 1])) for index, rest in left.items()}
            if not any(left.values()):
                return count
        return 0

    def _cover(self, count: int, cells: Sequence[str]) -> None:
        for _ in range(count):
            self._uncovered.pop()
        self._uncovered.append(cells)
        self._is_report = True

    def _number(self, cell: str) -> Decimal:
        """Without its currency and its marks between thousands."""
        bare = re.sub(rf"[^-0-9{self._decimal}]", "", cell).replace(",", ".")
        return Decimal(bare if _NUMBER.fullmatch(bare) else 0)


def _doubted(cell: str) -> Unusable:
    return Unusable(f"{cell.strip()}, in what may be a row of subtotals")
