"""The table in an Excel workbook: its sheet, its header and its rows."""

from __future__ import annotations

import zipfile
import zlib
from collections.abc import Iterator, Sequence
from io import BytesIO
from itertools import dropwhile, repeat, takewhile
from pathlib import Path
from xml.etree.ElementTree import ParseError

from edibatch.core import limits
from edibatch.core.problems import suggestion
from edibatch.data.sources.footer import without_footer
from edibatch.data.sources.header import Fit, Header, find_header
from edibatch.data.sources.protocol import Request, Rows
from edibatch.data.sources.tables import fold
from edibatch.data.sources.temp_csv import Row, text_to_temp_csv
from edibatch.data.sources.workbook import UNCALCULATED, Sheet, Workbook

_DAMAGE = (zipfile.BadZipFile, zlib.error, ParseError, EOFError, LookupError, ValueError, TypeError, RuntimeError)


def read_excel(path: Path, request: Request) -> Rows:
    # From memory, because a half-read sheet would keep the file open, and on Windows locked.
    content = path.read_bytes()
    try:
        with zipfile.ZipFile(BytesIO(content)) as archive:
            if sum(member.file_size for member in archive.infolist()) > limits.WORKBOOK_EXPANDED_BYTES:
                message = f"unpacks to more than the limit of {limits.WORKBOOK_EXPANDED_BYTES // limits.MIB} MiB"
                raise request.error("too-large", message, "Export it as CSV.")
        workbook = Workbook(content, request.decimal or ".")
        sheet, header = _sheet(workbook, request)
        indexes = request.select(header.cells, header.line)
        rows = without_footer(_rows(workbook, sheet, header, indexes), request.settings.footer)
        return text_to_temp_csv(request, header.cells, indexes, rows)
    except _DAMAGE:
        remedy = "Save it again as .xlsx, without a password."
        raise request.error("unreadable", "is not an Excel workbook, or is damaged", remedy) from None


def _sheet(workbook: Workbook, request: Request) -> tuple[Sheet, Header]:
    """The sheet that the source names, or else the visible one whose header has most of the map's columns."""
    name = request.settings.sheet
    if name is None:
        sheets = [sheet for sheet in workbook.sheets if sheet.visible]
    elif not (sheets := [sheet for sheet in workbook.sheets if fold(sheet.title) == fold(name)]):
        titles = [sheet.title for sheet in workbook.sheets]
        raise request.error("missing-sheet", f'has no sheet "{name}"', suggestion(name, titles))
    found: dict[Sheet, tuple[Header, Fit]] = {}
    for sheet in sheets:
        rows = _top_rows(workbook, sheet, request.settings.skip)
        if (sheet is sheets[-1] and not found) or any(row.width for row in rows):
            found[sheet] = find_header(rows, request)
    best = max(fit for _, fit in found.values())
    fitting = [(sheet, header) for sheet, (header, fit) in found.items() if fit == best]
    if len(fitting) > 1 and best.requested:
        named = ", ".join(f'"{sheet.title}"' for sheet, _ in fitting)
        raise request.error("ambiguous-sheet", f"the sheets {named} all fit", "Name one with `sheet:`.")
    return fitting[0]


def _top_rows(workbook: Workbook, sheet: Sheet, skip: int) -> list[Header]:
    top = takewhile(lambda row: row[0] <= skip + limits.HEADER_SEARCH_ROWS, workbook.rows(sheet))
    return [
        Header(["" if cell is UNCALCULATED else cell for cell in cells], number)
        for number, cells in top
        if number > skip
    ]


def _rows(workbook: Workbook, sheet: Sheet, header: Header, indexes: Sequence[int]) -> Iterator[Row]:
    """The rows below the header, with merged cells filled in and any repeated header left out."""
    width, previous = len(header.cells), header.line
    merges = workbook.merges(sheet)
    merged: dict[int, tuple[int, str]] = {}
    for number, cells in dropwhile(lambda row: row[0] <= header.line, workbook.rows(sheet)):
        if number > previous + 1:
            yield from repeat((None, ()), number - previous - 1)
        if number > previous:
            previous = number
        if len(cells) < width:
            cells += [""] * (width - len(cells))
        blank = _is_blank(cells, indexes)
        if merges:
            # A cell that is merged down over several rows is stored only in the first.
            merged |= {index: (last, cells[index]) for index, last in merges.get(number, ()) if index in indexes}
            for index, (last, cell) in merged.items():
                if number <= last:
                    cells[index] = cell
        if blank:
            yield None, ()
        elif not _repeats_header(header, cells, indexes):
            yield number, cells


def _is_blank(cells: Sequence[str], indexes: Sequence[int]) -> bool:
    """Whether a row is empty. An uncalculated formula, often filled down past the data, counts only if it is read."""
    for index, cell in enumerate(cells):
        if cell.strip() and (cell is not UNCALCULATED or index in indexes):
            return False
    return True


def _repeats_header(header: Header, cells: Sequence[str], indexes: Sequence[int]) -> bool:
    for index in indexes:
        if cells[index] != header.cells[index]:
            return False
    return bool(indexes)
