"""Takes the asynchronous MDN that a partner posts for a message of ours."""

from __future__ import annotations

from collections.abc import Mapping
from datetime import datetime
from pathlib import Path

from edibatch.core.problems import InputError, Problem
from edibatch.ledger import Ledger
from edibatch.ledger.deliveries.receipts import find_request, record_receipt
from edibatch.transports import PortSettings
from edibatch.transports.as2 import As2PortSettings
from edibatch.transports.protocol import SETTLE_REMEDY, Failure, InDoubt, Receipt


def receive_mdn(
    ledger: Ledger,
    root: Path,
    ports: Mapping[str, PortSettings],
    headers: Mapping[str, str],
    body: bytes,
    now: datetime,
) -> None:
    """Records an asynchronous MDN, which may come any number of times.

    Anyone may call this, so only the partner's signature can finish a delivery or have it sent again. The one
    InputError for everything else does not tell a stranger which messages exist.
    """
    refusal = InputError(Problem("receipt-refused", "this is not a signed MDN for a message that was sent"))
    as2_ports = {name: port for name, port in ports.items() if isinstance(port, As2PortSettings)}
    if not as2_ports:
        raise refusal
    from edibatch.transports.as2.keys import partner_certificates
    from edibatch.transports.as2.mdn import read_mdn

    mdn = read_mdn(headers, body)
    if mdn is None:
        raise refusal
    with ledger.read() as connection:
        sent = find_request(connection, mdn.message_id)
    if sent is None or sent.port not in as2_ports:
        raise refusal
    port = as2_ports[sent.port]
    try:
        signed = mdn.is_signed_by(partner_certificates(port.as2, root))
    except Failure:
        raise refusal from None
    if mdn.is_positive and not signed:
        raise refusal

    def judge(replayed: bool) -> Receipt:
        if not signed:
            # A partner that does not know us cannot sign. If we replayed the message, its answer could be a
            # duplicate warning, which would pass for arrival.
            message = f"an MDN without the partner's signature says: {mdn.disposition}"
            raise InDoubt(Problem("receipt-signature", message, SETTLE_REMEDY))
        return mdn.judge(sent.digest, signed=True, signature_required=True, replayed=replayed)

    with ledger.write() as connection:
        record_receipt(connection, sent, port, judge, now)
