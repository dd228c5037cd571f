"""Carries rows that Python has read to DuckDB, through a scratch file so that memory stays bounded."""

from __future__ import annotations

import re
from collections.abc import Iterable, Iterator, Sequence
from itertools import islice
from pathlib import Path
from typing import Any

from edibatch.core import limits
from edibatch.data.expression.connection import literal, path_literal
from edibatch.data.sources.protocol import SAMPLE_ROWS, Request, Rows
from edibatch.data.sources.text import holds_reserved, is_ordinary
from edibatch.data.sources.values import Cells

BATCH_ROWS = 500

Row = tuple[int | None, Sequence[str]]
"""A row's number and all of its cells. A blank row has no number."""
Batch = tuple[Sequence[int | None], Sequence[Sequence[Any]]]
"""Some rows' numbers, and their values column by column."""


def read_csv(paths: Sequence[Path], width: int, *, delimiter: str = ",", skip: int = 0, null: str = "") -> str:
    """DuckDB's reader with nothing left to guess, giving the text columns f0, f1 and so on."""
    columns = ", ".join(f"f{index}: 'VARCHAR'" for index in range(width))
    files = ", ".join(map(path_literal, paths))
    return (
        f"read_csv([{files}], columns={{{columns}}}, delim={literal(delimiter)}, skip={skip}, "
        f"nullstr={literal(null)}, auto_detect=false, header=false, quote='\"', escape='\"', comment='', "
        f"strict_mode=true, hive_partitioning=false, compression='none', "
        f"max_line_size={limits.SOURCE_ROW_BYTES}, buffer_size={4 * limits.SOURCE_ROW_BYTES})"
    )


def text_to_temp_csv(request: Request, header: Sequence[str], indexes: Sequence[int], rows: Iterable[Row]) -> Rows:
    """Writes the cells at `indexes` to a scratch file. Every row that is not blank must have them."""
    blank = [""] * len(header)
    kept = ((number, cells if number else blank) for number, cells in rows if number or request.requested.blocks)

    def batches() -> Iterator[Batch]:
        while batch := list(islice(kept, SAMPLE_ROWS if request.sample else BATCH_ROWS)):
            numbers, cells = zip(*batch, strict=True)
            columns = list(zip(*cells, strict=False))
            yield numbers, [columns[index] for index in indexes]

    return to_temp_csv(request, header, [header[index] for index in indexes], batches(), as_text=True)


def to_temp_csv(
    request: Request, header: Sequence[str], names: Sequence[str], batches: Iterable[Batch], *, as_text: bool = False
) -> Rows:
    """Writes batches of the columns `names` to a scratch file. With `as_text`, all are text, whatever they hold."""
    cells = [Cells(decimal_comma=request.decimal == ",") for _ in names]
    path = request.scratch_file()
    clean, ordinary, count = True, True, 0
    with path.open("wb") as file:
        file.write(b"rows\r\n")  # DuckDB takes the first line break for the one that ends rows, even within quotes.
        for numbers, values in islice(batches, 1 if request.sample else None):
            fields = [Cells().texts(numbers), *map(Cells.texts, cells, values)]
            try:
                file.write(text := _as_csv(fields).encode())
            except UnicodeEncodeError:
                line = next(row[0] for row in zip(*fields, strict=True) if re.search("[\ud800-\udfff]", "".join(row)))
                message = "holds half of a Unicode character"
                raise request.error("encoding", message, "Correct the row.", int(line)) from None
            clean &= not holds_reserved(text)
            ordinary = ordinary and is_ordinary(text, ",")
            count += len(numbers)
    columns = [cells[index].column(name, f"f{index + 1}", as_text=as_text) for index, name in enumerate(names)]
    relation, size = read_csv([path], len(names) + 1, skip=1), path.stat().st_size
    return Rows(
        relation,
        header,
        columns,
        "CAST(f0 AS BIGINT)",
        blank="f0 IS NULL",
        count=count,
        size=size,
        clean=clean,
        is_sheet=as_text,
        is_ordinary=ordinary,
    )


def _as_csv(columns: Sequence[Sequence[str]]) -> str:
    """Joins columns into CSV rows, four times as fast as `csv.writer`, which looks at each character in turn."""
    rows = zip(*map(_quoted_if_needed, columns), strict=True)
    return "\r\n".join([*map(",".join, rows), ""])


def _quoted_if_needed(cells: Sequence[str]) -> Sequence[str]:
    text = "".join(cells)
    if any(special in text for special in ',"\r\n'):
        return ['"' + cell.replace('"', '""') + '"' for cell in cells]
    return cells
