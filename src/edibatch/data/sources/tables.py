"""What a map asks of a source, and the table it gets.

Whatever its source, a value is stored as text in one plain form, beside the type of its column. So a number keeps its
digits and a time its wall clock, and moving the same data from a file to a database changes no document.
"""

from __future__ import annotations

from collections.abc import Collection, Mapping, Sequence
from dataclasses import dataclass
from typing import Literal

ColumnType = Literal["text", "integer", "decimal", "boolean", "date", "time", "timestamp", "unknown"]
"""The plain forms: `-12`, `-12.50`, `true`, `2027-01-04`, `23:30:00`, `2027-01-04T23:30:00.25-06:00` (fraction and
offset only where the value has them). `unknown` is a column that holds only nulls, from a source that cannot tell."""

ORDINAL = "_ordinal"
"""Rises in source order and is unique, but may have gaps."""
ROW = "_row"
"""The line or row as the user's editor numbers it."""
FILE = "_file"
"""Which file of a pattern the row is from. Only in a table with `many_files`."""
BLOCK = "_block"
"""Which run of rows between blank rows, from 1. Only when `RequestedColumns.blocks` asked for it."""

BLANKS = "_blanks"
"""How many blank rows come before the row, which tells where a run of no rows lies. It comes with BLOCK."""
ID = "_id"
PARENT = "_parent"
"""Columns that a map may ask for: a row's PARENT is the ID of the row it lies `within`. They follow the order of the
file, so they are no part of a document's values."""

PADDING = " \t\u00a0"
"""The spaces that are dropped from around a cell of a text file or a sheet."""


def common_type(types: set[ColumnType]) -> ColumnType:
    known = types - {"unknown"}
    if known == {"integer", "decimal"}:
        return "decimal"
    return "text" if len(known) > 1 else next(iter(known), "unknown")


def fold(name: str) -> str:
    """Column names match whatever their case and surrounding spaces, and wherever a heading wraps."""
    return " ".join(name.split()).lower()


@dataclass(frozen=True, slots=True)
class RequestedColumns:
    """The columns that a map reads in one source. No others are loaded."""

    required: Collection[str] = ()
    optional: Collection[str] = ()
    """Names that may as well belong to an ancestor."""
    blocks: bool = False
    key: Sequence[str] = ()
    """In the map's own `for_each` source, its key. `since` leaves out only whole keys of that source."""
    parent: tuple[str, Mapping[str, str]] | None = None
    """In a source that one loop alone reads: the enclosing source and the `match`, {child column: parent column}.
    Under a `since` source, only the rows that match are fetched. Without this, all are."""


@dataclass(frozen=True, slots=True)
class BadCells:
    """The cells of a column that do not fit its type. Each suspends only the documents that read it."""

    sql: str
    """A column that holds such a cell's text, and null in every other row. The value's own column holds null."""
    code: str
    complaint: str
    """Follows the value in a message: `is not a number`."""
    remedy: str


@dataclass(frozen=True, slots=True)
class Column:
    name: str
    """As the source spells it."""
    sql: str
    """Its name in the table, which needs no quotes. It is VARCHAR and never the empty string."""
    type: ColumnType = "text"
    bad_cells: BadCells | None = None
    """None when every cell fits."""
    verbatim: bool = False
    """Whether it is typed as `text`, and so is taken exactly as it stands."""


@dataclass(frozen=True, slots=True)
class Table:
    """A loaded source: the requested columns that it has, and ORDINAL and ROW."""

    sql: str
    """The name to select from, which needs no quotes."""
    label: str
    """How messages call it: `data/lines.csv`, or the source's name for a query."""
    columns: tuple[Column, ...]
    header: tuple[str, ...]
    """Every column of the source, requested or not, for suggestions."""
    rows: int
    ordered: bool = True
    """False for a query, whose rows come in no dependable order."""
    many_files: bool = False
    blanks: int = 0
    """How many blank rows there are, the last ones too. Counted only when `RequestedColumns.blocks` asked for them."""
    clean_bytes: int | None = None
    """The size of its files, if they are known to hold no reserved character. That spares a pass over the cells."""
    is_sheet: bool = False
    """Whether its rows come from delimited or fixed-width text or from Excel, whose cells may have PADDING."""
    is_ordinary: bool = False
    """Whether its reader has seen that no cell has padding, or holds a marker such as NULL. That too spares a pass."""
    is_file: bool = False
    is_whole: bool = False
    """Whether these are all the rows that the source has, and not what an inbox or a caller gave for this run."""
    nulls: tuple[str, ...] = ()
    """The values that stand for an empty cell."""
    unhashed_rows: str | None = None
    """SQL that is true for rows which are no part of any document's fingerprint."""

    def column(self, name: str) -> Column | None:
        return next((column for column in self.columns if fold(column.name) == fold(name)), None)
