"""Received rows, for the maps and programs that read them as tables."""

from __future__ import annotations

from collections.abc import Iterator, Mapping, Sequence
from contextlib import contextmanager
from dataclasses import dataclass

from sqlalchemy import Connection, func, select

from edibatch.data.extraction import RowTable
from edibatch.data.sources.received import FIRST_NAME
from edibatch.ledger.ledger import Ledger
from edibatch.ledger.received import rows
from edibatch.ledger.received.documents import ReceivedState, in_received_state
from edibatch.ledger.received_tables import received_documents, row_sets
from edibatch.ledger.tables import events, partners

_CHANGE_ROWS = ("discard", "purge", "resume")
_STAMP = select(
    select(func.max(row_sets.c.id)).scalar_subquery(),
    select(func.count())
    .where(in_received_state(ReceivedState.SUSPENDED), received_documents.c.row_set_id.is_not(None))
    .scalar_subquery(),
    select(func.max(events.c.id))
    .where(events.c.copy_id.is_(None), events.c.action.in_(_CHANGE_ROWS))
    .scalar_subquery(),
)


@contextmanager
def snapshot(ledger: Ledger) -> Iterator[LedgerRows]:
    with ledger.read() as connection:
        yield LedgerRows(connection)


@dataclass(frozen=True, slots=True)
class LedgerRows:
    connection: Connection

    def stamp(self) -> str:
        return str(tuple(self.connection.execute(_STAMP).one()))

    def batches(self, maps: Sequence[str], table: str, test: bool) -> Iterator[Mapping[str, Sequence[str]]]:
        first_names = self._first_names()
        for partner_id, each in self._tables(maps, table, test):
            yield {**each.cells, FIRST_NAME: [first_names[partner_id]] * len(each)}

    def tables(self, maps: Sequence[str], table: str, test: bool = False) -> Iterator[RowTable]:
        """Those of the documents that are received, under their partners' present names."""
        return (each for _, each in self._tables(maps, table, test))

    def _first_names(self) -> dict[int, str]:
        """By partner id. One that took a name which an earlier partner had given up gets its id added."""
        ids: dict[str, int] = {}
        for row in self.connection.execute(select(*partners.c["id", "name", "former_names"]).order_by(partners.c.id)):
            name = row.former_names[0] if row.former_names else row.name
            ids[f"{name}#{row.id}" if name in ids else name] = row.id
        return {id_: name for name, id_ in ids.items()}

    def _tables(self, maps: Sequence[str], table: str, test: bool) -> Iterator[tuple[int, RowTable]]:
        names = dict(self.connection.execute(select(partners.c.id, partners.c.name)).all())
        for outline in rows.kept_sets(self.connection, maps, test):
            if stored := rows.read_rows(self.connection, outline):
                identified = stored.rows.identified(stored.document_ids, names[outline.partner_id])
                for each in identified.tables:
                    if each.shape.name == table and len(each):
                        yield outline.partner_id, each
