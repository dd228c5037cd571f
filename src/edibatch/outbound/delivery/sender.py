"""Delivers interchanges through one port, a round at a time: stage, record, publish, record.

A lane is what goes in order: one partner's deliveries through one port. A convoy is the lanes that one worker takes
together, so that many partners with a file each cost no more commits than one partner with many files.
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
from pathlib import Path
from typing import Any, NamedTuple

from sqlalchemy import Row
from zstandard import ZstdError

from edibatch.core.problems import LedgerError, Problem
from edibatch.ledger.contents import decompress
from edibatch.outbound.delivery.states import Change, arrived, failed, is_due
from edibatch.outbound.delivery.store import Journal
from edibatch.transports import PortSettings, open_port
from edibatch.transports.folder import folder_port
from edibatch.transports.protocol import Arrival, Failure, InDoubt, OutgoingFile, Port, Refused, Unconfirmed, in_doubt
from edibatch.transports.transport_settings import locate


class PortSender(NamedTuple):
    port: str
    partner_ids: range


@dataclass(frozen=True, slots=True)
class Delivered:
    port: str
    name: str
    location: str
    interchange_id: int


class Overtaken(Exception):
    """Someone else has changed a delivery since this worker read it, so the work may no longer be this worker's."""


@dataclass(frozen=True, slots=True)
class PortSenderWorker:
    """Runs under the convoy's lock, but relies only on the turns in the ledger."""

    journal: Journal
    convoy: PortSender
    settings: PortSettings
    root: Path
    clock: Callable[[], datetime]
    report: Callable[[list[Delivered]], None]

    def drain(self, stopping: Callable[[], bool], *, ignore_backoff: bool) -> bool:
        """Goes on until each lane is empty, or stuck on a delivery that does not go. False if all are stuck."""
        turns: deque[Sequence[int]] = deque([self.convoy.partner_ids])
        unstuck = len(self.convoy.partner_ids)
        with closing(self._open()) as port:
            while turns and not stopping():
                lanes = turns.popleft()
                rows, more = self.journal.next_round(self.convoy.port, lanes, port.round_size, port.round_bytes)
                if rows and (stuck := self._deliver(port, rows, ignore_backoff)):
                    unstuck -= 1
                    turns += _after_trouble(lanes, rows, stuck)
                elif more:
                    # The lane that was cut short goes to the back, so that its backlog keeps no other waiting.
                    last = rows[-1].partner_id
                    turns += filter(None, [[lane for lane in lanes if lane > last], [last]])
        return unstuck > 0

    def _open(self) -> Port:
        used_before = partial(self.journal.has_delivered_to, self.settings.destination)
        try:
            with _unforeseen(Refused):
                return open_port(self.settings, self.root, used_before)
        except Failure as failure:
            return _BrokenPort(failure.problem)

    def _deliver(self, port: Port, rows: list[Row[Any]], ignore_backoff: bool) -> Row[Any] | None:
        """One round. It returns the first delivery that did not go, as do the steps below."""
        first = rows[0]
        if first.state == "in_doubt" or not (ignore_backoff or is_due(first, self.clock())):
            return first
        send = self._send if first.state == "pending" else self._resume
        with self.journal.contents(rows) as stored:
            return send(port, rows, [self._parcel(row, stored.get(row.interchange_id)) for row in rows])

    def _send(self, port: Port, rows: list[Row[Any]], parcels: list[OutgoingFile]) -> Row[Any] | None:
        oldest = min(rows, key=lambda row: row.id)
        attempt = f"{self._attempt_prefix()}{oldest.id}-{oldest.turn}-{secrets.token_hex(4)}"
        try:
            with _unforeseen(Refused):
                staged = port.stage(attempt, parcels)
        except Failure as failure:
            others = port.clear(attempt)
            if isinstance(failure, _Damaged) and (sound := [row.id for row in rows].index(failure.delivery_id)):
                stuck = self._send(port, rows[:sound], parcels[:sound])
                return stuck or self._send(port, rows[sound:], parcels[sound:])
            self._record([self._failed(rows[0], rows[0].turn, "pending", failure)])
            self._sweep(port, others)
            return rows[0]
        values = {"state": "staged", "attempt": attempt, "destination": self.settings.destination}
        changes = [
            Change(row.id, row.turn, values, request=None if made.request is parcel.request else made.request)
            for row, parcel, made in zip(rows, parcels, staged, strict=True)
        ]
        try:
            self._record(changes)
        except (Overtaken, LedgerError):
            # A commit that fails may still have happened, so the ledger is asked before anything is removed.
            with suppress(LedgerError):
                if not self.journal.is_staged_by(attempt, oldest.id):
                    port.clear(attempt)
            raise
        return self._publish(port, attempt, rows, staged, resumed=False)

    def _resume(self, port: Port, rows: list[Row[Any]], parcels: list[OutgoingFile]) -> Row[Any] | None:
        """Takes over what an earlier attempt staged, and may have published."""
        first = rows[0]
        if first.destination != self.settings.destination:
            if "://" not in first.destination and locate(self.root, first.destination).is_dir():
                port = folder_port(first.destination, self.root, lambda: True)
            elif "://" in first.destination or self.settings.address.transport != "folder":
                doubt = in_doubt(f"it was on its way to {first.destination} when the port's `to` changed")
                self._record([self._failed(row, row.turn, "in_doubt", doubt) for row in rows])
                return first
        self._record([Change(row.id, row.turn, {"state": "staged"}) for row in rows])
        return self._publish(port, first.attempt, rows, parcels, resumed=True)

    def _publish(
        self, port: Port, attempt: str, rows: list[Row[Any]], parcels: Sequence[OutgoingFile], *, resumed: bool
    ) -> Row[Any] | None:
        try:
            with _unforeseen(Unconfirmed):
                results = port.publish(attempt, parcels, resumed=resumed)
        except Failure as failure:
            results = [failure]
        changes = [self._outcome(row, result, resumed) for row, result in zip(rows, results, strict=False)]
        if not resumed:
            # No other worker has had these, or this record fails, so they are known to be unseen.
            unseen = {"state": "pending", "attempt": None}
            changes += [Change(row.id, row.turn + 1, unseen) for row in rows[len(results) :]]
        self._record(changes)
        self.report(
            [
                Delivered(self.convoy.port, row.name, change.values["location"], row.interchange_id)
                for row, change in zip(rows, changes, strict=False)
                if change.values["state"] == "delivered"
            ]
        )
        if resumed:
            self._sweep(port, [attempt])
        elif all(change.values["state"] != "unconfirmed" for change in changes):
            self._sweep(port, port.clear(attempt))
        stuck = (row for row, result in zip(rows, results, strict=False) if isinstance(result, Failure))
        return next(stuck, None)

    def _outcome(self, row: Row[Any], result: Arrival | Failure, resumed: bool) -> Change:
        turn = row.turn + 1
        if isinstance(result, InDoubt):
            return self._failed(row, turn, "in_doubt", result)
        if isinstance(result, Failure):
            # A refusal says nothing about what an earlier attempt did.
            unseen = isinstance(result, Refused) and not resumed
            return self._failed(row, turn, "pending" if unseen else "unconfirmed", result)
        now = self.clock()
        values = arrived(now)
        if result.awaits_receipt and self.settings.as2:
            values = {"state": "awaiting_receipt", "next_attempt_at": now + self.settings.as2.receipt_within}
            if row.problem and not row.problem["code"].startswith("receipt-"):  # Only a good receipt cures those.
                values["problem"] = None
        values |= {"location": result.location, "attempted_at": now}
        return Change(row.id, turn, values, receipt=result.receipt)

    def _failed(self, row: Row[Any], turn: int, state: str, failure: Failure) -> Change:
        values = failed(row, state, failure.problem, self.settings, self.clock())
        return Change(row.id, turn, values, receipt=failure.receipt)

    def _record(self, changes: Sequence[Change]) -> None:
        if not self.journal.record(changes):
            raise Overtaken

    def _sweep(self, port: Port, attempts: Sequence[str]) -> None:
        """Clears the attempts that are dead for good: nothing is staged by them, and their turn to record is past."""
        pattern = re.compile(re.escape(self._attempt_prefix()) + r"(?:\d+-)?(\d{1,18})-(\d+)-\w+")
        remaining, seen = list(attempts), set(attempts)
        while remaining:
            match = pattern.fullmatch(remaining.pop())
            if match and self.journal.is_dead(match[0], int(match[1]), int(match[2])):
                found = set(port.clear(match[0])) - seen
                remaining += found
                seen |= found

    def _attempt_prefix(self) -> str:
        """A folder may be shared with other ledgers. A name ends with its oldest delivery, its turn and a token."""
        return f"{self.journal.ledger_id[:13]}-"

    def _parcel(self, row: Row[Any], stored: bytes | None) -> OutgoingFile:
        # The time keeps the key apart from one that a ledger used before it was restored from a backup.
        key = hashlib.sha256(f"{self.journal.ledger_id} {row.id} {row.sealed_at}".encode()).hexdigest()[:32]
        request = self.journal.request(row.id) if self.settings.as2 else None
        return OutgoingFile(row.id, row.name, row.standard, key, partial(_unpack, row.id, stored), row.again, request)


def _after_trouble(lanes: Sequence[int], rows: Sequence[Row[Any]], stuck: Row[Any]) -> list[Sequence[int]]:
    """The lanes behind a stuck one. If a shared round failed they part, so that none is staged in vain twice."""
    behind = [lane for lane in lanes if lane > stuck.partner_id]
    if rows[0].partner_id != rows[-1].partner_id:
        return [[lane] for lane in behind]
    return [behind] if behind else []


class _BrokenPort(Port):
    """Stands in for one that could not be opened, so that the reason is recorded like any other."""

    def __init__(self, problem: Problem) -> None:
        self._problem = problem

    def stage(self, attempt: str, parcels: Sequence[OutgoingFile]) -> Sequence[OutgoingFile]:
        raise Refused(self._problem)

    def publish(self, attempt: str, parcels: Sequence[OutgoingFile], *, resumed: bool) -> Sequence[Arrival]:
        raise Refused(self._problem)


class _Damaged(Refused):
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
def _unforeseen(kind: type[Failure]) -> Iterator[None]:
    """Whatever one partner's server provokes in a library must not stop the others. Its text may hold a secret."""
    try:
        yield
    except (Failure, LedgerError):
        raise
    except Exception as error:
        frame = traceback.extract_tb(error.__traceback__)[-1]
        message = f"{type(error).__name__} in {Path(frame.filename).name}, line {frame.lineno}"
        raise kind(Problem("port-fault", message, "It will be tried again. If this lasts, report it.")) from None
