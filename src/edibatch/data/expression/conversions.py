"""Turns a value into text, a number, a moment or a truth value. What cannot be turned is a fault, never a bare null."""

from __future__ import annotations

from dataclasses import replace

from edibatch.core.problems import Problem
from edibatch.data.expression import faults
from edibatch.data.expression.values import (
    BOOLEAN,
    FLOATS,
    INTEGERS,
    NULL,
    NUMBER,
    PLACES,
    TEXT,
    Context,
    Value,
    derived,
    family,
    mistake,
)

CORRECT = "Correct the row and run again."
OVERFLOW = Problem("overflow", "{subject} overflows: a number has at most 20 digits before its point", CORRECT)
_NOT_A_NUMBER = Problem(
    "not-a-number",
    '{subject} "{value}" is not a number',
    "Correct the row. If numbers hold commas, set the source's `decimal:`.",
)
_NOT_A_DATE = Problem(
    "not-a-date",
    '{subject} "{value}" is not a date',
    "Correct the row, or give the column's form in its source, as in types: {shipped: date %m/%d/%Y}.",
)
_NOT_A_BOOLEAN = Problem("not-a-boolean", '{subject} "{value}" is neither true nor false', CORRECT)
_RESERVED = Problem(
    "reserved-character", '{subject} "{value}" holds a control character', "Remove it from the row and run again."
)
ISO_TIME = r"\d\d?:[\d:.]+ *(Z|UTC|GMT|[+-][\d:]+)?"
"""DuckDB would take any word after a time for a zone, and so read 10:00 PM as 10:00."""
_ISO = rf" *\d{{4}}-\d\d?-\d\d?([T ]+{ISO_TIME})?\s*"
_PLAIN = r"-?\d{1,9}(\.\d{1,9})?"
_SHORTEST = r"0|-?[1-9]\d{0,8}(\.\d{0,8}[1-9])?|-?0\.\d{0,8}[1-9]"


def text(value: Value, context: Context) -> Value:
    if value.type == TEXT:
        return replace(value, means=None)
    if value.written:
        sql = value.written
    elif value.type in INTEGERS or value.type in (BOOLEAN, NULL, "UUID", "INTERVAL"):
        sql = f"CAST({value.sql} AS VARCHAR)"
    elif value.family == "number":
        value = number(value, context)
        sql = _shortest(value, context)
    elif value.family == "date":
        sql = f"replace(CAST({value.sql} AS VARCHAR), ' ', 'T')"
    else:
        raise mistake(f"a value of type {value.type} cannot be written", "Make it text, as array_to_string does.")
    clean = value.clean or not value.written
    return replace(derived(context.bind(sql), TEXT, value), clean=clean, nullable=value.nullable)


def _shortest(value: Value, context: Context) -> str:
    as_read = where_plain(value, "{}", context, _SHORTEST)
    digits = context.bind(f"CASE WHEN {as_read} IS NULL THEN CAST({value.sql} AS VARCHAR) END")
    zeros = "." + "0" * PLACES
    cut = f"CASE WHEN suffix({digits}, '{zeros}') THEN replace({digits}, '{zeros}', '') ELSE rtrim({digits}, '0') END"
    return f"coalesce({as_read}, {cut})"


def where_plain(value: Value, template: str, context: Context, form: str = _PLAIN) -> str:
    """The template over the text that a number was read from, where there is such text and it has this form."""
    if not (source := value.read_from):
        return "NULL"
    return context.bind(f"CASE WHEN regexp_full_match({source}, '{form}') THEN {template.format(source)} END")


def element(value: Value, context: Context) -> Value:
    """Text that is fit for a body: null if it is empty, and a fault if it holds a reserved character."""
    value = text(value, context)
    if value.clean:
        return value
    if value.unreserved:
        return replace(derived(context.bind(f"nullif({value.sql}, '')"), TEXT, value), clean=True)
    reserved = context.bind(faults.holds_reserved(value.sql))
    sql = context.bind(f"CASE WHEN {reserved} THEN {faults.visible(value.sql)} ELSE nullif({value.sql}, '') END")
    return replace(
        derived(sql, TEXT, value, fault_sql=context.fault_if(reserved, _RESERVED, value, value.sql)), clean=True
    )


def number(value: Value, context: Context) -> Value:
    if value.type == NUMBER:
        return value
    if value.type in ("INTEGER", "BIGINT", BOOLEAN, NULL):
        return derived(f"CAST({value.sql} AS {NUMBER})", NUMBER, value)
    if value.means == BOOLEAN:
        return number(boolean(value, context), context)
    if value.type != TEXT and value.family != "number":
        raise mistake(f"a number is needed, but this is of type {value.type}")
    # A float means its shortest decimal form, not its binary fraction.
    shown = context.bind(f"CAST({value.sql} AS VARCHAR)") if value.type != TEXT else value.sql
    if value.type == TEXT or value.type in FLOATS:
        sql = context.bind(f"CASE WHEN NOT contains({shown}, '_') THEN TRY_CAST({shown} AS {NUMBER}) END")
    else:
        sql = context.bind(f"TRY_CAST({value.sql} AS {NUMBER})")
    failed = f"{sql} IS NULL AND trim({shown}) <> ''"
    too_long = rf"regexp_full_match({shown}, '\s*[-+]?\d+\.?\d*([eE][-+]?\d+)?\s*')"
    overflow = context.fault_if(f"CASE WHEN {sql} IS NULL THEN {too_long} END", OVERFLOW, value, shown)
    other = context.fault_if(f"CASE WHEN {sql} IS NULL THEN {failed} END", _NOT_A_NUMBER, value, shown)
    result = derived(sql, NUMBER, value, fault_sql=context.bind(f"coalesce({overflow}, {other})"))
    return replace(result, read_from=shown) if value.type == TEXT else result


def integer(value: Value, context: Context, type: str = "INTEGER") -> Value:
    value = number(value, context)
    sql = context.bind(f"TRY_CAST({value.sql} AS {type})")
    fault_sql = context.fault_if(f"{sql} IS NULL AND {value.sql} IS NOT NULL", OVERFLOW, value)
    return derived(sql, type, value, fault_sql=fault_sql)


def moment(value: Value, context: Context) -> Value:
    """A timestamp with the value's own wall time: DuckDB's cast drops an offset, and applies none."""
    if value.type == NULL or value.type.startswith(("DATE", "TIMESTAMP")):
        return derived(f"CAST({value.sql} AS TIMESTAMP)", "TIMESTAMP", value)
    value = text(value, context)
    trimmed = f"trim({value.sql})"
    digits = f"try_strptime(rpad({trimmed}, 14, '0'), '%Y%m%d%H%M%S')"
    sql = context.bind(
        f"CASE WHEN regexp_full_match({value.sql}, '{_ISO}') THEN TRY_CAST({value.sql} AS TIMESTAMP)"
        rf" WHEN regexp_full_match({trimmed}, '\d{{8}}(\d{{4}}|\d{{6}})?') THEN {digits} END"
    )
    fault_sql = context.fault_if(f"CASE WHEN {sql} IS NULL THEN {trimmed} <> '' END", _NOT_A_DATE, value, value.sql)
    return derived(sql, "TIMESTAMP", value, fault_sql=fault_sql)


def boolean(value: Value, context: Context) -> Value:
    if value.type in (BOOLEAN, NULL):
        return derived(f"CAST({value.sql} AS BOOLEAN)", BOOLEAN, value)
    if value.family == "number":
        value = number(value, context)
        return derived(f"({value.sql} <> 0)", BOOLEAN, value)
    if value.type != TEXT or value.family == "date":
        raise mistake("a condition is needed, which is true or false", "Compare the value, or add `is not null`.")
    sql = context.bind(f"TRY_CAST({value.sql} AS BOOLEAN)")
    fault_sql = context.fault_if(f"{sql} IS NULL AND {value.sql} IS NOT NULL", _NOT_A_BOOLEAN, value, value.sql)
    return derived(sql, BOOLEAN, value, fault_sql=fault_sql)


def typed(value: Value, context: Context) -> Value:
    """A source's text as the type it stands for, and a float as a decimal."""
    if value.type in FLOATS:
        return number(value, context)
    if not value.means:
        return value
    if value.means in INTEGERS:
        result = integer(value, context, value.means)
    elif family(value.means) == "number":
        result = number(value, context)
    elif value.means == BOOLEAN:
        result = boolean(value, context)
    elif value.means == NULL:
        return Value("NULL", NULL, value.fault_sql)
    elif value.means == "TIME":
        result = derived(f"TRY_CAST({value.sql} AS TIME)", "TIME", value)
    else:
        result = moment(value, context)
        result = replace(result, sql=f"CAST({result.sql} AS {value.means})", type=value.means)
    return replace(result, written=value.sql, clean=value.clean)


def sort_keys(value: Value) -> list[str]:
    """Text that is a number sorts as a number, before other text. Digits beyond a double's are settled as text."""
    return [f"TRY_CAST({value.sql} AS DOUBLE)", value.sql] if value.type == TEXT else [value.sql]
