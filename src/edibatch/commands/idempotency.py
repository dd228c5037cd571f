"""Lets a request that has an Idempotency-Key act once, whichever worker it reaches and however often."""

from __future__ import annotations

from edibatch.commands.context import Context
from edibatch.ledger import idempotency_keys
from edibatch.ledger.idempotency_keys import EarlierRequest, KeptResponse, RequestKey

__all__ = ["EarlierRequest", "KeptResponse", "RequestKey", "claim", "finish", "forget"]


def claim(context: Context, key: RequestKey, digest: str) -> EarlierRequest | None:
    """Takes a key for this request and returns None, or returns the earlier request that has it."""
    ledger = context.runtime.ledger()
    with ledger.read() as connection:  # A repeat need not wait for the writer, which may be the first request.
        earlier = idempotency_keys.find(connection, key)
    if earlier and not earlier.has_expired(context.now()):
        return earlier
    with ledger.write() as connection:
        return idempotency_keys.claim(connection, key, digest, context.now())


def finish(context: Context, key: RequestKey, response: KeptResponse) -> None:
    with context.runtime.ledger().write() as connection:
        idempotency_keys.finish(connection, key, response)


def forget(context: Context, key: RequestKey) -> None:
    with context.runtime.ledger().write() as connection:
        idempotency_keys.forget(connection, key)
