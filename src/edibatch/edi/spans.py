"""Which segments of a combined transaction set belong to which of its documents."""

from __future__ import annotations

from bisect import bisect_right
from collections import Counter, defaultdict
from collections.abc import Sequence
from itertools import accumulate
from typing import NamedTuple

from edibatch.edi.notation import FIRST_POSITION


class Span(NamedTuple):
    """Consecutive segments that the same documents share: one document's own block, or a level around several."""

    segments: int
    tag: str
    """Of its first segment."""
    first: int
    end: int
    """Its documents, counted in the order written, are those from `first` up to `end`."""


def locate(spans: Sequence[Span], places: Sequence[tuple[int, str]]) -> list[dict[int, int]]:
    """For each position in the set, with the tag reported there: the documents that hold it, and its position in each.

    Empty for a position that is the header's, the trailer's or none of the set's.
    """
    starts = list(accumulate((span.segments for span in spans), initial=FIRST_POSITION))
    asked: defaultdict[int, list[int]] = defaultdict(list)
    for number, (position, tag) in enumerate(places):
        index = bisect_right(starts, position) - 1
        # A missing segment is reported at the one that came in its place, which may be the next document's first.
        is_there = (spans[index].tag == tag) if 0 <= index < len(spans) else tag in ("SE", "UNT")
        if index > 0 and position == starts[index] and tag and not is_there:
            index -= 1
        asked[index].append(number)
    found: list[dict[int, int]] = [{} for _ in places]
    passed: Counter[int] = Counter()
    for index, span in enumerate(spans):
        members = range(span.first, span.end)
        for number in asked[index]:
            within = places[number][0] - starts[index]
            found[number] = {member: FIRST_POSITION + passed[member] + within for member in members}
        passed.update(dict.fromkeys(members, span.segments))
    return found
