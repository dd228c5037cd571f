"""AS2 receipts that partners post after the delivery."""

from __future__ import annotations

from collections.abc import Mapping

from edibatch.commands.context import Context
from edibatch.outbound import delivery


def receive_receipt(context: Context, headers: Mapping[str, str], body: bytes) -> None:
    ports = context.runtime.configuration().settings.ports
    delivery.receive_receipt(context.runtime.ledger(), context.root, ports, headers, body, context.now())
