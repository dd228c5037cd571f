"""Works out, for one shape of document, which of its values make which rows.

A plan depends only on the shapes of the document's segments and on how its levels lie. So it serves every document that
agrees on those. Long documents seldom agree, but their lines do, so the plan of each pass of a loop is remembered too.
"""

from __future__ import annotations

from collections import defaultdict
from collections.abc import Hashable, Sequence
from dataclasses import dataclass, field
from functools import lru_cache, partial
from itertools import count, groupby

from edibatch.core import limits
from edibatch.core.problems import Problem
from edibatch.data.extraction.cells import RowShape, Unread, cells_in
from edibatch.data.extraction.model import (
    FIRST_ELEMENT,
    Field,
    InboundVariant,
    Item,
    Pattern,
    PatternBlock,
    Position,
    opening,
    own_patterns,
    walk,
)
from edibatch.data.extraction.segments import SegmentShape
from edibatch.data.extraction.selectors import REMEMBERED_SHAPES
from edibatch.data.extraction.structure import LEVEL_CODE, Step, Structure
from edibatch.data.extraction.tree import DocumentTree
from edibatch.data.mapping.template import notation_of
from edibatch.edi.notation import FIRST_POSITION

_REMEMBERED_PASSES = 10_000


PlannedRow = tuple[RowShape, int, int]
"""A row's shape, its parent's place among the plan's rows (from 1, or 0 for none), and its first segment's index."""


@dataclass(slots=True)
class RowPlan:
    rows: list[PlannedRow] = field(default_factory=list)
    problems: list[Problem] = field(default_factory=list)
    unread: set[Unread] = field(default_factory=set)


@dataclass(slots=True)
class _Row:
    """One that is being read."""

    loop: PatternBlock
    first: int | None = None
    found: dict[Pattern, list[int]] = field(default_factory=dict)
    pair: int = 0
    """With `pairs`, how many elements its pair stands after the first."""
    number: int = 0


class Planner:
    def __init__(self, variant: InboundVariant, structure: Structure) -> None:
        self.variant, self.structure = variant, structure
        self.roles = structure.roles
        self.level_tag = notation_of(variant.kind).level_tag
        self.separator = next(iter(notation_of(variant.kind).separators))
        self.own_patterns = {loop: own_patterns(loop) for loop in variant.loops}
        self.columns: dict[str, dict[Field, int]] = defaultdict(dict)
        """By table, the place of each field in a row."""
        for loop, patterns in self.own_patterns.items():
            columns = self.columns[loop.into or ""]
            columns.update(zip((each for pattern in patterns for each in pattern.fields), count(len(columns))))
        self.openers = {loop: opened[0] for loop in variant.loops[1:] if (opened := opening(loop))}
        self.row_tags = {pattern.tag for pattern in self.openers.values()}
        self.selecting = lru_cache(REMEMBERED_SHAPES)(self._selecting)
        self.cells_in = lru_cache(REMEMBERED_SHAPES)(partial(cells_in, self.roles))
        self._passes: dict[Hashable, tuple[RowPlan, int]] = {}

    def plan(self, tree: DocumentTree) -> RowPlan:
        reading = _Reading(self, tree)
        reading.read_row(_Row(self.variant.root), tree.top, self.structure.steps)
        reading.plan.problems.sort(key=lambda problem: problem.position or 0)
        del reading.plan.problems[limits.FAULTS_PER_DOCUMENT :]
        return reading.plan

    def plan_of_pass(self, tree: DocumentTree, segment: int, step: Step) -> tuple[RowPlan, int]:
        """Of the pass that a segment starts, with the index that this segment has in the plan."""
        key = step, tree.key(segment)
        if known := self._passes.get(key):
            return known
        reading = _Reading(self, tree)
        reading.read_pass(segment, step)
        # A problem names its place in the document.
        if key[1] and not reading.plan.problems:
            if len(self._passes) >= _REMEMBERED_PASSES:
                self._passes.clear()
            self._passes[key] = reading.plan, segment
        return reading.plan, segment

    def _selecting(self, shape: SegmentShape) -> set[Pattern]:
        """The patterns that select such a segment."""
        same_tag = (each for each in (*self.variant.patterns, *self.variant.ignore) if each.tag == shape.tag)
        return {each for each in same_tag if all(shape.text(at) == text for at, text in each.literals.items())}


class _Reading:
    """Of a document, or of one pass of a loop in it. A segment is named by its index."""

    def __init__(self, planner: Planner, tree: DocumentTree) -> None:
        self._planner, self._variant, self._roles = planner, planner.variant, planner.roles
        self._tree, self._shapes = tree, tree.shapes
        self.plan = RowPlan()

    def read_pass(self, segment: int, step: Step) -> None:
        assert step.into
        for pair in self._pairs(step.pattern, self._shapes[segment]):
            row = _Row(step.into, segment, {step.pattern: [segment]}, pair)
            self.read_row(row, self._tree.children(segment), step.steps)

    def read_row(self, row: _Row, segments: Sequence[int], steps: Sequence[Step]) -> None:
        shape, first = RowShape(row.loop.into or "", self._planner.columns[row.loop.into or ""]), row.first or 0
        self.plan.rows.append((shape, 0, first))
        row.number = len(self.plan.rows)
        self._read(row, segments, steps)
        self._check(row.loop.items, row)
        for pattern in self._planner.own_patterns[row.loop]:
            if found := row.found.get(pattern):
                for segment in found if pattern.join is not None else found[:1]:
                    self._fill(shape, row, pattern, segment)

    def _read(self, row: _Row, segments: Sequence[int], steps: Sequence[Step]) -> None:
        left = self._offer(row, segments, steps)
        if left:
            # A template that merely follows an N1 in the map, and finds nothing in its loop, may mean the outer one's.
            spare = [inner for step in steps for inner in step.implied_steps() if inner.pattern not in row.found]
            left = self._offer(row, left, spare) if spare else left
        for each in left:
            self._leave(each, steps)

    def _offer(self, row: _Row, segments: Sequence[int], steps: Sequence[Step]) -> list[int]:
        """Gives each segment, with the loop that it starts, to the step that takes it. Returns the others."""
        left, reached = [], 0
        pending = list(reversed(segments))
        while pending:
            shape = self._shapes[segment := pending.pop()]
            selecting = self._planner.selecting(shape)
            fitting = [number for number, step in enumerate(steps) if step.pattern in selecting]
            if fitting and not self._tree.strays[segment]:
                reached = fitting[0] if len(fitting) == 1 else _choose(steps, fitting, reached, row)
                self._take(row, segment, steps[reached])
            elif shape.tag == self._planner.structure.level_tag and self._is_ignored(shape):
                pending += (each for each in self._tree.children(segment)[::-1] if self._shapes[each].tag == shape.tag)
            else:
                left.append(segment)
        return left

    def _take(self, row: _Row, segment: int, step: Step) -> None:
        row.found.setdefault(step.pattern, []).append(segment)
        if step.into:
            inner, planned_at = self._planner.plan_of_pass(self._tree, segment, step)
            plan, before, shift = self.plan, len(self.plan.rows), segment - planned_at
            for shape, parent, first in inner.rows:
                plan.rows.append((shape, parent + before if parent else row.number, first + shift))
            plan.problems += inner.problems
            plan.unread |= inner.unread
        elif children := self._tree.children(segment):
            self._read(row, children, step.steps)

    def _pairs(self, pattern: Pattern, shape: SegmentShape) -> list[int]:
        """For each pair that holds anything, how far it stands after the first."""
        if not (first := pattern.pairs_from):
            return [0]
        last = min(shape.elements, self._roles.distributions.get(pattern.tag, shape.elements))
        starts = range(first, last + 1, 2)
        return [at - first for at in starts if shape.text(Position(at)) or shape.text(Position(at + 1))]

    def _is_ignored(self, shape: SegmentShape) -> bool:
        return not self._planner.selecting(shape).isdisjoint(self._variant.ignore)

    def _leave(self, unread: int, steps: Sequence[Step]) -> None:
        """Notes a segment that no template takes, or finds that a line would be lost with its loop."""
        tree, tag = self._tree, self._shapes[unread].tag
        if self._is_ignored(self._shapes[unread]):
            return
        for each in tree.children(unread) if tag in self._roles.controls else [unread]:
            self.plan.unread.add(Unread(self._shapes[each].tag, self._qualifier(self._shapes[each])))
        if any(step.into and step.pattern.tag == tag for step in steps):
            self._would_be_lost(unread)
            return
        pending = [unread]
        while pending:
            shape = self._shapes[segment := pending.pop()]
            if self._is_ignored(shape):
                continue
            is_level = shape.tag == self._planner.level_tag
            may_be_row = shape.tag in self._planner.row_tags and (tree.strays[segment] or is_level)
            if may_be_row or shape.tag in self._roles.distributions:
                self._would_be_lost(segment)
            else:
                pending += tree.children(segment)

    def _qualifier(self, shape: SegmentShape) -> str:
        if shape.tag == self._planner.level_tag:
            return shape.text(LEVEL_CODE)
        return shape.text(FIRST_ELEMENT) if shape.tag in self._roles.qualified else ""

    def _would_be_lost(self, segment: int) -> None:
        tag, qualifier = self._shapes[segment].tag, self._qualifier(self._shapes[segment])
        if tag == self._planner.level_tag and qualifier:
            what, entry = f"this {tag} of level {qualifier}", qualifier
        else:
            entry = self._planner.separator.join(filter(None, [tag, qualifier]))
            what = f"this {entry}"
        remedy = f"Read it in the map, or leave it out on purpose with `ignore: [{entry}]`."
        message = f"no template takes {what} (segment {segment + FIRST_POSITION}), so its data would be lost"
        self._report("unread-loop", message, remedy, self._variant.place, tag, segment)

    def _check(self, items: Sequence[Item], row: _Row) -> None:
        for item in items:
            if isinstance(item, Pattern):
                self._check_pattern(item, row)
            elif item.into:
                if not item.optional and (first := self._planner.openers[item]) not in row.found:
                    self._missing(first, row)
            elif not item.optional or any(each in row.found for each in walk(item.items)):
                self._check(item.items, row)

    def _check_pattern(self, pattern: Pattern, row: _Row) -> None:
        found = row.found.get(pattern, ())
        if not found and not pattern.optional:
            self._missing(pattern, row)
        elif len(found) > 1 and pattern.join is None:
            message = f"{pattern.label} is there {len(found)} times{self._within(row)}, but the map reads one"
            remedy = 'Give the template an `into`, for a row each, or `join: " "`, for one text.'
            self._report("segment-repeated", message, remedy, pattern.place, pattern.tag, found[1])

    def _missing(self, pattern: Pattern, row: _Row) -> None:
        remedy = "If the partner may leave it out, or send another code, make it `optional` or read the code too."
        message = f"there is no {pattern.label}{self._within(row)}"
        self._report("segment-not-found", message, remedy, pattern.place, pattern.tag, None)

    def _within(self, row: _Row) -> str:
        if row.first is None:
            return ""
        return f" in the loop of the {self._shapes[row.first].tag} at segment {row.first + FIRST_POSITION}"

    def _fill(self, shape: RowShape, row: _Row, pattern: Pattern, segment: int) -> None:
        cells, first = self._planner.cells_in(pattern, self._shapes[segment], row.pair), row.first or 0
        shape.add(cells, segment - first, self._tree.starts[segment] - self._tree.starts[first])
        self.plan.unread |= cells.unread
        for message in cells.repeated:
            remedy = "Give the template another pair with that qualifier, and a column of its own."
            self._report("segment-repeated", message, remedy, pattern.place, pattern.tag, segment)

    def _report(self, code: str, message: str, remedy: str, place: str, tag: str, segment: int | None) -> None:
        position = None if segment is None else segment + FIRST_POSITION
        self.plan.problems.append(Problem(code, message, remedy, place, segment=tag, position=position))


def _choose(steps: Sequence[Step], fitting: Sequence[int], reached: int, row: _Row) -> int:
    """Of several steps that select a segment, the one that takes it.

    Steps that other tags separate, such as a header's and a summary's, are told apart by how far the reading has
    come. Among neighbours, the one with the most literals that has room wins.
    """
    tag = steps[fitting[0]].pattern.tag
    sections = [
        list(run) for is_tag, run in groupby(range(len(steps)), lambda n: steps[n].pattern.tag == tag) if is_tag
    ]
    sections = [section for section in sections if not set(section).isdisjoint(fitting)]
    section = next((section for section in sections if section[-1] >= reached), sections[-1])

    def preference(number: int) -> tuple[bool, int]:
        step = steps[number]
        has_room = bool(step.into) or step.pattern.join is not None or step.pattern not in row.found
        return has_room, len(step.pattern.literals)

    return max((number for number in section if number in fitting), key=preference)
