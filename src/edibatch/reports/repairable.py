"""Which copies each repair can be made to."""

from __future__ import annotations

from typing import NamedTuple

from sqlalchemy import ColumnElement, Connection, select

from edibatch.core.problems import Problem, UsageError
from edibatch.ledger.copies import OPEN, State, in_state, is_latest
from edibatch.ledger.sql import AnyRow
from edibatch.ledger.tables import SUBMITTED, addresses, copies, interchanges, partners
from edibatch.reports.documents import DOCUMENTS, Document, Selection, as_document, numbered


class Repairable(NamedTuple):
    words: str
    condition: ColumnElement[bool]


_CAN_BE_MADE = copies.c.pack_id.is_not(None) | (copies.c.map_id != SUBMITTED)

SUSPENDED = Repairable("suspended", in_state(State.SUSPENDED))
DISCARDED = Repairable("discarded", in_state(State.DISCARDED) & (_CAN_BE_MADE | copies.c.group_id.is_not(None)))
SKIPPED = Repairable("skipped", in_state(State.SKIPPED) & is_latest())
UNFINISHED = Repairable("suspended, waiting or rejected", in_state(*OPEN) | (in_state(State.REJECTED) & is_latest()))
SENT = Repairable("sent", copies.c.group_id.is_not(None))
SENT_LAST = Repairable("sent", copies.c.group_id.is_not(None) & is_latest(sent=True))

_INTERCHANGES = (
    select(interchanges, partners.c.name, addresses.c.test)
    .join(partners, partners.c.id == interchanges.c.partner_id)
    .join(addresses, addresses.c.id == interchanges.c.address_id)
)


def find_repairable(connection: Connection, selection: Selection, repairable: Repairable) -> list[Document]:
    query = DOCUMENTS.where(*selection.conditions(connection), repairable.condition).order_by(copies.c.id)
    return list(map(as_document, connection.execute(query)))


def interchange_with_id(connection: Connection, interchange_id: int) -> AnyRow:
    if not (row := connection.execute(_INTERCHANGES.where(interchanges.c.id == interchange_id)).first()):
        raise UsageError(Problem("not-found", f"the ledger has no interchange with the id {interchange_id}"))
    return row


def find_interchange(connection: Connection, control_number: str, partner: str | None) -> AnyRow:
    """The latest with that number, since numbers may wrap. Test and production are told apart by the partner today."""
    query = _INTERCHANGES.where(numbered(control_number), *([partners.c.name == partner] if partner else []))
    query = query.order_by(interchanges.c.address_id == partners.c.address_id, interchanges.c.id)
    found = {row.name: row for row in connection.execute(query)}
    if not found:
        message = f"there is no interchange {control_number}" + (f" for partner {partner}" if partner else "")
        raise UsageError(Problem("not-found", message, "`edibatch trace KEY` shows a document's interchange."))
    if len(found) > 1:
        message = f"partners {' and '.join(sorted(found))} each have an interchange {control_number}"
        raise UsageError(Problem("ambiguous", message, "Name one with --partner."))
    return found.popitem()[1]
