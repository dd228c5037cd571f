"""Clears out of the packs every document that no copy refers to.

A copy only ever gets a new slot, or one that another copy has. So a slot that is unused in one snapshot is unused for
good, provided that no pack's id is given again. That is why the last pack is emptied and not deleted.
"""

from __future__ import annotations

from collections.abc import Collection, Iterator, Sequence
from dataclasses import replace
from typing import TypeVar

from sqlalchemy import Connection, delete, func, select, update

from edibatch.core.documents import Property
from edibatch.ledger import Ledger
from edibatch.ledger.contents import compress
from edibatch.ledger.packs import Pack, pack, read_packs
from edibatch.ledger.sql import Text, among
from edibatch.ledger.tables import copies, packs

T = TypeVar("T")

_AT_ONCE = 50
_USED = (
    select(copies.c.pack_id, func.aggregate_strings(copies.c.slot.cast(Text), ","))
    .where(copies.c.pack_id.is_not(None))
    .group_by(copies.c.pack_id)
)


def trim_packs(ledger: Ledger) -> None:
    with ledger.read() as connection:
        ids = sorted(connection.scalars(select(packs.c.id)))
        used: dict[int, str] = dict(connection.execute(_USED).all())
        unused = [id_ for id_ in ids[:-1] if id_ not in used]
        partly_used = [
            id_
            for part in _parts(list({*used, *ids[-1:]}))
            for id_, stored in read_packs(connection, part).items()
            if len(slots := _slots(used.get(id_))) < len(stored) and _trimmed(stored, slots)
        ]
    for part in _parts(unused):
        with ledger.write() as connection:
            connection.execute(delete(packs).where(among(packs.c.id, part)))
    for part in _parts(partly_used):
        with ledger.write() as connection:
            for id_, stored in read_packs(connection, part).items():
                _save(connection, id_, _trimmed(stored, _slots(used.get(id_))))


def _trimmed(stored: Pack, slots: Collection[int]) -> bytes | None:
    """With all other slots blank, so that no copy has to be told. None if they are blank already."""

    def kept(values: Sequence[T], blank: T) -> list[T]:
        return [value if slot in slots else blank for slot, value in enumerate(values)]

    whole = stored.documents
    trimmed = replace(
        whole,
        kinds=kept(whole.kinds, whole.kinds[0]._replace(header="")),
        bodies=kept(whole.bodies, ""),
        properties={name: Property(kept(each.values, None), each.type) for name, each in whole.properties.items()},
        problems={slot: found for slot, found in whole.problems.items() if slot in slots},
    )
    return None if trimmed == whole else compress(pack(trimmed, kept(stored.bodies, ""), stored.variant))


def _save(connection: Connection, pack_id: int, content: bytes | None) -> None:
    if content:
        connection.execute(update(packs).where(packs.c.id == pack_id).values(content=content))


def _slots(listed: str | None) -> set[int]:
    return set(map(int, listed.split(","))) if listed else set()


def _parts(ids: Sequence[int]) -> Iterator[Sequence[int]]:
    return (ids[start : start + _AT_ONCE] for start in range(0, len(ids), _AT_ONCE))
