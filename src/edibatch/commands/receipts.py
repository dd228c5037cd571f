"""AS2 receipts that partners post after the delivery."""

from __future__ import annotations

from collections.abc import Mapping

from edibatch.commands.context import Context
from edibatch.runtime.as2 import receive_mdn


def receive_receipt(context: Context, headers: Mapping[str, str], body: bytes) -> None:
    ports = context.runtime.configuration().settings.ports
    receive_mdn(context.runtime.ledger(), context.root, ports, headers, body, context.now())
