"""Which document each row of a map's sources belongs to."""

from __future__ import annotations

from collections.abc import Sequence
from typing import TYPE_CHECKING, NamedTuple

from edibatch.data.expression.plan import Plan
from edibatch.data.expression.query import select
from edibatch.data.mapping.fingerprint import JoinedRows, Reading, SourceJoin
from edibatch.data.mapping.program import Program
from edibatch.data.sources import ORDINAL

if TYPE_CHECKING:
    from duckdb import DuckDBPyConnection

ROW_RANGES = 4000
"""The map's own source is measured in this many ranges of rows, and a chunk is a run of them."""


class Span(NamedTuple):
    """The rows of one source that belong to the documents which start in one range of rows."""

    row_range: int
    rows: int
    first: int
    last: int


class Matching(NamedTuple):
    """How the rows of one source are matched with documents."""

    table: str
    parents: str
    """A query for each `document`'s key and `row_range`, with the values `value_0`, `value_1`... that rows match."""
    values: Sequence[str]
    """SQL over the table for each of those values. Without `parents`, each row is a document: this is its range."""

    @property
    def condition(self) -> str:
        return " AND ".join(f"{own} = value_{index}" for index, own in enumerate(self.values))


class DocumentRows:
    """Joins each source with the documents once, to learn where their rows lie and whether any row has no document."""

    def __init__(self, connection: DuckDBPyConnection, program: Program, joins: Sequence[SourceJoin]) -> None:
        self.matchings = _matchings(program, joins)
        self.spans: dict[SourceJoin, list[Span]] = {}
        self.incomplete: set[SourceJoin] = set()
        """The joins in which some row matches no parent."""
        for join, matching in self.matchings.items():
            found = connection.execute(_spans(matching)).fetchall()
            self.spans[join] = [Span(*each) for each in found if each[0] is not None]
            if len(self.spans[join]) < len(found):
                self.incomplete.add(join)


def _matchings(program: Program, joins: Sequence[SourceJoin]) -> dict[SourceJoin, Matching]:
    plan, root = Plan(), program.root.join
    tables = {name: loaded.table.sql for name, loaded in program.tables.items()}
    records = document = plan.rows(root, ORDINAL)
    first, key = records.stored(ORDINAL), records.stored(program.key_sql)
    if program.root.frame is not program.root.records:
        document = plan.groups(records, None, [key])
        first = document.rollup(records, f"min({first})")
    size = program.root.table.table.rows // ROW_RANGES + 1
    joined = JoinedRows(Reading((), {each: set() for each in joins}), program.tables, records, document)
    matchings = {}
    for join, frame in joined.frames.items():
        match = [(plan.columns[own].sql, theirs) for own, theirs in frame.match] or [(program.key_sql, key)]
        outputs = [f"{key} AS document", f"{first} // {size} AS row_range"]
        outputs += [f"{theirs} AS value_{index}" for index, (_, theirs) in enumerate(match)]
        parents = select(frame.parent or document, outputs, lambda each: tables[each.source])
        matchings[join] = Matching(tables[join.source], parents, [own for own, _ in match])
    if document is records:
        matchings[root] = Matching(tables[root.source], "", [f"{ORDINAL} // {size}"])
    return matchings


def _spans(matching: Matching) -> str:
    """The rows that match no parent come as one more span, whose range is null."""
    if matching.parents:
        rows = f"{matching.table} LEFT JOIN ({matching.parents}) ON {matching.condition}"
    else:
        rows = f"(SELECT *, {matching.values[0]} AS row_range FROM {matching.table})"
    return f"SELECT row_range, count(*), min({ORDINAL}), max({ORDINAL}) FROM {rows} GROUP BY row_range"
