"""What deferred documents are waiting for."""

from __future__ import annotations

from dataclasses import dataclass
from datetime import datetime, timedelta

from sqlalchemy import ColumnElement, Connection, func, select

from edibatch.config import Configuration
from edibatch.core.json_output import counted
from edibatch.core.problems import Problem
from edibatch.data.mapping import Map
from edibatch.ledger.copies import State, in_state
from edibatch.ledger.deferral import (
    FROM_SOURCES,
    MADE_AT,
    has_predecessor,
    maps_with_deferred_copies,
    of_map,
    unreadable_maps,
)
from edibatch.ledger.sql import AnyRow
from edibatch.ledger.tables import copies, queues

LONGEST_WAIT = timedelta(days=1)
"""A document that has waited for another for this long needs attention."""


@dataclass(frozen=True, slots=True)
class Deferred:
    """One batch's documents of one map that wait for the same kind of thing. The oldest stands for them."""

    batch_id: int
    map: str
    documents: int
    key: str
    since: datetime
    waits_for: str


def deferred(
    connection: Connection, configuration: Configuration, now: datetime, *only: ColumnElement[bool]
) -> list[Deferred]:
    """What the deferred copies wait for, or those of them that meet the conditions in `only`."""
    found, unreadable = [], unreadable_maps(connection, configuration)
    for name in sorted(maps_with_deferred_copies(connection) & configuration.maps.keys()):
        each = configuration.maps[name]
        others = list(only)
        if name in unreadable:
            reason = f"the sources of map {name} to be read, or its incident to be dismissed"
            for batch_id, documents, first in _by_batch(connection, each, FROM_SOURCES, *only):
                found.append(Deferred(batch_id, name, documents, first.key, first.received_at, reason))
            others.append(~FROM_SOURCES)
        if after := each.sending.after:
            found += _lacking_predecessors(connection, each, *others)
            others.append(has_predecessor(after))
        for batch_id, documents, first in _by_batch(connection, each, *others):
            until = (first.made_at + (each.sending.hold_for or timedelta())).astimezone(configuration.zone())
            reason = f"{name} {first.key} to stay unchanged until {until:%Y-%m-%d %H:%M}"
            reason = reason if until > now else "the next pass"
            found.append(Deferred(batch_id, name, documents, first.key, first.received_at, reason))
    return found


def awaited_by(connection: Connection, configuration: Configuration, now: datetime, copy_id: int) -> str | None:
    """What one copy waits for before it joins its batch. None if it is not deferred."""
    found = deferred(connection, configuration, now, copies.c.id == copy_id)
    return found[0].waits_for if found else None


def long_deferred(connection: Connection, configuration: Configuration, now: datetime) -> list[Deferred]:
    """The deferred copies that have waited too long for the document that their `after` names."""
    is_old = copies.c.received_at <= now - LONGEST_WAIT
    return [late for each in configuration.maps.values() for late in _lacking_predecessors(connection, each, is_old)]


def overdue_predecessors(connection: Connection, configuration: Configuration, now: datetime) -> list[Problem]:
    problems = []
    for late in long_deferred(connection, configuration, now):
        others = (
            f" ({counted(late.documents - 1, 'other waits', 'others wait')} likewise)" if late.documents > 1 else ""
        )
        message = f"{late.map} {late.key} has waited more than a day for {late.waits_for}{others}"
        remedy = "Send that document, or record it with `edibatch run --baseline MAP`. Or `edibatch discard KEY`."
        problems.append(Problem("waiting-too-long", message, remedy))
    return problems


def _lacking_predecessors(connection: Connection, each: Map, *conditions: ColumnElement[bool]) -> list[Deferred]:
    if (after := each.sending.after) is None:
        return []
    found = []
    for batch_id, documents, first in _by_batch(connection, each, ~has_predecessor(after), *conditions):
        reason = (
            f"{after.map} {first.after_key} to be {after.state}" if first.after_key else "its rows to be given again"
        )
        found.append(Deferred(batch_id, each.name, documents, first.key, first.received_at, reason))
    return found


def _by_batch(connection: Connection, each: Map, *conditions: ColumnElement[bool]) -> list[tuple[int, int, AnyRow]]:
    """For each batch that has such deferred copies: its id, their number, and the first of them."""
    counts = (
        select(queues.c.batch_id, func.count(), func.min(copies.c.id))
        .join_from(copies, queues, queues.c.id == copies.c.queue_id)
        .where(in_state(State.DEFERRED), of_map(each.name), *conditions)
        .group_by(queues.c.batch_id)
    )
    first = select(copies.c.key, copies.c.after_key, copies.c.received_at, MADE_AT.label("made_at"))
    return [
        (batch_id, documents, connection.execute(first.where(copies.c.id == first_id)).one())
        for batch_id, documents, first_id in connection.execute(counts).all()
    ]
