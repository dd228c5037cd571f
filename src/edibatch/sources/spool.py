"""Carries rows that Python has read to DuckDB, through a scratch file so that memory stays bounded."""

from __future__ import annotations

import re
from collections.abc import Collection, Iterable, Iterator, Sequence
from datetime import date, datetime, time, timedelta
from decimal import Decimal
from enum import Enum
from itertools import islice
from numbers import Integral, Rational, Real
from operator import itemgetter
from pathlib import Path
from types import NoneType
from typing import Any

from edibatch.core import limits
from edibatch.expression.connection import literal, path_literal
from edibatch.sources.reading import SAMPLE_ROWS, UNUSABLE, RawColumn, Request, Rows
from edibatch.sources.store import common_type
from edibatch.sources.tables import ColumnType

BATCH_ROWS = 500

_NULL_TYPES = ("NoneType", "NAType", "NaTType")
"""The last two are pandas', which its `to_dict` leaves in place."""

FIRST_LINE = b"rows\n"
"""DuckDB takes a file's first line break for the kind that ends its rows, even one within quotes."""

Numbered = tuple[int | None, Sequence[Any]]
"""A row's number and its wanted values. A blank row has no number."""
Batch = tuple[Sequence[int | None], Sequence[Sequence[Any]]]
"""Some rows' numbers, and their values column by column."""


class Unusable(str):
    """What a cell shows in place of a value."""


def read_csv(path: Path, width: int, *, delimiter: str = ",", skip: int = 0, null: str = "") -> str:
    """DuckDB's reader with nothing left to guess, giving the text columns f0, f1 and so on."""
    columns = ", ".join(f"f{index}: 'VARCHAR'" for index in range(width))
    return (
        f"read_csv({path_literal(path)}, columns={{{columns}}}, delim={literal(delimiter)}, skip={skip}, "
        f"nullstr={literal(null)}, auto_detect=false, header=false, quote='\"', escape='\"', comment='', "
        f"strict_mode=true, hive_partitioning=false, compression='none', "
        f"max_line_size={limits.SOURCE_ROW_BYTES}, buffer_size={4 * limits.SOURCE_ROW_BYTES})"
    )


class Cells:
    """Turns one column's Python values into plain text, and learns its type from them."""

    def __init__(self, *, decimal_comma: bool = False) -> None:
        self._types: set[ColumnType] = set()
        self._decimal_comma = decimal_comma
        self._has_unusable = False

    def texts(self, values: Sequence[Any]) -> Sequence[str]:
        """Null is the empty string. A batch of one common type is spelled without a call for each value."""
        kinds = set(map(type, values))
        if kinds <= {str, NoneType}:
            if any(values):
                self._types.add("text")
            return [value or "" for value in values] if NoneType in kinds else values
        kinds.discard(NoneType)
        if kinds in ({int}, {date}):
            self._types.add("integer" if int in kinds else "date")
            return ["" if value is None else f"{value}" for value in values]
        if (kinds <= {int, float} or kinds <= {int, Decimal}) and not self._decimal_comma:
            texts = ["" if value is None else f"{value!s}" for value in values]
            # Unless there is an exponent, a NaN or a negative zero, that is the plain form.
            if not re.search(r"[A-Za-z]|-0\.?0* ", " ".join(texts) + " "):
                self._types.add("decimal")
                return [text.removesuffix(".0") for text in texts] if float in kinds else texts
        return list(map(self._text, values))

    def column(self, name: str, sql: str, *, as_text: bool = False) -> RawColumn:
        kind = "text" if as_text else common_type(self._types)
        if self._decimal_comma and kind == "decimal":
            sql = f"replace({sql}, ',', '.')"
        return RawColumn(name, sql, kind, has_unusable=self._has_unusable)

    def _text(self, value: Any) -> str:
        if type(value).__name__ in _NULL_TYPES or (isinstance(value, str) and not value):
            return ""
        kind, text = _plain(value)
        if kind is None:
            self._has_unusable = True
            return UNUSABLE + text
        self._types.add(kind)
        # Among numbers written as text with a decimal comma, a true 1.234 must not pass for thousands.
        return text.replace(".", ",") if self._decimal_comma and kind == "decimal" else text


def _plain(value: Any) -> tuple[ColumnType | None, str]:
    match value:
        case Unusable():
            return None, value
        case Enum():
            return _plain(value.value)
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
            return "timestamp" if isinstance(value, date) else "time", _without_idle_zeros(value.isoformat())
        case date():
            return "date", value.isoformat()
        case timedelta() if timedelta(0) <= value < timedelta(days=1):
            return _plain((datetime.min + value).time())  # noqa: DTZ901
        case bytes() | bytearray() | memoryview():
            return "text", value.hex().upper()
        case Collection():
            return None, "[...]"
        case Integral():
            return _plain(int(value))
        case Real() if not isinstance(value, Rational):
            # By its text, since a float32 would gain stray digits.
            return _plain(float(str(value)))
    return "text", str(value)


def _number(value: Decimal) -> tuple[ColumnType | None, str]:
    if not value.is_finite() or abs(value.adjusted()) > limits.NUMBER_EXPONENT:
        return None, str(value)
    return "decimal", format(value if value else abs(value), "f")


def _without_idle_zeros(iso: str) -> str:
    clock, point, rest = iso.partition(".")
    offset = rest.lstrip("0123456789")
    return clock + point + rest.removesuffix(offset).rstrip("0") + offset


def spool(
    request: Request, header: Sequence[str], names: Sequence[str], rows: Iterable[Numbered], *, as_text: bool = False
) -> Rows:
    """`names` are the columns that each row has values for. With `as_text`, their values' types do not count."""

    def batches() -> Iterator[Batch]:
        kept = iter(rows) if request.wanted.blocks else filter(itemgetter(0), rows)
        while batch := list(islice(kept, SAMPLE_ROWS if request.sample else BATCH_ROWS)):
            numbers, values = zip(*batch, strict=True)
            yield numbers, list(zip(*values, strict=True))

    return spool_batches(request, header, names, batches(), as_text=as_text)


def spool_batches(
    request: Request, header: Sequence[str], names: Sequence[str], batches: Iterable[Batch], *, as_text: bool = False
) -> Rows:
    cells = [Cells(decimal_comma=request.decimal == ",") for _ in names]
    path = request.scratch_file()
    with path.open("wb") as file:
        file.write(FIRST_LINE)
        for numbers, values in islice(batches, 1 if request.sample else None):
            fields = [Cells().texts(numbers), *map(Cells.texts, cells, values)]
            try:
                file.write(_as_csv(fields).encode())
            except UnicodeEncodeError:
                line = next(row[0] for row in zip(*fields, strict=True) if re.search("[\ud800-\udfff]", "".join(row)))
                message = "holds half of a Unicode character"
                raise request.error("encoding", message, "Correct the row.", int(line)) from None
    columns = [cells[index].column(name, f"f{index + 1}", as_text=as_text) for index, name in enumerate(names)]
    return Rows(read_csv(path, len(names) + 1, skip=1), header, columns, "CAST(f0 AS BIGINT)", "f0 IS NULL")


def _as_csv(fields: Sequence[Sequence[str]]) -> str:
    """Every field quoted. Several times faster than the csv module, which looks at each character."""
    escaped = [[text.replace('"', '""') for text in texts] if '"' in "".join(texts) else texts for texts in fields]
    return '"' + '"\n"'.join(map('","'.join, zip(*escaped, strict=True))) + '"\n'
