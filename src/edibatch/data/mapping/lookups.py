"""`lookup('source', 'from', 'to', x)`."""

from __future__ import annotations

from collections.abc import Mapping
from dataclasses import replace
from typing import TYPE_CHECKING

from edibatch.core.problems import Problem
from edibatch.data.expression import faults
from edibatch.data.expression.conversions import text
from edibatch.data.expression.values import TEXT, Context, Value, derived
from edibatch.data.mapping.cells import MEANINGS, bad_cell
from edibatch.data.mapping.tables import Loaded, as_number, cell, tidy
from edibatch.data.sources import Column

if TYPE_CHECKING:
    from duckdb import DuckDBPyConnection


class Lookups:
    """Keeps one table, with a row for each key, for each pair of columns that is looked up."""

    def __init__(self, connection: DuckDBPyConnection, tables: Mapping[str, Loaded]) -> None:
        self._connection = connection
        self._tables = tables
        self._made: dict[tuple[str, Column, Column, bool], str] = {}

    def find(self, source: str, key: str, column: str, value: Value, context: Context) -> Value:
        loaded = self._tables[source]
        keys, results = loaded.require(key), loaded.require(column)
        numeric = value.family == "number" or keys.type in ("integer", "decimal")
        table, frame = self._table(source, keys, results, numeric), context.scope.frame
        value = text(value, context)
        sought = context.bind(as_number(tidy(value.sql)) if numeric else tidy(value.sql))
        result, matches = frame.fetch(table, sought, "result"), frame.fetch(table, sought, "matches")
        where = f"{keys.name} of {loaded.table.label}"
        missing = Problem(
            "lookup-no-match", f'{{subject}} "{{value}}" is not in {where}', "Add it, or correct the row."
        )
        repeated = Problem("lookup-ambiguous", f'{{subject}} "{{value}}" is more than once in {where}', "Keep one.")
        fault_sql = faults.together(
            context.fault_if(f"{matches} IS NULL AND {sought} IS NOT NULL", missing, value, value.sql),
            context.fault_if(f"{matches} > 1", repeated, value, value.sql),
            bad_cell(results, frame.fetch(table, sought, "bad_cell"), value, context),
        )
        return replace(
            derived(result, TEXT, value, fault_sql=fault_sql), means=MEANINGS[results.type], clean=loaded.clean
        )

    def _table(self, source: str, keys: Column, results: Column, numeric: bool) -> str:
        if (identity := (source, keys, results, numeric)) not in self._made:
            name = self._made[identity] = f"{self._tables[source].table.sql}_lookup_{len(self._made)}"
            key = as_number(tidy(cell(keys))) if numeric else tidy(cell(keys))
            bad_cells = results.bad_cells.sql if results.bad_cells else "NULL::VARCHAR"
            result = f"CASE WHEN count(*) = 1 THEN min({results.sql}) END"
            self._connection.execute(
                f"CREATE TABLE {name} AS SELECT {key} AS key, {result} AS result, count(*) AS matches,"
                f" min({bad_cells}) AS bad_cell FROM {self._tables[source].table.sql} GROUP BY 1"
            )
        return self._made[identity]

    def digest(self) -> str:
        """Of all that a lookup can give."""
        row = "md5_number_lower(concat(key, chr(1), result, chr(1), matches, chr(1), bad_cell))"
        sums = [
            self._connection.execute(f"SELECT sum({row}) FROM {name}").fetchall()[0][0] for name in self._made.values()
        ]
        return "-".join(f"{total or 0:x}" for total in sums)
