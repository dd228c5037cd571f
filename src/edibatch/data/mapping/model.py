"""A map as it was read: a tree of segments, blocks and loops, each with its place."""

from __future__ import annotations

import re
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass, field
from typing import NamedTuple

from edibatch.core.documents import DocumentType
from edibatch.data.mapping.template import Template

_LOOKUP = re.compile(r"\blookup\s*\(\s*'((?:[^']|'')*)'", re.IGNORECASE)


class Code(NamedTuple):
    """An expression or a name, and its `file:line`."""

    text: str
    place: str


@dataclass(frozen=True, slots=True, eq=False)
class Segment:
    place: str
    template: Template
    optional: bool = False
    id: str | None = None


@dataclass(frozen=True, slots=True, eq=False)
class Block:
    place: str
    items: tuple[Item, ...]
    when: Code | None = None
    level: str | None = None
    id: str | None = None


@dataclass(frozen=True, slots=True, eq=False)
class Loop:
    place: str
    items: tuple[Item, ...]
    """A loop's `level` is a block around them."""
    source: Code | None = None
    """None where it groups its parent's rows."""
    key: tuple[Code, ...] = ()
    match: tuple[tuple[Code, Code], ...] = ()
    """Pairs of its own column and the parent's."""
    separated: bool = False
    where: Code | None = None
    order_by: tuple[Code, ...] = ()
    values: Mapping[str, Code] = field(default_factory=dict)
    totals: Mapping[str, Code] = field(default_factory=dict)
    optional: bool = False
    id: str | None = None


Item = Segment | Block | Loop


@dataclass(frozen=True, slots=True)
class Variant:
    place: str
    kind: DocumentType
    root: Loop


@dataclass(frozen=True, slots=True)
class Map:
    name: str
    place: str
    kind: DocumentType
    root: Loop
    """Each of its passes is a document."""
    properties: Mapping[str, Code]
    digest: str
    renamed_from: tuple[str, ...] = ()
    child_flag: bool = False
    truncate: bool = True
    variants: Mapping[str, Variant] = field(default_factory=dict)
    """By partner name."""

    @property
    def for_each(self) -> str:
        assert self.root.source
        return self.root.source.text

    @property
    def key(self) -> tuple[str, ...]:
        return tuple(column.text for column in self.root.key)

    @property
    def property_names(self) -> frozenset[str]:
        return frozenset(self.properties)

    @property
    def roots(self) -> list[Loop]:
        return list(dict.fromkeys([self.root, *(variant.root for variant in self.variants.values())]))

    @property
    def loops(self) -> list[Loop]:
        """Its variants' too."""
        return [item for item in walk(self.roots) if isinstance(item, Loop)]

    @property
    def sources(self) -> frozenset[str]:
        return frozenset(loop.source.text for loop in self.loops if loop.source)

    @property
    def lookups(self) -> frozenset[str]:
        """The sources that `lookup` reads, found without parsing any SQL."""
        codes = [*self.properties.values()]
        codes += [code for loop in self.loops for code in (*expressions(loop), *loop.order_by)]
        return frozenset(name.replace("''", "'") for code in codes for name in _LOOKUP.findall(code.text))


def walk(items: Sequence[Item], *, into_loops: bool = True) -> Iterator[Item]:
    for item in items:
        yield item
        if isinstance(item, Block) or (into_loops and isinstance(item, Loop)):
            yield from walk(item.items, into_loops=into_loops)


def expressions(loop: Loop) -> Iterator[Code]:
    """Those that read the loop's own rows, but for `order_by`."""
    yield from filter(None, [loop.where, *loop.values.values(), *loop.totals.values()])
    for item in walk(loop.items, into_loops=False):
        if isinstance(item, Segment):
            yield from (Code(placeholder.expression, item.place) for placeholder in item.template.placeholders)
        elif isinstance(item, Block) and item.when:
            yield item.when
