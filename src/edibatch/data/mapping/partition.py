"""Cuts the documents into chunks, and arranges each source so that a chunk reads little more than its own rows."""

from __future__ import annotations

from collections import Counter
from collections.abc import Mapping
from itertools import pairwise
from typing import TYPE_CHECKING

from edibatch.data.expression.spill import materialize
from edibatch.data.mapping.document_rows import DocumentRows, Matching, Span
from edibatch.data.mapping.fingerprint import SourceJoin
from edibatch.data.mapping.model import Loop, Segment, walk
from edibatch.data.mapping.program import Program
from edibatch.data.sources import ORDINAL

if TYPE_CHECKING:
    from duckdb import DuckDBPyConnection

CHUNK_BYTES = 24 << 20
"""Of the rows that a chunk reads, each with ROW_BYTES and its segments' literal text."""
ROW_BYTES = 32
SMALL_TABLE_ROWS = 50_000
"""Reading all of such a table costs a chunk no more than its own rows do."""

Selection = Mapping[SourceJoin, str]
"""For each join, a relation that holds a chunk's rows. For the map's own source, it holds no others."""


def partition(connection: DuckDBPyConnection, program: Program, rows: DocumentRows) -> list[Selection]:
    spans = rows.spans
    chunk_of = _chunks(program, spans)
    count = max(chunk_of.values(), default=-1) + 1
    relations = {}
    for index, (join, matching) in enumerate(rows.matchings.items()):
        ranges = _ranges(spans[join], chunk_of)
        loaded = program.tables[join.source]
        if _in_order(join, list(ranges.values()), loaded.table.rows):
            tests = ["{} BETWEEN {} AND {}".format(ORDINAL, *ranges.get(chunk, (0, -1))) for chunk in range(count)]
            relations[join] = [f"(FROM {matching.table} WHERE {test})" for test in tests]
        else:
            copy = f"{matching.table}_sorted_{index}"
            materialize(
                connection, copy, _by_chunk(matching, chunk_of), loaded.width * loaded.table.rows, loaded.table.rows
            )
            relations[join] = [f"(FROM {copy} WHERE _chunk = {chunk})" for chunk in range(count)]
    return [{each: relations[each][chunk] for each in relations} for chunk in range(count)]


def _chunks(program: Program, spans: Mapping[SourceJoin, list[Span]]) -> dict[int, int]:
    """The chunk of each row range that starts a document."""
    literals: Counter[str] = Counter()
    for loop in (each for each in walk([program.map.root]) if isinstance(each, Loop)):
        segments = [item for item in walk(loop.items, into_loops=False) if isinstance(item, Segment)]
        source = loop.source.text if loop.source else program.map.for_each
        literals[source] += sum(
            len(part) if isinstance(part, str) else 1 for s in segments for part in s.template.parts
        )
    sizes: Counter[int] = Counter()
    for join, found in spans.items():
        width = program.tables[join.source].width + literals[join.source] + ROW_BYTES
        for span in found:
            sizes[span.row_range] += span.rows * width
    chunk_of, chunk, filled = {}, 0, 0
    for row_range, size in sorted(sizes.items()):
        if filled and filled + size > CHUNK_BYTES:
            chunk, filled = chunk + 1, 0
        chunk_of[row_range], filled = chunk, filled + size
    return chunk_of


def _ranges(spans: list[Span], chunk_of: Mapping[int, int]) -> dict[int, tuple[int, int]]:
    ranges: dict[int, tuple[int, int]] = {}
    for row_range, _, first, last in spans:
        least, most = ranges.get(chunk_of[row_range], (first, last))
        ranges[chunk_of[row_range]] = (min(first, least), max(last, most))
    return ranges


def _in_order(join: SourceJoin, ranges: list[tuple[int, int]], rows: int) -> bool:
    """A loop's join drops other chunks' rows. Nothing drops those of the map's own source."""
    if not join.parent:
        return all(earlier[1] < later[0] for earlier, later in pairwise(sorted(ranges)))
    return rows <= SMALL_TABLE_ROWS or sum(last - first for first, last in ranges) <= 3 * rows


def _by_chunk(matching: Matching, chunk_of: Mapping[int, int]) -> str:
    table, owners, condition = matching.table, matching.parents, matching.condition
    chunks = ",".join(str(chunk_of.get(row_range, 0)) for row_range in range(max(chunk_of) + 1))
    chunk = f"CAST('[{chunks}]' AS INTEGER[])[row_range + 1]"
    owners = f"SELECT {chunk} AS _chunk, COLUMNS('^value_'), min(row_range) AS first_range FROM ({owners}) GROUP BY ALL"
    rows = f"SELECT _chunk, {table}.* FROM {table} JOIN ({owners}) ON {condition}"
    # Sorting more finely than by chunk keeps a document's rows together, which makes its aggregates faster.
    return f"{rows} ORDER BY first_range"
