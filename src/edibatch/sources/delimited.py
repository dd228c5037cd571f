"""Delimited text with a header: CSV, TSV and their kin.

DuckDB reads a regular file, where each line is a row. It passes over empty lines without a trace and cannot say which
line a row came from, so any other file is read row by row, which also names the line of each fault.
"""

from __future__ import annotations

import csv
from collections.abc import Iterator, Sequence
from contextlib import suppress
from itertools import islice
from pathlib import Path

import duckdb

from edibatch.core import limits
from edibatch.core.documents import RESERVED
from edibatch.expression.connection import literal
from edibatch.sources.header import Header, find_header
from edibatch.sources.reading import RawColumn, Request, Rows
from edibatch.sources.spool import Numbered, read_csv, spool
from edibatch.sources.store import Store
from edibatch.sources.text import BLANK, ENCODING_ADVICE, encoding_of, lines_of, open_text, ragged, split_lines

DELIMITERS = ",;\t|"
_BLOCK_BYTES = limits.MIB // 4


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

    return find_header(candidates(), request)


def _is_padded(header: Sequence[str]) -> bool:
    """Whether a space follows or leads every delimiter of the header. Then it is layout in the rows too."""
    return len(header) > 1 and (
        all(cell.startswith(" ") for cell in header[1:]) or all(cell.endswith(" ") for cell in header[:-1])
    )


def _rows(path: Path, request: Request, header: Header, indexes: Sequence[int]) -> Iterator[Numbered]:
    width, blank = len(header.cells), (None, [None] * len(indexes))
    # A delimiter at the end of the header alone makes no column. One at the end of a row may have shifted its values.
    least = max(index for index, name in enumerate(header.cells, 1) if name.strip())
    with open_text(path, request) as file:
        lines = islice(lines_of(file, request), header.line, None)
        for line, cells in split_lines(
            lines, request, header.delimiter, after=header.line, padded=_is_padded(header.cells)
        ):
            if not (cells and cells[0].strip(BLANK)) and not "".join(cells).strip(BLANK):
                yield blank
            elif not least <= len(cells) <= width:
                raise ragged(request, line, len(cells), width)
            elif cells != header.cells:
                yield line, [cells[index] for index in indexes]


def _load_regular(path: Path, request: Request, store: Store, header: Header, indexes: Sequence[int]) -> bool:
    """False, with nothing stored, unless every line after the header proves to be one whole row."""
    if request.sample or request.wanted.blocks or not indexes or len(header.cells) == 1 or _is_padded(header.cells):
        return False
    if not encoding_of(path, request).startswith("utf-8"):
        path = _as_utf8(path, request)
    if (lines := _count_lines(path, header.delimiter)) is None:
        return False
    # DuckDB lets a row run over with nulls, so no text may count as one.
    scan = read_csv(path, len(header.cells), delimiter=header.delimiter, skip=header.line, null="\ufffe")
    maybe_blank = " AND ".join(f"(f{index} < '!' OR prefix(f{index}, '\u00a0'))" for index in indexes)
    header_again = " AND ".join(f"f{index} = {literal(header.cells[index])}" for index in indexes)
    relation = f"{scan} WHERE CASE WHEN {maybe_blank} OR {header_again} THEN error('irregular') ELSE true END"
    columns = [RawColumn(header.cells[index], f"nullif(f{index}, '')") for index in indexes]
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


def _count_lines(path: Path, delimiter: str) -> int | None:
    """The lines up to the last that holds anything. None for a reserved character, or what DuckDB would misread."""
    spaced_quotes = (f'{delimiter} "'.encode(), b'\n "')
    breaks, block, reserved = 0, b"", RESERVED.encode()
    with path.open("rb") as file:
        while following := file.read(_BLOCK_BYTES) + file.readline(limits.SOURCE_ROW_BYTES):
            block = following
            breaks += block.count(b"\n")
            if any(code in block for code in reserved) or (
                b'"' in block and any(each in block for each in spaced_quotes)
            ):
                return None
            try:
                if not block.isascii():
                    block.decode()
            except UnicodeDecodeError:
                return None
    return breaks - block.count(b"\n", len(block.rstrip(b"\r\n"))) + 1
