"""An inbound map as it was read: a tree of patterns and blocks, each with its place."""

from __future__ import annotations

from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass, field
from datetime import timedelta
from functools import cached_property
from typing import NamedTuple

from edibatch.core.documents import DocumentType
from edibatch.data.extraction.conversions import Conversion
from edibatch.data.extraction.rows import TableShape
from edibatch.data.mapping.model import Code
from edibatch.edi.notation import element_name


class Position(NamedTuple):
    """Where a value stands in a segment. 0 says that the template shows no components, or no repetitions, there."""

    element: int
    component: int = 0
    repetition: int = 0

    def name(self, tag: str) -> str:
        return element_name(tag, self.element, self.component)


FIRST_ELEMENT = Position(1)


class Qualifier(NamedTuple):
    """The code that must stand beside a value, and where the template has it."""

    code: str
    position: Position


@dataclass(frozen=True, slots=True, eq=False)
class Field:
    """A placeholder that fills a column."""

    column: str
    position: Position
    conversion: Conversion
    required: bool = False
    qualifier: Qualifier | None = None


@dataclass(frozen=True, slots=True, eq=False)
class Pattern:
    """A template, as what it selects and what it reads."""

    place: str
    tag: str
    label: str
    """The tag and its literals, as `N1*ST`, for messages."""
    literals: Mapping[Position, str]
    fields: tuple[Field, ...] = ()
    optional: bool = False
    join: str | None = None
    pairs_from: int = 0
    """With `pairs`, the element at which the first pair stands."""
    is_level: bool = False
    """It stands for a block's `level`."""
    id: str | None = None


@dataclass(frozen=True, slots=True, eq=False)
class PatternBlock:
    """Items that belong together. With `into`, each pass gives a row."""

    place: str
    items: tuple[Item, ...]
    """A `level` is a pattern before the others."""
    optional: bool = False
    into: str | None = None
    values: Mapping[str, Code] = field(default_factory=dict)
    id: str | None = None


Item = Pattern | PatternBlock


@dataclass(frozen=True, eq=False)
class InboundVariant:
    """What one variant of a map reads. The map itself is the base variant."""

    place: str
    kind: DocumentType
    root: PatternBlock
    ignore: tuple[Pattern, ...] = ()

    @cached_property
    def patterns(self) -> list[Pattern]:
        return [item for item in walk([self.root]) if isinstance(item, Pattern)]

    @cached_property
    def loops(self) -> list[PatternBlock]:
        """The blocks that have `into`, each before those within it. The first is the document."""
        return [item for item in walk([self.root]) if isinstance(item, PatternBlock) and item.into]

    @cached_property
    def has_levels(self) -> bool:
        return any(pattern.is_level for pattern in self.patterns)

    def takes(self, kind: DocumentType) -> bool:
        version, wanted = (text.replace(":", "").upper() for text in (kind.version, self.kind.version))
        return (kind.standard, kind.type) == (self.kind.standard, self.kind.type) and version.startswith(wanted)


@dataclass(frozen=True, eq=False)
class InboundMap:
    name: str
    base: InboundVariant
    partners: tuple[str, ...]
    """Empty if it is for all."""
    key: tuple[str, ...]
    duplicates_within: timedelta
    shapes: tuple[TableShape, ...]
    """With the columns of all its variants. A column of `values` is text until its SQL is compiled."""
    digest: str
    references: Mapping[str, str] = field(default_factory=dict)
    """By name, a column of the document's row."""
    renamed_from: tuple[str, ...] = ()
    variants: Mapping[str, InboundVariant] = field(default_factory=dict)
    """By partner name."""

    @property
    def place(self) -> str:
        return self.base.place

    @property
    def all_variants(self) -> list[InboundVariant]:
        return list(dict.fromkeys([self.base, *self.variants.values()]))

    def variant_for(self, partner: str | None) -> InboundVariant:
        return self.variants.get(partner or "", self.base)


def choose_map(maps: Mapping[str, InboundMap], kind: DocumentType, partner: str) -> InboundMap | None:
    """The map that reads a document. A partner's own wins, and then the one that names more of the version."""
    fitting = {
        each: (partner in each.partners, len(variant.kind.version))
        for each in maps.values()
        if (variant := each.variant_for(partner)).takes(kind)
        if not each.partners or partner in each.partners or partner in each.variants
    }
    return max(fitting, key=fitting.__getitem__, default=None)


def walk(items: Sequence[Item], *, into_loops: bool = True) -> Iterator[Item]:
    for item in items:
        yield item
        if isinstance(item, PatternBlock) and (into_loops or not item.into):
            yield from walk(item.items, into_loops=into_loops)


def own_patterns(loop: PatternBlock) -> list[Pattern]:
    """Those that fill the loop's own row, and not the rows of loops within it."""
    return [item for item in walk(loop.items, into_loops=False) if isinstance(item, Pattern)]


def opening(block: PatternBlock) -> tuple[Pattern, tuple[Item, ...]] | None:
    """The pattern that starts a pass of the block, and its other items. None if it starts with a loop or is empty."""
    if not block.items:
        return None
    first, rest = block.items[0], block.items[1:]
    if isinstance(first, Pattern):
        return first, rest
    inner = None if first.into else opening(first)
    return inner and (inner[0], inner[1] + rest)
