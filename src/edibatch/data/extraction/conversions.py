"""The functions of outbound maps, read backwards: each turns an element's text into a cell of its type."""

from __future__ import annotations

import re
from collections.abc import Callable, Sequence
from datetime import date, time
from typing import NamedTuple

from edibatch.data.sources import ColumnType

_NUMBER = re.compile(r"([-+]?)(?=\.?[0-9])0*([0-9]*)\.?([0-9]*)(?:[Ee]([-+]?[0-9]{1,2}))?")
_PLAIN_NUMBERS = re.compile(r"(?:(?:[1-9][0-9]*+|0)(?:\.[0-9]++)?+,|,)*+")
_WHOLE = re.compile(r"[-+]?[0-9]+")
_CLOCK = re.compile(r"([0-9]{2})([0-9]{2})(?:([0-9]{2})([0-9]{0,2}))?")
_FIRST_YEAR_OF_LAST_CENTURY = 69
"""As POSIX reads a year of two digits."""


def _number(text: str, places: int, shift: int = 0) -> str:
    """With at least `places` decimals. No digit is rounded away."""
    if not (match := _NUMBER.fullmatch(text)):
        raise ValueError(text)
    sign, whole, fraction, exponent = match.groups()
    if shift := shift + int(exponent or 0):
        padding = "0" * abs(shift)
        digits, point = padding + whole + fraction + padding, len(padding + whole) + shift
        whole, fraction = digits[:point].lstrip("0"), digits[point:]
    fraction = fraction.rstrip("0")
    minus = "-" if sign == "-" and (whole or fraction) else ""
    return f"{minus}{whole or 0}.{fraction.ljust(places, '0')}".removesuffix(".")


def _implied(text: str, places: int) -> str:
    if not _WHOLE.fullmatch(text):
        raise ValueError(text)
    return _number(text, places, -places)


def _ccyymmdd(text: str, _: int = 0) -> str:
    if not (len(text) == len("CCYYMMDD") and text.isdecimal()):
        raise ValueError(text)
    return date.fromisoformat(text).isoformat()


def _yymmdd(text: str, _: int) -> str:
    return _ccyymmdd(("19" if int(text[:2]) >= _FIRST_YEAR_OF_LAST_CENTURY else "20") + text)


def _hhmm(text: str, _: int = 0) -> str:
    """Seconds and their fraction are kept, if they are there."""
    if not (match := _CLOCK.fullmatch(text)):
        raise ValueError(text)
    hour, minute, second, fraction = match.groups("0")
    return time(int(hour), int(minute), int(second), int(fraction.ljust(6, "0"))).isoformat()


def _ccyymmddhhmm(text: str, _: int) -> str:
    return f"{_ccyymmdd(text[:8])}T{_hhmm(text[8:])}"


class Function(NamedTuple):
    read: Callable[[str, int], str]
    """Takes the text and the number of places. Raises ValueError."""
    type: ColumnType
    code: str
    expected: str
    takes_places: bool = False


FUNCTIONS = {
    "num": Function(_number, "decimal", "not-a-number", "a number"),
    "fixed": Function(_number, "decimal", "not-a-number", "a number", takes_places=True),
    "implied": Function(_implied, "decimal", "not-a-number", "a whole number", takes_places=True),
    "ccyymmdd": Function(_ccyymmdd, "date", "not-a-date", "a date in the form CCYYMMDD"),
    "yymmdd": Function(_yymmdd, "date", "not-a-date", "a date in the form YYMMDD"),
    "hhmm": Function(_hhmm, "time", "not-a-time", "a time in the form HHMM"),
    "ccyymmddhhmm": Function(_ccyymmddhhmm, "timestamp", "not-a-date", "a time in the form CCYYMMDDHHMM"),
}


class Conversion(NamedTuple):
    """A function as a placeholder calls it. Without one, the cell is the element's text."""

    function: str = ""
    places: int = 0

    @property
    def type(self) -> ColumnType:
        return FUNCTIONS[self.function].type if self.function else "text"


class Converted(dict[str, str | None]):
    """Gives the cell for a text, or None if the text is not of the type. Each distinct text is converted once."""

    _REMEMBERED = 200_000

    def __init__(self, conversion: Conversion) -> None:
        self._read, self._places = FUNCTIONS[conversion.function].read, conversion.places

    def column(self, texts: Sequence[str]) -> Sequence[str | None]:
        """Prices are too many to remember, but mostly need no more than the loss of their last zeros."""
        if self._read is _number and not self._places:
            text = ",".join(texts) + ","
            if text.count(",") == len(texts) and _PLAIN_NUMBERS.fullmatch(text):
                if "." not in text:
                    return texts
                return [each.rstrip("0").rstrip(".") if each[-1:] == "0" and "." in each else each for each in texts]
        return list(map(self.__getitem__, texts))

    def __missing__(self, text: str) -> str | None:
        if len(self) >= self._REMEMBERED:
            self.clear()
        try:
            cell = self[text] = self._read(bare, self._places) if (bare := text.strip(" ")) else ""
        except ValueError:
            return None
        return cell
