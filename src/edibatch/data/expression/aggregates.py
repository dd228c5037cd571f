"""Aggregates: over a group's rows in a placeholder, and over a loop's passes in its totals."""

from __future__ import annotations

from collections.abc import Sequence
from dataclasses import dataclass, replace
from typing import Any

from edibatch.core.problems import Problem
from edibatch.data.expression import arithmetic, duckdb_functions, faults
from edibatch.data.expression.conversions import number, sort_keys, text, typed
from edibatch.data.expression.parsing import function_name, walk
from edibatch.data.expression.values import NUMBER, TEXT, Context, Rows, Value, derived, mistake, unwritable_parts

_COUNTS = frozenset({"count", "count_star", "count_if", "countif"})
_JOINS = frozenset({"string_agg", "listagg", "group_concat"})
_PICKS = frozenset({"first", "last", "any_value", "arg_min", "arg_max", "min_by", "max_by", "mode"})
_ORDERED = _JOINS | _PICKS | {"list", "array_agg"}
NAMES = _COUNTS | _ORDERED | {"sum", "avg", "min", "max", "hash_total", "bool_and", "bool_or"}

_NULL_IN_SUM = Problem(
    "missing-value", "{column} is empty, and cannot be added up", "Fill it in, or write sum(coalesce(x, 0)) in the map."
)


def holds_aggregate(node: dict[str, Any]) -> bool:
    return any(function_name(each) in NAMES for each in walk(node))


@dataclass(frozen=True, slots=True)
class Aggregate:
    """One call, whose parts are compiled in `inner`, the context of the rows."""

    name: str
    arguments: Sequence[Value]
    distinct: bool
    condition: str
    order: str
    fault_sql: str | None
    """The faults of its condition and its order."""
    rows: Rows
    inner: Context
    outer: Context

    def compile(self) -> Value:
        if self.name not in ("sum", "avg", "min", "max", "hash_total"):
            return self._native()
        if len(self.arguments) != 1:
            raise mistake(f"{self.name} takes one argument")
        value = self.arguments[0]
        if self.name == "sum":
            value = number(value, self.inner)
            fault_sql = self.inner.fault_if(self.inner.absent(value), _NULL_IN_SUM, value)
            return self._sum(derived(value.sql, NUMBER, value, fault_sql=fault_sql))
        if self.name == "avg":
            value = number(value, self.inner)
            count = self._result(f"count({self._distinct}{value.sql})", "BIGINT")
            return arithmetic.calculate(
                "/", self._sum(value), replace(count, sql=f"nullif({count.sql}, 0)"), self.outer
            )
        return self._hash_total(value) if self.name == "hash_total" else self._extreme(value)

    @property
    def _distinct(self) -> str:
        return "DISTINCT " if self.distinct else ""

    def _sum(self, value: Value) -> Value:
        total = self._result(f"sum({self._distinct}{value.sql})", NUMBER, value)
        return replace(total, sql=self.outer.bind(f"coalesce({total.sql}, 0)"), nullable=False)

    def _hash_total(self, value: Value) -> Value:
        """X12's: signs and points are dropped, and the rightmost ten digits of the sum are kept."""
        written, checked = text(value, self.inner), number(value, self.inner)
        digits = f"TRY_CAST(right(regexp_replace({written.sql}, '[^0-9]', '', 'g'), 10) AS BIGINT)"
        total = self._result(f"sum({self._distinct}{digits})", "BIGINT", checked)
        return replace(total, sql=f"CAST(coalesce({total.sql}, 0) % {10**10} AS BIGINT)")

    def _extreme(self, value: Value) -> Value:
        if value.type == TEXT:
            key = f"CASE WHEN {value.sql} IS NOT NULL THEN row({', '.join(sort_keys(value))}) END"
            call = f"arg_{self.name}({value.sql}, {key})"
        else:
            call = f"{self.name}({value.sql})"
        return replace(self._result(call, value.type, value), means=value.means, clean=value.clean)

    def _native(self) -> Value:
        arguments = list(self.arguments)
        if self.name in _JOINS:
            arguments = [text(each, self.inner) for each in arguments]
        elif self.name != "count":
            kept = self.name in _PICKS
            arguments[kept:] = [typed(each, self.inner) for each in arguments[kept:]]
        order = ""
        if self.name in _ORDERED and arguments:
            order = f" ORDER BY {duckdb_functions.parameter(0) if self.distinct else self.order + self.rows.order}"
        listed = ", ".join(map(duckdb_functions.parameter, range(len(arguments))))
        type = duckdb_functions.result_type(f"{self.name}({listed})", arguments)
        call = duckdb_functions.fill(f"{self.name}({self._distinct}{listed}{order})", [each.sql for each in arguments])
        result = self._result(call, type, *arguments)
        if self.name in _COUNTS:
            return replace(result, sql=f"CAST(coalesce({result.sql}, 0) AS BIGINT)", type="BIGINT", nullable=False)
        return replace(result, means=arguments[0].means) if self.name in _PICKS else result

    def _result(self, call: str, type: str, *parts: Value) -> Value:
        fault_sql = faults.together(*(part.fault_sql for part in parts))
        fault_sql = faults.together(
            faults.only_if(self.condition, fault_sql) if self.condition else fault_sql, self.fault_sql
        )
        gathered = self.rows.rollup(f"string_agg({fault_sql}, '')", "") if fault_sql else None
        name = next((part.name for part in parts if part.name), None)
        unwritable = unwritable_parts(type, parts)
        unwritable = unwritable and self.rows.rollup(f"min({unwritable})", self.condition)
        return Value(self.rows.rollup(call, self.condition), type, gathered, name=name, unwritable_sql=unwritable)
