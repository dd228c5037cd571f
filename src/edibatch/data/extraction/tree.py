"""A document as a tree: each segment, with what follows it in the loop that it starts."""

from __future__ import annotations

from collections import defaultdict
from collections.abc import Hashable, Mapping, Sequence
from itertools import pairwise

from edibatch.data.extraction.segments import SegmentShape

_LONGEST_KEY = 100
"""In segments. A longer pass of a loop is unlikely to come again."""


class DocumentTree:
    """A segment is named by its index."""

    def __init__(
        self,
        shapes: Sequence[SegmentShape],
        starts: Sequence[int],
        depths: Sequence[int],
        strays: Sequence[bool],
        parents: Mapping[int, int],
    ) -> None:
        """Every level has the depth 0, and `parents` has the level that it lies under, if any."""
        self.shapes, self._depths = shapes, depths
        self.starts = starts
        """Where each segment starts among the document's values."""
        self.strays = strays
        """For each segment, whether it is unknown which loop it belongs to, so that no template takes it."""
        self._ends: dict[int, int] = {}
        self._levels_under: dict[int, list[int]] = defaultdict(list)
        for level, parent in parents.items():
            self._levels_under[parent].append(level)
        self.top = [segment for segment in self._at_depth(0, 0, len(shapes)) if segment not in parents]

    def children(self, segment: int) -> list[int]:
        """Of one that `top` or an earlier call has given."""
        end = self._ends[segment]
        own = self._at_depth(self._depths[segment] + 1, segment + 1, end) if end > segment + 1 else []
        return own + self._levels_under[segment] if segment in self._levels_under else own

    def key(self, segment: int) -> Hashable | None:
        """The same for passes of a loop that are alike in all but their data. None for one not worth remembering."""
        end = self._ends[segment]
        if end - segment > _LONGEST_KEY or segment in self._levels_under:
            return None
        return *self.shapes[segment:end], *self._depths[segment:end], *self.strays[segment:end]

    def _at_depth(self, depth: int, start: int, end: int) -> list[int]:
        depths = self._depths
        found = [segment for segment in range(start, end) if depths[segment] == depth]
        self._ends.update(pairwise([*found, end]))
        return found
