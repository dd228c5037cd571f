"""One pass: take in all the data, then apply the triggers, release what is due, and deliver."""

from __future__ import annotations

from collections.abc import Collection, Iterable, Iterator, Mapping, Sequence
from contextlib import closing, contextmanager
from pathlib import Path

from edibatch.core.file_version import file_version, is_being_written
from edibatch.core.problems import ConfigError, InputError, Problem, UsageError, suggestion
from edibatch.core.progress import Progress
from edibatch.data.mapping import Map
from edibatch.ledger import incidents
from edibatch.ledger.active_config import Superseded
from edibatch.ledger.events import record_event
from edibatch.ledger.sql import next_id
from edibatch.ledger.tables import copies, in_state
from edibatch.outbound.delivery.dispatcher import Scope, all_queues
from edibatch.outbound.delivery.sender import QueueSet
from edibatch.outbound.intake.admission import Admission
from edibatch.outbound.intake.file_stability import FileStability, has_stalled, left_open
from edibatch.outbound.intake.map_run import Feed, MapRun
from edibatch.outbound.intake.recorded_maps import record_maps
from edibatch.outbound.release import Releaser, Sealed
from edibatch.outbound.release.triggers import apply_stored, stored_triggers
from edibatch.reports.attention import count_copies
from edibatch.runtime.outcome import Outcome
from edibatch.runtime.pipeline import Pipeline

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
        self.admission = Admission(self.active_config, pipeline.router, self.outcome.documents)
        self.failing: set[tuple[str, str]] = set()
        """The kind and name of each map or inbox that this pass has found to have an incident."""
        self._is_being_written = False
        self._first_copy = self._accepted_at_release = 0

    def run(self, maps: Sequence[str], tables: Mapping[str, object], *, flush: bool) -> Outcome:
        """Naming maps leaves the inboxes and the other maps alone."""
        chosen = self.maps(maps, tables)
        map_ids = self.start_intake()
        # Whatever edit `serve` refused, the files are in force now, and their mistakes show where they strike.
        incidents.report(self.ledger, "configuration", "", (), self.now)
        with self.ledger.read() as connection:
            # One stored while this pass is under way may belong after data that the pass has not seen.
            triggers = stored_triggers(connection)
        for each in chosen:
            self.take_map(each, map_ids, Feed(tables))
        # Twice if a trigger came, since its data may have been dropped in an inbox that was read just before.
        for _ in range(0 if maps else 2):
            before = len(self.outcome.files)
            for name in self.configuration.settings.inboxes:
                self.take_inbox(name, map_ids)
            if not any(file.triggers for file in self.outcome.files[before:]):
                break
        triggers += [trigger for file in self.outcome.files for trigger in file.triggers]
        # They stay stored while a file that may hold their data is being written.
        self.release(() if self._is_being_written else triggers, flush=flush)
        self.deliver()
        self.review()
        with self.ledger.read() as connection:
            self.outcome.waiting = count_copies(connection, in_state("waiting"))
        return self.outcome

    def baseline(self, maps: Sequence[str], tables: Mapping[str, object], actor: str) -> Outcome:
        """It sends nothing."""
        chosen = self.maps(maps, tables)
        # A map that only inboxes feed has nothing to record, but the baseline still settles that it is a new one.
        unfed = [name for name in maps or self.configuration.maps if self.configuration.maps[name] not in chosen]
        map_ids = self.record_maps([each.name for each in chosen], unfed)
        self.read_maps(chosen, map_ids, Feed(tables), baseline=True)
        with self.ledger.write() as connection:
            detail = f"{self.outcome.documents.skipped:,} documents of {', '.join(each.name for each in chosen)}"
            record_event(connection, self.now, actor, "run --baseline", detail)
        return self.outcome

    def maps(self, names: Sequence[str], tables: Mapping[str, object]) -> list[Map]:
        """Those to run. A map waits for its inbox, or for the caller's tables, if that is where its rows come from."""
        known = self.configuration.maps
        used = {source for each in known.values() for source in each.sources | each.lookups}
        catalog = self.configuration.catalog(tables=tables)
        for name in tables:
            if not catalog.feeds(name) & used:
                raise UsageError(Problem("not-found", f"no map reads a source named {name}", suggestion(name, used)))
        chosen = [known[self.configuration.require("map", name, known)] for name in dict.fromkeys(names)]
        return [
            each
            for each in chosen or known.values()
            if all(catalog.available(source) or source not in catalog.names for source in each.sources)
        ]

    def record_maps(self, baselined: Collection[str] = (), excused: Collection[str] = ()) -> dict[str, int]:
        with self.ledger.write() as connection:
            self.active_config.fence(connection)
            return record_maps(connection, self.configuration, baselined, excused)

    def start_intake(self) -> dict[str, int]:
        """Returns the maps' ids, and clears the incidents of maps and inboxes that are no longer read."""
        from edibatch.outbound.intake.inboxes import file_subject

        try:
            map_ids = self.record_maps()
        except ConfigError as error:
            if not isinstance(error, Superseded):
                incidents.report(self.ledger, "intake", "", error.problems, self.now)
            raise
        inboxes = self.configuration.settings.inboxes
        endings = tuple(file_subject(name, "") for name in inboxes)
        with self.ledger.read() as connection:
            gone = {
                "intake": incidents.names(connection, "intake"),
                "map": incidents.names(connection, "map") - {each.name for each in self.maps((), {})},
                "inbox": incidents.names(connection, "inbox") - inboxes.keys(),
                "file": {name for name in incidents.names(connection, "file") if not name.endswith(endings)},
            }
        if any(gone.values()):
            with self.ledger.write() as connection:
                for kind, names in gone.items():
                    incidents.clear(connection, kind, names)
        return map_ids

    def take_map(self, each: Map, map_ids: Mapping[str, int], feed: Feed) -> bool:
        """Runs a map unless one of its files is being written, and records how it went. False as for `read_maps`."""
        paths = self.configuration.catalog(tables=feed.tables).paths(each.all_sources)
        if still_open := {_shown(path, self.configuration.root): path for path in paths if is_being_written(path)}:
            self.outcome.left += still_open
            if stalled := [left_open(name) for name, path in still_open.items() if has_stalled(file_version(path))]:
                self._report("map", each.name, stalled)
            self._is_being_written |= not stalled
            return True
        before = len(self.outcome.errors)
        whole = self.read_maps([each], map_ids, feed)
        if whole and each.all_sources.isdisjoint(feed.tables):  # A caller's own rows say nothing of the sources.
            self._report("map", each.name, self.outcome.errors[before:])
        return whole

    def read_maps(self, chosen: Sequence[Map], map_ids: Mapping[str, int], feed: Feed, baseline: bool = False) -> bool:
        """False if another worker had one of them."""
        self._note_first_copy()
        whole = True
        for each in chosen:
            with self._carrying_on():
                run = MapRun(self.ledger, self.admission, each, map_ids[each.name], feed, self.now)
                with closing(run.chunks(wait=self.patient, baseline=baseline)) as chunks:
                    for documents in chunks:
                        self._release_full_batches()
                        self.progress(each.name, documents)
                whole &= run.finished
        return whole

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
                self._report("inbox", name, [each for each in self.outcome.errors[before:] if each not in refusals])
        self.outcome.left += inbox.left
        self._is_being_written |= bool(inbox.left)
        return had

    def release(self, stored: Iterable[int] = (), *, flush: bool = False) -> None:
        """Seals what the rules make due, then what each stored trigger does. Delivery starts at the first seal."""
        releaser = self._releaser()
        self._seal_due(releaser)
        for trigger in stored:
            with self.ledger.write() as connection:
                self.active_config.fence(connection)
                if problem := apply_stored(connection, self.active_config, trigger, self.now):
                    self.outcome.attention.append(problem)
            self._seal_due(releaser)
        if flush and releaser.flush():
            self._seal_due(releaser)
        self.outcome.attention += releaser.holds.values()

    def deliver(self, only: Scope = all_queues) -> None:
        report = self.pipeline.dispatcher.deliver(patient=self.patient, ignore_backoff=self.patient, only=only)
        self.outcome.delivered += report.delivered
        self.outcome.attention += report.problems

    def send(self, partner_id: int | None = None, port: str | None = None) -> Outcome:
        """For a command that has just made something due: releases, and delivers what it sealed and this partner's.

        It waits for no other partner's port, and with `port` for none of this partner's other ports.
        """
        self.release()
        sealed_for = {self.active_config.partner_ids[each.partner] for each in self.outcome.sealed}

        def is_concerned(queues: QueueSet) -> bool:
            is_named = partner_id is not None and partner_id in queues.partner_ids and port in (None, queues.port)
            return is_named or not sealed_for.isdisjoint(queues.partner_ids)

        self.deliver(is_concerned)
        return self.outcome

    def review(self) -> None:
        """Adds what needs a person to the outcome, apart from the errors that it has already."""
        self.outcome.attention += self.pipeline.review(self.now)
        told = {(each.code, each.message) for each in self.outcome.errors}
        with self.ledger.read() as connection:
            for incident in incidents.open_incidents(connection):
                if (incident.problems[0].code, incident.problems[0].message) not in told:
                    self.outcome.attention += incident.described()

    def _report(self, kind: str, name: str, problems: Sequence[Problem]) -> None:
        if problems:
            self.failing.add((kind, name))
        incidents.report(self.ledger, kind, name, problems, self.now)

    def _releaser(self) -> Releaser:
        return Releaser(self.ledger, self.active_config, self.pipeline.filters, self.now)

    def _seal_due(self, releaser: Releaser) -> None:
        for sealed in releaser.release():
            self._start_delivering(sealed)
            self.progress("releasing", sum(each.documents for each in sealed))

    def _note_first_copy(self) -> None:
        """The id that the first copy of this pass's own intake will get."""
        if not self._first_copy:
            with self.ledger.read() as connection:
                self._first_copy = next_id(connection, copies)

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
        except Superseded:
            raise
        except (InputError, ConfigError) as error:
            self.outcome.errors += error.problems


def _shown(path: Path, root: Path) -> str:
    return (path.relative_to(root) if path.is_relative_to(root) else path).as_posix()
