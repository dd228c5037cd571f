"""Validates a document segment by segment, and names its faults. The fast path may pass only what this passes."""

from __future__ import annotations

import re
from collections.abc import Callable, Iterator, Sequence
from typing import NamedTuple

from edibatch.core.problems import Problem
from edibatch.edi.notation import FIRST_POSITION, Fields
from edibatch.edi.schema.elements import Fault, Found, SegmentChecker, shown
from edibatch.edi.schema.fault_list import FaultList
from edibatch.edi.schema.long_body import split_body
from edibatch.edi.schema.model import Node, Schema
from edibatch.edi.schema.order import Order
from edibatch.edi.schema.totals import Totals
from edibatch.edi.standards import STANDARDS
from edibatch.edi.tolerance import MORE_FAULTS

_CONTROL = re.compile(r"[\x00\x05-\x1f\x7f]")
_MOST_STEPS = 10_000

Step = tuple[str, Node | None, int, Found]
"""How one segment was read: its tag, its node, and what `SegmentChecker.check` found."""

SegmentFilter = Callable[[Sequence[str], Sequence[Node | str]], Sequence[int]]
"""Given segments, each with its node or else its tag, the indexes of those that are not known to be good."""


class Walk(NamedTuple):
    problems: list[Problem]
    steps: list[Step]
    """How the checked segments were read, for the fast path to learn from. Of a long document, only the first."""


class Walker:
    def __init__(self, schema: Schema, totals: Totals) -> None:
        self._schema, self._totals = schema, totals
        self._standard = STANDARDS[schema.standard].rules
        self._order = Order(schema)
        self._checker = SegmentChecker(self._standard, open=schema.open)

    def walk(self, body: str, to_check: SegmentFilter | None = None) -> Walk:
        """Checks the order and totals of all segments, and the elements of those that `to_check` picks, or of all."""
        texts, segments = split_body(body)
        nodes, misplaced = self._order.place(segments)
        faults = FaultList()
        if not (segments or misplaced or self._standard.free_form):
            faults.add(Problem("empty-document", "the document has no segments"))
        keys = [node or segments[index][0] for index, node in enumerate(nodes)]
        steps: list[Step] = []
        for index in to_check(texts, keys) if to_check else range(len(texts)):
            fields, node, position = segments[index], nodes[index], index + FIRST_POSITION
            tag = fields[0]
            if tag not in self._schema.places and (problem := self._unknown(tag, position)):
                faults.add(problem)
            found, present = self._checker.check(node.segment if node else self._schema.segments.get(tag), fields)
            if _CONTROL.search(texts[index]) and not (self._standard.free_form or tag in self._standard.binary_tags):
                found.faults.extend(_control_characters(fields))
            if found.faults:
                for fault in sorted(found.faults, key=lambda fault: fault.element):
                    faults.add(fault.at(tag, position, self._schema.loop_around(node)))
            if len(steps) < _MOST_STEPS:
                steps.append((tag, node, present, found))
        lists = [misplaced, faults]
        for total in self._totals.concerning({fields[0] for fields in segments}):
            named = {(problem.position, problem.element) for each in lists for problem in each.named}
            unsaid = (each for each in total.faults(segments) if (each.position, each.element) not in named)
            lists.append(FaultList(unsaid))
        return Walk(_by_position(lists), steps)

    def _unknown(self, tag: str, position: int) -> Problem | None:
        """What is wrong with a segment that has no place in the structure."""
        if tag in self._standard.envelope_tags:
            remedy = "Leave it out: edibatch writes the envelope."
            return Problem("envelope-segment", f"{tag} is inside a document", remedy, segment=tag, position=position)
        if not self._standard.is_tag(tag):
            message = f"{shown(tag)} is not a segment tag"
            return Problem("bad-tag", message, self._standard.tag_rule, segment=shown(tag)[1:-1], position=position)
        if not self._schema.open:
            message = f"the schema {self._schema.name} has no segment {tag}"
            return Problem("unknown-segment", message, segment=tag, position=position)
        return None


def _control_characters(fields: Fields) -> Iterator[Fault]:
    for position, value in enumerate(fields):
        if position and (control := _CONTROL.search(value)):
            name = f"{fields[0]}{position:02}"
            what = "a line break" if control[0] in "\r\n" else "a control character"
            remedy = "Take it out of the data, or give the partner a `replace` for it."
            yield Fault("control-character", name, f"{name} {shown(value)} holds {what}", value, remedy)


def _by_position(lists: Sequence[FaultList]) -> list[Problem]:
    """The named faults of all the lists, followed by a count of any others."""
    named = [problem for each in lists for problem in each.named]
    merged = FaultList(sorted(named, key=lambda problem: problem.position or 0))
    more = sum(each.unnamed for each in (*lists, merged))
    return [*merged.named, Problem(MORE_FAULTS, f"and {more:,} more faults")] if more else merged.named
