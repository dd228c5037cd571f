"""A source's column as a value: of one row, or the one that a group's rows must agree on."""

from __future__ import annotations

from dataclasses import replace

from edibatch.core.problems import Problem
from edibatch.data.expression import faults
from edibatch.data.expression.faults import Row
from edibatch.data.expression.plan import Frame
from edibatch.data.expression.values import BOOLEAN, NULL, NUMBER, TEXT, Context, Value
from edibatch.data.mapping import cleaning
from edibatch.data.mapping.tables import Loaded
from edibatch.data.sources import FILE, ORDINAL, ROW, Column, ColumnType

MEANINGS: dict[ColumnType, str | None] = {
    "text": None,
    "integer": "BIGINT",
    "decimal": NUMBER,
    "boolean": BOOLEAN,
    "date": "DATE",
    "time": "TIME",
    "timestamp": "TIMESTAMP",
    "unknown": NULL,
}
_DISAGREE = Problem(
    "rows-disagree",
    "rows that share a key disagree on {column}: ",
    "Correct the rows, or in the map add the column to `key` or put it in an aggregate.",
)


def row_of(table: Loaded, rows: Frame, frame: Frame) -> Row:
    """A row's place in its source. For a group, its first row's."""
    parts = [rows.stored(name) for name in ([ROW, FILE] if table.table.many_files else [ROW])]
    if frame is not rows:
        first = f"arg_min({{}}, {rows.stored(ORDINAL)})" if table.table.many_files else "min({})"
        parts = [frame.rollup(rows, first.format(part)) for part in parts]
    return Row(table.table.label, *parts)


def bad_cell(column: Column, text: str, about: Value, context: Context) -> str | None:
    """The fault of a cell that does not fit its column's type. `text` is null in every other row."""
    if not (bad_cells := column.bad_cells):
        return None
    fault = Problem(bad_cells.code, f'{{subject}} "{{value}}" {bad_cells.complaint}', bad_cells.remedy)
    return context.fault_if(f"{text} IS NOT NULL", fault, about, text)


def read_cell(table: Loaded, column: Column, rows: Frame, context: Context, sql: str | None = None) -> Value:
    """`context` is that of `rows`. `sql` stands in for the column's text."""
    cleaned = sql or table.value(column)
    value = Value(
        rows.stored(cleaned),
        TEXT,
        means=MEANINGS[column.type],
        nullable=cleaned != column.sql or column.sql not in table.full,
        clean=table.clean,
        row=row_of(table, rows, rows),
        name=column.name,
    )
    return replace(
        value,
        fault_sql=bad_cell(column, rows.stored(table.bad_text(column)), value, context) if column.bad_cells else None,
        unwritable_sql=unwritable(table, column, value, context),
    )


def unwritable(table: Loaded, column: Column, value: Value, context: Context) -> str | None:
    """The fault of writing this value of the column, if it is a marker."""
    if column.sql not in table.marked:
        return None
    message = f'{{subject}} "{{value}}" in column {column.name} is an error, NULL, or a number that a spreadsheet cut'
    remedy = (
        "Correct the cell, and in Excel store a long number as text. If it means no value, list it under the source's "
        "`nulls:`. To send it as it is, give the column the type `text`."
    )
    return context.fault_if(cleaning.is_marker(value.sql), Problem("unusable-cell", message, remedy), value, value.sql)


def agreed(value: Value, rows: Frame, context: Context, *, is_key: bool) -> Value:
    """A value of each row as a value of their group, whose context this is."""
    group, each = context.scope.frame, value.sql
    gathered = group.rollup(rows, f"string_agg({value.fault_sql}, '')") if value.fault_sql else None
    least = each if each in group.identity else group.rollup(rows, f"min({each})")
    unwritable_sql = value.unwritable_sql and group.rollup(rows, f"min({value.unwritable_sql})")
    result = replace(value, sql=least, fault_sql=gathered, unwritable_sql=unwritable_sql, row=context.scope.row)
    if is_key:
        return result
    assert value.row
    most = group.rollup(rows, f"max({each})")
    least_row, most_row = (group.rollup(rows, f"arg_{end}({value.row.number}, {each})") for end in ("min", "max"))
    differ = f"{least} <> {most}"
    if value.nullable:
        empty_row = group.rollup(rows, f"min(CASE WHEN {context.absent(value)} THEN {value.row.number} END)")
        most, most_row = (f"CASE WHEN {differ} THEN {a} ELSE {b} END" for a, b in ((most, "''"), (most_row, empty_row)))
        differ = f"{differ} OR {least} IS NOT NULL AND {empty_row} IS NOT NULL"
    detail = f"""concat('"', {least}, '" in row ', {least_row}, ', "', {most}, '" in row ', {most_row})"""
    blamed = replace(result, row=result.row and result.row._replace(number=f"greatest({least_row}, {most_row})"))
    later = f"CASE WHEN {least_row} > {most_row} THEN {least} ELSE {most} END"
    fault_sql = context.fault_if(differ, _DISAGREE, blamed, later, faults.visible(detail))
    return replace(result, fault_sql=faults.together(gathered, fault_sql))
