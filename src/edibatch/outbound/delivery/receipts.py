"""Takes in an AS2 receipt that the partner posts after the message."""

from __future__ import annotations

from collections.abc import Mapping
from datetime import datetime
from pathlib import Path

from sqlalchemy import func, select

from edibatch.core import limits
from edibatch.core.problems import InputError, Problem
from edibatch.ledger import Ledger
from edibatch.ledger.sql import AnyRow
from edibatch.ledger.tables import deliveries, requests
from edibatch.outbound.delivery.states import FINISHED, Change, apply, arrived, failed, keep_receipt
from edibatch.transports import PortSettings
from edibatch.transports.protocol import Failure, Receipt, Refused


def receive_receipt(
    ledger: Ledger,
    root: Path,
    ports: Mapping[str, PortSettings],
    headers: Mapping[str, str],
    body: bytes,
    now: datetime,
) -> None:
    """Anyone may call this, so nothing is stored without the partner's signature. It may come any number of times.

    The one InputError for everything else does not tell a stranger which messages exist.
    """
    refusal = InputError(Problem("receipt-refused", "this is not a signed receipt for a message that was sent"))
    if len(body) > limits.RESPONSE_BYTES or not any(port.as2 for port in ports.values()):
        raise refusal
    from edibatch.transports.as2.keys import partner_certificates
    from edibatch.transports.as2.receipt import read_notification

    try:
        notification = read_notification(headers, body)
        sent = _sent(ledger, notification.message_id)
        settings = ports.get(sent.port) if sent else None
        if sent is None or settings is None or settings.as2 is None:
            raise refusal
        notification.authenticate(partner_certificates(settings.as2, root), required=True)
    except Failure:
        raise refusal from None
    try:
        _record(ledger, sent, settings, notification.accept(sent.message_id, sent.digest, signed=True), now)
    except Failure as failure:
        _record(ledger, sent, settings, failure, now)


def _sent(ledger: Ledger, message_id: str) -> AnyRow | None:
    query = (
        select(requests.c.id, requests.c.delivery_id, requests.c.message_id, requests.c.digest, deliveries.c.port)
        .join(deliveries, deliveries.c.id == requests.c.delivery_id)
        .where(requests.c.message_id == message_id)
    )
    with ledger.read() as connection:
        return connection.execute(query).first()


def _record(ledger: Ledger, sent: AnyRow, settings: PortSettings, outcome: Receipt | Failure, now: datetime) -> None:
    with ledger.write() as connection:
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
