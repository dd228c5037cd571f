"""The AS2 messages that have been taken in, and their asynchronous MDNs until those are posted."""

from __future__ import annotations

from collections.abc import Mapping, Sequence
from datetime import datetime
from typing import NamedTuple

from sqlalchemy import Connection, exists, select, text, update

from edibatch.ledger.sql import AnyRow, add
from edibatch.ledger.transport_tables import as2_messages

_column = as2_messages.c


class MessageKey(NamedTuple):
    """A repeat has the same key. Another payload under a used Message-ID does not, so it is not lost."""

    sender: str
    digest: str
    message_id: str


class QueuedMdn(NamedTuple):
    url: str
    headers: Mapping[str, str]
    body: bytes


def find(connection: Connection, key: MessageKey) -> int | None:
    query = select(_column.id).filter_by(**key._asdict())
    return connection.execute(query).scalar()


def could_be_replayed_to(connection: Connection, key: MessageKey, url: str) -> bool:
    """Whether this payload has come before, while the sender has never yet named this address for its MDNs."""
    of_sender = _column.sender == key.sender
    came_before = exists().where(of_sender, _column.digest == key.digest)
    return bool(connection.scalar(select(came_before))) and not connection.scalar(
        select(exists().where(of_sender, _column.mdn_url == url))
    )


def record(connection: Connection, key: MessageKey, inbox: str, mdn: QueuedMdn | None, now: datetime) -> None:
    """Records the message unless it is a repeat, and queues its MDN either way."""
    message = find(connection, key) or add(connection, as2_messages, **key._asdict(), inbox=inbox, received_at=now)
    if mdn:
        queued = {"mdn_url": mdn.url, "mdn_headers": dict(mdn.headers), "mdn_body": mdn.body}
        _change(connection, message, **queued, failures=0, next_attempt_at=None)


def queued_mdns(connection: Connection, sender: str) -> Sequence[AnyRow]:
    """Oldest first."""
    query = select(as2_messages).where(text("mdn_body is not null"), _column.sender == sender).order_by(_column.id)
    return connection.execute(query).all()


def finish_mdn(connection: Connection, message: int) -> None:
    _change(connection, message, mdn_headers=None, mdn_body=None)


def postpone_mdn(connection: Connection, row: AnyRow, now: datetime, until: datetime) -> None:
    _change(connection, row.id, failures=row.failures + 1, attempted_at=now, next_attempt_at=until)


def _change(connection: Connection, message: int, **values: object) -> None:
    connection.execute(update(as2_messages).where(_column.id == message).values(**values))
