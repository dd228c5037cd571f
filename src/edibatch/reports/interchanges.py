"""Interchanges, and what became of each."""

from __future__ import annotations

from collections.abc import Collection, Sequence
from dataclasses import dataclass, fields
from datetime import datetime
from typing import Literal

from sqlalchemy import Connection, exists, func, select, union

from edibatch.core.problems import Problem, UsageError
from edibatch.ledger.contents import interchange_bytes
from edibatch.ledger.deliveries.states import AWAITING, QUEUED
from edibatch.ledger.sql import among
from edibatch.ledger.tables import addresses, batches, contents, deliveries, groups, interchanges, kinds, partners
from edibatch.outbound import acknowledgments
from edibatch.reports import deliveries as delivery_reports
from edibatch.reports.documents import named, numbered
from edibatch.reports.paging import Page, page

Stage = Literal["undelivered", "unanswered", "rejected"]

_UNFINISHED = union(*(select(deliveries.c.interchange_id).where(each) for each in (QUEUED, AWAITING)))
_STAGES = {
    "undelivered": interchanges.c.delivered_at.is_(None) | interchanges.c.id.in_(_UNFINISHED),
    "unanswered": interchanges.c.acknowledged_at.is_(None)
    & interchanges.c.delivered_at.is_not(None)
    & (interchanges.c.documents > 0),
    "rejected": interchanges.c.rejected > 0,
}


@dataclass(frozen=True, slots=True)
class Interchange:
    id: int
    partner: str
    batch: str | None
    """None for one of our own acknowledgments."""
    test: bool
    control_number: str
    documents: int
    accepted: int
    rejected: int
    bytes: int
    reason: str
    sealed_at: datetime
    delivered_at: datetime | None
    acknowledged_at: datetime | None
    purged: bool
    delivery: str | None
    """While a delivery of it is unfinished, a resend too: pending, awaiting_receipt, failing, held or in_doubt."""

    @property
    def state(self) -> str:
        if self.accepted and self.rejected:
            return "partly rejected"
        if self.rejected:
            return "rejected"
        if self.accepted:
            return "accepted" if self.accepted == self.documents else "partly accepted"
        if self.delivery and (self.delivery != "pending" or self.delivered_at):
            return self.delivery
        return "delivered" if self.delivered_at else "released"


@dataclass(frozen=True, slots=True)
class Group:
    control_number: str | None
    type: str
    documents: int


@dataclass(frozen=True, slots=True)
class Acknowledgment:
    type: str
    source: str
    received_at: datetime
    summary: str
    problems: tuple[Problem, ...]
    segments: tuple[str, ...]


@dataclass(frozen=True, slots=True)
class History:
    interchange: Interchange
    groups: tuple[Group, ...]
    deliveries: tuple[delivery_reports.Delivery, ...]
    acknowledgments: tuple[Acknowledgment, ...]
    purged: bool


@dataclass(frozen=True, slots=True)
class File:
    name: str
    content: bytes


_JOINED = {
    "partner": partners.c.name,
    "batch": batches.c.name,
    "test": addresses.c.test,
    "purged": ~exists().where(contents.c.id == interchanges.c.id),
}
_STORED = [each.name for each in fields(Interchange) if each.name != "delivery"]
_INTERCHANGES = (
    select(*(_JOINED[name].label(name) if name in _JOINED else interchanges.c[name] for name in _STORED))
    .select_from(interchanges)
    .outerjoin(partners, partners.c.id == interchanges.c.partner_id)
    .outerjoin(batches, batches.c.id == interchanges.c.batch_id)
    .outerjoin(addresses, addresses.c.id == interchanges.c.address_id)
)


def listing(
    connection: Connection,
    size: int,
    partner: str | None = None,
    control_number: str | None = None,
    stage: Stage | None = None,
    before: int | None = None,
    batch: str | None = None,
    after: int | None = None,
) -> Page[Interchange]:
    query = _INTERCHANGES
    if partner is not None:
        query = query.where(interchanges.c.partner_id.in_(named(connection, "partner", partners, partner)))
    if control_number is not None:
        query = query.where(numbered(interchanges, control_number))
    if stage is not None:
        query = query.where(_STAGES[stage])
    if before is not None:
        query = query.where(interchanges.c.id < before)
    if batch is not None:
        query = query.where(interchanges.c.batch_id.in_(named(connection, "batch", batches, batch)))
    if after is not None:
        query = query.where(interchanges.c.id > after)
    rows = connection.execute(query.order_by(interchanges.c.id.desc()).limit(size + 1)).all()
    unfinished = delivery_reports.unfinished_states(connection, [row.id for row in rows])
    return page(rows, size, lambda row: Interchange(**row._mapping, delivery=unfinished.get(row.id)))


def latest_id(connection: Connection) -> int:
    return connection.scalar(select(func.max(interchanges.c.id))) or 0


def with_ids(connection: Connection, ids: Collection[int]) -> list[Interchange]:
    query = _INTERCHANGES.where(among(interchanges.c.id, ids)).order_by(interchanges.c.id)
    unfinished = delivery_reports.unfinished_states(connection, ids)
    return [Interchange(**row._mapping, delivery=unfinished.get(row.id)) for row in connection.execute(query)]


def history(connection: Connection, interchange_id: int) -> History:
    if not (found := with_ids(connection, [interchange_id])):
        raise UsageError(Problem("not-found", f"the ledger has no interchange with the id {interchange_id}"))
    inside = (
        select(groups.c.control_number, kinds.c.type, groups.c.documents)
        .join(kinds, kinds.c.id == groups.c.kind_id)
        .where(groups.c.interchange_id == interchange_id)
    )
    return History(
        found[0],
        tuple(Group(*each) for each in connection.execute(inside.order_by(groups.c.id))),
        tuple(delivery_reports.history(connection, interchange_id)),
        _acknowledgments(acknowledgments.answers_to(connection, interchange_id)),
        found[0].purged,
    )


def file(connection: Connection, found: History) -> File:
    """An interchange's bytes as they were sent, under the name of its first delivery."""
    interchange = found.interchange
    if (content := interchange_bytes(connection, interchange.id)) is None:
        raise UsageError(Problem("not-found", f"the bytes of interchange {interchange.control_number} were purged"))
    return File(found.deliveries[0].name if found.deliveries else f"{interchange.control_number}.edi", content)


def _acknowledgments(kept: Sequence[acknowledgments.Kept]) -> tuple[Acknowledgment, ...]:
    return tuple(
        Acknowledgment(each.kind.type, each.source, each.received_at, each.summary, each.problems, tuple(each.lines()))
        for each in kept
    )
