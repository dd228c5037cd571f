"""Transaction sets, or in EDIFACT messages: what stands between a copy and its functional group.

Most sets hold one copy. A group of only such sets has no rows in `transaction_sets`: its copies, by id, are its sets in
order. So sealing writes nothing for each document. A group in which any set is combined has a row for every set.
"""

from __future__ import annotations

import json
from collections.abc import Sequence
from typing import Any, NamedTuple

from sqlalchemy import Connection, bindparam, select

from edibatch.edi import Numbering
from edibatch.edi.spans import Spans
from edibatch.ledger.contents import compress, decompress
from edibatch.ledger.set_tables import transaction_sets
from edibatch.ledger.sql import AnyRow
from edibatch.ledger.tables import copies, groups, interchanges

_SETS = (
    select(transaction_sets).where(transaction_sets.c.group_id == bindparam("group")).order_by(transaction_sets.c.id)
)
_COPY_IDS = select(copies.c.id).where(copies.c.group_id == bindparam("group")).order_by(copies.c.id)


class TransactionSet(NamedTuple):
    control_number: str
    """ST02 or UNH01, as it was written. Empty for a custom format, and until the set is sealed."""
    copy_ids: Sequence[int]
    """In the order in which they were written."""
    spans: Spans | None = None
    """Which of a combined set's segments belong to which copies."""
    reference: str | None = None
    """A combined set's own number for the partner's application, such as BHT03."""


def set_row(group_id: int, each: TransactionSet) -> dict[str, Any]:
    members = json.dumps([list(each.copy_ids), each.spans], separators=(",", ":"))
    return {"group_id": group_id, "reference": each.reference, "members": compress(members.encode())}


def sets_of(connection: Connection, group: AnyRow) -> list[TransactionSet]:
    """The sets of a row of `groups`, in the order sent."""
    if rows := connection.execute(_SETS, {"group": group.id}).all():
        return list(map(_stored_set, rows, _control_numbers(group, len(rows))))
    ids = connection.scalars(_COPY_IDS, {"group": group.id}).all()
    return [TransactionSet(number, (id_,)) for id_, number in zip(ids, _control_numbers(group, len(ids)), strict=True)]


def set_holding(connection: Connection, group: AnyRow, copy_id: int) -> TransactionSet:
    return next(each for each in sets_of(connection, group) if copy_id in each.copy_ids)


def sets_with_reference(connection: Connection, address_id: int, reference: str) -> list[TransactionSet]:
    """The combined sets with this reference that went under an address, oldest first."""
    named = select(transaction_sets.c.group_id).where(transaction_sets.c.reference == reference)
    query = select(groups).join(interchanges, interchanges.c.id == groups.c.interchange_id)
    query = query.where(groups.c.id.in_(named), interchanges.c.address_id + 0 == address_id).order_by(groups.c.id)
    found = connection.execute(query).all()
    return [each for group in found for each in sets_of(connection, group) if each.reference == reference]


def copies_in_sets_numbered(connection: Connection, reference: str) -> list[int]:
    """The copies in the combined sets with this reference, whoever they went to."""
    rows = connection.execute(select(transaction_sets).where(transaction_sets.c.reference == reference))
    return [id_ for row in rows for id_ in _stored_set(row, "").copy_ids]


def _stored_set(row: AnyRow, control_number: str) -> TransactionSet:
    copy_ids, spans = json.loads(decompress(row.members))
    return TransactionSet(control_number, copy_ids, spans and Spans(*spans), row.reference)


def _control_numbers(group: AnyRow, count: int) -> list[str]:
    if group.numbering is None:
        return [""] * count
    numbering = Numbering(**group.numbering)
    return [numbering.text(numbering.step(group.first_document, by)) for by in range(count)]
