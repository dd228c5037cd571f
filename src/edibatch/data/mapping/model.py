"""A map as it was read: a tree of segments, blocks and loops, each with its place."""

from __future__ import annotations

from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass, field
from functools import cached_property
from typing import NamedTuple

from edibatch.core.documents import DocumentType
from edibatch.core.names import Names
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


class Partner(NamedTuple):
    """What `partner_value` needs of a trading partner."""

    values: Mapping[str, str]
    """By lower-case name."""
    party_id: str | None = None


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
    partners: Mapping[str, Partner] = field(default_factory=dict)
    """By name, those of its standard. Only a map that uses `partner_value` has them."""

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
        for place, node in self._nodes(containing="lookup"):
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
    def unique_place(self) -> str | None:
        """Where it first calls `unique`, if it does."""
        return next((place for place, node in self._nodes() if parsing.function_name(node) == "unique"), None)

    @cached_property
    def uses_send_number(self) -> bool:
        return any(names_send_number(root) for root in self.roots)

    @cached_property
    def partner_value_places(self) -> dict[str, str]:
        """The names that `partner_value` is given, in lower case, each with a place where it is."""
        nodes = self._nodes(containing="partner_value")
        return {name: place for place, node in nodes if (name := _partner_value_name(node))}

    def required_partner_values(self, partner: str) -> dict[str, str]:
        """Of those, the ones that this partner's documents use outside `try`."""
        root = self.variants[partner].root if partner in self.variants else self.root
        places, optional = dict[str, str](), set[int]()
        for place, node in self._nodes([root]):
            if node["type"] == "OPERATOR_TRY":
                optional.update(map(id, parsing.walk(node)))
            elif (name := _partner_value_name(node)) and id(node) not in optional:
                places.setdefault(name, place)
        return places

    @property
    def partner_names(self) -> Names:
        """Of the partners that the map itself knows."""
        return Names(
            "partner", dict.fromkeys(self.variants) | {name: each.party_id for name, each in self.partners.items()}
        )

    @property
    def constant_partner(self) -> str | None:
        """Its `partner` property, if that is the same for every document."""
        addressed = self.properties.get("partner")
        return next(map(parsing.text_constant, addressed.trees()), None) if addressed else None

    @cached_property
    def partner_words(self) -> dict[str, str]:
        """The partner that each name and id stands for, in lower case."""
        ids = {each.party_id.lower(): name for name, each in self.partners.items() if each.party_id}
        return ids | {name.lower(): name for name in self.partners}

    @property
    def only_partner(self) -> str | None:
        return next(iter(self.partners)) if len(self.partners) == 1 else None

    @property
    def varies_for(self) -> list[str]:
        """The partners for whom it may make documents apart from the others'."""
        return list({**self.variants, **self.partners})

    def fits(self, made_for: str | None, partner: str) -> bool:
        """Whether a body that was made for one partner, or for None in particular, is this partner's too."""
        if made_for is not None:
            return made_for == partner and (partner in self.variants or partner in self.partners)
        is_shared = not self.partners or "partner" in self.properties or partner == self.only_partner
        return is_shared and partner not in self.variants

    def _nodes(self, roots: Sequence[Loop] = (), containing: str = "") -> Iterator[tuple[str, parsing.Node]]:
        """Every node of every expression's parse tree, with its place: of the map and its variants, or of some.

        `containing` passes over expressions that lack a word. That spares many a command the loading of the SQL parser.
        """
        loops = [item for item in walk(roots or self.roots) if isinstance(item, Loop)]
        codes = [*self.properties.values(), *(code for loop in loops for code in expressions(loop))]
        orders = [code for loop in loops for code in loop.order_by]
        for code in (*codes, *orders):
            if containing in code.text.lower():
                for tree in code.trees(order=code in orders):
                    yield from ((code.place, node) for node in parsing.walk(tree))


def _partner_value_name(node: parsing.Node) -> str | None:
    if parsing.function_name(node) != "partner_value" or not (arguments := parsing.arguments(node)):
        return None
    return (parsing.text_constant(arguments[0]) or "").lower()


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
