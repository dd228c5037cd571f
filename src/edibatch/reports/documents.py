"""Finding copies in the ledger."""

from __future__ import annotations

import re
from collections.abc import Iterator, Sequence
from dataclasses import astuple, dataclass
from datetime import datetime
from typing import Any, Literal

from sqlalchemy import ColumnElement, Connection, Select, Table, and_, exists, false, func, select

from edibatch.core.problems import Problem, UsageError, suggestion
from edibatch.edi.references import Reference
from edibatch.ledger.copies import SHOWN_STATES, State, in_state, is_latest
from edibatch.ledger.received.documents import ReceivedState
from edibatch.ledger.received_tables import received_documents
from edibatch.ledger.sql import AnyRow, among
from edibatch.ledger.tables import batches, copies, events, groups, interchanges, kinds, maps, partners, queues

Direction = Literal["outbound", "inbound"]
OUTBOUND: Direction = "outbound"
INBOUND: Direction = "inbound"
STATES = (*SHOWN_STATES, ReceivedState.RECEIVED.value)
_GROUPS = select(groups.c.id).join(interchanges, interchanges.c.id == groups.c.interchange_id).correlate(None)
_UNDELIVERED = _GROUPS.where(interchanges.c.delivered_at.is_(None))


@dataclass(frozen=True, slots=True)
class Document:
    """One partner's copy of a document that we send, or a document that a partner sent us."""

    id: int
    key: str
    type: str
    map: str | None
    partner: str | None
    batch: str | None
    state: str
    problems: tuple[Problem, ...]
    received_at: datetime
    edition: int
    """1, unless an earlier copy has gone to this partner."""
    interchange_id: int | None
    control_number: str | None
    """The interchange's."""
    direction: Direction = OUTBOUND
    references: tuple[Reference, ...] = ()
    """Its own number, and those that it refers to."""


@dataclass(frozen=True, slots=True)
class Selection:
    """Which copies a command is about. Each part that is given narrows it."""

    keys: Sequence[str] = ()
    ids: Sequence[int] = ()
    state: str | None = None
    partner: str | None = None
    batch: str | None = None
    map: str | None = None
    type: str | None = None
    control_number: str | None = None
    interchange_id: int | None = None
    key_like: str | None = None
    """A key in which `*` stands for any text."""
    cause: str | None = None
    """Suspended, with this code as its first problem."""
    since: datetime | None = None
    until: datetime | None = None
    before: int | None = None
    """An id."""
    unresolved: bool = False
    """Rejected, and neither resent nor discarded."""
    event_id: int | None = None
    """Reached by this action in the audit trail."""
    direction: Direction | None = None
    reference: str | None = None
    """A number that the document has, or refers to."""

    def __bool__(self) -> bool:
        """Whether it narrows anything."""
        return any(astuple(self))

    def conditions(self, connection: Connection) -> Iterator[ColumnElement[bool]]:
        """The conditions on `copies`. None needs a join, so a search joins nothing to the copies it passes over."""
        if self.direction == INBOUND:
            yield false()
            return
        yield from self.common_conditions(connection, copies)
        if self.state is not None:
            yield _in_shown_state(self.state)
        if self.map is not None:
            yield copies.c.map_id.in_(_outbound_maps(connection, self.map))
        if self.batch is not None:
            of_batch = queues.c.batch_id.in_(named(connection, "batch", batches, self.batch))
            yield copies.c.queue_id.in_(select(queues.c.id).where(of_batch).correlate(None))
        if self.type is not None:
            yield copies.c.kind_id.in_(connection.scalars(select(kinds.c.id).where(kinds.c.type == self.type)).all())
        if self.control_number is not None:
            yield copies.c.group_id.in_(_GROUPS.where(numbered(interchanges, self.control_number)))
        if self.interchange_id is not None:
            yield copies.c.group_id.in_(_GROUPS.where(interchanges.c.id == self.interchange_id))
        if self.cause is not None:
            yield in_state(State.SUSPENDED) & (copies.c.cause == self.cause)
        if self.unresolved:
            yield in_state(State.REJECTED) & is_latest()

    def common_conditions(self, connection: Connection, table: Table) -> Iterator[ColumnElement[bool]]:
        """The conditions that are written alike for `copies` and `received_documents`."""
        if self.keys:
            yield among(table.c.key, self.keys)
        if self.ids:
            yield among(table.c.id, self.ids)
        if self.partner is not None:
            yield table.c.partner_id.in_(named(connection, "partner", partners, self.partner))
        if self.key_like is not None:
            yield like(connection, table.c.key, self.key_like)
        if self.since is not None:
            yield table.c.received_at >= self.since
        if self.until is not None:
            yield table.c.received_at < self.until
        if self.before is not None:
            yield table.c.id < self.before
        if self.event_id is not None:
            yield table.c.id.in_(_reached_by(connection, self.event_id))


def named(connection: Connection, what: str, table: Table, name: str) -> list[int]:
    """The ids of the partners, batches or maps that have a name. Before the first run no name is wrong."""
    known = connection.execute(select(table.c.name, table.c.id)).all()
    if not (ids := [row.id for row in known if row.name == name]) and known:
        remedy = suggestion(name, [row.name for row in known])
        raise UsageError(Problem("not-found", f"the ledger has no {what} named {name}", remedy))
    return ids


def like(connection: Connection, column: ColumnElement[str], pattern: str) -> ColumnElement[bool]:
    """Whether a column matches, in any case, a pattern in which `*` stands for any text."""
    # SQLite's LIKE ignores case as it is, in half the time that lowering each value takes.
    matches = column.like if connection.dialect.name == "sqlite" else column.ilike
    return matches(re.sub(r"[%_/]", r"/\g<0>", pattern).replace("*", "%"), escape="/")


def numbered(table: Table, control_number: str) -> ColumnElement[bool]:
    """Whether a sent or received interchange has this number, with or without the zeros that ISA13 puts before it."""
    return table.c.control_number.in_({control_number, control_number.lstrip("0") or "0"})


def key_with_partner(key: str, direction: Direction, partner: str | None) -> str:
    """Names a document as the audit trail does: `10442 for acme`, or `PO-7 from acme`."""
    preposition = "from" if direction == INBOUND else "for"
    return f"{key} {preposition} {partner}" if partner else key


DOCUMENTS = (
    select(
        copies.c.id,
        copies.c.key,
        kinds.c.type,
        maps.c.name.label("map"),
        partners.c.name.label("partner"),
        batches.c.name.label("batch"),
        copies.c.state,
        copies.c.problems,
        copies.c.received_at,
        copies.c.copy_number,
        groups.c.interchange_id,
        interchanges.c.control_number,
        interchanges.c.delivered_at,
    )
    .select_from(copies)
    .outerjoin(kinds, kinds.c.id == copies.c.kind_id)
    .outerjoin(maps, maps.c.id == copies.c.map_id)
    .outerjoin(partners, partners.c.id == copies.c.partner_id)
    .outerjoin(queues, queues.c.id == copies.c.queue_id)
    .outerjoin(batches, batches.c.id == queues.c.batch_id)
    .outerjoin(groups, groups.c.id == copies.c.group_id)
    .outerjoin(interchanges, interchanges.c.id == groups.c.interchange_id)
)


def as_document(row: AnyRow, references: tuple[Reference, ...] = ()) -> Document:
    id_, key, type_, map_, partner, batch, state, problems, received_at, edition, interchange, number, delivered = row
    if state == State.RELEASED and delivered:
        state = State.DELIVERED.value
    elif state == State.DEFERRED:
        state = State.WAITING.value
    found = tuple(Problem(**each) for each in problems or ())
    return Document(
        id_,
        key,
        type_,
        map_,
        partner,
        batch,
        state,
        found,
        received_at,
        edition,
        interchange,
        number,
        OUTBOUND,
        references,
    )


def find(connection: Connection, selection: Selection) -> list[Document]:
    """The outbound documents that a selection takes. listing.py finds those of both directions."""
    query = DOCUMENTS.where(*selection.conditions(connection)).order_by(copies.c.id)
    return list(map(as_document, connection.execute(query)))


def _outbound_maps(connection: Connection, name: str) -> list[int]:
    """The ids of the outbound maps with this name. The name of an inbound map gives none, and no error."""
    try:
        return named(connection, "map", maps, name)
    except UsageError:
        if connection.scalar(select(exists().where(received_documents.c.map == name))):
            return []
        raise


def _reached_by(connection: Connection, event_id: int) -> Select[Any]:
    """A query for the ids of the documents that an action reached.

    Their rows follow the action's row, and have its name and time. A long repair lets other rows come between.
    """
    action = connection.execute(select(events.c.action, events.c.at).where(events.c.id == event_id)).first()
    if action is None:
        raise UsageError(Problem("not-found", f"the audit trail has no action with the id {event_id}"))
    alike = (events.c.id > event_id, events.c.action == action.action, events.c.at == action.at)
    twin = connection.scalar(select(func.min(events.c.id)).where(events.c.copy_id.is_(None), *alike))
    query = select(events.c.copy_id).where(*alike)
    return query.where(events.c.id < twin) if twin else query


def _in_shown_state(state: str) -> ColumnElement[bool]:
    if state not in STATES:
        raise UsageError(Problem("not-found", f"{state} is not a state", suggestion(state, STATES)))
    if state == ReceivedState.RECEIVED:
        return false()
    if state == State.WAITING:
        return in_state(State.WAITING, State.DEFERRED)
    if state == State.RELEASED:
        return and_(in_state(State.RELEASED), copies.c.group_id.in_(_UNDELIVERED))
    if state == State.DELIVERED:
        return and_(in_state(State.RELEASED), copies.c.group_id.not_in(_UNDELIVERED))
    return in_state(State(state))
