"""Reads documents into rows, a chunk at a time.

Each document is split once into a flat list of values. Its plan, which all documents of its shape share, picks the
cells from that list. The cells are then converted a column at a time.
"""

from __future__ import annotations

from bisect import bisect_right
from collections import defaultdict
from collections.abc import Hashable, Iterator, Mapping, Sequence
from dataclasses import dataclass, field
from functools import cached_property
from itertools import accumulate
from operator import call
from typing import NamedTuple

from edibatch.core import limits
from edibatch.core.columns import joined
from edibatch.core.problems import Problem
from edibatch.data.extraction.cells import Unread
from edibatch.data.extraction.conversions import FUNCTIONS, Conversion, Converted
from edibatch.data.extraction.model import Field, InboundVariant
from edibatch.data.extraction.planning import PlannedRow, Planner, RowPlan
from edibatch.data.extraction.rows import DocumentRows, RowTable, TableShape
from edibatch.data.extraction.segments import EMPTY, Picker, Pieces, picker, separators_of, split, starts_of
from edibatch.data.extraction.selectors import FormSequence, KeyMaker, Selectors
from edibatch.data.extraction.structure import Structure
from edibatch.edi import quoted
from edibatch.edi.notation import FIRST_POSITION
from edibatch.edi.schema import Schema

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

    def __init__(self, plan: RowPlan, tables: Sequence[TableShape], starts: Sequence[int], length: int) -> None:
        self.problems, self.unread = plan.problems, plan.unread
        self.assembled: list[Pieces] = []
        """The cells that are made of several values. They are put after the document's `length` values."""
        self._length = length
        numbers: dict[str, list[int]] = {table.name: [] for table in tables}
        for number, (shape, _, _) in enumerate(plan.rows, 1):
            numbers[shape.table].append(number)
        self.tables = [self._table([plan.rows[at - 1] for at in own], own, starts) for own in numbers.values()]

    def _table(self, rows: Sequence[PlannedRow], numbers: Sequence[int], starts: Sequence[int]) -> _TablePlan:
        indexes = [
            starts[first] + cell if isinstance(cell, int) else self._index(cell, starts[first]) if cell else EMPTY
            for shape, _, first in rows
            for cell in shape.cells
        ]
        parents = [str(parent or "") for _, parent, _ in rows]
        return _TablePlan(rows, list(map(str, numbers)), parents, picker(indexes))

    def _index(self, pieces: Pieces, start: int) -> int:
        self.assembled.append([(before, start + offset) for before, offset in pieces])
        return self._length + len(self.assembled) - 1

    def assemble(self, values: list[str]) -> None:
        values += ["".join(before + values[index] for before, index in pieces) for pieces in self.assembled]
        values.append("")


class _Skeleton(NamedTuple):
    """The documents that have the same separators."""

    separators: Sequence[str]
    starts: Sequence[int]
    pick_tags: Picker
    by_tags: dict[Hashable, tuple[FormSequence, KeyMaker, dict[Hashable, _Picking]]]


class Extractor:
    """For the documents that one variant of a map reads under one schema. It leaves the columns of `values` empty."""

    def __init__(self, variant: InboundVariant, shapes: Sequence[TableShape], schema: Schema | None) -> None:
        self._variant, self._shapes, self._structure = variant, shapes, Structure(variant, schema)
        self._converted: dict[Conversion, Converted] = {}
        self._forget_plans()

    def _forget_plans(self) -> None:
        self._selectors = Selectors(self._variant, self._structure)
        self._planner = Planner(self._variant, self._structure)
        self._skeletons: dict[bytes, _Skeleton] = {}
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
        pickings = list(map(self._picking, skeletons, values))
        if self._remembered > _REMEMBERED_VALUES:
            self._forget_plans()
        distinct = set(pickings)
        problems: dict[int, list[Problem]] = {}
        if any(each.problems or each.assembled for each in distinct):
            for index, picking in enumerate(pickings):
                picking.assemble(values[index])
                if picking.problems:
                    problems[index] = list(picking.problems)
        tables = [
            self._table(shape, _Cells([each.tables[number] for each in pickings], problems), values)
            for number, shape in enumerate(self._shapes)
        ]
        return Extraction(DocumentRows(tables), problems, set().union(*(each.unread for each in distinct)))

    def _picking(self, skeleton: bytes, values: list[str]) -> _Picking:
        if (known := self._skeletons.get(skeleton)) is None:
            starts = starts_of(separators := separators_of(skeleton))
            known = self._skeletons[skeleton] = _Skeleton(separators, starts, picker(starts[:-1]), {})
        if (alike := known.by_tags.get(tags := known.pick_tags(values))) is None:
            sequence = FormSequence(list(map(self._selectors.form, tags, known.separators)), known.starts)
            alike = known.by_tags[tags] = sequence, sequence.key_maker(), {}
        sequence, key_of, pickings = alike
        if (picking := pickings.get(key := key_of(values))) is None:
            tree = self._structure.tree(self._selectors.shapes(sequence, values), sequence.starts, values)
            picking = pickings[key] = _Picking(self._planner.plan(tree), self._shapes, sequence.starts, len(values))
            self._remembered += len(values)
        return picking

    def _table(self, shape: TableShape, cells: _Cells, values: Sequence[list[str]]) -> RowTable:
        plans, fields = cells.plans, self._planner.columns[shape.name]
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

    def __init__(self, plans: Sequence[_TablePlan], problems: dict[int, list[Problem]]) -> None:
        self.plans, self._problems = plans, problems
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
        shape, _, first = self.plans[document].rows[row - self._starts[document]]
        if not (source := shape.source_of(value)):
            return
        before, found = source
        element, remedy = found.element_of(value), "Ask the partner to send it again, or change the map."
        problem = Problem(
            code,
            f"{element} {complaint}",
            remedy,
            found.pattern.place,
            segment=found.shape.tag,
            position=FIRST_POSITION + first + before,
            element=element,
            value=text,
        )
        self._problems.setdefault(document, []).append(problem)
