"""Has DuckDB read plain delimited text, in which every line below the header is blank or one row of data.

DuckDB cannot say which line a row came from, so its rows are taken only if they are as many as the other lines.
"""

from __future__ import annotations

import os
import shutil
from collections.abc import Mapping, Sequence
from contextlib import suppress
from dataclasses import replace
from itertools import accumulate
from pathlib import Path

import duckdb

from edibatch.core.problems import InputError
from edibatch.data.expression.connection import literal
from edibatch.data.sources.csv_prescan import NotPlain, OtherLineEnds, Prescan, prescan
from edibatch.data.sources.header import Header
from edibatch.data.sources.protocol import RawColumn, Request, Rows
from edibatch.data.sources.staging import StagingTable
from edibatch.data.sources.temp_csv import read_csv
from edibatch.data.sources.text import BLANK, encoding_of, split_lines

_FOOTER_BYTES = 1 << 16
_NO_NULL = "\ufffe"
"""DuckDB lets a row run over with nulls, so no text may count as one."""


def load_plain(
    paths: Mapping[str, Path], header: Header, indexes: Sequence[int], request: Request, staging: StagingTable
) -> bool:
    """Loads files, given by label, that all have this header. False, with nothing loaded, if any is not plain."""
    if request.sample or request.requested.blocks or not indexes:
        return False
    try:
        files, scans = zip(*(_prescanned(path, header, request) for path in paths.values()), strict=True)
        counts, ordinary = [scan.rows for scan in scans], all(scan.is_ordinary for scan in scans)
        rows = replace(_scan(files, header, indexes), count=sum(counts), is_ordinary=ordinary)
        if any(scan.blanks for scan in scans):
            if len(files) > 1:
                return False
            rows = _numbered(rows, scans[0], header)
        elif len(files) > 1:
            offsets = [header.line + 1 - before for before in accumulate(counts, initial=0)]
            labels = ", ".join(map(literal, paths))
            rows = replace(rows, offset=f"{offsets}[file_number]", file=f"[{labels}][file_number]")
        return staging.append(rows, request.label, exactly=True)
    except (NotPlain, UnicodeError, duckdb.InvalidInputException):
        return False


def _prescanned(path: Path, header: Header, request: Request) -> tuple[Path, Prescan]:
    """DuckDB reads UTF-8 with one kind of line end. Other text is converted to that first."""
    if encoding_of(path, request).startswith("utf-8"):
        with suppress(OtherLineEnds):
            return _above_footer(path, header, request)
    copy = request.scratch_file()
    with path.open(encoding=encoding_of(path, request)) as file, copy.open("w", encoding="utf-8", newline="") as target:
        shutil.copyfileobj(file, target)
    return _above_footer(copy, header, request)


def _above_footer(path: Path, header: Header, request: Request) -> tuple[Path, Prescan]:
    """A footer may have any number of cells, so DuckDB gets a copy that ends before it."""
    if request.settings.footer:
        size = _size_above_footer(path, header, request)
        path = shutil.copyfile(path, request.scratch_file())
        os.truncate(path, size)
    return path, prescan(path, header)


def _size_above_footer(path: Path, header: Header, request: Request) -> int:
    size, left = path.stat().st_size, request.settings.footer
    with path.open("rb") as file:
        file.seek(max(0, size - _FOOTER_BYTES))
        whole_lines = file.read().splitlines(keepends=True)[1:]
    for line in reversed(whole_lines):
        try:
            [(_, cells)] = split_lines([line.decode("utf-8-sig")], request, header.delimiter, padded=header.padded)
        except InputError:
            break  # It may be part of a row of several lines.
        size -= len(line)
        left -= bool("".join(cells).strip(BLANK))
        if not left:
            return size
    raise NotPlain


def _numbered(rows: Rows, scan: Prescan, header: Header) -> Rows:
    """Pairs the rows, in order, with the lines that are not blank. A line that is left over gives no row."""
    blanks = f"SELECT unnest(CAST('{list(scan.blanks)}' AS BIGINT[]))"
    lines = f"SELECT range AS line FROM range(1, {scan.lines + 1}) WHERE range NOT IN ({blanks}) ORDER BY range"
    relation = f"(FROM {rows.relation} POSITIONAL JOIN ({lines}) WHERE file_number IS NOT NULL)"
    return replace(rows, relation=relation, row=f"line + {header.line}")


def _scan(files: Sequence[Path], header: Header, indexes: Sequence[int]) -> Rows:
    names = {f"f{index}": header.cells[index] for index in indexes}
    cells = ", ".join(f"{_unpadded(cell) if header.padded else cell} AS {cell}" for cell in names)
    reader = read_csv(files, len(header.cells), delimiter=header.delimiter, skip=header.line, null=_NO_NULL)
    relation = f"(SELECT {cells}, CAST(file_index AS BIGINT) + 1 AS file_number FROM {reader})"
    return Rows(
        f"(FROM {relation} WHERE {_is_data(names)})",
        header.cells,
        [RawColumn(heading, cell) for cell, heading in names.items()],
        offset=header.line + 1,
        size=sum(file.stat().st_size for file in files),
        clean=True,
        is_sheet=True,
    )


def _is_data(headings: Mapping[str, str]) -> str:
    """SQL that is false for what may be a blank row or the header again. The first cell settles it for most rows."""
    first, heading = next(iter(headings.items()))
    usual = f"{first} BETWEEN '!' AND '~' AND {first} <> {literal(heading)}"
    filled = f"trim(concat({', '.join(headings)}), {literal(BLANK)}) <> ''"
    differs = " OR ".join(f"{cell} <> {literal(heading)}" for cell, heading in headings.items())
    return f"CASE WHEN {usual} THEN true ELSE {filled} AND ({differs}) END"


def _unpadded(cell: str) -> str:
    """Trimming is slow, and most such files have just one space, after each delimiter."""
    more = f"suffix({cell}, ' ') OR prefix({cell}, '  ')"
    return f"CASE WHEN {more} THEN trim({cell}, ' ') WHEN prefix({cell}, ' ') THEN {cell}[2:] ELSE {cell} END"
