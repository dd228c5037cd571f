"""Builds the SQL that reports an expression's faults, and reads the faults back from a query's result.

A fault is encoded as text: its number, the source row and the offending value. So it passes through SQL's own CASE and
string_agg, and costs no second query. An expression's `fault_sql` is null when it has no fault.
"""

from __future__ import annotations

from collections.abc import Iterator, Sequence
from typing import NamedTuple

from edibatch.core import limits
from edibatch.core.documents import RESERVED, SEGMENT
from edibatch.core.problems import Problem
from edibatch.data.expression.connection import concat, literal

FENCE = "\0!"
"""On both sides of an encoded fault."""
VALUE = "\0"
"""Stands for the offending value in the message of a fault."""

_BETWEEN = "\x01"
_PICTURES = "".join(chr(0x2400 + ord(character)) for character in RESERVED)
_SHOWN_CHARACTERS = 80


class Row(NamedTuple):
    """A source's label, and SQL for the number of a row and, where the source has several, for its file."""

    source: str
    number: str
    file: str = "NULL"


def holds_reserved(text: str) -> str:
    return "(" + " OR ".join(f"contains({text}, chr({ord(character)}))" for character in RESERVED) + ")"


def visible(text: str) -> str:
    """The text with a picture in place of each reserved character."""
    return f"translate({text}, {literal(RESERVED)}, '{_PICTURES}')"


def fault_if(number: int, condition: str, value: str, row: Row | None, detail: str = "NULL") -> str:
    shown = value if value == "NULL" else visible(value)
    fields = [row.number if row else "NULL", shown, row.file if row else "NULL", detail]
    parts = [literal(f"{FENCE}{number}"), *(part for each in fields for part in (literal(_BETWEEN), each))]
    return f"CASE WHEN {condition} THEN {concat([*parts, literal(FENCE)])} END"


def together(*fault_sql: str | None) -> str | None:
    present = list(dict.fromkeys(filter(None, fault_sql)))
    if len(present) < 2:
        return present[0] if present else None
    return f"nullif(concat({', '.join(present)}), '')"


def only_if(condition: str, fault_sql: str | None) -> str | None:
    return f"CASE WHEN {condition} THEN {fault_sql} END" if fault_sql else None


def offending_value(fault_sql: str) -> str:
    return f"nullif(split_part({fault_sql}, '{_BETWEEN}', 3), '')"


def extract(text: str, faults: Sequence[Problem]) -> tuple[str, list[Problem]]:
    """Splits a body from the faults that are encoded in it. Each stands before the segment that it is about."""
    pieces = text.split(FENCE, 2 * limits.FAULTS_PER_DOCUMENT)
    problems = list(_problems(pieces, faults))
    # Past the limit they are only taken out. The document is suspended by the first.
    if FENCE in pieces[-1]:
        pieces[-1] = _without_faults(pieces[-1])
    return "".join(pieces[::2]), _once_each(problems) if len(problems) > 1 else problems


def _without_faults(text: str) -> str:
    """A block at a time, since a list of a million pieces takes several times the text's memory."""
    kept, start = [], 0
    while start < len(text):
        end = text.find(SEGMENT, start + limits.MIB) + 1 or len(text)
        kept.append("".join(text[start:end].split(FENCE)[::2]))
        start = end
    return "".join(kept)


def _problems(pieces: list[str], faults: Sequence[Problem]) -> Iterator[Problem]:
    position = 2
    for index in range(1, len(pieces), 2):
        position += pieces[index - 1].count(SEGMENT)
        number, row, value, file, detail = pieces[index].split(_BETWEEN)
        fault = faults[int(number)]
        shown = value if len(value) <= _SHOWN_CHARACTERS else value[:_SHOWN_CHARACTERS] + "..."
        yield Problem(
            fault.code,
            fault.message.replace(VALUE, shown) + detail,
            fault.remedy,
            fault.place,
            file or fault.source,
            int(row) if row else None,
            fault.segment,
            position if fault.segment else None,
            fault.element,
            value or None,
        )


def _once_each(problems: list[Problem]) -> list[Problem]:
    """A bad cell that spoils an element, a condition and a total is reported for the element alone."""
    told = {(problem.code, problem.source, problem.row, problem.value) for problem in problems if problem.segment}
    kept = []
    for problem in problems:
        cause = (problem.code, problem.source, problem.row, problem.value)
        if problem.segment or cause not in told:
            kept.append(problem)
            told.add(cause)
    return list(dict.fromkeys(kept))
