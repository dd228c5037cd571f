"""Passes without end, for `serve`."""

from __future__ import annotations

import threading
import time
from collections.abc import Callable

from edibatch.core.problems import EdibatchError, Problem
from edibatch.ledger.active_config import StaleConfiguration
from edibatch.ledger.incidents import open_incidents
from edibatch.runtime.logs import IncidentLog, log_outcome
from edibatch.runtime.outcome import Outcome
from edibatch.runtime.passes import Pass
from edibatch.runtime.pipeline import Pipeline
from edibatch.runtime.polling import Poller
from edibatch.runtime.reloading import Reloader
from edibatch.runtime.runtime import Runtime

TICK_SECONDS = 0.25
_REVIEW_SECONDS = 5.0
_LONGEST_TICK_SECONDS = 2.0
_REST_PER_IDLE_WORK = 200
"""A step that finds nothing to do rests this many times its cost, so a large workspace idles as cheaply as a small."""
_REST_PER_WASTE = 30
_STOP_SECONDS = 5.0


class _Stopping(BaseException):
    """Leaves a long intake between two transactions."""


class Service:
    """Repeats the steps of a pass until it is stopped. Each step has a thread, so that none delays another."""

    def __init__(self, runtime: Runtime, stop: threading.Event) -> None:
        self._runtime, self._stop = runtime, stop
        self._reloader = Reloader(runtime)
        self._incident_log = IncidentLog()
        self._logging = threading.Lock()
        self._logged: dict[object, set[Problem]] = {}
        self._review_now = threading.Event()
        self._poller = Poller(self._check_stop, runtime.arrived.set, self._review_now.set)
        self._failure: BaseException | None = None
        self._woken = False

    def run(self) -> None:
        """Returns once `stop` is set and the work in hand is committed, or has hung for a few seconds."""
        steps = {
            "reload": (self._reload, self._await_edits),
            "intake": (self._take_in, self._tick),
            "reread": (self._read_again, self._await_edits),
            "release": (self._release, self._await_arrivals),
            "review": (self._review, self._await_review),
        }
        threads = [
            threading.Thread(target=self._repeat, args=step, name=name, daemon=True) for name, step in steps.items()
        ]
        with self._runtime.serving():
            for thread in threads:
                thread.start()
            try:
                while not self._stop.wait(0.5):  # Windows delivers no signal during a wait without end.
                    pass
            finally:
                self._finish(threads)
        if self._failure:
            raise self._failure

    def _finish(self, threads: list[threading.Thread]) -> None:
        for event in (self._stop, self._runtime.arrived, self._review_now):
            event.set()
        deadline = time.monotonic() + _STOP_SECONDS
        for thread in threads:
            thread.join(max(0, deadline - time.monotonic()))
        self._poller.close(max(0, deadline - time.monotonic()))

    def _check_stop(self, step: str, documents: int) -> None:
        if self._stop.is_set():
            raise _Stopping

    def _repeat(self, step: Callable[[Pipeline], Outcome], rest: Callable[[float], object]) -> None:
        """Runs a step, then `rest`, until stopped. `rest` gets the step's processor seconds if it sealed nothing."""
        try:
            while not self._stop.is_set() and (pipeline := self._runtime.served):
                started = time.thread_time()
                try:
                    outcome = step(pipeline)
                except EdibatchError as error:
                    # The reloader takes the newer configuration, or raises an incident.
                    outcome = Outcome(errors=[] if isinstance(error, StaleConfiguration) else list(error.problems))
                    self._stop.wait(TICK_SECONDS)
                # Release and review both find a failing delivery, and it is logged by whichever does so first.
                with self._logging:
                    self._logged[step] = log_outcome(outcome, set().union(*self._logged.values()))
                rest(0 if outcome.sealed else time.thread_time() - started)
        except _Stopping:
            pass
        except BaseException as error:
            self._failure = error
            self._stop.set()

    def _tick(self, cost: float) -> None:
        self._stop.wait(_idle_rest(cost))

    def _await_edits(self, cost: float) -> None:
        self._stop.wait(min(2 * _idle_rest(cost), _LONGEST_TICK_SECONDS))

    def _await_arrivals(self, wasted: float) -> None:
        """Waits for documents. After waking in vain it pauses, to leave the ledger to a stream of posts."""
        if self._woken:
            self._stop.wait(min(TICK_SECONDS, _REST_PER_WASTE * wasted))
        self._woken = self._runtime.arrived.wait(_idle_rest(wasted))
        self._runtime.arrived.clear()

    def _await_review(self, _: float) -> None:
        self._stop.wait(TICK_SECONDS)
        self._review_now.wait(_REVIEW_SECONDS)
        self._review_now.clear()

    def _pass(self, pipeline: Pipeline) -> Pass:
        return Pass(pipeline, self._check_stop, patient=False)

    def _reload(self, pipeline: Pipeline) -> Outcome:
        if self._reloader.step(pipeline):
            self._runtime.arrived.set()
            self._review_now.set()
        return Outcome()

    def _take_in(self, pipeline: Pipeline) -> Outcome:
        work = self._pass(pipeline)
        self._poller.step(work, lambda: self._reloader.is_edit_pending(pipeline) or not pipeline.is_in_force())
        return work.outcome

    def _read_again(self, pipeline: Pipeline) -> Outcome:
        work = self._pass(pipeline)
        work.rereading().read_stale(patient=False)
        return work.outcome

    def _release(self, pipeline: Pipeline) -> Outcome:
        work = self._pass(pipeline)
        if not self._poller.awaits_snapshot(work):
            work.release(stale=self._poller.stale_maps(pipeline))
        work.deliver()
        return work.outcome

    def _review(self, pipeline: Pipeline) -> Outcome:
        with pipeline.ledger.read() as connection:
            self._incident_log.update(open_incidents(connection))
        outcome = Outcome()
        outcome.attention += pipeline.review(pipeline.clock())
        return outcome


def _idle_rest(cost: float) -> float:
    return min(max(TICK_SECONDS, _REST_PER_IDLE_WORK * cost), _LONGEST_TICK_SECONDS)
