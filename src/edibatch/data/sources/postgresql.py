"""PostgreSQL's COPY, which gives a query's rows as CSV many times faster than a cursor."""

from __future__ import annotations

from typing import Any

from edibatch.data.sources.conversion import quoted
from edibatch.data.sources.protocol import SAMPLE_ROWS, RawColumn, Request, Rows
from edibatch.data.sources.tables import ColumnType
from edibatch.data.sources.temp_csv import read_csv

_TYPES: dict[str, ColumnType] = {
    **dict.fromkeys(("int2", "int4", "int8"), "integer"),
    **dict.fromkeys(("numeric", "money", "float4", "float8"), "decimal"),
    **dict.fromkeys(("timestamp", "timestamptz"), "timestamp"),
    **dict.fromkeys(("time", "timetz"), "time"),
    "date": "date",
    "bool": "boolean",
}
_SPELLINGS = {"bpchar": "{}::text", "money": "{}::numeric", "bool": "{}::text", "bytea": "upper(encode({}, 'hex'))"}
"""Casting CHAR to text takes its padding off."""


def copy_out(connection: Any, query: str, request: Request) -> Rows:
    with connection.cursor() as cursor:
        cursor.execute(f"SELECT * FROM ({query}) q LIMIT 0")
        header = [column.name for column in cursor.description]
        kinds = [getattr(connection.adapters.types.get(column.type_code), "name", "") for column in cursor.description]
        # An array's number leads to the type of its items.
        kinds = [
            "" if "[" in column.type_display else kind for column, kind in zip(cursor.description, kinds, strict=True)
        ]
        indexes = request.select(header)
        # The first field says whether the row is blank, and keeps a row of one null from being an empty line.
        fields = ["(q IS NULL)::int" if request.requested.blocks else "0"]
        fields += [_SPELLINGS.get(kinds[index], "{}").format(f"q.{quoted(header[index])}") for index in indexes]
        limit = f"LIMIT {SAMPLE_ROWS}" if request.sample else ""
        path = request.scratch_file()
        command = f"COPY (SELECT {', '.join(fields)} FROM ({query}) q {limit}) TO STDOUT (FORMAT csv)"
        with path.open("wb") as file, cursor.copy(command) as copy:
            file.write(b"rows\n")  # DuckDB takes the first line break for the one that ends rows, even within quotes.
            file.writelines(copy)
        count = cursor.rowcount
    columns = []
    for position, index in enumerate(indexes, 1):
        kind = _TYPES.get(kinds[index], "text")
        columns.append(RawColumn(header[index], f"f{position}", kind, plain=kind in ("text", "integer", "boolean")))
    relation = read_csv([path], len(fields), skip=1)
    return Rows(relation, header, columns, blank="f0 = '1'", count=count, size=path.stat().st_size)
