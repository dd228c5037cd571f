"""What the webhook has been told, or is still to be told."""

from __future__ import annotations

import json
from collections.abc import Collection, Iterable, Mapping, Sequence
from dataclasses import dataclass, field
from datetime import datetime
from typing import Any

from sqlalchemy import Connection, insert, select, update

from edibatch.ledger.sql import AnyRow, among
from edibatch.ledger.tables import alarms


@dataclass(frozen=True, slots=True)
class Alarm:
    """It leaves the building, so it must hold no values from a document."""

    kind: str
    key: str
    summary: str
    details: Mapping[str, Any] = field(default_factory=dict)


def unknown(connection: Connection, raised: Iterable[Alarm]) -> list[Alarm]:
    """Those that have not been recorded, each once."""
    new = {(alarm.kind, alarm.key): alarm for alarm in raised}
    for kind in {kind for kind, _ in new}:
        keys = among(alarms.c.key, [key for of_kind, key in new if of_kind == kind])
        for key in connection.scalars(select(alarms.c.key).where(alarms.c.kind == kind, keys)):
            del new[kind, key]
    return list(new.values())


def record(connection: Connection, raised: Iterable[Alarm], now: datetime) -> None:
    rows = [
        {"kind": alarm.kind, "key": alarm.key, "summary": alarm.summary, "details": _plain(alarm), "raised_at": now}
        for alarm in unknown(connection, raised)
    ]
    if rows:
        connection.execute(insert(alarms), rows)


def unreported(connection: Connection, most: int) -> Sequence[AnyRow]:
    return connection.execute(
        select(alarms).where(alarms.c.reported_at.is_(None)).order_by(alarms.c.id).limit(most)
    ).all()


def record_attempt(connection: Connection, ids: Collection[int], now: datetime, **values: Any) -> None:
    connection.execute(update(alarms).where(among(alarms.c.id, ids)).values(attempted_at=now, **values))


def _plain(alarm: Alarm) -> Any:
    return json.loads(json.dumps(dict(alarm.details), default=str))
