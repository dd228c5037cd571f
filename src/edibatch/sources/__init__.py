"""Named tables: files, queries and tables in memory, loaded into DuckDB for the maps."""

from edibatch.sources.catalog import Catalog
from edibatch.sources.settings import SourceSettings
from edibatch.sources.tables import (
    BLANKS,
    BLOCK,
    FILE,
    ID,
    ORDINAL,
    PARENT,
    ROW,
    Column,
    ColumnType,
    Misfits,
    Table,
    Wanted,
    fold,
)

__all__ = [
    "BLANKS",
    "BLOCK",
    "FILE",
    "ID",
    "ORDINAL",
    "PARENT",
    "ROW",
    "Catalog",
    "Column",
    "ColumnType",
    "Misfits",
    "SourceSettings",
    "Table",
    "Wanted",
    "fold",
]
