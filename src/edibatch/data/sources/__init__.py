"""Named tables: files, queries and tables in memory, loaded into DuckDB for the maps."""

from edibatch.data.sources.catalog import Catalog
from edibatch.data.sources.settings import SourceSettings
from edibatch.data.sources.tables import (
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
