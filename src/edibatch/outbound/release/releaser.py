"""Finds the queues that may have something due, and releases them in the order in which their copies came."""

from __future__ import annotations

import heapq
from collections import defaultdict
from collections.abc import Collection, Iterator, Sequence
from datetime import datetime

from sqlalchemy import Connection

from edibatch.core.limits import MIB
from edibatch.core.problems import Problem
from edibatch.ledger import Ledger, batches
from edibatch.ledger.active_config import ActiveConfig
from edibatch.ledger.history import queues_with_copies_of
from edibatch.ledger.packs import RecentPacks
from edibatch.ledger.queues import QueueRow, find_queues
from edibatch.ledger.sql import AnyRow
from edibatch.outbound.release import schedules, triggers
from edibatch.outbound.release.due import Batch, release_front
from edibatch.outbound.release.queue import ALL, Queue, ReadAhead
from edibatch.outbound.release.sealing import NumbersUnavailable, Sealed, Sealing
from edibatch.outbound.routing import Filters

_TRANSACTION_BYTES = 24 * MIB
_TRANSACTION_INTERCHANGES = 500


class Releaser:
    """The release stage of one pass."""

    def __init__(
        self,
        ledger: Ledger,
        active_config: ActiveConfig,
        filters: Filters,
        now: datetime,
        recent_packs: RecentPacks,
        stale_maps: Collection[str] = (),
    ) -> None:
        """A queue that holds a document of one of the `stale_maps` is left alone."""
        self._recent_packs, self._stale_maps = recent_packs, stale_maps
        self._ledger, self._active_config, self._filters, self._now = ledger, active_config, filters, now
        self._configuration = active_config.configuration
        self.holds: dict[int, Problem] = {}
        """By batch id, why what is due could not go."""

    def release(self) -> Iterator[list[Sealed]]:
        """Seals all that is due. Yields what each transaction sealed, once it has committed."""
        return self._release(None)

    def release_full(self, first_copy: int) -> Iterator[list[Sealed]]:
        """As `release`, while a pass is still reading: only what has reached a size rule of its batch.

        A queue with a copy from before `first_copy` is left alone, since the pass may yet rebuild that copy.
        """
        return self._release(first_copy)

    def flush(self) -> bool:
        """Makes all that waits in an active batch due. False if nothing does."""
        with self._ledger.write() as connection:
            self._active_config.check_version(connection)
            return triggers.flush(connection, self._active_config, self._now)

    def _release(self, first_copy: int | None) -> Iterator[list[Sealed]]:
        not_due: set[int] = set()
        more = True
        while more:
            with self._ledger.write() as connection:
                if not self._active_config.check_version(connection).applied:
                    return
                sealing = Sealing(connection, self._active_config, self._filters, self._now)
                if first_copy is None:
                    self._fire_schedules(sealing)
                more = self._seal_due(sealing, first_copy, not_due)
                sealing.save()
                if first_copy is None and not more:
                    batches.clear_due(connection)
            if sealing.sealed:
                yield sealing.sealed

    def _fire_schedules(self, sealing: Sealing) -> None:
        for name in schedules.fire(sealing.connection, self._active_config, self._now):
            try:
                sealing.seal(name, 0, [], "schedule")
            except NumbersUnavailable as error:
                self.holds[self._active_config.batch_ids[name]] = error.problems[0]

    def _seal_due(self, sealing: Sealing, first_copy: int | None, not_due: set[int]) -> bool:
        """Returns True if the transaction filled up first. `not_due` gathers the queues that need no second look."""
        connection = sealing.connection
        rows = [row for row in batches.read_batches(connection) if row.id not in self.holds]
        found = {row.id: self._batch(row, while_reading=first_copy is not None) for row in rows}
        if first_copy is not None:
            # A schedule with `send_empty` must find what came before it, or it would send an empty envelope.
            releases = {id_: batch.timing.settings.release for id_, batch in found.items()}
            found = {id_: found[id_] for id_, each in releases.items() if each.limits and not each.send_empty}
        candidates = [
            row
            for row in _candidates(connection, list(found.values()))
            if row.id not in not_due and row.head >= (first_copy or 0)
        ]
        if candidates and self._stale_maps:
            stale = queues_with_copies_of(connection, [row.id for row in candidates], self._stale_maps)
            candidates = [row for row in candidates if row.id not in stale]
        if not candidates:
            return False
        partners = {found[row.batch_id].timing.settings.partner for row in candidates}
        sealing.counters.load([self._active_config.address_ids[partner] for partner in partners])
        oldest = heapq.nsmallest(_TRANSACTION_INTERCHANGES, candidates, key=lambda row: row.head)
        ahead, heap = ReadAhead(connection, [row.id for row in oldest], self._recent_packs), []
        for row in candidates:
            batch = found[row.batch_id]
            through = ALL if batch.is_active else batch.due_through
            heap.append((row.head, Queue(ahead, row, batch.writer, through), batch))
        heapq.heapify(heap)
        while heap and sealing.bytes < _TRANSACTION_BYTES and len(sealing.sealed) < _TRANSACTION_INTERCHANGES:
            _, queue, batch = heapq.heappop(heap)
            if not self._release_front(sealing, queue, batch):
                not_due.add(queue.id)
            elif queue.head is not None:
                heapq.heappush(heap, (queue.head, queue, batch))
        counted = {row.id: found[row.id] for row in rows if row.id in found and found[row.id].releases != row.releases}
        batches.change_many(connection, {id_: {"releases": batch.releases} for id_, batch in counted.items()})
        return bool(heap)

    def _release_front(self, sealing: Sealing, queue: Queue, batch: Batch) -> bool:
        try:
            return batch.id not in self.holds and release_front(sealing, queue, batch)
        except NumbersUnavailable as error:
            self.holds[batch.id] = error.problems[0]
            return False

    def _batch(self, row: AnyRow, *, while_reading: bool) -> Batch:
        timing = triggers.timing(self._active_config, row.id)
        return Batch(
            row.id,
            self._active_config.batch_names[row.id],
            timing,
            self._configuration.writers[timing.settings.partner],
            self._now,
            row.stopped,
            row.releases,
            due_through=0 if while_reading else row.due_through or 0,
            due_reason=row.due_reason,
            by_age=not while_reading,
        )


def _candidates(connection: Connection, among: Sequence[Batch]) -> Iterator[QueueRow]:
    """The queues that may have something due, in one query for all the batches that have the same rules."""
    alike = defaultdict(list)
    for batch in among:
        alike[batch.due_if()].append(batch.id)
    for due_if, batch_ids in alike.items():
        if due_if is not None:
            yield from find_queues(connection, batch_ids, due_if)
