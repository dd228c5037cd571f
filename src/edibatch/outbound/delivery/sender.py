"""Delivers files through one port, a send group at a time: stage, record, publish, record.

A queue is what goes in order: one partner's deliveries through one port. A send group is the files that are staged
and recorded together. It may span the queues of a QueueSet, so that many partners with a file each cost no more
commits than one partner with many files.
"""

from __future__ import annotations

import hashlib
import re
import secrets
import traceback
from collections import deque
from collections.abc import Callable, Iterator, Sequence
from contextlib import closing, contextmanager, suppress
from dataclasses import dataclass
from datetime import datetime
from functools import partial
from itertools import zip_longest
from pathlib import Path
from typing import Any, NamedTuple

from sqlalchemy import Row
from zstandard import ZstdError

from edibatch.core.problems import LedgerError, Problem
from edibatch.edi import STANDARDS
from edibatch.ledger.contents import decompress
from edibatch.ledger.deliveries.states import Change, arrived, failed, is_due, stored_problem
from edibatch.ledger.deliveries.store import DeliveryStore
from edibatch.transports import PortSettings
from edibatch.transports.address import scheme_of
from edibatch.transports.credentials import locate
from edibatch.transports.folder import FolderPortSettings
from edibatch.transports.protocol import (
    Arrival,
    EarlierDestinations,
    Failure,
    InDoubt,
    OutgoingFile,
    Port,
    Refused,
    Unconfirmed,
    in_doubt,
)


class QueueSet(NamedTuple):
    """The queues of one port that a worker takes together, under one lock."""

    port: str
    partner_ids: range


@dataclass(frozen=True, slots=True)
class Delivered:
    port: str
    name: str
    location: str
    interchange_id: int | None
    """None for a file of rows."""


class StaleWrite(Exception):
    """Someone else has changed a delivery since this worker read it, so the work may no longer be this worker's."""


@dataclass(frozen=True, slots=True)
class PortSender:
    """Runs under its queues' lock, but relies only on the versions of the deliveries in the ledger."""

    store: DeliveryStore
    queues: QueueSet
    settings: PortSettings
    """With any {partner} filled in."""
    earlier_destinations: EarlierDestinations
    root: Path
    clock: Callable[[], datetime]
    report: Callable[[list[Delivered]], None]

    def drain(self, stopping: Callable[[], bool], *, ignore_backoff: bool) -> bool:
        """Goes on until each queue is empty, or stuck on a delivery that does not go. False if all are stuck."""
        to_visit: deque[Sequence[int]] = deque([self.queues.partner_ids])
        unstuck = len(self.queues.partner_ids)
        with closing(self._open()) as port:
            while to_visit and not stopping():
                partner_ids = to_visit.popleft()
                rows, more = self.store.next_send_group(self.queues.port, partner_ids, port.most_files, port.most_bytes)
                if rows and (stuck := self._deliver(port, rows, ignore_backoff)):
                    unstuck -= 1
                    to_visit += _queues_behind(partner_ids, rows, stuck)
                elif more:
                    # The queue that was cut short goes to the back, so that its backlog keeps no other waiting.
                    last = rows[-1].partner_id
                    to_visit += filter(None, [[each for each in partner_ids if each > last], [last]])
        return unstuck > 0

    def _open(self) -> Port:
        if missing := self.settings.extra.missing():
            return _BrokenPort(missing[0])
        try:
            with _unexpected_errors_as(Refused):
                return self.settings.open(self.root, self.earlier_destinations)
        except Failure as failure:
            return _BrokenPort(failure.problem)

    def _deliver(self, port: Port, rows: list[Row[Any]], ignore_backoff: bool) -> Row[Any] | None:
        """Sends one group. It returns the first delivery that did not go, as do the steps below."""
        first = rows[0]
        if first.state == "in_doubt" or not (ignore_backoff or is_due(first, self.clock())):
            return first
        send = self._send if first.state == "pending" else self._resume
        with self.store.contents(rows) as stored:
            return send(port, rows, [self._file(port, row, stored.get(row.id)) for row in rows])

    def _send(self, port: Port, rows: list[Row[Any]], files: list[OutgoingFile]) -> Row[Any] | None:
        oldest = min(rows, key=lambda row: row.id)
        attempt = f"{self._attempt_prefix()}{oldest.id}-{oldest.version}-{secrets.token_hex(4)}"
        try:
            with _unexpected_errors_as(Refused):
                staged = port.stage(attempt, files)
        except Failure as failure:
            others = port.clear(attempt)
            if isinstance(failure, _Damaged) and (sound := [row.id for row in rows].index(failure.delivery_id)):
                stuck = self._send(port, rows[:sound], files[:sound])
                return stuck or self._send(port, rows[sound:], files[sound:])
            self._record([self._failed(rows[0], rows[0].version, "pending", failure)])
            self._clear_abandoned(port, others)
            return rows[0]
        values = {"state": "staged", "attempt": attempt, "destination": self.settings.destination, "replayed": False}
        changes = [
            Change(row.id, row.version, values, request=None if made.request is file.request else made.request)
            for row, file, made in zip(rows, files, staged, strict=True)
        ]
        try:
            self._record(changes)
        except (StaleWrite, LedgerError):
            # A commit that fails may still have happened, so the ledger is asked before anything is removed.
            with suppress(LedgerError):
                if not self.store.is_staged_by(attempt, oldest.id):
                    port.clear(attempt)
            raise
        return self._publish(port, attempt, rows, staged, resumed=False)

    def _resume(self, port: Port, rows: list[Row[Any]], files: list[OutgoingFile]) -> Row[Any] | None:
        """Takes over what an earlier attempt staged, and may have published."""
        first = rows[0]
        if first.destination != self.settings.destination:
            if not scheme_of(first.destination) and locate(self.root, first.destination).is_dir():
                port = FolderPortSettings.model_construct(to=first.destination).open(self.root, lambda: ())
            elif scheme_of(first.destination) or self.settings.address.scheme:
                doubt = in_doubt(f"it was on its way to {first.destination} when the port's `to` changed")
                self._record([self._failed(row, row.version, "in_doubt", doubt) for row in rows])
                return first
        self._record([Change(row.id, row.version, {"state": "staged", "replayed": True}) for row in rows])
        return self._publish(port, first.attempt, rows, files, resumed=True)

    def _publish(
        self, port: Port, attempt: str, rows: list[Row[Any]], files: Sequence[OutgoingFile], *, resumed: bool
    ) -> Row[Any] | None:
        try:
            with _unexpected_errors_as(Unconfirmed):
                results = port.publish(attempt, files, resumed=resumed)
        except Failure as failure:
            results = [failure]
        changes, delivered = [], []
        for row, result in zip_longest(rows, results):
            if result is not None:
                changes.append(change := self._outcome(row, result, resumed))
                if isinstance(result, Arrival) and change.values["state"] == "delivered":
                    delivered.append(Delivered(self.queues.port, row.name, result.location, row.interchange_id or None))
            elif not resumed:
                # No other worker has had it, or this record fails, so it is known to be unseen.
                changes.append(Change(row.id, row.version + 1, {"state": "pending", "attempt": None}))
        self._record(changes)
        self.report(delivered)
        if resumed:
            self._clear_abandoned(port, [attempt])
        elif all(change.values["state"] != "unconfirmed" for change in changes):
            self._clear_abandoned(port, port.clear(attempt))
        stuck = (row for row, result in zip(rows, results, strict=False) if isinstance(result, Failure))
        return next(stuck, None)

    def _outcome(self, row: Row[Any], result: Arrival | Failure, resumed: bool) -> Change:
        version = row.version + 1
        if isinstance(result, InDoubt):
            return self._failed(row, version, "in_doubt", result)
        if isinstance(result, Failure):
            # A refusal says nothing about what an earlier attempt did.
            unseen = isinstance(result, Refused) and not resumed
            return self._failed(row, version, "pending" if unseen else "unconfirmed", result)
        now = self.clock()
        values = arrived(now)
        if result.receipt_within:
            values = {"state": "awaiting_receipt", "next_attempt_at": now + result.receipt_within}
            if row.problem and not row.problem["code"].startswith("receipt-"):  # Only a good receipt clears those.
                values["problem"] = None
        values |= {"location": result.location, "attempted_at": now}
        return Change(row.id, version, values, receipt=result.receipt, refusals=result.refusals)

    def _failed(self, row: Row[Any], version: int, state: str, failure: Failure) -> Change:
        values = failed(row, state, failure.problem, self.settings, self.clock())
        return Change(row.id, version, values, receipt=failure.receipt)

    def _record(self, changes: Sequence[Change]) -> None:
        if not self.store.record(changes):
            raise StaleWrite

    def _clear_abandoned(self, port: Port, attempts: Sequence[str]) -> None:
        """Removes the files of those attempts that have no delivery staged, and can no longer be recorded."""
        pattern = re.compile(re.escape(self._attempt_prefix()) + r"(?:\d+-)?(\d{1,18})-(\d+)-\w+")
        remaining, seen = list(attempts), set(attempts)
        while remaining:
            match = pattern.fullmatch(remaining.pop())
            if match and self.store.is_abandoned(match[0], int(match[1]), int(match[2])):
                found = set(port.clear(match[0])) - seen
                remaining += found
                seen |= found

    def _attempt_prefix(self) -> str:
        """What this ledger's attempts begin with, since a folder may be shared with other ledgers.

        The rest of an attempt's name is its oldest delivery, that delivery's version, and a random token.
        """
        return f"{self.store.ledger_id[:13]}-"

    def _file(self, port: Port, row: Row[Any], stored: bytes | None) -> OutgoingFile:
        # The time keeps the key apart from one that a ledger used before it was restored from a backup.
        key = hashlib.sha256(f"{self.store.ledger_id} {row.id} {row.sealed_at}".encode()).hexdigest()[:32]
        request = self.store.request(row) if port.stores_requests else None
        media_type = row.media_type or STANDARDS[row.standard].media_type
        read, again = partial(_unpack, row.id, stored), row.again or row.has_resent_rows
        return OutgoingFile(row.id, row.name, media_type, key, read, again, request, stored_problem(row))


def _queues_behind(partner_ids: Sequence[int], rows: Sequence[Row[Any]], stuck: Row[Any]) -> list[Sequence[int]]:
    """The queues after a stuck one. Those of its send group now go one by one, so none is staged in vain twice."""
    behind = [each for each in partner_ids if each > stuck.partner_id]
    if rows[0].partner_id != rows[-1].partner_id:
        return [[each] for each in behind]
    return [behind] if behind else []


class _BrokenPort(Port):
    """Stands in for one that could not be opened, so that the reason is recorded like any other."""

    def __init__(self, problem: Problem) -> None:
        self._problem = problem

    def stage(self, attempt: str, outgoing: Sequence[OutgoingFile]) -> Sequence[OutgoingFile]:
        raise Refused(self._problem)

    def publish(self, attempt: str, outgoing: Sequence[OutgoingFile], *, resumed: bool) -> Sequence[Arrival]:
        raise Refused(self._problem)


class _Damaged(Refused):
    """A delivery's bytes cannot be read from the ledger."""

    def __init__(self, delivery_id: int) -> None:
        remedy = "Restore the ledger from a backup, or `settle` this delivery as arrived and `resend --rebuild` it."
        super().__init__(Problem("content-lost", "its bytes in the ledger are damaged or purged", remedy))
        self.delivery_id = delivery_id


def _unpack(delivery_id: int, stored: bytes | None) -> bytes:
    with suppress(ZstdError):
        if stored is not None:
            return decompress(stored)
    raise _Damaged(delivery_id)


@contextmanager
def _unexpected_errors_as(kind: type[Failure]) -> Iterator[None]:
    """Turns a library's exception into a Failure, so that it stops one queue alone.

    The exception's text is left out, since it may hold a secret.
    """
    try:
        yield
    except (Failure, LedgerError):
        raise
    except Exception as error:
        frame = traceback.extract_tb(error.__traceback__)[-1]
        message = f"{type(error).__name__} in {Path(frame.filename).name}, line {frame.lineno}"
        raise kind(Problem("port-fault", message, "It will be tried again. If this lasts, report it.")) from None
