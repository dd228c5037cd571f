"""Evaluates what a combined set has only at its release: expressions of `now` and `set_id`."""

from __future__ import annotations

from collections.abc import Mapping, Sequence
from datetime import datetime
from typing import NamedTuple

from edibatch.core.problems import Problem
from edibatch.data.expression import faults, parsing
from edibatch.data.expression.compiler import compile_value
from edibatch.data.expression.connection import ask
from edibatch.data.expression.conversions import element
from edibatch.data.expression.plan import Plan
from edibatch.data.expression.query import select
from edibatch.data.expression.values import Context, Scope, Site, Value, moment
from edibatch.edi.marks import Mark

_EMPTY = Problem("missing-value", "a value of `now` or `set_id` is empty", "Correct its expression in the map.")


class SetValues(NamedTuple):
    texts: dict[str, str]
    """By the name of their mark."""
    problems: list[Problem]


def evaluate(marks: Mapping[str, Mark], now: datetime, set_ids: range) -> list[SetValues]:
    """For each of the sets, the values among a map's marks. `now` is in the workspace's zone."""
    wanted = {name: mark for name, mark in marks.items() if mark.role == "value"}
    if not wanted:
        return [SetValues({}, [])] * len(set_ids)
    scope, outputs = _SetScope(now), []
    for mark in wanted.values():
        scope.definitions = dict(mark.definitions)
        context = Context(scope, Site(mark.text))
        value = element(compile_value(parsing.parse(mark.text), context), context)
        empty = context.fault_if(f"{value.sql} IS NULL", _EMPTY, value)
        outputs.append(f"coalesce({value.fault_sql or 'NULL'}, {empty}, {value.sql})")
    table = f"range({set_ids.start}, {set_ids.stop}) sets(set_id)"
    rows = ask(select(scope.frame, outputs, lambda _: table, f"ORDER BY {scope.frame.identity[0]}"))
    known, found = list(scope.frame.plan.faults), []
    for row in rows:
        texts, problems = zip(*(faults.extract(text, known) for text in row), strict=True)
        found.append(SetValues(dict(zip(wanted, texts, strict=True)), [each for some in problems for each in some]))
    return found


class _SetScope(Scope):
    def __init__(self, now: datetime) -> None:
        self.frame = Plan().rows("sets", "set_id")
        self.definitions: dict[str, str] = {}
        self._now = now

    def resolve(self, name: Sequence[str], context: Context) -> Value:
        whole = ".".join(name).lower()
        if whole == "now":
            return moment(self._now)
        if whole == "set_id":
            return Value(self.frame.stored("set_id"), "BIGINT", nullable=False, name=whole)
        return compile_value(parsing.parse(self.definitions[whole]), context)
