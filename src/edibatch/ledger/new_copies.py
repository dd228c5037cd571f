"""The rows that new copies point to: their document types, their queues and their packs."""

from __future__ import annotations

from collections.abc import Collection, Iterator, Mapping, Sequence
from contextlib import contextmanager
from itertools import count
from typing import NamedTuple

from sqlalchemy import Connection, insert, select

from edibatch.core.documents import DocumentType
from edibatch.ledger.bulk import add_many
from edibatch.ledger.contents import compressing
from edibatch.ledger.packs import kind_text
from edibatch.ledger.sql import among, find_or_add, next_id
from edibatch.ledger.tables import kinds, packs, queues


class QueueKey(NamedTuple):
    """What the copies that may share an interchange have in common."""

    batch_id: int
    partition: str
    envelope: str
    immediate_reason: str


def kind_ids(connection: Connection, wanted: Collection[DocumentType]) -> dict[DocumentType, int]:
    return {kind: find_or_add(connection, kinds, type=kind.type, kind=kind_text(kind)) for kind in wanted}


def queue_ids(connection: Connection, wanted: Collection[QueueKey]) -> Mapping[QueueKey, int]:
    """Adds the queues that are not there yet."""
    query = select(queues.c.id, *(queues.c[name] for name in QueueKey._fields))
    query = query.where(among(connection, queues.c.batch_id, {key.batch_id for key in wanted}))
    found = {QueueKey._make(row[1:]): row.id for row in connection.execute(query)}
    if new := sorted(set(wanted) - found.keys()):
        found.update(zip(new, count(next_id(connection, queues))))
        connection.execute(insert(queues), [{"id": found[key], **key._asdict()} for key in new])
    return found


def next_pack_id(connection: Connection) -> int:
    return next_id(connection, packs)


@contextmanager
def adding_packs(connection: Connection, first_id: int, contents: Sequence[bytes]) -> Iterator[None]:
    """Compresses packs while the block inserts their copies, and then stores them."""
    with compressing(contents) as compressed:
        yield
        add_many(connection, packs, {"id": range(first_id, first_id + len(contents)), "content": compressed()})
