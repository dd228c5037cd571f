"""Rows that a loop reads and that lack their document's key, as in a report that shows an order's number only once.

Its document would go without such a row. So the row suspends the document of the row above it.
"""

from __future__ import annotations

from dataclasses import replace
from typing import TYPE_CHECKING

from edibatch.data.mapping.tables import cell
from edibatch.data.mapping.total_rows import ADVICE, looks_like_total
from edibatch.data.sources import ORDINAL, BadCells, Table

if TYPE_CHECKING:
    from duckdb import DuckDBPyConnection

_CODE = "stray-row"


def with_keyless_rows_flagged(connection: DuckDBPyConnection, table: Table, name: str) -> Table:
    """Where the column is empty, its neighbour's value becomes a bad cell: that is matched, and is a fault."""
    if not table.ordered or not (column := table.column(name)):
        return table
    text = cell(column)
    if not connection.execute(f"SELECT 1 FROM {table.sql} WHERE {text} IS NULL LIMIT 1").fetchall():
        return table
    copy, nearest = f"{table.sql}_{column.sql}", f"{column.sql}_keyless"
    above, below = (
        f"last_value({text} IGNORE NULLS) OVER (ORDER BY {ORDINAL} {direction} ROWS UNBOUNDED PRECEDING)"
        for direction in ("ASC", "DESC")
    )
    connection.execute(
        f"CREATE TABLE {copy} AS SELECT * REPLACE ({text} AS {column.sql}),"
        f" CASE WHEN {text} IS NULL THEN coalesce({above}, {below}) END AS {nearest}"
        f" FROM {table.sql} ORDER BY {ORDINAL}"
    )
    remedy = f"Fill it in. If such rows belong to no document, write `where: {name} is not null`. {ADVICE}"
    bad_cells = BadCells(nearest, _CODE, f"may be missing this row, whose {column.name} is empty", remedy)
    columns = tuple(replace(each, bad_cells=bad_cells) if each is column else each for each in table.columns)
    # A line of totals below a document that has been sent is no change to that document.
    flagged = replace(table, sql=copy, columns=columns)
    return replace(flagged, unhashed_rows=f"({is_keyless(flagged)} AND {looks_like_total(table)})")


def is_keyless(table: Table) -> str | None:
    """SQL that is true for the rows that were flagged, or None if the table has none."""
    flags = [each.bad_cells.sql for each in table.columns if each.bad_cells and each.bad_cells.code == _CODE]
    return f"coalesce({', '.join(flags)}) IS NOT NULL" if flags else None
