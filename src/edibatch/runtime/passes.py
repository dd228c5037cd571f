"""One pass: take in all the data, then apply the triggers, release what is due, and deliver."""

from __future__ import annotations

from collections.abc import Collection, Iterable, Iterator, Mapping, Sequence
from contextlib import closing, contextmanager
from functools import partial
from typing import TYPE_CHECKING

from edibatch.core.problems import ConfigError, InputError, Problem, UsageError, suggestion
from edibatch.core.progress import Progress
from edibatch.data.mapping import Map
from edibatch.ledger.active_config import Superseded
from edibatch.ledger.events import record_event
from edibatch.ledger.sql import next_id
from edibatch.ledger.tables import copies, in_state
from edibatch.outbound.delivery import send_alarms
from edibatch.outbound.intake.admission import Admission
from edibatch.outbound.intake.map_run import Feed, MapRun
from edibatch.outbound.intake.recorded_maps import record_maps
from edibatch.outbound.release import Releaser, Sealed
from edibatch.outbound.release.triggers import apply_stored, stored_triggers
from edibatch.reports.attention import alarms, attention, count_copies
from edibatch.runtime.outcome import Outcome
from edibatch.runtime.pipeline import Pipeline

if TYPE_CHECKING:
    from edibatch.outbound.intake.folders import Dropped

_RELEASE_EVERY = 1000
"""In documents. A smaller input is released when all of it is in."""


class Pass:
    """The stages, and the outcome that they add to. `run` calls all in order, and other commands those they need.

    It reads all there is, and waits for other workers. `serve` overrides both.
    """

    patient = True

    def __init__(self, pipeline: Pipeline, progress: Progress) -> None:
        pipeline.route_again(progress)  # Nothing may be admitted or sealed before this.
        self.pipeline, self.progress = pipeline, progress
        self.configuration, self.ledger, self.active_config = (
            pipeline.configuration,
            pipeline.ledger,
            pipeline.active_config,
        )
        self.now = pipeline.clock()
        self.outcome = Outcome()
        self.admission = Admission(self.active_config, pipeline.router, self.outcome.documents)
        self._first_copy = self._accepted_at_release = 0

    def run(self, maps: Sequence[str], tables: Mapping[str, object], *, flush: bool) -> Outcome:
        """Naming maps leaves the inboxes and the other maps alone."""
        chosen = self.maps(maps, tables)
        map_ids = self.record_maps()
        with self.ledger.read() as connection:
            # One stored while this pass is under way may belong after data that the pass has not seen.
            triggers = stored_triggers(connection)
        self.read_maps(chosen, map_ids, Feed(tables))
        if not maps:
            self.read_inboxes(map_ids)
        triggers += [trigger for file in self.outcome.files for trigger in file.triggers]
        self.release(triggers, flush=flush)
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

    def read_inboxes(self, map_ids: Mapping[str, int], names: Collection[str] | None = None) -> bool:
        """One lock covers them all, so that no worker applies a control message while another reads its data."""
        if not (names := self.configuration.settings.inboxes if names is None else names):
            return True
        from edibatch.outbound.intake.inboxes import Inbox

        self._note_first_copy()
        with self.ledger.lock("inboxes", wait=self.patient) as had:
            # Twice if a trigger came, since its data may have been dropped in an inbox that was read just before.
            for _ in range(2 if had else 0):
                before = len(self.outcome.files)
                for name in names:
                    with self._carrying_on():
                        inbox = Inbox(self.ledger, self.admission, name, map_ids, self.now, self.progress)
                        with closing(inbox.empty(partial(self.is_ready, name), self.outcome.add_file)) as commits:
                            for _ in commits:
                                self._release_full_batches()
                if not any(file.triggers for file in self.outcome.files[before:]):
                    break
        return had

    def is_ready(self, inbox: str, file: Dropped) -> bool:
        return True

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

    def deliver(self) -> None:
        report = self.pipeline.dispatcher.deliver(patient=self.patient, ignore_backoff=self.patient)
        self.outcome.delivered += report.delivered
        self.outcome.attention += report.problems

    def send(self) -> Outcome:
        """Releases what is due and delivers it, for a command that has just made something due."""
        self.release()
        self.deliver()
        return self.outcome

    def review(self) -> None:
        """Finds what needs a person, and tells the webhook what it has not been told."""
        configuration, partner_ids = self.configuration, self.active_config.partner_ids
        webhook = configuration.settings.alarms
        with self.ledger.read() as connection:
            self.outcome.attention += attention(connection, configuration, partner_ids, self.now)
            raised = alarms(connection, configuration, partner_ids, self.now) if webhook else []
        if webhook:
            self.outcome.attention += send_alarms(self.ledger, webhook, raised, self.now, configuration.root)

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
