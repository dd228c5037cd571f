"""The few things that SQLite and PostgreSQL do differently, or that SQLAlchemy does too slowly for a chunk."""

from __future__ import annotations

import json
from collections.abc import Collection, Mapping, Sequence
from datetime import UTC, datetime, timedelta
from itertools import repeat
from typing import Any, TypeAlias

from sqlalchemy import (
    ARRAY,
    BigInteger,
    ColumnElement,
    Connection,
    Dialect,
    Row,
    Table,
    TypeDecorator,
    any_,
    bindparam,
    func,
    insert,
    literal,
    select,
)

from edibatch.core.columns import is_constant

AnyRow: TypeAlias = Row[*tuple[Any, ...]]

_EPOCH = datetime(1970, 1, 1, tzinfo=UTC)
_MICROSECOND = timedelta(microseconds=1)
_ROWS_PER_STATEMENT = 1000


class Instant(TypeDecorator[datetime]):
    """An aware datetime, kept as microseconds since 1970 so that both stores compare it alike."""

    impl = BigInteger
    cache_ok = True

    def process_bind_param(self, value: datetime | None, dialect: Dialect) -> int | None:
        return None if value is None else (value - _EPOCH) // _MICROSECOND

    def process_result_value(self, value: int | None, dialect: Dialect) -> datetime | None:
        return None if value is None else _EPOCH + value * _MICROSECOND


def among(connection: Connection, column: ColumnElement[Any], values: Collection[Any]) -> ColumnElement[bool]:
    """`column in values`, with one parameter however many values there are."""
    if connection.dialect.name == "postgresql":
        return column == any_(literal(list(values), ARRAY(column.type)))
    return column.in_(select(func.json_each(json.dumps(list(values))).table_valued("value").c.value))


def next_id(connection: Connection, table: Table) -> int:
    """Safe to count on from, because a write transaction is the only one."""
    return int(connection.scalar(select(func.coalesce(func.max(table.c.id), 0) + 1)) or 1)


def add(connection: Connection, table: Table, **values: Any) -> int:
    """Inserts a row and returns its id."""
    new_id: int = connection.execute(insert(table).returning(table.c.id), values).scalar_one()
    return new_id


def find_or_add(connection: Connection, table: Table, **values: Any) -> int:
    query = select(table.c.id).where(*(table.c[name] == bindparam(name) for name in values))
    found: int | None = connection.scalar(query, values)
    return add(connection, table, **values) if found is None else found


def add_many(
    connection: Connection, table: Table, columns: Mapping[str, Sequence[Any]], shared: Mapping[str, Any] | None = None
) -> None:
    """Inserts rows given as columns, which all have the `shared` values too. JSON comes as text. No defaults apply."""
    first, *others = columns
    shared = {**(shared or {}), **{name: columns[name][0] for name in others if is_constant(columns[name])}}
    shared = {name: _for_driver(connection, table, name, [value])[0] for name, value in shared.items()}
    columns = {name: _for_driver(connection, table, name, columns[name]) for name in columns if name not in shared}
    target = f"{table.name} ({', '.join([*columns, *shared])})"
    if connection.dialect.name == "postgresql":
        driver: Any = connection.connection.driver_connection
        with driver.cursor() as cursor, cursor.copy(f"copy {target} from stdin") as copy:
            for row in zip(*columns.values(), *map(repeat, shared.values()), strict=False):
                copy.write_row(row)
        return
    # Binding is most of what an insert costs, so shared values are bound once for many rows.
    width = len(columns)
    flat: list[Any] = [None] * (width * len(columns[first]))
    for offset, values in enumerate(columns.values()):
        flat[offset::width] = values
    picked = ", ".join([*(f"column{number + 1}" for number in range(width)), *"?" * len(shared)])
    one_row = f"({', '.join('?' * width)})"
    step = _ROWS_PER_STATEMENT * width
    for start in range(0, len(flat), step):
        values = flat[start : start + step]
        rows = ", ".join([one_row] * (len(values) // width))
        connection.exec_driver_sql(
            f"insert into {target} select {picked} from (values {rows})", (*shared.values(), *values)
        )


def _for_driver(connection: Connection, table: Table, name: str, values: Sequence[Any]) -> Sequence[Any]:
    kind = table.c[name].type
    if isinstance(kind, Instant):
        converted = {value: kind.process_bind_param(value, connection.dialect) for value in set(values)}
        return list(map(converted.__getitem__, values))
    return values
