"""Puts segments, blocks and loops together into the SQL for a document's body."""

from __future__ import annotations

from collections.abc import Sequence
from dataclasses import dataclass, field, replace

from edibatch.core.documents import ELEMENT, SEGMENT
from edibatch.core.problems import Problem
from edibatch.data.expression.connection import concat, literal
from edibatch.data.expression.values import NULL, Context, Site, Value
from edibatch.data.mapping.model import Block, Item, Loop, Segment, holds_own
from edibatch.data.mapping.scopes import CIRCLE, POSITIONS, LoopScope
from edibatch.data.mapping.segments import write_segment
from edibatch.edi.marks import Mark, Marks

ALWAYS = "true"


@dataclass(slots=True)
class Piece:
    """What some items make, as SQL in their scope's frame."""

    text: list[str] = field(default_factory=list)
    trace: list[str] = field(default_factory=list)
    """Like `text`, but in place of each segment's elements the number of its line in the map, its row and its file."""
    writes: list[str] = field(default_factory=list)
    """Conditions, of which one holds if a segment is written."""
    levels: list[str] = field(default_factory=list)
    """Terms of the number of HL or CPS segments."""
    unique: list[str] = field(default_factory=list)
    """The uses of `unique` in the segments that are written."""

    def add(self, other: Piece) -> None:
        self.text += other.text
        self.trace += other.trace
        self.writes += other.writes
        self.levels += other.levels
        self.unique += other.unique

    @property
    def written(self) -> str:
        return ALWAYS if ALWAYS in self.writes else f"({' OR '.join(self.writes) or 'false'})"

    def only_if(self, condition: str, scope: LoopScope) -> Piece:
        text, trace = (
            scope.frame.bind(f"CASE WHEN {condition} THEN {concat(each)} END") for each in (self.text, self.trace)
        )
        levels = [f"CASE WHEN {condition} THEN {' + '.join(self.levels)} ELSE 0 END"] if self.levels else []
        unique = [f"CASE WHEN {condition} THEN {concat(self.unique)} END"] if self.unique else []
        return Piece([text], [trace], [f"({condition} AND {self.written})"], levels, unique)


class BodyWriter:
    def __init__(self, marks: Marks, *, truncate: bool) -> None:
        self.lines: list[tuple[str, str]] = []
        """The place and source that each number in a trace stands for."""
        self._marks = marks
        self._truncate = truncate
        self._declared: list[tuple[LoopScope, str]] = []

    def document(self, scope: LoopScope) -> Piece:
        piece = self._items(scope.loop.items, scope, 0)
        if piece.written != ALWAYS:
            fault = Problem(
                "empty-document", "the map writes no segment", "Correct the row, or add `where` to the map."
            )
            piece.text.append(_fault(scope, scope.loop, f"NOT {piece.written}", fault))
        scope.check_definitions()
        if count := scope.declared.get("level_count"):
            scope.shared.plan.define(count, f"CAST({' + '.join(piece.levels) or 0} AS BIGINT)")
            self._declared.append((scope, count))
        self._refuse_circles(scope)
        return piece

    def _refuse_circles(self, root: LoopScope) -> None:
        plan = root.shared.plan
        for scope, name in self._declared:
            if name in plan.closure(plan.needs(name)):
                root.shared.problems.append(replace(CIRCLE, place=scope.loop.place))

    def _items(self, items: Sequence[Item], scope: LoopScope, depth: int) -> Piece:
        piece = Piece()
        for item in items:
            if isinstance(item, Segment):
                piece.add(self._segment(item, scope))
            elif isinstance(item, Block):
                piece.add(self._block(item, scope, depth))
            elif inner := scope.child(item):
                piece.add(self._loop(inner, scope, depth))
        return piece

    def _segment(self, segment: Segment, scope: LoopScope) -> Piece:
        parts, condition, unique = write_segment(segment, scope, self._marks, truncate=self._truncate)
        trace = self._trace(segment.place, scope)
        trace = f"CASE WHEN {condition} THEN {trace} END" if condition else trace
        return Piece(parts, [trace], [condition or ALWAYS], unique=unique)

    def _trace(self, place: str, scope: LoopScope) -> str:
        assert scope.row
        self.lines.append((place, scope.row.source))
        between = literal(ELEMENT)
        return concat(
            [f"'{len(self.lines) - 1}'", between, scope.row.number, between, scope.row.file, literal(SEGMENT)]
        )

    def _block(self, block: Block, scope: LoopScope, depth: int) -> Piece:
        piece = Piece()
        is_outer = block.level is not None and holds_own(block)
        if block.level is not None:
            mark = self._mark(Mark("outer level" if is_outer else "level", depth, block.level))
            piece, depth = Piece([mark], [self._trace(block.place, scope)], [ALWAYS], ["1"]), depth + 1
        piece.add(self._items(block.items, scope, depth))
        if block.own:
            piece.text = [self._mark(Mark("own")), *piece.text, self._mark(Mark("own end"))]
        elif is_outer:
            piece.text.append(self._mark(Mark("outer end")))
        if test := scope.condition(block):
            piece = piece.only_if(test.sql, scope)
            piece.text[:0] = filter(None, [test.fault_sql])
        return piece

    def _mark(self, mark: Mark) -> str:
        return literal(self._marks.add(mark))

    def _loop(self, scope: LoopScope, parent: LoopScope, depth: int) -> Piece:
        loop, (kept, kept_faults), (order, order_faults) = scope.loop, scope.kept, scope.order
        each = self._items(loop.items, scope, depth)
        each.text[:0] = filter(None, [order_faults])
        scope.check_definitions()
        written = " AND ".join(filter(None, [kept, each.written if loop.items else ALWAYS]))
        scope.shared.plan.define(scope.written, written)
        if kept:
            each = each.only_if(kept, scope)
        self._declared += [(scope, name) for name in (scope.written, *filter(None, [kept]))]
        self._positions(scope, parent)

        def joined(parts: Sequence[str | None]) -> str:
            return parent.frame.rollup(scope.frame, _in_order(scope.frame.bind(concat(parts)), order))

        text = joined([scope.fault_sql, kept_faults, *each.text])
        piece = Piece([*filter(None, [parent.match_faults.get(loop)]), text], [joined(each.trace)])
        if each.unique:
            piece.unique.append(joined(each.unique))
        if each.levels:
            piece.levels.append(
                f"coalesce({parent.frame.rollup(scope.frame, f'''sum({' + '.join(each.levels)})''')}, 0)"
            )
        if loop.items and loop.optional:
            piece.writes.append(f"{parent.frame.rollup(scope.frame, f'bool_or({scope.written})')} IS TRUE")
        elif loop.items:
            piece.writes.append(ALWAYS)
            over = scope.table.table.label if loop.source else ", ".join(code.text for code in loop.key)
            fault = Problem(
                "empty-loop", f"the loop over {over} writes nothing", "Add its rows, or give the loop `optional: true`."
            )
            piece.text.append(_fault(parent, loop, f"coalesce({text}, '') = ''", fault))
        return piece

    def _positions(self, scope: LoopScope, parent: LoopScope) -> None:
        plan, lineage = scope.shared.plan, list(scope.outward())[::-1]
        used = [scope.declared[name] for name in POSITIONS if name in scope.declared]
        # Where a counter decides what a pass writes, it counts the passes that write nothing too.
        counted = (
            (scope.kept[0] or ALWAYS) if any(plan.depends(scope.written, each) for each in used) else scope.written
        )
        if plan.columns[scope.written].sql == ALWAYS:
            counted = ALWAYS
        for name, column in scope.declared.items():
            owner, order, condition = parent, scope.order[0], counted
            if name == "document_position":
                owner, order = lineage[0], ", ".join(each.order[0] for each in lineage[1:])
                reached = [test for each in lineage[1:] for test in (each.guard(), each.kept[0])]
                condition = " AND ".join(filter(None, [counted, *reached]))
            window = f"PARTITION BY {', '.join(owner.frame.identity)} ORDER BY {order}"
            running = f"count(CASE WHEN {condition} THEN 1 END) OVER ({window} ROWS UNBOUNDED PRECEDING)"
            plan.define(column, f"row_number() OVER ({window})" if condition == ALWAYS else running)
            self._declared.append((scope, column))


def _in_order(text: str, order: str) -> str:
    if "," in order:
        return f"string_agg({text}, '' ORDER BY {order})"
    # For one integer this is faster than an ordered aggregate.
    return f"list_aggregate(list_select(list({text}), list_grade_up(list({order}))), 'string_agg', '')"


def _fault(scope: LoopScope, loop: Loop, condition: str, fault: Problem) -> str:
    return Context(scope, Site(loop.place)).fault_if(condition, fault, Value("NULL", NULL))
