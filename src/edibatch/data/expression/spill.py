"""Keeps a query's rows for later queries: a few in memory, and many in a temporary Parquet file.

DuckDB would spill a large table by itself. But while it is at its memory limit it keeps handing pages back to the
system, Python's among them, and faulting those in again slows every stage of a run.
"""

from __future__ import annotations

import math
from pathlib import Path
from typing import TYPE_CHECKING

from edibatch.core.limits import MIB
from edibatch.data.expression.connection import cache_parquet_metadata, literal, path_literal, temporary_folder

if TYPE_CHECKING:
    from duckdb import DuckDBPyConnection

MOST_IN_MEMORY = 96 * MIB
"""Of the text of one table."""

_WIDEST_IN_FILE = 2000
"""The bytes of an average row. Parquet is written and read thousands of rows at a time."""
_BYTES_WORTH_A_GROUP = 3000
"""Each row group of a file costs a query about as much as reading this much more does."""

# The file is read once, so nothing is spent on shrinking it.
_QUICK_TO_WRITE = "compression uncompressed, dictionary_size_limit 0, write_bloom_filter false"


def materialize(connection: DuckDBPyConnection, name: str, query: str, size: int = 0, count: int = 0) -> int:
    """Makes a relation whose `rowid` counts the rows in order, and says how many there are.

    `size` and `count` are about how many bytes of text and how many rows to expect.
    """
    import duckdb

    if MOST_IN_MEMORY < size <= count * _WIDEST_IN_FILE:
        try:
            return _in_file(connection, name, query, math.isqrt(size * _BYTES_WORTH_A_GROUP) * count // size)
        except duckdb.OutOfMemoryException:  # The wide rows all stand together.
            drop_materialized(connection, name)
    return int(connection.execute(f"CREATE TABLE {name} AS {query}").fetchall()[0][0])


def _in_file(connection: DuckDBPyConnection, name: str, query: str, group_rows: int) -> int:
    path = _file(connection, name)
    options = f"{_QUICK_TO_WRITE}, row_group_size {max(1, group_rows)}"
    [(rows,)] = connection.execute(f"COPY ({query}) TO {literal(str(path))} ({options})").fetchall()
    cache_parquet_metadata(connection)
    scan = f"read_parquet({path_literal(path)}, hive_partitioning=false)"
    connection.execute(f"CREATE VIEW {name} AS SELECT *, file_row_number AS rowid FROM {scan}")
    return int(rows)


def drop_materialized(connection: DuckDBPyConnection, name: str) -> None:
    """Undoes `materialize`, however far that got."""
    path = _file(connection, name)
    connection.execute(f"DROP {'VIEW' if path.exists() else 'TABLE'} IF EXISTS {name}")
    path.unlink(missing_ok=True)


def _file(connection: DuckDBPyConnection, name: str) -> Path:
    return temporary_folder(connection) / f"{name}.parquet"
