"""Delimited text with a header: CSV, TSV and their kin.

DuckDB reads a regular file, where each line is a row. It passes over empty lines without a trace and cannot say which
line a row came from, so any other file is read row by row, which also names the line of each fault.
"""

from __future__ import annotations

import codecs
import csv
import re
from collections.abc import Iterator, Sequence
from contextlib import suppress
from itertools import islice
from pathlib import Path

import duckdb

from edibatch.core import limits
from edibatch.core.documents import RESERVED
from edibatch.expression.connection import literal
from edibatch.sources.footer import looks_like_footer, without_footer
from edibatch.sources.header import Header, find_header
from edibatch.sources.reading import RawColumn, Request, Rows
from edibatch.sources.spool import Numbered, read_csv, spool
from edibatch.sources.store import Store
from edibatch.sources.text import BLANK, ENCODING_ADVICE, encoding_of, lines_of, open_text, ragged, split_lines

DELIMITERS = ",;\t|"
_BLOCK_BYTES = limits.MIB // 4
_LAST_LINE_BYTES = 4096
_RULE = re.compile(r"(?=.*--)[-+,;|\s]+")
"""What sqlcmd and psql draw below the header."""


def load_delimited(path: Path, request: Request, store: Store) -> None:
    header = _header(path, request)
    advice = "If another character separates the columns, set `delimiter:`." if len(header.cells) == 1 else ""
    indexes = request.select(header.cells, header.line, advice)
    if not _load_regular(path, request, store, header, indexes):
        names = [header.cells[index] for index in indexes]
        rows = spool(request, header.cells, names, _rows(path, request, header, indexes), as_text=True)
        store.append(rows, request.label)


def _header(path: Path, request: Request) -> Header:
    skip = request.settings.skip
    with open_text(path, request) as file:
        lines = list(islice(lines_of(file, request), skip, skip + limits.HEADER_SEARCH_ROWS))
    if lines and "\0" in lines[0]:
        raise request.error("encoding", "is not UTF-8 text", ENCODING_ADVICE, skip + 1)

    def candidates() -> Iterator[Header]:
        for start in range(len(lines)):
            for delimiter in request.settings.delimiter or DELIMITERS:
                reader = csv.reader(lines[start:], delimiter=delimiter)
                with suppress(csv.Error):
                    cells = next(reader)
                    if _is_padded(cells):
                        cells = [" " + cell.strip().strip('"') for cell in cells]
                    yield Header(cells, skip + start + reader.line_num, delimiter)

    header = find_header(candidates(), request)
    ruled = any(map(_RULE.fullmatch, lines[header.line - skip :][:1]))
    return header._replace(line=header.line + ruled)


def _is_padded(header: Sequence[str]) -> bool:
    """Whether a space follows or leads every delimiter of the header. Then it is layout in the rows too."""
    return len(header) > 1 and (
        all(cell.startswith(" ") for cell in header[1:]) or all(cell.endswith(" ") for cell in header[:-1])
    )


def _rows(path: Path, request: Request, header: Header, indexes: Sequence[int]) -> Iterator[Numbered]:
    width, blank = len(header.cells), (None, [None] * len(indexes))
    # A delimiter at the end of the header alone makes no column. One at the end of a row may have shifted its values.
    least = max(index for index, name in enumerate(header.cells, 1) if name.strip())
    padded = _is_padded(header.cells)
    again = [cell.strip(" ") for cell in header.cells] if padded else header.cells
    with open_text(path, request) as file:
        # Files that were joined each bring their byte-order mark.
        lines = (line.removeprefix("\ufeff") for line in islice(lines_of(file, request), header.line, None))
        rows = (
            (line if (cells and cells[0].strip(BLANK)) or "".join(cells).strip(BLANK) else None, cells)
            for line, cells in split_lines(lines, request, header.delimiter, after=header.line, padded=padded)
        )
        for line, cells in without_footer(rows, list, header.width, request):
            if line is None:
                yield blank
            elif not least <= len(cells) <= width:
                raise ragged(request, line, len(cells), width)
            elif cells != again:
                yield line, [cells[index] for index in indexes]


def _load_regular(path: Path, request: Request, store: Store, header: Header, indexes: Sequence[int]) -> bool:
    """False, with nothing stored, unless every line after the header proves to be one whole row."""
    if request.sample or request.wanted.blocks or not indexes or len(header.cells) == 1 or _is_padded(header.cells):
        return False
    if not encoding_of(path, request).startswith("utf-8"):
        path = _as_utf8(path, request)
    if request.settings.footer or looks_like_footer(_last_row(path, header.delimiter)):
        return False
    if (lines := _count_lines(path, header.delimiter)) is None:
        return False
    # DuckDB lets a row run over with nulls, so no text may count as one.
    scan = read_csv(path, len(header.cells), delimiter=header.delimiter, skip=header.line, null="\ufffe")
    maybe_blank = " AND ".join(f"(f{index} < '!' OR prefix(f{index}, '\u00a0'))" for index in indexes)
    header_again = " AND ".join(f"f{index} = {literal(header.cells[index])}" for index in indexes)
    relation = f"{scan} WHERE CASE WHEN {maybe_blank} OR {header_again} THEN error('irregular') ELSE true END"
    columns = [RawColumn(header.cells[index], f"f{index}") for index in indexes]
    try:
        rows = Rows(relation, header.cells, columns, header.line + 1, clean_bytes=path.stat().st_size)
        return store.append(rows, request.label, expected=lines - header.line)
    except duckdb.InvalidInputException:
        return False


def _as_utf8(path: Path, request: Request) -> Path:
    copy = request.scratch_file()
    with open_text(path, request) as file, copy.open("w", encoding="utf-8", newline="") as target:
        target.writelines(iter(lambda: file.read(_BLOCK_BYTES), ""))
    return copy


def _last_row(path: Path, delimiter: str) -> list[str]:
    with path.open("rb") as file:
        file.seek(max(0, path.stat().st_size - _LAST_LINE_BYTES))
        lines = file.read().decode(errors="replace").rstrip("\r\n").splitlines()
    return next(csv.reader(lines[-1:], delimiter=delimiter), [])


def _count_lines(path: Path, delimiter: str) -> int | None:
    """The lines up to the last that holds anything. None for a reserved character, or what DuckDB would misread."""
    spaced_quotes = (f'{delimiter} "'.encode(), b'\n "')
    breaks, block, reserved = 0, b"", RESERVED.encode()
    with path.open("rb") as file:
        file.seek(len(codecs.BOM_UTF8) if file.peek().startswith(codecs.BOM_UTF8) else 0)
        while following := file.read(_BLOCK_BYTES) + file.readline(limits.SOURCE_ROW_BYTES):
            block = following
            breaks += block.count(b"\n")
            if any(code in block for code in reserved) or (
                b'"' in block and any(each in block for each in spaced_quotes)
            ):
                return None
            try:
                if not block.isascii() and "\ufeff" in block.decode():
                    return None
            except UnicodeDecodeError:
                return None
    return breaks - block.count(b"\n", len(block.rstrip(b"\r\n"))) + 1
