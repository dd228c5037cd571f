"""The tables that an inbound map fills, and their columns."""

from __future__ import annotations

import re
from collections import defaultdict
from collections.abc import Iterable, Iterator, Sequence

from edibatch.core.problems import ConfigError, Problem
from edibatch.data.extraction.model import InboundVariant, PatternBlock, own_patterns, walk
from edibatch.data.extraction.rows import ID_COLUMNS, TableShape
from edibatch.data.sources import ColumnType

_TABLE_NAME = re.compile(r"\w[\w-]{0,62}")
"""It becomes part of a file's name."""


def table_shapes(variants: Sequence[InboundVariant]) -> tuple[TableShape, ...]:
    """Each table comes after those that hold its parents. Raises ConfigError."""
    loops: dict[str, list[PatternBlock]] = defaultdict(list)
    depths: dict[str, int] = {}
    for variant in variants:
        for loop, depth in _with_depths(variant.root, 0):
            name = loop.into or ""
            if not _TABLE_NAME.fullmatch(name):
                raise _bad(f"`{name}` cannot name a table", "Use up to 63 letters, digits, _ and -.", loop)
            if depth and name == variant.root.into:
                raise _bad(f"{name} is the table of the documents", "Give the loop a table of its own.", loop)
            if clash := next((other for other in loops if other != name and other.lower() == name.lower()), None):
                raise _bad(f"the tables {clash} and {name} differ only in case", "Spell them alike.", loop)
            loops[name].append(loop)
            depths[name] = max(depth, depths.get(name, 0))
    return tuple(_shape(name, loops[name]) for name in sorted(loops, key=depths.__getitem__))


def combined_type(types: Iterable[ColumnType]) -> ColumnType | None:
    """Of a column that several placeholders fill. A date and a time make a timestamp. None if they do not agree."""
    distinct = set(types)
    return "timestamp" if distinct == {"date", "time"} else distinct.pop() if len(distinct) == 1 else None


def _with_depths(loop: PatternBlock, depth: int) -> Iterator[tuple[PatternBlock, int]]:
    yield loop, depth
    for inner in _inner_loops(loop):
        yield from _with_depths(inner, depth + 1)


def _inner_loops(loop: PatternBlock) -> list[PatternBlock]:
    return [item for item in walk(loop.items, into_loops=False) if isinstance(item, PatternBlock) and item.into]


def _shape(name: str, loops: Sequence[PatternBlock]) -> TableShape:
    children = tuple(dict.fromkeys(inner.into or "" for loop in loops for inner in _inner_loops(loop)))
    reserved = {*ID_COLUMNS, *(child.lower() for child in children)}
    spelled: dict[str, str] = {}
    types: dict[str, list[ColumnType]] = defaultdict(list)
    for pattern in (pattern for loop in loops for pattern in own_patterns(loop)):
        for field in pattern.fields:
            column = spelled.setdefault(field.column.lower(), field.column)
            types[column].append(field.conversion.type)
            if column.lower() in reserved:
                message, remedy = f"the name {column} is taken", "Give the column another."
                raise ConfigError(Problem("bad-map", message, remedy, pattern.place))
            if not combined_type(types[column]):
                message = f"{column} is read both as {types[column][0]} and as {field.conversion.type}"
                raise ConfigError(Problem("bad-map", message, "Use one function, or two columns.", pattern.place))
    columns = {column: combined_type(found) or "text" for column, found in types.items()}
    computed: dict[str, str] = {}
    for column, code in (each for loop in loops for each in loop.values.items()):
        is_other = computed.setdefault(column.lower(), code.text) != code.text
        if is_other or column.lower() in reserved or column.lower() in spelled:
            raise ConfigError(Problem("bad-map", f"the name {column} is taken", "Choose another.", code.place))
        columns[column] = "text"
    return TableShape(name, columns, children)


def _bad(message: str, remedy: str, loop: PatternBlock) -> ConfigError:
    return ConfigError(Problem("bad-map", message, remedy, loop.place))
