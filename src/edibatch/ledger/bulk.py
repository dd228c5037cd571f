"""Inserts many rows, given as columns: by COPY on PostgreSQL, and a thousand to a statement on SQLite.

SQLite's `executemany` takes three times as long, which would be a fifth of a large run.
"""

from __future__ import annotations

from collections.abc import Iterator, Mapping, Sequence
from functools import lru_cache
from itertools import repeat
from typing import Any

from sqlalchemy import Connection, Table

from edibatch.core.columns import is_constant
from edibatch.ledger.sql import for_driver, is_counted, next_id

Columns = Mapping[str, Sequence[Any]]

_ROWS_AT_ONCE = (1000, 100, 10, 1)
"""A statement of another length would have to be compiled."""


def add_many(connection: Connection, table: Table, columns: Columns, shared: Mapping[str, Any] | None = None) -> None:
    """All the rows have the `shared` values too. JSON comes as text. No defaults apply."""
    if "id" not in columns and is_counted(table):
        start = next_id(connection, table)
        columns = {"id": range(start, start + _length(columns)), **columns}
    columns, shared = _without_constants(columns, shared or {})
    load(
        connection,
        table,
        {name: for_driver(connection.dialect, table.c[name].type, values) for name, values in columns.items()},
        {name: for_driver(connection.dialect, table.c[name].type, [each])[0] for name, each in shared.items()},
    )


def load(connection: Connection, table: Table, columns: Columns, shared: Mapping[str, Any]) -> None:
    """As `add_many`, for values that are already as the database keeps them."""
    if connection.dialect.name == "postgresql":
        _copy(connection, table, columns, shared)
        return
    for part in _parts(columns):
        _insert(connection, table, *_without_constants(part, shared))


def _length(columns: Columns) -> int:
    return len(next(iter(columns.values())))


def _parts(columns: Columns) -> Iterator[Columns]:
    start = 0
    for size in _ROWS_AT_ONCE:
        while start + size <= _length(columns):
            yield {name: values[start : start + size] for name, values in columns.items()}
            start += size


def _without_constants(columns: Columns, shared: Mapping[str, Any]) -> tuple[Columns, Mapping[str, Any]]:
    """Handing over the values is much of what an insert costs. The first column stays, to count the rows."""
    _, *others = columns
    shared = {**shared, **{name: columns[name][0] for name in others if is_constant(columns[name])}}
    return {name: values for name, values in columns.items() if name not in shared}, shared


def _insert(connection: Connection, table: Table, columns: Columns, shared: Mapping[str, Any]) -> None:
    counting = {
        name: values.start for name, values in columns.items() if isinstance(values, range) and values.step == 1
    }
    listed = {name: values for name, values in columns.items() if name not in counting}
    statement = _statement(table.name, tuple(counting), tuple(shared), tuple(listed), _length(columns))
    values = _row_by_row(list(listed.values())) if listed else ()
    connection.exec_driver_sql(statement, (*counting.values(), *shared.values(), *values))


@lru_cache(maxsize=128)
def _statement(table: str, counting: Sequence[str], shared: Sequence[str], listed: Sequence[str], rows: int) -> str:
    """Each row of values starts with its index, which is added to the columns that count up.

    An error ends the whole transaction, so `or fail` spares SQLite copying pages to undo just this statement.
    """
    picked = [*["? + column1"] * len(counting), *"?" * len(shared), *(f"column{at + 2}" for at in range(len(listed)))]
    values = ", ".join(f"({index}{', ?' * len(listed)})" for index in range(rows))
    names = ", ".join([*counting, *shared, *listed])
    return f"insert or fail into {table} ({names}) select {', '.join(picked)} from (values {values})"


def _copy(connection: Connection, table: Table, columns: Columns, shared: Mapping[str, Any]) -> None:
    statement = f"copy {table.name} ({', '.join([*columns, *shared])}) from stdin"
    driver: Any = connection.connection.driver_connection
    with driver.cursor() as cursor, cursor.copy(statement) as copy:
        for row in zip(*columns.values(), *map(repeat, shared.values()), strict=False):
            copy.write_row(row)


def _row_by_row(columns: Sequence[Sequence[Any]]) -> list[Any]:
    flat: list[Any] = [None] * (len(columns) * len(columns[0]))
    for offset, values in enumerate(columns):
        flat[offset :: len(columns)] = values
    return flat
