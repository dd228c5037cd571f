"""The rows of some documents. Every cell is text, and an empty one is null.

A document's rows are one string until their cells are asked for. Most only go into the ledger and out to a CSV file.
"""

from __future__ import annotations

import json
from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass, replace
from functools import cached_property
from itertools import chain, islice, repeat
from typing import TypeVar

from edibatch.core.columns import joined, pick
from edibatch.core.documents import BETWEEN, ELEMENT, SEGMENT
from edibatch.data.sources import ColumnType
from edibatch.edi.file_delimiters import PICTURES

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
    texts: Sequence[str]
    """Each document's rows. SEGMENT begins a row and ELEMENT parts its cells, which hold no reserved character."""

    @classmethod
    def of_cells(cls, shape: TableShape, counts: Sequence[int], cells: Mapping[str, Sequence[str]]) -> RowTable:
        rows = map(ELEMENT.join, zip(*cells.values(), strict=True))
        texts = [SEGMENT + SEGMENT.join(islice(rows, count)) if count else "" for count in counts]
        return cls(shape, counts, list(cells), texts)

    def __len__(self) -> int:
        return sum(self.counts)

    @cached_property
    def cells(self) -> Mapping[str, Sequence[str]]:
        """By column."""
        _, *flat = "".join(self.texts).replace(SEGMENT, ELEMENT).split(ELEMENT)
        assert len(flat) == len(self) * len(self.names), "a cell never holds a reserved character"
        return {name: flat[index :: len(self.names)] for index, name in enumerate(self.names)}

    def for_each_row(self, of_documents: Iterable[T]) -> list[T]:
        """One value for each document, repeated for each of its rows."""
        return list(chain.from_iterable(map(repeat, of_documents, self.counts)))

    def take(self, documents: Sequence[int]) -> RowTable:
        return replace(self, counts=pick(self.counts, documents), texts=pick(self.texts, documents))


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
        name = partner.translate(str.maketrans(PICTURES))
        starts = [f"{SEGMENT}{id_}{ELEMENT}{name}{ELEMENT}" for id_ in document_ids]
        tables = []
        for table in self.tables:
            texts = [text.replace(SEGMENT, start) for text, start in zip(table.texts, starts, strict=True)]
            tables.append(replace(table, names=["document_id", "partner", *table.names], texts=texts))
        return DocumentRows(tables)

    def as_records(self) -> dict[str, list[dict[str, str | None]]]:
        """By table, each row with its cells by column."""
        return {
            table.shape.name: [
                {name: cell or None for name, cell in zip(table.names, row, strict=True)}
                for row in zip(*table.cells.values(), strict=True)
            ]
            for table in self.tables
        }

    def dumps(self) -> bytes:
        """The form in which the ledger keeps them."""
        outline = [
            [table.shape.name, table.shape.columns, table.shape.children, table.names, table.counts]
            for table in self.tables
        ]
        texts = joined(table.texts for table in self.tables)
        return BETWEEN.join([json.dumps(outline), *texts]).encode(errors="surrogatepass")

    @classmethod
    def loads(cls, stored: bytes) -> DocumentRows:
        outline, *texts = stored.decode(errors="surrogatepass").split(BETWEEN)
        remaining = iter(texts)
        return cls(
            [
                RowTable(TableShape(name, types, tuple(children)), counts, names, [next(remaining) for _ in counts])
                for name, types, children, names, counts in json.loads(outline)
            ]
        )

    @classmethod
    def concatenate(cls, parts: Sequence[DocumentRows]) -> DocumentRows:
        """The parts have the same tables and columns, in the same order."""
        if len(parts) == 1:
            return parts[0]
        tables = []
        for alike in zip(*(part.tables for part in parts), strict=True):
            counts, texts = joined(table.counts for table in alike), joined(table.texts for table in alike)
            tables.append(replace(alike[0], counts=counts, texts=texts))
        return cls(tables)
