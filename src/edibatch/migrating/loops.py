"""Follows a document's segments into and out of its schema's loops."""

from __future__ import annotations

from collections.abc import Sequence

from edibatch.edi.schema.model import Node


def continuing(open_loops: Sequence[Node], loops: Sequence[Node], node: Node) -> int:
    """How many of the open loops go on at a segment that stands at `node`, within `loops`. Both are outermost first."""
    around = loops[:-1] if loops and node in loops[-1].starts else loops
    same = [one is other for one, other in zip(open_loops, around, strict=False)]
    return same.index(False) if False in same else len(same)
