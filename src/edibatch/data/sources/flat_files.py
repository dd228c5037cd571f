"""Text with no header, whose `columns` are declared: delimited or fixed-width, of one record type or several."""

from __future__ import annotations

from collections.abc import Iterator, Sequence
from dataclasses import replace
from itertools import islice
from pathlib import Path

from edibatch.core import limits
from edibatch.data.sources.csv_duckdb import load_plain
from edibatch.data.sources.header import Header
from edibatch.data.sources.protocol import Request, Rows
from edibatch.data.sources.settings import SourceSettings, parse_positions
from edibatch.data.sources.staging import StagingTable
from edibatch.data.sources.tables import ID, PARENT, fold
from edibatch.data.sources.temp_csv import Row, text_to_temp_csv
from edibatch.data.sources.text import BLANK, DELIMITERS, lines_of, open_text, ragged, split_lines

Line = str | list[str]
"""A fixed-width line, or a delimited one's cells."""


class _Layout:
    """One record type."""

    def __init__(self, name: str, settings: SourceSettings) -> None:
        columns = settings.columns or ()
        self.name = name
        self.parent = settings.within
        self.tag = settings.record
        self.names = list(columns)
        self._slices = [parse_positions(text) for text in columns.values()] if isinstance(columns, dict) else []
        self._tag_at = list(map(fold, columns)).index(fold(settings.record_column)) if settings.record_column else None

    def has_tag(self, line: Line, tag: str) -> bool:
        if isinstance(line, str):
            return line.startswith(tag) if self._tag_at is None else line[self._slices[self._tag_at]].strip() == tag
        index = self._tag_at or 0
        return index < len(line) and line[index].strip() == tag

    def values(self, line: Line) -> list[str]:
        return [line[positions].strip() for positions in self._slices] if isinstance(line, str) else line


def load_records(path: Path, request: Request, staging: StagingTable) -> None:
    """DuckDB reads a plain delimited file of one record type. Any other is read line by line."""
    settings = request.settings
    if isinstance(settings.columns, tuple) and not settings.record and not request.names.keys() & {ID, PARENT}:
        header = Header(settings.columns, settings.skip, _delimiter(path, request))
        if load_plain({request.label: path}, header, request.select(header.cells), request, staging):
            return
    staging.append(_read(path, request), request.label)


def _read(path: Path, request: Request) -> Rows:
    layouts = {name: _Layout(name, settings) for name, settings in request.family.items()}
    lineage = [layouts[request.name]]
    while lineage[-1].parent:
        lineage.append(layouts[lineage[-1].parent])
    # A record has its parents' columns too, so that `match` can name one that its own line lacks.
    places: dict[str, tuple[str, str, int]] = {}
    inherited = set(map(fold, request.requested.required))
    for layout in lineage:
        for index, name in enumerate([*layout.names, ID, PARENT]):
            if layout is lineage[0] or fold(name) in inherited:
                places.setdefault(fold(name), (name, layout.name, index))
    header = [name for name, _, _ in places.values()]
    chosen = [places[fold(header[index])] for index in request.select(header)]

    def rows() -> Iterator[Row]:
        for number, latest in _records(path, request, list(layouts.values())):
            yield number, [latest[source][index] for _, source, index in chosen] if number else ()

    names = [name for name, _, _ in chosen]
    return replace(text_to_temp_csv(request, names, range(len(names)), rows()), header=header)


def _records(
    path: Path, request: Request, layouts: Sequence[_Layout]
) -> Iterator[tuple[int | None, dict[str, list[str]]]]:
    """For each line of the requested source, its number and the latest record of every type. A blank line has None.

    A record is its values, then its ID and its PARENT.
    """
    tags: list[tuple[str | None, _Layout | None]] = [(layout.tag, layout) for layout in layouts]
    tags += [(tag, None) for tag in request.file_settings.ignore_records]
    # A fixed-width line that starts with HD2 also starts with HD.
    tags.sort(key=lambda each: -len(each[0] or ""))
    top = next(layout for layout in layouts if layout.parent is None)
    latest: dict[str, list[str]] = {}
    for number, line in _lines(path, request):
        if not (line if isinstance(line, str) else "".join(line)).strip(BLANK):
            yield None, latest
            continue
        for tag, layout in tags:
            if tag is None or (layout or top).has_tag(line, tag):
                break
        else:
            named = ", ".join(layout.tag or "" for layout in layouts)
            remedy = "Give it a source `within` another, or list its tag under `ignore_records`."
            raise request.error("unknown-record", f"the line is none of the records {named}", remedy, number)
        if layout is None:
            continue
        if len(values := layout.values(line)) != len(layout.names):
            raise ragged(request, number, len(values), len(layout.names))
        if layout.parent and layout.parent not in latest:
            message = f"the {layout.tag} record has no {request.family[layout.parent].record} record before it"
            raise request.error("orphan-record", message, "Export the file again.", number)
        _close(layout.name, layouts, latest)
        latest[layout.name] = [*values, f"{request.part}.{number}", latest[layout.parent][-2] if layout.parent else ""]
        if layout.name == request.name:
            yield number, latest


def _close(name: str, layouts: Sequence[_Layout], latest: dict[str, list[str]]) -> None:
    """Forgets the records within this type's last one, so that a note cannot attach to another order's line."""
    for layout in layouts:
        if layout.parent == name and layout.name in latest:
            del latest[layout.name]
            _close(layout.name, layouts, latest)


def _lines(path: Path, request: Request) -> Iterator[tuple[int, Line]]:
    settings = request.file_settings
    with open_text(path, request) as file:
        lines = islice(lines_of(file, request), settings.skip, None)
        if isinstance(settings.columns, dict):
            yield from enumerate((line.rstrip("\r\n") for line in lines), settings.skip + 1)
        else:
            yield from split_lines(lines, request, _delimiter(path, request), after=settings.skip)


def _delimiter(path: Path, request: Request) -> str:
    """The source's `delimiter`, or else the one usual delimiter that all of the first lines hold."""
    settings = request.file_settings
    if settings.delimiter:
        return settings.delimiter
    with open_text(path, request) as file:
        lines = islice(lines_of(file, request), settings.skip, settings.skip + limits.HEADER_SEARCH_ROWS)
        filled = [line for line in lines if line.strip(BLANK)]
    if not filled or all(len(member.columns or ()) == 1 for member in request.family.values()):
        return ","
    found = [delimiter for delimiter in DELIMITERS if all(delimiter in line for line in filled)]
    if len(found) != 1:
        raise request.error("ambiguous-delimiter", "it is not clear what separates the columns", "Set `delimiter:`.")
    return found[0]
