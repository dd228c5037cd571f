"""Records a receipt that the partner posts some time after the request that it answers."""

from __future__ import annotations

from datetime import datetime

from sqlalchemy import Connection, func, select

from edibatch.ledger.deliveries.states import FINISHED, Change, apply, arrived, failed, keep_receipt
from edibatch.ledger.sql import AnyRow
from edibatch.ledger.tables import deliveries, requests
from edibatch.transports import PortSettings
from edibatch.transports.protocol import Failure, Receipt, Refused


def find_request(connection: Connection, message_id: str) -> AnyRow | None:
    """The request that was sent under this id, with its delivery's port."""
    query = (
        select(requests.c.id, requests.c.delivery_id, requests.c.message_id, requests.c.digest, deliveries.c.port)
        .join(deliveries, deliveries.c.id == requests.c.delivery_id)
        .where(requests.c.message_id == message_id)
    )
    return connection.execute(query).first()


def record_receipt(
    connection: Connection, sent: AnyRow, settings: PortSettings, outcome: Receipt | Failure, now: datetime
) -> None:
    """A good receipt finishes the delivery. A failure counts only if it answers the delivery's latest request."""
    row = connection.execute(select(deliveries).where(deliveries.c.id == sent.delivery_id)).one()
    if receipt := outcome.receipt if isinstance(outcome, Failure) else outcome:
        keep_receipt(connection, row.id, receipt, now)
    latest = connection.scalar(select(func.max(requests.c.id)).where(requests.c.delivery_id == row.id))
    if isinstance(outcome, Receipt):
        if row.state not in FINISHED:
            apply(connection, [Change(row.id, row.turn, {**arrived(now), "location": row.destination})], now)
    elif sent.id == latest and row.state in ("staged", "unconfirmed", "awaiting_receipt"):
        state = "pending" if isinstance(outcome, Refused) else "unconfirmed"
        apply(connection, [Change(row.id, row.turn, failed(row, state, outcome.problem, settings, now))], now)
