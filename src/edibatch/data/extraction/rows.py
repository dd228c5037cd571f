"""The rows of some documents, column by column. Every cell is text, and an empty one is null."""

from __future__ import annotations

import json
from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass, replace
from itertools import accumulate, chain, repeat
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


@dataclass(frozen=True, slots=True)
class RowTable:
    shape: TableShape
    counts: Sequence[int]
    """How many rows each document has."""
    cells: Mapping[str, Sequence[str]]
    """By column: `row_id`, `parent_row_id` and the map's. `DocumentRows.identified` puts the other two before them."""

    def __len__(self) -> int:
        return len(self.cells["row_id"])

    def for_each_row(self, of_documents: Iterable[T]) -> list[T]:
        """One value for each document, repeated for each of its rows."""
        return list(chain.from_iterable(map(repeat, of_documents, self.counts)))

    def take(self, documents: Sequence[int]) -> RowTable:
        starts = [0, *accumulate(self.counts)]
        rows = list(chain.from_iterable(range(starts[index], starts[index + 1]) for index in documents))
        cells = {name: pick(column, rows) for name, column in self.cells.items()}
        return RowTable(self.shape, pick(self.counts, documents), cells)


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

    def take(self, documents: Sequence[int]) -> DocumentRows:
        """The rows of the documents with these indexes, which are in ascending order."""
        return self if len(documents) == len(self) else DocumentRows([table.take(documents) for table in self.tables])

    def identified(self, document_ids: Sequence[int], partner: str) -> DocumentRows:
        """With `document_id` and `partner` in every row."""
        ids = list(map(str, document_ids))
        tables = []
        for table in self.tables:
            first = {"document_id": table.for_each_row(ids), "partner": [partner] * len(table)}
            tables.append(replace(table, cells={**first, **table.cells}))
        return DocumentRows(tables)

    def as_records(self) -> dict[str, list[dict[str, str | None]]]:
        """By table, each row with its cells by column."""
        return {
            table.shape.name: [
                {name: cell or None for name, cell in zip(table.cells, row, strict=True)}
                for row in zip(*table.cells.values(), strict=True)
            ]
            for table in self.tables
        }

    def dumps(self) -> bytes:
        """The form in which the ledger keeps them. No cell holds a reserved character."""
        outline = [
            [table.shape.name, table.shape.columns, table.shape.children, table.counts, list(table.cells)]
            for table in self.tables
        ]
        columns = (BETWEEN.join(column) for table in self.tables for column in table.cells.values())
        return SEGMENT.join([json.dumps(outline), *columns]).encode(errors="surrogatepass")

    @classmethod
    def loads(cls, stored: bytes) -> DocumentRows:
        outline, *texts = stored.decode(errors="surrogatepass").split(SEGMENT)
        columns = iter(texts)
        tables = []
        for name, types, children, counts, names in json.loads(outline):
            cells = {column: text.split(BETWEEN) for column, text in zip(names, columns, strict=False)}
            if not any(counts):
                cells = {column: [] for column in names}
            tables.append(RowTable(TableShape(name, types, tuple(children)), counts, cells))
        return cls(tables)

    @classmethod
    def concatenate(cls, parts: Sequence[DocumentRows]) -> DocumentRows:
        """The parts have the same shapes."""
        if len(parts) == 1:
            return parts[0]
        tables = []
        for alike in zip(*(part.tables for part in parts), strict=True):
            cells = {name: joined(table.cells[name] for table in alike) for name in alike[0].cells}
            tables.append(RowTable(alike[0].shape, joined(table.counts for table in alike), cells))
        return cls(tables)
