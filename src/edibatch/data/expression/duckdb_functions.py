"""Calls DuckDB's own functions and operators so that a failure is one row's fault, and never the query's."""

from __future__ import annotations

import re
from collections.abc import Callable, Iterator, Sequence
from contextlib import suppress
from dataclasses import replace
from decimal import Decimal
from functools import lru_cache

from edibatch.core.problems import ConfigError, Problem, suggestion
from edibatch.data.expression import functions
from edibatch.data.expression.connection import ask, complaint
from edibatch.data.expression.conversions import CORRECT, integer, moment, number, text, typed
from edibatch.data.expression.parsing import replace_names
from edibatch.data.expression.values import NULL, NUMBER, TEXT, Context, Value, derived, mistake

_PARAMETER = r"operand_\d+"
_HARMLESS = frozenset(
    {"left", "right", "substr", "substring", "upper", "lower", "trim", "ltrim", "rtrim", "replace", "||", "concat"}
)
"""On sound text these neither fail nor make a reserved character, so the most common calls need no checks."""


def parameter(index: int) -> str:
    return f"operand_{index}"


def fill(template: str, operands: Sequence[str]) -> str:
    return replace_names(template, _PARAMETER, lambda name: operands[int(name.rpartition("_")[2])])


def apply(label: str, template: str, operands: Sequence[Value], context: Context) -> Value:
    """`template` is SQL over `parameter(0)`, `parameter(1)` and so on."""
    operands, type = _fitted(template, operands, context)
    call = fill(template, [each.sql if _inline(each) else context.bind(each.sql) for each in operands])
    if label in _HARMLESS and type == TEXT and all(map(_harmless, operands)):
        return replace(derived(context.bind(call), TEXT, *operands), unreserved=True)
    sql = context.bind(f"TRY({call})")
    first = next((each for each in operands if each.constant is None and each.family), None)
    fault = Problem("expression-failed", f"{{subject}}: {label} fails" + (' on "{value}"' if first else ""), CORRECT)
    # TRY gives null both for a failure and for a null result, but only a failure spoils the test for null.
    failed = f"CASE WHEN {sql} IS NULL THEN TRY(({call}) IS NULL) IS NULL END"
    fault_sql = context.fault_if(
        failed, fault, derived(sql, type, *operands), text(first, context).sql if first else "NULL"
    )
    return derived(sql, type, *operands, fault_sql=fault_sql)


def _harmless(value: Value) -> bool:
    if isinstance(value.constant, Decimal):
        return value.type == "INTEGER"
    return value.type == TEXT and (value.clean or value.unreserved or value.constant == "")


def _inline(value: Value) -> bool:
    """Formats, patterns and numbers of places must reach their function as constants."""
    return value.constant is not None or value.type == NULL


def _fitted(template: str, operands: Sequence[Value], context: Context) -> tuple[Sequence[Value], str]:
    """Converts operands until a function takes them, so that a map works alike on a text file and on a typed table."""
    errors = []
    for candidate in _candidates(operands, context):
        try:
            return candidate, result_type(f"TRY({template})", candidate)
        except ConfigError as error:
            errors.append(error)
    raise errors[0]


def _candidates(operands: Sequence[Value], context: Context) -> Iterator[list[Value]]:
    plain = [typed(each, context) for each in operands]
    yield plain
    whole = [integer(each, context) if each.type in (NUMBER, "BIGINT") else each for each in plain]
    yield [*plain[:1], *whole[1:]]
    yield whole
    conversions: list[Callable[[Value, Context], Value]] = [text, number, moment, integer]
    loose = [index for index, each in enumerate(operands) if each.constant is None or not index]
    texts = [index for index in loose if operands[index].type == TEXT and operands[index].constant is None]
    for chosen in [*([index] for index in loose[:4]), texts]:
        for convert in conversions:
            with suppress(ConfigError):
                yield [convert(operands[i], context) if i in chosen else each for i, each in enumerate(whole)]


def result_type(template: str, operands: Sequence[Value]) -> str:
    sql = fill(template, [each.sql if _inline(each) else parameter(index) for index, each in enumerate(operands)])
    columns = (f", NULL::{each.type} AS {parameter(i)}" for i, each in enumerate(operands) if not _inline(each))
    found = _type_of(sql, "".join(columns))
    if isinstance(found, Problem):
        raise ConfigError(found)
    return found


@lru_cache(maxsize=4096)
def _type_of(sql: str, columns: str) -> str | Problem:
    import duckdb

    # An aggregate that is not one of ours would pass in the select list, but not in WHERE.
    scalar = f"WHERE {sql} IS NULL OR true" if sql.startswith("TRY(") else ""
    try:
        return str(ask(f"SELECT typeof({sql}) FROM (SELECT 1{columns}) {scalar}")[0][0])
    except duckdb.Error as error:
        return _explain(complaint(error)).problems[0]


def _explain(message: str) -> ConfigError:
    if unknown := re.search(r'Function with name "?(\w+)"? does not exist', message):
        known = [name for (name,) in ask("SELECT DISTINCT function_name FROM duckdb_functions()")]
        remedy = suggestion(unknown[1], [*known, *functions.FUNCTIONS, "hash_total", "lookup"])
        return mistake(f"there is no function {unknown[1]}", remedy if remedy.endswith("?") else None)
    if "volatile" in message:
        return mistake("a function that gives another result each time, such as random, cannot be used")
    if "aggregate" in message.lower():
        return mistake("this aggregate cannot be used", "docs/maps.md lists the aggregates.")
    return mistake(message.partition(". You might")[0].replace(NUMBER, "DECIMAL"))
