"""Carries unfinished deliveries over a change of configuration. None is dropped, and none goes twice."""

from __future__ import annotations

from collections.abc import Callable, Collection, Iterator, Mapping, Sequence
from datetime import datetime
from typing import Any

from sqlalchemy import Connection, Row

from edibatch.core.problems import Problem
from edibatch.ledger.deliveries.states import FINISHED, Change, apply, unfinished
from edibatch.transports import PortSettings
from edibatch.transports.protocol import NAME_TAKEN

PORT_MISSING = "port-missing"


def reassign(
    connection: Connection,
    ports_for: Callable[[Row[Any]], Mapping[str, str]],
    ports: Mapping[str, PortSettings],
    same_place: Mapping[str, Collection[str]],
    settled: int | None,
    now: datetime,
) -> None:
    """Brings each unfinished delivery under these ports. One that has no port waits, with a problem that says so.

    `ports_for` gives, for an interchange or a file of rows, the file name at each port that would get it if sealed now.
    `same_place` gives, for a former port, today's ports that lead where it led. `settled` is a delivery that a person
    has just said to send afresh. A port that is merely new gets nothing that was sealed before it came.
    """
    changes: list[Change] = []
    for sealed, rows in unfinished(connection):
        names = ports_for(sealed)
        changes += _changes(rows, names, ports, _successors(rows, names, ports, same_place, settled))
    apply(connection, changes, now)


def _successors(
    rows: Sequence[Row[Any]],
    names: Mapping[str, str],
    ports: Mapping[str, PortSettings],
    same_place: Mapping[str, Collection[str]],
    settled: int | None,
) -> dict[str, str]:
    """By the port of each of one interchange's deliveries, the port that has its place now, if any has."""
    found = {row.port: row.port for row in rows if row.port in names}
    free = [port for port in names if port not in found]
    for row in rows:
        alike = same_place.get(row.port, ())
        renamed = [port for port in free if port in alike or ports[port].destination == row.destination]
        if row.port not in found and renamed:
            found[row.port] = renamed[0]
            free.remove(renamed[0])
    # If a port that has delivered has gone, a free port could be that one under another name and address.
    is_clear = all(row.port in found or row.port in ports for row in rows if row.state in FINISHED)
    for row in rows:
        if row.port in found or row.state in FINISHED:
            continue
        # Without `names` its batch has gone, and there is no filter to ask. A person may resend through any port.
        if row.port in ports and (not names or not _is_unseen(row) or (row.again and not row.destination)):
            found[row.port] = row.port
        elif free and (row.id == settled or (row.port in ports and is_clear)):
            found[row.port] = free.pop(0)
    return found


def _changes(
    rows: Sequence[Row[Any]], names: Mapping[str, str], ports: Collection[str], successors: Mapping[str, str]
) -> Iterator[Change]:
    for row in rows:
        values: dict[str, Any] = {}
        port = successors.get(row.port)
        if port and port != row.port:
            values["port"] = port
        if row.state not in FINISHED:
            values |= _resumed(row, names.get(port, row.name)) if port else _held(row, ports)
        if values:
            yield Change(row.id, row.version, values)


def _resumed(row: Row[Any], name: str) -> dict[str, Any]:
    """The new values of a delivery that has a port: its name there, and no `port-missing`."""
    values: dict[str, Any] = {"name": name} if _is_unseen(row) and name != row.name else {}
    if _code(row) == PORT_MISSING:
        values |= {"state": "pending" if row.state == "in_doubt" else row.state, "problem": None}
    return values


def _held(row: Row[Any], ports: Collection[str]) -> dict[str, Any]:
    """The new values of a delivery that no port takes. If its port is still there, the state `in_doubt` stops it."""
    if row.state == "in_doubt":
        return {}
    cause = "its port's filter no longer takes it" if row.port in ports else "its port is no longer configured"
    remedy = (
        f"Put the port back, or `edibatch settle {row.id} --lost` to send it by a new port that takes it. "
        f"If it is not needed, or has gone by `resend --port`, `edibatch settle {row.id} --arrived`."
    )
    values = {"problem": Problem(PORT_MISSING, cause, remedy).as_dict(), "next_attempt_at": None}
    return {**values, "state": "in_doubt"} if row.port in ports else values


def _is_unseen(row: Row[Any]) -> bool:
    """Whether the partner cannot have seen anything of it."""
    codes = {"unconfirmed": NAME_TAKEN, "in_doubt": PORT_MISSING}
    return bool(row.state == "pending" or (row.state in codes and _code(row) == codes[row.state]))


def _code(row: Row[Any]) -> str | None:
    return str(row.problem["code"]) if row.problem else None
