"""The row ports, and our acknowledgments, that `stop` or a restore has paused."""

from __future__ import annotations

from collections.abc import Collection

from sqlalchemy import Connection, delete, exists, select

from edibatch.ledger.received_tables import holds
from edibatch.ledger.sql import add

ACKNOWLEDGMENTS = "acknowledgments"
"""The name by which `stop` and `start` know them."""


def held(connection: Connection) -> set[str]:
    return set(connection.scalars(select(holds.c.name)))


def hold(connection: Connection, names: Collection[str], *, by_restore: bool = False) -> None:
    if by_restore:
        lift(connection, names)
    for name in sorted(set(names) - held(connection)):
        add(connection, holds, name=name, by_restore=by_restore)


def rows_may_have_gone(connection: Connection) -> bool:
    """Whether a port is still held by a restore. The lost ledger may have delivered the rows that wait for it."""
    return bool(connection.scalar(select(exists().where(holds.c.by_restore, holds.c.name != ACKNOWLEDGMENTS))))


def follow_renames(connection: Connection, ports: Collection[str], new_row_ports: Collection[str]) -> None:
    """A held port that has gone may be back under another name, so new ports that carry rows take over its hold."""
    if new_row_ports and (gone := held(connection) - {ACKNOWLEDGMENTS, *ports}):
        hold(connection, new_row_ports, by_restore=rows_may_have_gone(connection))
        lift(connection, gone)


def lift(connection: Connection, names: Collection[str]) -> None:
    connection.execute(delete(holds).where(holds.c.name.in_(names)))
