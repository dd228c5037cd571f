"""The interchanges that partners sent us."""

from __future__ import annotations

from dataclasses import dataclass
from datetime import datetime

from sqlalchemy import ColumnElement, Connection, func, select

from edibatch.core.problems import Problem, UsageError
from edibatch.ledger.received_tables import received_documents, received_files, received_interchanges, replies
from edibatch.ledger.tables import partners
from edibatch.reports.documents import named, numbered
from edibatch.reports.paging import Page, page

_own = received_interchanges.c
_WITH_FILES = received_interchanges.join(received_files, received_files.c.id == _own.file_id)
_INTERCHANGES = select(
    _own.id,
    partners.c.name.label("partner"),
    *_own["control_number", "documents", "first_document_id"],
    *received_files.c["name", "received_at", "purged"],
).select_from(_WITH_FILES.outerjoin(partners, partners.c.id == _own.partner_id))


@dataclass(frozen=True, slots=True)
class ReceivedInterchange:
    id: int
    partner: str | None
    """None while its ids fit no partner."""
    control_number: str
    documents: int
    first_document_id: int
    """The others follow it."""
    file: str
    received_at: datetime
    purged: bool


@dataclass(frozen=True, slots=True)
class Reply:
    """One of our acknowledgments."""

    type: str
    interchange_id: int | None
    """Of the interchange that it went in. None while it waits to be numbered."""


def listing(
    connection: Connection, size: int, partner: str | None, control_number: str | None, before: int | None
) -> Page[ReceivedInterchange]:
    query = _INTERCHANGES
    if partner is not None:
        query = query.where(_own.partner_id.in_(named(connection, "partner", partners, partner)))
    if control_number is not None:
        query = query.where(numbered(received_interchanges, control_number))
    if before is not None:
        query = query.where(_own.id < before)
    rows = connection.execute(query.order_by(_own.id.desc()).limit(size + 1)).all()
    return page(rows, size, lambda row: ReceivedInterchange(*row))


def with_id(connection: Connection, interchange_id: int) -> ReceivedInterchange:
    if not (found := _first(connection, _own.id == interchange_id)):
        raise UsageError(Problem("not-found", f"the ledger has no received interchange with the id {interchange_id}"))
    return found


def holding(connection: Connection, document_id: int) -> ReceivedInterchange | None:
    """The interchange that a received document came in. None for a document that we send."""
    its = select(received_documents.c.interchange_id).where(received_documents.c.id == document_id)
    return _first(connection, _own.id == its.scalar_subquery())


def replies_to(connection: Connection, interchange_id: int) -> list[Reply]:
    query = select(replies.c.type, replies.c.sealed_id).where(replies.c.interchange_id == interchange_id)
    return [Reply(*row) for row in connection.execute(query.order_by(replies.c.id))]


def count_since(connection: Connection, partner: str, since: datetime | None) -> int:
    """How many documents a partner has sent since then, whatever became of them."""
    theirs = _own.partner_id.in_(select(partners.c.id).where(partners.c.name == partner))
    query = select(func.sum(_own.documents)).select_from(_WITH_FILES).where(theirs)
    return int(connection.scalar(query.where(received_files.c.received_at >= since) if since else query) or 0)


def _first(connection: Connection, condition: ColumnElement[bool]) -> ReceivedInterchange | None:
    row = connection.execute(_INTERCHANGES.where(condition)).first()
    return ReceivedInterchange(*row) if row else None
