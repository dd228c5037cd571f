"""One document, from its source row to its acknowledgment."""

from __future__ import annotations

from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from datetime import datetime

from sqlalchemy import Connection, select

from edibatch import edi
from edibatch.ledger.answers import ANSWERED
from edibatch.ledger.packs import read_packs
from edibatch.ledger.sql import AnyRow
from edibatch.ledger.tables import copies, events, groups, interchanges
from edibatch.ledger.transaction_sets import TransactionSet, set_holding
from edibatch.outbound import acknowledgments
from edibatch.outbound.routing.properties import source_of
from edibatch.reports.deliveries import Delivery, history
from edibatch.reports.documents import Document

_HIDDEN = "edibatch."
"""How the properties begin that are edibatch's own."""


@dataclass(frozen=True, slots=True)
class Step:
    at: datetime
    what: str
    detail: str


@dataclass(frozen=True, slots=True)
class Trace:
    document: Document
    source: str | None
    """None, like `row`, and with no properties or segments, once it is purged or if a baseline recorded it."""
    row: int | None
    properties: dict[str, str]
    segments: tuple[str, ...]
    group_number: str | None
    document_number: str | None
    deliveries: tuple[Delivery, ...]
    timeline: tuple[Step, ...]
    rows: dict[str, list[dict[str, str | None]]] | None = None
    """Of a received document, by table."""


def trace_copy(connection: Connection, document: Document) -> Trace:
    copy = connection.execute(select(copies).where(copies.c.id == document.id)).one()
    source, row, properties, segments = None, None, {}, []
    if pack := read_packs(connection, [copy.pack_id]).get(copy.pack_id):
        stored = pack.documents
        source, row = source_of(stored, copy.slot), stored.rows[copy.slot]
        values = {
            name: column.values[copy.slot] for name, column in stored.properties.items() if not name.startswith(_HIDDEN)
        }
        properties = {name: value for name, value in values.items() if value}
        segments = edi.usual_notation(pack.kinds[copy.slot], pack.bodies[copy.slot])
    came = (
        "recorded as sent elsewhere" if document.state == "skipped" else f"from {source}, row {row}" if source else ""
    )
    steps = [Step(document.received_at, "received", came)]
    own_events = select(events).where(events.c.copy_id == copy.id).order_by(events.c.id)
    steps += map(event_step, connection.execute(own_events))
    is_answered = any(step.what == ANSWERED for step in steps)
    group = connection.execute(select(groups).where(groups.c.id == copy.group_id)).first()
    number, deliveries = None, []
    if group:
        sent_in = set_holding(connection, group, copy.id)
        number = sent_in.control_number or None
        deliveries = history(connection, group.interchange_id)
        interchange = connection.execute(select(interchanges).where(interchanges.c.id == group.interchange_id)).one()
        steps += _sending_steps(document, interchange, group, sent_in, deliveries)
        steps += _acknowledged(document, acknowledgments.answers_to(connection, interchange.id), is_answered)
    steps.sort(key=lambda step: step.at)
    group_number = group.control_number if group else None
    return Trace(
        document, source, row, properties, tuple(segments), group_number, number, tuple(deliveries), tuple(steps)
    )


def event_step(event: AnyRow) -> Step:
    if event.action == "suspended":
        return Step(event.at, event.action, f"until this time, for {event.detail}")
    if event.action == ANSWERED:
        return Step(event.at, event.action, event.detail)
    return Step(event.at, event.action, f"{event.detail}, by {event.actor}")


def _acknowledged(document: Document, kept: Sequence[acknowledgments.Kept], is_answered: bool) -> Iterator[Step]:
    """Yields a step for each acknowledgment. The last has the document's verdict, since the ledger keeps no other.

    A business answer leaves its own verdict in the timelines of the documents that it names.
    """
    came = [each for each in kept if edi.is_acknowledgment(each.kind)]
    with_verdict = [] if is_answered else came[-1:]
    verdicts = {"accepted": "accepted", "rejected": "rejected", "discarded": "rejected"}
    for each in came[: len(came) - len(with_verdict)]:
        yield Step(each.received_at, "acknowledged", f"a {each.kind.type} came for its interchange ({each.source})")
    for each in with_verdict:
        verdict = verdicts.get(document.state, "not answered")
        yield Step(
            each.received_at, "acknowledged", f"this document is {verdict}, as of the {each.kind.type} ({each.source})"
        )


def _sending_steps(
    document: Document,
    interchange: AnyRow,
    group: AnyRow,
    sent_in: TransactionSet,
    deliveries: Sequence[Delivery],
) -> Iterator[Step]:
    numbers = {
        "interchange": interchange.control_number,
        "group": group.control_number,
        "document": sent_in.control_number,
    }
    named = ", ".join(f"{name} {value}" for name, value in numbers.items() if value)
    if sent_in.spans:
        numbered = f" numbered {sent_in.reference}" if sent_in.reference else ""
        named += f" (a set of {len(sent_in.copy_ids):,}{numbered})"
    yield Step(interchange.sealed_at, "released", f"{named}, from batch {document.batch} ({interchange.reason})")
    for each in deliveries:
        if each.delivered_at and each.settled_by:
            yield Step(each.delivered_at, "settled", f"{each.name} arrived, on the word of {each.settled_by}")
        elif each.delivered_at:
            yield Step(each.delivered_at, "delivered", f"{each.location or each.name}, by port {each.port}")
        yield from (Step(receipt.received_at, "receipt", receipt.disposition) for receipt in each.receipts)
