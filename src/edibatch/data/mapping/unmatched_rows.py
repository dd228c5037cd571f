"""Finds the rows of a loop's source that match no parent, and the documents that may be missing them.

A row whose key is a parent's but for leading zeros, case or spaces is charged to that parent. Any other is charged to
the documents of the rows on each side of it, if all its parents are known and the loop does not expect such rows.
"""

from __future__ import annotations

from collections.abc import Iterator, Sequence
from contextlib import suppress
from typing import TYPE_CHECKING

from edibatch.core.problems import ConfigError, Problem
from edibatch.data.expression import faults, parsing
from edibatch.data.expression.compiler import compile_value, compile_where
from edibatch.data.expression.plan import Plan
from edibatch.data.expression.query import select
from edibatch.data.expression.values import NULL, Context, Scope, Site, Value
from edibatch.data.mapping.cells import read_cell
from edibatch.data.mapping.document_rows import DocumentRows
from edibatch.data.mapping.keyless_rows import is_keyless
from edibatch.data.mapping.program import Program
from edibatch.data.mapping.scopes import LoopScope
from edibatch.data.mapping.tables import POSITIONAL, cell
from edibatch.data.mapping.total_rows import ADVICE
from edibatch.data.sources import FILE, ORDINAL, ROW, fold

if TYPE_CHECKING:
    from duckdb import DuckDBPyConnection

_ROWS_NAMED = 10
"""For one document and loop."""
_ROWS_FETCHED = 2500
UNMATCHED_ROW = "unmatched-row"
_REMEDY = f"Correct the row, or add its parent. {ADVICE} If such rows are expected, set `unmatched: ignore`."


def charge_unmatched_rows(connection: DuckDBPyConnection, program: Program, rows: DocumentRows) -> None:
    """Adds their faults to the program."""
    tables: dict[object, str] = {}
    for scope in program.loop_scopes:
        if _may_have_unmatched(scope, rows):
            # Each variant compiles the map's loops again.
            same = (scope.join, scope.loop.place, scope.loop.where, _expects_unmatched(scope))
            if same not in tables:
                tables[same] = f"unmatched_{len(tables)}"
                _Search(connection, rows, scope, tables[same]).run()
            program.charge(scope, tables[same])


def unmatched_rows(connection: DuckDBPyConnection, program: Program) -> Iterator[list[Problem]]:
    """One problem for each key that such rows have, in parts. The last of each file comes first."""
    known = list(program.root.frame.plan.faults)
    for table in program.charges:
        connection.execute(f"SELECT fault FROM {table}_keys ORDER BY {ORDINAL} DESC")
        while part := connection.fetchmany(_ROWS_FETCHED):
            yield [problem for (fault,) in part for problem in faults.extract(fault, known)[1]]


def _may_have_unmatched(scope: LoopScope, rows: DocumentRows) -> bool:
    """A row that another loop takes, or that is a document itself, is not left out."""
    if not scope.join.links or any(link.column in POSITIONAL for link in scope.join.links):
        return False
    joins = {join for join in rows.matchings if join.source == scope.join.source}
    has_keyless = is_keyless(scope.table.table) and all(join.parent for join in joins)
    return bool(has_keyless) or joins <= rows.incomplete


def _expects_unmatched(scope: LoopScope) -> bool:
    if not scope.table.table.is_file:
        return True
    ancestors = list(scope.outward())[1:]
    return any(each.loop.ignores_unmatched for each in scope.outward()) or not all(
        each.table.table.is_file and each.table.table.is_whole for each in ancestors
    )


def _loosely(text: str) -> str:
    """SQL for a key without its spaces, its case and the zeros before its number."""
    bare = rf"regexp_replace(lower({text}), '[\s\p{{Zs}}]', '', 'g')"
    return rf"regexp_replace({bare}, '^0+(.)|^(\D+)0+(\d)', '\1\2\3')"


class _Search:
    """Makes one loop's table, with a row for each document that is charged: its `key`, `faults` and `respelled`.

    A second table, whose name ends in `_keys`, has a `fault` for each key of the rows that were charged.
    """

    def __init__(self, connection: DuckDBPyConnection, rows: DocumentRows, scope: LoopScope, name: str) -> None:
        self._execute = connection.execute
        self._scope, self._name = scope, name
        self._table = scope.table.table
        self._keyless = is_keyless(self._table) or "false"
        self._matching = rows.matchings[scope.join]
        self._columns = [scope.table.require(link.column) for link in scope.join.links]
        matchings = (each for join, each in rows.matchings.items() if join.source == scope.join.source)
        self._matched = " UNION ALL ".join(
            f"SELECT {ORDINAL} AS matched, document FROM {each.table} JOIN ({each.parents}) ON {each.condition}"
            f" WHERE NOT ({self._keyless})"
            for each in matchings
        )

    def run(self) -> None:
        unmatched, respelled = f"{self._name}_rows", f"{self._name}_respelled"
        self._execute(
            f"CREATE TABLE {unmatched} AS FROM {self._table.sql} ANTI JOIN ({self._matched}) ON {ORDINAL} = matched"
        )
        if left_out := _left_out(self._scope, unmatched):
            self._execute(f"DELETE FROM {unmatched} WHERE {ORDINAL} IN ({left_out})")
        self._execute(f"CREATE TABLE {respelled} AS {self._respelled(unmatched)}")
        charges, is_expected = f"FROM {respelled}", _expects_unmatched(self._scope)
        unexpected = f"{unmatched} SEMI JOIN {respelled} USING ({ORDINAL})" if is_expected else unmatched
        fault = self._fault("is in no document", _REMEDY)
        self._execute(
            f"CREATE TABLE {self._name}_keys AS SELECT max({ORDINAL}) AS {ORDINAL},"
            f" arg_max({fault}, {ORDINAL}) AS fault FROM {unexpected} GROUP BY {self._shown}"
        )
        if not is_expected:
            self._execute(f"DELETE FROM {unmatched} WHERE {ORDINAL} IN (SELECT {ORDINAL} FROM {respelled})")
            if self._execute(f"FROM {unmatched} LIMIT 1").fetchall():
                charges += f" UNION ALL {self._neighbours(unmatched)}"
        named = f"array_to_string(arg_min(fault, {ORDINAL}, {_ROWS_NAMED}), '')"
        self._execute(
            f"CREATE TABLE {self._name} AS SELECT document AS key, {named} AS faults, sum(digest) AS respelled"
            f" FROM (SELECT DISTINCT * FROM ({charges})) GROUP BY document"
        )

    def _respelled(self, unmatched: str) -> str:
        values = self._matching.values
        alike = " AND ".join(f"{_loosely(own)} = {_loosely(f'value_{index}')}" for index, own in enumerate(values))
        fault = self._fault("differs from this document's only in leading zeros, case or spaces", "Correct the row.")
        return (
            f"SELECT document, {ORDINAL}, {fault} AS fault, CAST(md5_number({self._shown}) >> 64 AS UBIGINT) AS digest"
            f" FROM {unmatched} JOIN ({self._matching.parents}) ON {alike} WHERE NOT ({self._keyless})"
        )

    def _neighbours(self, unmatched: str) -> str:
        """The first row of each run of unmatched rows. If no row matches at all, every document is charged."""
        fault = self._fault("this document may be missing that row", _REMEDY)
        rows = f"SELECT {ORDINAL}, {fault} AS fault FROM {unmatched}"
        matched = f"{self._name}_matched"
        if not self._execute(f"CREATE TABLE {matched} AS {self._matched}").fetchall()[0][0]:
            first = f"{rows} ORDER BY {ORDINAL} LIMIT 1"
            return f"SELECT document, {ORDINAL}, fault, NULL FROM ({self._matching.parents}), ({first})"
        sides = " UNION ALL ".join(
            f"SELECT matched, min({ORDINAL}) AS {ORDINAL}, arg_min(fault, {ORDINAL}) AS fault FROM ({rows})"
            f" ASOF JOIN {matched} ON {ORDINAL} {side} matched GROUP BY matched"
            for side in "><"
        )
        return f"SELECT document, {ORDINAL}, fault, NULL FROM ({sides}) JOIN {matched} USING (matched)"

    @property
    def _shown(self) -> str:
        key = f"concat_ws('/', {', '.join(map(cell, self._columns))})"
        return f"CASE WHEN {self._keyless} THEN '' ELSE {key} END"

    def _fault(self, consequence: str, remedy: str) -> str:
        assert self._scope.parent
        names = "/".join(column.name for column in self._columns)
        message = (
            f'{names} "{faults.VALUE}" matches no row of {self._scope.parent.table.table.label}, and {consequence}'
        )
        problem = Problem(UNMATCHED_ROW, message, remedy, self._scope.loop.place, self._table.label)
        row = faults.Row(self._table.label, ROW, FILE if self._table.many_files else "NULL")
        return faults.fault_if(self._scope.frame.plan.number(problem), "true", self._shown, row)


def _left_out(scope: LoopScope, table: str) -> str | None:
    """A query for the ordinals of the table's rows that the loop's `where` leaves out, whatever their parent."""
    if where := scope.loop.where:
        alone = _RowAlone(scope)
        with suppress(ConfigError):
            test = compile_where(parsing.parse(where.text), Context(alone, Site(where.place)))
            ending = f"WHERE ({test.sql}) IS NOT TRUE AND {test.fault_sql or 'NULL'} IS NULL"
            return select(alone.frame, alone.frame.identity, lambda _: table, ending)
    return None


class _RowAlone(Scope):
    """A row without a parent. Any name but its own columns and its loop's `values` is a fault."""

    in_loop = True

    def __init__(self, scope: LoopScope) -> None:
        self.frame = Plan().rows("unmatched", ORDINAL)
        self._scope = scope
        self._values = dict(scope.loop.values)

    def resolve(self, name: Sequence[str], context: Context) -> Value:
        whole, table = fold(".".join(name)), self._scope.table
        if whole == "now" and (now := self._scope.built_in(whole)):
            return now
        # Within its own definition, a name means what it would without.
        if code := self._values.pop(whole, None):
            value = compile_value(parsing.parse(code.text), context)
            self._values[whole] = code
            return value
        if column := table.column(".".join(name[1:]) if self._scope.owner_of_source(name) is self._scope else whole):
            return read_cell(table, column, self.frame, context)
        return Value("NULL", NULL, fault_sql="'unknown'")

    def lookup(self, source: str, keys: Sequence[str], column: str, values: Sequence[Value], context: Context) -> Value:
        return self._scope.lookup(source, keys, column, values, context)
