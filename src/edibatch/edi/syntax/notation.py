"""Bodies as people read them: in the usual notation, and split into named values."""

from __future__ import annotations

from collections.abc import Iterator, Mapping
from dataclasses import dataclass, replace

from edibatch.core.documents import COMPONENT, ELEMENT, REPETITION, SEGMENT, DocumentType, Layout
from edibatch.edi.syntax import binary
from edibatch.edi.syntax.delimiters import Delimiters

FIRST_POSITION = 2
"""Of a body's first segment. ST or UNH is 1."""

USUAL = {"x12": Delimiters("*", ":", "^", "~"), "edifact": Delimiters("+", ":", "*", "'", "?")}
_UNDECLARED = Layout("*", "\n", ":", "^")
_QUOTED_CHARACTERS = 80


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
class Segment:
    tag: str
    position: int
    """As `Problem.position` counts."""
    values: tuple[Value, ...]
    """In order, empty ones included."""


def layout_delimiters(layout: Layout) -> Delimiters:
    return Delimiters(layout.element, layout.component, layout.subcomponent, layout.segment, layout.release)


def usual_delimiters(kind: DocumentType) -> Delimiters:
    return USUAL.get(kind.standard) or layout_delimiters(kind.layout or _UNDECLARED)


def usual_notation(kind: DocumentType, body: str) -> list[str]:
    """One segment a line, without terminators, as a map's templates write them."""
    delimiters = usual_delimiters(kind)
    if kind.standard in USUAL and REPETITION not in body:
        delimiters = replace(delimiters, repetition="")
    return [binary.described(delimiters.write(text)) for text in segment_texts(body)]


def segment_texts(body: str) -> list[str]:
    return body.removesuffix(SEGMENT).split(SEGMENT) if body else []


def segments(body: str) -> Iterator[Segment]:
    """A body's segments and values, under the names that problems use."""
    for position, text in enumerate(segment_texts(body), FIRST_POSITION):
        yield split_segment(binary.described(text), position)


def split_segment(text: str, position: int) -> Segment:
    tag, *elements = text.split(ELEMENT)
    values = []
    for number, element in enumerate(elements, 1):
        for repetition, occurrence in enumerate(element.split(REPETITION), 1):
            components = occurrence.split(COMPONENT)
            for component, value in enumerate(components, 1):
                name = element_name(tag, number, component if len(components) > 1 else 0)
                values.append(Value(name, value, number, component, repetition))
    return Segment(tag, position, tuple(values))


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
