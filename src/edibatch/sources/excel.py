"""Excel sheets, with each cell as its user sees it."""

from __future__ import annotations

import re
import warnings
import zipfile
import zlib
from collections import defaultdict
from collections.abc import Callable, Iterator, Sequence
from contextlib import closing
from datetime import datetime, time
from decimal import Decimal
from functools import cache, lru_cache
from io import BytesIO
from itertools import islice
from pathlib import Path
from typing import Any, NamedTuple
from xml.etree.ElementTree import ParseError

import openpyxl
from openpyxl.cell.read_only import EMPTY_CELL
from openpyxl.utils import column_index_from_string

from edibatch.core import limits
from edibatch.core.problems import suggestion
from edibatch.sources.footer import without_footer
from edibatch.sources.header import Header, find_header, fit
from edibatch.sources.reading import Request, Rows
from edibatch.sources.spool import Unusable, spool
from edibatch.sources.tables import fold

_DIGITS_KEPT = 15
_MERGED = re.compile(rb"""mergeCell\s+ref=["']([A-Z]+)(\d+):[A-Z]+(\d+)["']""")
_DAMAGE = (zipfile.BadZipFile, zlib.error, ParseError, EOFError, LookupError, ValueError, TypeError, OSError)


class _Row(NamedTuple):
    cells: Sequence[Any]
    values: Sequence[Any]
    """Of the wanted columns."""


def read_excel(path: Path, request: Request) -> Rows:
    # From memory, because a half-read sheet would keep the file open, and on Windows locked.
    content = path.read_bytes()
    try:
        with zipfile.ZipFile(BytesIO(content)) as archive:
            if sum(member.file_size for member in archive.infolist()) > limits.WORKBOOK_EXPANDED_BYTES:
                message = f"unpacks to more than the limit of {limits.WORKBOOK_EXPANDED_BYTES // limits.MIB} MiB"
                raise request.error("too-large", message, "Export it as CSV.")
        with warnings.catch_warnings(action="ignore"), closing(_open(content, values=True)) as workbook:
            sheet, header = _sheet(workbook, request)
            indexes = request.select(header.cells, header.line)
            rows = _rows(sheet, header, indexes, cache(lambda: _formulas(content, sheet.title)))
            rows = without_footer(rows, _texts, header.width, request)
            names = [header.cells[index] for index in indexes]
            return spool(request, header.cells, names, ((number, row.values) for number, row in rows), as_text=True)
    except _DAMAGE:
        remedy = "Save it again as .xlsx, without a password."
        raise request.error("unreadable", "is not an Excel workbook, or is damaged", remedy) from None


def _open(content: bytes, *, values: bool) -> Any:
    workbook = openpyxl.load_workbook(BytesIO(content), read_only=True, data_only=values, keep_links=False)
    for sheet in workbook.worksheets:
        # Some exporters state a wrong size, and the rows beyond it would be lost.
        sheet.reset_dimensions()
    return workbook


def _sheet(workbook: Any, request: Request) -> tuple[Any, Header]:
    skip, name = request.settings.skip, request.settings.sheet
    if name is None:
        sheets = [sheet for sheet in workbook.worksheets if sheet.sheet_state == "visible"]
    elif not (sheets := [sheet for sheet in workbook.worksheets if fold(sheet.title) == fold(name)]):
        raise request.error("missing-sheet", f'has no sheet "{name}"', suggestion(name, workbook.sheetnames))
    found: list[tuple[Any, Header]] = []
    for sheet in sheets:
        top = islice(enumerate(sheet.iter_rows(values_only=True), 1), skip, skip + limits.HEADER_SEARCH_ROWS)
        rows = [Header(["" if cell is None else str(cell) for cell in row], number) for number, row in top]
        if (sheet is sheets[-1] and not found) or any("".join(row.cells).strip() for row in rows):
            found.append((sheet, find_header(rows, request)))
    best = max(fit(header, request) for _, header in found)
    found = [(sheet, header) for sheet, header in found if fit(header, request) == best]
    if len(found) > 1 and any(best):
        titles = ", ".join(f'"{sheet.title}"' for sheet, _ in found)
        raise request.error("ambiguous-sheet", f"the sheets {titles} all fit", "Name one with `sheet:`.")
    return found[0]


def _formulas(content: bytes, title: str) -> set[str]:
    with closing(_open(content, values=False)) as workbook:
        return {cell.coordinate for row in workbook[title].iter_rows() for cell in row if cell.data_type == "f"}


def _rows(
    sheet: Any, header: Header, indexes: Sequence[int], formulas: Callable[[], set[str]]
) -> Iterator[tuple[int | None, _Row]]:
    merges = _merges(sheet)
    merged: dict[int, tuple[int, Any]] = {}
    for number, row in enumerate(sheet.iter_rows(min_row=header.line + 1), header.line + 1):
        values = {index: _shown(row[index], formulas) if index < len(row) else None for index in indexes}
        unusable = any(isinstance(value, Unusable) for value in values.values())
        # A cell that is merged down over several rows is stored only in the first.
        merged |= {index: (last, values[index]) for index, last in merges.get(number, ()) if index in values}
        values |= {index: value for index, (last, value) in merged.items() if number <= last}
        shown = list(values.values())
        if not unusable and all(_is_empty(cell.value) for cell in row):
            yield None, _Row(row, [None] * len(indexes))
        elif not indexes or shown != [header.cells[index] for index in indexes]:
            yield number, _Row(row, shown)


def _merges(sheet: Any) -> dict[int, list[tuple[int, int]]]:
    """By first row, each merged range's first column from 0 and its last row. openpyxl streams a sheet without them."""
    merges, block = defaultdict(list), b""
    with sheet._get_source() as source:
        while following := source.read(limits.MIB):
            block = block[-100:] + following
            for column, first, last in _MERGED.findall(block):
                merges[int(first)].append((column_index_from_string(column.decode()) - 1, int(last)))
    return merges


def _texts(row: _Row) -> list[str]:
    return ["" if cell.value is None else str(cell.value) for cell in row.cells]


def _is_empty(value: Any) -> bool:
    return value is None or (isinstance(value, str) and not value.strip())


def _shown(cell: Any, formulas: Callable[[], set[str]]) -> Any:
    value = cell.value
    if value is None:
        uncalculated = cell is not EMPTY_CELL and cell.data_type == "n" and cell.coordinate in formulas()
        return Unusable("a formula that was never calculated") if uncalculated else None
    if cell.data_type == "e":
        return Unusable(value)
    if isinstance(value, datetime) and value.time() == time() and "h" not in _pattern(cell.number_format).lower():
        return value.date()
    if isinstance(value, str):
        # How a sheet stores a character that XML cannot, such as the CR of a line break.
        return re.sub(r"_x(00[01][0-9A-F])_", lambda match: chr(int(match[1], 16)), value) if "_x" in value else value
    if isinstance(value, int | float) and not isinstance(value, bool):
        return _number(value, cell.number_format or "")
    return value


@lru_cache(maxsize=256)
def _pattern(number_format: str | None) -> str:
    """A format's part for positive numbers, without colours, padding, words and escapes."""
    bare = re.sub(r'\[[^]]*]|[_*].|"[^"]*[^-"() /][^"]*"', "", number_format or "")
    return re.sub(r'[\\"]', "", bare.split(";")[0]).strip()


def _section(value: float, number_format: str) -> str:
    """The part that applies, in a format such as `[<=99999]00000;00000-0000`."""
    bound = re.match(r"(?:\[\$[^]]*])?\[<=(\d+)]", number_format)
    return number_format.partition(";")[2] if bound and value > int(bound[1]) else number_format


def _number(value: float, number_format: str) -> Decimal | str:
    """Zeros that the format adds are kept. Digits that it hides are kept too: rounding is for the map."""
    if abs(value) >= 10**_DIGITS_KEPT:
        return Unusable(f"{value:.{_DIGITS_KEPT}g}, of which Excel kept only {_DIGITS_KEPT} digits")
    number = Decimal(f"{value:.{_DIGITS_KEPT}g}")
    section = _section(value, number_format)
    pattern = _pattern(section).lstrip("#")
    if code := re.fullmatch(r'((?:"[A-Za-z][^"{}0]*"|\\[A-Za-z]|\\?-)+)(00+)(;@)?', section):
        # Letters before zeros make a code, as "PO-"0000 does.
        pattern = re.sub(r'[\\"]', "", code[1]) + code[2]
    if (code or re.fullmatch(r"[-0() /]*0[-0() /]*0", pattern)) and number >= 0 and number == int(number):
        digits = f"{int(number):0{pattern.count('0')}}"
        spare = len(digits) - pattern.count("0")
        return pattern.replace("0", "{}").format(digits[: spare + 1], *digits[spare + 1 :])
    places = re.search(r"\.(0+)", pattern)
    if places and not re.search("[%E]", pattern) and round(number, min(len(places[1]), 12)) == number:
        return round(number, min(len(places[1]), 12))
    return number
