"""The tables that a database port writes: finding them, and making them."""

from __future__ import annotations

from collections.abc import Mapping, Sequence
from typing import Any, NamedTuple

import sqlalchemy as sa
from sqlalchemy.exc import NoSuchTableError

from edibatch.core.problems import Problem
from edibatch.data.extraction import ID_COLUMNS, RowTable, TableShape
from edibatch.transports.protocol import Refused

MARKS = sa.Table(
    "edibatch_delivered",
    sa.MetaData(),
    sa.Column("mark", sa.String(32), primary_key=True),
    sa.Column("document_id", sa.BigInteger, nullable=False),
    sa.Column("delivered_at", sa.DateTime, server_default=sa.func.current_timestamp()),
)

_TYPES: Mapping[str, Any] = {
    "integer": sa.BigInteger,
    # MySQL's NUMERIC has no decimals unless it is given some.
    "decimal": sa.Numeric().with_variant(sa.Numeric(38, 18), "mysql", "mariadb"),
    "boolean": sa.Boolean,
    "date": sa.Date,
    "time": sa.Time,
    "timestamp": sa.DateTime,
}


class Target(NamedTuple):
    """A table of the database, for one of the map's."""

    insert: sa.Insert
    columns: Mapping[str, str]
    """The database's spelling of each column that is written."""

    def parameters(self, table: RowTable) -> list[dict[str, Any]]:
        """Values go as text, which each database reads as its column's type, or refuses."""
        types = table.shape.all_columns
        columns = [_values(table.cells[name], types[name]) for name in self.columns]
        return [dict(zip(self.columns.values(), row, strict=True)) for row in zip(*columns, strict=True)]


def find_target(connection: sa.Connection, shape: TableShape, name: str, *, create: bool) -> Target:
    """Raises Refused if the table, or a column of the map, is not there. The four id columns are optional."""
    schema, _, bare = name.rpartition(".")
    try:
        found = [column["name"] for column in sa.inspect(connection).get_columns(bare, schema or None)]
    except NoSuchTableError:
        if not create:
            remedy = "Make it, name another under the port's `tables`, or give the port `create: true`."
            raise Refused(Problem("missing-table", f"the database has no table {name}", remedy)) from None
        columns = [sa.Column(column, _TYPES.get(type_, sa.Text)) for column, type_ in shape.all_columns.items()]
        sa.Table(bare, sa.MetaData(), *columns, schema=schema or None).create(connection)
        found = list(shape.all_columns)
    spelled = {column.lower(): column for column in found}
    if missing := [column for column in shape.columns if column.lower() not in spelled]:
        message = f"the table {name} has no column {', '.join(missing)}"
        remedy = "Add it, or correct the map. The rows wait, in order, until then."
        raise Refused(Problem("missing-column", message, remedy))
    written = {column: spelled[column.lower()] for column in (*ID_COLUMNS, *shape.columns) if column.lower() in spelled}
    return Target(sa.insert(sa.table(bare, *map(sa.column, written.values()), schema=schema or None)), written)


def _values(cells: Sequence[str], type_: str) -> list[str | int | None]:
    if type_ == "integer":
        return [int(cell) if cell else None for cell in cells]
    if type_ == "boolean":
        return [{"true": "1", "false": "0"}.get(cell) for cell in cells]
    if type_ == "timestamp":
        return [cell.replace("T", " ") or None for cell in cells]
    return [cell or None for cell in cells]
