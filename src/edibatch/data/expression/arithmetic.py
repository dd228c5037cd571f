"""Decimal arithmetic with 20 digits before the point and 18 after it, rounding half away from zero.

DuckDB's own operators will not do: `/` gives a float, and `*` overflows once the scales add up.
"""

from __future__ import annotations

from dataclasses import replace
from decimal import Decimal

from edibatch.core.problems import Problem
from edibatch.data.expression import faults
from edibatch.data.expression.conversions import CORRECT, OVERFLOW, number, where_plain
from edibatch.data.expression.values import INTEGERS, NUMBER, PLACES, TEXT, Context, Value, derived

OPERATORS = frozenset({"+", "-", "*", "/", "//", "%"})

_DIVISION_BY_ZERO = Problem("division-by-zero", "{subject} is divided by zero", CORRECT)
_STEP = 6
"""Long division finds this many digits at a time."""


def calculate(operator: str, left: Value, right: Value, context: Context) -> Value:
    whole = [(each.means or each.type) in INTEGERS for each in (left, right)]
    left, right = number(left, context), number(right, context)
    a, b = context.bind(left.sql), context.bind(right.sql)
    if operator == "*":
        sql = _product(b, a, True, context) if whole[1] else _product(a, b, whole[0], context)
    elif operator == "/":
        sql = _quotient(a, b, context)
    elif operator == "//":
        sql = _quotient(context.bind(f"TRY({a} - {a} % {b})"), b, context)
    else:
        sql = f"{a} {operator} {b}"
    result = context.bind(f"TRY(CAST({sql} AS {NUMBER}))")
    blamed = derived(result, NUMBER, left, right)
    failed = f"{result} IS NULL AND {a} IS NOT NULL AND {b} IS NOT NULL"
    if operator in "+-*":
        return derived(result, NUMBER, left, right, fault_sql=context.fault_if(failed, OVERFLOW, blamed))
    fault_sql = faults.together(
        context.fault_if(f"{failed} AND {b} <> 0", OVERFLOW, blamed),
        context.fault_if(f"{failed} AND {b} = 0", _DIVISION_BY_ZERO, replace(blamed, row=right.row or left.row)),
    )
    return derived(result, NUMBER, left, right, fault_sql=fault_sql)


def _split(value: str, context: Context) -> tuple[str, str]:
    whole = context.bind(f"trunc({value})")
    return whole, context.bind(f"{value} - CAST({whole} AS {NUMBER})")


def _product(a: str, b: str, a_is_whole: bool, context: Context) -> str:
    """Only the product of the two fractions needs rounding. All three terms have one sign, so the sum is exact."""
    a_whole, a_fraction = _split(a, context)
    if a_is_whole:
        return f"{a_whole} * {b}"
    b_whole, b_fraction = _split(b, context)
    return f"{a_whole} * {b} + {a_fraction} * {b_whole} + round({a_fraction} * {b_fraction}, {PLACES})"


def _unscaled(value: str, context: Context) -> str:
    return context.bind(f"CAST(replace(CAST(abs({value}) AS VARCHAR), '.', '') AS HUGEINT)")


def _quotient(a: str, b: str, context: Context) -> str:
    rest, divisor = _unscaled(a, context), context.bind(f"nullif({_unscaled(b, context)}, 0)")
    digits = context.bind(f"{rest} // {divisor}")
    quotient = digits
    for _ in range(PLACES // _STEP):
        rest = context.bind(f"TRY(({rest} - {digits} * {divisor}) * {10**_STEP})")
        digits = context.bind(f"{rest} // {divisor}")
        quotient = f"({quotient} * {10**_STEP} + {digits})"
    round_up = f"CAST({rest} - {digits} * {divisor} >= ({divisor} + 1) // 2 AS INTEGER)"
    unit = f"{Decimal(1).scaleb(-PLACES):f}"
    return f"CAST(({quotient} + {round_up}) * sign({a}) * sign({b}) AS DECIMAL(38,0)) * {unit}"


def fixed(value: Value, places: int, context: Context) -> Value:
    """Still a number, but one that is written with its zeros."""
    rounded = _rounded(value, places, context)
    return replace(number(rounded, context), written=rounded.written, clean=True)


def implied(value: Value, places: int, context: Context) -> Value:
    rounded = _rounded(value, places, context)
    sql = f"CAST(CAST(replace({rounded.written}, '.', '') AS HUGEINT) AS VARCHAR)"
    return replace(derived(context.bind(sql), TEXT, rounded), means=NUMBER, clean=True)


def _rounded(value: Value, places: int, context: Context) -> Value:
    """A narrow decimal, where one will do, is several times quicker to round and to spell."""
    value = number(value, context)
    narrow = where_plain(value, f"TRY_CAST({{}} AS DECIMAL(18,{places}))", context) if places <= 9 else "NULL"
    type = f"DECIMAL(38,{places})"
    sql = context.bind(f"coalesce(CAST({narrow} AS {type}), round({value.sql}, {places}))")
    written = context.bind(f"coalesce(CAST({narrow} AS VARCHAR), CAST({sql} AS VARCHAR))")
    return replace(derived(sql, type, value), written=written)
