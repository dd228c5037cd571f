"""Which loop each segment of a document, and each template of a map, belongs to.

The schema decides for the segments that it knows, and the map's order for the rest.
"""

from __future__ import annotations

import sys
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, field
from itertools import count
from operator import attrgetter
from typing import NamedTuple

from edibatch.core.automaton import Automaton
from edibatch.core.problems import Problem
from edibatch.data.extraction.model import InboundVariant, Item, Pattern, PatternBlock, Position, opening
from edibatch.data.extraction.segments import EMPTY, SegmentShape
from edibatch.data.extraction.tree import DocumentTree
from edibatch.data.mapping.template import notation_of
from edibatch.edi import STANDARDS
from edibatch.edi.schema import Node, Schema
from edibatch.edi.schema.order import Order

LEVEL_ID, LEVEL_PARENT, LEVEL_CODE = Position(1), Position(2), Position(3)


@dataclass(eq=False)
class LoopKind:
    """A kind of loop. A schema's loops that start with the same tag in the same place count as one."""

    tag: str
    in_schema: bool = True
    members: set[str] = field(default_factory=set)
    """The tags that can follow its first segment, those that start its inner loops included."""
    inner: dict[str, LoopKind] = field(default_factory=dict)
    order: dict[str, int] = field(default_factory=dict)
    """For each member, how late the map last names it."""
    rows_order: int | None = None
    """The same for the `into` that reads this loop, if one does."""


@dataclass(eq=False)
class Step:
    """A pattern, with the steps that read the loop which its segment starts."""

    pattern: Pattern
    into: PatternBlock | None = None
    steps: list[Step] = field(default_factory=list)
    implied: bool = False
    """The map has no block here: the inner steps merely follow the pattern."""

    def implied_steps(self) -> Iterator[Step]:
        for step in self.steps if self.implied else ():
            yield step
            yield from step.implied_steps()


class _Nesting(NamedTuple):
    """Where a segment of a document lies, and what it leaves for the next."""

    depth: int
    stray: bool
    loops: tuple[LoopKind, ...]
    """Those that are open, outermost first."""
    after_unknown: bool


class _Open(NamedTuple):
    """A loop that the map has entered."""

    loop: LoopKind
    steps: list[Step]
    implied: bool = False


class Structure:
    """Of one variant under one schema."""

    def __init__(self, variant: InboundVariant, schema: Schema | None) -> None:
        self.schema = schema
        self.roles = STANDARDS[variant.kind.standard].roles
        self.level_tag = notation_of(variant.kind).level_tag if variant.has_levels else ""
        self.steps: list[Step] = []
        self.mistakes: list[Problem] = []
        """The templates that stand where the schema has no such segment."""
        self._order = Order(schema) if schema else None
        self._known = schema.places.keys() if schema else {}.keys()
        self._root = LoopKind("")
        self._homes: dict[Node, tuple[LoopKind, bool]] = {}
        """For each segment of the schema, the loop that holds it, and whether it starts an inner loop."""
        self._counter = count()
        self._nestings = Automaton(_Nesting(0, False, (self._root,), False), self._nest)
        if schema:
            self._add_nodes(schema.root.nodes, self._root)
        self._arrange(variant.root.items, [_Open(self._root, self.steps)])
        for tag in self.roles.summary.difference(self._known):
            self._root.members.add(tag)
            self._root.order[tag] = sys.maxsize

    def _add_nodes(self, nodes: Sequence[Node], loop: LoopKind) -> None:
        for node in nodes:
            tag = node.starts[0].label
            loop.members.add(tag)
            if node.segment:
                self._homes[node] = loop, False
            else:
                self._homes[node.starts[0]] = self._root if tag == self.level_tag else loop, True
                self._add_nodes(node.nodes[1:], self._inner(loop, tag, in_schema=True))

    def _inner(self, loop: LoopKind, tag: str, *, in_schema: bool = False) -> LoopKind:
        """All levels are one loop, which can hold itself: a document says which level lies under which."""
        if tag == self.level_tag:
            levels = self._root.inner.setdefault(tag, LoopKind(tag, in_schema))
            for holder in (self._root, levels):
                holder.members.add(tag)
                holder.inner[tag] = levels
            return levels
        if tag not in loop.inner:
            usual = () if tag in self._known else self.roles.parties.get(tag, ())
            loop.inner[tag] = LoopKind(tag, in_schema, set(usual))
        return loop.inner[tag]

    def _arrange(self, items: Sequence[Item], entered: list[_Open]) -> None:
        """Adds a step for each item to the loop that it belongs to. `entered` has those loops, outermost first."""
        for item in items:
            if isinstance(item, Pattern):
                loop, step = self._add_step(item, entered)
                if item.tag in loop.inner or (item.tag in self.roles.parties and item.tag not in self._known):
                    step.implied = True
                    entered.append(_Open(self._inner(loop, item.tag), step.steps, implied=True))
            elif not (opened := opening(item)):
                self._arrange(item.items, list(entered))
            else:
                self._arrange_block(item, *opened, entered)

    def _arrange_block(self, block: PatternBlock, first: Pattern, rest: Sequence[Item], entered: list[_Open]) -> None:
        loop, step = self._add_step(first, entered)
        if block.into:
            step.into, inner = block, self._inner(loop, first.tag)
            if inner.rows_order is None:
                inner.rows_order = loop.order[first.tag]
            self._arrange(rest, [_Open(inner, step.steps)])
        elif first.tag in loop.inner or (rest and first.tag not in self._known):
            self._arrange(rest, [*entered, _Open(self._inner(loop, first.tag), step.steps)])
        else:
            self._arrange(rest, list(entered))

    def _add_step(self, pattern: Pattern, entered: list[_Open]) -> tuple[LoopKind, Step]:
        """Leaves the loops that cannot hold the pattern."""
        del entered[self._depth(pattern, entered) + 1 :]
        loop, steps, implied = entered[-1]
        # Without a schema to say so, a template after an N1 may as well be of the loop around it.
        for holder in entered[-2 if implied and pattern.tag not in self._known else -1 :]:
            holder.loop.members.add(pattern.tag)
            holder.loop.order[pattern.tag] = next(self._counter)
        steps.append(step := Step(pattern))
        return loop, step

    def _depth(self, pattern: Pattern, entered: Sequence[_Open]) -> int:
        tag = pattern.tag
        explicit = max(depth for depth, each in enumerate(entered) if not each.implied)
        for depth in range(len(entered) - 1, -1, -1):
            loop, _, implied = entered[depth]
            if tag in loop.members:
                return depth
            if not implied and (not loop.in_schema or tag not in self._known) and (tag != loop.tag or not depth):
                if self.schema and not self.schema.open and tag not in self._known:
                    self.mistakes.append(self._misplaced(pattern))
                return depth
        self.mistakes.append(self._misplaced(pattern))
        return explicit

    def _misplaced(self, pattern: Pattern) -> Problem:
        assert self.schema
        tag, name = pattern.tag, self.schema.name
        if not (places := self.schema.places.get(tag)):
            return Problem("unknown-segment", f"the schema {name} has no segment {tag}", place=pattern.place)
        paths = ([loop.starts[0].label for loop in loops if loop.starts[0] is not node] for node, loops in places)
        homes = dict.fromkeys(f"after {' and '.join(path)}" if path else "outside every loop" for path in paths)
        remedy = f"In {name} it comes {', or '.join(list(homes)[:4])}. Put it there, in a block with that segment."
        return Problem("segment-out-of-order", f"{tag} has no place in this loop", remedy, pattern.place)

    def tree(self, shapes: Sequence[SegmentShape], starts: Sequence[int], values: Sequence[str]) -> DocumentTree:
        """Of the document with these values, whose segments have these shapes."""
        tags, fields = list(map(attrgetter("tag"), shapes)), list(map(attrgetter("fields"), shapes))
        nodes = self._order.place(fields).nodes if self._order else [None] * len(shapes)
        nestings = self._nestings.run(zip(tags, nodes, strict=True))
        parents: dict[int, int] = {}
        by_id: dict[str, int] = {}
        for index in [index for index, tag in enumerate(tags) if tag == self.level_tag] if self.level_tag else ():
            own, parent = (
                "" if offset == EMPTY else values[starts[index] + offset].strip(" ").lstrip("0")
                for offset in map(shapes[index].offset_of, (LEVEL_ID, LEVEL_PARENT))
            )
            if parent and parent in by_id:
                parents[index] = by_id[parent]
            by_id[own] = index
        depths, strays = list(map(attrgetter("depth"), nestings)), list(map(attrgetter("stray"), nestings))
        return DocumentTree(shapes, starts, depths, strays, parents)

    def _nest(self, before: _Nesting, segment: tuple[str, Node | None]) -> _Nesting:
        (tag, node), loops = segment, before.loops
        home, starts_loop = self._homes[node] if node else (None, True)
        # A segment that neither the schema nor the map knows may have started a loop that holds this one.
        in_doubt = before.after_unknown and not node and tag in self._known
        depth = 0 if tag == self.level_tag else None if in_doubt else self._holder(tag, home, loops)
        if depth is None:
            return _Nesting(len(loops) - 1, True, loops, before.after_unknown or tag not in self._known)
        loops = loops[: depth + 1]
        if (inner := loops[-1].inner.get(tag)) and (starts_loop or not inner.in_schema):
            loops += (inner,)
        return _Nesting(depth, False, loops, False)

    def _holder(self, tag: str, home: LoopKind | None, loops: Sequence[LoopKind]) -> int | None:
        """The depth of the open loop that a segment belongs to. `home` is where the schema puts it."""
        if home in loops and (loops[-1].in_schema or tag not in loops[-1].members):
            return loops.index(home)
        latest_rows = -1
        for depth in range(len(loops) - 1, -1, -1):
            loop = loops[depth]
            if tag in loop.members:
                # What the map reads before a loop of rows is not taken from within or after that loop.
                return depth if loop.order.get(tag, -1) >= latest_rows else None
            if loop.rows_order is not None:
                latest_rows = loop.rows_order
        return None
