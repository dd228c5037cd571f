"""Keeps a query's rows for later queries: a few in memory, and many in a temporary Parquet file.

DuckDB would spill a large table by itself. But while it is at its memory limit it keeps handing pages back to the
system, Python's among them, and faulting those in again slows every stage of a run.
"""

from __future__ import annotations

from pathlib import Path
from typing import TYPE_CHECKING

from edibatch.core.limits import MIB
from edibatch.expression.connection import literal, path_literal, temporary_folder

if TYPE_CHECKING:
    from duckdb import DuckDBPyConnection

MOST_IN_MEMORY = 96 * MIB
"""Of the text of one table."""

# A chunk reads whole row groups, so they are small. The file is read once, so nothing is spent on shrinking it.
_QUICK_TO_WRITE = "compression uncompressed, row_group_size 16384, dictionary_size_limit 0, write_bloom_filter false"


def keep(connection: DuckDBPyConnection, name: str, query: str, size: int) -> int:
    """Makes a relation whose `rowid` counts the rows in order, and says how many. `size` is in bytes of text."""
    if size <= MOST_IN_MEMORY:
        return int(connection.execute(f"CREATE TABLE {name} AS {query}").fetchall()[0][0])
    path = _file(connection, name)
    [(rows,)] = connection.execute(f"COPY ({query}) TO {literal(str(path))} ({_QUICK_TO_WRITE})").fetchall()
    connection.execute("SET GLOBAL parquet_metadata_cache = true")
    scan = f"read_parquet({path_literal(path)}, hive_partitioning=false)"
    connection.execute(f"CREATE VIEW {name} AS SELECT *, file_row_number AS rowid FROM {scan}")
    return int(rows)


def forget(connection: DuckDBPyConnection, name: str) -> None:
    """Undoes `keep`, however far that got."""
    path = _file(connection, name)
    connection.execute(f"DROP {'VIEW' if path.exists() else 'TABLE'} IF EXISTS {name}")
    path.unlink(missing_ok=True)


def _file(connection: DuckDBPyConnection, name: str) -> Path:
    return temporary_folder(connection) / f"{name}.parquet"
