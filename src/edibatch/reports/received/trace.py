"""One received document, from its file to its rows and our acknowledgment."""

from __future__ import annotations

from collections.abc import Iterator
from pathlib import PureWindowsPath

from sqlalchemy import Connection, select

from edibatch import edi
from edibatch.core.problems import Problem, UsageError
from edibatch.ledger.received import documents, files, rows
from edibatch.ledger.received_tables import replies, row_files, row_sets
from edibatch.ledger.sql import AnyRow
from edibatch.ledger.tables import deliveries, events, interchanges
from edibatch.reports.deliveries import Delivery, matching_deliveries
from edibatch.reports.documents import Document
from edibatch.reports.interchanges import File
from edibatch.reports.trace import Step, Trace, event_step


def trace_received(connection: Connection, document: Document) -> Trace:
    (stored,) = documents.rows_of(connection, [document.id])
    interchange, file = files.interchange_and_file(connection, stored.interchange_id)
    position, properties, segments = None, {}, []
    if pack := documents.read_pack(connection, stored.pack_id):
        position = pack.documents.rows[stored.slot]
        values = {name: column.values[stored.slot] for name, column in pack.documents.properties.items()}
        properties = {name: value for name, value in values.items() if value}
        segments = edi.usual_notation(pack.kinds[stored.slot], pack.bodies[stored.slot])
    steps = [Step(document.received_at, "received", f"interchange {interchange.control_number} in {file.name}")]
    own_events = select(events).where(events.c.copy_id == document.id).order_by(events.c.id)
    steps += map(event_step, connection.execute(own_events))
    found: list[Delivery] = []
    for step, own_deliveries in _replies(connection, interchange.id):
        steps.append(step)
        found += own_deliveries
    found += _row_deliveries(connection, stored)
    steps += (
        Step(each.delivered_at, "delivered", f"{_place(each)}, by port {each.port}")
        for each in found
        if each.delivered_at
    )
    steps.sort(key=lambda step: step.at)
    return Trace(
        document,
        file.name,
        position,
        properties,
        tuple(segments),
        properties.get("gs06") or properties.get("ung5"),
        properties.get("st02") or properties.get("unh1"),
        tuple(found),
        tuple(steps),
        rows=_rows(connection, stored, document.partner or ""),
    )


def received_file(connection: Connection, document_id: int) -> File:
    """The file that a document came in, as it came."""
    if not (found := documents.rows_of(connection, [document_id])):
        raise UsageError(Problem("not-found", f"the ledger has no received document with the id {document_id}"))
    _, file = files.interchange_and_file(connection, found[0].interchange_id)
    if file.purged:
        raise UsageError(Problem("purged", f"the file of document {found[0].key} has been purged"))
    return File(PureWindowsPath(file.name).name, b"".join(files.file_parts(connection, file.id)))


def _place(delivery: Delivery) -> str:
    return delivery.location or delivery.name


def _replies(connection: Connection, interchange_id: int) -> Iterator[tuple[Step, list[Delivery]]]:
    query = select(interchanges).join(replies, replies.c.sealed_id == interchanges.c.id)
    for sealed in connection.execute(
        query.where(replies.c.interchange_id == interchange_id).order_by(replies.c.id)
    ).all():
        step = Step(sealed.sealed_at, "acknowledged", f"our {sealed.reason}, in interchange {sealed.control_number}")
        yield step, matching_deliveries(connection, deliveries.c.interchange_id == sealed.id)


def _row_deliveries(connection: Connection, stored: AnyRow) -> list[Delivery]:
    """The deliveries of a document's latest rows, except through ports that refused them."""
    export = select(row_sets.c.export_id).where(row_sets.c.id == stored.row_set_id)
    own_files = connection.scalars(select(row_files.c.id).where(row_files.c.export_id.in_(export))).all()
    found = matching_deliveries(connection, deliveries.c.row_file_id.in_(own_files))
    return [each for each in found if each.port not in (stored.owed_ports or ())]


def _rows(connection: Connection, stored: AnyRow, partner: str) -> dict[str, list[dict[str, str | None]]]:
    found = stored.row_set_id and rows.read_rows(connection, rows.row_set(connection, stored.row_set_id), {stored.id})
    return found.rows.identified(found.document_ids, partner).as_records() if found else {}
