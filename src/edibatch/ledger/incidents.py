"""Incidents: whatever keeps documents from moving and shows in no document's or delivery's own state.

An incident has a subject, which is a kind and a name, such as the inbox `erp`. Whoever works on that subject reports
what is wrong with it after each attempt. The first report raises the incident, further ones with the same code change
only its wording, and an empty one clears it. A dismissed incident stays hidden until it has been cleared.
"""

from __future__ import annotations

from collections.abc import Collection, Sequence
from dataclasses import dataclass, replace
from datetime import datetime

from sqlalchemy import Connection, bindparam, delete, select, update

from edibatch.core.problems import Problem
from edibatch.ledger.ledger import Ledger
from edibatch.ledger.service_tables import incidents
from edibatch.ledger.sql import AnyRow, add, among

PROBLEMS_KEPT = 10
MAP = "map"
"""The kind of incident of a map whose sources cannot be read."""
ROWS = "rows of map"
"""The kind of incident of a map that has rows which are in no document."""

_OF_SUBJECT = select(incidents).where(incidents.c.kind == bindparam("kind"), incidents.c.name == bindparam("name"))
_NAMES = select(incidents.c.name).where(incidents.c.kind == bindparam("kind"))
_OPEN = select(incidents).where(incidents.c.dismissed_at.is_(None)).order_by(incidents.c.id)


@dataclass(frozen=True, slots=True)
class Incident:
    id: int
    """No other incident has it, not even a later one with the same subject."""
    kind: str
    name: str
    """Empty where there is only one of the kind, as for the clock. It goes to the log and the webhook."""
    problems: tuple[Problem, ...]
    raised_at: datetime

    @property
    def subject(self) -> str:
        return f"{self.kind} {self.name}" if self.name else f"the {self.kind}"

    def described(self) -> list[Problem]:
        """Its problems, each saying which incident it is of."""
        return [replace(each, message=f"incident {self.id}, {self.subject}: {each.message}") for each in self.problems]


def report(ledger: Ledger, kind: str, name: str, problems: Sequence[Problem], now: datetime) -> None:
    """Records what is wrong with a subject now. It writes only if that has changed, so it suits every poll."""
    with ledger.read() as connection:
        row = connection.execute(_OF_SUBJECT, {"kind": kind, "name": name}).first()
    if (row.problems if row else []) != _stored(problems):
        with ledger.write() as connection:
            record(connection, kind, name, problems, now)


def record(
    connection: Connection, kind: str, name: str, problems: Sequence[Problem], now: datetime, *, dismissed: bool = False
) -> None:
    """As `report`, within the caller's write transaction. `dismissed` applies if this raises the incident."""
    row = connection.execute(_OF_SUBJECT, {"kind": kind, "name": name}).first()
    if row and problems and row.problems[0]["code"] == problems[0].code:
        connection.execute(update(incidents).where(incidents.c.id == row.id).values(problems=_stored(problems)))
        return
    if row:
        connection.execute(delete(incidents).where(incidents.c.id == row.id))
    if problems:
        times = {"raised_at": now, "dismissed_at": now if dismissed else None}
        add(connection, incidents, kind=kind, name=name, problems=_stored(problems), **times)


def problems_of(connection: Connection, kind: str, name: str) -> Sequence[Problem]:
    """Those of a subject's incident, dismissed or not."""
    row = connection.execute(_OF_SUBJECT, {"kind": kind, "name": name}).first()
    return _incident(row).problems if row else ()


def open_names(connection: Connection, kind: str) -> set[str]:
    """The subjects of one kind whose incident nobody has dismissed."""
    return set(connection.scalars(_NAMES.where(incidents.c.dismissed_at.is_(None)), {"kind": kind}))


def names(connection: Connection, kind: str) -> set[str]:
    """The subjects of one kind that have an incident, dismissed or not."""
    return set(connection.scalars(_NAMES, {"kind": kind}))


def clear(connection: Connection, kind: str, cured: Collection[str]) -> None:
    connection.execute(delete(incidents).where(incidents.c.kind == kind, among(incidents.c.name, cured)))


def open_incidents(connection: Connection) -> list[Incident]:
    """Those that nobody has dismissed, oldest first."""
    return [_incident(row) for row in connection.execute(_OPEN)]


def dismissed_incidents(connection: Connection, kind: str) -> list[Incident]:
    query = select(incidents).where(incidents.c.kind == kind, incidents.c.dismissed_at.is_not(None))
    return [_incident(row) for row in connection.execute(query.order_by(incidents.c.id))]


def dismiss(connection: Connection, ids: Collection[int], now: datetime) -> None:
    connection.execute(update(incidents).where(among(incidents.c.id, ids)).values(dismissed_at=now))


def _stored(problems: Sequence[Problem]) -> list[dict[str, object]]:
    return [each.as_dict() for each in list(dict.fromkeys(problems))[:PROBLEMS_KEPT]]


def _incident(row: AnyRow) -> Incident:
    return Incident(row.id, row.kind, row.name, tuple(Problem(**each) for each in row.problems), row.raised_at)
