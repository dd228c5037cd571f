"""The queries that the console and the HTTP API need beside the commands. None changes the ledger."""

from __future__ import annotations

from collections.abc import Collection
from datetime import date, timedelta

from edibatch.commands.context import Context
from edibatch.ledger.received import holds
from edibatch.reports import acknowledgments, audit, deliveries, interchanges, resends, search, shown, traffic, triggers
from edibatch.reports.annotated import Annotated, annotate
from edibatch.reports.audit import AuditEvent, AuditSelection
from edibatch.reports.deferred import awaited_by
from edibatch.reports.documents import Document, Selection
from edibatch.reports.interchanges import History, Interchange, Stage
from edibatch.reports.paging import Page
from edibatch.reports.received import interchanges as received
from edibatch.reports.received.interchanges import ReceivedInterchange, Reply
from edibatch.reports.received.status import received_by_partner
from edibatch.reports.shown import Shown
from edibatch.reports.trace import Trace
from edibatch.reports.traces import trace

PAGE = 50


class Reports:
    """Runs each report in a transaction of its own, so that none stays open while a slow client reads."""

    def __init__(self, context: Context) -> None:
        self.configuration = context.runtime.configuration()
        self.zone = self.configuration.zone()
        self._read, self._clock = context.runtime.ledger().read, context.now

    # Documents

    def documents(self, selection: Selection, size: int = PAGE) -> Page[Document]:
        with self._read() as connection:
            return search.search(connection, selection, size)

    def document(self, copy_id: int) -> Trace:
        with self._read() as connection:
            return trace(connection, Selection(ids=[copy_id]))[0]

    def with_key_or_reference(self, number: str) -> list[int]:
        """The ids of the documents, in the order they came."""
        return sorted({*self.ids(Selection([number])), *self.ids(Selection(reference=number))})

    def annotated(self, document: Document, start: int | None = None) -> Annotated:
        with self._read() as connection:
            return annotate(connection, self.configuration, document, start)

    def awaited_by(self, document: Document) -> str | None:
        if document.state != "waiting":
            return None
        with self._read() as connection:
            return awaited_by(connection, self.configuration, self._clock(), document.id)

    def later_copies(self, ids: Collection[int]) -> dict[int, Document]:
        with self._read() as connection:
            return resends.later_copies(connection, ids)

    def compare(self, document: Document) -> resends.Comparison | None:
        with self._read() as connection:
            return resends.compare(connection, document)

    def causes(self) -> list[tuple[search.Cause, Shown]]:
        with self._read() as connection:
            return search.causes(connection)

    def count_by_cause(self) -> dict[str, int]:
        with self._read() as connection:
            return search.count_by_cause(connection)

    def count_suspended(self, most: int) -> int:
        with self._read() as connection:
            return search.count_suspended(connection, most)

    def names(self) -> search.Names:
        with self._read() as connection:
            return search.names(connection)

    def ids(self, selection: Selection) -> list[int]:
        with self._read() as connection:
            return shown.ids_of(connection, selection)

    def shown(self, selection: Selection) -> Shown:
        with self._read() as connection:
            return shown.shown(connection, selection)

    def shown_in_batches(self, names: Collection[str]) -> dict[str, Shown]:
        with self._read() as connection:
            return {name: shown.shown_in_batch(connection, name) for name in names}

    def still_shown(self, selection: Selection, token: str) -> list[int]:
        with self._read() as connection:
            return shown.still_shown(connection, selection, token)

    # Interchanges

    def interchanges(
        self,
        size: int = PAGE,
        *,
        partner: str | None = None,
        control_number: str | None = None,
        stage: Stage | None = None,
        before: int | None = None,
        batch: str | None = None,
        after: int | None = None,
    ) -> Page[Interchange]:
        with self._read() as connection:
            return interchanges.listing(connection, size, partner, control_number, stage, before, batch, after)

    def interchanges_with(self, ids: Collection[int]) -> list[Interchange]:
        with self._read() as connection:
            return interchanges.with_ids(connection, ids)

    def interchange(self, interchange_id: int) -> History:
        with self._read() as connection:
            return interchanges.history(connection, interchange_id)

    def delivery(self, delivery_id: int) -> deliveries.Delivery:
        with self._read() as connection:
            return deliveries.with_id(connection, delivery_id)

    def latest_interchange_id(self) -> int:
        with self._read() as connection:
            return interchanges.latest_id(connection)

    def acknowledged_by(self, source: str, count: int) -> list[int]:
        with self._read() as connection:
            return acknowledgments.interchanges_answered(connection, source, count)

    # Received interchanges

    def received(
        self,
        size: int = PAGE,
        *,
        partner: str | None = None,
        control_number: str | None = None,
        before: int | None = None,
    ) -> Page[ReceivedInterchange]:
        with self._read() as connection:
            return received.listing(connection, size, partner, control_number, before)

    def received_interchange(self, interchange_id: int) -> tuple[ReceivedInterchange, list[Reply]]:
        with self._read() as connection:
            return received.with_id(connection, interchange_id), received.replies_to(connection, interchange_id)

    def received_with(self, document_id: int) -> ReceivedInterchange | None:
        with self._read() as connection:
            return received.holding(connection, document_id)

    def received_lately(self, partner: str, days: int) -> int:
        first_day = self._clock().astimezone(self.zone).date() - timedelta(days=days - 1)
        with self._read() as connection:
            return received.count_since(connection, partner, traffic.start_of(first_day, self.zone))

    def held(self) -> set[str]:
        """The row ports, and our acknowledgments, that wait for `start`."""
        with self._read() as connection:
            return holds.held(connection)

    # Triggers

    def stored_trigger(self, trigger_id: int) -> triggers.StoredTrigger | None:
        with self._read() as connection:
            return triggers.stored(connection, trigger_id)

    def is_due(self, batch: str) -> bool:
        with self._read() as connection:
            return triggers.is_due(connection, batch)

    # The audit trail, and totals

    def audit(self, selection: AuditSelection, size: int = PAGE) -> Page[AuditEvent]:
        with self._read() as connection:
            return audit.audit(connection, selection, size)

    def actions(self) -> list[str]:
        with self._read() as connection:
            return audit.actions(connection)

    def traffic_by_day(self, days: int, partner: str | None = None) -> dict[date, traffic.Traffic]:
        with self._read() as connection:
            return traffic.by_day(connection, self._clock(), self.zone, days, partner)

    def received_by_partner(self) -> dict[str, int]:
        with self._read() as connection:
            return received_by_partner(connection)

    def traffic_by_partner(self) -> dict[str, traffic.Traffic]:
        with self._read() as connection:
            return traffic.by_partner(connection)
