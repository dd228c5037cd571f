"""The functions beside SQL's own. Each takes compiled arguments."""

from __future__ import annotations

import inspect
from collections.abc import Callable, Sequence
from dataclasses import replace
from decimal import Decimal

from edibatch.core.problems import Problem
from edibatch.data.expression import arithmetic, faults
from edibatch.data.expression.connection import literal
from edibatch.data.expression.conversions import CORRECT, ISO_TIME, element, moment, number, text
from edibatch.data.expression.plan import Frame
from edibatch.data.expression.values import NULL, PLACES, TEXT, Context, Value, derived, mistake

_MISSING = Problem("missing-value", "{subject} is required, but is empty", "Fill it in and run again.")
_NOT_GS1 = Problem("not-gs1", '{subject} "{value}" is not a GS1 number without its check digit', CORRECT)
_REFUSED = Problem("refused-by-map", "{value}")
_NOT_GTIN = Problem(
    "not-gtin",
    '{subject} "{value}" is not a GTIN, GLN or SSCC, which has 8, 12, 13, 14 or 18 digits',
    "Correct the row. A spreadsheet drops leading zeros unless the column is formatted as text.",
)
_WRONG_CHECK_DIGIT = Problem(
    "not-gtin", '{subject} "{value}" has the wrong check digit: its other digits give ', CORRECT
)
_NOT_UNIQUE = Problem("not-unique", '{subject} "{value}"', "Give it a value of its own and run again.")
_GS1_DIGITS = 17
_GTIN = "[0-9]{8}|[0-9]{12,14}|[0-9]{18}"


def call(name: str, arguments: Sequence[Value], context: Context) -> Value:
    function = FUNCTIONS[name]
    parameters = list(inspect.signature(function).parameters)[1:]
    if len(arguments) != len(parameters):
        raise mistake(f"{name} is given {len(arguments)} arguments", f"Write {name}({', '.join(parameters)}).")
    return function(context, *arguments)


def _num(context: Context, x: Value) -> Value:
    return replace(number(x, context), written=None)


def _fixed(context: Context, x: Value, places: Value) -> Value:
    return arithmetic.fixed(x, _places(places), context)


def _implied(context: Context, x: Value, places: Value) -> Value:
    return arithmetic.implied(x, _places(places), context)


def _places(places: Value) -> int:
    if not isinstance(places.constant, Decimal) or places.constant not in range(PLACES + 1):
        raise mistake(f"the number of places must be written out, from 0 to {PLACES}", "Use CASE to choose among some.")
    return int(places.constant)


def _dated(form: str) -> Callable[[Context, Value], Value]:
    def write(context: Context, x: Value) -> Value:
        x = moment(x, context)
        return replace(derived(context.bind(f"strftime({x.sql}, '{form}')"), TEXT, x), clean=True)

    return write


def _hhmm(context: Context, x: Value) -> Value:
    """Also of a time that has no date."""
    if x.type in (TEXT, "TIME"):
        x = text(x, context)
        x = replace(x, sql=context.bind(f"CASE WHEN {_is_time(x.sql)} THEN '2000-01-01 ' || {x.sql} ELSE {x.sql} END"))
    return _dated("%H%M")(context, x)


def _is_time(sql: str) -> str:
    return f"regexp_full_match({sql}, '{ISO_TIME} *') AND TRY_CAST('2000-01-01 ' || {sql} AS TIMESTAMP) IS NOT NULL"


def _required(context: Context, x: Value) -> Value:
    tested = replace(x, sql=f"nullif(trim({x.sql}), '')") if x.type == TEXT else x
    return replace(
        x, fault_sql=faults.together(x.fault_sql, context.fault_if(context.absent(tested), _MISSING, x)), constant=None
    )


def _qualifier(context: Context, code: Value, x: Value) -> Value:
    code = text(code, context)
    present = f"{x.sql} <> ''" if x.type == TEXT else f"{x.sql} IS NOT NULL"
    sql = context.bind(f"CASE WHEN {present} THEN {code.sql} END")
    result = derived(sql, TEXT, x, fault_sql=faults.only_if(present, code.fault_sql))
    return replace(result, clean=code.clean, unwritable_sql=code.unwritable_sql)


def _gs1(context: Context, x: Value) -> Value:
    x = text(x, context)
    digits = context.bind(f"CASE WHEN regexp_full_match({x.sql}, '[0-9]{{1,{_GS1_DIGITS}}}') THEN {x.sql}::BIGINT END")
    sql = context.bind(f"{x.sql} || {_check_digit(digits)}")
    fault_sql = context.fault_if(f"{digits} IS NULL AND {x.sql} <> ''", _NOT_GS1, x, x.sql)
    return replace(derived(sql, TEXT, x, fault_sql=fault_sql), clean=True, unwritable_sql=None)


def _gtin(context: Context, x: Value) -> Value:
    x = text(x, context)
    digits = context.bind(f"CASE WHEN regexp_full_match({x.sql}, '{_GTIN}') THEN {x.sql}::BIGINT END")
    expected = context.bind(_check_digit(f"{digits} // 10"))
    fault_sql = faults.together(
        context.fault_if(f"{digits} IS NULL AND {x.sql} <> ''", _NOT_GTIN, x, x.sql),
        context.fault_if(f"{digits} % 10 <> {expected}", _WRONG_CHECK_DIGIT, x, x.sql, expected),
    )
    return replace(derived(x.sql, TEXT, x, fault_sql=fault_sql), clean=x.clean, unwritable_sql=None)


def _check_digit(digits: str) -> str:
    # From the right, the weights are 3, 1, 3, ... Only the sum's last digit counts, so higher digits can stay in.
    total = " + ".join(f"{digits} // {10**place} * {1 if place % 2 else 3}" for place in range(_GS1_DIGITS))
    return f"(10 - ({total}) % 10) % 10"


def never_rounded(whole: Value, x: Value, context: Context) -> Value:
    """The result of casting a number to an integer, which in SQL rounds it."""
    remedy = "Correct the row. To round the value, use round."
    fault = Problem("value-cut", '{subject} "{value}" is cast to an integer, but is not a whole number', remedy)
    rounded = context.fault_if(f"{x.sql} <> trunc({x.sql})", fault, x, text(x, context).sql)
    return replace(whole, fault_sql=faults.together(whole.fault_sql, rounded))


def never_cut(name: str, padded: Value, x: Value, context: Context) -> Value:
    """The result of lpad or rpad, which in SQL cut a value that is longer than the width."""
    x = text(x, context)
    message = f'{{subject}} "{{value}}" is longer than the width that {name} is given'
    fault = Problem("value-cut", message, "Correct the row or the width. To cut the value, use left or right.")
    cut = context.fault_if(f"length({padded.sql}) < length({x.sql})", fault, x, x.sql)
    return replace(padded, fault_sql=faults.together(padded.fault_sql, cut))


def _partner_value(context: Context, name: Value) -> Value:
    if not isinstance(name.constant, str) or not name.constant:
        raise mistake("partner_value takes a name as quoted text", "Write partner_value('vendor').")
    return context.scope.partner_value(name.constant, context)


def _unique(context: Context, name: Value, x: Value) -> Value:
    """Gives x, and notes its use if it stands in a segment. Intake then decides whether the document may have it."""
    if not isinstance(name.constant, str):
        raise mistake("unique takes its name as quoted text", "Write unique('sscc', x).")
    if uses := context.site.unique_uses:
        frame: Frame | None = uses.frame
        while frame is not context.scope.frame:
            if frame is None:
                raise mistake("unique cannot stand within an aggregate", "Put it around the aggregate.")
            frame = frame.parent
        written = element(x, context)
        # Ledgers keep the digests, so how they are made may never change.
        digest = f"md5_number({literal(name.constant.lower())} || chr(1) || upper(trim({written.sql}))) >> 65"
        detail = f"CAST(CAST({digest} AS BIGINT) AS VARCHAR)"
        uses.sql.append(context.fault_if(f"trim({written.sql}) <> ''", _NOT_UNIQUE, x, written.sql, detail))
    return replace(x, constant=None)


def _error(context: Context, message: Value) -> Value:
    message = text(message, context)
    return derived("NULL", NULL, message, fault_sql=context.fault_if("true", _REFUSED, message, message.sql))


FUNCTIONS: dict[str, Callable[..., Value]] = {
    "num": _num,
    "fixed": _fixed,
    "implied": _implied,
    "ccyymmdd": _dated("%Y%m%d"),
    "yymmdd": _dated("%y%m%d"),
    "hhmm": _hhmm,
    "ccyymmddhhmm": _dated("%Y%m%d%H%M"),
    "required": _required,
    "qualifier": _qualifier,
    "gs1": _gs1,
    "gtin": _gtin,
    "partner_value": _partner_value,
    "unique": _unique,
    "error": _error,
}
