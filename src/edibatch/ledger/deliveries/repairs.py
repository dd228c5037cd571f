"""What a person can do to a delivery. Each runs in the caller's write transaction."""

from __future__ import annotations

from collections.abc import Collection
from datetime import datetime
from functools import cache

from sqlalchemy import Connection, Select, exists, select, update

from edibatch.core.problems import Problem, UsageError
from edibatch.ledger.deliveries.states import FINISHED, QUEUED, Change, apply
from edibatch.ledger.deliveries.states import arrived as arrival
from edibatch.ledger.events import record_event
from edibatch.ledger.sql import AnyRow, add, among
from edibatch.ledger.tables import acknowledgments, contents, deliveries, requests
from edibatch.transports.protocol import in_doubt


def settle(connection: Connection, delivery_id: int, arrived: bool, now: datetime) -> AnyRow:
    """Takes a person's word for whether the partner has it, and returns its row as it was.

    If not, it is sent afresh, ahead of those behind it.
    """
    row = connection.execute(select(deliveries).where(deliveries.c.id == delivery_id)).first()
    if row is None:
        raise UsageError(Problem("unknown-delivery", f"there is no delivery {delivery_id}", "`status` lists them."))
    if row.state in FINISHED or row.state == "staged" or (row.state == "pending" and not row.problem):
        where = f"is {row.state}" if row.state in FINISHED else "is on its way"
        remedy = "Only one that is in doubt, failing, held or awaiting its receipt can be settled."
        raise UsageError(Problem("nothing-to-settle", f"delivery {delivery_id} ({row.name}) {where}", remedy))
    if arrived:
        values = {**arrival(now), "location": row.location or row.destination}
    else:
        values = {"state": "pending", "again": True, "attempt": None, "problem": None, "next_attempt_at": None}
        # A partner answers a Message-ID that it has seen with its old receipt, so a new message is made.
        connection.execute(update(requests).where(requests.c.delivery_id == row.id).values(body=None))
    apply(connection, [Change(row.id, row.version, values)], now)
    return row


def settlement(delivery_id: int, arrived: bool) -> str:
    """The detail of the audit trail's `settle` entry. Reports find by it on whose word a delivery is taken as made."""
    return f"delivery {delivery_id} {'arrived' if arrived else 'did not arrive'}"


def settle_acknowledged(connection: Connection, now: datetime) -> None:
    """Ends the doubt about each delivery whose interchange the partner has acknowledged, and so must have.

    If the interchange has other deliveries, the acknowledgment does not show which of them arrived.
    """
    for delivery_id, type_ in connection.execute(_only_deliveries_in_doubt()).all():
        if type_:
            settle(connection, delivery_id, True, now)
            record_event(connection, now, f"the partner's {type_}", "settle", settlement(delivery_id, True))


@cache
def _only_deliveries_in_doubt() -> Select[int, str]:
    """Each with the type of the first acknowledgment of its interchange, if there is one."""
    other = deliveries.alias("other")
    others = exists().where(
        other.c.interchange_id == deliveries.c.interchange_id, other.c.id != deliveries.c.id, other.c.state != "dropped"
    )
    first = select(acknowledgments.c.type).where(acknowledgments.c.interchange_id == deliveries.c.interchange_id)
    query = select(deliveries.c.id, first.order_by(acknowledgments.c.id).limit(1).scalar_subquery())
    return query.where(QUEUED, deliveries.c.state == "in_doubt", ~others)


def redeliver(connection: Connection, interchange_id: int, port: tuple[str, str] | None, now: datetime) -> list[int]:
    """Queues the same bytes under the same name, for all ports that had them. Returns the new deliveries.

    Or for one `port`, given with the file name to use if it never had them. The others are named as they were then,
    so `reassign` should follow.
    """
    query = select(deliveries).where(deliveries.c.interchange_id == interchange_id, deliveries.c.state != "dropped")
    latest = {row.port: row for row in connection.execute(query.order_by(deliveries.c.id))}
    if not latest:
        raise UsageError(Problem("unknown-interchange", f"there is no interchange {interchange_id}"))
    if not connection.scalar(select(exists().where(contents.c.id == interchange_id))):
        remedy = "`resend --rebuild` makes a map's documents again from their rows. Nothing else can be made again."
        raise UsageError(Problem("content-lost", "its bytes have been purged", remedy))
    chosen = [row for name, row in latest.items() if port is None or name == port[0]]
    for row in chosen:
        if row.state != "delivered":
            message = f"delivery {row.id} ({row.name}) through port {row.port} has not ended, so it would go twice"
            raise UsageError(Problem("not-yet-delivered", message, "See `status`; `settle` it if it is in doubt."))
    if port:
        # With no destination, it is known for a person's choice of port, which no filter overrules.
        first, name = next(iter(latest.values())), chosen[0].name if chosen else port[1]
        values = {"interchange_id": interchange_id, "partner_id": first.partner_id, "port": port[0], "name": name}
        return [add(connection, deliveries, again=True, attempted_at=now, **values)]
    copied = ("interchange_id", "partner_id", "port", "name", "destination")
    return [
        add(connection, deliveries, again=True, attempted_at=now, **{name: getattr(row, name) for name in copied})
        for row in chosen
    ]


def doubt_all(connection: Connection, cause: str, now: datetime) -> int:
    """For a ledger that may have missed what happened: every queued delivery waits for a person. Counts them.

    One that awaits its receipt need not: it is replayed under its Message-ID, which the partner knows.
    """
    rows = connection.execute(select(deliveries.c.id, deliveries.c.version).where(QUEUED)).all()
    values = {"state": "in_doubt", "problem": in_doubt(cause).problem.as_dict(), "next_attempt_at": None}
    apply(connection, [Change(row.id, row.version, values) for row in rows], now)
    return len(rows)


def purge(connection: Connection, interchange_ids: Collection[int]) -> None:
    """Empties the stored requests of these interchanges. Receipts hold no documents, and stay as proof."""
    theirs = select(deliveries.c.id).where(among(deliveries.c.interchange_id, interchange_ids))
    if unfinished := connection.scalar(theirs.where(deliveries.c.state.not_in(FINISHED)).limit(1)):
        message = f"delivery {unfinished} still needs the bytes that would be purged"
        raise UsageError(Problem("not-yet-delivered", message, "See `status`."))
    connection.execute(update(requests).where(requests.c.delivery_id.in_(theirs)).values(body=None))
