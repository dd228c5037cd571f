"""Filters: conditions over the properties of documents."""

from __future__ import annotations

import json
from collections.abc import Mapping, Sequence
from dataclasses import replace
from functools import lru_cache
from typing import NamedTuple

from edibatch.core.documents import Property, ValueType
from edibatch.core.problems import ConfigError, Problem, suggestion
from edibatch.data.expression import faults, parsing
from edibatch.data.expression.compiler import compile_condition
from edibatch.data.expression.connection import ask, literal
from edibatch.data.expression.plan import Plan
from edibatch.data.expression.query import select
from edibatch.data.expression.values import BOOLEAN, NULL, NUMBER, TEXT, Context, Scope, Site, Value

_MEANS: dict[ValueType | None, str | None] = {
    "text": None,
    "number": NUMBER,
    "boolean": BOOLEAN,
    "date": "TIMESTAMP",
    None: NULL,
}
_TABLE = "\0table"
_FILTERS_AT_ONCE = 50
"""The time to plan a query grows faster than its width."""
_REMEMBERED_CHARACTERS = 2000
_remembered = lru_cache(maxsize=256)(ask)
"""A server asks the same filters about the same few documents on pass after pass."""


class Filter:
    """A condition whose `names` are those of properties, in small letters, as `edi.batchname`."""

    def __init__(self, text: str, place: str) -> None:
        self.text = text
        self.place = place
        try:
            self._tree = parsing.parse(text)
        except ConfigError as error:
            raise ConfigError(*self._placed(error)) from None
        self.names = frozenset(".".join(name).lower() for name in parsing.names(self._tree))
        self._identity = (text, place)

    def __eq__(self, other: object) -> bool:
        return isinstance(other, Filter) and self._identity == other._identity

    def __hash__(self) -> int:
        return hash(self._identity)

    def check(self, types: Mapping[str, ValueType | None]) -> list[Problem]:
        """`types` has every property that is declared, with None where its type is not known."""
        if unknown := sorted(self.names - types.keys()):
            return [
                Problem(
                    "unknown-property", f"nothing declares the property {name}", suggestion(name, types), self.place
                )
                for name in unknown
            ]
        try:
            self._compile(_Properties({name: types[name] for name in self.names}, strict=True))
        except ConfigError as error:
            return self._placed(error)
        return []

    def _compile(self, scope: _Properties) -> Value:
        return compile_condition(self._tree, Context(scope, Site(self.place)))

    def _placed(self, error: ConfigError) -> list[Problem]:
        return [replace(problem, place=self.place) for problem in error.problems]


class _Properties(Scope):
    def __init__(self, types: Mapping[str, ValueType | None], *, strict: bool = False) -> None:
        self.frame = Plan().rows("documents", "ordinal")
        self.strict = strict
        self._types = types

    def resolve(self, name: Sequence[str], context: Context) -> Value:
        spelled = ".".join(name).lower()
        if spelled not in self._types:
            raise ConfigError(Problem("bad-expression", "a filter cannot read the clock"))
        sql = self.frame.stored(f"nullif(cells[{list(self._types).index(spelled) + 1}], '')")
        return Value(sql, TEXT, means=_MEANS[self._types[spelled]], name=spelled)


class _Compiled(NamedTuple):
    query: str
    faults: list[Problem]
    refused: dict[int, Problem]
    """The filters that make no sense for properties of these types."""


def evaluate(filters: Sequence[Filter], properties: Mapping[str, Property], count: int) -> list[list[bool | Problem]]:
    """For each filter, what it says of each of `count` documents. Null is false, and a missing property is null."""
    results: list[list[bool | Problem]] = []
    for start in range(0, len(filters), _FILTERS_AT_ONCE):
        some = tuple(filters[start : start + _FILTERS_AT_ONCE])
        results += _evaluate(some, properties, count) if count else [[] for _ in some]
    return results


def _evaluate(
    filters: tuple[Filter, ...], properties: Mapping[str, Property], count: int
) -> list[list[bool | Problem]]:
    names = sorted(frozenset().union(*(each.names for each in filters)))
    compiled = _compile(filters, tuple((name, properties[name].type if name in properties else None) for name in names))
    columns = [properties[name].values if name in properties else [None] * count for name in names]
    rows = literal(json.dumps(list(zip(*columns, strict=True)) if columns else [[]] * count))
    table = f"unnest(from_json({rows}, '[[\"VARCHAR\"]]')) WITH ORDINALITY documents(cells, ordinal)"
    query = compiled.query.replace(_TABLE, table)
    answers = zip(*(_remembered if len(rows) <= _REMEMBERED_CHARACTERS else ask)(query), strict=True)
    results: list[list[bool | Problem]] = []
    for index, answer in enumerate(answers):
        if index in compiled.refused:
            results.append([compiled.refused[index]] * count)
        elif isinstance(answer[0], bool):
            results.append(list(answer))
        else:
            results.append([_verdict(text, compiled.faults) for text in answer])
    return results


def _verdict(text: str, known: list[Problem]) -> bool | Problem:
    return faults.extract(text, known)[1][0] if text.startswith(faults.FENCE) else text == "true"


@lru_cache(maxsize=512)
def _compile(filters: tuple[Filter, ...], types: tuple[tuple[str, ValueType | None], ...]) -> _Compiled:
    scope = _Properties(dict(types))
    outputs, refused = [], {}
    for index, each in enumerate(filters):
        try:
            value = each._compile(scope)
        except ConfigError as error:
            refused[index], value = each._placed(error)[0], Value("false", BOOLEAN)
        verdict = f"coalesce({value.sql}, false)"
        outputs.append(f"coalesce({value.fault_sql}, CAST({verdict} AS VARCHAR))" if value.fault_sql else verdict)
    query = select(scope.frame, outputs, lambda _: _TABLE, f"ORDER BY {scope.frame.identity[0]}")
    return _Compiled(query, list(scope.frame.plan.faults), refused)
