"""How one trading partner is doing."""

from __future__ import annotations

from dataclasses import dataclass
from datetime import datetime, timedelta

from sqlalchemy import Connection, select

from edibatch.ledger.tables import partners
from edibatch.outbound import acknowledgments

OWED_COUNTED = 1000


@dataclass(frozen=True, slots=True)
class Owed:
    """A delivered interchange that the partner has not wholly acknowledged."""

    interchange_id: int
    control_number: str
    documents: int
    delivered_at: datetime
    due_at: datetime | None
    """None if the partner has no `acknowledge_within`."""


def owed(connection: Connection, partner: str, within: timedelta | None, now: datetime) -> list[Owed]:
    """The oldest thousand interchanges that a partner has still to acknowledge."""
    ids = connection.scalars(select(partners.c.id).where(partners.c.name == partner)).all()
    # What is overdue after no time at all is all that is owed, even if it was delivered this instant.
    found = acknowledgments.overdue(connection, dict.fromkeys(ids, timedelta()), now + timedelta(days=1), OWED_COUNTED)
    return [
        Owed(
            each.interchange_id,
            each.control_number,
            each.documents,
            each.delivered_at,
            each.delivered_at + within if within else None,
        )
        for each in found
    ]
