"""A schema with every definition resolved: what the walker and the fast path both read."""

from __future__ import annotations

from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass, field
from functools import cached_property
from typing import Literal, NamedTuple

from edibatch.edi.notation import ElementPosition, Fields
from edibatch.edi.schema.settings import MANY

Usage = Literal["required", "optional", "unused"]


class Rule(NamedTuple):
    """One of X12's relations between the elements of a segment, or the components of a composite."""

    kind: str
    positions: tuple[int, ...]


@dataclass(frozen=True, eq=False)
class ElementDefinition:
    """An element, a component or a subcomponent."""

    id: str = ""
    """The key of the shared definition that it uses, as C082."""
    name: str = ""
    usage: Usage = "optional"
    type: str = ""
    least: int = 1
    most: int = MANY
    codes: frozenset[str] = frozenset()
    repeat: int = 1
    components: Mapping[int, ElementDefinition] = field(default_factory=dict)
    rules: tuple[Rule, ...] = ()

    @cached_property
    def constrains_value(self) -> bool:
        return bool(self.type or self.codes or (self.least, self.most) != (1, MANY))


@dataclass(frozen=True, eq=False)
class SegmentDefinition:
    """A segment's definition. With no `elements`, it may hold anything."""

    tag: str
    name: str = ""
    elements: Mapping[int, ElementDefinition] = field(default_factory=dict)
    rules: tuple[Rule, ...] = ()


@dataclass(frozen=True, eq=False)
class Node:
    """A place in the structure: for a segment or, when it has `nodes` of its own, a loop."""

    label: str
    """The segment's tag, or what the loop is called."""
    name: str = ""
    usage: Usage = "optional"
    at_least: int = 1
    repeat: int = 1
    segment: SegmentDefinition | None = None
    nodes: tuple[Node, ...] = ()
    qualifiers: frozenset[str] = frozenset()
    """A loop's qualifiers are those of its first segment."""
    qualifier_at: ElementPosition = field(default=ElementPosition(1))

    @cached_property
    def least(self) -> int:
        return self.at_least if self.usage == "required" else 0

    @cached_property
    def starts(self) -> tuple[Node, ...]:
        """The segments that can come first here. Only a loop in a custom format can have several."""
        if self.segment:
            return (self,)
        starts: list[Node] = []
        for run in self.runs:
            starts += (start for node in run for start in node.starts)
            if any(node.least for node in run):
                break
        return tuple(starts)

    @cached_property
    def runs(self) -> tuple[tuple[Node, ...], ...]:
        """The nodes in order, those together that may come in any order: neighbours told apart by a qualifier.

        The node without a qualifier, which takes what the others leave, is the last of its run.
        """
        runs: list[list[Node]] = []
        for node in self.nodes:
            if runs and all(_told_apart(node, neighbour) for neighbour in runs[-1]):
                runs[-1].append(node)
            else:
                runs.append([node])
        return tuple(tuple(sorted(run, key=lambda node: not node.starts[0].qualifiers)) for run in runs)

    @cached_property
    def runs_by_tag(self) -> Mapping[str, Sequence[int]]:
        """For each tag, the runs that can start with it."""
        found: dict[str, list[int]] = {}
        for index, run in enumerate(self.runs):
            for tag in {start.label for node in run for start in node.starts}:
                found.setdefault(tag, []).append(index)
        return found

    @cached_property
    def required(self) -> Sequence[tuple[int, Node]]:
        """The nodes that must be used in each pass, each with the index of its run."""
        return [(index, node) for index, run in enumerate(self.runs) for node in run if node.least]

    def takes(self, fields: Fields) -> bool:
        """Whether the segment can come first here, by its tag and qualifier alone."""
        for start in self.starts:
            if start.label == fields[0] and (
                not start.qualifiers or start.qualifier_at.value(fields) in start.qualifiers
            ):
                return True
        return False

    def segments(self, loops: tuple[Node, ...] = ()) -> Iterator[tuple[Node, tuple[Node, ...]]]:
        """Every segment's node at any depth, in order, with the loops around it."""
        for node in self.nodes:
            if node.segment:
                yield node, loops
            else:
                yield from node.segments((*loops, node))


def _told_apart(one: Node, other: Node) -> bool:
    if len(one.starts) > 1 or len(other.starts) > 1:
        return False
    first, second = one.starts[0], other.starts[0]
    if first.qualifiers and second.qualifiers and first.qualifier_at != second.qualifier_at:
        return False
    qualified = bool(first.qualifiers or second.qualifiers)
    return first.label == second.label and qualified and first.qualifiers.isdisjoint(second.qualifiers)


@dataclass(frozen=True, eq=False)
class Schema:
    """What one type of document must look like."""

    name: str
    standard: str
    type: str = ""
    version: str = ""
    open: bool = True
    """Whether segments, elements and components that it does not mention pass."""
    built_in: bool = False
    root: Node = field(default_factory=lambda: Node(""))
    """The document, as a loop with one pass."""
    segments: Mapping[str, SegmentDefinition] = field(default_factory=dict)
    """By tag, what a segment must hold wherever it stands. One that is out of place is checked against this."""
    numbered_levels: bool = False
    """Whether HL01 must count 1, 2, 3."""
    ordered: bool = True
    """If not, the structure tells loops apart and says which segments are required, but no order is wrong."""

    @cached_property
    def places(self) -> Mapping[str, Sequence[tuple[Node, tuple[Node, ...]]]]:
        """By tag, each node in the structure with the loops around it."""
        places: dict[str, list[tuple[Node, tuple[Node, ...]]]] = {}
        for node, loops in self.root.segments():
            places.setdefault(node.label, []).append((node, loops))
        return places

    @cached_property
    def _loops(self) -> Mapping[Node | None, str]:
        return {node: loops[-1].label for node, loops in self.root.segments() if loops}

    def loop_around(self, node: Node | None) -> str | None:
        """What the innermost loop around a segment's node is called."""
        return self._loops.get(node)

    def segment(self, tag: str) -> SegmentDefinition | None:
        """The tag's shared definition, or else that of its first node."""
        shared = self.segments.get(tag)
        return shared or next((node.segment for node, _ in self.places.get(tag, ())), None)

    def element(self, tag: str, position: int, component: int = 0) -> ElementDefinition | None:
        segment = self.segment(tag)
        element = segment.elements.get(position) if segment else None
        return element.components.get(component) if element and component else element

    def segment_name(self, tag: str) -> str:
        """What people call the segment, or nothing."""
        segment = self.segment(tag)
        return segment.name if segment else ""

    def element_name(self, tag: str, reference: str) -> str:
        """What people call the element that a problem names, as `PO102` or `NAD02-1`, or nothing."""
        position, _, components = reference.removeprefix(tag).partition("-")
        component = components.partition("-")[0] or "0"
        if not (position.isdecimal() and component.isdecimal()):
            return ""
        # A composite that holds one component is written like a simple element, and the other way round.
        found = self.element(tag, int(position), int(component)), self.element(tag, int(position))
        return next((element.name for element in found if element and element.name), "")
