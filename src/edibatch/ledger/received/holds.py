"""The row ports, and our acknowledgments, that a restore has stopped."""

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


def lift(connection: Connection, names: Collection[str]) -> None:
    connection.execute(delete(holds).where(holds.c.name.in_(names)))
