"""Works out, for one shape of document, which of its values make which rows.

A plan depends only on the document's skeleton, its tags and the values that `Planner.selectors` names. So it is made
once, and serves every document that agrees on those.
"""

from __future__ import annotations

from collections import defaultdict
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass, field
from itertools import groupby
from typing import NamedTuple

from edibatch.core import limits
from edibatch.core.documents import ELEMENT
from edibatch.core.problems import Problem
from edibatch.data.extraction.model import (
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
from edibatch.data.extraction.segments import EMPTY, FlatSegment, Pieces
from edibatch.data.extraction.structure import LEVEL_CODE, LEVEL_ID, LEVEL_PARENT, LoopPass, Step, Structure
from edibatch.data.mapping.template import notation_of
from edibatch.edi.notation import segment_texts

_FIRST = Position(1)


class Unread(NamedTuple):
    """A kind of segment, or of qualifier pair, that documents hold and the map does not read."""

    tag: str
    qualifier: str


@dataclass(eq=False, slots=True)
class PlannedRow:
    loop: PatternBlock
    id: int
    parent_id: int | None
    first: FlatSegment | None = None
    found: dict[Pattern, list[FlatSegment]] = field(default_factory=dict)
    pair: int = 0
    """With `pairs`, how many elements its pair stands after the first."""
    cells: dict[Field, Pieces] = field(default_factory=dict)


@dataclass
class RowPlan:
    rows: list[PlannedRow] = field(default_factory=list)
    problems: list[Problem] = field(default_factory=list)
    unread: set[Unread] = field(default_factory=set)


class Planner:
    def __init__(self, variant: InboundVariant, structure: Structure) -> None:
        self.variant, self.structure = variant, structure
        self.roles = structure.roles
        self.level_tag = notation_of(variant.kind).level_tag
        self.separator = next(iter(notation_of(variant.kind).separators))
        self.own_patterns = {loop: own_patterns(loop) for loop in variant.loops}
        self.openers = {loop: opened[0] for loop in variant.loops[1:] if (opened := opening(loop))}
        self.row_tags = {pattern.tag for pattern in self.openers.values()}
        self._patterns: dict[str, list[Pattern]] = defaultdict(list)
        self._positions: dict[str, set[Position]] = defaultdict(set)
        for pattern in (*variant.patterns, *variant.ignore):
            self._patterns[pattern.tag].append(pattern)
            self._positions[pattern.tag].update(pattern.literals)
        for tag in self.roles.qualified:
            self._positions[tag].add(_FIRST)
        self._positions[self.level_tag].update([LEVEL_ID, LEVEL_PARENT, LEVEL_CODE])
        for tag, places in structure.schema.places.items() if structure.schema else ():
            self._positions[tag].update(Position(*node.qualifier_at) for node, _ in places if node.qualifiers)

    def selectors(self, segments: Sequence[FlatSegment]) -> tuple[list[int], list[int]]:
        """The indexes of the values that a plan depends on, and of those of which it only matters if they are empty."""
        decisive: set[int] = set()
        present: set[int] = set()
        for segment in segments:
            decisive.update(map(segment.index_of, self._positions.get(segment.tag, ())))
            for pattern in self._patterns.get(segment.tag, ()):
                for each in pattern.fields:
                    if each.qualifier:
                        decisive.update(segment.index_of(at) for at, _ in self.pair_places(pattern, each, segment))
                if pattern.pairs_from:
                    present.update(range(segment.start + 1, segment.start + len(segment.separators) + 1))
        return sorted(decisive), sorted(present)

    def pair_places(self, pattern: Pattern, value: Field, segment: FlatSegment) -> Iterator[tuple[Position, Position]]:
        """Each place in the segment where the qualifier of a field may stand, with the place of its value."""
        assert value.qualifier
        code_at, value_at = value.qualifier.position, value.position
        stride = 1 if code_at.element == value_at.element else 2
        in_template = min(each.qualifier.position.element for each in pattern.fields if each.qualifier)
        first = min(in_template, self.roles.first_pairs.get(pattern.tag, in_template))
        taken = {*pattern.literals, *(each.position for each in pattern.fields if not each.qualifier)}
        for element in range(first + (code_at.element - first) % stride, segment.elements + 1, stride):
            shift = element - code_at.element
            places = code_at._replace(element=element), value_at._replace(element=value_at.element + shift)
            if taken.isdisjoint(places):
                yield places

    def plan(self, body: str, segments: Sequence[FlatSegment]) -> RowPlan:
        fields = [text.split(ELEMENT) for text in segment_texts(body)]
        return _Reading(self).run(self.structure.passes(segments, fields))


def _selects(pattern: Pattern, segment: FlatSegment) -> bool:
    return pattern.tag == segment.tag and all(segment.text(at) == text for at, text in pattern.literals.items())


class _Reading:
    """Of one document."""

    def __init__(self, planner: Planner) -> None:
        self._planner, self._variant, self._roles = planner, planner.variant, planner.roles
        self._plan = RowPlan()

    def run(self, passes: Sequence[LoopPass]) -> RowPlan:
        self._read_row(self._new_row(self._variant.root, None), passes, self._planner.structure.steps)
        self._plan.problems.sort(key=lambda problem: problem.position or 0)
        del self._plan.problems[limits.FAULTS_PER_DOCUMENT :]
        return self._plan

    def _new_row(self, loop: PatternBlock, parent: PlannedRow | None, first: FlatSegment | None = None) -> PlannedRow:
        self._plan.rows.append(row := PlannedRow(loop, len(self._plan.rows) + 1, parent.id if parent else None, first))
        return row

    def _read_row(self, row: PlannedRow, passes: Sequence[LoopPass], steps: Sequence[Step]) -> None:
        self._read(row, passes, steps)
        self._check(row.loop.items, row)
        for pattern in self._planner.own_patterns[row.loop]:
            if found := row.found.get(pattern):
                self._fill(row, pattern, found)

    def _read(self, row: PlannedRow, passes: Sequence[LoopPass], steps: Sequence[Step]) -> None:
        left = self._offer(row, passes, steps)
        if left:
            # A template that merely follows an N1 in the map, and finds nothing in its loop, may mean the outer one's.
            spare = [inner for step in steps for inner in step.implied_steps() if inner.pattern not in row.found]
            left = self._offer(row, left, spare) if spare else left
        for each in left:
            self._leave(each, steps)

    def _offer(self, row: PlannedRow, passes: Sequence[LoopPass], steps: Sequence[Step]) -> list[LoopPass]:
        """Gives each pass to the step that takes it, and returns the others."""
        left, reached = [], 0
        pending = list(reversed(passes))
        while pending:
            current = pending.pop()
            segment = current.segment
            fitting = [number for number, step in enumerate(steps) if _selects(step.pattern, segment)]
            if fitting and not current.stray:
                reached = fitting[0] if len(fitting) == 1 else _choose(steps, fitting, reached, row)
                self._take(row, current, steps[reached])
            elif segment.tag == self._planner.structure.level_tag and self._is_ignored(segment):
                pending += (child for child in reversed(current.children) if child.segment.tag == segment.tag)
            else:
                left.append(current)
        return left

    def _take(self, row: PlannedRow, current: LoopPass, step: Step) -> None:
        segment, pattern = current.segment, step.pattern
        row.found.setdefault(pattern, []).append(segment)
        if not step.into:
            self._read(row, current.children, step.steps)
            return
        for pair in self._pairs(pattern, segment):
            inner = self._new_row(step.into, row, segment)
            inner.found[pattern], inner.pair = [segment], pair
            self._read_row(inner, current.children, step.steps)

    def _pairs(self, pattern: Pattern, segment: FlatSegment) -> list[int]:
        """For each pair that holds anything, how far it stands after the first."""
        if not (first := pattern.pairs_from):
            return [0]
        last = min(segment.elements, self._roles.distributions.get(pattern.tag, segment.elements))
        starts = range(first, last + 1, 2)
        return [at - first for at in starts if segment.text(Position(at)) or segment.text(Position(at + 1))]

    def _is_ignored(self, segment: FlatSegment) -> bool:
        return any(_selects(pattern, segment) for pattern in self._variant.ignore)

    def _leave(self, unread: LoopPass, steps: Sequence[Step]) -> None:
        """Notes a pass that no template takes, or finds that a line would be lost with it."""
        if self._is_ignored(unread.segment):
            return
        for each in unread.children if unread.segment.tag in self._roles.controls else [unread]:
            self._plan.unread.add(Unread(each.segment.tag, self._qualifier(each.segment)))
        if any(step.into and step.pattern.tag == unread.segment.tag for step in steps):
            self._would_be_lost(unread.segment)
            return
        pending = [unread]
        while pending:
            current = pending.pop()
            tag = current.segment.tag
            if self._is_ignored(current.segment):
                continue
            may_be_row = tag in self._planner.row_tags and (current.stray or tag == self._planner.level_tag)
            if may_be_row or tag in self._roles.distributions:
                self._would_be_lost(current.segment)
            else:
                pending += current.children

    def _qualifier(self, segment: FlatSegment) -> str:
        if segment.tag == self._planner.level_tag:
            return segment.text(LEVEL_CODE)
        return segment.text(_FIRST) if segment.tag in self._roles.qualified else ""

    def _would_be_lost(self, segment: FlatSegment) -> None:
        tag, qualifier = segment.tag, self._qualifier(segment)
        if tag == self._planner.level_tag and qualifier:
            what, entry = f"this {tag} of level {qualifier}", qualifier
        else:
            entry = self._planner.separator.join(filter(None, [tag, qualifier]))
            what = f"this {entry}"
        remedy = f"Read it in the map, or leave it out on purpose with `ignore: [{entry}]`."
        message = f"no template takes {what} (segment {segment.position}), so its data would be lost"
        self._report("unread-loop", message, remedy, self._variant.place, tag, segment)

    def _check(self, items: Sequence[Item], row: PlannedRow) -> None:
        for item in items:
            if isinstance(item, Pattern):
                self._check_pattern(item, row)
            elif item.into:
                if not item.optional and (first := self._planner.openers[item]) not in row.found:
                    self._missing(first, row)
            elif not item.optional or any(each in row.found for each in walk(item.items)):
                self._check(item.items, row)

    def _check_pattern(self, pattern: Pattern, row: PlannedRow) -> None:
        found = row.found.get(pattern, ())
        if not found and not pattern.optional:
            self._missing(pattern, row)
        elif len(found) > 1 and pattern.join is None:
            message = f"{pattern.label} is there {len(found)} times{_within(row)}, but the map reads one"
            remedy = 'Give the template an `into`, for a row each, or `join: " "`, for one text.'
            self._report("segment-repeated", message, remedy, pattern.place, pattern.tag, found[1])

    def _missing(self, pattern: Pattern, row: PlannedRow) -> None:
        remedy = "If the partner may leave it out, or send another code, make it `optional` or read the code too."
        message = f"there is no {pattern.label}{_within(row)}"
        self._report("segment-not-found", message, remedy, pattern.place, pattern.tag, None)

    def _fill(self, row: PlannedRow, pattern: Pattern, found: Sequence[FlatSegment]) -> None:
        whole = self._roles.whole_elements
        for each in pattern.fields:
            pieces: list[tuple[str, int]] = []
            for segment in found if pattern.join is not None else found[:1]:
                position = self._position(row, pattern, each, segment)
                if more := segment.pieces(position, whole_elements=whole) if position else ():
                    pieces += [(pattern.join or "" if pieces else "", more[0][1]), *more[1:]]
            row.cells[each] = tuple(pieces) or (("", EMPTY),)

    def _position(self, row: PlannedRow, pattern: Pattern, value: Field, segment: FlatSegment) -> Position | None:
        position = value.position
        if not value.qualifier:
            in_pair = pattern.pairs_from and position.element >= pattern.pairs_from
            return position._replace(element=position.element + row.pair) if in_pair else position
        places: Mapping[str, list[Position]] = defaultdict(list)
        for code_at, value_at in self._planner.pair_places(pattern, value, segment):
            places[segment.text(code_at)].append(value_at)
        read = {each.qualifier.code for each in pattern.fields if each.qualifier}
        self._plan.unread.update(Unread(pattern.tag, code) for code in places if code and code not in read)
        # A template may have the same qualifier several times, and then reads its pairs in order.
        alike = [each for each in pattern.fields if each.qualifier and each.qualifier.code == value.qualifier.code]
        found = places[value.qualifier.code]
        if len(found) > len(alike) and value is alike[-1]:
            message = f"{pattern.tag} has the qualifier {value.qualifier.code} {len(found)} times"
            remedy = "Give the template another pair with that qualifier, and a column of its own."
            self._report("segment-repeated", message, remedy, pattern.place, pattern.tag, segment)
        return found[alike.index(value)] if alike.index(value) < len(found) else None

    def _report(self, code: str, message: str, remedy: str, place: str, tag: str, segment: FlatSegment | None) -> None:
        position = segment.position if segment else None
        self._plan.problems.append(Problem(code, message, remedy, place, segment=tag, position=position))


def _choose(steps: Sequence[Step], fitting: Sequence[int], reached: int, row: PlannedRow) -> int:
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


def _within(row: PlannedRow) -> str:
    return f" in the loop of the {row.first.tag} at segment {row.first.position}" if row.first else ""
