"""Refuses a document whose nested matches multiply its rows past the limit, by counting them before they are joined."""

from __future__ import annotations

from typing import TYPE_CHECKING

from edibatch.core import limits
from edibatch.core.problems import Problem
from edibatch.data.expression import faults
from edibatch.data.expression.plan import Frame
from edibatch.data.expression.query import select
from edibatch.data.mapping.program import Program
from edibatch.data.mapping.scopes import LoopScope

if TYPE_CHECKING:
    from duckdb import DuckDBPyConnection


def refuse_multiplied_rows(connection: DuckDBPyConnection, program: Program) -> None:
    """Such a document gets a fault, and the loop gets no rows for it."""
    most_rows: dict[Frame, int] = {program.root.records: program.root.table.table.rows}
    refusals: dict[Frame, str] = {}
    for scope in program.loop_scopes:
        assert scope.parent
        if (rows := scope.records) not in most_rows:
            is_nested = scope.parent is not scope.top
            most_rows[rows] = scope.table.table.rows * (most_rows[scope.parent.records] if is_nested else 1)
            if is_nested and most_rows[rows] > limits.LOOP_ROWS:
                name = f"multiplied_{len(most_rows)}"
                most_rows[rows] = most_rows[scope.parent.records] * _count_by_key(connection, scope, f"{name}_counts")
                if most_rows[rows] > limits.LOOP_ROWS and _find_documents(connection, program, scope, name):
                    refusals[rows] = name
                    _take_no_rows(program, scope, name)
        if rows in refusals:
            program.charge(scope, refusals[rows])


def _count_by_key(connection: DuckDBPyConnection, scope: LoopScope, name: str) -> int:
    """Makes a table of how many rows each parent would get, and returns the most."""
    key = _joined([scope.frame.plan.columns[own].sql for own, _ in scope.records.match])
    connection.execute(
        f"CREATE TABLE {name} AS SELECT {key} AS key, count(*) AS matches FROM {scope.table.table.sql} GROUP BY 1"
    )
    return int(connection.execute(f"SELECT max(matches) FROM {name}").fetchall()[0][0])


def _find_documents(connection: DuckDBPyConnection, program: Program, scope: LoopScope, name: str) -> bool:
    """Makes the table of their faults, and says whether it has any."""
    assert scope.parent and scope.top.row
    parent, top = scope.parent.frame, scope.top.frame
    matches = parent.fetch(f"{name}_counts", _joined([theirs for _, theirs in scope.records.match]), "matches")
    total = top.rollup(parent, f"sum({matches})")
    problem = Problem(
        "too-large",
        f"the loop over {scope.table.table.label} has {faults.VALUE} rows, past the limit of {limits.LOOP_ROWS:,}",
        "Many parents match the same rows. Add the columns that tell them apart to `match`, or split the document.",
        scope.loop.place,
        scope.top.row.source,
    )
    fault = faults.fault_if(top.plan.number(problem), "true", f"format('{{:,}}', {total}::BIGINT)", scope.top.row)
    outputs = [f"{program.key} AS key", f"{fault} AS faults", "0 AS respelled"]
    query = select(
        top, outputs, lambda join: program.tables[join.source].table.sql, f"WHERE {total} > {limits.LOOP_ROWS}"
    )
    return bool(connection.execute(f"CREATE TABLE {name} AS {query}").fetchall()[0][0])


def _take_no_rows(program: Program, scope: LoopScope, table: str) -> None:
    assert scope.parent
    refused = scope.top.frame.fetch(table, program.key, "faults")
    scope.records.match = [
        (own, scope.parent.frame.bind(f"CASE WHEN {refused} IS NULL THEN {theirs} END"))
        for own, theirs in scope.records.match
    ]


def _joined(values: list[str]) -> str:
    return " || chr(1) || ".join(values)
