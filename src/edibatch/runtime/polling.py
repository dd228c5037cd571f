"""Intake under `serve`. Each map and inbox is read apart from the others, so that one that hangs holds up no other."""

from __future__ import annotations

import math
import time
from collections.abc import Callable, Hashable, Mapping
from concurrent.futures import Future, wait
from contextlib import suppress
from dataclasses import dataclass, field
from datetime import datetime
from functools import partial

from edibatch.core.problems import EdibatchError, Problem
from edibatch.core.progress import Progress
from edibatch.ledger import incidents
from edibatch.ledger.active_config import StaleConfiguration
from edibatch.ledger.batches import stored_triggers
from edibatch.outbound.delivery.workers import Workers
from edibatch.outbound.intake.feeds import Feed
from edibatch.outbound.intake.slots import Slots
from edibatch.runtime.logs import internal_error, log_outcome
from edibatch.runtime.passes import Pass
from edibatch.runtime.pipeline import Pipeline
from edibatch.runtime.watches import FileScanner, Subject, Watch, watches

_MAPS_AT_ONCE = 3
"""For the maps that read the workspace's files, and for those of each share or database."""
_READING_HANGS_SECONDS = 600.0
_SHARE_HANGS_SECONDS = 30.0
_STALE_SECONDS = 10.0
"""How long beyond `settle` a map's waiting documents are kept back for it to read its changed files."""
_SNAPSHOT_SECONDS = 30.0
"""How long release waits for a map with `repeat` to make the documents of a new slot."""


@dataclass
class _Reading:
    """One reading that is under way."""

    started: float
    done: Future[set[str] | None] = field(default_factory=Future)
    """Gives the files that it left for later, or None if it is to be tried again."""
    progressed_at: float = math.inf


@dataclass
class _Trigger:
    """A stored trigger, and what it waits for. It must not overtake the rows and files that were there before it."""

    seen_at: float
    waits_for: dict[Subject, set[str] | None]
    """None until that map or inbox has been read since; then those of its files that were still settling."""


class Poller:
    """Decides when each map and inbox is read. One thread calls `step`, and the readings have threads of their own."""

    def __init__(self, check_stop: Progress, wake_release: Callable[[], None], wake_review: Callable[[], None]) -> None:
        self._check_stop, self._wake_release, self._wake_review = check_stop, wake_release, wake_review
        self._workers: Workers[set[str] | None] = Workers()
        self._scanner = FileScanner()
        self._pipeline: Pipeline | None = None
        self._unwatched: tuple[Pipeline, float] | None = None
        """A pipeline that `step` has not seen yet, and when release first met it."""
        self._map_ids: Mapping[str, int] = {}
        self._watches: dict[Subject, Watch] = {}
        self._readings: dict[Subject, _Reading] = {}
        self._triggers: dict[int, _Trigger] = {}
        self._slots_read: dict[str, datetime | None] = {}
        """For each map with `repeat`, the end of the slot in which it was last read."""
        self._slots_awaited: dict[str, tuple[datetime | None, float]] = {}
        """The same for the slot that release last waited for, with when it began to."""

    def step(self, work: Pass, must_wait: Callable[[], bool]) -> None:
        """Starts the readings that are due unless it `must_wait`, and applies the triggers that wait for no more."""
        if work.pipeline is not self._pipeline:
            self._watch_all(work)
        self._collect()
        self._report_hangs(work)
        with work.ledger.read() as connection:
            stored = stored_triggers(connection)
        now = time.monotonic()
        self._triggers = {
            each: self._triggers.get(each) or _Trigger(now, dict.fromkeys(self._watches)) for each in stored
        }
        states = self._scanner.states(watch for watch in self._watches.values() if watch.subject not in self._readings)
        due = {watch: state for watch, state in states.items() if self._is_due(watch, state, work, now)}
        if due and not must_wait():
            for watch, state in due.items():
                self._start(watch, state, work.pipeline)
        if ready := [each for each, trigger in self._triggers.items() if self._is_ready(trigger)]:
            work.release(ready)

    def stale_maps(self, pipeline: Pipeline) -> set[str]:
        """The maps that are about to read sources that have changed, or may have while `serve` was not running.

        Their waiting documents may have been cancelled or corrected, and should not be released just before that.
        """
        oldest = time.monotonic() - pipeline.configuration.settings.settle.total_seconds() - _STALE_SECONDS
        if pipeline is not self._pipeline:
            if self._unwatched is None or self._unwatched[0] is not pipeline:
                self._unwatched = pipeline, time.monotonic()
            return set(pipeline.configuration.maps) if self._unwatched[1] > oldest else set()
        maps = (watch for watch in self._watches.values() if watch.subject[0] == "map" and not watch.failing)
        return {watch.subject[1] for watch in maps if (watch.stale_since or -math.inf) > oldest}

    def awaits_snapshot(self, work: Pass) -> bool:
        """Whether a map with `repeat` is about to make a new slot's documents, which a batch's slot would miss."""
        awaits, now = False, time.monotonic()
        for name in work.configuration.maps:
            if (end := _slot_end(work, name)) != self._slots_read.get(name):
                if self._slots_awaited.get(name, (None,))[0] != end:
                    self._slots_awaited[name] = end, now
                awaits |= now - self._slots_awaited.get(name, (end, -math.inf))[1] < _SNAPSHOT_SECONDS
        return awaits

    def close(self, timeout: float) -> None:
        """Lets each reading reach its next commit. One that hangs is left behind, and has stored nothing by halves."""
        wait([each.done for each in self._readings.copy().values()], timeout)

    def _watch_all(self, work: Pass) -> None:
        self._map_ids = work.start_intake()
        fresh = {watch.subject: watch for watch in watches(work.configuration)}
        for subject in fresh.keys() & self._watches.keys():
            known = self._watches[subject]
            fresh[subject].stability, fresh[subject].failing = known.stability, known.failing
        self._watches, self._pipeline = fresh, work.pipeline

    def _is_due(self, watch: Watch, state: Hashable, work: Pass, now: float) -> bool:
        if state != watch.read and watch.stale_since is None:
            watch.stale_since = now
        has_source_files = watch.subject[0] == "map" and state
        if has_source_files and not watch.stability.is_still("", state, work.configuration.settings.settle):
            return False
        is_awaited = any(each.waits_for.get(watch.subject, ()) is None for each in self._triggers.values())
        if watch.subject[0] == "map" and _slot_end(work, watch.subject[1]) != self._slots_read.get(watch.subject[1]):
            return True
        return state != watch.read or now >= watch.poll_at or (is_awaited and not watch.failing)

    def _is_ready(self, trigger: _Trigger) -> bool:
        """Whether a trigger waits for nothing more. It does not wait for a map or inbox that is failing."""
        return all(subject not in self._watches or self._watches[subject].failing for subject in trigger.waits_for)

    def _start(self, watch: Watch, state: Hashable, pipeline: Pipeline) -> None:
        reading = self._readings[watch.subject] = _Reading(time.monotonic())
        queue = " ".join(watch.subject) if watch.failing else watch.queue
        read = partial(self._read, watch, state, reading, pipeline, self._map_ids)
        reading.done = self._workers.submit(queue, _MAPS_AT_ONCE, read)

    def _collect(self) -> None:
        """Tells the triggers of the readings that have ended."""
        for subject in [subject for subject, reading in self._readings.items() if reading.done.done()]:
            reading = self._readings.pop(subject)
            if (left := reading.done.result()) is None:
                continue
            for trigger in self._triggers.values():
                if reading.started >= trigger.seen_at and subject in trigger.waits_for:
                    before = trigger.waits_for.pop(subject)
                    if remaining := left if before is None else left & before:
                        trigger.waits_for[subject] = remaining

    def _report_hangs(self, work: Pass) -> None:
        """Raises an incident for what hangs where no timeout reaches, as on a share that is away."""
        now = time.monotonic()
        for subject, watch in self._watches.items():
            if reading := self._readings.get(subject):
                hangs = now - reading.progressed_at > _READING_HANGS_SECONDS
            else:
                hangs = now - self._scanner.asked_at(watch) > _SHARE_HANGS_SECONDS
            if hangs and not watch.failing:
                problem = Problem("no-progress", "it does not answer", "Check the share or server that it reads.")
                incidents.report(work.ledger, *subject, [problem], work.now)
                watch.failing, watch.read = True, None

    def _read(
        self, watch: Watch, state: Hashable, reading: _Reading, pipeline: Pipeline, map_ids: Mapping[str, int]
    ) -> set[str] | None:
        def progress(step: str, documents: int) -> None:
            reading.progressed_at = time.monotonic()
            self._check_stop(step, documents)

        progress("reading", 0)
        kind, name = watch.subject
        try:
            work = Pass(pipeline, progress, patient=False)
            try:
                if kind == "inbox":
                    whole = work.take_inbox(name, map_ids, watch.stability)
                else:  # It may have waited its turn while a file was saved again.
                    whole = watch.scan() == state and work.take_map(pipeline.configuration.maps[name], map_ids, Feed())
            except EdibatchError:
                raise
            except Exception as error:
                work.report(kind, name, [internal_error(error)])
                whole = True
        except EdibatchError as error:
            # If the ledger cannot take even this, or the configuration has been replaced, the other steps say so.
            if not isinstance(error, StaleConfiguration):
                with suppress(EdibatchError):
                    incidents.report(pipeline.ledger, kind, name, error.problems, pipeline.clock())
            return None
        work.outcome.errors.clear()  # They are incidents now, which are logged once.
        log_outcome(work.outcome)
        if not whole:
            return None
        self._note_reading(watch, state, work)
        return set(work.outcome.left)

    def _note_reading(self, watch: Watch, state: Hashable, work: Pass) -> None:
        outcome, was_failing, was_stale = work.outcome, watch.failing, watch.stale_since is not None
        watch.failing = watch.subject in work.failing
        watch.poll_at = time.monotonic() + work.configuration.settings.poll.total_seconds()
        # A local file that is still settling or open is looked at again at once, and a remote one at the next poll.
        if outcome.left and state and not watch.failing:
            watch.read = None
        else:
            watch.read, watch.stale_since = state, None
        if watch.subject[0] == "map":
            self._slots_read[watch.subject[1]] = _slot_end(work, watch.subject[1])
        if outcome.documents.total or outcome.files or (was_stale and watch.stale_since is None):
            self._wake_release()
        if outcome.files or watch.failing != was_failing:
            self._wake_review()


def _slot_end(work: Pass, name: str) -> datetime | None:
    """When the slot of a map's `repeat` that this pass is in ends. None for a map without one."""
    rules = work.configuration.maps[name].sending
    return Slots(rules, work.configuration.zone()).next_after(work.now) if rules.repeat else None
