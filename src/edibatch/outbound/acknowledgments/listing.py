"""The acknowledgments that have come, and those that are overdue."""

from __future__ import annotations

from collections.abc import Mapping
from dataclasses import dataclass, field
from datetime import datetime, timedelta
from typing import Any

from sqlalchemy import Connection, Select, exists, select

from edibatch import edi
from edibatch.core.documents import DocumentType
from edibatch.core.problems import Problem
from edibatch.ledger.contents import decompress
from edibatch.ledger.tables import acknowledgments, copies, groups, interchanges, is_latest, kinds


@dataclass(frozen=True, slots=True)
class Overdue:
    interchange_id: int
    partner_id: int
    control_number: str
    documents: int
    """All that it holds, some of which may have been answered."""
    delivered_at: datetime
    due_at: datetime


@dataclass(frozen=True, slots=True)
class Kept:
    key: str
    kind: DocumentType
    source: str
    received_at: datetime
    summary: str
    """What it changed, or why it matched nothing."""
    problems: tuple[Problem, ...]
    content: bytes | None = field(repr=False)

    def lines(self) -> list[str]:
        """Its segments, unless they have been purged."""
        return edi.usual_notation(self.kind, decompress(self.content).decode()) if self.content else []


def overdue(
    connection: Connection, within: Mapping[int, timedelta], now: datetime, limit: int | None = None
) -> list[Overdue]:
    """Delivered interchanges with a document that is still unanswered, the longest overdue first.

    `within` is by partner id. Acknowledgments that we send get no answer, and wait for none.
    """
    unanswered = exists().where(
        groups.c.interchange_id == interchanges.c.id,
        kinds.c.id == groups.c.kind_id,
        kinds.c.type.not_in(edi.ACKNOWLEDGMENT_TYPES),
        copies.c.group_id == groups.c.id,
        copies.c.state == "released",
        is_latest(sent=True),
    )
    query = select(interchanges).where(interchanges.c.acknowledged_at.is_(None), unanswered)
    query = query.order_by(interchanges.c.delivered_at).limit(limit)
    found = [
        Overdue(row.id, partner_id, row.control_number, row.documents, row.delivered_at, row.delivered_at + wait)
        for partner_id, wait in within.items()
        for row in connection.execute(
            query.where(interchanges.c.partner_id == partner_id, interchanges.c.delivered_at < now - wait)
        )
    ]
    return sorted(found, key=lambda each: (each.due_at, each.interchange_id))[:limit]


def unmatched(connection: Connection, limit: int | None = None) -> list[Kept]:
    """Those that answer nothing that was sent, or cannot be read. The latest first."""
    query = select(acknowledgments).where(acknowledgments.c.interchange_id.is_(None))
    return _kept(connection, query.order_by(acknowledgments.c.id.desc()).limit(limit))


def answers_to(connection: Connection, interchange_id: int) -> list[Kept]:
    """In the order they came."""
    query = select(acknowledgments).where(acknowledgments.c.interchange_id == interchange_id)
    return _kept(connection, query.order_by(acknowledgments.c.id))


def _kept(connection: Connection, query: Select[*tuple[Any, ...]]) -> list[Kept]:
    return [
        Kept(
            row.key,
            DocumentType(row.standard, row.type),
            row.source,
            row.received_at,
            row.summary,
            tuple(Problem(**problem) for problem in row.problems or ()),
            row.body,
        )
        for row in connection.execute(query)
    ]
