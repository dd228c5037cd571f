"""One pass: take in all the data, then apply the triggers, release what is due, and deliver."""

from __future__ import annotations

from collections.abc import Collection, Iterable, Iterator, Mapping, Sequence
from contextlib import closing, contextmanager, suppress
from pathlib import Path

from edibatch.config.environments import downloads_folder
from edibatch.core.file_version import file_version, is_being_written
from edibatch.core.problems import ConfigError, InputError, Problem, UsageError, suggestion
from edibatch.core.progress import Progress
from edibatch.data.mapping import Map
from edibatch.inbound.exporting import Exporter
from edibatch.inbound.mdns import post_mdns
from edibatch.ledger import incidents
from edibatch.ledger.active_config import StaleConfiguration
from edibatch.ledger.batches import stored_triggers
from edibatch.ledger.copies import next_copy_id
from edibatch.ledger.events import record_event
from edibatch.ledger.feeds import delete_unneeded_files
from edibatch.ledger.history import count_waiting, maps_with_waiting_copies
from edibatch.ledger.maps import recorded_maps
from edibatch.outbound.deferral import update_deferred
from edibatch.outbound.delivery.dispatcher import Scope, all_queues
from edibatch.outbound.delivery.sender import QueueSet
from edibatch.outbound.intake.admission import Admission
from edibatch.outbound.intake.feeds import Feed
from edibatch.outbound.intake.file_stability import FileStability, has_stalled, left_open
from edibatch.outbound.intake.map_runs import MapUpdate, has_rows
from edibatch.outbound.intake.planning import Baseline
from edibatch.outbound.intake.recorded_maps import record_maps
from edibatch.outbound.release.releaser import Releaser
from edibatch.outbound.release.replies import seal_replies
from edibatch.outbound.release.sealing import Sealed
from edibatch.outbound.release.triggers import apply_stored
from edibatch.runtime.outcome import Outcome
from edibatch.runtime.pipeline import Pipeline
from edibatch.runtime.receiving import Rereading
from edibatch.transports.as2 import As2InboxSettings
from edibatch.transports.downloads import stranded

_RELEASE_EVERY = 1000
"""In documents. A smaller input is released when all of it is in."""


class Pass:
    """The stages, and the outcome that they add to. `run` calls all in order, and other commands those they need.

    A patient pass waits for other workers and for its deliveries. Those of `serve` leave both for their next turn.
    """

    def __init__(self, pipeline: Pipeline, progress: Progress, *, patient: bool = True) -> None:
        pipeline.route_again(progress)  # Nothing may be admitted or sealed before this.
        self.pipeline, self.progress, self.patient = pipeline, progress, patient
        self.configuration, self.ledger, self.active_config = (
            pipeline.configuration,
            pipeline.ledger,
            pipeline.active_config,
        )
        self.now = pipeline.clock()
        self.outcome = Outcome()
        self.admission = Admission(self.active_config, pipeline.router, self.now, self.outcome.documents)
        self.failing: set[tuple[str, str]] = set()
        """The kind and name of each map or inbox that this pass has found to have an incident."""
        self._exported_for: set[int] = set()
        self._is_being_written = False
        self._first_copy = self._accepted_at_release = 0

    def run(self, maps: Sequence[str], tables: Mapping[str, object], *, flush: bool) -> Outcome:
        """Naming maps leaves the inboxes alone, and takes nothing new from the other maps."""
        chosen = self.maps(maps, tables)
        map_ids = self.start_intake()
        with self.ledger.read() as connection:
            # One stored while this pass is under way may belong after data that the pass has not seen.
            triggers = stored_triggers(connection)
        answering = [each for each in chosen if self.configuration.reads_received(each)]
        for each in (each for each in chosen if each not in answering):
            self.take_map(each, map_ids, Feed(tables))
        # Twice if a trigger came, since its data may have been dropped in an inbox that was read just before.
        for _ in range(0 if maps else 2):
            before = len(self.outcome.files)
            for name in self.configuration.settings.inboxes:
                self.take_inbox(name, map_ids)
            if not any(file.triggers for file in self.outcome.files[before:]):
                break
        if answering:  # They see what this very pass has received.
            self.pass_on_received()
        for each in answering:
            self.take_map(each, map_ids, Feed(tables))
        if maps:
            self.refresh_waiting(maps, tables)
        triggers += [trigger for file in self.outcome.files for trigger in file.triggers]
        # They stay stored while a file that may hold their data is being written.
        self.release(() if self._is_being_written else triggers, flush=flush)
        self.deliver()
        while update_deferred(self.ledger, self.active_config, self.now):  # What they came after is now delivered.
            self.release(flush=flush)
            self.deliver()
        self.review()
        with self.ledger.read() as connection:
            self.outcome.waiting = count_waiting(connection)
        return self.outcome

    def baseline(self, maps: Sequence[str], tables: Mapping[str, object], baseline: Baseline, actor: str) -> Outcome:
        """It sends nothing. The outcome's `waiting` counts the copies that it has left alone."""
        feed, named = Feed(tables), self.maps(maps, tables)
        chosen = {each.name: each for each in named if has_rows(self.configuration, each, feed)}
        # A map that only inboxes feed has nothing to record, but the baseline still settles that it is a new one.
        map_ids = self.record_maps(chosen, [each.name for each in named if each.name not in chosen])
        for each in chosen.values():
            self.read_map(each, map_ids, feed, baseline=baseline)
        with self.ledger.write() as connection:
            detail = f"{self.outcome.documents.skipped:,} documents of {', '.join(chosen)}"
            detail += f" for partner {baseline.partner}" if baseline.partner else ""
            record_event(connection, self.now, actor, "run --baseline", detail)
            if not baseline.waiting:
                partner_id = self.active_config.id_of(baseline.partner) if baseline.partner else None
                self.outcome.waiting = count_waiting(connection, [map_ids[name] for name in chosen], partner_id)
        return self.outcome

    def maps(self, names: Sequence[str], tables: Mapping[str, object]) -> list[Map]:
        """Those that are named, or all."""
        known = self.configuration.maps
        used = {source for each in known.values() for source in each.sources | each.lookups}
        catalog = self.configuration.catalog(tables=tables)
        for name in tables:
            if not catalog.feeds(name) & used:
                raise UsageError(Problem("not-found", f"no map reads a source named {name}", suggestion(name, used)))
        chosen = [known[self.configuration.require("map", name, known)] for name in dict.fromkeys(names)]
        return chosen or list(known.values())

    def record_maps(self, baselined: Collection[str] = (), excused: Collection[str] = ()) -> dict[str, int]:
        with self.ledger.write() as connection:
            self.active_config.check_version(connection)
            return record_maps(connection, self.configuration, baselined, excused)

    def start_intake(self) -> dict[str, int]:
        """Returns the maps' ids, and clears the incidents of maps and inboxes that are no longer read."""
        from edibatch.outbound.intake.inboxes import file_subject

        try:
            map_ids = self.record_maps()
        except ConfigError as error:
            if not isinstance(error, StaleConfiguration):
                incidents.report(self.ledger, "intake", "", error.problems, self.now)
            raise
        inboxes = self.configuration.settings.inboxes
        endings = tuple(file_subject(name, "") for name in inboxes)
        with self.ledger.read() as connection:
            gone = {
                "intake": incidents.names(connection, "intake"),
                incidents.MAP: incidents.names(connection, incidents.MAP) - self.configuration.maps.keys(),
                incidents.ROWS: incidents.names(connection, incidents.ROWS) - self.configuration.maps.keys(),
                "inbox": incidents.names(connection, "inbox") - inboxes.keys(),
                "file": {name for name in incidents.names(connection, "file") if not name.endswith(endings)},
            }
        if any(gone.values()):
            with self.ledger.write() as connection:
                for kind, names in gone.items():
                    incidents.clear(connection, kind, names)
        downloads = self.configuration.root / downloads_folder(self.configuration.environment)
        incidents.report(self.ledger, "downloads", "", stranded(downloads, inboxes), self.now)
        return map_ids

    def take_map(
        self,
        each: Map,
        map_ids: Mapping[str, int],
        feed: Feed,
        *,
        only_open: bool = False,
        keys: Collection[str] | None = None,
    ) -> bool:
        """Runs a map unless one of its files is being written, and records how it went. False as for `read_map`."""
        paths = self.configuration.catalog(tables=feed.tables).paths(each.all_sources)
        if still_open := {_shown(path, self.configuration.root): path for path in paths if is_being_written(path)}:
            self.outcome.left += still_open
            if stalled := [left_open(name) for name, path in still_open.items() if has_stalled(file_version(path))]:
                self.report(incidents.MAP, each.name, stalled)
            self._is_being_written |= not stalled
            return True
        before = len(self.outcome.errors)
        whole = self.read_map(each, map_ids, feed, only_open=only_open, keys=keys)
        errors = self.outcome.errors[before:]
        # A caller's own rows say nothing of the sources, and a few chosen keys cannot show that all is well with them.
        if whole and (errors or keys is None) and each.all_sources.isdisjoint(feed.tables):
            self.report(incidents.MAP, each.name, errors)
        return whole

    def read_map(
        self,
        each: Map,
        map_ids: Mapping[str, int],
        feed: Feed,
        *,
        baseline: Baseline | None = None,
        only_open: bool = False,
        keys: Collection[str] | None = None,
    ) -> bool:
        """False if another worker had the map. The options are those of `MapRun`."""
        self._note_first_copy()
        update = MapUpdate(
            self.ledger, self.admission, each, map_ids[each.name], feed, self.now, baseline, only_open, keys
        )
        with self._carrying_on(), closing(update.chunks(wait=self.patient)) as chunks:
            for documents in chunks:
                self._release_full_batches()
                self.progress(each.name, documents)
        return update.finished

    def refresh_waiting(self, but: Collection[str] = (), tables: Mapping[str, object] | None = None) -> None:
        """For a command that releases without running every map: makes what waits again from today's rows."""
        with suppress(ConfigError):  # This follows a renaming. One that is in doubt is for `run` to report.
            self.record_maps()
        with self.ledger.read() as connection:
            in_use, recorded = maps_with_waiting_copies(connection), recorded_maps(connection)
        map_ids = {name: each.id for name, each in recorded.items() if each.id in in_use}
        for name in (map_ids.keys() & self.configuration.maps.keys()).difference(but):
            self.take_map(self.configuration.maps[name], map_ids, Feed(tables or {}), only_open=True)
        update_deferred(self.ledger, self.active_config, self.now)

    def take_inbox(self, name: str, map_ids: Mapping[str, int], stability: FileStability | None = None) -> bool:
        """Empties an inbox, and records how it went. False if another worker had it."""
        from edibatch.outbound.intake.inboxes import Inbox

        self._note_first_copy()
        before = len(self.outcome.errors)
        inbox = Inbox(self.ledger, self.admission, name, map_ids, self.now, self.progress)
        with self.ledger.lock(f"inbox {name}", wait=self.patient) as had:
            if had:
                with self._carrying_on(), closing(inbox.empty(stability, self.outcome.add_file)) as commits:
                    for _ in commits:
                        self._release_full_batches()
                # A refused file has an incident of its own.
                refusals = {problem for file in self.outcome.files for problem in file.refusal}
                self.report("inbox", name, [each for each in self.outcome.errors[before:] if each not in refusals])
        if isinstance(settings := self.configuration.settings.inboxes[name], As2InboxSettings):
            post_mdns(self.ledger, settings, self.configuration.root, self.pipeline.clock, ignore_backoff=self.patient)
        self.outcome.left += inbox.left
        self._is_being_written |= bool(inbox.left)
        return had

    def release(self, stored: Iterable[int] = (), *, flush: bool = False, stale: Collection[str] = ()) -> None:
        """Seals what the rules make due, then what each stored trigger does. Delivery starts at the first seal.

        A queue that holds a document of one of the `stale` maps is left for later.
        """
        self.pass_on_received()
        update_deferred(self.ledger, self.active_config, self.now)
        releaser = self._releaser(stale)
        self._seal_due(releaser)
        for trigger in stored:
            with self.ledger.write() as connection:
                self.active_config.check_version(connection)
                if problem := apply_stored(connection, self.active_config, trigger, self.now):
                    self.outcome.attention.append(problem)
            self._seal_due(releaser)
        if flush and releaser.flush():
            self._seal_due(releaser)
        self.outcome.attention += releaser.holds.values()
        self.pipeline.holds = releaser.holds
        if self.outcome.sealed and self.configuration.awaited:
            with self.ledger.write() as connection:
                delete_unneeded_files(connection)

    def pass_on_received(self) -> None:
        """Reads again what an edit may have freed, seals our acknowledgments, and makes the files of rows."""
        if self.patient:  # `serve` does it on a thread of its own, since it may wait for a database.
            self.rereading().read_stale(patient=True)
        if sealed := seal_replies(self.ledger, self.active_config, self.pipeline.filters, self.now):
            self._start_delivering(sealed)
        exporter = Exporter(self.ledger, self.active_config, self.now)
        for partner_ids in exporter.export():
            self._exported_for |= partner_ids
            self._start_delivering(())
        self.outcome.errors += exporter.problems

    def rereading(self) -> Rereading:
        return Rereading(self.ledger, self.admission, self.outcome, self.now, self.progress)

    def deliver(self, only: Scope = all_queues) -> None:
        report = self.pipeline.dispatcher.deliver(patient=self.patient, ignore_backoff=self.patient, only=only)
        self.outcome.delivered += report.delivered
        self.outcome.attention += report.problems

    def send(self, partner_id: int | None = None, port: str | None = None) -> Outcome:
        """For a command that has just made something due: releases, and delivers what it sealed and this partner's.

        It waits for no other partner's port, and with `port` for none of this partner's other ports.
        """
        self.release()
        sealed_for = {self.active_config.partner_ids[each.partner] for each in self.outcome.sealed} | self._exported_for

        def is_concerned(queues: QueueSet) -> bool:
            is_named = partner_id is not None and partner_id in queues.partner_ids and port in (None, queues.port)
            return is_named or not sealed_for.isdisjoint(queues.partner_ids)

        self.deliver(is_concerned)
        return self.outcome.checked()

    def review(self) -> None:
        """Adds what needs a person to the outcome, apart from the errors that it has already."""
        self.outcome.attention += self.pipeline.review(self.now)
        told = {(each.code, each.message) for each in self.outcome.errors}
        with self.ledger.read() as connection:
            for incident in incidents.open_incidents(connection):
                if (incident.problems[0].code, incident.problems[0].message) not in told:
                    self.outcome.attention += incident.described()

    def report(self, kind: str, name: str, problems: Sequence[Problem]) -> None:
        """Raises or clears the incident of a map or an inbox."""
        if problems:
            self.failing.add((kind, name))
        incidents.report(self.ledger, kind, name, problems, self.now)

    def _releaser(self, stale: Collection[str] = ()) -> Releaser:
        return Releaser(
            self.ledger, self.active_config, self.pipeline.filters, self.now, self.admission.recent_packs, stale
        )

    def _seal_due(self, releaser: Releaser) -> None:
        for sealed in releaser.release():
            self._start_delivering(sealed)
            self.progress("releasing", sum(each.documents for each in sealed))

    def _note_first_copy(self) -> None:
        """The id that the first copy of this pass's own intake will get."""
        if not self._first_copy:
            with self.ledger.read() as connection:
                self._first_copy = next_copy_id(connection)

    def _release_full_batches(self) -> None:
        """Between two commits of a large input, seals the interchanges that it has filled and starts their delivery."""
        if self.outcome.documents.accepted - self._accepted_at_release >= _RELEASE_EVERY:
            self._accepted_at_release = self.outcome.documents.accepted
            for sealed in self._releaser().release_full(self._first_copy):
                self._start_delivering(sealed)

    def _start_delivering(self, sealed: Sequence[Sealed]) -> None:
        """The deliveries go on beside the next work. `deliver` sees to the rest, and reports."""
        self.outcome.sealed += sealed
        self.outcome.delivered += self.pipeline.dispatcher.deliver(patient=False, ignore_backoff=False).delivered

    @contextmanager
    def _carrying_on(self) -> Iterator[None]:
        """One source that cannot be read, or one map that does not fit its source, stops no other."""
        try:
            yield
        except StaleConfiguration:
            raise
        except (InputError, ConfigError) as error:
            self.outcome.errors += error.problems


def _shown(path: Path, root: Path) -> str:
    return (path.relative_to(root) if path.is_relative_to(root) else path).as_posix()
