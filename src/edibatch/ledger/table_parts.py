"""What the ledger's tables are declared with. Each module that declares some is listed in schema.py."""

from __future__ import annotations

from typing import Any

from sqlalchemy import (
    DDL,
    JSON,
    BigInteger,
    Column,
    Connection,
    Index,
    Integer,
    LargeBinary,
    MetaData,
    Table,
    event,
    text,
)

metadata = MetaData()

Json = JSON(none_as_null=True)
_Id = BigInteger().with_variant(Integer(), "sqlite")


def table(name: str, *parts: Any) -> Table:
    """A table whose `id` the database gives. It never gives one twice."""
    return Table(name, metadata, Column("id", _Id, primary_key=True), *parts, sqlite_autoincrement=True)


def counted_table(name: str, *parts: Any) -> Table:
    """A table whose `id` the writer gives, counting on from `sql.next_id`. Use it for rows inserted in bulk."""
    return Table(name, metadata, Column("id", _Id, primary_key=True, autoincrement=False), *parts)


def compressed_table(name: str) -> Table:
    """A counted table with one column, `content`, which is compressed already. PostgreSQL is told not to try again."""
    made = counted_table(name, required("content", LargeBinary))
    as_it_comes = DDL("alter table %(table)s alter content set storage external")  # type: ignore[no-untyped-call]
    event.listen(made, "after_create", as_it_comes.execute_if(dialect="postgresql"))
    return made


def required(name: str, kind: Any, default: Any = None) -> Column[Any]:
    """A column that is never null. The default is Python's, and is no part of the schema."""
    return Column(name, kind, nullable=False, default=default)


def partial_index(name: str, where: str, *columns: str) -> Index:
    """An index of the rows that meet a condition."""
    index = Index(name, *columns, sqlite_where=text(where))

    # Naming `postgresql_where` imports that dialect and all its drivers' adapters, so it waits until it is needed.
    @event.listens_for(index, "before_create")
    def _for_postgresql(_: Index, connection: Connection, **__: Any) -> None:
        if connection.dialect.name == "postgresql":
            index.dialect_kwargs["postgresql_where"] = text(where)

    return index


def unique_index(name: str, *columns: str, long: str) -> tuple[Index, Index]:
    """A unique index whose last column may be long. PostgreSQL cannot index past 2,700 bytes, so it gets a hash."""
    return (
        Index(name, *columns, long, unique=True).ddl_if("sqlite"),
        Index(f"{name}_hash", *columns, text(f"hashtextextended({long}, 0)"), unique=True).ddl_if("postgresql"),
    )
