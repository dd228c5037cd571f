"""Turns the loops and segments of one XML document into the neutral form."""

from __future__ import annotations

import re
from collections.abc import Mapping, Sequence
from dataclasses import replace

from edibatch.core.documents import COMPONENT, ELEMENT, REPETITION
from edibatch.core.problems import Problem
from edibatch.core.xmlfile import Node
from edibatch.edi.notation import FIRST_POSITION
from edibatch.migrating.biztalk import names
from edibatch.migrating.biztalk.layouts import NO_LAYOUT, SegmentLayout

_NUMBER = re.compile(r"\s*(?:\+|(-))?(?=\.?\d)(\d*)(?:\.(\d*))?\s*", re.ASCII)
_IMPORT_THE_XSD = "Import the document's XSD with `edibatch import`, and submit the file again."


class SegmentReader:
    """Collects one document's segments and problems. XML cannot hold the neutral form's separators."""

    def __init__(self, layouts: Mapping[str, SegmentLayout], file: str, *, implies_decimals: bool = False) -> None:
        self._layouts = layouts
        self._implies_decimals = implies_decimals
        self._file = file
        self._tag: str | None = None
        self.header: list[str] = []
        """The elements of ST or UNH, if the document has one."""
        self.segments: list[str] = []
        self.problems: list[Problem] = []

    def read(self, loop: Node) -> None:
        self._tag = None
        self._expect_no_text(loop)
        for node in loop.children:
            self._tag = tag = names.segment_tag(node.name)
            if names.root_kind(node.name) or (tag in names.HEADERS and (self.header or self.segments)):
                message = f"{node.name} starts another document inside this one"
                self._fault("xml-misplaced", node, message, "Give each document a root of its own.")
            elif tag is None:
                self.read(node)
            elif tag in names.HEADERS:
                self.header = self._elements(node, tag)
            # A BizTalk map leaves an empty record where it had no data.
            elif tag not in names.TRAILERS and (elements := ELEMENT.join(self._elements(node, tag)).rstrip(ELEMENT)):
                self.segments.append(tag + ELEMENT + elements)

    def _elements(self, segment: Node, tag: str) -> list[str]:
        self._expect_no_text(segment)
        layout = self._layouts.get(tag, NO_LAYOUT)
        values: dict[int, list[str]] = {}
        for node, position in zip(segment.children, _positions(segment.children, tag, self._layouts), strict=True):
            if position is not None:
                values.setdefault(position, []).append(self._element(node, position, layout))
            elif any(part.text for part in node.walk()):
                self._unplaced(node)
        return [REPETITION.join(values.get(at, ())).rstrip(REPETITION) for at in range(1, max(values, default=0) + 1)]

    def _element(self, element: Node, position: int, layout: SegmentLayout) -> str:
        # S501 and C301 look like composites, but are the first elements of S5 and C3.
        is_simple = names.element_position(self._tag or "", element.name) or not names.composite_id(element.name)
        if is_simple and not element.children:
            return self._value(element, layout.decimals.get((position, 0)), position)
        self._expect_no_text(element)
        values: dict[int, str] = {}
        for node in element.children:
            at = names.component_position(node.name)
            if at is None or at in values or node.children:
                remedy = "Name each component once, by its position, as in C50702."
                self._fault("xml-misplaced", node, f"{node.name} has no place in {element.name}", remedy, position)
            else:
                values[at] = self._value(node, layout.decimals.get((position, at)), position)
        return COMPONENT.join(values.get(at, "") for at in range(1, max(values, default=0) + 1)).rstrip(COMPONENT)

    def _value(self, node: Node, decimals: int | None, position: int) -> str:
        if self._implies_decimals and self._tag not in self._layouts and _NUMBER.fullmatch(node.text):
            message = f"the XML does not say whether {node.name} is written with implied decimals"
            self._fault("xml-needs-schema", node, message, _IMPORT_THE_XSD, position)
        if decimals is None or not node.text:
            return node.text
        if (written := _implied(node.text, decimals)) is None:
            message = f"{node.name} is not a number with at most {decimals} decimal places"
            self._fault("bad-implied-decimal", node, message, "Round it in the map that makes the XML.", position)
        return written or node.text

    def _unplaced(self, node: Node) -> None:
        if names.composite_id(node.name):
            message = f"the XML does not say which element of {self._tag} {node.name} is"
            self._fault("xml-needs-schema", node, message, _IMPORT_THE_XSD)
        else:
            remedy = f"Name each element by its position, as in {self._tag}01."
            self._fault("xml-misplaced", node, f"{node.name} is not an element of {self._tag}", remedy)

    def _expect_no_text(self, node: Node) -> None:
        if node.text:
            message = f"{node.name} holds text, where only elements belong"
            self._fault("xml-misplaced", node, message, "Put the value in its element, inside its segment.")

    def _fault(self, code: str, node: Node, message: str, remedy: str, element: int | None = None) -> None:
        self.problems.append(
            Problem(
                code,
                message,
                remedy,
                f"{self._file}:{node.line}",
                segment=self._tag,
                position=1 if self._tag in names.HEADERS else len(self.segments) + FIRST_POSITION,
                element=f"{self._tag}{element:02}" if element else None,
                value=node.text.strip()[:80] or None,
            )
        )


def header_in(document: Node) -> Node | None:
    return next((node for node in document.children if names.segment_tag(node.name) in names.HEADERS), None)


def header_elements(document: Node) -> list[str]:
    """The elements of ST or UNH. They choose the schema, so they are needed before the rest can be read."""
    reader = SegmentReader({}, "")
    if header := header_in(document):
        reader.read(replace(document, children=[header]))
    return reader.header


def _implied(text: str, decimals: int) -> str | None:
    """`12.3` as N2 is `1230`. None if it is no number, or a digit would be lost."""
    match = _NUMBER.fullmatch(text)
    if not match or len(fraction := (match[3] or "").rstrip("0")) > decimals:
        return None
    # Leading zeros of a whole number may be there to reach the element's least length.
    digits = (match[2] + fraction.ljust(decimals, "0")).lstrip("0") if decimals else match[2]
    return (match[1] or "") + digits if digits.strip("0") else digits or "0"


def _positions(elements: Sequence[Node], tag: str, layouts: Mapping[str, SegmentLayout]) -> list[int | None]:
    """Each element's position, if it can be told: a simple one's from its name, a composite's from the layout."""
    positions = [names.element_position(tag, node.name) for node in elements]
    previous = 0
    latest: dict[str, tuple[int, int]] = {}
    for index, node in enumerate(elements):
        if positions[index] is None and (composite := names.composite_id(node.name)):
            identifier, use = composite
            places = layouts.get(tag, NO_LAYOUT).composites.get(identifier)
            if not places:
                following = positions[index + 1] if index + 1 < len(positions) else None
                only_gap = following == previous + 2 and (index == 0 or positions[index - 1] is not None)
                positions[index] = previous + 1 if only_gap else None
            elif len(places) == 1:
                positions[index] = places[0]
            else:
                which = _which_place(identifier, use, places, latest.get(identifier), layouts)
                which = max(which, sum(place <= previous for place in places))
                latest[identifier] = (use, which)
                positions[index] = places[which] if which < len(places) else None
        previous = positions[index] or previous
    return positions


def _which_place(
    identifier: str,
    use: int,
    places: Sequence[int],
    latest: tuple[int, int] | None,
    layouts: Mapping[str, SegmentLayout],
) -> int:
    """For a composite that a segment has several times. A schema numbers its uses of a composite in one series."""
    if latest:
        return latest[1] + use - latest[0]
    if sum(identifier in layout.composites for layout in layouts.values()) == 1:
        return (use - 1) % len(places)
    return 0
