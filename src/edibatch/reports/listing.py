"""Documents of both directions together. Their ids are one series, in the order they came."""

from __future__ import annotations

from collections.abc import Iterator
from heapq import merge
from operator import attrgetter
from typing import Any, NamedTuple

from sqlalchemy import ColumnElement, Connection, Table

from edibatch.ledger import Ledger
from edibatch.ledger.received_tables import received_documents
from edibatch.ledger.references import find_referring, references_of
from edibatch.ledger.sql import among
from edibatch.ledger.tables import copies
from edibatch.ledger.transaction_sets import copies_in_sets_numbered
from edibatch.reports import documents as sent
from edibatch.reports.documents import Document, Selection
from edibatch.reports.received import documents as received

_PAGE = 5000


class Side(NamedTuple):
    """The documents of one direction that a selection takes. The table has `id`, `key`, `state` and `cause`."""

    table: Table
    conditions: list[ColumnElement[bool]]

    def documents(self, connection: Connection, *where: ColumnElement[bool]) -> Iterator[Document]:
        """Yields them in the order they came, in constant memory. `where` replaces the selection's conditions."""
        report: Any = sent if self.table is copies else received
        query = report.DOCUMENTS.where(*(where or self.conditions)).order_by(self.table.c.id)
        for rows in connection.execute(query.execution_options(yield_per=_PAGE)).partitions():
            references = references_of(connection, [row.id for row in rows])
            yield from (report.as_document(row, tuple(references[row.id])) for row in rows)


def sides(connection: Connection, selection: Selection) -> tuple[Side, Side]:
    """Splits a selection into its outbound and its inbound side."""
    outbound = Side(copies, list(selection.conditions(connection)))
    inbound = Side(received_documents, list(received.conditions(connection, selection)))
    if selection.reference is not None:
        ids = _with_reference(connection, selection.reference)
        for side in (outbound, inbound):
            side.conditions.append(among(side.table.c.id, ids))
    return outbound, inbound


def _with_reference(connection: Connection, number: str) -> list[int]:
    """The ids of the documents that have a reference, and of those that were combined into a set that has it."""
    own = [id_ for found in find_referring(connection, [number]).values() for id_, _ in found]
    return [*own, *copies_in_sets_numbered(connection, number.strip())]


def in_order(*each_in_order: Iterator[Document]) -> Iterator[Document]:
    return iter(merge(*each_in_order, key=attrgetter("id")))


def find(connection: Connection, selection: Selection) -> list[Document]:
    return list(in_order(*(side.documents(connection) for side in sides(connection, selection))))


def stream(ledger: Ledger, selection: Selection) -> Iterator[Document]:
    """As `find`, from one snapshot, in constant memory."""
    with ledger.read() as connection:
        yield from in_order(*(side.documents(connection) for side in sides(connection, selection)))
