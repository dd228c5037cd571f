"""Finds the queues that have something due, and gives them to worker threads."""

from __future__ import annotations

import threading
import time
from collections import deque
from collections.abc import Callable, Mapping, Sequence
from concurrent.futures import Future, wait
from dataclasses import dataclass
from datetime import datetime
from functools import partial
from pathlib import Path
from typing import Any

from sqlalchemy import Row

from edibatch.core.problems import LedgerError, Problem
from edibatch.ledger import Ledger
from edibatch.ledger.deliveries.states import Change, is_due, partner_name, shown_problem
from edibatch.ledger.deliveries.store import DeliveryStore
from edibatch.outbound.delivery.sender import Delivered, PortSender, QueueSet, StaleWrite
from edibatch.outbound.delivery.workers import Workers
from edibatch.transports import PortSettings
from edibatch.transports.protocol import SETTLE_REMEDY

LOCK_WAIT_SECONDS = 90.0
"""Longer than PostgreSQL takes to drop a stalled worker."""
_PAUSE_SECONDS = 2.0
_CLOSE_SECONDS = 5.0
_SENDERS_AT_ONCE = 64
_THREADS_IN_WORKSPACE = 16
"""For all its folders together. Their waits for the disk overlap, and their records share transactions."""
_THREADS_ELSEWHERE = 4
"""For each destination. Servers limit logins: OpenSSH starts to drop them at ten."""


Scope = Callable[[QueueSet], bool]


def all_queues(_: QueueSet) -> bool:
    return True


@dataclass(frozen=True, slots=True)
class DeliveryReport:
    delivered: tuple[Delivered, ...] = ()
    problems: tuple[Problem, ...] = ()
    """One for each queue that is failing, held or in doubt now, whenever that began."""


class Dispatcher:
    """Safe to share between threads."""

    def __init__(
        self, ledger: Ledger, root: Path, ports: Mapping[str, PortSettings], clock: Callable[[], datetime]
    ) -> None:
        self._ledger = ledger
        self._root = root
        self._ports = ports
        self._clock = clock
        self._store = DeliveryStore(ledger, clock)
        self._workers: Workers[bool] = Workers()
        self._guard = threading.Lock()
        self._running: dict[QueueSet, Future[bool]] = {}
        self._tried: set[QueueSet] = set()
        self._ledger_faults: dict[QueueSet, tuple[float, Sequence[Problem]]] = {}
        """Until when each set of queues is paused because the ledger failed, and the problems that it gave."""
        self._delivered: deque[Delivered] = deque()
        self._closing = threading.Event()
        # Each sender at work holds open files. Those known to be failing queue apart, and crowd out no others.
        self._sender_limits = {kind: threading.Semaphore(_SENDERS_AT_ONCE) for kind in ("local", "remote", "failing")}

    def deliver(self, *, patient: bool = True, ignore_backoff: bool = True, only: Scope = all_queues) -> DeliveryReport:
        """Starts the deliveries that are due, and reports those that have finished. If `patient`, it waits for them.

        It neither starts nor waits for queues outside `only`, so that a command for one partner waits for no other.
        """
        self._collect()
        earlier = {queues: work for queues, work in self._running.copy().items() if only(queues)}
        heads = self._start(patient, ignore_backoff, only)
        if patient and (earlier or self._running):
            self._wait(only)
            # A sender that was already at work may have ended without seeing the latest, or left it to another worker.
            if unfinished := {queues for queues, work in earlier.items() if not work.exception() and work.result()}:
                self._start(patient, ignore_backoff=False, only=unfinished.__contains__)
                self._wait(only)
            heads = self._store.heads()
        with self._guard:
            delivered = tuple(self._delivered.popleft() for _ in range(len(self._delivered)))
            return DeliveryReport(delivered, self._problems(heads))

    def close(self) -> None:
        """Lets each sender finish its send group. One that hangs is left behind, and is recovered as after a crash."""
        self._closing.set()
        wait(list(self._running.values()), _CLOSE_SECONDS)

    def _start(self, patient: bool, ignore_backoff: bool, only: Scope) -> Sequence[Row[Any]]:
        now = self._clock()
        heads = self._store.heads()
        if overdue := [row for row in heads if row.state == "awaiting_receipt" and is_due(row, now)]:
            self._store.record([_receipt_overdue(row) for row in overdue])
            heads = self._store.heads()
        with self._guard:
            for head in heads:
                if head.state in ("in_doubt", "awaiting_receipt") or head.port not in self._ports:
                    continue
                queues = self._queues_of(head)
                if queues in self._running or self._closing.is_set() or not only(queues):
                    continue
                is_paused = queues in self._ledger_faults and time.monotonic() < self._ledger_faults[queues][0]
                # A new dispatcher follows a restart or a change of configuration, and either may have ended the fault.
                at_once = ignore_backoff or queues not in self._tried
                if at_once or (is_due(head, now) and not is_paused):
                    self._tried.add(queues)
                    self._running[queues] = self._submit(queues, head, patient, at_once)
        return heads

    def _queues_of(self, head: Row[Any]) -> QueueSet:
        """Every worker groups the queues alike, so that one lock covers a QueueSet."""
        settings = self._ports[head.port]
        size = 1 if settings.is_per_partner else settings.partners_together
        first = head.partner_id - head.partner_id % size
        return QueueSet(head.port, range(first, first + size))

    def _submit(self, queues: QueueSet, head: Row[Any], patient: bool, ignore_backoff: bool) -> Future[bool]:
        settings = self._ports[queues.port]
        local = settings.is_in_workspace(self._root)
        sender_limit = self._sender_limits["failing" if head.failures else "local" if local else "remote"]
        own = settings
        if settings.is_per_partner:
            with self._ledger.read() as connection:
                own = settings.for_partner(partner_name(connection, head))
        earlier = partial(self._store.earlier_destinations, settings)
        sender = PortSender(self._store, queues, own, earlier, self._root, self._clock, self._delivered.extend)
        work = partial(self._work, sender, sender_limit, patient, ignore_backoff)
        destination, threads = ("", _THREADS_IN_WORKSPACE) if local else (settings.destination, _THREADS_ELSEWHERE)
        return self._workers.submit(destination, threads, work)

    def _work(self, sender: PortSender, sender_limit: threading.Semaphore, patient: bool, ignore_backoff: bool) -> bool:
        """Runs the sender under its queues' lock. False if every queue is stuck on a delivery that does not go."""
        lock = f"port {sender.queues.partner_ids.start} {sender.queues.port}"
        deadline = time.monotonic() + LOCK_WAIT_SECONDS
        while not self._closing.is_set():
            with sender_limit, self._ledger.lock(lock, wait=False) as had:
                try:
                    if had:
                        return sender.drain(self._closing.is_set, ignore_backoff=ignore_backoff)
                except StaleWrite:
                    ignore_backoff = False  # The other worker has made the one attempt that was asked for.
                    continue
            if not patient:
                break
            if time.monotonic() > deadline:
                message = f"another worker has been busy with port {sender.queues.port} for {LOCK_WAIT_SECONDS:.0f}s"
                raise LedgerError(Problem("port-busy", message, "If that process is stuck, end it."))
            self._closing.wait(0.05)
        return True

    def _wait(self, only: Scope) -> None:
        wait([work for queues, work in self._running.copy().items() if only(queues)])
        self._collect()

    def _collect(self) -> None:
        with self._guard:
            for queues in [queues for queues, work in self._running.items() if work.done()]:
                self._ledger_faults.pop(queues, None)
                try:
                    self._running.pop(queues).result()
                except LedgerError as error:
                    self._ledger_faults[queues] = (time.monotonic() + _PAUSE_SECONDS, error.problems)

    def _problems(self, heads: Sequence[Row[Any]]) -> tuple[Problem, ...]:
        problems: list[Problem] = []
        for head in heads:
            if problem := shown_problem(head):
                problems.append(problem)
            if head.port in self._ports:
                problems += self._ledger_faults.get(self._queues_of(head), (0, ()))[1]
        return tuple(dict.fromkeys(problems))


def _receipt_overdue(row: Row[Any]) -> Change:
    """A message is replayed only once for want of a receipt, since some servers store every copy."""
    remedy = SETTLE_REMEDY if row.replayed else "The message is replayed once."
    remedy += " Check that the partner can reach `receipt_url`."
    problem = Problem("receipt-overdue", "no receipt came within `receipt_within`", remedy)
    values = {"state": "in_doubt" if row.replayed else "unconfirmed", "failures": row.failures + 1}
    return Change(row.id, row.version, {**values, "problem": problem.as_dict(), "next_attempt_at": None})
