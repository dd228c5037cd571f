"""Compares values, converting them as their types demand."""

from __future__ import annotations

import re
from collections.abc import Sequence
from dataclasses import replace

from edibatch.core.problems import Problem
from edibatch.data.expression import duckdb_functions
from edibatch.data.expression.conversions import boolean, moment, number, text, typed
from edibatch.data.expression.values import BOOLEAN, INTEGERS, NULL, NUMBER, Context, Value, derived, mistake

OPERATORS = {
    "COMPARE_EQUAL": "=",
    "COMPARE_NOTEQUAL": "<>",
    "COMPARE_LESSTHAN": "<",
    "COMPARE_GREATERTHAN": ">",
    "COMPARE_LESSTHANOREQUALTO": "<=",
    "COMPARE_GREATERTHANOREQUALTO": ">=",
    "COMPARE_DISTINCT_FROM": "IS DISTINCT FROM",
    "COMPARE_NOT_DISTINCT_FROM": "IS NOT DISTINCT FROM",
    "COMPARE_IN": "IN",
    "COMPARE_NOT_IN": "NOT IN",
    "COMPARE_BETWEEN": "BETWEEN",
}
"""By the type of their node in the parse tree."""
_ORDERING = ("<", ">", "<=", ">=", "BETWEEN")
_EXCLUDING = ("<>", "NOT IN")

_UNDECIDED = Problem(
    "missing-value",
    "{column} is empty, so `where` cannot tell whether the row is wanted",
    "Fill it in, or say in `where` what an empty cell means, with `is null` or coalesce.",
)


def compare(operator: str, operands: Sequence[Value], context: Context) -> Value:
    ordering = operator in _ORDERING
    if ordering and not context.scope.strict and all(each.family == "text" for each in operands):
        result = _order_texts(operator, operands, context)
    else:
        result = _compare(operator, comparable(operands, context), context)
    if operator in _EXCLUDING or (ordering and context.scope.in_loop):
        return undecided_if_null(result, operands, context)
    return result


def undecided_if_null(test: Value, operands: Sequence[Value], context: Context) -> Value:
    """A test that, as a `where`, would leave out a row that may be wanted if it took null for false."""
    if not (nullable := [each for each in operands if each.nullable]):
        return test
    blamed = next((each for each in nullable if each.name), nullable[0])
    if len(nullable) > 1:
        blamed = replace(blamed, name=" or ".join(dict.fromkeys(each.name for each in nullable if each.name)))
    return replace(test, undecided_sql=context.fault_if(context.absent(test), _UNDECIDED, blamed))


def _compare(operator: str, values: Sequence[Value], context: Context) -> Value:
    template = _template(operator, list(map(duckdb_functions.parameter, range(len(values)))))
    types = {value.type for value in values} - {NULL}
    if len(types) > 1 and not types <= INTEGERS:
        return duckdb_functions.apply("the comparison", template, values, context)
    return derived(duckdb_functions.fill(template, [value.sql for value in values]), BOOLEAN, *values)


def _template(operator: str, operands: Sequence[str]) -> str:
    first, *rest = operands
    if operator == "BETWEEN":
        return f"({first} BETWEEN {rest[0]} AND {rest[1]})"
    return f"({first} {operator} ({', '.join(rest)}))"


def _order_texts(operator: str, values: Sequence[Value], context: Context) -> Value:
    """As text, 9 would come after 10, and 12/31/2026 before any ISO date."""
    constants = [str(each.constant) for each in values if each.constant is not None]
    if constants and all(re.fullmatch(r"\d{4}-\d\d-\d\d", each) for each in constants):
        return _compare(operator, [moment(each, context) for each in values], context)
    as_text = _compare(operator, values, context)
    if constants:
        return as_text
    numbers = [context.bind(f"TRY_CAST({each.sql} AS {NUMBER})") for each in values]
    return replace(as_text, sql=f"coalesce({_template(operator, numbers)}, {as_text.sql})")


def comparable(values: Sequence[Value], context: Context) -> list[Value]:
    """The values, converted to types that can be compared."""
    families = {value.family for value in values}
    if {"text", "number"} <= families:
        if context.scope.strict:
            name = next((value.name for value in values if value.name), "a value")
            remedy = "Put the number in quotes, as in type = '850', or read the text as a number with num(x)."
            raise mistake(f"the comparison of {name} mixes text with a number", remedy)
        if not all(_may_be_number(value) for value in values):
            return [text(value, context) for value in values]
    if all(value.type in INTEGERS for value in values):
        return list(values)
    if "number" in families:
        return [number(value, context) for value in values]
    if "boolean" in families:
        return [boolean(value, context) for value in values]
    if "date" in families and not any("TIME" in (value.type, value.means) for value in values):
        return [moment(value, context) for value in values]
    return [typed(value, context) for value in values]


def _may_be_number(value: Value) -> bool:
    return not isinstance(value.constant, str) or value.constant.strip().lstrip("+-").replace(".", "", 1).isdecimal()
