"""The columns that inbound maps have had as their `key`. A document's stored key is of those in force when it came."""

from __future__ import annotations

from collections.abc import Mapping
from datetime import datetime
from typing import NamedTuple

from sqlalchemy import Connection, select, update

from edibatch.data.extraction import InboundMap
from edibatch.ledger.received_tables import inbound_keys
from edibatch.ledger.sql import add


class KeyColumns(NamedTuple):
    map: str
    type: str
    columns: tuple[str, ...]
    """In small letters."""
    until: datetime | None = None
    """When they ceased to be the map's key."""

    @classmethod
    def of(cls, map: InboundMap) -> KeyColumns:
        return cls(map.name, map.base.kind.type, tuple(name.lower() for name in map.key))


def read_keys(connection: Connection) -> dict[int, KeyColumns]:
    rows = connection.execute(select(inbound_keys).order_by(inbound_keys.c.id))
    return {row.id: KeyColumns(row.map, row.type, tuple(row.names), row.until) for row in rows}


def record_keys(connection: Connection, maps: Mapping[str, InboundMap], now: datetime) -> None:
    todays = [KeyColumns.of(each) for each in maps.values() if each.key]
    known = read_keys(connection)
    for id_, key in known.items():
        if key.until is None and key not in todays:
            connection.execute(update(inbound_keys).where(inbound_keys.c.id == id_).values(until=now))
    for key in todays:
        if key not in known.values():
            add(connection, inbound_keys, map=key.map, type=key.type, names=key.columns)
