"""What the ledger says of deliveries, for `status`, `trace` and the console."""

from __future__ import annotations

from collections.abc import Collection
from dataclasses import dataclass
from datetime import datetime
from typing import Any

from sqlalchemy import ColumnElement, Connection, Row, case, func, select

from edibatch.core.problems import Problem, UsageError
from edibatch.ledger.deliveries.repairs import settlement
from edibatch.ledger.deliveries.states import AWAITING, FINISHED, QUEUED, shown_problem, stored_problem
from edibatch.ledger.sql import among
from edibatch.ledger.tables import deliveries, events, partners, receipts
from edibatch.transports.protocol import NAME_TAKEN

_SETTLED_BY = select(events.c.actor).where(events.c.copy_id.is_(None), events.c.action == "settle")
_SEVERITY = {"pending": 0, "awaiting_receipt": 1, "failing": 2, "held": 3, "in_doubt": 4}


@dataclass(frozen=True, slots=True)
class Undelivered:
    """A partner's deliveries that wait at one port. The fields after `count` are those of the first."""

    partner: str
    port: str
    count: int
    delivery_id: int
    interchange_id: int | None
    """None for a file of rows."""
    name: str
    state: str
    """pending, failing, held, in_doubt or awaiting_receipt."""
    attempts: int
    """Those that failed."""
    next_attempt: datetime | None
    problem: Problem | None


@dataclass(frozen=True, slots=True)
class KeptReceipt:
    received_at: datetime
    message_id: str
    disposition: str
    signed: bool
    content: bytes


@dataclass(frozen=True, slots=True)
class Delivery:
    id: int
    port: str
    name: str
    state: str
    """As for Undelivered, or delivered or dropped."""
    again: bool
    attempts: int
    next_attempt: datetime | None
    problem: Problem | None
    delivered_at: datetime | None
    location: str | None
    receipts: tuple[KeptReceipt, ...]
    sending: bool
    """A worker is handing it to the partner now, so `problem` is that of an earlier attempt."""
    attempted_at: datetime | None
    settled_by: str | None
    """On whose word it is taken as delivered, if the port did not say so."""


def undelivered(connection: Connection) -> list[Undelivered]:
    """For each partner and port, an entry for those that queue and one for those that await receipts.

    Each delivery in doubt has an entry of its own, since it is settled by its id.
    """
    queue = (deliveries.c.partner_id, deliveries.c.port)
    doubted = case((deliveries.c.state == "in_doubt", deliveries.c.id))
    found: list[Undelivered] = []
    for waiting in (QUEUED, AWAITING):
        counts = select(func.min(deliveries.c.id).label("first"), func.count().label("waiting")).where(waiting)
        queues = counts.group_by(*queue, doubted).subquery()
        query = (
            select(deliveries, queues.c.waiting, partners.c.name.label("partner"))
            .join(queues, queues.c.first == deliveries.c.id)
            .join(partners, partners.c.id == deliveries.c.partner_id)
        )
        found += map(_undelivered, connection.execute(query))
    return sorted(found, key=lambda entry: (entry.partner, entry.port, entry.delivery_id))


def history(connection: Connection, interchange_id: int) -> list[Delivery]:
    """The deliveries of an interchange, oldest first."""
    return matching_deliveries(connection, deliveries.c.interchange_id == interchange_id)


def with_id(connection: Connection, delivery_id: int) -> Delivery:
    if not (found := matching_deliveries(connection, deliveries.c.id == delivery_id)):
        raise UsageError(Problem("not-found", f"there is no delivery {delivery_id}"))
    return found[0]


def matching_deliveries(connection: Connection, condition: ColumnElement[bool]) -> list[Delivery]:
    query = select(deliveries).where(condition).order_by(deliveries.c.id)
    return [
        Delivery(
            id=row.id,
            port=row.port,
            name=row.name,
            state=shown_state(row),
            again=row.again,
            attempts=row.failures,
            next_attempt=row.next_attempt_at,
            problem=stored_problem(row),
            delivered_at=row.delivered_at,
            location=row.location,
            receipts=_receipts(connection, row.id),
            sending=row.state == "staged",
            attempted_at=row.attempted_at,
            settled_by=connection.scalar(_SETTLED_BY.where(events.c.detail == settlement(row.id, arrived=True))),
        )
        for row in connection.execute(query).all()
    ]


def unfinished_states(connection: Connection, interchange_ids: Collection[int]) -> dict[int, str]:
    """For each of these interchanges that has an unfinished delivery, the state that most needs a person."""
    theirs = among(deliveries.c.interchange_id, interchange_ids)
    rows = connection.execute(select(deliveries).where(theirs, deliveries.c.state.not_in(FINISHED))).all()
    return {row.interchange_id: shown_state(row) for row in sorted(rows, key=lambda row: _SEVERITY[shown_state(row)])}


def shown_state(row: Row[Any]) -> str:
    """A delivery's state as users see it. The ledger's `staged` and `unconfirmed` show as pending, failing or held."""
    if row.state not in ("pending", "staged", "unconfirmed"):
        return str(row.state)
    if not row.problem:
        return "pending"
    return "held" if row.problem["code"] == NAME_TAKEN else "failing"


def _undelivered(row: Row[Any]) -> Undelivered:
    return Undelivered(
        partner=row.partner,
        port=row.port,
        count=row.waiting,
        delivery_id=row.id,
        interchange_id=row.interchange_id or None,
        name=row.name,
        state=shown_state(row),
        attempts=row.failures,
        next_attempt=row.next_attempt_at,
        problem=shown_problem(row),
    )


def _receipts(connection: Connection, delivery_id: int) -> tuple[KeptReceipt, ...]:
    rows = connection.execute(select(receipts).where(receipts.c.delivery_id == delivery_id).order_by(receipts.c.id))
    return tuple(KeptReceipt(r.received_at, r.message_id, r.disposition, r.signed, r.content) for r in rows)
