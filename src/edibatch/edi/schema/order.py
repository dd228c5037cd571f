"""Places the segments of documents in a schema's structure, without working out twice what it has met before."""

from __future__ import annotations

from collections import Counter
from collections.abc import Iterator, Sequence
from functools import partial
from itertools import groupby
from operator import attrgetter, is_
from typing import NamedTuple

from edibatch.core.automaton import Automaton
from edibatch.core.documents import COMPONENT, REPETITION
from edibatch.edi.notation import FIRST_POSITION, Fields
from edibatch.edi.schema.fault_list import FaultList
from edibatch.edi.schema.model import Node, Schema
from edibatch.edi.schema.placer import COUNTED_REPEATS, Placer, Placing, Progress
from edibatch.edi.schema.settings import MANY

_REMEMBERED_OUTLINES = 2000
_REMEMBERED_SEGMENTS = 200

_Symbol = str | tuple[str, ...] | None
"""All that decides a segment's place: its tag, with its qualifiers if the schema has any. None ends the document."""
_UNKNOWN = REPETITION
"""In a symbol, stands for any tag or qualifier that the schema does not have."""


class _Limit(NamedTuple):
    """How often a segment or a loop may come."""

    starts: Sequence[Node]
    most: int
    reset: Node | None
    """A segment that always begins a new pass of the loop around it."""


def _high_limits(loop: Node) -> Iterator[_Limit]:
    """Those that `Progress` does not count up to."""
    for node in loop.nodes:
        if COUNTED_REPEATS < node.repeat < MANY:
            first, *others = loop.runs[0]
            begins_pass = first.segment and first.repeat == 1 and not others
            yield _Limit(node.starts, node.repeat, first if begins_pass else None)
        yield from _high_limits(node)


class Order:
    """Remembers the placer's faultless steps, which documents of any length share, and short faulty documents whole."""

    def __init__(self, schema: Schema) -> None:
        self._schema = schema
        self._qualifiers = {
            tag: sorted(references)
            for tag, places in schema.places.items()
            if (references := {node.qualifier_at for node, _ in places if node.qualifiers})
        }
        self._known = {word: word for node, _ in schema.root.segments() for word in (node.label, *node.qualifiers)}
        """Each tag and qualifier by itself, so that one `get` keeps it or replaces it."""
        self._high_limits = list(_high_limits(schema.root))
        self._faultless = Automaton[Progress | None, _Symbol](Placer(schema, ()).progress(None), self._step)
        self._faulty: dict[tuple[str, ...], Placing] = {}

    def place(self, segments: Sequence[Fields]) -> Placing:
        *steps, end = self._faultless.run(self._symbols(segments))
        if end and not self._may_pass_a_limit(nodes := list(map(attrgetter("node"), steps))):
            return Placing(nodes, FaultList())
        if len(segments) > _REMEMBERED_SEGMENTS:
            return self._place(segments)
        outline = [fields[0] for fields in segments]
        if self._qualifiers:
            outline += (at.value(fields) for fields in segments for at in self._qualifiers.get(fields[0], ()))
        key = (str(len(segments)), *outline)
        if (placing := self._faulty.get(key)) is None:
            placing = self._place(segments)
            if len(self._faulty) < _REMEMBERED_OUTLINES and sum(map(len, key)) < 10 * _REMEMBERED_SEGMENTS:
                self._faulty[key] = placing
        return placing

    def _may_pass_a_limit(self, nodes: Sequence[Node | None]) -> bool:
        if len(nodes) <= COUNTED_REPEATS:
            return False
        counts = Counter(nodes)
        for starts, most, reset in self._high_limits:
            if sum(counts.get(start, 0) for start in starts) > most:
                runs = groupby(filter({*starts, reset}.__contains__, filter(None, nodes)), partial(is_, reset))
                if any(not is_reset and len(list(run)) > most for is_reset, run in runs):
                    return True
        return False

    def _symbols(self, segments: Sequence[Fields]) -> Iterator[_Symbol]:
        known = self._known.get
        for fields in segments:
            if places := self._qualifiers.get(tag := fields[0]):
                yield tag, *[known(at.value(fields), _UNKNOWN) for at in places]
            else:
                yield known(tag, _UNKNOWN)
        yield None

    def _step(self, progress: Progress | None, symbol: _Symbol) -> Progress | None:
        """None from the first fault on."""
        if progress is None:
            return None
        return Placer(self._schema, [] if symbol is None else [self._example(symbol)]).step_from(progress)

    def _example(self, symbol: str | tuple[str, ...]) -> Fields:
        """A segment that has nothing but this tag and these qualifiers."""
        if isinstance(symbol, str):
            return [symbol]
        tag, *codes = symbol
        places = self._qualifiers[tag]
        elements = [[""] * max(1, *(at.component for at in places)) for _ in range(places[-1].element)]
        for at, code in zip(places, codes, strict=True):
            elements[at.element - 1][max(at.component - 1, 0)] = code
        return [tag, *map(COMPONENT.join, elements)]

    def _place(self, segments: Sequence[Fields]) -> Placing:
        placing = Placer(self._schema, segments).run()
        if not self._schema.ordered:
            absent = {node.starts[0].label for _, node in self._schema.root.required} - {each[0] for each in segments}
            missing = {each.segment: each for each in placing.faults.named if each.code == "missing-segment"}
            return Placing(placing.nodes, FaultList(problem for tag, problem in missing.items() if tag in absent))
        if len(placing.faults) < 2:
            return placing
        # A segment that comes too early puts all that it jumped over out of place. Blame it, if that explains more.
        first = (placing.faults.named[0].position or 0) - FIRST_POSITION
        suspects = (index for index in (first, first - 1) if 0 <= index < len(segments) and placing.nodes[index])
        others = (Placer(self._schema, segments, misplaced=index).run() for index in suspects)
        return min([placing, *others], key=lambda placing: len(placing.faults))
