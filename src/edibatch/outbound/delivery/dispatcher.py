"""Finds the lanes that have something due, and gives them to worker threads, a convoy to each."""

from __future__ import annotations

import threading
import time
from collections import deque
from collections.abc import Callable, Collection, Mapping, Sequence
from concurrent.futures import Future, wait
from dataclasses import dataclass
from datetime import datetime
from functools import partial
from pathlib import Path
from typing import Any

from sqlalchemy import Row

from edibatch.core.problems import LedgerError, Problem
from edibatch.ledger import Ledger
from edibatch.outbound.delivery.records import shown_problem
from edibatch.outbound.delivery.sender import Delivered, Overtaken, PortSender, PortSenderWorker
from edibatch.outbound.delivery.states import Change, is_due
from edibatch.outbound.delivery.store import Journal
from edibatch.outbound.delivery.workers import Workers
from edibatch.transports import PortSettings
from edibatch.transports.folder import in_workspace

LOCK_WAIT_SECONDS = 90.0
"""Longer than PostgreSQL takes to drop a stalled worker."""
_REST_SECONDS = 2.0
_CLOSE_SECONDS = 10.0
_CONVOYS_AT_ONCE = 64
_LANES_IN_CONVOY = 64
"""At a folder. A server may be slow for one partner alone, so there each lane goes by itself."""
_THREADS_IN_WORKSPACE = 16
"""For all its folders together. Their waits for the disk overlap, and their records share transactions."""
_THREADS_ELSEWHERE = 4
"""For each destination. Servers limit logins: OpenSSH starts to drop them at ten."""


@dataclass(frozen=True, slots=True)
class DeliveryReport:
    delivered: tuple[Delivered, ...] = ()
    problems: tuple[Problem, ...] = ()
    """One for each lane that is failing, held or in doubt now, whenever that began."""


class Dispatcher:
    """Safe to share between threads."""

    def __init__(
        self, ledger: Ledger, root: Path, ports: Mapping[str, PortSettings], clock: Callable[[], datetime]
    ) -> None:
        self._ledger = ledger
        self._root = root
        self._ports = ports
        self._clock = clock
        self._journal = Journal(ledger, clock)
        self._workers: Workers[bool] = Workers()
        self._guard = threading.Lock()
        self._running: dict[PortSender, Future[bool]] = {}
        self._tried: set[PortSender] = set()
        self._troubled: dict[PortSender, tuple[float, Sequence[Problem]]] = {}
        """Faults that the ledger could not be told of, and until when the convoy rests after them."""
        self._delivered: deque[Delivered] = deque()
        self._closing = threading.Event()
        # Each convoy at work holds open files. Those known to be failing queue apart, and crowd out no others.
        self._room = {kind: threading.Semaphore(_CONVOYS_AT_ONCE) for kind in ("local", "remote", "failing")}

    def deliver(self, *, patient: bool = True, ignore_backoff: bool = True) -> DeliveryReport:
        """Starts what is due. Patient, it waits for all; otherwise it reports what has finished since the last call."""
        self._collect()
        earlier = dict(self._running)
        heads = self._start(patient, ignore_backoff)
        if patient and (earlier or self._running):
            self._wait()
            # A convoy that was already at work may have ended without seeing the latest, or left it to another worker.
            if unfinished := {convoy for convoy, work in earlier.items() if not work.exception() and work.result()}:
                self._start(patient, ignore_backoff=False, only=unfinished)
                self._wait()
            heads = self._journal.heads()
        with self._guard:
            delivered = tuple(self._delivered.popleft() for _ in range(len(self._delivered)))
            return DeliveryReport(delivered, self._problems(heads))

    def close(self) -> None:
        """Lets each convoy end its round. One that hangs is left behind, and is recovered as after a crash."""
        self._closing.set()
        wait(list(self._running.values()), _CLOSE_SECONDS)

    def _start(
        self, patient: bool, ignore_backoff: bool, only: Collection[PortSender] | None = None
    ) -> Sequence[Row[Any]]:
        now = self._clock()
        heads = self._journal.heads()
        if overdue := [row for row in heads if row.state == "awaiting_receipt" and is_due(row, now)]:
            self._journal.record([_receipt_overdue(row) for row in overdue])
            heads = self._journal.heads()
        with self._guard:
            for head in heads:
                if head.state in ("in_doubt", "awaiting_receipt") or head.port not in self._ports:
                    continue
                convoy = self._convoy(head)
                if convoy in self._running or self._closing.is_set() or (only is not None and convoy not in only):
                    continue
                resting = convoy in self._troubled and time.monotonic() < self._troubled[convoy][0]
                # A new dispatcher follows a restart or a change of configuration, and either may be the cure.
                at_once = ignore_backoff or convoy not in self._tried
                if at_once or (is_due(head, now) and not resting):
                    self._tried.add(convoy)
                    self._running[convoy] = self._submit(convoy, head, patient, at_once)
        return heads

    def _convoy(self, head: Row[Any]) -> PortSender:
        """Every worker groups the lanes alike, so that one lock covers a convoy."""
        size = _LANES_IN_CONVOY if self._ports[head.port].address.transport == "folder" else 1
        first = head.partner_id - head.partner_id % size
        return PortSender(head.port, range(first, first + size))

    def _submit(self, convoy: PortSender, head: Row[Any], patient: bool, ignore_backoff: bool) -> Future[bool]:
        settings = self._ports[convoy.port]
        local = settings.address.transport == "folder" and in_workspace(settings.destination, self._root)
        room = self._room["failing" if head.failures else "local" if local else "remote"]
        worker = PortSenderWorker(self._journal, convoy, settings, self._root, self._clock, self._delivered.extend)
        work = partial(self._work, worker, room, patient, ignore_backoff)
        destination, threads = ("", _THREADS_IN_WORKSPACE) if local else (settings.destination, _THREADS_ELSEWHERE)
        return self._workers.submit(destination, threads, work)

    def _work(self, worker: PortSenderWorker, room: threading.Semaphore, patient: bool, ignore_backoff: bool) -> bool:
        """False if every lane is stuck."""
        lock = f"port {worker.convoy.partner_ids.start} {worker.convoy.port}"
        deadline = time.monotonic() + LOCK_WAIT_SECONDS
        while not self._closing.is_set():
            with room, self._ledger.lock(lock, wait=False) as had:
                try:
                    if had:
                        return worker.drain(self._closing.is_set, ignore_backoff=ignore_backoff)
                except Overtaken:
                    ignore_backoff = False  # Whoever overtook has made the one attempt that was asked for.
                    continue
            if not patient:
                break
            if time.monotonic() > deadline:
                message = f"another worker has been busy with port {worker.convoy.port} for {LOCK_WAIT_SECONDS:.0f}s"
                raise LedgerError(Problem("port-busy", message, "If that process is stuck, end it."))
            self._closing.wait(0.05)
        return True

    def _wait(self) -> None:
        wait(list(self._running.values()))
        self._collect()

    def _collect(self) -> None:
        with self._guard:
            for convoy in [convoy for convoy, work in self._running.items() if work.done()]:
                self._troubled.pop(convoy, None)
                try:
                    self._running.pop(convoy).result()
                except LedgerError as error:
                    self._troubled[convoy] = (time.monotonic() + _REST_SECONDS, error.problems)

    def _problems(self, heads: Sequence[Row[Any]]) -> tuple[Problem, ...]:
        problems: list[Problem] = []
        for head in heads:
            if head.port not in self._ports:
                message = f"{head.name} waits for port {head.port}, which is not configured"
                problems.append(Problem("port-missing", message, "Add a port whose filter matches its partner."))
                continue
            if problem := shown_problem(head):
                problems.append(problem)
            problems += self._troubled.get(self._convoy(head), (0, ()))[1]
        return tuple(dict.fromkeys(problems))


def _receipt_overdue(row: Row[Any]) -> Change:
    remedy = "It is replayed under the same Message-ID. Check that the partner can reach `receipt_url`."
    problem = Problem("receipt-overdue", "no receipt came within `receipt_within`", remedy)
    values = {"state": "unconfirmed", "failures": row.failures + 1, "problem": problem.as_dict()}
    return Change(row.id, row.turn, {**values, "next_attempt_at": None})
