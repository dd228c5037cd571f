"""The acknowledgments that partners have sent, and the interchanges that still await one."""

from __future__ import annotations

from collections.abc import Collection, Mapping
from dataclasses import dataclass, field
from datetime import datetime, timedelta
from typing import Any

from sqlalchemy import Connection, Select, bindparam, delete, exists, select, update

from edibatch import edi
from edibatch.core.documents import DocumentType
from edibatch.core.problems import Problem
from edibatch.ledger.contents import decompress
from edibatch.ledger.copies import State, is_latest
from edibatch.ledger.sql import add, among, among_parameter
from edibatch.ledger.tables import acknowledgments, copies, groups, interchanges, kinds

# Acknowledgments that we send get no answer, and wait for none.
_UNANSWERED = select(interchanges).where(
    interchanges.c.acknowledged_at.is_(None),
    exists().where(
        groups.c.interchange_id == interchanges.c.id,
        kinds.c.id == groups.c.kind_id,
        kinds.c.type.not_in(edi.ACKNOWLEDGMENT_TYPES),
        copies.c.group_id == groups.c.id,
        copies.c.state == State.RELEASED,
        is_latest(sent=True),
    ),
)
_STATES = select(copies.c.id, copies.c.state).where(among_parameter(copies.c.id, "ids"))
_MATCHED_TO = select(acknowledgments.c.interchange_id).where(acknowledgments.c.key == bindparam("key"))
_FORGET = delete(acknowledgments).where(acknowledgments.c.key == bindparam("key"))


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
    """An acknowledgment as the ledger has it. Its content is compressed."""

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

    `within` is by partner id.
    """
    query = _UNANSWERED.order_by(interchanges.c.delivered_at).limit(limit)
    found = [
        Overdue(row.id, partner_id, row.control_number, row.documents, row.delivered_at, row.delivered_at + wait)
        for partner_id, wait in within.items()
        for row in connection.execute(
            query.where(interchanges.c.partner_id == partner_id, interchanges.c.delivered_at < now - wait)
        )
    ]
    return sorted(found, key=lambda each: (each.due_at, each.interchange_id))[:limit]


def unanswered_with_number(
    connection: Connection, address_id: int, interchange_numbers: Collection[str], group_numbers: Collection[str]
) -> str | None:
    """The control number of an unanswered interchange that has one of these numbers, or holds a group that has."""
    numbered = select(interchanges.c.id).where(interchanges.c.control_number.in_(interchange_numbers))
    holding = select(groups.c.interchange_id).where(among(groups.c.control_number, group_numbers))
    query = _UNANSWERED.where(
        interchanges.c.id.in_(numbered.union(holding)), interchanges.c.address_id + 0 == address_id
    )
    found = connection.execute(query.limit(1)).first()
    return found.control_number if found else None


def states_of(connection: Connection, copy_ids: Collection[int]) -> dict[int, str]:
    return dict(connection.execute(_STATES, {"ids": copy_ids}).all())


def has_matched(connection: Connection, key: str) -> bool:
    """Whether the acknowledgment with this key has come before, and was matched to an interchange."""
    return connection.scalar(_MATCHED_TO, {"key": key}) is not None


def has_matched_with_prefix(connection: Connection, prefix: str) -> bool:
    """As `has_matched`, for any key that is this text, a space and more."""
    key = acknowledgments.c.key
    alike = (key > f"{prefix} ", key < f"{prefix}!", acknowledgments.c.interchange_id.is_not(None))
    return bool(connection.scalar(select(exists().where(*alike))))


def keep(connection: Connection, kept: Kept, interchange_id: int | None) -> None:
    """Stores an acknowledgment, in place of the same one that matched nothing when it came before."""
    connection.execute(_FORGET, {"key": kept.key})
    add(
        connection,
        acknowledgments,
        key=kept.key,
        standard=kept.kind.standard,
        type=kept.kind.type,
        source=kept.source,
        received_at=kept.received_at,
        interchange_id=interchange_id,
        summary=kept.summary,
        problems=[problem.as_dict() for problem in kept.problems] or None,
        body=kept.content,
    )


def dismiss(connection: Connection, acknowledgment_id: int, now: datetime) -> str | None:
    """Hides one that matches nothing. Returns the file that it came in, or None if there is no such one to hide."""
    its = (acknowledgments.c.id == acknowledgment_id, acknowledgments.c.interchange_id.is_(None))
    statement = update(acknowledgments).where(*its, acknowledgments.c.dismissed_at.is_(None)).values(dismissed_at=now)
    source: str | None = connection.scalar(statement.returning(acknowledgments.c.source))
    return source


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
