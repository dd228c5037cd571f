"""The look-ups that the console and the HTTP API need beside the commands. None changes the ledger."""

from __future__ import annotations

from collections.abc import Iterator
from dataclasses import replace
from datetime import date
from typing import Any

from edibatch.commands.context import Context
from edibatch.config import Configuration
from edibatch.repairs.documents import find_interchange
from edibatch.reports import search, traffic
from edibatch.reports.annotated import Annotated, annotate
from edibatch.reports.audit import AuditEvent, actions, audit
from edibatch.reports.documents import Document, Selection
from edibatch.reports.interchanges import History, Interchange, history, listing
from edibatch.reports.search import Page
from edibatch.reports.trace import Trace, trace

PAGE = 50
_EXPORTED_AT_ONCE = 5000


class Reports:
    def __init__(self, context: Context) -> None:
        self.configuration: Configuration = context.runtime.configuration()
        self.zone = self.configuration.zone()
        self._read, self._clock = context.runtime.ledger().read, context.now

    def documents(self, selection: Selection, size: int = PAGE) -> Page[Document]:
        with self._read() as connection:
            return search.search(connection, selection, size)

    def pages(self, selection: Selection) -> Iterator[Page[Document]]:
        """All of them. No transaction stays open while a slow client reads."""
        yield (found := self.documents(selection, _EXPORTED_AT_ONCE))
        while found.next:
            yield (found := self.documents(replace(selection, before=found.next), _EXPORTED_AT_ONCE))

    def document(self, copy_id: int) -> Trace:
        with self._read() as connection:
            return trace(connection, Selection(ids=[copy_id]))[0]

    def annotated(self, document: Document, start: int | None = None) -> Annotated:
        with self._read() as connection:
            return annotate(connection, self.configuration, document, start)

    def causes(self) -> list[search.Cause]:
        with self._read() as connection:
            return search.causes(connection)

    def count_suspended(self, most: int) -> int:
        with self._read() as connection:
            return search.count_suspended(connection, most)

    def names(self) -> search.Names:
        with self._read() as connection:
            return search.names(connection)

    def interchanges(self, size: int = PAGE, **where: Any) -> Page[Interchange]:
        """`where` takes partner, control_number, stage and before."""
        with self._read() as connection:
            return listing(connection, size, **where)

    def interchange(self, interchange_id: int) -> History:
        with self._read() as connection:
            return history(connection, interchange_id)

    def has_its_number(self, interchange: Interchange) -> bool:
        """Whether `resend` takes its number to mean this one. Numbers wrap, and test traffic has its own."""
        with self._read() as connection:
            return bool(
                find_interchange(connection, interchange.control_number, interchange.partner).id == interchange.id
            )

    def audit(self, action: str | None = None, before: int | None = None, size: int = PAGE) -> Page[AuditEvent]:
        with self._read() as connection:
            return audit(connection, action, before, size)

    def actions(self) -> list[str]:
        with self._read() as connection:
            return actions(connection)

    def traffic_by_day(self, days: int) -> dict[date, traffic.Traffic]:
        with self._read() as connection:
            return traffic.by_day(connection, self._clock(), self.zone, days)

    def traffic_by_partner(self) -> dict[str, traffic.Traffic]:
        with self._read() as connection:
            return traffic.by_partner(connection)
