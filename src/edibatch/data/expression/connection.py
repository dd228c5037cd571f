"""DuckDB connections, every setting that edibatch gives them, and how text is quoted for them."""

from __future__ import annotations

import glob
import os
import threading
from collections.abc import Iterable, Iterator
from contextlib import ExitStack, contextmanager
from functools import cache
from pathlib import Path
from typing import TYPE_CHECKING, Any

from edibatch.core import scratch

if TYPE_CHECKING:
    from duckdb import DuckDBPyConnection

_LOADING_MEMORY = "384MiB"
"""While sources are loaded and sorted. What does not fit is spilled to disk."""
_CHUNK_MEMORY = "640MiB"
"""While chunks are made: clear of what their small queries need."""
_LONG_DOCUMENT_MEMORY = ("1536MiB", "4GiB")
"""A document is put together in memory, so a very long one needs more."""

_UNHELPFUL_OPTIMIZERS = (
    # These two paste a named column's SQL into each of its uses, and the third then takes long to undo that.
    "partial_aggregate_pushdown",
    "projection_pullup",
    "common_subexpressions",
    # These pay only on far more rows than a chunk has.
    "compressed_materialization",
    "projection_placement",
    "distinct_aggregate_rewrite",
)
_COMMON: dict[str, Any] = {
    "autoinstall_known_extensions": False,
    "autoload_known_extensions": False,
    "python_enable_replacements": False,
}
_lock = threading.Lock()


@contextmanager
def connected() -> Iterator[DuckDBPyConnection]:
    """A private database of bounded memory. Sources can read files through it; compiled expressions never do."""
    import duckdb

    # Each thread needs its own share of the memory limit.
    config = {**_COMMON, "memory_limit": _LOADING_MEMORY, "threads": min(os.cpu_count() or 1, 4)}
    with (
        scratch.temporary_folder() as folder,
        duckdb.connect(config=config | {"temp_directory": str(folder)}) as connection,
    ):
        connection.execute("SET enable_progress_bar = false")
        yield connection


def temporary_folder(connection: DuckDBPyConnection) -> Path:
    return Path(connection.execute("SELECT current_setting('temp_directory')").fetchall()[0][0])


def ask(sql: str) -> list[tuple[Any, ...]]:
    """Runs a small query, from any thread, on the process's one database that has no access to files."""
    with _lock:
        return _shared().execute(sql).fetchall()


@cache
def _shared() -> DuckDBPyConnection:
    import duckdb

    connection = duckdb.connect(config={**_COMMON, "temp_directory": "", "threads": 1})
    connection.execute("SET enable_progress_bar = false; SET enable_external_access = false")
    tune(connection)
    return connection


def tune(connection: DuckDBPyConnection) -> None:
    """For compiled queries, which already name whatever they use twice."""
    known = {name for (name,) in connection.execute("SELECT name FROM duckdb_optimizers()").fetchall()}
    connection.execute(f"SET disabled_optimizers = '{','.join(known.intersection(_UNHELPFUL_OPTIMIZERS))}'")


@contextmanager
def loading_sources(connection: DuckDBPyConnection, timezone: str) -> Iterator[None]:
    """Rows keep their order, and instants are shown in the workspace's zone. The earlier settings are put back."""
    with ExitStack() as stack:
        for name, value in {"preserve_insertion_order": "true", "TimeZone": timezone}.items():
            earlier = connection.execute(f"SELECT current_setting('{name}')::VARCHAR").fetchall()[0][0]
            if earlier != value:
                connection.execute(f"SET {name} = {literal(value)}")
                stack.callback(connection.execute, f"SET {name} = {literal(earlier)}")
        yield


def cache_parquet_metadata(connection: DuckDBPyConnection) -> None:
    connection.execute("SET GLOBAL parquet_metadata_cache = true")


def prepare_for_chunks(connection: DuckDBPyConnection) -> None:
    """A chunk is too small to share among threads. The memory limit is raised, unless spilled rows would fill it."""
    connection.execute("SET threads = 1")
    if not connection.execute("SELECT sum(temporary_storage_bytes) FROM duckdb_memory()").fetchall()[0][0]:
        connection.execute(f"SET memory_limit = '{_CHUNK_MEMORY}'")


def fetch_with_room(connection: DuckDBPyConnection, query: str) -> list[tuple[Any, ...]]:
    """A query's rows, from any thread. If it runs out of memory, it is run again with more."""
    import duckdb

    with connection.cursor() as cursor:
        for limit in _LONG_DOCUMENT_MEMORY:
            try:
                return cursor.execute(query).fetchall()
            except duckdb.OutOfMemoryException:
                cursor.execute(f"SET memory_limit = '{limit}'")
        return cursor.execute(query).fetchall()


def literal(text: str) -> str:
    """Text as SQL. Queries take literals, since binding a parameter makes DuckDB import pandas if it is installed."""
    return "'" + text.replace("'", "''") + "'"


def path_literal(path: Path) -> str:
    """For reading, where DuckDB takes every path for a pattern."""
    return literal(glob.escape(str(path)))


def concat(parts: Iterable[str | None]) -> str:
    """Neighbouring literals become one, since each argument costs a pass over the rows."""
    merged: list[str] = []
    for part in filter(None, parts):
        if merged and part[0] == part[-1] == merged[-1][0] == merged[-1][-1] == "'":
            merged[-1] = merged[-1][:-1] + part[1:]
        elif part != "NULL":
            merged.append(part)
    return f"concat({', '.join(merged)})" if merged else "''"


def is_out_of_room(error: Exception) -> bool:
    """Whether DuckDB failed for lack of space in the temporary folder. It stops spilling just before it is full."""
    return scratch.is_out_of_room(error) or "max_temp_directory_size" in str(error)


def complaint(error: Exception) -> str:
    """The first line of DuckDB's message, without the name of its class."""
    return str(error).partition("\n")[0].split("Error: ", 1)[-1]
