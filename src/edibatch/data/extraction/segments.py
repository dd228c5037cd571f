"""A document as one flat list of values, and where each segment's values are in it.

A body's skeleton is its separators alone. Documents with the same skeleton have each value at the same index.
"""

from __future__ import annotations

from collections.abc import Sequence
from functools import lru_cache
from typing import NamedTuple

from edibatch.core.documents import BETWEEN, COMPONENT, ELEMENT, REPETITION, RESERVED, SEGMENT
from edibatch.data.extraction.model import Position
from edibatch.edi.notation import FIRST_POSITION, element_name

EMPTY = -1
"""The index of a value that is always empty: the one after the last terminator."""

_DATA_BYTES = bytes(range(len(RESERVED), 256))
_SHOWN = {COMPONENT: ":", REPETITION: "^"}

Pieces = tuple[tuple[str, int], ...]
"""The values that make one cell: for each, the text that goes before it, and its index."""


def split(bodies: Sequence[str]) -> tuple[list[bytes], list[list[str]]]:
    """The skeleton and the values of each body."""
    text = BETWEEN.join(bodies)
    skeletons = text.encode(errors="surrogatepass").translate(None, _DATA_BYTES).split(BETWEEN.encode())
    flat = text.replace(SEGMENT, ELEMENT).replace(COMPONENT, ELEMENT).replace(REPETITION, ELEMENT)
    return skeletons, [body.split(ELEMENT) for body in flat.split(BETWEEN)]


def tag_indexes(skeleton: bytes) -> list[int]:
    """Where each segment starts among the values."""
    starts, start = [], 0
    for separators in skeleton.split(SEGMENT.encode())[:-1]:
        starts.append(start)
        start += len(separators) + 1
    return starts


class FlatSegment(NamedTuple):
    tag: str
    position: int
    """As `Problem.position` counts."""
    start: int
    separators: str
    values: Sequence[str]
    """Those of the whole document."""

    @property
    def elements(self) -> int:
        return self.separators.count(ELEMENT)

    def index_of(self, position: Position) -> int:
        """Of the first value at the position."""
        found = _offsets(self.separators, position, False)
        return self.start + found[0][1] if found else EMPTY

    def text(self, position: Position) -> str:
        return self.values[self.index_of(position)].strip(" ")

    def pieces(self, position: Position, *, whole_elements: bool) -> Pieces:
        """All that a placeholder reads: every repetition, and with `whole_elements` every component."""
        return tuple((before, self.start + at) for before, at in _offsets(self.separators, position, whole_elements))

    def name_at(self, index: int) -> str:
        """What a problem calls the value with this index."""
        *earlier, element = self.separators[: index - self.start].split(ELEMENT)
        is_composite = COMPONENT in self.separators.split(ELEMENT)[len(earlier)]
        component = element.rpartition(REPETITION)[2].count(COMPONENT) + 1
        return element_name(self.tag, len(earlier), component if is_composite else 0)


def segments_of(skeleton: bytes, values: Sequence[str]) -> list[FlatSegment]:
    pairs = zip(tag_indexes(skeleton), skeleton.decode().split(SEGMENT), strict=False)
    return [
        FlatSegment(values[start], position, start, separators, values)
        for position, (start, separators) in enumerate(pairs, FIRST_POSITION)
    ]


@lru_cache(maxsize=4096)
def _offsets(separators: str, position: Position, whole_elements: bool) -> Pieces:
    """Counted from the tag."""
    found: list[tuple[str, int]] = []
    element, repetition, component = 0, 1, 1
    for offset, separator in enumerate(separators, 1):
        if separator == ELEMENT:
            element, repetition, component = element + 1, 1, 1
        elif separator == REPETITION:
            repetition, component = repetition + 1, 1
        else:
            component += 1
        in_component = component == (position.component or 1) or (whole_elements and not position.component)
        if element == position.element and position.repetition in (0, repetition) and in_component:
            between = COMPONENT if component > 1 and not position.component else REPETITION
            found.append((_SHOWN[between] if found else "", offset))
    return tuple(found)
