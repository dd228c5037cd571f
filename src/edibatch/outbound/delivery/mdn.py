"""Takes what AS2 partners post to `serve`."""

from __future__ import annotations

from collections.abc import Mapping
from datetime import datetime
from pathlib import Path

from edibatch.core import limits
from edibatch.core.problems import InputError, Problem
from edibatch.ledger import Ledger
from edibatch.ledger.deliveries.receipts import find_request, record_receipt
from edibatch.transports import PortSettings
from edibatch.transports.as2 import As2PortSettings
from edibatch.transports.protocol import Failure, Receipt


def receive_mdn(
    ledger: Ledger,
    root: Path,
    ports: Mapping[str, PortSettings],
    headers: Mapping[str, str],
    body: bytes,
    now: datetime,
) -> None:
    """Records an asynchronous MDN, which may come any number of times.

    Anyone may call this, so nothing is stored without the partner's signature. The one InputError for everything else
    does not tell a stranger which messages exist.
    """
    refusal = InputError(Problem("receipt-refused", "this is not a signed MDN for a message that was sent"))
    as2_ports = {name: port for name, port in ports.items() if isinstance(port, As2PortSettings)}
    if len(body) > limits.RESPONSE_BYTES or not as2_ports:
        raise refusal
    from edibatch.transports.as2.keys import partner_certificates
    from edibatch.transports.as2.mdn import read_mdn

    try:
        mdn = read_mdn(headers, body)
        with ledger.read() as connection:
            sent = find_request(connection, mdn.message_id)
        if sent is None or sent.port not in as2_ports:
            raise refusal
        mdn.authenticate(partner_certificates(as2_ports[sent.port].as2, root), required=True)
    except Failure:
        raise refusal from None
    outcome: Receipt | Failure
    try:
        outcome = mdn.accept(sent.message_id, sent.digest, signed=True)
    except Failure as failure:
        outcome = failure
    with ledger.write() as connection:
        record_receipt(connection, sent, as2_ports[sent.port], outcome, now)
