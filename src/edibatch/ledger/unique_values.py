"""Which document has each value that a map passed through `unique`. Values are known by their digests."""

from __future__ import annotations

from collections.abc import Collection, Sequence
from typing import NamedTuple

from sqlalchemy import Connection, delete, exists, select

from edibatch.ledger.bulk import add_many
from edibatch.ledger.copies import OPEN, State, in_state
from edibatch.ledger.intake_tables import unique_values
from edibatch.ledger.sql import among
from edibatch.ledger.tables import copies, maps

_ITS_COPIES = (copies.c.key == unique_values.c.key, copies.c.map_id == unique_values.c.map_id)
_WAS_SENT = copies.c.group_id.is_not(None) | in_state(State.SKIPPED)


class Owner(NamedTuple):
    map_id: int
    map: str
    key: str


def release_unsent(connection: Connection, map_id: int, keys: Collection[str]) -> None:
    """Frees the values of documents that are being made again, unless they have been sent."""
    if keys:
        these = (among(unique_values.c.key, keys), unique_values.c.map_id == map_id)
        connection.execute(delete(unique_values).where(*these, ~exists().where(*_ITS_COPIES, _WAS_SENT)))


def find_owners(connection: Connection, digests: Collection[int]) -> dict[int, Owner]:
    """By digest, for those that are taken. It frees the values of documents that were given up unsent."""
    is_live = exists().where(*_ITS_COPIES, _WAS_SENT | in_state(*OPEN))
    query = select(unique_values.c.digest, unique_values.c.map_id, maps.c.name, unique_values.c.key, is_live)
    query = query.join_from(unique_values, maps, maps.c.id == unique_values.c.map_id)
    rows = connection.execute(query.where(among(unique_values.c.digest, digests))).all()
    if freed := [row.digest for row in rows if not row[-1]]:
        connection.execute(delete(unique_values).where(among(unique_values.c.digest, freed)))
    return {row.digest: Owner(*row[1:-1]) for row in rows if row[-1]}


def add_values(connection: Connection, map_id: int, keys: Sequence[str], digests: Sequence[int]) -> None:
    """Gives each value, which must be free, to the document with the key beside it."""
    if digests:
        add_many(connection, unique_values, {"digest": digests, "key": keys}, {"map_id": map_id})
