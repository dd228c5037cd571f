"""Python's values as text, in the plain form of their types."""

from __future__ import annotations

import re
from collections.abc import Collection, Sequence
from datetime import date, datetime, time, timedelta
from decimal import Decimal
from enum import Enum
from numbers import Integral, Rational, Real
from types import NoneType
from typing import Any

from edibatch.core import limits
from edibatch.data.sources.protocol import UNUSABLE, RawColumn
from edibatch.data.sources.tables import ColumnType, common_type

_NULL_TYPES = ("NoneType", "NAType", "NaTType")
"""The last two are pandas', which its `to_dict` leaves in place."""


class Unusable(str):
    """What a cell shows in place of a value, such as #N/A. It suspends the documents that read it."""


class Cells:
    """Turns one column's Python values into plain text, and learns its type from them."""

    def __init__(self, *, decimal_comma: bool = False) -> None:
        self._types: set[ColumnType] = set()
        self._decimal_comma = decimal_comma
        self._has_unusable = False

    def texts(self, values: Sequence[Any]) -> Sequence[str]:
        """The text of each value, empty for null. A batch of one usual type needs no function call for each."""
        kinds = set(map(type, values))
        if kinds <= {str, NoneType}:
            if not any(values):
                return [""] * len(values)
            self._types.add("text")
            return [value or "" for value in values] if NoneType in kinds else values
        kinds.discard(NoneType)
        if kinds in ({int}, {date}):
            self._types.add("integer" if int in kinds else "date")
            return _strings(values)
        if (kinds <= {int, float} or kinds <= {int, Decimal}) and not self._decimal_comma:
            texts = _strings(values)
            # Unless there is an exponent, a NaN or a negative zero, that is the plain form.
            joined = " ".join(texts).lower() + " "
            if "e" not in joined and "n" not in joined and not re.search(r"-0\.?0* ", joined):
                self._types.add("decimal")
                return [text.removesuffix(".0") for text in texts] if float in kinds else texts
        return list(map(self._text, values))

    def column(self, name: str, sql: str, *, as_text: bool = False) -> RawColumn:
        """Describes the column, once `texts` has seen all its values. `sql` reads their text back."""
        kind = "text" if as_text else common_type(self._types)
        if self._decimal_comma and kind == "decimal":
            sql = f"replace({sql}, ',', '.')"
        return RawColumn(name, sql, kind, has_unusable=self._has_unusable)

    def _text(self, value: Any) -> str:
        if type(value).__name__ in _NULL_TYPES or (isinstance(value, str) and not value):
            return ""
        kind, text = plain(value)
        if kind is None:
            self._has_unusable = True
            return UNUSABLE + text
        self._types.add(kind)
        # Among numbers written as text with a decimal comma, a true 1.234 must not pass for thousands.
        return text.replace(".", ",") if self._decimal_comma and kind == "decimal" else text


def _strings(values: Sequence[Any]) -> list[str]:
    # In CPython, an f-string is quicker than a call to `str`.
    return ["" if value is None else f"{value!s}" for value in values]


def plain(value: Any) -> tuple[ColumnType | None, str]:
    """A value's type and its text. What cannot be used has no type."""
    match value:
        case Unusable():
            return None, value
        case Enum():
            return plain(value.value)
        case str():
            return "text", value
        case bool():
            return "boolean", "true" if value else "false"
        case int():
            return "integer", f"{value:d}"
        case float():
            return _number(Decimal(float.__repr__(value).removesuffix(".0")))
        case Decimal():
            return _number(value)
        case datetime() | time():
            return "timestamp" if isinstance(value, date) else "time", _without_trailing_zeros(value.isoformat())
        case date():
            return "date", value.isoformat()
        case timedelta() if timedelta(0) <= value < timedelta(days=1):
            return plain((datetime.min + value).time())  # noqa: DTZ901
        case bytes() | bytearray() | memoryview():
            return "text", value.hex().upper()
        case Collection():
            return None, "[...]"
        case Integral():
            return plain(int(value))
        case Real() if not isinstance(value, Rational):
            # By its text, since a float32 would gain stray digits.
            return plain(float(str(value)))
    return "text", str(value)


def _number(value: Decimal) -> tuple[ColumnType | None, str]:
    if not value.is_finite() or abs(value.adjusted()) > limits.NUMBER_EXPONENT:
        return None, str(value)
    return "decimal", format(value if value else abs(value), "f")


def _without_trailing_zeros(iso: str) -> str:
    """An ISO time without the zeros that end its fraction of a second."""
    clock, point, rest = iso.partition(".")
    offset = rest.lstrip("0123456789")
    return clock + point + rest.removesuffix(offset).rstrip("0") + offset
