"""Records a receipt that the partner posts some time after the request that it answers."""

from __future__ import annotations

from collections.abc import Callable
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
    connection: Connection, sent: AnyRow, settings: PortSettings, judge: Callable[[bool], Receipt], now: datetime
) -> None:
    """Finishes the delivery on a good receipt. A failure counts only if it answers the delivery's latest request.

    `judge` is told whether the request was replayed, and returns a good receipt or raises Failure.
    """
    row = connection.execute(select(deliveries).where(deliveries.c.id == sent.delivery_id)).one()
    is_latest = sent.id == connection.scalar(select(func.max(requests.c.id)).where(requests.c.delivery_id == row.id))
    try:
        receipt = judge(is_latest and row.replayed)
    except Failure as failure:
        if failure.receipt:
            keep_receipt(connection, row.id, failure.receipt, now)
        if is_latest and row.state in ("staged", "unconfirmed", "awaiting_receipt"):
            state = "pending" if isinstance(failure, Refused) else "in_doubt"
            apply(connection, [Change(row.id, row.version, failed(row, state, failure.problem, settings, now))], now)
        return
    keep_receipt(connection, row.id, receipt, now)
    if row.state not in FINISHED:
        apply(connection, [Change(row.id, row.version, {**arrived(now), "location": row.destination})], now)
