"""A document as one flat list of values, and where each segment's values are in it.

A body's skeleton is its separators alone. Documents with the same skeleton have each value at the same index.
"""

from __future__ import annotations

from collections.abc import Callable, Iterable, Mapping, Sequence
from functools import lru_cache
from itertools import accumulate, repeat
from operator import add, itemgetter

from edibatch.core.documents import BETWEEN, COMPONENT, ELEMENT, REPETITION, RESERVED, SEGMENT
from edibatch.data.extraction.model import Position
from edibatch.edi.notation import element_name

EMPTY = -1
"""The index of a value that is always empty: the one after the last terminator."""

_DATA_BYTES = bytes(range(len(RESERVED), 256))
_SHOWN = {COMPONENT: ":", REPETITION: "^"}

Picker = Callable[[Sequence[str]], Sequence[str]]
Pieces = Sequence[tuple[str, int]]
"""The values that make one cell: for each, the text that goes before it, and its index."""


def split(bodies: Sequence[str]) -> tuple[list[bytes], list[list[str]]]:
    """The skeleton and the values of each body."""
    text = BETWEEN.join(bodies)
    skeletons = text.encode(errors="surrogatepass").translate(None, _DATA_BYTES).split(BETWEEN.encode())
    flat = text.replace(SEGMENT, ELEMENT).replace(COMPONENT, ELEMENT).replace(REPETITION, ELEMENT)
    return skeletons, [body.split(ELEMENT) for body in flat.split(BETWEEN)]


def separators_of(skeleton: bytes) -> list[str]:
    """Those within each segment."""
    return skeleton.decode().split(SEGMENT)[:-1]


def starts_of(separators: Iterable[str]) -> list[int]:
    """Where each segment starts among the values, and where the last one ends."""
    return list(accumulate(map(add, map(len, separators), repeat(1)), initial=0))


def picker(indexes: Sequence[int]) -> Picker:
    """As `itemgetter`, which gives no tuple for fewer than two."""
    if len(indexes) > 1:
        return itemgetter(*indexes)
    return lambda values: tuple(values[index] for index in indexes)


class SegmentShape:
    """A segment with only those values that decide how it is read. An offset counts its values, from the tag."""

    def __init__(self, tag: str, separators: str, values: Mapping[int, str]) -> None:
        self.tag, self.separators, self._values = tag, separators, values
        self.elements = separators.count(ELEMENT)
        text = "".join(separator + values.get(offset, "") for offset, separator in enumerate(separators, 1))
        self.fields = [tag, *text.split(ELEMENT)[1:]]

    def offset_of(self, position: Position) -> int:
        """Of the first value at the position."""
        found = _offsets(self.separators, position, False)
        return found[0][1] if found else EMPTY

    def text(self, position: Position) -> str:
        offset = self.offset_of(position)
        return "" if offset == EMPTY else self._values[offset].strip(" ")

    def pieces(self, position: Position, *, whole_elements: bool) -> Pieces:
        """All that a placeholder reads, by offset: every repetition, and with `whole_elements` every component."""
        return _offsets(self.separators, position, whole_elements)

    def name_at(self, offset: int) -> str:
        """What a problem calls the value there."""
        *earlier, element = self.separators[:offset].split(ELEMENT)
        is_composite = COMPONENT in self.separators.split(ELEMENT)[len(earlier)]
        component = element.rpartition(REPETITION)[2].count(COMPONENT) + 1
        return element_name(self.tag, len(earlier), component if is_composite else 0)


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
