"""The requests that came with an Idempotency-Key, and their responses."""

from __future__ import annotations

from collections.abc import Mapping
from dataclasses import dataclass
from datetime import datetime, timedelta

from sqlalchemy import ColumnElement, Connection, delete, select, update

from edibatch.core import limits
from edibatch.ledger.access_tables import idempotency_keys as keys
from edibatch.ledger.contents import compress, decompress
from edibatch.ledger.sql import add

_LIFE = timedelta(days=limits.IDEMPOTENCY_KEY_DAYS)


@dataclass(frozen=True, slots=True)
class RequestKey:
    user_name: str
    key: str


@dataclass(frozen=True, slots=True)
class KeptResponse:
    status: int
    headers: Mapping[str, str]
    body: bytes


@dataclass(frozen=True, slots=True)
class EarlierRequest:
    digest: str
    started_at: datetime
    response: KeptResponse | None
    """None while it is being done, if it was cut short, or if a purge has cleared it."""

    def has_expired(self, now: datetime) -> bool:
        return self.started_at < now - _LIFE


def find(connection: Connection, key: RequestKey) -> EarlierRequest | None:
    row = connection.execute(select(keys).where(_is(key))).first()
    if row is None:
        return None
    response = None if row.status is None else KeptResponse(row.status, row.headers, decompress(row.body))
    return EarlierRequest(row.request_digest, row.started_at, response)


def claim(connection: Connection, key: RequestKey, digest: str, now: datetime) -> EarlierRequest | None:
    """Records that the request has started, unless an earlier one has its key. That one is returned."""
    connection.execute(delete(keys).where(keys.c.started_at < now - _LIFE))
    if earlier := find(connection, key):
        return earlier
    add(connection, keys, user_name=key.user_name, key=key.key, request_digest=digest, started_at=now)
    return None


def finish(connection: Connection, key: RequestKey, response: KeptResponse) -> None:
    values = {"status": response.status, "headers": dict(response.headers), "body": compress(response.body)}
    connection.execute(update(keys).where(_is(key)).values(values))


def forget(connection: Connection, key: RequestKey) -> None:
    connection.execute(delete(keys).where(_is(key)))


def clear_responses(connection: Connection, before: datetime) -> None:
    """A response can quote documents. The keys stay, so that those requests are still not done twice."""
    connection.execute(update(keys).where(keys.c.started_at < before).values(status=None, headers=None, body=None))


def _is(key: RequestKey) -> ColumnElement[bool]:
    return (keys.c.key == key.key) & (keys.c.user_name == key.user_name)
