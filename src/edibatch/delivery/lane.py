"""Delivers one partner's interchanges through one port, a round at a time: stage, record, publish, record."""

from __future__ import annotations

import hashlib
import re
import secrets
import traceback
from collections.abc import Callable, Iterator, Sequence
from contextlib import closing, contextmanager, suppress
from dataclasses import dataclass
from datetime import datetime
from functools import partial
from pathlib import Path
from typing import Any

from sqlalchemy import Row
from zstandard import ZstdError

from edibatch.core.problems import LedgerError, Problem
from edibatch.delivery.journal import Journal, Lane
from edibatch.delivery.states import Change, arrived, failed, is_due
from edibatch.ledger.contents import decompress
from edibatch.ports import PortSettings, open_port
from edibatch.ports.folder import folder_port
from edibatch.ports.protocol import Arrival, Failure, InDoubt, Parcel, Port, Refused, Unconfirmed, in_doubt
from edibatch.ports.transport_settings import locate


@dataclass(frozen=True, slots=True)
class Delivered:
    port: str
    name: str
    location: str
    interchange_id: int


class Overtaken(Exception):
    """Someone else has changed a delivery since this worker read it, so the lane may no longer be this worker's."""


@dataclass(frozen=True, slots=True)
class LaneWorker:
    """Runs under the lane's lock, but relies only on the turns in the ledger."""

    journal: Journal
    lane: Lane
    settings: PortSettings
    root: Path
    clock: Callable[[], datetime]
    report: Callable[[list[Delivered]], None]

    def drain(self, stopping: Callable[[], bool], *, ignore_backoff: bool) -> bool:
        """Goes on until the lane is empty, which returns True, or one delivery does not go."""
        used_before = partial(self.journal.has_delivered_to, self.settings.destination)
        try:
            with _unforeseen(Refused):
                port = open_port(self.settings, self.root, used_before)
        except Failure as failure:
            port = _BrokenPort(failure.problem)
        with closing(port):
            while not stopping():
                rows, more = self.journal.next_round(self.lane, port.round_size)
                if not rows:
                    return True
                if rows[0].state == "in_doubt" or not (ignore_backoff or is_due(rows[0], self.clock())):
                    return False
                send = self._send if rows[0].state == "pending" else self._resume
                with self.journal.contents(rows) as stored:
                    if not send(port, rows, [self._parcel(row, stored.get(row.interchange_id)) for row in rows]):
                        return False
                if not more:
                    return True
        return False

    def _send(self, port: Port, rows: list[Row[Any]], parcels: list[Parcel]) -> bool:
        attempt = f"{self._attempt_prefix()}{rows[0].id}-{rows[0].turn}-{secrets.token_hex(4)}"
        try:
            with _unforeseen(Refused):
                staged = port.stage(attempt, parcels)
        except Failure as failure:
            others = port.clear(attempt)
            if isinstance(failure, _Damaged) and (sound := [row.id for row in rows].index(failure.delivery_id)):
                parts = (slice(sound), slice(sound, None))
                return all(self._send(port, rows[part], parcels[part]) for part in parts)
            self._record([self._failed(rows[0], rows[0].turn, "pending", failure)])
            self._sweep(port, others)
            return False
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
                if not self.journal.look_up(attempt, self.lane.partner_id, rows[0].id)[0]:
                    port.clear(attempt)
            raise
        return self._publish(port, attempt, rows, staged, resumed=False)

    def _resume(self, port: Port, rows: list[Row[Any]], parcels: list[Parcel]) -> bool:
        """Takes over what an earlier attempt staged, and may have published."""
        first = rows[0]
        if first.destination != self.settings.destination:
            if "://" not in first.destination and locate(self.root, first.destination).is_dir():
                port = folder_port(first.destination, self.root, lambda: True)
            elif "://" in first.destination or self.settings.address.transport != "folder":
                doubt = in_doubt(f"it was on its way to {first.destination} when the port's `to` changed")
                self._record([self._failed(row, row.turn, "in_doubt", doubt) for row in rows])
                return False
        self._record([Change(row.id, row.turn, {"state": "staged"}) for row in rows])
        return self._publish(port, first.attempt, rows, parcels, resumed=True)

    def _publish(
        self, port: Port, attempt: str, rows: list[Row[Any]], parcels: Sequence[Parcel], *, resumed: bool
    ) -> bool:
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
                Delivered(self.lane.port, row.name, change.values["location"], row.interchange_id)
                for row, change in zip(rows, changes, strict=False)
                if change.values["state"] == "delivered"
            ]
        )
        if resumed:
            self._sweep(port, [attempt])
        elif all(change.values["state"] != "unconfirmed" for change in changes):
            self._sweep(port, port.clear(attempt))
        return all(isinstance(result, Arrival) for result in results)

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
        pattern = re.compile(re.escape(self._attempt_prefix()) + r"(\d{1,18})-(\d+)-\w+")
        remaining, seen = list(attempts), set(attempts)
        while remaining:
            if match := pattern.fullmatch(remaining.pop()):
                in_use, turn = self.journal.look_up(match[0], self.lane.partner_id, int(match[1]))
                if not in_use and turn is not None and turn > int(match[2]):
                    found = set(port.clear(match[0])) - seen
                    remaining += found
                    seen |= found

    def _attempt_prefix(self) -> str:
        """A folder may be shared with other partners and other ledgers."""
        return f"{self.journal.ledger_id[:13]}-{self.lane.partner_id}-"

    def _parcel(self, row: Row[Any], stored: bytes | None) -> Parcel:
        # The time keeps the key apart from one that a ledger used before it was restored from a backup.
        key = hashlib.sha256(f"{self.journal.ledger_id} {row.id} {row.sealed_at}".encode()).hexdigest()[:32]
        request = self.journal.request(row.id) if self.settings.as2 else None
        return Parcel(row.id, row.name, row.standard, key, partial(_unpack, row.id, stored), row.again, request)


class _BrokenPort(Port):
    """Stands in for one that could not be opened, so that the reason is recorded like any other."""

    def __init__(self, problem: Problem) -> None:
        self._problem = problem

    def stage(self, attempt: str, parcels: Sequence[Parcel]) -> Sequence[Parcel]:
        raise Refused(self._problem)

    def publish(self, attempt: str, parcels: Sequence[Parcel], *, resumed: bool) -> Sequence[Arrival]:
        raise Refused(self._problem)


class _Damaged(Refused):
    def __init__(self, delivery_id: int) -> None:
        remedy = "Restore the ledger from a backup, or `settle` this delivery as arrived and `resend` its documents."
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
