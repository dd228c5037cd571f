"""Finds each segment's node in the structure, and names what is missing, repeated or out of place.

A segment goes to the first node, from the innermost loop outward, that takes its tag and qualifier and is not full.
That choice is final: what the segment holds never moves it to another node.
"""

from __future__ import annotations

from collections.abc import Iterator, Sequence
from dataclasses import dataclass, field
from typing import NamedTuple

from edibatch.core.problems import Problem, suggestion
from edibatch.edi.notation import FIRST_POSITION, Fields
from edibatch.edi.schema.elements import Fault, shown
from edibatch.edi.schema.fault_list import FaultList
from edibatch.edi.schema.model import Node, Schema

COUNTED_REPEATS = 50
"""Higher limits are not counted in `Progress`, so that all the lines of an order leave the same one."""


class Placing(NamedTuple):
    nodes: Sequence[Node | None]
    """For each segment. None if the structure does not know it, or it is out of place."""
    faults: FaultList


class Progress(NamedTuple):
    """How far the placing of a document has come: all that the place of its next segment depends on."""

    node: Node | None
    """That of the last segment."""
    passes: tuple[tuple[Node, int, frozenset[tuple[Node, int]]], ...]
    unsure: bool


def title(node: Node) -> str:
    """A node as a message names it: `REF*DP (Department)`, or `the N1 loop`."""
    start = node.starts[0]
    text = start.label + (f" with {'/'.join(sorted(start.qualifiers))}" if start.qualifiers else "")
    text = text if node.segment else f"the loop that starts at {text}"
    name = node.name or (node.segment.name if node.segment else "")
    return f"{text} ({name})" if name else text


@dataclass(slots=True)
class _Pass:
    """One pass of a loop, as far as it has come."""

    loop: Node
    run: int = 0
    counts: dict[Node, int] = field(default_factory=dict)

    def counts_that_matter(self) -> Iterator[tuple[Node, int]]:
        """Those of the present run, since no segment goes back, and no higher than can change what follows."""
        for node, count in self.counts.items():
            if node in self.loop.runs[self.run]:
                yield node, min(count, node.repeat if node.repeat <= COUNTED_REPEATS else node.least)


class _Choice(NamedTuple):
    """A node for a segment: in which open loop and which of its runs, and whether the node has had all its repeats."""

    depth: int
    run: int
    node: Node
    full: bool


class Placer:
    """Places one document's segments. The one at the index `misplaced` is taken to be out of place."""

    def __init__(self, schema: Schema, segments: Sequence[Fields], misplaced: int | None = None) -> None:
        self._schema, self._segments, self._misplaced = schema, segments, misplaced
        self._passes = [_Pass(schema.root)]
        self._faults = FaultList()
        self._last_taken: dict[Node, int] = {}
        self._unsure = False
        """After a segment that an open schema does not know. It may have started a loop that holds known segments."""

    def run(self) -> Placing:
        nodes = [self._place(index, fields) for index, fields in enumerate(self._segments)]
        self._end()
        return Placing(nodes, self._faults)

    def step_from(self, progress: Progress) -> Progress | None:
        """Places a single segment after `progress`, or ends the document if there is none. None on any fault."""
        self._passes = [_Pass(loop, run, dict(counts)) for loop, run, counts in progress.passes]
        self._unsure, node = progress.unsure, None
        if self._segments:
            node = self._place(0, self._segments[0])
        else:
            self._end()
        return None if self._faults else self.progress(node)

    def progress(self, node: Node | None) -> Progress:
        passes = tuple((each.loop, each.run, frozenset(each.counts_that_matter())) for each in self._passes)
        return Progress(node, passes, self._unsure)

    def _end(self) -> None:
        self._report_missing(self._skipped(0, len(self._schema.root.runs)), len(self._segments))

    def _place(self, index: int, fields: Fields) -> Node | None:
        if fields[0] not in self._schema.places:
            self._unsure = self._schema.open
            return None
        choice = None if index == self._misplaced else self._choose(fields, 0)
        skipped = self._skipped(choice.depth, choice.run) if choice else []
        if self._unsure and index != self._misplaced:
            if not choice or any(self._comes_later(node, index) for node, _ in skipped):
                return None
        elif not choice:
            self._faults.add(self._out_of_place(fields, index))
            return None
        elif choice.full and choice.node.usage != "unused":
            message = f"{title(choice.node)} may occur only {_times(choice.node.repeat)} here"
            self._report("too-many-segments", message, choice.node, index)
        if skipped:
            self._report_missing(skipped, index)
        if choice.depth == 0 and choice.node.least:
            self._unsure = False
        return self._enter(choice, fields, index)

    def _choose(self, fields: Fields, outermost: int) -> _Choice | None:
        """The node for a segment. Failing one with room, a full one."""
        full = None
        for depth in range(len(self._passes) - 1, outermost - 1, -1):
            current = self._passes[depth]
            for run in current.loop.runs_by_tag.get(fields[0], ()):
                if run < current.run:
                    continue
                for node in current.loop.runs[run]:
                    if node.takes(fields):
                        if current.counts.get(node, 0) < node.repeat:
                            return _Choice(depth, run, node, False)
                        # A loop's first segment once more is a pass too many of the loop, not a segment too many.
                        if not full and (run or not depth):
                            full = _Choice(depth, run, node, True)
                        break
        return full

    def _enter(self, choice: _Choice, fields: Fields, index: int) -> Node:
        """Moves to the chosen node, and opens any loops that start there. Returns the segment's own node."""
        depth, run, node, _ = choice
        del self._passes[depth + 1 :]
        current = self._passes[depth]
        current.run = run
        current.counts[node] = current.counts.get(node, 0) + 1
        if node.usage == "unused":
            self._report("unused-segment", f"{title(node)} is not allowed here", node, index)
        if node.segment:
            return node
        self._passes.append(_Pass(node))
        first = self._choose(fields, depth + 1)
        assert first, "a loop is chosen only for a segment that can start it"
        return self._enter(first, fields, index)

    def _skipped(self, depth: int, run: int) -> list[tuple[Node, int]]:
        """The required nodes that moving on to this run would leave short, each with how often it was used."""
        skipped = []
        for level in range(len(self._passes) - 1, depth - 1, -1):
            current = self._passes[level]
            for index, node in current.loop.required:
                left_behind = index >= current.run and (level > depth or index < run)
                if left_behind and (count := current.counts.get(node, 0)) < node.least:
                    skipped.append((node, count))
        return skipped

    def _comes_later(self, node: Node, index: int) -> bool:
        """Whether the node is outside every loop, and a segment after this one fits it."""
        if node not in self._schema.root.nodes:
            return False
        if node not in self._last_taken:
            taken = (index for index, fields in enumerate(self._segments) if node.takes(fields))
            self._last_taken[node] = max(taken, default=-1)
        return self._last_taken[node] > index

    def _report_missing(self, skipped: Sequence[tuple[Node, int]], index: int) -> None:
        where = f"before {self._segments[index][0]}" if index < len(self._segments) else "at the end"
        for node, count in skipped:
            short = f"must occur {_times(node.least)}, not {_times(count)}," if count else "is missing"
            self._report("missing-segment", f"{title(node)} {short} {where}", node, index)

    def _report(self, code: str, message: str, node: Node, index: int) -> None:
        start, position = node.starts[0], index + FIRST_POSITION
        loop = self._schema.loop_around(start)
        self._faults.add(Problem(code, message, segment=start.label, position=position, loop=loop))

    def _out_of_place(self, fields: Fields, index: int) -> Problem:
        tag = fields[0]
        places = [(node, loops) for node, loops in self._schema.places[tag] if node.takes(fields)]
        if not places:
            nodes = [node for node, _ in self._schema.places[tag]]
            name, value = nodes[0].qualifier_at.name(tag), nodes[0].qualifier_at.value(fields)
            remedy = suggestion("", {code for node in nodes for code in node.qualifiers})
            message = f"the schema has no {tag} whose {name} is {shown(value)}"
            return Fault("unknown-qualifier", name, message, value, remedy).at(tag, index + FIRST_POSITION)
        where = f"after {self._segments[index - 1][0]}" if index else "first"
        homes = list(dict.fromkeys(_homes(self._schema, places)))
        remedy = f"In {self._schema.name} it comes {', or '.join(homes[:3])}."
        message = f"{tag} cannot come {where}"
        return Problem("segment-out-of-order", message, remedy, segment=tag, position=index + FIRST_POSITION)


def _homes(schema: Schema, places: Sequence[tuple[Node, tuple[Node, ...]]]) -> Iterator[str]:
    """Says where each of these places is."""
    for node, loops in places:
        *outer, loop = schema.root, *loops
        while outer and loop.nodes[0] is node:
            node, loop = loop, outer.pop()
        at = loop.nodes.index(node)
        neighbours = [f"after {_landmark(schema, loop.nodes[:at])}" if at else "first"]
        neighbours += [f"before {later.starts[0].label}" for later in loop.nodes[at + 1 : at + 2]]
        yield " and ".join(neighbours) + (f" in the {loop.label} loop" if outer else "")


def _landmark(schema: Schema, earlier: Sequence[Node]) -> str:
    """The tag of the last of these nodes. If that tag has other places too, the last required one says more."""
    tag = earlier[-1].starts[0].label
    required = [node.starts[0].label for node in earlier if node.least]
    return required[-1] if required and len(schema.places[tag]) > 1 else tag


def _times(count: int) -> str:
    return "once" if count == 1 else f"{count:,} times"
