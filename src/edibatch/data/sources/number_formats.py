"""A number in an Excel cell as its user sees it: a date, a code with leading zeros, or an amount."""

from __future__ import annotations

import re
from collections.abc import Callable
from datetime import datetime, time
from decimal import Decimal
from functools import lru_cache, partial
from typing import Any

from openpyxl.styles.numbers import is_date_format, is_timedelta_format
from openpyxl.utils.datetime import from_excel

from edibatch.data.sources.values import Unusable, plain

_DIGITS_KEPT = 15
_LARGEST_EXACT = 10.0**_DIGITS_KEPT
_ROUNDED = f".{_DIGITS_KEPT}g"
_MOST_PLACES = 12


def number_reader(number_format: str, epoch: datetime, decimal_mark: str) -> Callable[[float], str]:
    """A function that spells a cell's number. It keeps the zeros that the format adds, and the digits it hides."""
    if is_date_format(number_format):
        return partial(_serial_date, number_format, epoch, is_timedelta_format(number_format))
    first = _section_reader(number_format, decimal_mark)
    # As in `[<=99999]00000;00000-0000`.
    if bound := re.match(r"(?:\[\$[^]]*])?\[<=(\d+)]", number_format):
        second = _section_reader(number_format.partition(";")[2], decimal_mark)
        return lambda value: second(value) if value > int(bound[1]) else first(value)
    return first


def shown_date(value: Any, number_format: str) -> str:
    """A date, time or duration as text. Midnight is left out unless the format shows hours."""
    if isinstance(value, datetime) and value.time() == time() and "h" not in _pattern(number_format).lower():
        value = value.date()
    return plain(value)[1]


def _serial_date(number_format: str, epoch: datetime, is_duration: bool, value: float) -> str:
    try:
        return shown_date(from_excel(value, epoch, timedelta=is_duration), number_format)
    except (OverflowError, ValueError):
        return Unusable("#VALUE!")


@lru_cache(maxsize=256)
def _pattern(number_format: str) -> str:
    """A format's part for positive numbers, without colours, padding, words and escapes."""
    bare = re.sub(r'\[[^]]*]|[_*].|"[^"]*[^-"() /][^"]*"', "", number_format)
    return re.sub(r'[\\"]', "", bare.split(";")[0]).strip()


def _code_pattern(section: str) -> str | None:
    """The pattern of a format for codes, such as 00000, 000-0000 or "PO-"0000. None for any other format."""
    if lettered := re.fullmatch(r'((?:"[A-Za-z][^"{}0]*"|\\[A-Za-z]|\\?-)+)(00+)(;@)?', section):
        return re.sub(r'[\\"]', "", lettered[1]) + lettered[2]
    pattern = _pattern(section).lstrip("#")
    return pattern if re.fullmatch(r"[-0() /]*0[-0() /]*0", pattern) else None


def _section_reader(section: str, decimal_mark: str) -> Callable[[float], str]:
    """As `number_reader`, for the first of the sections that semicolons divide a format into."""
    code, pattern = _code_pattern(section), _pattern(section)
    zeros = None if re.search("[%E]", pattern) else re.search(r"\.(0+)", pattern)
    places = min(len(zeros[1]), _MOST_PLACES) if zeros else 0

    def read(value: float) -> str:
        text = format(value or 0, _ROUNDED)
        if not abs(value) < _LARGEST_EXACT:
            return Unusable(f"{text}, of which Excel kept only {_DIGITS_KEPT} digits")
        whole, _, fraction = (format(Decimal(text), "f") if "e" in text else text).partition(".")
        if code and value >= 0 and not fraction:
            digits = whole.zfill(code.count("0"))
            spare = len(digits) - code.count("0")
            return code.replace("0", "{}").format(digits[: spare + 1], *digits[spare + 1 :])
        return f"{whole}{decimal_mark}{fraction.ljust(places, '0')}" if fraction or places else whole

    return read
