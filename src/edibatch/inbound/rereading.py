"""Reads stored documents again with today's maps: after an edit, and for `resume`."""

from __future__ import annotations

from collections.abc import Iterator, Sequence
from datetime import datetime
from itertools import groupby

from sqlalchemy import Connection

from edibatch.core.columns import take
from edibatch.inbound.duplicates import Candidates, find_duplicates
from edibatch.inbound.reading import DocumentReader, Reading, document_references
from edibatch.inbound.tally import InboundTally
from edibatch.ledger.active_config import ActiveConfig
from edibatch.ledger.received import documents, rows
from edibatch.ledger.received.documents import Scope, Verdicts
from edibatch.ledger.references import set_references
from edibatch.ledger.sql import AnyRow


class Rereader:
    """The partner has had its acknowledgment, so the schema is not asked again."""

    def __init__(self, active_config: ActiveConfig, reader: DocumentReader, stamp: str, now: datetime) -> None:
        self._active_config, self._reader, self._stamp, self._now = active_config, reader, stamp, now
        self.tally = InboundTally()

    def read(self, connection: Connection, stored: Sequence[AnyRow]) -> None:
        """Each becomes received or suspended. One that is no partner's, or is purged, stays as it is."""
        for alike in _runs(stored):
            partner = self._active_config.partner_names.get(alike[0].partner_id)
            if not partner or not (pack := documents.read_pack(connection, alike[0].pack_id)):
                documents.set_stamp(connection, [row.id for row in alike], self._stamp)
                continue
            chunk = take(pack.documents, [row.slot for row in alike])
            reading = self._reader.read(partner, self._reader.map_for(partner, chunk.kinds[0]), chunk)
            verdicts = self._judge(connection, alike, reading)
            documents.update_documents(connection, alike, verdicts)
            set_references(connection, [row.id for row in alike], document_references(chunk, reading))
            self.tally.count(verdicts, alike[0].type, partner)

    def _judge(self, connection: Connection, stored: Sequence[AnyRow], reading: Reading) -> Verdicts:
        map, first, ids = reading.map, stored[0], [row.id for row in stored]
        keys = [key or row.key for key, row in zip(reading.keys, stored, strict=True)]
        suspended = dict(reading.problems)
        verdicts = Verdicts(map.name if map else "", keys, suspended=suspended, stamp=self._stamp)
        if map and reading.rows:
            scope = Scope(first.partner_id, map.name, first.test)
            candidates = Candidates(ids, [row.digest for row in stored], reading.keys)
            approved = {index for index, row in enumerate(stored) if row.approved}
            since = first.received_at - map.duplicates_within
            suspended |= find_duplicates(connection, scope, candidates, since, set(suspended), approved)
            if len(suspended) < len(ids):
                content = rows.packed(reading.rows)
                verdicts.row_set_id = rows.add_row_set(
                    connection, first.interchange_id, scope, map.digest, ids, content, first.owed_ports
                )
                rows.note_unread(connection, scope, map.digest, reading.unread, self._now)
        return verdicts


def _runs(stored: Sequence[AnyRow]) -> Iterator[list[AnyRow]]:
    """Those of one pack whose rows are to go to the same ports."""
    return (list(run) for _, run in groupby(stored, lambda row: (row.pack_id, row.owed_ports)))
