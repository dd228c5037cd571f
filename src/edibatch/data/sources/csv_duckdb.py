"""Has DuckDB read delimited text, and keeps each row's line number.

DuckDB cannot say which line a row came from. Where each line is a row it reads the file itself. Otherwise it reads a
copy that has only the rows of data, each behind the offset of its line number from its position.
"""

from __future__ import annotations

import csv
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import replace
from itertools import accumulate, compress, count, repeat
from operator import sub
from pathlib import Path

import duckdb

from edibatch.data.expression.connection import literal
from edibatch.data.sources.csv_prescan import FOLD, Body, Declined
from edibatch.data.sources.header import Header
from edibatch.data.sources.protocol import RawColumn, Request, Rows
from edibatch.data.sources.staging import StagingTable
from edibatch.data.sources.temp_csv import read_csv

_NO_NULL = "\ufffe"
"""DuckDB lets a row run over with nulls, so no text may count as one."""


def load_in_bulk(
    files: Mapping[str, tuple[Path, Header]], indexes: Sequence[int], request: Request, staging: StagingTable
) -> bool:
    """`files` are by label, and have the same columns. False, with nothing stored, if they must be read row by row."""
    if request.sample or request.requested.blocks or not indexes:
        return False
    try:
        bodies = {label: Body(path, header, request) for label, (path, header) in files.items()}
        first, *others = bodies.values()
        if not others and (expected := _count_if_plain(first)) is not None:
            rows = _scan(first.path, first.header, indexes, skip=first.header.line)
        else:
            rows, expected = _copied(bodies, indexes, request.scratch_file())
        return staging.append(replace(rows, count=expected), request.label, exactly=True)
    except (Declined, UnicodeDecodeError, csv.Error, duckdb.InvalidInputException):
        return False


def _count_if_plain(body: Body) -> int | None:
    # DuckDB passes over empty lines at the end, but only if they end as the others do.
    if body.below.replace(body.line_break, b""):
        return None
    rows = 0
    for block in body.blocks():
        if not block.is_plain:
            return None
        # Twice as fast as bytes.count, since it looks with memchr.
        rows += len(block.text) - len(block.text.replace(b"\n", b""))
    return rows


def _copied(bodies: Mapping[str, Body], indexes: Sequence[int], copy: Path) -> tuple[Rows, int]:
    """With several files, a row's offset is followed by the number of its file."""
    first, *others = bodies.values()
    delimiter, position = first.header.delimiter, 0
    with copy.open("wb") as file:
        # DuckDB takes a file's first line break for the kind that ends its rows, even one within quotes.
        file.write(b"rows" + first.line_break)
        for number, body in enumerate(bodies.values(), 1):
            for text, rows in _with_offsets(body, position, f"{delimiter}{number}{delimiter}" if others else delimiter):
                file.write(text)
                position += rows
    label = f"[{', '.join(map(literal, bodies))}][CAST(f1 AS INTEGER)]" if others else None
    scan = _scan(copy, first.header, indexes, skip=1, leading=2 if others else 1)
    return replace(scan, offset="CAST(f0 AS BIGINT)", file=label), position


def _with_offsets(body: Body, position: int, after_offset: str) -> Iterator[tuple[bytes, int]]:
    """The rows of data, the first of which is at `position`, some at a time and with their count."""
    line, after = body.header.line + 1, after_offset.encode()
    for block in body.blocks():
        if block.is_plain:
            lead = b"%d%b" % (line - position, after)
            text = (lead + block.text).replace(b"\n", b"\n" + lead).removesuffix(lead)
            rows = (len(text) - len(block.text)) // len(lead)
            line += rows
        else:
            lines = block.text.split(b"\n")[:-1]
            folds = map(bytes.count, lines, repeat(FOLD)) if FOLD in block.text else repeat(0, len(lines))
            *numbers, line = accumulate([each + 1 for each in folds], initial=line)
            kept = [each not in block.idle for each in lines]
            offsets = map(sub, compress(numbers, kept), count(position))
            fields = zip(offsets, repeat(after), compress(lines, kept))
            text, rows = b"".join(map(b"%d%b%b\n".__mod__, fields)).replace(FOLD, b"\n"), sum(kept)
        position += rows
        yield text, rows


def _scan(path: Path, header: Header, indexes: Sequence[int], *, skip: int, leading: int = 0) -> Rows:
    """`leading` fields come before the header's."""
    relation = read_csv(path, leading + len(header.cells), delimiter=header.delimiter, skip=skip, null=_NO_NULL)
    columns = [RawColumn(header.cells[index], f"f{leading + index}") for index in indexes]
    if header.padded:
        unpadded = ", ".join(f"{_unpadded(column.sql)} AS {column.sql}" for column in columns)
        relation = f"(SELECT * REPLACE ({unpadded}) FROM {relation})"
    return Rows(relation, header.cells, columns, offset=skip + 1, size=path.stat().st_size, clean=True)


def _unpadded(cell: str) -> str:
    """Trimming is slow, and most such files have just one space, after each delimiter."""
    more = f"suffix({cell}, ' ') OR prefix({cell}, '  ')"
    return f"CASE WHEN {more} THEN trim({cell}, ' ') WHEN prefix({cell}, ' ') THEN {cell}[2:] ELSE {cell} END"
