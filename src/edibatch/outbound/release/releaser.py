"""Finds what is due, and seals it in the order it came."""

from __future__ import annotations

import heapq
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from datetime import datetime

from sqlalchemy import Connection, select, update

from edibatch.core.limits import MIB
from edibatch.core.problems import Problem
from edibatch.ledger import Ledger
from edibatch.ledger.active_config import ActiveConfig
from edibatch.ledger.packs import read_kinds
from edibatch.ledger.sql import AnyRow, among
from edibatch.ledger.tables import batches, copies
from edibatch.outbound.release import rules, triggers
from edibatch.outbound.release.queue import ALL, Queue, QueueRow, occupied_queues
from edibatch.outbound.release.sealing import NOTHING, OutOfNumbers, Sealed, Sealing
from edibatch.outbound.release.timing import Timing
from edibatch.outbound.routing import Filters

_TRANSACTION_BYTES = 24 * MIB
_TRANSACTION_INTERCHANGES = 500


@dataclass
class _Batch:
    """A batch's row, as the transaction changes it."""

    id: int
    name: str
    timing: Timing
    stopped: bool
    releases: int
    due_through: int
    due_reason: str
    limits: rules.Limits

    def is_active(self, now: datetime) -> bool:
        return self.timing.condition(now, self.stopped, self.releases) == "active"


class Releaser:
    """The release stage of one pass."""

    def __init__(self, ledger: Ledger, active_config: ActiveConfig, filters: Filters, now: datetime) -> None:
        self._ledger, self._active_config, self._filters, self._now = ledger, active_config, filters, now
        self.holds: dict[int, Problem] = {}
        """By batch id, why what is due could not go."""
        self._not_due: set[int] = set()

    def release(self) -> Iterator[list[Sealed]]:
        """Yields what each transaction sealed, once it has committed."""
        self._not_due.clear()
        more = True
        while more:
            with self._ledger.write() as connection:
                if not self._active_config.fence(connection).applied:
                    return
                sealing = Sealing(connection, self._active_config, self._filters, self._now)
                self._end_ranges(connection)
                self._fire_slots(connection, sealing)
                rows = [row for row in occupied_queues(connection) if row.id not in self._not_due]
                more = self._seal_due(connection, sealing, rows)
                sealing.save()
                if not more:
                    triggers.clear_due(connection)
            if sealing.sealed:
                yield sealing.sealed

    def release_full(self, first_copy: int) -> Iterator[list[Sealed]]:
        """As `release`, while a pass is still reading: only interchanges that have reached a limit of their batch.

        A queue with a copy from before `first_copy` is left alone, since the pass may yet rebuild that copy.
        """
        # A schedule with `send_empty` must find what came before it, or it would send an empty envelope.
        batch_ids = {
            self._active_config.batch_ids[name]
            for name, batch in self._active_config.configuration.settings.batches.items()
            if batch.release.limits and not batch.release.send_empty
        }
        more = bool(batch_ids)
        while more:
            with self._ledger.write() as connection:
                self._active_config.fence(connection)
                sealing = Sealing(connection, self._active_config, self._filters, self._now)
                rows = [
                    row for row in occupied_queues(connection) if row.batch_id in batch_ids and row.head >= first_copy
                ]
                more = self._seal_due(connection, sealing, rows, only_full=True)
                sealing.save()
            if sealing.sealed:
                yield sealing.sealed

    def flush(self) -> bool:
        """Makes all that waits in an active batch due. False if nothing waits."""
        with self._ledger.write() as connection:
            self._active_config.fence(connection)
            occupied = {
                queue.batch_id for queue in occupied_queues(connection)
            } & self._active_config.batch_names.keys()
            triggers.flush(connection, self._active_config, occupied, self._now)
        return bool(occupied)

    def _end_ranges(self, connection: Connection) -> None:
        """The end is a batch's last slot, and like the others fires once: what is repaired after it is held."""
        limited = [
            self._active_config.batch_ids[name]
            for name, batch in self._active_config.configuration.settings.batches.items()
            if batch.active.until
        ]
        if not limited:
            return
        for row in connection.execute(select(batches).where(among(connection, batches.c.id, limited))).all():
            timing = triggers.timing(self._active_config, self._active_config.batch_names[row.id])
            if timing.condition(self._now, row.stopped, row.releases) == "ended" and row.scheduled_to < timing.until:
                triggers.change(connection, row.id, scheduled_to=timing.until)
                in_time = triggers.last_waiting(connection, row.id, before=timing.until) or 0
                if in_time > (row.due_through or 0):
                    triggers.change(connection, row.id, due_through=in_time, due_reason="end of range")

    def _fire_slots(self, connection: Connection, sealing: Sealing) -> None:
        scheduled = select(batches).where(batches.c.configured, batches.c.schedule.is_not(None))
        for row in connection.execute(scheduled).all():
            name = self._active_config.batch_names[row.id]
            timing = triggers.timing(self._active_config, name)
            slot = timing.next_slot(row.scheduled_to)
            if slot is None or slot > self._now or timing.condition(slot, row.stopped, row.releases) != "active":
                continue
            triggers.change(connection, row.id, scheduled_to=self._now)
            waiting = triggers.make_due(connection, row, "schedule", counts_if_empty=True)
            if not waiting and timing.settings.release.send_empty:
                try:
                    sealing.seal(name, 0, NOTHING, "schedule")
                except OutOfNumbers as error:
                    self.holds[row.id] = error.problems[0]

    def _seal_due(
        self, connection: Connection, sealing: Sealing, rows: Sequence[QueueRow], *, only_full: bool = False
    ) -> bool:
        """Of these queues. True if the transaction filled up first."""
        wanted = among(connection, batches.c.id, {row.batch_id for row in rows})
        batch_rows = connection.execute(select(batches).where(batches.c.configured, wanted)).all()
        found = {row.id: self._batch(row) for row in batch_rows if row.id not in self.holds}
        kinds = read_kinds(connection) if rows else {}
        heap = []
        for row in rows:
            if batch := found.get(row.batch_id):
                writer = self._active_config.configuration.writers[batch.timing.settings.partner]
                through = ALL if batch.is_active(self._now) else batch.due_through
                heap.append((row.head, Queue(connection, row, writer, kinds, through), batch))
        heapq.heapify(heap)
        while heap and sealing.bytes < _TRANSACTION_BYTES and len(sealing.sealed) < _TRANSACTION_INTERCHANGES:
            _, queue, batch = heapq.heappop(heap)
            try:
                moved = batch.id not in self.holds and self._seal_front(connection, sealing, queue, batch, only_full)
            except OutOfNumbers as error:
                self.holds[batch.id], moved = error.problems[0], False
            if not moved:
                self._not_due.add(queue.id)
            elif queue.head is not None:
                heapq.heappush(heap, (queue.head, queue, batch))
        for before in batch_rows:
            if (batch := found.get(before.id)) and batch.releases != before.releases:
                triggers.change(connection, before.id, releases=batch.releases)
        return bool(heap)

    def _batch(self, row: AnyRow) -> _Batch:
        name = self._active_config.batch_names[row.id]
        timing = triggers.timing(self._active_config, name)
        writer = self._active_config.configuration.writers[timing.settings.partner]
        limits = rules.ceilings(timing.settings.release.limits, writer)
        return _Batch(row.id, name, timing, row.stopped, row.releases, row.due_through or 0, row.due_reason, limits)

    def _seal_front(
        self, connection: Connection, sealing: Sealing, queue: Queue, batch: _Batch, only_full: bool
    ) -> bool:
        """Seals one interchange if one is due, and says whether the queue moved."""
        assert queue.head is not None
        release, partner = batch.timing.settings.release, batch.timing.settings.partner
        marked = not only_full and queue.head <= batch.due_through
        if not marked and not batch.is_active(self._now):
            return False
        aged = not only_full and release.age is not None and queue.received_at() + release.age <= self._now
        is_called_for = marked or aged or queue.urgency
        if not is_called_for and (
            not release.limits or queue.is_shorter_than(rules.fewest_to_fill(release.limits, batch.limits))
        ):
            return False
        numbers = sealing.numbers(partner)
        fill = queue.fill({**batch.limits, "documents": 1} if queue.urgency == "unbatched" else batch.limits, numbers)
        if fill is None:
            return False
        if fill.documents == 0:
            self._suspend_front(connection, queue, batch, numbers)
            return True
        full = fill.rule if fill.rule in release.limits or not (marked or aged) else None
        reason = queue.urgency or full or (marked and batch.due_reason) or (aged and "age")
        if not reason:
            return False
        sealing.seal(batch.name, queue.id, queue.peek(fill.documents), reason)
        queue.drop(fill.documents)
        batch.releases += not (marked or queue.urgency)
        return True

    def _suspend_front(self, connection: Connection, queue: Queue, batch: _Batch, numbers: rules.Numbers) -> None:
        """It fitted when it came, but control numbers have grown since."""
        line, writer = queue.line, self._active_config.configuration.writers[batch.timing.settings.partner]
        kind = line.kinds[line.groups[0]]
        problem = rules.too_large(kind, line.characters[0], line.bytes[0], batch.limits, writer, numbers)
        assert problem
        suspended = {"state": "suspended", "problems": [problem.as_dict()], "cause": problem.code}
        connection.execute(update(copies).where(copies.c.id == queue.head).values(suspended))
        queue.drop(1)
