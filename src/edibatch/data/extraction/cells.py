"""Where the placeholders of a template find their values: in one segment, and counted from the start of a row."""

from __future__ import annotations

from collections import defaultdict
from collections.abc import Mapping
from typing import NamedTuple

from edibatch.data.extraction.model import Field, Pattern, Position
from edibatch.data.extraction.segments import Pieces, SegmentShape
from edibatch.data.extraction.selectors import pair_places
from edibatch.edi.standards.roles import SegmentRoles


class Unread(NamedTuple):
    """A kind of segment, or of qualifier pair, that documents hold and the map does not read."""

    tag: str
    qualifier: str


class SegmentCells(NamedTuple):
    pattern: Pattern
    shape: SegmentShape
    pieces: dict[Field, Pieces]
    """By offset, for each placeholder that finds a value."""
    unread: set[Unread]
    repeated: list[str]
    """A message for each qualifier that is there more often than the template has it."""

    def element_of(self, value: Field) -> str:
        """What a problem calls the element that a placeholder reads."""
        pieces = self.pieces.get(value)
        return self.shape.name_at(pieces[0][1]) if pieces else value.position.name(self.shape.tag)


class RowShape:
    """Where a row's cells are. It counts segments and values from the row's first segment, so it fits any place."""

    __slots__ = ("_columns", "cells", "sources", "table")

    def __init__(self, table: str, columns: Mapping[Field, int]) -> None:
        self.table, self._columns = table, columns
        self.cells: list[int | list[tuple[str, int]] | None] = [None] * len(columns)
        """For each field of the table, the offset of its value, or the pieces of several, or None."""
        self.sources: list[tuple[int, SegmentCells]] = []
        """The segments that were read, each with how many stand before it."""

    def add(self, found: SegmentCells, segments_before: int, values_before: int) -> None:
        self.sources.append((segments_before, found))
        for each, pieces in found.pieces.items():
            cell = self.cells[column := self._columns[each]]
            if cell is None and len(pieces) == 1:
                self.cells[column] = values_before + pieces[0][1]
                continue
            if cell is None:
                cell = []
            elif isinstance(cell, int):
                cell = [("", cell)]
            joint = (found.pattern.join or "") if cell else ""
            cell += [(before or joint, values_before + offset) for before, offset in pieces]
            self.cells[column] = cell

    def source_of(self, value: Field) -> tuple[int, SegmentCells] | None:
        """None if the placeholder's template found no segment."""
        own = [source for source in self.sources if value in source[1].pattern.fields]
        return next((source for source in own if value in source[1].pieces), own[0] if own else None)


def cells_in(roles: SegmentRoles, pattern: Pattern, shape: SegmentShape, pair: int) -> SegmentCells:
    """With `pairs`, `pair` says how many elements the wanted one stands after the first."""
    cells = SegmentCells(pattern, shape, {}, set(), [])
    for each in pattern.fields:
        position: Position | None = each.position
        if each.qualifier:
            position = _qualified_position(roles, pattern, each, shape, cells)
        elif pattern.pairs_from and each.position.element >= pattern.pairs_from:
            position = each.position._replace(element=each.position.element + pair)
        if position and (pieces := shape.pieces(position, whole_elements=roles.whole_elements)):
            cells.pieces[each] = pieces
    return cells


def _qualified_position(
    roles: SegmentRoles, pattern: Pattern, value: Field, shape: SegmentShape, cells: SegmentCells
) -> Position | None:
    """Also notes in `cells` the pairs that would be left unread."""
    assert value.qualifier
    places: Mapping[str, list[Position]] = defaultdict(list)
    for code_at, value_at in pair_places(roles, pattern, value, shape):
        places[shape.text(code_at)].append(value_at)
    read = {each.qualifier.code for each in pattern.fields if each.qualifier}
    cells.unread.update(Unread(pattern.tag, code) for code in places if code and code not in read)
    # A template may have the same qualifier several times, and then reads its pairs in order.
    alike = [each for each in pattern.fields if each.qualifier and each.qualifier.code == value.qualifier.code]
    found = places[value.qualifier.code]
    if len(found) > len(alike) and value is alike[-1]:
        cells.repeated.append(f"{pattern.tag} has the qualifier {value.qualifier.code} {len(found)} times")
    return found[alike.index(value)] if alike.index(value) < len(found) else None
