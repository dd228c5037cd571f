"""Reads stored documents again with today's maps: after an edit, and for `resume`."""

from __future__ import annotations

from collections.abc import Iterator, Sequence
from datetime import datetime
from itertools import groupby

from sqlalchemy import Connection

from edibatch.core.columns import take
from edibatch.core.documents import Chunk
from edibatch.inbound.duplicates import Candidates, find_duplicates, other_keys
from edibatch.inbound.reading import DocumentReader, Reading, document_references
from edibatch.inbound.tally import InboundTally
from edibatch.ledger import Ledger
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

    def read(self, ledger: Ledger, ids: Sequence[int]) -> None:
        """Each of these that is suspended becomes received or suspended. One that is no partner's, or is purged, stays.

        The maps run before the write begins, since a lookup in a database may keep them waiting.
        """
        with ledger.read() as connection:
            runs = list(_runs(documents.suspended_among(connection, ids)))
        made = [self._make(ledger, alike) for alike in runs]
        with ledger.write() as connection:
            self._active_config.check_version(connection)
            unchanged = {(row.id, row.pack_id) for row in documents.suspended_among(connection, ids)}
            for alike, each in zip(runs, made, strict=True):
                if all((row.id, row.pack_id) in unchanged for row in alike):
                    self._store(connection, alike, each)

    def _make(self, ledger: Ledger, alike: Sequence[AnyRow]) -> tuple[str, Chunk, Reading] | None:
        partner = self._active_config.partner_names.get(alike[0].partner_id)
        with ledger.read() as connection:
            pack = documents.read_pack(connection, alike[0].pack_id)
        if not (partner and pack):
            return None
        chunk = take(pack.documents, [row.slot for row in alike])
        return partner, chunk, self._reader.read(partner, self._reader.map_for(partner, chunk.kinds[0]), chunk)

    def _store(self, connection: Connection, alike: Sequence[AnyRow], made: tuple[str, Chunk, Reading] | None) -> None:
        if made is None:
            documents.set_stamp(connection, [row.id for row in alike], self._stamp)
        else:
            partner, chunk, reading = made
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
            others = other_keys(self._active_config.inbound_keys, reading)
            candidates = Candidates(ids, [row.digest for row in stored], reading.keys, first.type, others)
            approved = {index for index, row in enumerate(stored) if row.approved}
            since = first.received_at - map.duplicates_within
            suspended |= find_duplicates(connection, scope, candidates, since, set(suspended), approved)
            if len(suspended) < len(ids):
                content = rows.packed(reading.rows)
                # Rows that were asked for once more must not be passed over for the mark of their first time.
                again = bool(first.owed_ports) and rows.row_set(connection, first.row_set_id).again
                verdicts.row_set_id = rows.add_row_set(
                    connection, first.interchange_id, scope, map.digest, ids, content, first.owed_ports, again=again
                )
                rows.note_unread(connection, scope, map.digest, reading.unread, self._now)
        return verdicts


def _runs(stored: Sequence[AnyRow]) -> Iterator[list[AnyRow]]:
    """Those of one pack whose rows are to go to the same ports."""
    return (list(run) for _, run in groupby(stored, lambda row: (row.pack_id, row.owed_ports, row.row_set_id)))
