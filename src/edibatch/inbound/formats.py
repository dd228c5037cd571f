"""The forms in which a port gives rows. To add one, write a function and list it in FORMATS."""

from __future__ import annotations

import re
from collections import defaultdict
from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass
from json.encoder import encode_basestring
from typing import NamedTuple

from edibatch.core.documents import ELEMENT, SEGMENT, Chunk
from edibatch.data.extraction import ID_COLUMNS, DocumentRows, RowTable
from edibatch.data.sources import ColumnType
from edibatch.edi.schema import Schema
from edibatch.transports.database.payload import Payload

_QUOTED = ',"\r\n'
_NEEDS_QUOTES = re.compile(f"[{_QUOTED}]")
_FORMULA = re.compile(r"\s*(?:=.|[-+@].*(?:[A-Za-z]\(|\|.*!))", re.DOTALL)
"""What a spreadsheet would run: anything after =, and after the other signs a function or a call of a program."""
_IN_FORMULAS = "=(|"
"""Every formula holds one of these."""


@dataclass(frozen=True)
class RowBatch:
    """Documents of one partner and map, in the order they were taken."""

    document_ids: Sequence[int]
    rows: DocumentRows
    """With `document_id` and `partner`."""
    marks: Callable[[], Sequence[str]]
    """For each document, a text that no other has."""
    documents: Callable[[], Iterator[tuple[Chunk, Schema | None]]]
    """The documents as they came, in the same order, in runs that have one kind and schema."""


class RowFile(NamedTuple):
    name: str
    media_type: str
    content: bytes


def csv_files(batch: RowBatch, number: int, *, escape_formulas: bool = True) -> Iterator[RowFile]:
    """Children first, so that whoever finds a parent's file finds theirs too."""
    for table in reversed(batch.rows.tables):
        content = as_csv(table, escape_formulas=escape_formulas).encode()
        yield RowFile(f"{table.shape.name}-{number}.csv", "text/csv; charset=utf-8", content)


def verbatim_csv_files(batch: RowBatch, number: int) -> Iterator[RowFile]:
    return csv_files(batch, number, escape_formulas=False)


def as_csv(table: RowTable, *, escape_formulas: bool = False, header: bool = True) -> str:
    """RFC 4180, with LF. Only the documents that may need quotes or an escape are taken apart."""
    texts = list(table.texts)
    signs = _found_in(texts, _QUOTED + _IN_FORMULAS if escape_formulas else _QUOTED)
    if indexes := list({index for sign in signs for index, text in enumerate(texts) if sign in text}):
        some = table.take(indexes)
        cells = {name: _csv_cells(column, escape_formulas) for name, column in some.cells.items()}
        for index, text in zip(indexes, RowTable.of_cells(some.shape, some.counts, cells).texts, strict=True):
            texts[index] = text
    names = ",".join(map(_quoted, table.names))
    lines = "".join([names, *texts, SEGMENT]).replace(ELEMENT, ",").replace(SEGMENT, "\n")
    return lines if header else lines[len(names) + 1 :]


def _csv_cells(cells: Sequence[str], escape_formulas: bool) -> Sequence[str]:
    if escape_formulas and _found_in(cells, _IN_FORMULAS):
        cells = [f"'{cell}" if _FORMULA.match(cell) else cell for cell in cells]
    return list(map(_quoted, cells)) if _found_in(cells, _QUOTED) else cells


def _found_in(texts: Sequence[str], characters: str) -> list[str]:
    whole = "".join(texts)
    return [character for character in characters if character in whole]


def _quoted(cell: str) -> str:
    return '"' + cell.replace('"', '""') + '"' if _NEEDS_QUOTES.search(cell) else cell


def jsonl_files(batch: RowBatch, number: int) -> Iterator[RowFile]:
    content = "".join(line + "\n" for line in as_json_lines(batch.rows)).encode()
    yield RowFile(f"{batch.rows.tables[0].shape.name}-{number}.jsonl", "application/jsonl", content)


def as_json_lines(rows: DocumentRows) -> list[str]:
    """One object for each document. It is put together as text, so that no number passes through a float."""
    members: dict[tuple[str, str], str] = {}
    children: dict[tuple[str, str, str], list[tuple[str, str]]] = defaultdict(list)
    for table in rows.tables:
        document_ids, row_ids, parent_ids = (table.cells[name] for name in ID_COLUMNS if name != "partner")
        own = list(zip(document_ids, row_ids, strict=True))
        members.update(zip(own, _json_members(table), strict=True))
        for row, parent in zip(own, parent_ids, strict=True):
            children[row[0], parent, table.shape.name].append(row)
    inner = {shape.name: shape.children for shape in rows.shapes}

    def written(row: tuple[str, str], table: str) -> str:
        text = "{" + members[row]
        for name in inner[table]:
            text += f',"{name}":[{",".join([written(child, name) for child in children.get((*row, name), ())])}]'
        return text + "}"

    root = rows.tables[0]
    return [written(row, root.shape.name) for row in zip(root.cells["document_id"], root.cells["row_id"], strict=True)]


def _json_members(table: RowTable) -> Iterator[str]:
    """Those of each row, without the braces."""
    types = table.shape.all_columns
    template = ",".join(encode_basestring(name).replace("%", "%%") + ":%s" for name in types)
    columns = [_json_values(type_, table.cells[name]) for name, type_ in types.items()]
    return map(template.__mod__, zip(*columns, strict=True))


def _json_values(type_: ColumnType, cells: Sequence[str]) -> list[str]:
    if type_ in ("integer", "decimal", "boolean"):
        return [cell or "null" for cell in cells]
    return [encode_basestring(cell) if cell else "null" for cell in cells]


def biztalk_xml_files(batch: RowBatch, _number: int) -> Iterator[RowFile]:
    """One instance for each document, whole, whatever the map reads of it."""
    from edibatch.migrating.biztalk.writer import InstanceWriter

    table, document_ids = batch.rows.tables[0].shape.name, iter(batch.document_ids)
    for chunk, schema in batch.documents():
        writer = InstanceWriter(chunk.kinds[0], schema)
        numbers = next(chunk.properties[name].values for name in ("st02", "unh1") if name in chunk.properties)
        for body, number in zip(chunk.bodies, numbers, strict=True):
            yield RowFile(f"{table}-{next(document_ids)}.xml", "application/xml", writer.write(body, number or ""))


def database_payloads(batch: RowBatch, number: int) -> Iterator[RowFile]:
    name = f"{batch.rows.tables[0].shape.name}-{number}"
    yield RowFile(name, "application/octet-stream", Payload(batch.marks(), batch.rows).dumps())


FORMATS: dict[str, Callable[[RowBatch, int], Iterator[RowFile]]] = {
    "csv": csv_files,
    "csv-verbatim": verbatim_csv_files,
    "jsonl": jsonl_files,
    "biztalk-xml": biztalk_xml_files,
    "tables": database_payloads,
}
"""By a port's `format`. Each gets the number that its files' names are to have."""
