"""Which folder a ledger is run from, so that a copy of the workspace cannot deliver its documents somewhere else.

Further workers may run from other folders, as long as their ports and inboxes are the same places.
"""

from __future__ import annotations

import os
import platform
from pathlib import Path

from sqlalchemy import Connection, delete, select

from edibatch.config import Configuration
from edibatch.config.environments import location
from edibatch.config.layers import FILE
from edibatch.core.problems import LedgerError, Problem
from edibatch.ledger.service_tables import checkouts
from edibatch.ledger.sql import AnyRow, add


def check(connection: Connection, configuration: Configuration) -> bool:
    """Refuses a second checkout. Returns whether the ledger's record of this one needs a `record`."""
    row, here = connection.execute(select(checkouts)).first(), _locations(configuration)
    if row is None or row.root == _root(configuration):
        return row is None or (row.host, row.locations) != (platform.node(), here)
    if _has_moved(row, configuration):
        return True
    known = set(row.locations.values())
    if elsewhere := [name for name, place in here.items() if place not in known]:
        name = elsewhere[0]
        there = f", not {row.locations[name]}" if name in row.locations else ", which that one does not use"
        message = (
            f"this is a second checkout of a ledger that is run from {row.root} on {row.host}: "
            f"here {name} is {here[name]}{there}"
        )
        remedy = (
            "To try things out, give this copy a ledger of its own with --env. To add a worker, give it the same "
            "folders. If the workspace has moved here for good, stop the other and run `edibatch adopt`."
        )
        raise LedgerError(Problem("second-checkout", message, remedy, FILE))
    return False


def record(connection: Connection, configuration: Configuration) -> None:
    """Makes this workspace the ledger's own."""
    connection.execute(delete(checkouts))
    add(connection, checkouts, host=platform.node(), root=_root(configuration), locations=_locations(configuration))


def renamed_ports(connection: Connection, configuration: Configuration) -> dict[str, list[str]]:
    """For each port that was last recorded, the ports that now lead to the place where it led."""
    before: dict[str, str] = connection.scalar(select(checkouts.c.locations)) or {}
    ports_at: dict[str, list[str]] = {}
    for name, port in configuration.settings.ports.items():
        ports_at.setdefault(location(configuration.root, port.to), []).append(name)
    return {
        name.removeprefix("port "): ports_at.get(place, [])
        for name, place in before.items()
        if name.startswith("port ")
    }


def _has_moved(row: AnyRow, configuration: Configuration) -> bool:
    """The ledger's file came along with the workspace, or the workspace is no longer where it was."""
    store = location(configuration.root, configuration.store)
    is_gone = row.host == platform.node() and not Path(row.root, FILE).exists()
    return is_gone or Path(store).is_relative_to(_root(configuration))


def _root(configuration: Configuration) -> str:
    return os.path.normcase(configuration.root.resolve())


def _locations(configuration: Configuration) -> dict[str, str]:
    root, settings = configuration.root, configuration.settings
    ports = {f"port {name}": location(root, port.to) for name, port in settings.ports.items()}
    return ports | {f"inbox {name}": location(root, inbox.folder) for name, inbox in settings.inboxes.items()}
