"""Parquet files, and Arrow, Polars and pandas tables. DuckDB scans them where they are."""

from __future__ import annotations

from collections.abc import Iterator, Mapping
from contextlib import contextmanager
from dataclasses import replace
from pathlib import Path
from typing import Any
from uuid import uuid4

import duckdb

from edibatch.data.expression.connection import path_literal
from edibatch.data.sources.conversion import quoted, shortest_float
from edibatch.data.sources.protocol import SAMPLE_ROWS, UNUSABLE, RawColumn, Request, Rows
from edibatch.data.sources.tables import ColumnType, fold
from edibatch.data.sources.values import Cells

_CELL_BYTES = 10
"""A guess at the length of a value's text."""


def read_parquet(path: Path, request: Request) -> Rows:
    relation = f"read_parquet({path_literal(path)}, hive_partitioning=false)"
    try:
        [(count,)] = request.connection.execute(f"SELECT count(*) FROM {relation}").fetchall()
    except duckdb.Error:
        raise request.error("unreadable", "is not a Parquet file, or is damaged", "Export it again.") from None
    return _scan(relation, request, {}, count)


@contextmanager
def read_frame(frame: Any, request: Request) -> Iterator[Rows]:
    name = f"frame_{uuid4().hex[:12]}"
    prepare = {"pandas": _from_pandas, "polars": _from_polars, "pyarrow": _from_arrow}
    library = next((known for kind in type(frame).__mro__ if (known := kind.__module__.split(".")[0]) in prepare), None)
    if library is None or not hasattr(frame, "columns"):
        message = f"a {type(frame).__name__} is not a table"
        raise request.error("unreadable", message, "Give an Arrow table, a Polars or pandas frame, or a list of dicts.")
    request.select([str(column) for column in getattr(frame, "column_names", frame.columns)])
    frame, converted = prepare[library](frame, request)
    request.connection.register(name, frame)
    try:
        yield _scan(name, request, converted, len(frame))
    finally:
        request.connection.unregister(name)


def _zoned(name: str) -> RawColumn:
    """DuckDB forgets a column's zone, and with it the wall time, so the frame's own library writes it as text."""
    return RawColumn(name, "", "timestamp", plain=False)


def _from_arrow(table: Any, request: Request) -> tuple[Any, dict[str, RawColumn]]:
    converted = {}
    for index, field in enumerate(table.schema):
        if getattr(field.type, "tz", None):
            table = table.set_column(index, field.name, table.column(index).cast("string"))
            converted[field.name] = _zoned(field.name)
    return table, converted


def _from_polars(frame: Any, request: Request) -> tuple[Any, dict[str, RawColumn]]:
    zoned = [name for name, kind in frame.schema.items() if getattr(kind, "time_zone", None)]
    return frame.with_columns([frame[name].cast(str) for name in zoned]), {name: _zoned(name) for name in zoned}


def _from_pandas(frame: Any, request: Request) -> tuple[Any, dict[str, RawColumn]]:
    """Columns of Python objects are spelled here too: DuckDB would guess their type from a sample."""
    frame, converted = frame.rename(columns=str), {}
    for name, column in frame.items():
        if fold(name) in request.names and (column.dtype == object or getattr(column.dtype, "tz", None)):
            cells = Cells(decimal_comma=request.decimal == ",")
            values = cells.texts(column.astype(object).where(column.notna(), None).tolist())
            frame[name] = values
            converted[name] = cells.column(name, f"nullif({quoted(name)}, '')")
    return frame, converted


def _scan(relation: str, request: Request, converted: Mapping[str, RawColumn], count: int) -> Rows:
    described = request.connection.execute(f"DESCRIBE SELECT * FROM {relation}").fetchall()
    header = [row[0] for row in described]
    columns = []
    for index in request.select(header):
        name, kind = described[index][:2]
        known = converted.get(name)
        columns.append(replace(known, sql=known.sql or quoted(name)) if known else _column(name, kind))
    if request.sample:
        relation, count = f"(SELECT * FROM {relation} LIMIT {SAMPLE_ROWS})", SAMPLE_ROWS
    blank = " AND ".join(f"{quoted(name)} IS NULL" for name in header)
    return Rows(relation, header, columns, blank=blank, count=count, size=count * len(columns) * _CELL_BYTES)


def _column(name: str, kind: str) -> RawColumn:
    text = f"CAST({quoted(name)} AS VARCHAR)"
    if kind.endswith("]") or kind.startswith(("STRUCT", "MAP", "UNION")):
        return RawColumn(name, f"'{UNUSABLE}' || {text}", has_unusable=True)
    if kind.endswith(("INT", "INTEGER")):
        return RawColumn(name, text, "integer")
    if kind in ("FLOAT", "DOUBLE"):
        return RawColumn(name, shortest_float(text), "decimal", plain=False)
    if kind == "BOOLEAN":
        return RawColumn(name, text, "boolean")
    if kind == "BLOB":
        return RawColumn(name, f"nullif(hex({quoted(name)}), '')")
    checked: tuple[ColumnType, ...] = ("decimal", "date", "timestamp", "time")
    for found in checked:
        if kind.lower().startswith(found):
            return RawColumn(name, text, found, plain=False)
    return RawColumn(name, text, "unknown" if "NULL" in kind else "text")
