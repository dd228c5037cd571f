"""A reading: which columns of which rows a map reads. Its digest of their values tells whether a document changed.

Ledgers keep readings and digests for good, so neither's form may ever change.
"""

from __future__ import annotations

import json
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass, field
from typing import NamedTuple

from edibatch.data.expression.plan import Frame
from edibatch.data.mapping.tables import POSITIONAL, Loaded, cell
from edibatch.data.sources import BLOCK, ORDINAL


class Link(NamedTuple):
    """One pair of a `match`, by folded names."""

    column: str
    depth: int
    """Of the join that has the other column. The map's own source is 0."""
    other: str


@dataclass(frozen=True, slots=True)
class SourceJoin:
    """How the rows of a source belong to a document."""

    source: str
    parent: SourceJoin | None = None
    links: tuple[Link, ...] = ()

    @property
    def lineage(self) -> list[SourceJoin]:
        """From the map's own source down to this."""
        return [*(self.parent.lineage if self.parent else ()), self]

    @property
    def separated(self) -> bool:
        return any(link.column == BLOCK for link in self.links)

    def sides(self, link: Link, tables: Mapping[str, Loaded]) -> tuple[str, str]:
        """SQL over its own table, and over the other column's, that is equal for rows that match."""
        ours, theirs = tables[self.source], tables[self.lineage[link.depth].source]
        own, other = ours.require(link.column), theirs.require(link.other)
        return ours.comparable(own, other), theirs.comparable(other, own)


@dataclass(frozen=True, slots=True)
class Reading:
    key: tuple[str, ...]
    columns: dict[SourceJoin, set[str]] = field(default_factory=dict)
    """Folded names. A join's parent is always among the keys."""
    respelled: bool = True
    """Whether a row counts whose key is a parent's but for its spelling. Readings of format 0002 leave those out."""

    @property
    def joins(self) -> list[SourceJoin]:
        """In an order that does not depend on the map's, and in which parents come first."""
        return sorted(self.columns, key=lambda each: [(step.source, step.links) for step in each.lineage[1:]])

    def dumps(self) -> str:
        """The map's own source goes without its name, so that it can be renamed."""
        ordered = self.joins
        rows = [
            {"columns": sorted(self.columns[each])}
            | (
                {"source": each.source, "parent": ordered.index(each.parent), "links": each.links}
                if each.parent
                else {}
            )
            for each in ordered
        ]
        respelled = {"respelled": True} if self.respelled and len(rows) > 1 else {}
        return json.dumps({"key": self.key, "rows": rows} | respelled, separators=(",", ":"))

    @classmethod
    def loads(cls, text: str, source: str) -> Reading | None:
        try:
            data = json.loads(text)
            reading = cls(
                tuple(data["key"]), {SourceJoin(source): set(data["rows"][0]["columns"])}, "respelled" in data
            )
            for each in data["rows"][1:]:
                links = tuple(Link(*link) for link in each["links"])
                join = SourceJoin(each["source"], list(reading.columns)[each["parent"]], links)
                reading.columns[join] = set(each["columns"])
        except (ValueError, LookupError, TypeError):
            return None
        return reading

    def all_columns(self) -> Iterator[tuple[str, str]]:
        """Each source and column that it takes to evaluate."""
        for join, columns in self.columns.items():
            yield from ((join.source, column) for column in columns)
            for link in join.links:
                yield join.source, link.column
                yield join.lineage[link.depth].source, link.other

    def linked(self, join: SourceJoin) -> list[str]:
        """The columns of its rows that decide what they belong to within a document."""
        names = set()
        for each in self.columns:
            for link in each.links:
                if (link.depth or link.other not in self.key) and link.column not in POSITIONAL:
                    names |= {link.column} if each == join else set()
                    names |= {link.other} if each.lineage[link.depth] == join else set()
        return sorted(names)


class JoinedRows:
    """Frames of the rows that belong to each document, whatever the map's loops then make of them."""

    def __init__(self, reading: Reading, tables: Mapping[str, Loaded], rows: Frame, document: Frame) -> None:
        self._reading = reading
        self._tables = tables
        self._document = document
        root, *others = reading.joins
        self.frames = {root: rows}
        self._values: dict[SourceJoin, dict[tuple[int, str], str]] = {root: {}}
        for join in others:
            self._join(join)

    def _join(self, join: SourceJoin) -> None:
        """Rows are joined to each distinct value that they match, not to each row that has it."""
        assert join.parent
        rows, depth = self.frames[join.parent], len(join.lineage) - 2
        below = [each for each in self._reading.joins if join in each.lineage]
        matched = [each.sides(link, self._tables)[1] for each in below for link in each.links if link.depth == depth]
        values = self._values[join.parent] | {(depth, sql): rows.stored(sql) for sql in matched}
        anchor = rows
        if rows is not self._document:
            anchor = rows.plan.groups(rows, rows.parent or self._document, map(rows.stored, matched))
        sides = [(link.depth, *join.sides(link, self._tables)) for link in join.links]
        match = [(own, values[at_depth, other]) for at_depth, own, other in sides]
        self.frames[join] = rows.plan.rows(join, ORDINAL, anchor, match)
        self._values[join] = values

    def fingerprint(self, more: Sequence[str] = ()) -> str:
        """SQL in the document's frame: the sum of the rows' digests and `more`, whatever their order."""
        sums, texts = [f"coalesce({each}, 0)" for each in more], dict[SourceJoin, str]()
        for index, join in enumerate(self._reading.joins):
            rows, table = self.frames[join], self._tables[join.source]
            cells = [cell(table.require(name)) for name in sorted(self._reading.columns[join])]
            cells += [table.tidy(table.require(name)) for name in self._reading.linked(join)]
            parts = [f"'{index}'", *map(rows.stored, cells)]
            parent = join.parent
            if parent and parent.parent and rows.parent and any(link.column in POSITIONAL for link in join.links):
                # Nothing in such a row says whose it is.
                parts.append(rows.parent.rollup(self.frames[parent], f"min({texts[parent]})"))
            texts[join] = rows.bind("concat(" + ", chr(1), ".join(parts) + ")")
            digest = f"CAST(md5_number({texts[join]}) >> 64 AS UBIGINT)"
            if table.table.unhashed_rows:
                digest = f"CASE WHEN NOT {rows.stored(table.table.unhashed_rows)} THEN {digest} END"
            if rows is not self._document:
                digest = self._document.rollup(rows, f"sum({digest})")
            sums.append(f"coalesce(CAST({digest} AS HUGEINT), 0)")
        return f"CAST((({' + '.join(sums)}) & {2**64 - 1}) - {2**63} AS BIGINT)"
