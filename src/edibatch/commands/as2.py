"""What AS2 partners post: their messages, and the asynchronous MDNs for ours."""

from __future__ import annotations

from collections.abc import Mapping
from typing import TYPE_CHECKING

from edibatch.commands.context import Context
from edibatch.core.problems import ConfigError

if TYPE_CHECKING:
    from edibatch.runtime.as2.incoming_messages import Reply


def receive_mdn(context: Context, headers: Mapping[str, str], body: bytes) -> None:
    from edibatch.runtime.as2 import incoming_mdns

    ports = context.runtime.configuration().settings.ports
    incoming_mdns.receive_mdn(context.runtime.ledger(), context.root, ports, headers, body, context.now())


def receive_post(context: Context, headers: Mapping[str, str], body: bytes | None) -> Reply:
    """Takes a message, or an MDN, since many partners know one address for both. `body` is None if it is too large."""
    from edibatch.transports.as2 import AS2_EXTRA

    if missing := AS2_EXTRA.missing():
        raise ConfigError(*missing)
    from edibatch.runtime.as2.incoming_messages import Reply, receive_message
    from edibatch.transports.as2.mdn import read_mdn

    if body is not None and read_mdn(headers, body):
        receive_mdn(context, headers, body)
        return Reply()
    return receive_message(context.runtime, headers, body)
