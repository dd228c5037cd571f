"""Bodies as people read them: in the usual notation, and split into named values."""

from __future__ import annotations

from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass
from typing import NamedTuple

from edibatch.core.documents import COMPONENT, ELEMENT, REPETITION, SEGMENT, Layout
from edibatch.edi import binary
from edibatch.edi.delimiters import Delimiters

FIRST_POSITION = 2
"""Of a body's first segment. ST or UNH is 1."""

_QUOTED_CHARACTERS = 80


Fields = Sequence[str]
"""A segment split at its element separators: the tag, then each element."""


class ElementPosition(NamedTuple):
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
        return element_name(tag, self.element, self.component)


@dataclass(frozen=True, slots=True)
class Value:
    """One simple element, or one component."""

    name: str
    """As `PO102`, or `NAD02-1` where the element has several components."""
    text: str
    element: int
    component: int = 1
    repetition: int = 1


@dataclass(frozen=True, slots=True)
class SplitSegment:
    tag: str
    position: int
    """As `Problem.position` counts."""
    values: tuple[Value, ...]
    """In order, empty ones included."""


def layout_delimiters(layout: Layout) -> Delimiters:
    return Delimiters(layout.element, layout.component, layout.subcomponent, layout.segment, layout.release)


def segment_texts(body: str) -> list[str]:
    return body.removesuffix(SEGMENT).split(SEGMENT) if body else []


def segments(body: str) -> Iterator[SplitSegment]:
    """A body's segments and values, under the names that problems use."""
    for position, text in enumerate(segment_texts(body), FIRST_POSITION):
        yield split_segment(binary.described(text), position)


def split_segment(text: str, position: int) -> SplitSegment:
    tag, *elements = text.split(ELEMENT)
    values = []
    for number, element in enumerate(elements, 1):
        for repetition, occurrence in enumerate(element.split(REPETITION), 1):
            components = occurrence.split(COMPONENT)
            for component, value in enumerate(components, 1):
                name = element_name(tag, number, component if len(components) > 1 else 0)
                values.append(Value(name, value, number, component, repetition))
    return SplitSegment(tag, position, tuple(values))


def element_name(tag: str, element: int, component: int = 0) -> str:
    return f"{tag}{element:02}-{component}" if component else f"{tag}{element:02}"


def quoted(value: str) -> str:
    """A value as a message shows it: on one line, and short."""
    shown = value if len(value) <= _QUOTED_CHARACTERS else value[:_QUOTED_CHARACTERS] + "..."
    return f'"{printable(shown)}"'


def printable(text: str) -> str:
    """With control characters spelled out, so that a file's text cannot steer a terminal."""
    if text.isprintable():
        return text
    return "".join(character if character.isprintable() else ascii(character)[1:-1] for character in text)


class Elements:
    """One segment's values by number, for envelopes and acknowledgments. What is absent is empty."""

    __slots__ = ("_elements", "tag")

    def __init__(self, text: str) -> None:
        self._elements = text.split(ELEMENT)
        self.tag = self._elements[0]

    def whole(self, element: int) -> str:
        return self._elements[element] if element < len(self._elements) else ""

    def get(self, element: int, component: int = 1) -> str:
        """Without padding."""
        return _component(self._elements[element], component) if element < len(self._elements) else ""

    def named(self, places: Mapping[str, tuple[int, int]]) -> dict[str, str]:
        """Those values at these elements and components that are not empty."""
        count, elements = len(self._elements), self._elements
        return {
            name: value
            for name, (element, component) in places.items()
            if element < count and (value := _component(elements[element], component))
        }

    def after(self, element: int) -> list[str]:
        return self._elements[element + 1 :]


def _component(element: str, component: int) -> str:
    if element.isprintable():  # It holds no separator.
        return element.strip() if component == 1 else ""
    components = element.partition(REPETITION)[0].split(COMPONENT)
    return components[component - 1].strip() if component <= len(components) else ""
