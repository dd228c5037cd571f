"""The decimal mark, which changes in numbers and never in text."""

from __future__ import annotations

import re
from collections.abc import Iterator
from functools import cache

from edibatch.core.documents import BETWEEN, COMPONENT, ELEMENT, SEGMENT
from edibatch.core.problems import Problem
from edibatch.edi.delimiters import SEPARATORS
from edibatch.edi.notation import quoted, segments

# Where a number with a fraction can stand, as (element, component). Line and level numbers are left out: 1.2 there
# is a label.
_NUMBERS = {
    "APR": [(2, 1)],
    "CNT": [(1, 2)],
    "CUX": [(1, 4), (2, 4), (3, 1)],
    "DIM": [(2, 2), (2, 3), (2, 4)],
    "EQN": [(1, 1)],
    "MEA": [(3, 2), (3, 3), (3, 4)],
    "MOA": [(1, 2)],
    "PAC": [(1, 1)],
    "PCD": [(1, 2)],
    "PRI": [(1, 2), (1, 5)],
    "QTY": [(1, 2)],
    "QVR": [(1, 1)],
    "RNG": [(2, 2), (2, 3)],
    "RSL": [(3, 1), (4, 1)],
    "RTE": [(1, 2), (1, 3)],
    "SPS": [(2, 1)],
    "STA": [(2, 1)],
    "TAX": [(4, 1), (5, 4)],
    "TMP": [(2, 1)],
}
_GROUPED = "-?[1-9][0-9]{0,2},[0-9]{3}"
"""A thousand and more to some, one and a fraction to others."""


def with_mark(text: str, mark: str) -> str:
    """Neutral text with `mark` in every number."""
    return _swap(text, "," if mark == "." else ".", mark, "")


def with_points(text: str) -> str:
    """The same for a point, but a number whose comma may group thousands is left for `ambiguous` to find."""
    return _swap(text, ",", ".", f"(?!{_GROUPED}[{SEPARATORS}])")


def has_comma(text: str) -> bool:
    return _has_fraction(text, ",") and _before_mark(",", "").search(SEGMENT + text) is not None


def ambiguous(body: str) -> Iterator[Problem]:
    """A problem for each number whose comma may group thousands."""
    for segment in segments(body):
        for value in segment.values:
            if (value.element, value.component) in _NUMBERS.get(segment.tag, ()) and re.fullmatch(_GROUPED, value.text):
                readings = f"{value.text.replace(',', '')} or {value.text.replace(',', '.')}"
                yield Problem(
                    "ambiguous-number",
                    f"{value.name} {quoted(value.text)} could mean {readings}",
                    "Write it with a point or without the comma, or give its source `decimal:` and use num().",
                    segment=segment.tag,
                    position=segment.position,
                    element=value.name,
                    value=value.text,
                )


def _swap(text: str, old: str, new: str, condition: str) -> str:
    # Each turn changes one number of each segment.
    while _has_fraction(text, old):
        parts = _before_mark(old, condition).split(SEGMENT + text)
        if len(parts) == 1:
            break
        parts[1::2] = [before + new for before in parts[1::2]]
        text = "".join(parts)[1:]
    return text


def _has_fraction(text: str, mark: str) -> bool:
    """Whether any value ends in the mark and digits. That is much quicker to find than whether it is a number."""
    return mark in text and re.search(f"{re.escape(mark)}[0-9]+[{SEPARATORS}]", text) is not None


@cache
def _before_mark(mark: str, condition: str) -> re.Pattern[str]:
    """Matches a segment up to the mark in its first number that has one, and captures what is before the mark."""
    element, component = f"[^{ELEMENT}{SEGMENT}]*{ELEMENT}", f"[^{SEPARATORS}]*{COMPONENT}"
    places = "|".join(
        f"{tag}{ELEMENT}(?:{'|'.join(element * (at - 1) + component * (part - 1) for at, part in numbers)})"
        for tag, numbers in _NUMBERS.items()
    )
    before = f"{SEGMENT}{BETWEEN}?(?:{places}){condition}-?[0-9]*"
    return re.compile(f"({before}){re.escape(mark)}(?=[0-9]+[{SEPARATORS}])")
