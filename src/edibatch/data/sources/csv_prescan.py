"""Goes through delimited text a block at a time, to tell rows of data from blank lines, repeated headers and footers.

Only the few lines that might be no data are split into cells. Text whose meaning takes more than that, or that DuckDB
might read otherwise than the csv module does, is declined.
"""

from __future__ import annotations

import codecs
import csv
import re
from collections.abc import Callable, Iterator, Sequence
from itertools import repeat
from pathlib import Path
from typing import NamedTuple

from edibatch.core import limits
from edibatch.data.sources.header import Header
from edibatch.data.sources.protocol import Request
from edibatch.data.sources.suspects import Suspects, escaped, searcher
from edibatch.data.sources.text import BLANK, encoding_of, holds_reserved, open_text
from edibatch.data.sources.totals import has_label, is_footer

FOLD = b"\0"
"""Stands for a line break within quotes. It is reserved, so no block has one of its own."""

_BLOCK_BYTES = limits.MIB // 4
_TAIL_BYTES = 16 * 1024
_ALL_BUT_QUOTES_AND_BREAKS = bytes(set(range(256)) - set(b'"\n'))


class Declined(Exception):
    """The file must be read row by row."""


class Block(NamedTuple):
    text: bytes
    """Whole rows, one on each line."""
    idle: frozenset[bytes] = frozenset()
    """Those of its lines that are no data."""

    @property
    def is_plain(self) -> bool:
        """Whether each line that it has in the file is a row of data."""
        return not self.idle and FOLD not in self.text


class Body:
    """What lies between a file's header and its footer, as UTF-8."""

    def __init__(self, path: Path, header: Header, request: Request) -> None:
        self.path = _as_utf8(path, request)
        self.size = self.path.stat().st_size
        self.header = header
        # A file whose columns are declared has neither a header to repeat nor totals.
        self._is_report = not request.settings.columns
        self._has_totals = self._is_report and request.settings.footer != 0
        self._quoted = _quoted_cells(header)
        self._would_be_misread = _spaced_quotes(header)
        self._suspects = Suspects(header, totals=self._has_totals)
        self._known_plain = 0
        with self.path.open("rb") as file:
            file.seek(len(codecs.BOM_UTF8) if file.peek().startswith(codecs.BOM_UTF8) else 0)
            top = b"".join(file.readline(limits.SOURCE_ROW_BYTES) for _ in range(header.line))
            self._start = file.tell()
            self.line_break = b"\r\n" if (top or file.readline(_BLOCK_BYTES)).endswith(b"\r\n") else b"\n"
            file.seek(max(self._start, self.size - _TAIL_BYTES))
            tail = file.read(_TAIL_BYTES)
        if b"\r" in top.replace(b"\r\n", b""):
            raise Declined
        self.below = self._below(tail, request.settings.footer)
        """The footer, and the blank lines around it."""

    def blocks(self) -> Iterator[Block]:
        """The plain ones at the start are examined only once, however often this is called."""
        unfinished = b""
        for index, piece in enumerate(self._pieces()):
            if index < self._known_plain:
                yield Block(piece)
                continue
            if holds_reserved(piece) or len(unfinished) > limits.SOURCE_ROW_BYTES:
                raise Declined
            # This also finds what is not UTF-8, which DuckDB looks for only in the columns that it is asked for.
            if not piece.isascii() and "\ufeff" in piece.decode():
                raise Declined
            text, unfinished = self._folded(unfinished + piece)
            if text:
                block = Block(text, frozenset(filter(self._is_idle, self._suspects.among(text))))
                self._known_plain += index == self._known_plain and block.is_plain and not unfinished
                yield block
        if unfinished:
            raise Declined

    def _below(self, tail: bytes, footer: int | None) -> bytes:
        lines = tail.splitlines(keepends=True)
        is_cut = self.size - len(tail) > self._start
        below, stated, may_total = b"", footer or 0, footer is None and self._is_report
        # A line with an odd number of quotes may be only the end of its row.
        while len(lines) > is_cut and not lines[-1].count(b'"') % 2:
            if not _is_blank(cells := self._cells(lines[-1])):
                if not stated and not (may_total and is_footer(cells, self.header.width)):
                    return below
                stated, may_total = max(0, stated - 1), False
            below = lines.pop() + below
        if (stated and lines) or (may_total and is_cut and len(lines) == 1):
            raise Declined
        return below

    def _pieces(self) -> Iterator[bytes]:
        """Whole lines, the last of them too."""
        end = self.size - len(self.below)
        with self.path.open("rb") as file:
            file.seek(self._start)
            while piece := file.read(max(0, min(_BLOCK_BYTES, end - file.tell()))):
                if not piece.endswith(b"\n"):
                    piece += file.readline(limits.SOURCE_ROW_BYTES)
                if not piece.endswith(b"\n") and (file.peek() or self.below):
                    raise Declined
                yield piece if piece.endswith(b"\n") else piece + self.line_break

    def _folded(self, text: bytes) -> tuple[bytes, bytes]:
        """The whole rows, each on one line, and the start of a row whose quotes are still open."""
        if b'"' not in text:
            return text, b""
        if self._would_be_misread(text):
            raise Declined
        each_line_closes_its_quotes = b'"' not in text.translate(None, _ALL_BUT_QUOTES_AND_BREAKS).replace(b'""', b"")
        if each_line_closes_its_quotes:
            return text, b""
        parts = self._quoted.split(text)
        parts[1::2] = map(bytes.replace, parts[1::2], repeat(b"\n"), repeat(FOLD))
        rows, line_break, unfinished = b"".join(parts).rpartition(b"\n")
        return rows + line_break, unfinished

    def _is_idle(self, line: bytes) -> bool:
        cells = self._cells(line.replace(FOLD, b"\n"))
        if self._is_report and cells == self.header.cells:
            return True
        if line.endswith(b"\r\r") or (self._has_totals and has_label(cells)):
            raise Declined
        return _is_blank(cells)

    def _cells(self, row: bytes) -> list[str]:
        delimiter, padded = self.header.delimiter, self.header.padded
        cells = next(csv.reader([row.decode()], delimiter=delimiter, skipinitialspace=padded, strict=True), [])
        return [cell.strip(" ") for cell in cells] if padded else cells


def _quoted_cells(header: Header) -> re.Pattern[bytes]:
    """A quote opens a cell only at its start, and the text may end before it is closed."""
    delimiter = re.escape(header.delimiter.encode())
    return re.compile(rb'("(?:(?<=^")|(?<=\n")|(?<=%b"))[^"]*(?:""[^"]*)*(?:"|\Z))' % delimiter)


def _spaced_quotes(header: Header) -> Callable[[bytes], bool]:
    """DuckDB opens a quoted value after one space, and opens it again in `"12" "pipe"`."""
    delimiter = escaped(header.delimiter)
    anywhere, misread = searcher(' "'), searcher(rf'(^|[\n{delimiter}]|[^\n{delimiter}"]" *) "')
    return anywhere if header.padded else lambda text: anywhere(text) and misread(text)


def _is_blank(cells: Sequence[str]) -> bool:
    return not "".join(cells).strip(BLANK)


def _as_utf8(path: Path, request: Request) -> Path:
    if encoding_of(path, request).startswith("utf-8"):
        return path
    copy = request.scratch_file()
    with open_text(path, request) as file, copy.open("w", encoding="utf-8", newline="") as target:
        target.writelines(iter(lambda: file.read(_BLOCK_BYTES), ""))
    return copy
