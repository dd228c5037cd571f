"""Reads documents into rows, a chunk at a time.

Each document is split once into a flat list of values. Its plan, which all documents of its shape share, picks the
cells from that list. The cells are then converted a column at a time.
"""

from __future__ import annotations

from bisect import bisect_right
from collections import defaultdict
from collections.abc import Callable, Hashable, Iterator, Mapping, Sequence
from dataclasses import dataclass, field
from functools import cached_property
from itertools import accumulate
from operator import call, itemgetter
from typing import NamedTuple

from edibatch.core import limits
from edibatch.core.columns import joined
from edibatch.core.problems import Problem
from edibatch.data.extraction.conversions import FUNCTIONS, Conversion, Converted
from edibatch.data.extraction.model import Field, InboundVariant, Pattern, own_patterns
from edibatch.data.extraction.planning import PlannedRow, Planner, RowPlan, Unread
from edibatch.data.extraction.rows import DocumentRows, RowTable, TableShape
from edibatch.data.extraction.segments import EMPTY, Pieces, segments_of, split, tag_indexes
from edibatch.data.extraction.structure import Structure
from edibatch.edi import quoted
from edibatch.edi.schema import Schema

Picker = Callable[[list[str]], Sequence[str]]

_DOCUMENTS_AT_ONCE = 250
"""Few enough for their values to stay in the processor's cache."""
_REMEMBERED_VALUES = 300_000
"""Plans are forgotten once they cover this many."""


@dataclass
class Extraction:
    rows: DocumentRows
    """Of every document. Those of one with problems are only fit for showing."""
    problems: dict[int, list[Problem]] = field(default_factory=dict)
    unread: set[Unread] = field(default_factory=set)


class _TablePlan(NamedTuple):
    rows: Sequence[PlannedRow]
    row_ids: Sequence[str]
    parent_ids: Sequence[str]
    pick: Picker
    """Gives the rows one after another, each with a value for every field of the table."""


class _Picking:
    """A plan in the form in which it is run."""

    def __init__(self, plan: RowPlan, fields: Mapping[str, Sequence[Field]], length: int) -> None:
        self.problems, self.unread = plan.problems, plan.unread
        self.assembled: list[Pieces] = []
        """The cells that are made of several values. They are put after the document's `length` values."""
        self._length = length
        by_table: dict[str | None, list[PlannedRow]] = defaultdict(list)
        for row in plan.rows:
            by_table[row.loop.into].append(row)
        self.tables = [self._table(by_table[name], own) for name, own in fields.items()]

    def _table(self, rows: Sequence[PlannedRow], fields: Sequence[Field]) -> _TablePlan:
        indexes = [self._index(row.cells.get(each)) for row in rows for each in fields]
        return _TablePlan(
            rows, [str(row.id) for row in rows], [str(row.parent_id or "") for row in rows], _picker(indexes)
        )

    def _index(self, pieces: Pieces | None) -> int:
        if pieces and len(pieces) > 1:
            self.assembled.append(pieces)
            return self._length + len(self.assembled) - 1
        return pieces[0][1] if pieces else EMPTY

    def assemble(self, values: list[str]) -> None:
        values += ["".join(before + values[index] for before, index in pieces) for pieces in self.assembled]
        values.append("")


class _Outline(NamedTuple):
    """The documents that have the same skeleton and tags."""

    decisive: Callable[[list[str]], Hashable]
    pickings: dict[Hashable, _Picking]


class Extractor:
    """For the documents that one variant of a map reads under one schema. It leaves the columns of `values` empty."""

    def __init__(self, variant: InboundVariant, shapes: Sequence[TableShape], schema: Schema | None) -> None:
        self._planner = Planner(variant, Structure(variant, schema))
        self._shapes = shapes
        self._patterns: dict[Field, Pattern] = {}
        self._fields: dict[str, list[Field]] = {shape.name: [] for shape in shapes}
        for loop in variant.loops:
            for pattern in own_patterns(loop):
                self._fields[loop.into or ""] += pattern.fields
                self._patterns.update(dict.fromkeys(pattern.fields, pattern))
        self._converted: dict[Conversion, Converted] = {}
        self._outlines: dict[bytes, tuple[Picker, dict[Hashable, _Outline]]] = {}
        self._remembered = 0

    def extract(self, bodies: Sequence[str]) -> Extraction:
        if with_points := self._planner.roles.with_points:
            bodies = [with_points(body) if "," in body else body for body in bodies]
        starts = range(0, len(bodies), _DOCUMENTS_AT_ONCE)
        parts = [self._extract(bodies[start : start + _DOCUMENTS_AT_ONCE]) for start in starts]
        whole = Extraction(DocumentRows.concatenate([part.rows for part in parts]))
        for start, part in zip(starts, parts, strict=True):
            whole.unread |= part.unread
            for index, found in part.problems.items():
                whole.problems[start + index] = found[: limits.FAULTS_PER_DOCUMENT]
        return whole

    def _extract(self, bodies: Sequence[str]) -> Extraction:
        skeletons, values = split(bodies)
        pickings = list(map(self._picking, bodies, skeletons, values))
        if self._remembered > _REMEMBERED_VALUES:
            self._outlines, self._remembered = {}, 0
        distinct = set(pickings)
        problems: dict[int, list[Problem]] = {}
        if any(each.problems or each.assembled for each in distinct):
            for index, picking in enumerate(pickings):
                picking.assemble(values[index])
                if picking.problems:
                    problems[index] = list(picking.problems)
        tables = [
            self._table(shape, _Cells([each.tables[number] for each in pickings], self._patterns, problems), values)
            for number, shape in enumerate(self._shapes)
        ]
        return Extraction(DocumentRows(tables), problems, set().union(*(each.unread for each in distinct)))

    def _picking(self, body: str, skeleton: bytes, values: list[str]) -> _Picking:
        if skeleton not in self._outlines:
            self._outlines[skeleton] = _picker(tag_indexes(skeleton)), {}
        pick_tags, outlines = self._outlines[skeleton]
        if (outline := outlines.get(tags := pick_tags(values))) is None:
            selectors = self._planner.selectors(segments_of(skeleton, values))
            outline = outlines[tags] = _Outline(_key_maker(*selectors), {})
        if (picking := outline.pickings.get(key := outline.decisive(values))) is None:
            plan = self._planner.plan(body, segments_of(skeleton, values))
            picking = outline.pickings[key] = _Picking(plan, self._fields, len(values))
            self._remembered += len(values)
        return picking

    def _table(self, shape: TableShape, cells: _Cells, values: Sequence[list[str]]) -> RowTable:
        plans, fields = cells.plans, self._fields[shape.name]
        picked = joined(map(call, [plan.pick for plan in plans], values))
        read: dict[str, dict[Field, list[str]]] = defaultdict(dict)
        for number, each in enumerate(fields):
            read[each.column.lower()][each] = self._convert(each, picked[number :: len(fields)], cells)
        columns = {
            "row_id": joined(plan.row_ids for plan in plans),
            "parent_row_id": joined(plan.parent_ids for plan in plans),
        }
        for name in shape.columns:
            own = read[name.lower()]
            columns[name] = cells.merged(own) if own else [""] * len(columns["row_id"])
        return RowTable.of_cells(shape, cells.counts, columns)

    def _convert(self, value: Field, texts: list[str], cells: _Cells) -> list[str]:
        if value.required and not all(map(str.strip, texts)):
            for row, text in enumerate(texts):
                if not text.strip():
                    cells.report(row, value, "missing-value", "is required, but is empty")
        if not value.conversion.function:
            return texts
        if value.conversion not in self._converted:
            self._converted[value.conversion] = Converted(value.conversion)
        converted = self._converted[value.conversion].column(texts)
        if all(converted) or None not in converted:
            return converted  # type: ignore[return-value]
        function = FUNCTIONS[value.conversion.function]
        for row, (text, cell) in enumerate(zip(texts, converted, strict=True)):
            if cell is None:
                cells.report(row, value, function.code, f"{quoted(text)} is not {function.expected}", text)
        return [cell or "" for cell in converted]


class _Cells:
    """Where one table's cells came from, for some documents."""

    def __init__(
        self, plans: Sequence[_TablePlan], patterns: Mapping[Field, Pattern], problems: dict[int, list[Problem]]
    ) -> None:
        self.plans, self._patterns, self._problems = plans, patterns, problems
        self.counts = [len(plan.rows) for plan in plans]

    @cached_property
    def _starts(self) -> list[int]:
        return [0, *accumulate(self.counts)]

    def merged(self, read: Mapping[Field, list[str]]) -> list[str]:
        """One column from all the placeholders that name it. They must agree, but a date takes a time."""
        if len(read) == 1:
            return next(iter(read.values()))
        times = {each: cells for each, cells in read.items() if each.conversion.type == "time"}
        if not 0 < len(times) < len(read):
            return list(self._agreed(read))
        dates = self._agreed({each: cells for each, cells in read.items() if each not in times})
        pairs = zip(dates, self._agreed(times), strict=True)
        return [date and f"{date}T{time or '00:00:00'}" for date, time in pairs]

    def _agreed(self, read: Mapping[Field, list[str]]) -> Iterator[str]:
        for row, cells in enumerate(zip(*read.values(), strict=True)):
            first = next(filter(None, cells), "")
            for each, cell in zip(read, cells, strict=True):
                if cell and cell != first:
                    complaint = f"gives {each.column} as {quoted(cell)}, but it was already read as {quoted(first)}"
                    self.report(row, each, "values-disagree", complaint, cell)
            yield first

    def report(self, row: int, value: Field, code: str, complaint: str, text: str | None = None) -> None:
        """A fault in one cell. There is none where the template found no segment."""
        document = bisect_right(self._starts, row) - 1
        planned, pattern = self.plans[document].rows[row - self._starts[document]], self._patterns[value]
        if value not in planned.cells:
            return
        segment, index = planned.found[pattern][0], planned.cells[value][0][1]
        element = segment.name_at(index) if index != EMPTY else value.position.name(segment.tag)
        remedy = "Ask the partner to send it again, or change the map."
        self._problems.setdefault(document, []).append(
            Problem(
                code,
                f"{element} {complaint}",
                remedy,
                pattern.place,
                None,
                None,
                segment.tag,
                segment.position,
                element,
                text,
            )
        )


def _picker(indexes: Sequence[int]) -> Picker:
    """As `itemgetter`, which gives no tuple for fewer than two."""
    if len(indexes) > 1:
        return itemgetter(*indexes)
    return lambda values: tuple(values[index] for index in indexes)


def _key_maker(decisive: Sequence[int], present: Sequence[int]) -> Callable[[list[str]], Hashable]:
    pick, pick_present = _picker(decisive), _picker(present)
    if not present:
        return pick
    return lambda values: (pick(values), tuple(not value.strip(" ") for value in pick_present(values)))
