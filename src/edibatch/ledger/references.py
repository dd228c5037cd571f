"""The references of documents in both directions, whose ids are one series.

A row holds those of a block of consecutive ids, with one place for each id. A row for each reference would add a
quarter to the time of a large run, while a search reads only some twenty bytes for each document this way.
"""

from __future__ import annotations

import re
from collections import defaultdict
from collections.abc import Collection, Iterable, Sequence

from sqlalchemy import Connection, delete, select

from edibatch.core.documents import COMPONENT, ELEMENT, SEGMENT
from edibatch.edi.references import Reference, parse_references
from edibatch.ledger.bulk import add_many
from edibatch.ledger.reference_tables import reference_blocks
from edibatch.ledger.sql import among, among_parameter

BLOCK = 256
"""The ids that a row covers. Ledgers depend on it."""

_VALUES = re.compile(f"{COMPONENT}([^{ELEMENT}]*)")
_ROWS_AT_ONCE = 1000
_BLOCKS = select(reference_blocks).where(among_parameter(reference_blocks.c.id, "ids"))


def set_references(connection: Connection, ids: Sequence[int], texts: Sequence[str]) -> None:
    """Gives documents the references in these texts, in place of any that they had."""
    if not ids:
        return
    numbers = {id_ // BLOCK for id_ in ids}
    stored = _blocks(connection, numbers)
    blocks = {number: stored.get(number) or [""] * BLOCK for number in sorted(numbers)}
    for id_, text in zip(ids, texts, strict=True):
        blocks[id_ // BLOCK][id_ % BLOCK] = text
    if stored:
        connection.execute(delete(reference_blocks).where(among(reference_blocks.c.id, stored)))
    contents = [SEGMENT.join(block).encode(errors="replace").decode() for block in blocks.values()]
    add_many(connection, reference_blocks, {"id": list(blocks), "content": contents})


def forget_references(connection: Connection, ids: Collection[int]) -> None:
    """For a purge, since references are a part of a document's content."""
    set_references(connection, list(ids), [""] * len(ids))


def references_of(connection: Connection, ids: Collection[int]) -> dict[int, list[Reference]]:
    blocks = _blocks(connection, {id_ // BLOCK for id_ in ids})
    return {id_: parse_references(blocks[id_ // BLOCK][id_ % BLOCK]) if id_ // BLOCK in blocks else [] for id_ in ids}


def find_referring(connection: Connection, values: Iterable[str]) -> dict[str, list[tuple[int, Reference]]]:
    """By each value in small letters, the ids of the documents that have it in any case, with the reference."""
    wanted = {value.strip().lower() for value in values if value.isprintable()}
    query = select(reference_blocks).order_by(reference_blocks.c.id)
    if len(wanted) == 1 and (only := min(wanted)).isascii():
        query = query.where(reference_blocks.c.content.icontains(COMPONENT + only + ELEMENT, autoescape=True))
    found: dict[str, list[tuple[int, Reference]]] = defaultdict(list)
    for row in connection.execute(query.execution_options(yield_per=_ROWS_AT_ONCE)) if wanted else ():
        if wanted.isdisjoint(_VALUES.findall(row.content.lower())):
            continue
        for id_, text in enumerate(row.content.split(SEGMENT), row.id * BLOCK):
            for reference in parse_references(text):
                if reference.value.lower() in wanted:
                    found[reference.value.lower()].append((id_, reference))
    return dict(found)


def _blocks(connection: Connection, numbers: Collection[int]) -> dict[int, list[str]]:
    rows = connection.execute(_BLOCKS, {"ids": numbers})
    return {row.id: row.content.split(SEGMENT) for row in rows}
