"""Rows that look like a report's totals or footer. They are data, but their problems say how to leave them out."""

from __future__ import annotations

import re
from collections.abc import Mapping, Sequence
from dataclasses import replace

from edibatch.core.problems import Problem
from edibatch.data.expression.connection import fetch_with_room, literal
from edibatch.data.mapping.tables import Loaded, cell
from edibatch.data.sources import FILE, ORDINAL, ROW, Table

ADVICE = "If the row is a total or a footer, leave it out with the source's `footer:` or with `where:` in the map."

_LABEL = r"(?i)\b((sub|grand)?totaa?l[es]?|(zwischen|gesamt)?summ[ea]|gesamt\w*|\d+ rows?)\b"


def looks_like_total(table: Table) -> str:
    """SQL for a row that has a word such as Total, or that is the last and is half empty."""
    cells = [cell(column) for column in table.columns] or ["''"]
    empty = " + ".join(f"CAST({each} IS NULL AS INTEGER)" for each in cells)
    has_label = f"regexp_matches(concat_ws(' ', {', '.join(cells)}), '{_LABEL}')"
    return f"({has_label} OR {ORDINAL} = {table.rows - 1} AND 2 * ({empty}) >= {len(cells)})"


def is_total(key: str, problems: Sequence[Problem]) -> bool:
    """Whether a document was made of such a row: its key is the row's label, and it was suspended with ADVICE."""
    return bool(re.search(_LABEL, key)) and any(ADVICE in (each.remedy or "") for each in problems)


def with_advice(tables: Mapping[str, Loaded], problems: Sequence[Problem]) -> list[Problem]:
    """The same problems, with ADVICE added to those that lie in such a row of a text file or a sheet."""
    totals: set[tuple[str | None, int | None]] = set()
    for loaded in tables.values():
        table = loaded.table
        its_own = (each for each in problems if table.many_files or each.source == table.label)
        numbers = sorted({each.row for each in its_own if each.row})
        if table.is_sheet and numbers:
            chosen = f"{ROW} IN (SELECT unnest(CAST('{numbers}' AS BIGINT[])))"
            rows = f"SELECT {FILE if table.many_files else literal(table.label)}, {ROW} FROM {table.sql}"
            near = f"{ROW} BETWEEN {numbers[0]} AND {numbers[-1]}"  # It spares reading the rest of a large table.
            query = f"{rows} WHERE {near} AND CASE WHEN {chosen} THEN {looks_like_total(table)} END"
            totals.update(fetch_with_room(loaded.connection, query))
    return [_advised(each) if (each.source, each.row) in totals else each for each in problems]


def _advised(problem: Problem) -> Problem:
    remedy = problem.remedy or ""
    return problem if ADVICE in remedy else replace(problem, remedy=f"{remedy} {ADVICE}".lstrip())
