"""The inbound stages of a pass that work on stored documents: reading the suspended ones again."""

from __future__ import annotations

from collections.abc import Sequence
from datetime import datetime
from pathlib import Path

from edibatch.core.problems import Problem
from edibatch.core.progress import Progress
from edibatch.core.scratch import temporary_folder
from edibatch.inbound.parties import Parties, allowed_senders
from edibatch.inbound.reading import DocumentReader, reading_stamp
from edibatch.inbound.rereading import Rereader
from edibatch.ledger import Ledger
from edibatch.ledger.deliveries.outdated_rows import drop_outdated, outdated_deliveries
from edibatch.ledger.received import documents, files
from edibatch.ledger.sql import AnyRow
from edibatch.outbound.intake.admission import Admission
from edibatch.outbound.intake.files import FileIntake, is_sent_on
from edibatch.outbound.intake.uploads import Upload
from edibatch.runtime.outcome import Outcome

_DOCUMENTS_AT_ONCE = 2000


class Rereading:
    """Gives stored documents what today's configuration makes of them, and adds that to the outcome."""

    def __init__(
        self, ledger: Ledger, admission: Admission, outcome: Outcome, now: datetime, progress: Progress
    ) -> None:
        self._ledger, self._admission, self._outcome = ledger, admission, outcome
        self._now, self._progress = now, progress
        self._active_config = admission.active_config
        self._configuration = admission.active_config.configuration

    def read_stale(self, *, patient: bool) -> None:
        """Those that are suspended, if a map, a lookup or a partner has changed since they were last read.

        A lookup in a database may have changed at any time: `serve` asks it at each `poll`.
        """
        self._suspend_outdated()
        with self._ledger.read() as connection:
            if not documents.has_suspended(connection):
                return
        period = self._now.timestamp() // max(self._configuration.settings.poll.total_seconds(), 1)
        stamp = reading_stamp(self._configuration, f"{self._now} {id(self)}" if patient else str(period))
        digests = [each.digest for each in self._configuration.inbound_maps.values()]
        with self._ledger.read() as connection:
            stale = documents.to_read_again(connection, stamp, digests)
        self.read(stale, stamp, counting_suspended=False)

    def read(self, ids: Sequence[int], stamp: str = "", *, counting_suspended: bool = True) -> None:
        """Those of the ids that are suspended."""
        for start in range(0, len(ids), _DOCUMENTS_AT_ONCE):
            some = ids[start : start + _DOCUMENTS_AT_ONCE]
            self._take_in_again(some)
            with DocumentReader(self._configuration, self._now) as reader:
                rereader = Rereader(self._active_config, reader, stamp, self._now)
                rereader.read(self._ledger, some)
            if counting_suspended:
                self._outcome.inbound.add(rereader.tally)
            else:
                self._outcome.inbound.received += rereader.tally.received
            self._progress("reading again", len(some))

    def _suspend_outdated(self) -> None:
        """Rows that wait for a column which their map no longer has would hold up their port for ever."""
        maps = self._configuration.inbound_maps
        with self._ledger.read() as connection:
            if not (maps and outdated_deliveries(connection, maps)):
                return
        with self._ledger.write() as connection:
            self._active_config.check_version(connection)
            drop_outdated(connection, maps, self._now)

    def _take_in_again(self, ids: Sequence[int]) -> None:
        """An interchange of unknown parties has been neither checked nor acknowledged, so it starts from its file."""
        with self._ledger.read() as connection:
            unknown = files.of_unknown_parties(connection, ids)
        settled = [row for row in unknown if not isinstance(self._sender_of(row), Problem)]
        for file_id, row in {row.file_id: row for row in settled}.items():
            own = [each for each in settled if each.file_id == file_id]
            with temporary_folder() as folder:
                with self._ledger.read() as connection, (path := Path(folder) / "file").open("wb") as copy:
                    copy.writelines(files.file_parts(connection, file_id))
                    discarded = files.discarded_in(connection, own)
                intake = FileIntake(self._ledger, self._admission, self._now, self._progress)
                (received,) = intake.take([Upload(row.name, path, row.properties, discarded=discarded)])
            self._outcome.add_file(received)
            if not received.refusal:
                with self._ledger.write() as connection:
                    for each in own:
                        files.forget_interchange(connection, each)

    def _sender_of(self, interchange: AnyRow) -> str | Problem | None:
        if is_sent_on(self._configuration, interchange.properties):
            return None
        allowed = allowed_senders(self._configuration, interchange.properties)
        return Parties(self._configuration).sender_of(interchange.standard, interchange.envelope, allowed)
