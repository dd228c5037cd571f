"""Interchanges, and what became of each."""

from __future__ import annotations

from collections.abc import Sequence
from dataclasses import dataclass, fields
from datetime import datetime
from typing import Literal

from sqlalchemy import Connection, exists, select

from edibatch.core.problems import Problem, UsageError
from edibatch.ledger.contents import interchange_bytes
from edibatch.ledger.sql import AnyRow
from edibatch.ledger.tables import addresses, batches, contents, groups, interchanges, kinds, partners
from edibatch.outbound import acknowledgments
from edibatch.reports import deliveries as delivery_reports
from edibatch.reports.documents import named, numbered
from edibatch.reports.search import Page, page

Stage = Literal["undelivered", "unanswered", "rejected"]

_STAGES = {
    "undelivered": interchanges.c.delivered_at.is_(None),
    "unanswered": interchanges.c.acknowledged_at.is_(None) & interchanges.c.delivered_at.is_not(None),
    "rejected": interchanges.c.rejected > 0,
}


@dataclass(frozen=True, slots=True)
class Interchange:
    id: int
    partner: str
    batch: str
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

    @property
    def state(self) -> str:
        if self.accepted and self.rejected:
            return "partly rejected"
        if self.rejected:
            return "rejected"
        if self.accepted:
            return "accepted" if self.accepted == self.documents else "partly accepted"
        return "delivered" if self.delivered_at else "released"


@dataclass(frozen=True, slots=True)
class Group:
    control_number: str | None
    type: str
    documents: int


@dataclass(frozen=True, slots=True)
class Answer:
    """An acknowledgment."""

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
    acknowledgments: tuple[Answer, ...]
    purged: bool


@dataclass(frozen=True, slots=True)
class File:
    name: str
    content: bytes


_JOINED = {"partner": partners.c.name, "batch": batches.c.name, "test": addresses.c.test}
_INTERCHANGES = (
    select(*(_JOINED[each.name] if each.name in _JOINED else interchanges.c[each.name] for each in fields(Interchange)))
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
) -> Page[Interchange]:
    query = _INTERCHANGES
    if partner is not None:
        query = query.where(interchanges.c.partner_id.in_(named(connection, "partner", partners, partner)))
    if control_number is not None:
        query = query.where(numbered(control_number))
    if stage is not None:
        query = query.where(_STAGES[stage])
    if before is not None:
        query = query.where(interchanges.c.id < before)
    rows = connection.execute(query.order_by(interchanges.c.id.desc()).limit(size + 1)).all()
    return page(rows, size, _interchange)


def history(connection: Connection, interchange_id: int) -> History:
    row = connection.execute(_INTERCHANGES.where(interchanges.c.id == interchange_id)).first()
    if row is None:
        raise UsageError(Problem("not-found", f"the ledger has no interchange with the id {interchange_id}"))
    inside = (
        select(groups.c.control_number, kinds.c.type, groups.c.documents)
        .join(kinds, kinds.c.id == groups.c.kind_id)
        .where(groups.c.interchange_id == interchange_id)
    )
    return History(
        _interchange(row),
        tuple(Group(*each) for each in connection.execute(inside.order_by(groups.c.id))),
        tuple(delivery_reports.history(connection, interchange_id)),
        _answers(acknowledgments.answers_to(connection, interchange_id)),
        not connection.scalar(select(exists().where(contents.c.id == interchange_id))),
    )


def file(connection: Connection, found: History) -> File:
    """The very bytes that went, under the name that they first went under."""
    interchange = found.interchange
    if (content := interchange_bytes(connection, interchange.id)) is None:
        raise UsageError(Problem("not-found", f"the bytes of interchange {interchange.control_number} were purged"))
    return File(found.deliveries[0].name if found.deliveries else f"{interchange.control_number}.edi", content)


def _interchange(row: AnyRow) -> Interchange:
    return Interchange(*row)


def _answers(kept: Sequence[acknowledgments.Kept]) -> tuple[Answer, ...]:
    return tuple(
        Answer(each.kind.type, each.source, each.received_at, each.summary, each.problems, tuple(each.lines()))
        for each in kept
    )
