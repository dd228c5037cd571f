"""Which copies each repair can be made to."""

from __future__ import annotations

from typing import NamedTuple

from sqlalchemy import ColumnElement, Connection, exists, false, select

from edibatch.core.problems import Problem, UsageError
from edibatch.ledger.copies import OPEN, State, in_state, is_latest
from edibatch.ledger.received.documents import ReceivedState, in_received_state
from edibatch.ledger.received_tables import received_documents, received_packs, row_sets
from edibatch.ledger.sql import AnyRow
from edibatch.ledger.tables import SUBMITTED, addresses, copies, interchanges, partners
from edibatch.reports.documents import Document, Selection, numbered
from edibatch.reports.listing import in_order, sides
from edibatch.reports.received.documents import ROWS_DELIVERED

_NONE = false()


class Repairable(NamedTuple):
    """The documents that a repair can be made to: in words for an error, and as a condition for each direction."""

    words: str
    outbound: ColumnElement[bool]
    inbound: ColumnElement[bool] = _NONE
    unless_purged: str = ""
    """The state in which only a purge can be in the way."""


_CAN_BE_MADE = copies.c.pack_id.is_not(None) | (copies.c.map_id != SUBMITTED)
_HAS_BODY = exists().where(received_packs.c.id == received_documents.c.pack_id)
_ROWS_WAIT = received_documents.c.row_set_id.in_(select(row_sets.c.id).where(row_sets.c.export_id.is_(None)))

SUSPENDED = Repairable("suspended", in_state(State.SUSPENDED), in_received_state(ReceivedState.SUSPENDED))
DISCARDED = Repairable(
    "discarded",
    in_state(State.DISCARDED) & (_CAN_BE_MADE | copies.c.group_id.is_not(None)),
    in_received_state(ReceivedState.DISCARDED) & _HAS_BODY,
    unless_purged="discarded",
)
SKIPPED = Repairable("skipped", in_state(State.SKIPPED) & is_latest())
UNFINISHED = Repairable(
    "suspended, waiting or rejected",
    in_state(*OPEN) | (in_state(State.REJECTED) & is_latest()),
    in_received_state(ReceivedState.SUSPENDED) | in_received_state(ReceivedState.REJECTED),
)
REJECTED_BY_US = Repairable("rejected by us", _NONE, in_received_state(ReceivedState.REJECTED) & _HAS_BODY)
TAKEN = Repairable(
    "received", _NONE, in_received_state(ReceivedState.RECEIVED) & received_documents.c.row_set_id.is_not(None)
)
ROWS_WAITING = Repairable("received with rows that still wait", _NONE, TAKEN.inbound & _ROWS_WAIT)
DELIVERED = Repairable("received and delivered", _NONE, TAKEN.inbound & ROWS_DELIVERED)
SENT = Repairable("sent", copies.c.group_id.is_not(None))
SENT_LAST = Repairable("sent", copies.c.group_id.is_not(None) & is_latest(sent=True))

_INTERCHANGES = (
    select(interchanges, partners.c.name, addresses.c.test)
    .join(partners, partners.c.id == interchanges.c.partner_id)
    .join(addresses, addresses.c.id == interchanges.c.address_id)
)


def find_repairable(connection: Connection, selection: Selection, repairable: Repairable) -> list[Document]:
    both = zip(sides(connection, selection), (repairable.outbound, repairable.inbound), strict=True)
    return list(in_order(*(side.documents(connection, *side.conditions, own) for side, own in both)))


def interchange_with_id(connection: Connection, interchange_id: int) -> AnyRow:
    if not (row := connection.execute(_INTERCHANGES.where(interchanges.c.id == interchange_id)).first()):
        raise UsageError(Problem("not-found", f"the ledger has no interchange with the id {interchange_id}"))
    return row


def find_interchange(connection: Connection, control_number: str, partner: str | None) -> AnyRow:
    """Finds the latest interchange with a number, since numbers may wrap. It prefers the partner's test flag."""
    query = _INTERCHANGES.where(numbered(interchanges, control_number))
    if partner:
        query = query.where(partners.c.name == partner)
    query = query.order_by(interchanges.c.address_id == partners.c.address_id, interchanges.c.id)
    found = {row.name: row for row in connection.execute(query)}
    if not found:
        message = f"there is no interchange {control_number}" + (f" for partner {partner}" if partner else "")
        raise UsageError(Problem("not-found", message, "`edibatch trace KEY` shows a document's interchange."))
    if len(found) > 1:
        message = f"partners {' and '.join(sorted(found))} each have an interchange {control_number}"
        raise UsageError(Problem("ambiguous", message, "Name one with --partner."))
    return found.popitem()[1]
