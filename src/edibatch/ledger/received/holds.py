"""The row ports, and our acknowledgments, that `stop` or a restore has paused."""

from __future__ import annotations

from collections.abc import Collection

from sqlalchemy import Connection, delete, select

from edibatch.ledger.received_tables import holds
from edibatch.ledger.sql import find_or_add

ACKNOWLEDGMENTS = "acknowledgments"
"""The name by which `stop` and `start` know them."""


def held(connection: Connection) -> set[str]:
    return set(connection.scalars(select(holds.c.name)))


def hold(connection: Connection, names: Collection[str]) -> None:
    for name in names:
        find_or_add(connection, holds, name=name)


def follow_renames(connection: Connection, ports: Collection[str], new_row_ports: Collection[str]) -> None:
    """A held port that has gone may be back under another name, so new ports that carry rows take over its hold."""
    if new_row_ports and (gone := held(connection) - {ACKNOWLEDGMENTS, *ports}):
        hold(connection, new_row_ports)
        lift(connection, gone)


def lift(connection: Connection, names: Collection[str]) -> None:
    connection.execute(delete(holds).where(holds.c.name.in_(names)))
