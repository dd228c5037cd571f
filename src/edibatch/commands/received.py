"""What partners sent, for programs: a received table, and a received file."""

from __future__ import annotations

from collections.abc import Sequence
from typing import TYPE_CHECKING

from edibatch.commands.context import Context
from edibatch.config.received_sources import received_table
from edibatch.core.problems import Problem, UsageError
from edibatch.data.sources import ColumnType
from edibatch.ledger.received.source import snapshot
from edibatch.reports.interchanges import File
from edibatch.reports.received.trace import received_file
from edibatch.transports.settings import Extra

if TYPE_CHECKING:
    import pyarrow

_DIGITS = 38


def download_received(context: Context, document_id: int) -> File:
    """The file that a document came in, as it came. Who took it is recorded in the audit trail."""
    with context.runtime.ledger().read() as connection:
        file = received_file(connection, document_id)
    context.record("download", f"the received file {file.name}")
    return file


def arrow_table(context: Context, name: str) -> pyarrow.Table:
    """All rows of one of the inbound maps' tables, but for those of test documents."""
    if missing := Extra("arrow", ("pyarrow",)).missing():
        raise UsageError(*missing)
    import pyarrow

    try:
        table = received_table(name, context.runtime.configuration().inbound_maps)
    except LookupError as error:
        raise UsageError(Problem("not-found", f"no inbound map has a table named {name}", str(error))) from None
    types = dict(table.columns)
    parts: dict[str, list[pyarrow.Array]] = {column: [] for column in types}
    with snapshot(context.runtime.ledger()) as received:
        for part in received.tables(table.maps, table.name):
            types |= {column: type_ for column, type_ in part.shape.columns.items() if column in types}
            for column, arrays in parts.items():
                cells = part.cells.get(column) or [""] * len(part)
                arrays.append(pyarrow.array([cell or None for cell in cells], pyarrow.string()))
    return pyarrow.table({column: _typed(arrays, types[column]) for column, arrays in parts.items()})


def _typed(arrays: Sequence[pyarrow.Array], type_: ColumnType) -> pyarrow.ChunkedArray:
    """Casts a column to its type. It stays text if an earlier form of the map filled it with what does not fit."""
    import pyarrow
    from pyarrow import compute

    texts = pyarrow.chunked_array(arrays, pyarrow.string())
    try:
        if type_ == "decimal":
            fractions = compute.replace_substring_regex(texts, r"^[^.]*\.?", "")
            return texts.cast(pyarrow.decimal128(_DIGITS, compute.max(compute.utf8_length(fractions)).as_py() or 0))
        if type_ == "time":
            return compute.binary_join_element_wise("2000-01-01T", texts, "").cast("timestamp[us]").cast("time64[us]")
        names = {"integer": "int64", "boolean": "bool", "date": "date32", "timestamp": "timestamp[us]"}
        return texts.cast(names.get(type_, "string"))
    except pyarrow.ArrowInvalid:
        return texts
