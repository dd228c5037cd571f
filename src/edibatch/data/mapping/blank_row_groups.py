"""`separated_by: blank_row`, which matches the nth run of a source's rows with the nth row of its parent's source."""

from __future__ import annotations

from dataclasses import replace
from typing import TYPE_CHECKING

from edibatch.core.problems import InputError, Problem
from edibatch.data.mapping.tables import INDEX
from edibatch.data.sources import BLANKS, BLOCK, ORDINAL, Table

if TYPE_CHECKING:
    from duckdb import DuckDBPyConnection


def indexed(connection: DuckDBPyConnection, parent: Table) -> Table:
    """A copy of the table with INDEX."""
    copy = f"{parent.sql}_indexed"
    index = f"row_number() OVER (ORDER BY {ORDINAL}) AS {INDEX}"
    connection.execute(f"CREATE TABLE {copy} AS SELECT *, {index} FROM {parent.sql} ORDER BY {ORDINAL}")
    return replace(parent, sql=copy)


def in_runs(connection: DuckDBPyConnection, children: Table, parent: Table, place: str) -> Table:
    """The children with a BLOCK for each parent. If the counts differ, any child might get the wrong one."""
    query = f"SELECT max({BLOCK}), max({BLANKS}) FROM {children.sql}"
    runs, blanks_before_last = connection.execute(query).fetchall()[0]
    if not children.rows or runs == parent.rows:
        return children
    # Some parents have no children, so each blank row counts. Only the last may be missing.
    if parent.rows != max(children.blanks, blanks_before_last + 1):
        message = f"has {runs} runs of rows and {children.blanks} blank rows, but {parent.label} has {parent.rows} rows"
        remedy = "End each parent's rows with one blank row."
        raise InputError(Problem("separation-mismatch", message, remedy, place, children.label))
    view = f"{children.sql}_runs"
    connection.execute(f"CREATE VIEW {view} AS SELECT * REPLACE ({BLANKS} + 1 AS {BLOCK}) FROM {children.sql}")
    return replace(children, sql=view)
