"""A schema with every definition resolved: what the walker and the fast path both read."""

from __future__ import annotations

from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass, field
from functools import cached_property
from typing import Literal, NamedTuple

from edibatch.core.documents import COMPONENT, Standard
from edibatch.edi.schema.settings import MANY

Usage = Literal["required", "optional", "unused"]
Fields = Sequence[str]
"""A segment split at its element separators: the tag, then each element."""


class Reference(NamedTuple):
    """Where a value is in a segment. Component 0 is the element itself or, of a composite, its first component."""

    element: int
    component: int = 0

    def value(self, fields: Fields) -> str:
        if self.element >= len(fields):
            return ""
        components = fields[self.element].split(COMPONENT)
        index = max(self.component - 1, 0)
        return components[index] if index < len(components) else ""

    def name(self, tag: str) -> str:
        return f"{tag}{self.element:02}" + (f"-{self.component}" if self.component else "")


class Rule(NamedTuple):
    """One of X12's relations between the elements of a segment, or the components of a composite."""

    kind: str
    positions: tuple[int, ...]


@dataclass(frozen=True, eq=False)
class Element:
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
    components: Mapping[int, Element] = field(default_factory=dict)
    rules: tuple[Rule, ...] = ()

    @cached_property
    def constrains_value(self) -> bool:
        return bool(self.type or self.codes or (self.least, self.most) != (1, MANY))


@dataclass(frozen=True, eq=False)
class Segment:
    """A segment's definition. With no `elements`, it may hold anything."""

    tag: str
    name: str = ""
    elements: Mapping[int, Element] = field(default_factory=dict)
    rules: tuple[Rule, ...] = ()


@dataclass(frozen=True, eq=False)
class Slot:
    """A place in the structure: for a segment or, when it has `slots` of its own, a loop."""

    label: str
    """The segment's tag, or what the loop is called."""
    name: str = ""
    usage: Usage = "optional"
    at_least: int = 1
    repeat: int = 1
    segment: Segment | None = None
    slots: tuple[Slot, ...] = ()
    qualifiers: frozenset[str] = frozenset()
    """A loop's qualifiers are those of its first segment."""
    qualifier_at: Reference = field(default=Reference(1))

    @cached_property
    def least(self) -> int:
        return self.at_least if self.usage == "required" else 0

    @cached_property
    def starts(self) -> tuple[Slot, ...]:
        """The segments that can come first here. Only a loop in a custom format can have several."""
        if self.segment:
            return (self,)
        starts: list[Slot] = []
        for run in self.runs:
            starts += (start for slot in run for start in slot.starts)
            if any(slot.least for slot in run):
                break
        return tuple(starts)

    @cached_property
    def runs(self) -> tuple[tuple[Slot, ...], ...]:
        """The slots in order, those together that may come in any order: neighbours told apart by a qualifier.

        The slot without a qualifier, which takes what the others leave, is the last of its run.
        """
        runs: list[list[Slot]] = []
        for slot in self.slots:
            if runs and all(_told_apart(slot, neighbour) for neighbour in runs[-1]):
                runs[-1].append(slot)
            else:
                runs.append([slot])
        return tuple(tuple(sorted(run, key=lambda slot: not slot.starts[0].qualifiers)) for run in runs)

    @cached_property
    def runs_by_tag(self) -> Mapping[str, Sequence[int]]:
        """For each tag, the runs that can start with it."""
        found: dict[str, list[int]] = {}
        for index, run in enumerate(self.runs):
            for tag in {start.label for slot in run for start in slot.starts}:
                found.setdefault(tag, []).append(index)
        return found

    @cached_property
    def required(self) -> Sequence[tuple[int, Slot]]:
        """The slots that must be used in each pass, each with the index of its run."""
        return [(index, slot) for index, run in enumerate(self.runs) for slot in run if slot.least]

    def takes(self, fields: Fields) -> bool:
        """Whether the segment can come first here, by its tag and qualifier alone."""
        for start in self.starts:
            if start.label == fields[0] and (
                not start.qualifiers or start.qualifier_at.value(fields) in start.qualifiers
            ):
                return True
        return False

    def segments(self, loops: tuple[Slot, ...] = ()) -> Iterator[tuple[Slot, tuple[Slot, ...]]]:
        """Every segment's slot at any depth, in order, with the loops around it."""
        for slot in self.slots:
            if slot.segment:
                yield slot, loops
            else:
                yield from slot.segments((*loops, slot))


def _told_apart(one: Slot, other: Slot) -> bool:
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
    standard: Standard
    type: str = ""
    version: str = ""
    open: bool = True
    """Whether segments, elements and components that it does not mention pass."""
    built_in: bool = False
    root: Slot = field(default_factory=lambda: Slot(""))
    """The document, as a loop with one pass."""
    segments: Mapping[str, Segment] = field(default_factory=dict)
    """By tag, what a segment must hold wherever it stands. One that is out of place is checked against this."""

    @cached_property
    def places(self) -> Mapping[str, Sequence[tuple[Slot, tuple[Slot, ...]]]]:
        """By tag, each slot in the structure with the loops around it."""
        places: dict[str, list[tuple[Slot, tuple[Slot, ...]]]] = {}
        for slot, loops in self.root.segments():
            places.setdefault(slot.label, []).append((slot, loops))
        return places

    def segment(self, tag: str) -> Segment | None:
        """The tag's shared definition, or else that of its first slot."""
        shared = self.segments.get(tag)
        return shared or next((slot.segment for slot, _ in self.places.get(tag, ())), None)

    def element(self, tag: str, position: int, component: int = 0) -> Element | None:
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
