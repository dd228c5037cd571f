"""Finding received documents. They share their ids, `Document` and `Selection` with the ones that we send."""

from __future__ import annotations

from collections.abc import Iterator

from sqlalchemy import ColumnElement, Connection, exists, false, func, select

from edibatch.core.problems import Problem
from edibatch.edi.references import Reference
from edibatch.ledger.deliveries.states import FINISHED
from edibatch.ledger.received.documents import DELIVERED, UNRESOLVED, ReceivedState, in_received_state
from edibatch.ledger.received_tables import received_documents, received_interchanges, row_files, row_sets
from edibatch.ledger.sql import AnyRow
from edibatch.ledger.tables import deliveries, partners
from edibatch.reports.documents import INBOUND, OUTBOUND, Document, Selection, numbered

_own = received_documents.c
_UNDELIVERED_EXPORTS = (
    select(row_files.c.export_id)
    .join(deliveries, deliveries.c.row_file_id == row_files.c.id)
    .where(deliveries.c.state.not_in(FINISHED))
    .correlate(None)
)
ROWS_DELIVERED = exists().where(
    row_sets.c.id == _own.row_set_id,
    row_files.c.export_id == row_sets.c.export_id,
    row_sets.c.export_id.not_in(_UNDELIVERED_EXPORTS),
)

DOCUMENTS = (
    select(
        *_own["id", "key", "type", "map", "state", "problems", "notes", "received_at"],
        partners.c.name.label("partner"),
        received_interchanges.c.control_number,
        ROWS_DELIVERED.label("is_delivered"),
    )
    .outerjoin(partners, partners.c.id == _own.partner_id)
    .join(received_interchanges, received_interchanges.c.id == _own.interchange_id)
)


def conditions(connection: Connection, selection: Selection) -> Iterator[ColumnElement[bool]]:
    """As `Selection.conditions`, on `received_documents`."""
    if selection.direction == OUTBOUND or selection.batch is not None or selection.interchange_id is not None:
        yield false()
    yield from selection.common_conditions(connection, received_documents)
    if selection.state is not None:
        yield _in_shown_state(selection.state)
    if selection.map is not None:
        yield _own.map == selection.map
    if selection.type is not None:
        yield _own.type == selection.type
    if selection.control_number is not None:
        has_number = numbered(received_interchanges, selection.control_number)
        yield _own.interchange_id.in_(select(received_interchanges.c.id).where(has_number).correlate(None))
    if selection.cause is not None:
        yield in_received_state(ReceivedState.SUSPENDED) & (_own.cause == selection.cause)
    if selection.unresolved:
        yield UNRESOLVED


def count(connection: Connection, *where: ColumnElement[bool]) -> int:
    return connection.scalar(select(func.count()).select_from(received_documents).where(*where)) or 0


def as_document(row: AnyRow, references: tuple[Reference, ...] = ()) -> Document:
    return Document(
        id=row.id,
        key=row.key,
        type=row.type,
        map=row.map or None,
        partner=row.partner,
        batch=None,
        state=DELIVERED if row.state == ReceivedState.RECEIVED and row.is_delivered else row.state,
        problems=tuple(Problem(**each) for each in (*(row.problems or ()), *(row.notes or ()))),
        received_at=row.received_at,
        edition=1,
        interchange_id=None,
        control_number=row.control_number,
        direction=INBOUND,
        references=references,
    )


def _in_shown_state(state: str) -> ColumnElement[bool]:
    if state in (DELIVERED, ReceivedState.RECEIVED):
        # The sets are found once, and not for each document that a search passes over.
        gone = select(row_files.c.export_id).where(row_files.c.export_id.not_in(_UNDELIVERED_EXPORTS))
        is_delivered = func.coalesce(_own.row_set_id, 0).in_(
            select(row_sets.c.id).where(row_sets.c.export_id.in_(gone))
        )
        return in_received_state(ReceivedState.RECEIVED) & (is_delivered if state == DELIVERED else ~is_delivered)
    return in_received_state(ReceivedState(state)) if state in set(ReceivedState) else false()
