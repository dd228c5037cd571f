"""Deliveries of rows that can never fit their tables, because the map has been corrected since it made them."""

from __future__ import annotations

from collections.abc import Mapping
from datetime import datetime
from typing import NamedTuple

from sqlalchemy import Connection, select

from edibatch.core.problems import Problem
from edibatch.data.extraction import InboundMap
from edibatch.ledger.contents import decompress
from edibatch.ledger.deliveries.states import QUEUED, Change, apply
from edibatch.ledger.received_tables import row_files, row_sets
from edibatch.ledger.tables import deliveries
from edibatch.transports.database.payload import Payload

_TABLE_FAULTS = ("missing-column", "missing-table")
_OUTDATED = Problem("row-refused", "its rows do not fit the port's tables, and its map has changed since")
_QUEUED_ROWS = (
    select(deliveries, *row_files.c["export_id", "map"])
    .join(row_files, row_files.c.id == deliveries.c.row_file_id)
    .where(QUEUED, row_files.c.format == "tables")
)


class Outdated(NamedTuple):
    delivery_id: int
    version: int
    row_file_id: int


def outdated_deliveries(connection: Connection, maps: Mapping[str, InboundMap]) -> list[Outdated]:
    """Those whose rows an earlier form of their map made, in the queues that wait for a table or a column."""
    pending = [row for row in connection.execute(_QUEUED_ROWS) if row.state == "pending" and row.map in maps]
    stuck = {(row.port, row.partner_id) for row in pending if row.problem and row.problem["code"] in _TABLE_FAULTS}
    found = []
    for row in (row for row in pending if (row.port, row.partner_id) in stuck):
        digests = connection.scalars(select(row_sets.c.map_digest).where(row_sets.c.export_id == row.export_id))
        if maps[row.map].digest not in digests.all():
            found.append(Outdated(row.id, row.version, row.row_file_id))
    return found


def drop_outdated(connection: Connection, maps: Mapping[str, InboundMap], now: datetime) -> None:
    """Suspends the documents of such deliveries, so that today's map reads them for that port alone."""
    for each in outdated_deliveries(connection, maps):
        content = connection.execute(select(row_files.c.content).where(row_files.c.id == each.row_file_id)).scalar_one()
        ids = map(int, Payload.loads(decompress(content)).rows.tables[0].cells["document_id"])
        values = {"state": "dropped", "problem": None, "next_attempt_at": None}
        apply(connection, [Change(each.delivery_id, each.version, values, refusals=dict.fromkeys(ids, _OUTDATED))], now)
