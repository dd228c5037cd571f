"""Carries unfinished deliveries over a change of configuration, so that none is stranded and none goes twice."""

from __future__ import annotations

from collections.abc import Callable, Iterator, Mapping, Sequence
from datetime import datetime
from typing import Any

from sqlalchemy import Connection, Row

from edibatch.ledger.deliveries.states import FINISHED, Change, apply, unfinished
from edibatch.transports import PortSettings
from edibatch.transports.protocol import NAME_TAKEN, in_doubt


def reassign(
    connection: Connection,
    ports_for: Callable[[Row[Any]], Mapping[str, str]],
    ports: Mapping[str, PortSettings],
    now: datetime,
) -> None:
    """`ports_for` gives, for a row of `interchanges`, the file name at each port that would get it if sealed now.

    A port that is merely new gets nothing that was sealed before it came.
    """
    changes: list[Change] = []
    for sealed, rows in unfinished(connection):
        changes += _changes(rows, ports_for(sealed), ports)
    apply(connection, changes, now)


def _changes(rows: Sequence[Row[Any]], names: Mapping[str, str], ports: Mapping[str, PortSettings]) -> Iterator[Change]:
    """For the deliveries of one interchange."""
    successors = {row.port: row.port for row in rows if row.port in names}
    free = [port for port in names if port not in successors]
    # A port that goes where a vanished one went is that port, renamed.
    for row in rows:
        same_place = [port for port in free if ports[port].destination == row.destination]
        if row.port not in successors and same_place:
            successors[row.port] = same_place[0]
            free.remove(same_place[0])
    waiting = [row for row in rows if row.state not in FINISHED]
    # If a port that has delivered has vanished too, a free port could be that one under another name and address.
    unsure = {row.port for row in rows} - set(successors) - {row.port for row in waiting}
    for row in waiting:
        values: dict[str, Any] = {}
        if row.port not in successors and free:
            successors[row.port] = free.pop(0)
            if unsure and row.state == "pending":
                cause = f"port {successors[row.port]} may be the former {min(unsure)}, which has delivered it"
                values = {"state": "in_doubt", "problem": in_doubt(cause).problem.as_dict()}
        if port := successors.get(row.port):
            values |= _moved(row, port, names[port])
        elif successors:
            # Every port that should have the interchange has a delivery of its own.
            values = {"state": "dropped", "problem": None, "next_attempt_at": None, "attempt": None}
        if values:
            yield Change(row.id, row.turn, values)
    for row in rows:
        if row.state in FINISHED and successors.get(row.port, row.port) != row.port:
            yield Change(row.id, row.turn, {"port": successors[row.port]})


def _moved(row: Row[Any], port: str, name: str) -> dict[str, Any]:
    values: dict[str, Any] = {} if port == row.port else {"port": port}
    unseen = row.state == "pending" or (row.state == "unconfirmed" and row.problem["code"] == NAME_TAKEN)
    if unseen and name != row.name:
        values["name"] = name
    return values
