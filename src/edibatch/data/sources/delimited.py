"""Delimited text with a header: CSV, TSV and their kin."""

from __future__ import annotations

import re
from collections.abc import Iterator, Mapping, Sequence
from contextlib import suppress
from itertools import islice
from pathlib import Path

from edibatch.core import limits
from edibatch.core.problems import InputError
from edibatch.data.sources.csv_duckdb import load_plain
from edibatch.data.sources.footer import without_footer
from edibatch.data.sources.header import Header, find_header
from edibatch.data.sources.protocol import Request
from edibatch.data.sources.staging import StagingTable
from edibatch.data.sources.temp_csv import Row, text_to_temp_csv
from edibatch.data.sources.text import BLANK, DELIMITERS, ENCODING_ADVICE, csv, lines_of, open_text, ragged, split_lines

_RULE = re.compile(r"(?=.*--)[-+,;|\s]+")
"""What sqlcmd and psql draw below the header."""


def load_delimited(path: Path, request: Request, staging: StagingTable) -> None:
    header = _header(path, request)
    advice = "If another character separates the columns, set `delimiter:`." if len(header.cells) == 1 else ""
    indexes = request.select(header.cells, header.line, advice)
    if not load_plain({request.label: path}, header, indexes, request, staging):
        staging.append(text_to_temp_csv(request, header.cells, indexes, _rows(path, request, header)), request.label)


def load_together(paths: Mapping[str, Path], request: Request, staging: StagingTable) -> bool:
    """A pattern's files at one go, if they are alike and sound. Otherwise they are to be loaded one by one."""
    try:
        first, *others = (_header(path, request) for path in paths.values())
        alike = all(header == first for header in others)
        return alike and load_plain(paths, first, request.select(first.cells), request, staging)
    except (InputError, OSError):
        return False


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
                    if padded := _is_padded(cells):
                        cells = [cell.strip().strip('"').strip(" ") for cell in cells]
                    yield Header(cells, skip + start + reader.line_num, delimiter, padded)

    header, _ = find_header(candidates(), request)
    ruled = any(map(_RULE.fullmatch, lines[header.line - skip :][:1]))
    return header._replace(line=header.line + ruled)


def _is_padded(header: Sequence[str]) -> bool:
    """Whether a space follows or leads every delimiter of the header. Then it is layout in the rows too."""
    return len(header) > 1 and (
        all(cell.startswith(" ") for cell in header[1:]) or all(cell.endswith(" ") for cell in header[:-1])
    )


def _rows(path: Path, request: Request, header: Header) -> Iterator[Row]:
    width = len(header.cells)
    # A delimiter at the end of the header alone makes no column. One at the end of a row may have shifted its values.
    least = max(index for index, name in enumerate(header.cells, 1) if name.strip())
    with open_text(path, request) as file:
        # Files that were joined each bring their byte-order mark.
        lines = (line.removeprefix("\ufeff") for line in islice(lines_of(file, request), header.line, None))
        rows = (
            (line if (cells and cells[0].strip(BLANK)) or "".join(cells).strip(BLANK) else None, cells)
            for line, cells in split_lines(lines, request, header.delimiter, after=header.line, padded=header.padded)
        )
        for line, cells in without_footer(rows, request.settings.footer):
            if line and not least <= len(cells) <= width:
                raise ragged(request, line, len(cells), width)
            if cells != header.cells:
                yield line, cells
