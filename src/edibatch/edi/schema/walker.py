"""The authority on what is valid: goes through a document segment by segment, and names every fault."""

from __future__ import annotations

import re
from collections.abc import Callable, Iterator, Sequence
from typing import NamedTuple

from edibatch.core import limits
from edibatch.core.problems import Problem
from edibatch.edi.notation import FIRST_POSITION, Fields
from edibatch.edi.schema.elements import Fault, Found, SegmentChecker, shown
from edibatch.edi.schema.long_body import split_body
from edibatch.edi.schema.model import Node, Schema
from edibatch.edi.schema.order import Order
from edibatch.edi.schema.totals import Totals
from edibatch.edi.standards import STANDARDS
from edibatch.edi.tolerance import MORE_FAULTS

_CONTROL = re.compile(r"[\x00\x05-\x1f\x7f]")


Step = tuple[str, Node | None, int, Found]
"""How one segment was read: its tag, its node, and what `SegmentChecker.check` found."""

SegmentFilter = Callable[[Sequence[str], Sequence[Node | str]], Sequence[int]]
"""Given segments, each with its node or else its tag, the indexes of those that are not known to be good."""


class Walk(NamedTuple):
    problems: list[Problem]
    steps: list[Step]


class Walker:
    def __init__(self, schema: Schema, totals: Totals) -> None:
        self._schema, self._totals = schema, totals
        self._standard = STANDARDS[schema.standard].rules
        self._order = Order(schema)
        self._checker = SegmentChecker(self._standard, open=schema.open)

    def walk(self, body: str, to_check: SegmentFilter | None = None) -> Walk:
        """The steps are those of the segments that were checked: those that `to_check` picks, or else all."""
        texts, segments = split_body(body)
        nodes, misplaced = self._order.place(segments)
        problems = list(misplaced)
        if not (segments or problems or self._standard.free_form):
            problems.append(Problem("empty-document", "the document has no segments"))
        keys = [node or segments[index][0] for index, node in enumerate(nodes)]
        steps: list[Step] = []
        kinds: set[tuple[str, str]] = set()
        unnamed = 0
        for index in to_check(texts, keys) if to_check else range(len(texts)):
            fields, node, position = segments[index], nodes[index], index + FIRST_POSITION
            tag = fields[0]
            if tag not in self._schema.places and (problem := self._unknown(tag, position)):
                problems.append(problem)
            found, present = self._checker.check(node.segment if node else self._schema.segments.get(tag), fields)
            faults = found.faults
            if _CONTROL.search(texts[index]) and not (self._standard.free_form or tag in self._standard.binary_tags):
                faults += _control_characters(fields)
            if faults:
                found_kinds = {(fault.code, fault.element) for fault in faults}
                # A million faults would fill memory, and _limited would drop these in any case.
                if len(problems) - len(misplaced) > limits.FAULTS_PER_DOCUMENT and found_kinds <= kinds:
                    unnamed += len(faults)
                    continue
                kinds |= found_kinds
                faults.sort(key=lambda fault: fault.element)
                problems += (fault.at(tag, position, self._schema.loop_around(node)) for fault in faults)
            steps.append((tag, node, present, found))
        for total in self._totals.concerning({fields[0] for fields in segments}):
            named = {(problem.position, problem.element) for problem in problems}
            problems += (each for each in total.faults(segments) if (each.position, each.element) not in named)
        problems.sort(key=lambda problem: problem.position or 0)
        return Walk(_limited(problems, unnamed), steps)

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


def _limited(problems: list[Problem], unnamed: int) -> list[Problem]:
    """Past the limit, only the first fault of each kind is kept, so that `tolerate` can judge them all."""
    if len(problems) <= limits.FAULTS_PER_DOCUMENT:
        return problems
    kept, kinds = [], set()
    for index, problem in enumerate(problems):
        kind = problem.code if problem.code == "bad-tag" else (problem.code, problem.segment, problem.element)
        if index < limits.FAULTS_PER_DOCUMENT or kind not in kinds:
            kept.append(problem)
            kinds.add(kind)
    more = len(problems) - len(kept) + unnamed
    return [*kept, Problem(MORE_FAULTS, f"and {more:,} more faults")] if more else kept
