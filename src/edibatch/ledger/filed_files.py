"""The files that inboxes have lately moved to done/ or failed/, with their sizes, so that one that grows is noticed."""

from __future__ import annotations

from collections.abc import Collection, Sequence
from datetime import datetime, timedelta

from sqlalchemy import Connection, delete, insert, select

from edibatch.ledger.service_tables import filed_files as table
from edibatch.ledger.sql import among
from edibatch.transports.protocol import Filed

_WATCHED_FOR = timedelta(days=1)


def recent(connection: Connection, inbox: str, now: datetime, most: int) -> list[Filed]:
    """Newest first."""
    query = select(table.c.path, table.c.size).where(table.c.inbox == inbox, table.c.filed_at > now - _WATCHED_FOR)
    return [Filed(*row) for row in connection.execute(query.order_by(table.c.id.desc()).limit(most))]


def remember(connection: Connection, inbox: str, files: Sequence[Filed], now: datetime) -> None:
    forget(connection, inbox, [each.path for each in files])
    connection.execute(delete(table).where(table.c.filed_at <= now - _WATCHED_FOR))
    connection.execute(insert(table), [{"inbox": inbox, "filed_at": now, **each._asdict()} for each in files])


def forget(connection: Connection, inbox: str, paths: Collection[str]) -> None:
    connection.execute(delete(table).where(table.c.inbox == inbox, among(table.c.path, paths)))
