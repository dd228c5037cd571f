"""What drafting a map that writes and one that reads have in common: tables, and names for them and their columns."""

from __future__ import annotations

from collections.abc import Sequence
from dataclasses import dataclass, field
from typing import Any, cast

from edibatch.edi.delimiters import Delimiters
from edibatch.edi.schema.model import Schema
from edibatch.migrating.importers.naming import sql_keywords, unused_name
from edibatch.migrating.importers.samples.elements import SampleElement, elements_of, snake_case
from edibatch.migrating.importers.samples.merging import Item
from edibatch.migrating.importers.samples.structure import Pass, SampleSegment
from edibatch.migrating.importers.samples.vocabulary import Vocabulary

MapItem = str | dict[str, Any]

_BUILT_IN_NAMES = (
    "position document_position level_count now send_number set_id document_id partner row_id parent_row_id"
)


@dataclass(eq=False)
class Table:
    name: str
    noun: str
    """What one row is."""
    columns: list[str] = field(default_factory=list)
    totals: list[str] = field(default_factory=list)

    def add_column(self, name: str) -> str:
        """Returns the name that it got."""
        self.columns.append(self._free_name(name))
        return self.columns[-1]

    def add_total(self, name: str) -> str:
        self.totals.append(self._free_name(name))
        return self.totals[-1]

    def _free_name(self, name: str) -> str:
        name = f"n_{name}" if name[0].isdecimal() else f"{name}_value" if _is_reserved(name) else name
        return unused_name(name, self.columns + self.totals, "_")


class Drafter:
    def __init__(self, words: Vocabulary, schema: Schema | None, notation: Delimiters) -> None:
        self.words, self.schema, self.notation = words, schema, notation
        self.tables: dict[str, Table] = {}

    def add_table(self, noun: str) -> Table:
        noun = f"n_{noun}" if noun[0].isdecimal() else noun
        plural = f"{noun[:-1]}ies" if noun.endswith("y") else f"{noun}es" if noun.endswith(("s", "ch")) else f"{noun}s"
        plural = f"{noun}_rows" if _is_reserved(plural) else plural
        table = Table(unused_name(plural, self.tables, "_"), noun)
        self.tables[table.name] = table
        return table

    def needs_table(self, item: Item, *, is_outermost: bool, starts_level: bool) -> bool:
        """Lines and inner levels repeat in other documents, even where the sample has one.

        A line that starts a level, as LIN does an item's, is that level.
        """
        if item.label[0] == "level":
            return item.repeats or not is_outermost
        return item.repeats or (item.label[0] == "loop" and item.label[1] in self.words.lines and not starts_level)

    def noun(self, item: Item, prefix: str) -> str:
        """What one occurrence of the item is called."""
        part = item.occurrences()[0][1]
        first = part.first if isinstance(part, Pass) else part
        if first is None:
            code = item.label[1]
            return self.words.meaning("levels", code) or snake_case("level", code)
        if isinstance(part, Pass) and first.tag in self.words.lines:
            return self.words.lines[first.tag]
        title = self.schema.segment_name(first.tag) if self.schema else ""
        return self.prefix(first, prefix) if first.qualifier else snake_case(prefix, title or first.tag)

    def prefix(self, segment: SampleSegment | None, outer: str) -> str:
        """Adds what the segment's qualifier means, as `ship_to` for N1*ST."""
        if segment is None or not segment.qualifier:
            return outer
        meaning = self.words.meaning(self.words.word(segment.tag, 1, 1).name, segment.qualifier)
        return snake_case(outer, f"{segment.tag} {segment.qualifier}" if meaning is None else meaning)

    def elements(self, parts: Sequence[object], prefix: str, *, is_first: bool) -> list[SampleElement]:
        """A loop's first segment gave the loop its prefix, and does not add it again."""
        segments = cast(Sequence[SampleSegment], parts)
        return elements_of(segments, prefix if is_first else self.prefix(segments[0], prefix), self.words, self.schema)


def qualifies(qualifier: SampleElement, value: SampleElement | None) -> bool:
    """Whether the qualifier has one code, and stands just where the next element does."""
    if value is None or qualifier.role != "qualifies" or not qualifier.constant:
        return False
    is_next = value.place == (qualifier.place[0] + 1, 1, 1)
    return is_next and list(map(bool, qualifier.texts)) == list(map(bool, value.texts))


def _is_reserved(name: str) -> bool:
    return name in sql_keywords() or name in _BUILT_IN_NAMES.split()
