"""DuckDB connections, and how text is quoted for them."""

from __future__ import annotations

import os
import shutil
import tempfile
import threading
import weakref
from functools import cache
from typing import TYPE_CHECKING, Any

if TYPE_CHECKING:
    from duckdb import DuckDBPyConnection

MEMORY_LIMIT = "256MiB"
"""What does not fit is spilled to disk."""

_COMMON: dict[str, Any] = {
    "autoinstall_known_extensions": False,
    "autoload_known_extensions": False,
    "python_enable_replacements": False,
}
_lock = threading.Lock()


def connect() -> DuckDBPyConnection:
    """A private database of bounded memory. Sources can read files through it; compiled expressions never do."""
    import duckdb

    folder = tempfile.mkdtemp(prefix="edibatch-")
    # Each thread needs its own share of the memory limit.
    threads = min(os.cpu_count() or 1, 4)
    connection = duckdb.connect(
        config={**_COMMON, "temp_directory": folder, "memory_limit": MEMORY_LIMIT, "threads": threads}
    )
    connection.execute("SET enable_progress_bar = false")
    weakref.finalize(connection, shutil.rmtree, folder, ignore_errors=True)
    return connection


def ask(sql: str) -> list[tuple[Any, ...]]:
    """Runs a small query, from any thread, on the process's one database that has no access to files."""
    with _lock:
        return _shared().execute(sql).fetchall()


@cache
def _shared() -> DuckDBPyConnection:
    import duckdb

    connection = duckdb.connect(config={**_COMMON, "temp_directory": "", "threads": 1})
    connection.execute("SET enable_progress_bar = false; SET enable_external_access = false")
    return connection


def literal(text: str) -> str:
    """Text as SQL. Queries take literals, since binding a parameter makes DuckDB import pandas if it is installed."""
    quoted = "'" + text.replace("'", "''") + "'"
    return "(" + quoted.replace("\0", "' || chr(0) || '") + ")" if "\0" in text else quoted


def complaint(error: Exception) -> str:
    """The first line of DuckDB's message, without the name of its class."""
    return str(error).partition("\n")[0].split("Error: ", 1)[-1]
