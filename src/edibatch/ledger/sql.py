"""The few things that SQLite and PostgreSQL do differently, or that SQLAlchemy does too slowly."""

from __future__ import annotations

import json
from collections.abc import Collection, Iterator, Mapping, Sequence
from datetime import UTC, datetime, timedelta
from functools import cache, lru_cache
from typing import Any, TypeAlias

from sqlalchemy import (
    BigInteger,
    ColumnElement,
    Connection,
    Dialect,
    Executable,
    Integer,
    LargeBinary,
    Row,
    Select,
    Table,
    TypeDecorator,
    bindparam,
    cast,
    func,
    insert,
    select,
    types,
)
from sqlalchemy.ext.compiler import compiles
from sqlalchemy.sql.compiler import SQLCompiler
from sqlalchemy.sql.functions import FunctionElement
from sqlalchemy.types import TypeEngine

from edibatch.core.documents import ELEMENT

AnyRow: TypeAlias = Row[*tuple[Any, ...]]

_EPOCH = datetime(1970, 1, 1, tzinfo=UTC)
_MICROSECOND = timedelta(microseconds=1)
_ROWS_PER_PAGE = 10_000
_BODIES_PER_PAGE = 10


class Instant(TypeDecorator[datetime]):
    """An aware datetime, kept as microseconds since 1970 so that both stores compare it alike."""

    impl = BigInteger
    cache_ok = True

    def process_bind_param(self, value: datetime | None, dialect: Dialect) -> int | None:
        return None if value is None else (value - _EPOCH) // _MICROSECOND

    def process_result_value(self, value: int | None, dialect: Dialect) -> datetime | None:
        return None if value is None else _EPOCH + value * _MICROSECOND


class Text(TypeDecorator[str]):
    """Any text at all, in the same order on both stores whatever the server's locale."""

    impl = types.Text().with_variant(types.Text(collation="C"), "postgresql")
    cache_ok = True

    def process_bind_param(self, value: str | None, dialect: Dialect) -> str | None:
        return value and _storable(value)


def among(column: ColumnElement[Any], values: Collection[Any]) -> ColumnElement[bool]:
    """`column in values`, with one parameter however many values there are."""
    return _Among(column, bindparam(None, list(values), _JsonList(column.type))).as_comparison(1, 2)


def among_parameter(column: ColumnElement[Any], name: str) -> ColumnElement[bool]:
    """As `among`, for a statement that is built once. Building one takes longer than running it."""
    return _Among(column, bindparam(name, type_=_JsonList(column.type))).as_comparison(1, 2)


class _JsonList(TypeDecorator[Collection[Any]]):
    impl = types.Text
    cache_ok = True

    def __init__(self, of: TypeEngine[Any]) -> None:
        super().__init__()
        self.of = of

    def process_bind_param(self, value: Collection[Any] | None, dialect: Dialect) -> str:
        return json.dumps(for_driver(dialect, self.of, list(value or ())))


class _Among(FunctionElement[bool]):
    inherit_cache = True


@compiles(_Among)
def _among_sql(element: _Among, compiler: SQLCompiler, **options: Any) -> str:
    column, listed = (compiler.process(each, **options) for each in element.clauses)
    if compiler.dialect.name != "postgresql":
        return f"({column} in (select value from json_each({listed})))"
    kind = "bigint" if isinstance(element.clauses.clauses[0].type, Integer) else "text"
    # As a subquery, because the planner answers a long array that it can see by reading the whole table.
    return f"({column} = any(array(select json_array_elements_text(({listed})::json)::{kind})))"


def read_columns(
    connection: Connection, query: Select[*tuple[Any, ...]], parameters: Mapping[str, Any] | None = None
) -> list[list[Any]]:
    """A query's result as columns, in no certain order of rows. They come as one row, since each row costs a call.

    The values are whole numbers, or text without reserved characters, and are never null.
    """
    texts = connection.execute(_as_one_row(query), parameters).one()
    return [
        [] if text is None else text.split(ELEMENT) if _is_text(column) else json.loads(f"[{text}]")
        for column, text in zip(query.selected_columns, texts, strict=True)
    ]


@lru_cache(maxsize=4)
def _as_one_row(query: Select[*tuple[Any, ...]]) -> Select[*tuple[Any, ...]]:
    columns = query.subquery().c
    return select(*(func.aggregate_strings(cast(c, types.Text), ELEMENT if _is_text(c) else ",") for c in columns))


def _is_text(column: ColumnElement[Any]) -> bool:
    return isinstance(column.type, Text)


def pages(connection: Connection, query: Select[*tuple[Any, ...]], table: Table) -> Iterator[Sequence[AnyRow]]:
    """A whole table in order of id, which is the query's first column, a little at a time."""
    has_bodies = any(isinstance(column.type, LargeBinary) for column in table.c)
    query = query.where(table.c.id > bindparam("after")).order_by(table.c.id)
    query, after = query.limit(_BODIES_PER_PAGE if has_bodies else _ROWS_PER_PAGE), -1
    while page := connection.execute(query, {"after": after}).all():
        yield page
        after = page[-1][0]


def next_id(connection: Connection, table: Table) -> int:
    """Safe to count on from, because a write transaction is the only one."""
    assert is_counted(table), f"a sequence gives the ids of {table.name}"
    return int(connection.scalar(_counting_on(table)))


def add(connection: Connection, table: Table, **values: Any) -> int:
    """Inserts a row and returns its id."""
    if "id" not in values and is_counted(table):
        values["id"] = next_id(connection, table)
    new_id: int = connection.execute(_adding(table), values).scalar_one()
    return new_id


def find_or_add(connection: Connection, table: Table, **values: Any) -> int:
    found: int | None = connection.scalar(_finding(table, *values), values)
    return add(connection, table, **values) if found is None else found


@cache
def _adding(table: Table) -> Executable:
    return insert(table).returning(table.c.id)


@cache
def _finding(table: Table, *names: str) -> Executable:
    return select(table.c.id).where(*(table.c[name] == bindparam(name) for name in names))


@cache
def _counting_on(table: Table) -> Executable:
    return select(func.coalesce(func.max(table.c.id), 0) + 1)


def is_counted(table: Table) -> bool:
    return table.c.id.autoincrement is False


def for_driver(dialect: Dialect, kind: TypeEngine[Any], values: Sequence[Any]) -> Sequence[Any]:
    if isinstance(kind, Text) and _storable(whole := "".join(filter(None, values))) == whole:
        return values
    if isinstance(kind, Instant | Text):
        converted = {value: kind.process_bind_param(value, dialect) for value in set(values)}
        return list(map(converted.__getitem__, values))
    return values


def _storable(text: str) -> str:
    """PostgreSQL takes no NUL, and neither store takes the surrogates that stand for a file name's stray bytes."""
    return (text if text.isascii() else text.encode(errors="backslashreplace").decode()).replace("\0", r"\x00")
