"""The SQL that writes one segment."""

from __future__ import annotations

from collections.abc import Iterator, Sequence
from contextlib import suppress
from dataclasses import replace
from typing import NamedTuple

from edibatch.core.documents import SEGMENT
from edibatch.core.problems import ConfigError, Problem
from edibatch.data.expression import faults, parsing
from edibatch.data.expression.compiler import compile_value
from edibatch.data.expression.connection import concat, literal
from edibatch.data.expression.conversions import element
from edibatch.data.expression.values import NULL, TEXT, Context, Site, UniqueUses, Value
from edibatch.data.mapping.model import Segment
from edibatch.data.mapping.release_values import evaluate
from edibatch.data.mapping.scopes import POSITIONS, LoopScope
from edibatch.data.mapping.template import Part, Placeholder, Separator
from edibatch.edi.marks import MARK, Mark, Marks


class Written(NamedTuple):
    parts: list[str]
    """Arguments for `concat`."""
    condition: str | None
    """Under which the segment is there. None for always."""
    unique: list[str]
    """Its uses of `unique`."""


def write_segment(segment: Segment, scope: LoopScope, marks: Marks, *, truncate: bool) -> Written:
    template, uses = segment.template, UniqueUses(scope.frame)
    values = {
        each: _placeholder(each, segment, scope, uses)
        if each.at_release is None
        else _marked(each, segment, scope, marks)
        for each in template.placeholders
    }
    fault_sql = faults.together(*(value.fault_sql for value in values.values()))
    fault_sql = fault_sql and scope.frame.bind(fault_sql)
    parts = [*_parts(template.parts, values, truncate=truncate), literal(SEGMENT)]
    counted = {each: value for each, value in values.items() if _counts(each)}
    if not counted or not all(value.nullable for value in counted.values()):
        return Written([*filter(None, [fault_sql]), *parts], None, uses.sql)
    empty = f"coalesce({', '.join(filter(None, [fault_sql, *(value.sql for value in counted.values())]))}) IS NULL"
    if segment.optional:
        present = scope.frame.bind(f"NOT ({empty})")
        return Written([f"CASE WHEN {present} THEN {concat([fault_sql, *parts])} END"], present, uses.sql)
    context = Context(
        scope, Site(segment.place, template.tag, next(iter(counted)).element if len(counted) == 1 else None)
    )
    listed = ", ".join(dict.fromkeys(each.expression for each in counted))
    message = f"{template.tag} has nothing to say: {listed} {'is' if len(counted) == 1 else 'are all'} empty"
    fault = Problem("empty-segment", message, "Fill in the row, or put `optional:` before the segment in the map.")
    return Written(
        [*filter(None, [fault_sql]), context.fault_if(empty, fault, Value("NULL", NULL)), *parts], None, uses.sql
    )


def _placeholder(placeholder: Placeholder, segment: Segment, scope: LoopScope, uses: UniqueUses) -> Value:
    context = Context(scope, Site(segment.place, segment.template.tag, placeholder.element, uses))
    value = scope.shared.compile(placeholder.expression, context, lambda tree, at: element(compile_value(tree, at), at))
    unwritable = faults.only_if(f"{value.sql} IS NOT NULL", value.unwritable_sql)
    if not (fault_sql := faults.together(value.fault_sql, unwritable)):
        return value
    fault_sql = context.bind(fault_sql)
    shown = f"coalesce({value.sql}, {faults.offending_value(fault_sql)})" if value.nullable else value.sql
    return replace(value, sql=context.bind(shown), fault_sql=fault_sql)


def _marked(placeholder: Placeholder, segment: Segment, scope: LoopScope, marks: Marks) -> Value:
    """The mark for a value of the release. Until then, the document has its value for now and a `set_id` of 0."""
    mark = Mark("value", text=placeholder.expression, definitions=placeholder.at_release or ())
    text = marks.add(mark)
    with scope.shared.noting(segment.place):
        [alone] = evaluate({text.removeprefix(MARK): mark}, scope.shared.now, range(1))
        if alone.problems:
            raise ConfigError(*(replace(each, place=segment.place) for each in alone.problems))
        marks.values |= alone.texts
    return Value(literal(text), TEXT, nullable=False)


def _counts(placeholder: Placeholder) -> bool:
    """Whether it can tell that its segment has something to say. A counter cannot."""
    with suppress(ConfigError):
        names = {".".join(name).lower() for name in parsing.names(parsing.parse(placeholder.expression))}
        return not names or not names.issubset(POSITIONS)
    return True


def _parts(parts: Sequence[Part], values: dict[Placeholder, Value], *, truncate: bool) -> Iterator[str]:
    for index, part in enumerate(parts):
        if isinstance(part, Placeholder):
            yield values[part].sql
        elif isinstance(part, str):
            yield literal(part)
        elif not truncate or (following := _following(part, parts[index + 1 :], values)) is None:
            yield literal(part.character)
        elif following:
            yield f"CASE WHEN coalesce({', '.join(following)}) IS NOT NULL THEN {literal(part.character)} END"


def _following(separator: Separator, rest: Sequence[Part], values: dict[Placeholder, Value]) -> list[str] | None:
    """The values of which one must be there for a separator not to be trailing. None if it never is."""
    following = []
    for part in rest:
        if isinstance(part, Separator):
            if part.rank < separator.rank:
                break
        elif isinstance(part, str) or not values[part].nullable:
            return None
        else:
            following.append(values[part].sql)
    return following
