"""SQL that brings a column's text into the plain form of its type, or to null where it does not fit."""

from __future__ import annotations

import re
from collections.abc import Callable
from typing import NamedTuple

from edibatch.data.expression.connection import literal
from edibatch.data.sources.settings import Declared
from edibatch.data.sources.tables import BadCells

_PLAIN_NUMBER = r"0|-?[1-9]\d*(\.\d+)?|0\.\d+"
_TIME = r"(\d\d?):(\d\d)(?::(\d\d)(\.\d+)?)?"
_OFFSET = r"Z|[+-]\d\d(?::?[0-5]\d)?"
_BETWEEN_THOUSANDS = {".": "[,' \u00a0\u202f\u2019]", ",": "[.' \u00a0\u202f\u2019]"}


class Conversion(NamedTuple):
    """`steps` each take the SQL for a value and give the SQL for the next. A step may repeat its operand freely."""

    steps: tuple[Callable[[str], str], ...]
    code: str
    complaint: str
    remedy: str

    def bad_cells(self, sql: str) -> BadCells:
        return BadCells(sql, self.code, self.complaint, self.remedy)


AS_IT_IS = Conversion(
    (),
    "unusable-cell",
    "cannot be used as a value",
    "Correct the cell, and in Excel store a long number as text. If it means no value, list it under `nulls:`.",
)
"""For a column that needs no conversion, but has cells that its reader marked as unusable."""


def quoted(name: str) -> str:
    return '"' + name.replace('"', '""') + '"'


def conversion(declared: Declared, mark: str | None) -> Conversion:
    """`mark` is the source's `decimal`."""
    kind, form = declared
    steps: tuple[Callable[[str], str], ...]
    if kind in ("decimal", "integer"):
        steps = (lambda text: _marked_number(text, mark), _number) if mark else (_number,)
        remedy = "Correct the row." if mark else 'Correct the row, or if numbers hold commas set `decimal: "," or "."`.'
        if kind == "integer":
            return Conversion((*steps, _whole), "not-a-number", "is not a whole number", remedy)
        return Conversion(steps, "not-a-number", "is not a number", remedy)
    if kind == "boolean":
        return Conversion((_boolean,), "not-a-boolean", "is not true, false, yes, no, 1 or 0", "Correct the row.")
    steps = (_trimmed, *([lambda text: _in_form(text, declared)] if form else []))
    complaint = f"is not a {kind} in the form {form}" if form else f"is not a {kind} in ISO form"
    example = "time %H%M" if kind == "time" else "date %m/%d/%Y"
    remedy = f"Correct the row, or give the column's form under the source's `types`, as in `{example}`."
    if kind == "time":
        return Conversion((*steps, _time), "not-a-date", complaint, remedy)
    if kind == "date":
        remedy += " A column with times of day is a `timestamp`."
    return Conversion((*steps, _timestamp, *([_day] if kind == "date" else [])), "not-a-date", complaint, remedy)


def untyped_numbers(mark: str) -> Conversion:
    """Where `decimal` is set, `1.234,50` is a number even in a column of text, but `1.234` might be either."""
    other = re.escape("," if mark == "." else ".")
    number = rf"[+-]?(\d+|[1-9]\d{{0,2}}({_BETWEEN_THOUSANDS[mark]}\d{{3}})+){re.escape(mark)}\d+"
    either = rf" *[+-]?[1-9]\d{{0,2}}{other}\d{{3}} *"

    def step(text: str) -> str:
        return (
            f"CASE WHEN NOT contains({text}, ',') AND NOT contains({text}, '.') THEN {text} "
            f"WHEN {_is_simple(text, mark)} THEN replace({text}, ',', '.') "
            f"WHEN regexp_full_match(trim({text}), {literal(number)}) THEN {_with_point(f'trim({text})', mark)} "
            f"WHEN NOT regexp_full_match({text}, {literal(either)}) THEN {text} END"
        )

    remedy = "Say under the source's `types` whether the column is `decimal` or `text`."
    return Conversion((step,), "ambiguous-number", "could be text or a number in thousands", remedy)


def shortest_float(text: str) -> str:
    """Takes the needless `.0` off a float that was cast to text."""
    return f"CASE WHEN suffix({text}, '.0') THEN {text}[:-3] ELSE {text} END"


def _trimmed(text: str) -> str:
    return f"trim({text}, ' \t\u00a0')"


def _is_simple(text: str, mark: str) -> str:
    """Most numbers are only digits and the decimal mark, and are spared the rest."""
    return rf"regexp_full_match({text}, '\d+([{mark}]\d+)?')"


def _with_point(text: str, mark: str) -> str:
    """A mark between thousands counts only in its place, so `12.50` is never 1250."""
    between, point = _BETWEEN_THOUSANDS[mark], re.escape(mark)
    number = rf"[+-]?(\d*|[1-9]\d{{0,2}}({between}\d{{3}})+)({point}\d*)?([eE][+-]?\d+|-)?"
    bare = f"regexp_replace({text}, {literal(between)}, '', 'g')"
    return f"CASE WHEN regexp_full_match({text}, {literal(number)}) THEN replace({bare}, ',', '.') END"


def _marked_number(text: str, mark: str) -> str:
    otherwise = _with_point(_trimmed(text), mark)
    return f"CASE WHEN {_is_simple(text, mark)} THEN replace({text}, ',', '.') ELSE {otherwise} END"


def _number(text: str) -> str:
    """Moves the point within the text, since no numeric type would keep every digit."""
    signed = rf"regexp_replace({_trimmed(text)}, '^([\d.]+)-$', '-\1')"
    pattern = r"^([+-]?)(\d*)\.?(\d*)(?:[eE]([+-]?\d{1,3}))?$"
    parts = f"regexp_extract({signed}, '{pattern}', ['sign', 'whole', 'fraction', 'power'])"
    power = "coalesce(try_cast(n.power AS INTEGER), 0)"
    digits = f"(repeat('0', -{power}) || n.whole || n.fraction || repeat('0', {power} - length(n.fraction)))"
    point = f"(length(n.whole) + greatest({power}, 0))"
    whole = f"coalesce(nullif(ltrim(left({digits}, {point}), '0'), ''), '0')"
    sign = "CASE WHEN n.sign = '-' AND trim(n.whole || n.fraction, '0') <> '' THEN '-' ELSE '' END"
    plain = (
        f"CASE WHEN n.whole || n.fraction <> '' THEN rtrim({sign} || {whole} || '.' || {digits}[{point} + 1:], '.') END"
    )
    return f"CASE WHEN regexp_full_match({text}, '{_PLAIN_NUMBER}') THEN {text} ELSE {_given(parts, 'n', plain)} END"


def _given(value: str, name: str, body: str) -> str:
    """SQL's nearest thing to a local variable."""
    return f"list_transform([{value}], lambda {name}: {body})[1]"


def _whole(number: str) -> str:
    before_zeros = rf"nullif(regexp_extract({number}, '^(.*)\.0+$', 1), '')"
    return f"CASE WHEN contains({number}, '.') THEN {before_zeros} ELSE {number} END"


def _boolean(text: str) -> str:
    word = f"lower({_trimmed(text)})"
    return (
        f"CASE WHEN {word} IN ('true', 't', 'yes', 'y', '1') THEN 'true' "
        f"WHEN {word} IN ('false', 'f', 'no', 'n', '0') THEN 'false' END"
    )


def _in_form(text: str, declared: Declared) -> str:
    """ISO text passes as it is, because that is how a real date among a sheet's text dates arrives."""
    form, clock, offset = declared.form, text, "''"
    if form.endswith("%z"):
        # DuckDB would move the time to UTC, so the offset is kept apart.
        form, clock = form[:-2].rstrip(), f"regexp_replace({text}, ' *({_OFFSET})$', '')"
        offset = f"regexp_extract({text}, '({_OFFSET})$')"
    parsed = f"try_strptime({clock}, {literal(form)})"
    # DuckDB reads 27 as the year 27, and takes words such as `epoch` whatever the form.
    fits = rf"year({parsed}) >= 1000 AND regexp_matches({text}, '\d')"
    if re.search(r"%[YymdjHIMS]%[YymdjHIMS]", form):
        # Without separators, 2027111 could be January or November.
        fits += f" AND length(strftime({parsed}, {literal(form)})) = length({clock})"
    iso, written = (
        (r"^\d\d:\d\d:\d\d", "%H:%M:%S.%f") if declared.type == "time" else (r"^\d{4}-", "%Y-%m-%dT%H:%M:%S.%f")
    )
    return (
        f"CASE WHEN {fits} THEN strftime({parsed}, '{written}') || {offset} "
        f"WHEN regexp_matches({text}, '{iso}') THEN {text} END"
    )


def _clock(parts: str) -> str:
    hour, minute, second = (f"lpad({parts}.{name}, 2, '0')" for name in ("hours", "minutes", "seconds"))
    fraction = f"rtrim(rtrim({parts}.fraction, '0'), '.')"
    offset = (
        f"CASE WHEN {parts}.shift = '' THEN '' WHEN {parts}.shift = 'Z' THEN '+00:00' "
        f"ELSE left({parts}.shift, 3) || ':' || rpad(ltrim({parts}.shift[4:], ':'), 2, '0') END"
    )
    valid = f"{hour} < '24' AND {minute} < '60' AND {second} < '60'"
    return f"CASE WHEN {valid} THEN {hour} || ':' || {minute} || ':' || {second} || {fraction} || {offset} END"


def _time(text: str) -> str:
    names = "['hours', 'minutes', 'seconds', 'fraction', 'shift']"
    parts = f"regexp_extract({text}, '^{_TIME} *({_OFFSET})?$', {names})"
    return _given(parts, "t", f"CASE WHEN t.hours <> '' THEN {_clock('t')} END")


def _timestamp(text: str) -> str:
    names = "['years', 'months', 'days', 'hours', 'minutes', 'seconds', 'fraction', 'shift']"
    dashed = rf"regexp_replace({text}, '^(\d{{4}})(\d\d)(\d\d)$', '\1-\2-\3')"
    parts = rf"regexp_extract({dashed}, '^(\d{{4}})-(\d\d?)-(\d\d?)(?:[T ]{_TIME} *({_OFFSET})?)?$', {names})"
    day = "t.years || '-' || lpad(t.months, 2, '0') || '-' || lpad(t.days, 2, '0')"
    plain = f"CASE WHEN t.years > '0000' AND try_cast({day} AS DATE) IS NOT NULL THEN {day} || 'T' || {_clock('t')} END"
    usual = rf"regexp_full_match({text}, '[1-9]\d{{3}}-\d\d-\d\d') AND try_cast({text} AS DATE) IS NOT NULL"
    return f"CASE WHEN {usual} THEN {text} || 'T00:00:00' ELSE {_given(parts, 't', plain)} END"


def _day(timestamp: str) -> str:
    return f"CASE WHEN regexp_matches({timestamp}, 'T00:00:00($|[+-])') THEN left({timestamp}, 10) END"
