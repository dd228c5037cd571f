"""The copies that a business answer can name, and those that one has decided."""

from __future__ import annotations

from collections.abc import Collection
from typing import NamedTuple

from sqlalchemy import Connection, select

from edibatch.core.documents import DocumentType
from edibatch.ledger.bulk import add_many
from edibatch.ledger.packs import read_kinds
from edibatch.ledger.reference_tables import answered_copies
from edibatch.ledger.sql import among, among_parameter
from edibatch.ledger.tables import copies, groups, interchanges

ANSWERED = "answered"
"""The action of the event that a business answer leaves in a copy's timeline."""
_ANSWERED_AMONG = select(answered_copies.c.id).where(among_parameter(answered_copies.c.id, "ids"))


class SentCopy(NamedTuple):
    id: int
    state: str
    kind: DocumentType
    interchange_id: int
    control_number: str
    """The interchange's."""


def sent_under(connection: Connection, address_id: int, ids: Collection[int]) -> dict[int, SentCopy]:
    """Those of these ids that are copies, and were sealed for an address."""
    query = (
        select(copies.c.id, copies.c.state, copies.c.kind_id, groups.c.interchange_id, interchanges.c.control_number)
        .join_from(copies, groups, groups.c.id == copies.c.group_id)
        .join(interchanges, interchanges.c.id == groups.c.interchange_id)
        # The sum keeps the planner from starting with all of the address's interchanges.
        .where(among(copies.c.id, ids), interchanges.c.address_id + 0 == address_id)
    )
    kinds = read_kinds(connection)
    rows = connection.execute(query)
    return {
        id_: SentCopy(id_, state, kinds[kind], interchange, number) for id_, state, kind, interchange, number in rows
    }


def answered(connection: Connection, ids: Collection[int]) -> set[int]:
    """Those of these copies that a business answer has decided."""
    return set(connection.scalars(_ANSWERED_AMONG, {"ids": ids}))


def mark_answered(connection: Connection, ids: Collection[int]) -> None:
    """None of them may be `answered` yet."""
    if ids:
        add_many(connection, answered_copies, {"id": sorted(ids)})
