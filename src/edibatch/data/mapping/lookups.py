"""The function `lookup`, which finds a row of a source by one column or several."""

from __future__ import annotations

from collections.abc import Mapping, Sequence
from dataclasses import replace
from typing import TYPE_CHECKING

from edibatch.core.problems import Problem
from edibatch.data.expression import faults
from edibatch.data.expression.conversions import text
from edibatch.data.expression.values import TEXT, Context, Value, derived
from edibatch.data.mapping.cells import MEANINGS, bad_cell, unwritable
from edibatch.data.mapping.tables import Loaded, as_number, tidy
from edibatch.data.sources import Column
from edibatch.data.sources.received import SENDER

if TYPE_CHECKING:
    from duckdb import DuckDBPyConnection

_FETCHED = ("result", "matches", "bad_cell")


class Lookups:
    """Keeps one table, with a row for each key, for each way in which a source is looked up."""

    def __init__(self, connection: DuckDBPyConnection, tables: Mapping[str, Loaded]) -> None:
        self._connection = connection
        self._tables = tables
        self._made: dict[tuple[str, Column, tuple[str, ...]], str] = {}

    def find(self, source: str, keys: Sequence[str], column: str, values: Sequence[Value], context: Context) -> Value:
        """The column's cell in the one row whose columns `keys` hold these values."""
        loaded = self._tables[source]
        searched, results = list(map(loaded.require, keys)), loaded.require(column)
        texts = [text(value, context) for value in values]
        theirs, ours = [], []
        for key, value, spelled in zip(searched, values, texts, strict=True):
            numeric = value.family == "number" or key.type in ("integer", "decimal")
            theirs.append(_compared(f"coalesce({loaded.value(key)}, {loaded.bad_text(key)})", numeric=numeric))
            ours.append(_compared(spelled.sql, numeric=numeric))
        table, sought = self._table(source, results, theirs), context.bind(_joined(ours))
        result, matches, bad_text = (context.scope.frame.fetch(table, sought, name) for name in _FETCHED)
        shown = {key.name: each.sql for key, each in zip(searched, texts, strict=True) if key.name != SENDER}
        given = derived(f"concat_ws(', ', {', '.join(shown.values())})", TEXT, *texts)
        where, remedy = f"{', '.join(shown)} of {loaded.table.label}", "Add it, or correct the row."
        keep_one = "Keep one."
        if SENDER in keys:
            where += ", as received from this partner"
            remedy = (
                "Correct the row, or wait for the partner's document. Suspended, test and purged ones do not count."
            )
            keep_one = "Keep one. `edibatch discard KEY --state delivered` takes a received document's rows away."
        missing = Problem("lookup-no-match", f'{{subject}} "{{value}}" is not in {where}', remedy)
        repeated = Problem("lookup-ambiguous", f'{{subject}} "{{value}}" is more than once in {where}', keep_one)
        fault_sql = faults.together(
            context.fault_if(f"{matches} IS NULL AND {sought} IS NOT NULL", missing, given, given.sql),
            context.fault_if(f"{matches} > 1", repeated, given, given.sql),
            bad_cell(results, bad_text, given, context),
        )
        found = derived(result, TEXT, given, fault_sql=fault_sql)
        unwritable_sql = unwritable(loaded, results, found, context)
        return replace(found, means=MEANINGS[results.type], clean=loaded.clean, unwritable_sql=unwritable_sql)

    def _table(self, source: str, results: Column, keys: Sequence[str]) -> str:
        if (identity := (source, results, tuple(keys))) not in self._made:
            loaded = self._tables[source]
            name = self._made[identity] = f"{loaded.table.sql}_lookup_{len(self._made)}"
            result = f"CASE WHEN count(*) = 1 THEN min({loaded.value(results)}) END"
            self._connection.execute(
                f"CREATE TABLE {name} AS SELECT {_joined(keys)} AS key, {result} AS result, count(*) AS matches,"
                f" min({loaded.bad_text(results)}) AS bad_cell FROM {loaded.table.sql} GROUP BY 1"
            )
        return self._made[identity]

    def digest(self) -> str:
        """Of all that a lookup can give."""
        row = "md5_number_lower(concat(key, chr(1), result, chr(1), matches, chr(1), bad_cell))"
        sums = [
            self._connection.execute(f"SELECT sum({row}) FROM {name}").fetchall()[0][0] for name in self._made.values()
        ]
        return "-".join(f"{total or 0:x}" for total in sums)


def _compared(text: str, *, numeric: bool) -> str:
    return as_number(tidy(text)) if numeric else tidy(text)


def _joined(parts: Sequence[str]) -> str:
    """One key of several. It is null only if all are: an empty part matches an empty cell."""
    if len(parts) == 1:
        return parts[0]
    return f"nullif(concat({', chr(1), '.join(parts)}), repeat(chr(1), {len(parts) - 1}))"
