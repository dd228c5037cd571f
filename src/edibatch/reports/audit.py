"""Reading the audit trail."""

from __future__ import annotations

from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from datetime import datetime

from sqlalchemy import ColumnElement, Connection, false, func, select, union_all

from edibatch.ledger.received_tables import received_documents
from edibatch.ledger.sql import AnyRow, among
from edibatch.ledger.tables import copies, events, partners
from edibatch.reports.documents import INBOUND, OUTBOUND, Direction, key_with_partner, like
from edibatch.reports.paging import Page, page

DOCUMENTS_NAMED = 10

# An action's row is followed by a row for each copy that it reached, for that copy's timeline.
_IS_ACTION = events.c.copy_id.is_(None)
_ACTIONS = select(events.c.id, events.c.at, events.c.actor, events.c.action, events.c.detail).where(_IS_ACTION)
_REACHED = (
    select(
        *events.c["id", "at", "action", "copy_id"],
        func.coalesce(copies.c.key, received_documents.c.key).label("key"),
        partners.c.name,
        received_documents.c.id.is_not(None).label("is_inbound"),
    )
    .outerjoin(copies, copies.c.id == events.c.copy_id)
    .outerjoin(received_documents, received_documents.c.id == events.c.copy_id)
    .outerjoin(partners, partners.c.id == func.coalesce(copies.c.partner_id, received_documents.c.partner_id))
)


@dataclass(frozen=True, slots=True)
class ReachedCopy:
    id: int
    key: str
    partner: str | None
    direction: Direction

    @property
    def label(self) -> str:
        return key_with_partner(self.key, self.direction, self.partner)


@dataclass(frozen=True, slots=True)
class AuditEvent:
    id: int
    at: datetime
    actor: str
    action: str
    detail: str
    documents: tuple[ReachedCopy, ...]
    """The first ten that it reached. A search for documents by `event_id` finds them all."""


@dataclass(frozen=True, slots=True)
class AuditSelection:
    """A search of the audit trail. Each field that is given narrows it."""

    action: str | None = None
    """It takes in the action's variants: `resend` finds `resend --rebuild`."""
    actor: str | None = None
    """A part of the name, in any case."""
    text: str | None = None
    """A part of the detail, in any case, or the whole key of a document that was reached."""
    since: datetime | None = None
    until: datetime | None = None
    before: int | None = None

    def conditions(self, connection: Connection) -> Iterator[ColumnElement[bool]]:
        if self.action is not None:
            variants = [each for each in actions(connection) if f"{each} ".startswith(f"{self.action} ")]
            yield events.c.action.in_(variants) if variants else false()
        if self.actor is not None:
            yield like(connection, events.c.actor, f"*{self.actor}*")
        if self.text is not None:
            in_detail = like(connection, events.c.detail, f"*{self.text}*")
            yield in_detail | events.c.id.in_(_reaching(connection, self.text))
        if self.since is not None:
            yield events.c.at >= self.since
        if self.until is not None:
            yield events.c.at < self.until
        if self.before is not None:
            yield events.c.id < self.before


def audit(connection: Connection, selection: AuditSelection, size: int) -> Page[AuditEvent]:
    query = _ACTIONS.where(*selection.conditions(connection)).order_by(events.c.id.desc()).limit(size + 1)
    rows = connection.execute(query).all()
    listed = {row.id for row in rows}
    # An action that is directly followed by another has reached no copy.
    after = {row.id + step for row in rows if row.id + 1 not in listed for step in range(1, DOCUMENTS_NAMED + 1)}
    following = {row.id: row for row in connection.execute(_REACHED.where(among(events.c.id, after)))}
    return page(rows, size, lambda row: AuditEvent(*row, documents=_reached(row, following)))  # type: ignore[misc]


def actions(connection: Connection) -> list[str]:
    """The names of the actions in the trail. Asking for each next one lets the index skip a million submissions."""
    found, first = [""], select(func.min(events.c.action)).where(_IS_ACTION)
    while following := connection.scalar(first.where(events.c.action > found[-1])):
        found.append(following)
    return found[1:]


def _reached(action: AnyRow, following: dict[int, AnyRow]) -> tuple[ReachedCopy, ...]:
    """The documents that an action reached, once each, although a resend reaches both the old copy and the new."""
    found = {}
    for event_id in range(action.id + 1, action.id + DOCUMENTS_NAMED + 1):
        row = following.get(event_id)
        if row is None or row.copy_id is None or (row.at, row.action) != (action.at, action.action):
            break
        if row.key is not None:
            direction = INBOUND if row.is_inbound else OUTBOUND
            found[row.key, row.name] = ReachedCopy(row.copy_id, row.key, row.name, direction)
    return tuple(found.values())


def _reaching(connection: Connection, key: str) -> Sequence[int]:
    """The ids of the actions that reached a document."""
    reached = events.alias("reached")
    its_action = select(func.max(events.c.id)).where(
        _IS_ACTION, events.c.action == reached.c.action, events.c.at == reached.c.at, events.c.id < reached.c.id
    )
    of_key = reached.c.copy_id.in_(
        union_all(*(select(each.c.id).where(each.c.key == key) for each in (copies, received_documents)))
    )
    return [each for each in connection.scalars(select(its_action.scalar_subquery()).where(of_key)) if each]
