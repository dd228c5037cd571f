"""Named tables: files, queries and tables in memory, loaded into DuckDB for the maps."""

from edibatch.data.sources.catalog import Catalog
from edibatch.data.sources.settings import SourceSettings
from edibatch.data.sources.tables import (
    BLANKS,
    BLOCK,
    FILE,
    ID,
    ORDINAL,
    PADDING,
    PARENT,
    ROW,
    BadCells,
    Column,
    ColumnType,
    RequestedColumns,
    Table,
    fold,
)

__all__ = [
    "BLANKS",
    "BLOCK",
    "FILE",
    "ID",
    "ORDINAL",
    "PADDING",
    "PARENT",
    "ROW",
    "BadCells",
    "Catalog",
    "Column",
    "ColumnType",
    "RequestedColumns",
    "SourceSettings",
    "Table",
    "fold",
]
