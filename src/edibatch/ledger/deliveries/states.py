"""The states of a delivery, and the one way in which it moves between them.

pending           the partner has not seen it           -> staged
staged            a worker is publishing it, or died    -> delivered, or any of the three below, or back to pending
unconfirmed       an attempt ended without an answer    -> staged
awaiting_receipt  sent; the receipt will be posted      -> delivered, unconfirmed, pending, in_doubt
in_doubt          only a person can find out            -> delivered, pending
delivered
dropped           its port is gone, and another port has the interchange; or its rows are to be read again
"""

from __future__ import annotations

from collections.abc import Mapping, Sequence
from dataclasses import asdict, dataclass, field, replace
from datetime import datetime, timedelta
from itertools import groupby
from operator import attrgetter
from typing import Any

from sqlalchemy import Connection, Row, bindparam, exists, func, insert, select, text, union, update

from edibatch.core.problems import Problem
from edibatch.ledger import tables
from edibatch.ledger.received.documents import refuse_rows
from edibatch.ledger.received_tables import row_files
from edibatch.ledger.tables import NO_INTERCHANGE, deliveries, interchanges, partners, receipts, requests
from edibatch.transports import PortSettings
from edibatch.transports.protocol import Receipt, Request

FINISHED = ("delivered", "dropped")

_CLOCK_SKEW = timedelta(minutes=5)
"""How far apart the clocks of two workers may be."""

# As text, since a planner uses a partial index only for a condition that it can see.
QUEUED = text(tables.QUEUED)
AWAITING = text(tables.AWAITING)

_UPDATE = update(deliveries).where(deliveries.c.id == bindparam("delivery"))
_sibling = deliveries.alias("sibling")
_its_own = _sibling.c.interchange_id == interchanges.c.id
_MARK_INTERCHANGE = (
    update(interchanges)
    .where(
        interchanges.c.id
        == select(deliveries.c.interchange_id).where(deliveries.c.id == bindparam("delivery")).scalar_subquery(),
        interchanges.c.delivered_at.is_(None),
        ~exists().where(_its_own, *(_sibling.c.state != state for state in FINISHED)),
    )
    .values(delivered_at=select(func.max(_sibling.c.delivered_at)).where(_its_own).scalar_subquery())
)


@dataclass(frozen=True, slots=True)
class Change:
    """New values for a delivery, good only while it is still at the version at which it was read."""

    id: int
    version: int
    values: dict[str, Any] = field(default_factory=dict)
    request: Request | None = None
    receipt: Receipt | None = None
    refusals: Mapping[int, Problem] | None = None
    """By document id, the rows that a database would not take."""


def arrived(now: datetime) -> dict[str, Any]:
    """The values of a delivery that the partner has."""
    return {"state": "delivered", "delivered_at": now, "attempt": None, "problem": None, "next_attempt_at": None}


def failed(row: Row[Any], state: str, problem: Problem, settings: PortSettings, now: datetime) -> dict[str, Any]:
    """The values of a delivery after a failed attempt, with the time of its next."""
    wait = backoff(row.failures + 1, settings.retry_after, settings.retry_max)
    values = {
        "state": state,
        "failures": row.failures + 1,
        "problem": problem.as_dict(),
        "attempted_at": now,
        "next_attempt_at": None if state == "in_doubt" else now + wait,
    }
    return {**values, "attempt": None} if state == "pending" else values


def partner_name(connection: Connection, delivery: Row[Any]) -> str:
    return str(connection.execute(select(partners.c.name).where(partners.c.id == delivery.partner_id)).scalar_one())


def unfinished(connection: Connection) -> list[tuple[Row[Any], list[Row[Any]]]]:
    """Each interchange and file of rows that has a delivery still to finish, with all that were not dropped."""
    found = []
    for link, table in ((deliveries.c.interchange_id, interchanges.c), (deliveries.c.row_file_id, row_files.c)):
        ids = union(*(select(link).where(waiting, link != NO_INTERCHANGE) for waiting in (QUEUED, AWAITING)))
        columns = (column for column in table if column.name != "content")
        sealed = {row.id: row for row in connection.execute(select(*columns).where(table.id.in_(ids)))}
        query = select(deliveries).where(link.in_(ids), deliveries.c.state != "dropped").order_by(link, deliveries.c.id)
        grouped = groupby(connection.execute(query).all(), attrgetter(link.name))
        found += [(sealed[id_], list(rows)) for id_, rows in grouped]
    return found


def apply(connection: Connection, changes: Sequence[Change], now: datetime) -> None:
    """Writes the changes. The caller has seen, in this transaction, that each is still at its version."""
    alike: dict[tuple[str, ...], list[dict[str, Any]]] = {}
    for change in changes:
        row = {**change.values, "delivery": change.id, "version": change.version + 1}
        alike.setdefault(tuple(row), []).append(row)
        if change.request:
            connection.execute(update(requests).where(requests.c.delivery_id == change.id).values(body=None))
            connection.execute(insert(requests), {"delivery_id": change.id, **asdict(change.request)})
        if change.receipt:
            keep_receipt(connection, change.id, change.receipt, now)
        if change.refusals:
            port = connection.execute(select(deliveries.c.port).where(deliveries.c.id == change.id)).scalar_one()
            refuse_rows(connection, port, change.refusals)
    for rows in alike.values():
        connection.execute(_UPDATE, rows)
    if finished := [{"delivery": change.id} for change in changes if change.values.get("state") in FINISHED]:
        connection.execute(_MARK_INTERCHANGE, finished)


def keep_receipt(connection: Connection, delivery_id: int, receipt: Receipt, now: datetime) -> None:
    """Stores a receipt, unless the delivery already has one that says the same."""
    same = exists().where(
        receipts.c.delivery_id == delivery_id,
        receipts.c.message_id == receipt.message_id,
        receipts.c.disposition == receipt.disposition,
    )
    if not connection.scalar(select(same)):
        connection.execute(insert(receipts), {"delivery_id": delivery_id, "received_at": now, **asdict(receipt)})


def backoff(failures: int, first: timedelta, longest: timedelta) -> timedelta:
    return min(first * (1 << min(failures - 1, 20)), longest)


def is_due(row: Row[Any], now: datetime) -> bool:
    """Whether its next attempt is due. A clock that was set back does not lengthen the wait."""
    return row.next_attempt_at is None or not row.attempted_at - _CLOCK_SKEW <= now < row.next_attempt_at


def stored_problem(row: Row[Any]) -> Problem | None:
    return Problem(**row.problem) if row.problem else None


def shown_problem(row: Row[Any]) -> Problem | None:
    """The stored problem, saying which delivery has it."""
    if problem := stored_problem(row):
        return replace(problem, message=f"port {row.port}, delivery {row.id} ({row.name}): {problem.message}")
    return None
