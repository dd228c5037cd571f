"""The rows of some documents. Every cell is text, and an empty one is null.

A row is one string until its cells are asked for, since most rows only go into the ledger and out to a CSV file.
"""

from __future__ import annotations

import json
from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass, replace
from functools import cached_property
from itertools import accumulate, chain, repeat
from operator import add
from typing import TypeVar

from edibatch.core.columns import joined, pick
from edibatch.core.documents import BETWEEN, SEGMENT
from edibatch.data.sources import ColumnType

T = TypeVar("T")

ID_COLUMNS: Mapping[str, ColumnType] = {
    "document_id": "integer",
    "partner": "text",
    "row_id": "integer",
    "parent_row_id": "integer",
}
"""What every row starts with."""


@dataclass(frozen=True, slots=True)
class TableShape:
    name: str
    columns: Mapping[str, ColumnType]
    """The map's own, in its order."""
    children: tuple[str, ...] = ()
    """The tables of the loops directly within it."""

    @property
    def all_columns(self) -> dict[str, ColumnType]:
        return {**ID_COLUMNS, **self.columns}


@dataclass(frozen=True)
class RowTable:
    shape: TableShape
    counts: Sequence[int]
    """How many rows each document has."""
    names: Sequence[str]
    """`row_id`, `parent_row_id` and the map's columns. `DocumentRows.identified` puts the other two before them."""
    rows: Sequence[str]
    """Each is its cells, joined by BETWEEN. No cell holds a reserved character."""

    @classmethod
    def of_cells(cls, shape: TableShape, counts: Sequence[int], cells: Mapping[str, Sequence[str]]) -> RowTable:
        return cls(shape, counts, list(cells), list(map(BETWEEN.join, zip(*cells.values(), strict=True))))

    def __len__(self) -> int:
        return len(self.rows)

    @cached_property
    def cells(self) -> Mapping[str, Sequence[str]]:
        """By column."""
        return dict(zip(self.names, columns_of(self.rows, len(self.names)), strict=True))

    def for_each_row(self, of_documents: Iterable[T]) -> list[T]:
        """One value for each document, repeated for each of its rows."""
        return list(chain.from_iterable(map(repeat, of_documents, self.counts)))

    def take(self, documents: Sequence[int]) -> RowTable:
        starts = [0, *accumulate(self.counts)]
        rows = joined(self.rows[starts[index] : starts[index + 1]] for index in documents)
        return replace(self, counts=pick(self.counts, documents), rows=rows)


def columns_of(rows: Sequence[str], width: int) -> list[list[str]]:
    """The cells of some of a table's `rows`."""
    flat = BETWEEN.join(rows).split(BETWEEN) if rows else []
    assert len(flat) == len(rows) * width, "a cell never holds BETWEEN"
    return [flat[index::width] for index in range(width)]


@dataclass(frozen=True, slots=True)
class DocumentRows:
    tables: Sequence[RowTable]
    """The document's own table comes first, and each other after the table of its parent."""

    def __len__(self) -> int:
        """The number of documents."""
        return len(self.tables[0].counts)

    @property
    def shapes(self) -> list[TableShape]:
        return [table.shape for table in self.tables]

    def is_like(self, other: DocumentRows) -> bool:
        """Whether both have the same tables, with the same columns in the same order."""
        return self.shapes == other.shapes and all(
            own.names == theirs.names for own, theirs in zip(self.tables, other.tables, strict=True)
        )

    def take(self, documents: Sequence[int]) -> DocumentRows:
        """The rows of the documents with these indexes, which are in ascending order."""
        return self if len(documents) == len(self) else DocumentRows([table.take(documents) for table in self.tables])

    def identified(self, document_ids: Sequence[int], partner: str) -> DocumentRows:
        """With `document_id` and `partner` in every row."""
        starts = [f"{id_}{BETWEEN}{partner}{BETWEEN}" for id_ in document_ids]
        tables = []
        for table in self.tables:
            rows = list(map(add, table.for_each_row(starts), table.rows))
            tables.append(replace(table, names=["document_id", "partner", *table.names], rows=rows))
        return DocumentRows(tables)

    def as_records(self) -> dict[str, list[dict[str, str | None]]]:
        """By table, each row with its cells by column."""
        return {
            table.shape.name: [
                {name: cell or None for name, cell in zip(table.names, row.split(BETWEEN), strict=True)}
                for row in table.rows
            ]
            for table in self.tables
        }

    def dumps(self) -> bytes:
        """The form in which the ledger keeps them."""
        outline = [
            [table.shape.name, table.shape.columns, table.shape.children, table.names, table.counts]
            for table in self.tables
        ]
        rows = joined(table.rows for table in self.tables)
        return SEGMENT.join([json.dumps(outline), *rows]).encode(errors="surrogatepass")

    @classmethod
    def loads(cls, stored: bytes) -> DocumentRows:
        outline, *rows = stored.decode(errors="surrogatepass").split(SEGMENT)
        tables, start = [], 0
        for name, types, children, names, counts in json.loads(outline):
            end = start + sum(counts)
            tables.append(RowTable(TableShape(name, types, tuple(children)), counts, names, rows[start:end]))
            start = end
        assert start == len(rows), "a cell never holds SEGMENT"
        return cls(tables)

    @classmethod
    def concatenate(cls, parts: Sequence[DocumentRows]) -> DocumentRows:
        """The parts have the same tables and columns, in the same order."""
        if len(parts) == 1:
            return parts[0]
        tables = []
        for alike in zip(*(part.tables for part in parts), strict=True):
            counts, rows = joined(table.counts for table in alike), joined(table.rows for table in alike)
            tables.append(replace(alike[0], counts=counts, rows=rows))
        return cls(tables)
