"""Which segments of a combined transaction set belong to which of its documents."""

from __future__ import annotations

from bisect import bisect_right
from collections import Counter, defaultdict
from collections.abc import Sequence
from itertools import accumulate
from typing import NamedTuple

from edibatch.core.documents import ELEMENT, SEGMENT
from edibatch.edi.notation import FIRST_POSITION

START_CHARACTERS = 4
"""Enough of a segment to hold its tag."""


class Spans(NamedTuple):
    """A set's runs of segments, as parallel lists. A span is one document's own block, or is shared by several."""

    segments: Sequence[int]
    starts: Sequence[str]
    """The first characters of each."""
    firsts: Sequence[int]
    ends: Sequence[int]
    """A span's documents, counted in the order written, are those from its first up to its end."""

    def locate(self, places: Sequence[tuple[int, str]]) -> list[dict[int, int]]:
        """For each position in the set, with the tag reported there: the documents that hold it, and where in each.

        Empty for a position that is the header's, the trailer's or none of the set's.
        """
        positions = list(accumulate(self.segments, initial=FIRST_POSITION))
        asked: defaultdict[int, list[int]] = defaultdict(list)
        for number, (position, tag) in enumerate(places):
            index = bisect_right(positions, position) - 1
            # A missing segment is reported at the one that came in its place, which may be the next document's first.
            if index > 0 and position == positions[index] and tag and not self._starts_with(index, tag):
                index -= 1
            asked[index].append(number)
        found: list[dict[int, int]] = [{} for _ in places]
        passed: Counter[int] = Counter()
        for index, members in enumerate(map(range, self.firsts, self.ends)):
            for number in asked[index]:
                within = places[number][0] - positions[index]
                found[number] = {member: FIRST_POSITION + passed[member] + within for member in members}
            passed.update(dict.fromkeys(members, self.segments[index]))
        return found

    def _starts_with(self, index: int, tag: str) -> bool:
        if index == len(self.starts):
            return tag in ("SE", "UNT")
        return self.starts[index].startswith((tag + ELEMENT, tag + SEGMENT))
