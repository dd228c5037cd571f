"""Intake under `serve`. Each map and inbox is read apart from the others, so that one that hangs holds up no other."""

from __future__ import annotations

import math
import os
import time
from collections.abc import Callable, Hashable, Iterable, Mapping, Sequence
from concurrent.futures import Future, wait
from dataclasses import dataclass, field
from functools import partial
from pathlib import Path

from edibatch.core.file_version import file_version
from edibatch.core.problems import EdibatchError, Problem
from edibatch.core.progress import Progress
from edibatch.data.sources.files import is_pattern
from edibatch.ledger import incidents
from edibatch.outbound.delivery.workers import Workers
from edibatch.outbound.intake.feeds import Feed
from edibatch.outbound.intake.file_stability import FileStability
from edibatch.outbound.release.triggers import stored_triggers
from edibatch.runtime.logs import internal_error, log_outcome
from edibatch.runtime.passes import Pass
from edibatch.runtime.pipeline import Pipeline
from edibatch.transports.filing import FAILED

_MAPS_AT_ONCE = 3
"""For all maps that read only files, and for those of each database."""
_SILENT_SECONDS = 600.0

Subject = tuple[str, str]
"""The kind and name of a map or an inbox, as its incidents have them."""


@dataclass
class _Watch:
    """What is known of one map or inbox between two readings."""

    subject: Subject
    queue: str
    """Readings in one queue share a few threads."""
    look: Callable[[], Hashable]
    """Quickly tells the state of its local files, which is empty if it has none."""
    stability: FileStability = field(default_factory=FileStability)
    read: Hashable = None
    """What `look` gave before the last whole reading."""
    poll_at: float = -math.inf
    failing: bool = False


@dataclass
class _Reading:
    """One reading that is under way."""

    started: float
    done: Future[set[str] | None] = field(default_factory=Future)
    """Gives the files that it left for later, or None if another worker had the work."""
    heard_at: float = math.inf


@dataclass
class _Trigger:
    """A stored trigger must not overtake the rows and files that were there before it."""

    seen_at: float
    waits_for: dict[Subject, set[str] | None]
    """None until that map or inbox has been read since; then those of its files that were still settling."""


class Watcher:
    """One thread calls `step`. The readings run on threads of their own."""

    def __init__(self, check_stop: Progress, wake: Callable[[bool], None]) -> None:
        """`wake` is called after a reading that stored something, or with True if it may have changed an incident."""
        self._check_stop, self._wake = check_stop, wake
        self._workers: Workers[set[str] | None] = Workers()
        self._pipeline: Pipeline | None = None
        self._map_ids: Mapping[str, int] = {}
        self._watches: dict[Subject, _Watch] = {}
        self._readings: dict[Subject, _Reading] = {}
        self._triggers: dict[int, _Trigger] = {}

    def step(self, work: Pass, must_wait: Callable[[], bool]) -> None:
        """Starts the readings that are due unless it `must_wait`, and applies the triggers that wait for no more."""
        if work.pipeline is not self._pipeline:
            self._watch_all(work)
        self._collect(work)
        with work.ledger.read() as connection:
            stored = stored_triggers(connection)
        now = time.monotonic()
        self._triggers = {
            each: self._triggers.get(each) or _Trigger(now, dict.fromkeys(self._watches)) for each in stored
        }
        idle = [watch for subject, watch in self._watches.items() if subject not in self._readings]
        due = [(watch, state) for watch in idle if self._is_due(watch, state := watch.look(), work, now)]
        if due and not must_wait():
            for watch, state in due:
                self._start(watch, state, work.pipeline)
        if ready := [each for each, trigger in self._triggers.items() if self._is_ready(trigger)]:
            work.release(ready)

    def close(self, patience: float) -> None:
        """Lets each reading reach its next commit. One that hangs is left behind, and has stored nothing by halves."""
        wait([each.done for each in self._readings.values()], patience)

    def _watch_all(self, work: Pass) -> None:
        self._map_ids = work.start_intake()
        watches = [*_inbox_watches(work), *_map_watches(work)]
        for watch in watches:
            if known := self._watches.get(watch.subject):
                watch.stability, watch.failing = known.stability, known.failing
        self._pipeline, self._watches = work.pipeline, {watch.subject: watch for watch in watches}

    def _is_due(self, watch: _Watch, state: Hashable, work: Pass, now: float) -> bool:
        has_source_files = watch.subject[0] == "map" and state
        if has_source_files and not watch.stability.is_still("", state, work.configuration.settings.settle):
            return False
        is_awaited = any(each.waits_for.get(watch.subject, ()) is None for each in self._triggers.values())
        return state != watch.read or now >= watch.poll_at or (is_awaited and not watch.failing)

    def _is_ready(self, trigger: _Trigger) -> bool:
        """It does not wait for a map or inbox that is failing."""
        return all(subject not in self._watches or self._watches[subject].failing for subject in trigger.waits_for)

    def _start(self, watch: _Watch, state: Hashable, pipeline: Pipeline) -> None:
        reading = self._readings[watch.subject] = _Reading(time.monotonic())
        queue = " ".join(watch.subject) if watch.failing else watch.queue
        read = partial(self._read, watch, state, reading, pipeline, self._map_ids)
        reading.done = self._workers.submit(queue, _MAPS_AT_ONCE, read)

    def _collect(self, work: Pass) -> None:
        for subject, reading in list(self._readings.items()):
            if reading.done.done():
                del self._readings[subject]
                if (left := reading.done.result()) is not None:
                    self._note_reading(subject, reading.started, left)
            elif time.monotonic() - reading.heard_at > _SILENT_SECONDS and subject in self._watches:
                reading.heard_at, self._watches[subject].failing = math.inf, True
                message = f"reading it has made no progress for {_SILENT_SECONDS / 60:.0f} minutes"
                problem = Problem("no-progress", message, "Check the share or server that it reads.")
                incidents.report(work.ledger, *subject, [problem], work.now)

    def _note_reading(self, subject: Subject, started: float, left: set[str]) -> None:
        for trigger in self._triggers.values():
            if started >= trigger.seen_at and subject in trigger.waits_for:
                before = trigger.waits_for.pop(subject)
                if remaining := left if before is None else left & before:
                    trigger.waits_for[subject] = remaining

    def _read(
        self, watch: _Watch, state: Hashable, reading: _Reading, pipeline: Pipeline, map_ids: Mapping[str, int]
    ) -> set[str] | None:
        def progress(step: str, documents: int) -> None:
            reading.heard_at = time.monotonic()
            self._check_stop(step, documents)

        progress("reading", 0)
        (kind, name), settings = watch.subject, pipeline.configuration.settings
        try:
            work = Pass(pipeline, progress, patient=False)
            if kind == "inbox":
                whole = work.take_inbox(name, map_ids, watch.stability)
            elif watch.look() == state:  # It may have waited its turn while a file was saved again.
                whole = work.take_map(pipeline.configuration.maps[name], map_ids, Feed())
            else:
                return None
        except EdibatchError:
            return None  # The ledger is away or the configuration replaced, which the other steps log.
        except Exception as error:
            incidents.report(pipeline.ledger, kind, name, [internal_error(error)], pipeline.clock())
            watch.read, watch.failing, watch.poll_at = state, True, time.monotonic() + settings.poll.total_seconds()
            return set()
        outcome, was_failing = work.outcome, watch.failing
        watch.failing = (kind, name) in work.failing
        if whole:
            watch.poll_at = time.monotonic() + settings.poll.total_seconds()
            # A local file that is still settling or open is looked at again at once, and a remote one at the next poll.
            watch.read = None if outcome.left and state and not watch.failing else state
        outcome.errors.clear()  # They are incidents now, which are logged once.
        log_outcome(outcome)
        if outcome.documents.total or outcome.files or watch.failing != was_failing:
            self._wake(bool(outcome.files) or watch.failing != was_failing)
        return set(outcome.left) if whole else None


def _map_watches(work: Pass) -> Iterable[_Watch]:
    root, sources = work.configuration.root, work.configuration.settings.sources
    catalog = work.configuration.catalog()
    patterns = (name for name, each in sources.items() if each.file and is_pattern(root, each.file))
    from_patterns = {fed for name in patterns for fed in catalog.feeds(name)}
    for each in work.maps((), {}):
        names = sorted(each.all_sources)
        paths: Callable[[], Sequence[Path | str]] = partial(catalog.paths, names)
        if from_patterns.isdisjoint(names):
            paths = list(map(str, paths())).copy
        databases = " ".join(sources[name].database or "" for name in names if name in sources).strip()
        yield _Watch(("map", each.name), databases, partial(_versions, paths))


def _inbox_watches(work: Pass) -> Iterable[_Watch]:
    for name, inbox in work.configuration.settings.inboxes.items():
        folder = work.configuration.root / inbox.folder
        yield _Watch(("inbox", name), f"inbox {name}", tuple if inbox.is_remote else partial(_listing, folder))


def _versions(paths: Callable[[], Sequence[Path | str]]) -> Hashable:
    return tuple((path, file_version(path)) for path in paths())


def _listing(folder: Path) -> Hashable:
    """The names are there because a folder's time is too coarse to show a file that came just after the last look."""
    try:
        names = frozenset(os.listdir(folder))  # noqa: PTH208 (names will do)
    except OSError:
        names = frozenset()
    return names, file_version(folder), file_version(folder / FAILED)
