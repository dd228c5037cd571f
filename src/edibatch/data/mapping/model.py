"""A map as it was read: a tree of segments, blocks and loops, each with its place."""

from __future__ import annotations

from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass, field
from functools import cached_property
from typing import NamedTuple

from edibatch.core.documents import DocumentType
from edibatch.core.problems import ConfigError
from edibatch.data.expression import parsing
from edibatch.data.mapping.sending import SEND_NUMBER, SendingRules
from edibatch.data.mapping.template import Template


class Code(NamedTuple):
    """An expression or a name, and its `file:line`."""

    text: str
    place: str

    def trees(self, *, order: bool = False) -> list[parsing.Node]:
        """Its parse tree, or with `order` that of each term. None for bad SQL, which the compiler reports."""
        try:
            return (
                [term["expression"] for term in parsing.parse_order(self.text)] if order else [parsing.parse(self.text)]
            )
        except ConfigError:
            return []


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
    own: bool = False
    """With `combine`, it is what each document writes for itself."""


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
    ignores_unmatched: bool = False
    id: str | None = None


Item = Segment | Block | Loop

GROUP_SENDER, GROUP_RECEIVER = "edibatch.group_sender", "edibatch.group_receiver"
"""The hidden properties that hold the values of a map's `envelope`."""


@dataclass(frozen=True, slots=True)
class Variant:
    place: str
    kind: DocumentType
    root: Loop


@dataclass(frozen=True)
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
    sending: SendingRules = field(default_factory=SendingRules)
    combine: int | None = None
    """The most documents in one transaction set."""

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

    @cached_property
    def lookup_places(self) -> dict[str, str]:
        """The sources that `lookup` reads, each with the first place where it does."""
        places: dict[str, str] = {}
        for place, node in self._nodes():
            if call := lookup_call(node):
                places.setdefault(call.source, place)
        return places

    @property
    def lookups(self) -> frozenset[str]:
        return frozenset(self.lookup_places)

    @property
    def all_sources(self) -> frozenset[str]:
        """Those of its loops and of its lookups."""
        return self.sources | self.lookups

    @cached_property
    def reads_clock(self) -> bool:
        """Whether it uses `now` or today's date, so that the same rows may make other documents later."""
        return any(parsing.reads_clock(node) for _, node in self._nodes())

    @cached_property
    def selects_by_clock(self) -> bool:
        """Whether the clock may decide which documents it makes or where they go, and not only what they say."""
        codes = list(self.properties.values())
        if self.root.where:
            codes += [code for loop in self.loops for code in (*loop.values.values(), *loop.totals.values())]
            codes += [loop.where for loop in self.loops if loop.where]
        return any(parsing.reads_clock(node) for code in codes for tree in code.trees() for node in parsing.walk(tree))

    @cached_property
    def uses_send_number(self) -> bool:
        return any(names_send_number(root) for root in self.roots)

    def _nodes(self) -> Iterator[tuple[str, parsing.Node]]:
        """Every node of every expression's parse tree, with its place."""
        codes = [*self.properties.values(), *(code for loop in self.loops for code in expressions(loop))]
        roots = [(code.place, tree) for code in codes for tree in code.trees()]
        roots += [
            (code.place, tree) for loop in self.loops for code in loop.order_by for tree in code.trees(order=True)
        ]
        return ((place, node) for place, tree in roots for node in parsing.walk(tree))


def lookup_call(node: parsing.Node) -> parsing.LookupCall | None:
    """The source and columns that a node looks up, if it is a call of `lookup`."""
    return parsing.lookup_call(parsing.arguments(node)) if parsing.function_name(node) == "lookup" else None


def names_send_number(root: Loop) -> bool:
    codes = (code for loop in walk([root]) if isinstance(loop, Loop) for code in expressions(loop))
    names = (name for code in codes for tree in code.trees() for name in parsing.names(tree))
    return any(".".join(name).lower() == SEND_NUMBER for name in names)


def walk(items: Sequence[Item], *, into_loops: bool = True) -> Iterator[Item]:
    for item in items:
        yield item
        if isinstance(item, Block) or (into_loops and isinstance(item, Loop)):
            yield from walk(item.items, into_loops=into_loops)


def holds_own(item: Item) -> bool:
    return any(isinstance(each, Block) and each.own for each in walk([item]))


def expressions(loop: Loop) -> Iterator[Code]:
    """Those that read the loop's own rows, but for `order_by`."""
    yield from filter(None, [loop.where, *loop.values.values(), *loop.totals.values()])
    for item in walk(loop.items, into_loops=False):
        if isinstance(item, Segment):
            placeholders = (each for each in item.template.placeholders if each.at_release is None)
            yield from (Code(each.expression, item.place) for each in placeholders)
        elif isinstance(item, Block) and item.when:
            yield item.when
