"""The rows that new copies point to: their document types, their queues and their packs."""

from __future__ import annotations

from collections import defaultdict
from collections.abc import Collection, Iterable, Iterator, Mapping, Sequence
from contextlib import contextmanager
from itertools import count
from typing import NamedTuple

from sqlalchemy import Connection, delete, insert, select

from edibatch.core.documents import DocumentType
from edibatch.ledger.bulk import add_many
from edibatch.ledger.contents import Compressor
from edibatch.ledger.history import Copy
from edibatch.ledger.packs import Pack, RecentPacks, kind_text, read_packs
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
    query = query.where(among(queues.c.batch_id, {key.batch_id for key in wanted}))
    found = {QueueKey._make(row[1:]): row.id for row in connection.execute(query)}
    if new := sorted(set(wanted) - found.keys()):
        found.update(zip(new, count(next_id(connection, queues))))
        connection.execute(insert(queues), [{"id": found[key], **key._asdict()} for key in new])
    return found


def next_pack_id(connection: Connection) -> int:
    return next_id(connection, packs)


@contextmanager
def adding_packs(connection: Connection, first_id: int, new: Sequence[Pack], recent: RecentPacks) -> Iterator[None]:
    """Compresses packs while the block inserts their copies, and then stores them."""
    with Compressor() as compressor:
        compressed = compressor.start([each.encoded() for each in new])
        yield
    ids, contents = range(first_id, first_id + len(new)), compressed.result()
    add_many(connection, packs, {"id": ids, "content": contents})
    recent.replace(ids, contents, new)


def delete_replaced_packs(connection: Connection, replaced: Iterable[Copy]) -> None:
    """Deletes each pack whose copies have all been made again, as a map that writes the time does on every pass.

    A purge clears out the rest. Call it after adding packs, so that the last one stays and no id is given again.
    """
    slots = defaultdict(set)
    # A copy that is being resent shares its slot with the one that was sent.
    for copy in (each for each in replaced if each.copy_number == 1 or not each.approved):
        slots[copy.pack_id].add(copy.slot)
    from_the_start = [pack_id for pack_id, used in slots.items() if max(used) == len(used) - 1]
    if whole := [
        id_ for id_, stored in read_packs(connection, from_the_start).items() if len(stored) == len(slots[id_])
    ]:
        connection.execute(delete(packs).where(among(packs.c.id, whole)))
