"""A compiled expression, and what the compiler needs from the map or filter around it."""

from __future__ import annotations

from collections.abc import Callable, Sequence
from dataclasses import dataclass, field, replace
from datetime import datetime
from decimal import Decimal
from typing import NamedTuple

from edibatch.core.documents import ValueType
from edibatch.core.problems import ConfigError, Problem
from edibatch.data.expression import faults
from edibatch.data.expression.faults import Row
from edibatch.data.expression.plan import Frame

PLACES = 18
NUMBER = f"DECIMAL(38,{PLACES})"
"""The type of all arithmetic."""
TEXT = "VARCHAR"
BOOLEAN = "BOOLEAN"
NULL = '"NULL"'

INTEGERS = frozenset(sign + size + "INT" for sign in ("", "U") for size in ("TINY", "SMALL", "BIG", "HUGE")) | {
    "INTEGER",
    "UINTEGER",
}
FLOATS = frozenset({"FLOAT", "DOUBLE"})


def family(type: str) -> ValueType | None:
    if type.endswith("]"):
        return None
    if type in INTEGERS or type in FLOATS or type.startswith("DECIMAL"):
        return "number"
    if type.startswith(("DATE", "TIME")):
        return "date"
    return "text" if type == TEXT else "boolean" if type == BOOLEAN else None


@dataclass(frozen=True, slots=True)
class Value:
    sql: str
    """Never raises: where there is a fault it gives null, and `fault_sql` says why."""
    type: str
    fault_sql: str | None = None
    means: str | None = None
    """The type that this text is the plain form of. Sources give all values as text."""
    written: str | None = None
    """SQL for its text, where that is not the usual one for its type."""
    read_from: str | None = None
    """SQL for the text that this number was read from. Spelling a wide decimal anew takes five times as long."""
    constant: str | Decimal | None = None
    nullable: bool = True
    clean: bool = False
    """Its text is known to be neither empty nor to hold a reserved character."""
    unreserved: bool = False
    """Its text may be empty, but holds no reserved character."""
    row: Row | None = None
    name: str | None = None
    """The column it comes from, for messages."""
    unwritable_sql: str | None = None
    """Faults that count only if its text is written, as for a cell that holds #N/A."""
    undecided_sql: str | None = None
    """Of a condition: faults that count only if it is a `where` and is null."""

    @property
    def family(self) -> ValueType | None:
        return family(self.means or self.type)


def moment(now: datetime) -> Value:
    """A time as the clock on the wall shows it, to the second."""
    return Value(f"TIMESTAMP '{now:%Y-%m-%d %H:%M:%S}'", "TIMESTAMP", nullable=False)


def derived(sql: str, type: str, *parts: Value, fault_sql: str | None = None) -> Value:
    """A value made from others. It has their faults beside its own, and is blamed on the first one's row."""
    blamed = next((part for part in parts if part.row or part.name), None)
    all_faults = faults.together(*(part.fault_sql for part in parts), fault_sql)
    value = Value(sql, type, all_faults, row=blamed.row if blamed else None, name=blamed.name if blamed else None)
    return replace(value, unwritable_sql=unwritable_parts(type, parts))


def unwritable_parts(type: str, parts: Sequence[Value]) -> str | None:
    """Text that must not be written stays so within other text and in lists, but not once it is a number or a date."""
    return faults.together(*(part.unwritable_sql for part in parts)) if family(type) in ("text", None) else None


@dataclass(eq=False)
class UniqueUses:
    """Collects the calls of `unique` in one segment."""

    frame: Frame
    sql: list[str] = field(default_factory=list)
    """For each, its value encoded as a fault is, with the digest in place of the detail."""


class Site(NamedTuple):
    """Where an expression stands."""

    place: str
    segment: str | None = None
    element: str | None = None
    unique_uses: UniqueUses | None = None


class Rows(NamedTuple):
    """What an aggregate covers."""

    scope: Scope
    order: str
    rollup: Callable[[str, str], str]
    """Given an aggregate call and the condition that rows must meet, SQL for its result."""


class Scope:
    """The names that an expression can use."""

    frame: Frame
    row: Row | None = None
    in_loop = False
    strict = False
    """Whether comparing text with a number is a mistake. Otherwise the text is read as a number."""

    def resolve(self, name: Sequence[str], context: Context) -> Value:
        raise NotImplementedError

    def rows(self) -> Rows:
        raise mistake("an aggregate such as sum or count cannot be used here")

    def lookup(self, source: str, keys: Sequence[str], column: str, values: Sequence[Value], context: Context) -> Value:
        raise mistake("lookup can be used only in a map")

    def partner_value(self, name: str, context: Context) -> Value:
        raise mistake("partner_value can be used only in an outbound map")


@dataclass(frozen=True, slots=True)
class Context:
    scope: Scope
    site: Site

    def bind(self, sql: str) -> str:
        return self.scope.frame.bind(sql)

    def fault_if(self, condition: str, fault: Problem, about: Value, shown: str = "NULL", detail: str = "NULL") -> str:
        """SQL that reports a fault where the condition holds.

        Its message may hold {subject} (the element, or else the column), {column} and {value} (the text `shown`).
        """
        site, row = self.site, about.row or self.scope.row
        column = about.name or "the value"
        message = fault.message.replace("{value}", faults.VALUE)
        fault = replace(
            fault,
            message=message.replace("{subject}", site.element or column).replace("{column}", column),
            place=site.place,
            source=row.source if row else None,
            segment=site.segment,
            element=site.element,
        )
        return self.bind(faults.fault_if(self.scope.frame.plan.number(fault), condition, shown, row, detail))

    def absent(self, value: Value) -> str:
        """The condition that a value is null, and not because of a fault that is already reported."""
        return f"{value.sql} IS NULL" + (f" AND {value.fault_sql} IS NULL" if value.fault_sql else "")


def mistake(message: str, remedy: str | None = None) -> ConfigError:
    return ConfigError(Problem("bad-expression", message, remedy))
