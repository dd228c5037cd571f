"""Passes without end, for `serve`."""

from __future__ import annotations

import threading
import time
from collections.abc import Callable, Hashable
from datetime import timedelta
from typing import NamedTuple

from edibatch import transports
from edibatch.core.problems import EdibatchError, Problem
from edibatch.data.mapping import Map
from edibatch.outbound.intake.file_stability import FileStability
from edibatch.outbound.intake.folders import Dropped, file_version
from edibatch.outbound.intake.map_run import Feed
from edibatch.outbound.release.triggers import stored_triggers
from edibatch.runtime.logs import log_outcome
from edibatch.runtime.outcome import Outcome
from edibatch.runtime.passes import Pass
from edibatch.runtime.pipeline import Pipeline
from edibatch.runtime.runtime import Runtime

TICK_SECONDS = 0.25
_REVIEW_SECONDS = 5.0
_REST_PER_WASTE = 30


class _Stopping(BaseException):
    """Leaves a long intake between two transactions."""


class _Watched(NamedTuple):
    """A file in an inbox or, with no inbox, all the files of a map."""

    inbox: str | None
    name: str


class Service:
    """Intake, release and review each have a thread, so that a slow database or webhook delays no schedule."""

    def __init__(self, runtime: Runtime, stop: threading.Event) -> None:
        self._runtime, self._stop = runtime, stop
        self.stillness = FileStability()
        self.polled: dict[Hashable, float] = {}
        self.versions_read: dict[str, Hashable] = {}
        self._waiting_triggers: dict[int, set[_Watched]] = {}
        self._logged: dict[str, set[Problem]] = {}
        self._failure: BaseException | None = None
        self._woken = False

    def run(self) -> None:
        """Returns once `stop` is set and the work in hand is committed."""
        steps = {
            "intake": (self._take_in, lambda _: self._stop.wait(TICK_SECONDS)),
            "release": (self._release, self._await_arrivals),
            "review": (self._review, lambda _: self._stop.wait(_REVIEW_SECONDS)),
        }
        threads = [threading.Thread(target=self._repeat, args=(name, *step), name=name) for name, step in steps.items()]
        for thread in threads:
            thread.start()
        try:
            while not self._stop.wait(0.5):  # Windows delivers no signal during a wait without end.
                pass
        finally:
            self._stop.set()
            self._runtime.arrived.set()
            for thread in threads:
                thread.join()
        if self._failure:
            raise self._failure

    def check_stop(self, step: str, documents: int) -> None:
        if self._stop.is_set():
            raise _Stopping

    def _repeat(self, name: str, step: Callable[[_Tick], None], rest: Callable[[float], object]) -> None:
        """`rest` is told how many seconds the step took, if it sealed nothing."""
        try:
            while not self._stop.is_set():
                started = time.monotonic()
                outcome = self._take_step(name, step)
                rest(0 if outcome.sealed else time.monotonic() - started)
        except _Stopping:
            pass
        except BaseException as error:
            self._failure = error
            self._stop.set()

    def _await_arrivals(self, wasted: float) -> None:
        """Woken for nothing, it rests first, so that a stream of posts into a long batch keeps the ledger's time."""
        if self._woken:
            self._stop.wait(min(TICK_SECONDS, _REST_PER_WASTE * wasted))
        self._woken = self._runtime.arrived.wait(TICK_SECONDS)
        self._runtime.arrived.clear()

    def _take_in(self, tick: _Tick) -> None:
        with tick.ledger.read() as connection:
            # One that this tick stores is for the next, which then looks everywhere for its data.
            triggers = stored_triggers(connection)
        tick.hurry = bool(set(triggers) - self._waiting_triggers.keys())
        due = []
        if tick.take_in():
            # A trigger waits for the files that were still settling when it came.
            self._waiting_triggers = {
                each: set(filter(tick.may_be_unsettled, self._waiting_triggers.get(each, tick.unsettled)))
                for each in triggers
            }
            due = [each for each, files in self._waiting_triggers.items() if not files]
        if due or tick.outcome.documents.accepted:
            tick.release(due)

    def _release(self, tick: _Tick) -> None:
        tick.send()

    def _review(self, tick: _Tick) -> None:
        tick.outcome.errors += self._runtime.mistakes
        tick.review()

    def _take_step(self, name: str, step: Callable[[_Tick], None]) -> Outcome:
        """Logs what the step did, and what kept it from starting or finishing."""
        outcome = Outcome()
        try:
            tick = _Tick(self._runtime.pipeline(), self)
            outcome = tick.outcome
            step(tick)
        except EdibatchError as error:
            outcome.errors += error.problems
            self._stop.wait(1)
        finally:
            self._logged[name] = log_outcome(outcome, self._logged.get(name, set()))
        return outcome


class _Tick(Pass):
    """A pass that leaves for later what is not yet still, not yet due to be polled, or another's."""

    patient = False

    def __init__(self, pipeline: Pipeline, service: Service) -> None:
        super().__init__(pipeline, service.check_stop)
        self._service = service
        self.hurry = False
        """Poll everything now, because a new trigger must not overtake rows that are already there."""
        self._settings = self.configuration.settings
        self.unsettled: set[_Watched] = set()
        self._unlisted: set[str] = set()

    def take_in(self) -> bool:
        """False if another worker had some of the work."""
        map_ids = self.record_maps()
        inboxes = self._settings.inboxes
        remote = (name for name in inboxes if transports.remote_label(inboxes[name].folder))
        self._unlisted = {name for name in remote if not self._is_due(("inbox", name))}
        whole = self.read_inboxes(map_ids, [name for name in inboxes if name not in self._unlisted])
        for each in self.maps((), {}):
            if version := self._new_version(each):
                read = self.read_maps([each], map_ids, Feed())
                whole &= read
                if read:
                    self._service.versions_read[each.name] = version
                    self._service.polled["map", each.name] = time.monotonic()
        return whole

    def may_be_unsettled(self, file: _Watched) -> bool:
        return file in self.unsettled or file.inbox in self._unlisted

    def is_ready(self, inbox: str, file: Dropped) -> bool:
        settle = self._settings.inboxes[inbox].settle
        settle = self._settings.settle if settle is None else settle
        return self._is_still(_Watched(inbox, file.name), file.version, settle)

    def _new_version(self, each: Map) -> Hashable:
        """What its files are now, if they are still and the map is to be run."""
        paths = self.configuration.catalog().paths(each.sources | each.lookups)
        version = (self.active_config.configuration_id, tuple((path, file_version(path)) for path in paths))
        if paths and not self._is_still(_Watched(None, each.name), version[1], self._settings.settle):
            return None
        changed = self._service.versions_read.get(each.name) != version
        return version if changed or self._is_due(("map", each.name)) else None

    def _is_still(self, file: _Watched, version: Hashable, settle: timedelta) -> bool:
        if not (still := self._service.stillness.is_still(file, version, settle)):
            self.unsettled.add(file)
        elif file.inbox is not None:
            self._service.stillness.forget(file)
        return still

    def _is_due(self, work: Hashable) -> bool:
        last = self._service.polled.get(work)
        if due := self.hurry or last is None or time.monotonic() - last >= self._settings.poll.total_seconds():
            self._service.polled[work] = time.monotonic()
        return due
