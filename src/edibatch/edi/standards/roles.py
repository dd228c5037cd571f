"""What some segments of a standard are for, as far as reading them into rows needs to know."""

from __future__ import annotations

from collections.abc import Callable, Mapping
from dataclasses import dataclass, field


@dataclass(frozen=True)
class SegmentRoles:
    qualified: frozenset[str] = frozenset()
    """The tags whose first element says what the rest of the segment means."""
    first_pairs: Mapping[str, int] = field(default_factory=dict)
    """For the tags that hold pairs of a qualifier and a value, the element of the first qualifier."""
    distributions: Mapping[str, int] = field(default_factory=dict)
    """For the tags that hold pairs of a place and a quantity, the last element of the last pair."""
    parties: Mapping[str, tuple[str, ...]] = field(default_factory=dict)
    """The tags that name a party, and those that then describe it. For documents without a schema."""
    summary: frozenset[str] = frozenset()
    """The tags that end every loop. For documents without a schema."""
    controls: frozenset[str] = frozenset()
    """The tags that only count or divide the other segments, so that nothing is lost if no map reads them."""
    whole_elements: bool = False
    """Whether a placeholder that stands alone in an element reads all of it, and not only its first component."""
    with_points: Callable[[str], str] | None = None
    """Gives a body whose decimal commas are points, in a standard that allows both."""
