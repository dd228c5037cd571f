"""The sheets of an .xlsx file, as rows of text.

openpyxl's cell objects take several times longer than the XML that they come from, and the faster readers do not tell
a cell's number format. So the XML is read here (ECMA-376, part 1), and openpyxl interprets dates and number formats.
"""

from __future__ import annotations

import posixpath
import re
from collections import defaultdict
from collections.abc import Iterator
from functools import cache, lru_cache
from io import BufferedReader, BytesIO
from typing import NamedTuple
from xml.etree.ElementTree import Element, TreeBuilder, XMLParser, fromstring
from zipfile import ZipFile

from openpyxl.styles.numbers import builtin_format_code
from openpyxl.utils import column_index_from_string
from openpyxl.utils.datetime import MAC_EPOCH, WINDOWS_EPOCH, from_ISO8601
from openpyxl.xml.constants import REL_NS, SHEET_MAIN_NS

from edibatch.core import limits
from edibatch.data.sources.number_formats import number_reader, shown_date
from edibatch.data.sources.values import Unusable

UNCALCULATED = Unusable("a formula that was never calculated")

_MAIN = f"{{{SHEET_MAIN_NS}}}"
_VALUE, _FORMULA, _CELL, _INLINE, _TEXT, _RUN = (_MAIN + tag for tag in ("v", "f", "c", "is", "t", "r"))
_MERGED = re.compile(rb"""mergeCell\s+ref=["']([A-Z]+)(\d+):[A-Z]+(\d+)["']""")
_MOST_ROWS = 1 << 24
"""Well past Excel's own limit, which not every exporter keeps."""
_UNPACKED_BYTES = 1 << 17
_PIECE_BYTES = 4096
"""So small that a piece's elements are gone before the garbage collector looks at them."""
_REMEMBERED_VALUES = 65536


class Sheet(NamedTuple):
    title: str
    visible: bool
    part: str


class Workbook:
    def __init__(self, content: bytes, decimal_mark: str) -> None:
        """Numbers are written with `decimal_mark`, so that they read like those that the sheet holds as text."""
        self._archive = ZipFile(BytesIO(content))
        book_part = dict(self._related("").values())["officeDocument"]
        book, related = fromstring(self._archive.read(book_part)), self._related(book_part)
        parts = dict(related.values())
        self._formats = self._number_formats(parts["styles"]) if "styles" in parts else []
        from_1904 = any(each.get("date1904") in ("1", "true") for each in book.iterfind(f"{_MAIN}workbookPr"))
        epoch = MAC_EPOCH if from_1904 else WINDOWS_EPOCH
        self._number_reader = cache(lambda style: number_reader(self._format(style), epoch, decimal_mark))
        shared = parts.get("sharedStrings")
        self._strings = list(map(_string, self._children(shared, f"{_MAIN}sst"))) if shared else []
        self.sheets: list[Sheet] = []
        for sheet in book.iterfind(f"{_MAIN}sheets/*"):
            kind, part = related.get(sheet.get(f"{{{REL_NS}}}id", ""), ("", ""))
            if kind == "worksheet":
                self.sheets.append(Sheet(sheet.attrib["name"], sheet.get("state", "visible") == "visible", part))

    def _related(self, part: str) -> dict[str, tuple[str, str]]:
        """The kind and name of each part that this one refers to, by the id that it uses."""
        folder, name = posixpath.split(part)
        related = {}
        for each in fromstring(self._archive.read(posixpath.join(folder, "_rels", f"{name}.rels"))):
            target = posixpath.normpath(posixpath.join(folder, each.attrib["Target"])).lstrip("/")
            if target in self._archive.namelist():
                related[each.attrib["Id"]] = (posixpath.basename(each.attrib["Type"]), target)
        return related

    def rows(self, sheet: Sheet) -> Iterator[tuple[int, list[str]]]:
        """Each row's number and its cells, up to the last that it has. Rows that were never used are not there."""
        shown = lru_cache(_REMEMBERED_VALUES)(self._shown)
        number = 0
        for row in self._children(sheet.part, f"*/{_MAIN}sheetData"):
            number = int(place.removesuffix(".0")) if (place := row.get("r")) else number + 1
            if not 0 < number <= _MOST_ROWS:
                raise ValueError("no such row")
            stored = row.findall(_CELL)
            cells = [
                shown(value, cell.get("t"), cell.get("s")) if (value := cell.findtext(_VALUE)) else _without_value(cell)
                for cell in stored
            ]
            has_gaps = stored and _column(stored[-1], len(stored)) != len(stored) - 1
            yield number, _spread(stored, cells) if has_gaps else cells

    def merges(self, sheet: Sheet) -> dict[int, list[tuple[int, int]]]:
        """By first row, each merged range's first column from 0 and its last row.

        A sheet stores them after its rows, so they are searched for beforehand, without parsing it.
        """
        merges, block = defaultdict(list), b""
        with self._archive.open(sheet.part) as part:
            while following := part.read(limits.MIB):
                block = block[-100:] + following
                for column, first, last in _MERGED.findall(block):
                    merges[int(first)].append((column_index_from_string(column.decode()) - 1, int(last)))
        return merges

    def _children(self, name: str, parent: str) -> Iterator[Element]:
        """Streams the children of one element of a part, without an event for each of their descendants."""
        builder = TreeBuilder()
        document = builder.start("document", {})
        parser = XMLParser(target=builder)
        with BufferedReader(self._archive.open(name), _UNPACKED_BYTES) as part:  # type: ignore[type-var]
            while piece := part.read(_PIECE_BYTES):
                parser.feed(piece)
                if (element := document.find(parent)) is not None:
                    # The last may be only half read.
                    yield from element[:-1]
                    del element[:-1]
        parser.close()
        yield from document.iterfind(f"{parent}/*")

    def _number_formats(self, part: str) -> list[str]:
        """The number format of each cell style, by the style's index."""
        styles = fromstring(self._archive.read(part))
        own = {int(each.attrib["numFmtId"]): each.get("formatCode") for each in styles.iterfind("{*}numFmts/*")}
        numbers = (int(style.get("numFmtId", 0)) for style in styles.iterfind("{*}cellXfs/*"))
        return [own.get(number) or builtin_format_code(number) or "General" for number in numbers]

    def _shown(self, value: str, kind: str | None, style: str | None) -> str:
        """A stored value as text. `kind` is the cell's type: shared string, boolean, error, date, number or text."""
        match kind:
            case "s":
                return self._strings[int(value)]
            case "b":
                return "true" if int(value) else "false"
            case "e":
                return Unusable(value)
            case "d":
                return shown_date(from_ISO8601(value), self._format(style))
            case "n" | None:
                return self._number_reader(style)(float(value))
        return _unescaped(value)

    def _format(self, style: str | None) -> str:
        index = int(style or 0)
        return self._formats[index] if index or self._formats else "General"


def _without_value(cell: Element) -> str:
    """The text of a cell that stores no value: its inline string, UNCALCULATED, or nothing."""
    if (inline := cell.find(_INLINE)) is not None:
        return _string(inline)
    return UNCALCULATED if cell.find(_FORMULA) is not None and cell.get("t", "n") == "n" else ""


def _string(element: Element) -> str:
    """Plain text, or the runs of rich text. A phonetic guide is no part of it."""
    text = element.findtext(_TEXT, "")
    if len(element) > 1 or not text:
        text += "".join(run.findtext(_TEXT, "") for run in element.findall(_RUN))
    return _unescaped(text) if "_x" in text else text


def _unescaped(text: str) -> str:
    """Undoes escapes such as `_x000D_`, which stand for the control characters that XML cannot hold."""
    return re.sub(r"_x(00[01][0-9A-F]|005F)_", lambda match: chr(int(match[1], 16)), text)


def _column(cell: Element, otherwise: int) -> int:
    """The cell's column from 0, or `otherwise` if the cell does not say."""
    return column_index_from_string(place.rstrip("0123456789")) - 1 if (place := cell.get("r")) else otherwise


def _spread(stored: list[Element], cells: list[str]) -> list[str]:
    """Puts each cell in its column, since a sheet leaves empty cells out."""
    placed, column = {}, -1
    for element, cell in zip(stored, cells, strict=True):
        column = _column(element, column + 1)
        placed[column] = cell
    return [placed.get(column, "") for column in range(max(placed) + 1)]
