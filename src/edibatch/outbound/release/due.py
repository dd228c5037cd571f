"""Releases the front of one queue if a rule or a trigger calls for it, in as many interchanges as `at_most` needs."""

from __future__ import annotations

from dataclasses import dataclass
from datetime import datetime
from functools import cached_property

from edibatch.core.problems import Problem
from edibatch.edi import Writer
from edibatch.ledger import copies, queues
from edibatch.ledger.queues import DueIf
from edibatch.outbound.release import rules
from edibatch.outbound.release.groups import Grouping
from edibatch.outbound.release.queue import Queue
from edibatch.outbound.release.schedules import CLOCK_JUMP
from edibatch.outbound.release.sealing import Sealing
from edibatch.outbound.release.timing import Timing


@dataclass
class Batch:
    """A batch's row and settings, as one transaction sees and changes them."""

    id: int
    name: str
    timing: Timing
    writer: Writer
    now: datetime
    stopped: bool
    releases: int
    due_through: int
    """A trigger or the schedule has made its copies up to this id due."""
    due_reason: str
    by_age: bool
    """Whether its `age` rule is to be applied."""

    @property
    def is_active(self) -> bool:
        return self.timing.condition(self.now, self.stopped, self.releases) == "active"

    @cached_property
    def release_limits(self) -> rules.Limits:
        return rules.ceilings(self.timing.settings.release.limits, self.writer)

    @cached_property
    def interchange_limits(self) -> rules.Limits:
        return rules.ceilings(self.timing.settings.limits, self.writer)

    @cached_property
    def young(self) -> tuple[datetime, datetime] | None:
        """When a copy came that is not yet due by age. One from beyond the end came under a clock that was ahead."""
        age = self.timing.settings.release.age
        return (self.now - age, self.now + CLOCK_JUMP) if self.by_age and age is not None else None

    def due_if(self) -> DueIf | None:
        """What a queue must meet to have anything due. None if none can."""
        if self.due_through:
            return DueIf(length=1)
        if not self.is_active:
            return None
        if not self.timing.settings.release.limits:
            return DueIf(came_outside=self.young)
        limits = self.release_limits
        length = min(limits[rule] for rule in ("documents", "documents_per_group", "groups") if rule in limits)
        sizes = [
            limit for rule, limit in self.timing.settings.release.limits.items() if rule in ("characters", "bytes")
        ]
        return DueIf(length, min(sizes, default=None), self.young)


def release_front(sealing: Sealing, queue: Queue, batch: Batch) -> bool:
    """Makes one release if one is due, and says whether the queue moved."""
    assert queue.head is not None
    marked = queue.head <= batch.due_through
    if not (marked or batch.is_active):
        return False
    own = batch.timing.settings.release.limits
    aged = not marked and _has_aged(sealing, queue.head, batch)
    stays_due = marked or queue.immediate_reason
    if not (stays_due or aged or own):
        return False
    # What a size or age rule releases is due only at this moment, so all of it is sealed now.
    limits = batch.interchange_limits if stays_due else batch.release_limits
    if queue.immediate_reason == "unbatched":
        limits = {**limits, "documents": 1}
    if (fill := queue.fill(limits, sealing.numbers(batch.timing.settings.partner))) is None:
        return False
    if not fill.documents:
        _suspend_oversized(sealing, queue, batch)
        return True
    is_own_rule = fill.rule in own and limits[fill.rule] == own[fill.rule]
    full = fill.rule if is_own_rule or not (marked or aged) else None
    if not (reason := queue.immediate_reason or full or (marked and batch.due_reason) or (aged and "age")):
        return False
    left = fill.documents
    while left:
        left -= _seal_one(sealing, queue, batch, left, reason)
    batch.releases += not stays_due
    return True


def _has_aged(sealing: Sealing, copy_id: int, batch: Batch) -> bool:
    if batch.young is None:
        return False
    earliest, latest = batch.young
    return not earliest < queues.received_at(sealing.connection, copy_id) <= latest


def _seal_one(sealing: Sealing, queue: Queue, batch: Batch, most: int, reason: str) -> int:
    """Seals one interchange of up to `most` copies. Returns how many left the queue."""
    partner = batch.timing.settings.partner
    limits = {**batch.interchange_limits, "documents": min(most, batch.interchange_limits["documents"])}
    fill = queue.fill(limits, numbers := sealing.numbers(partner))
    if not (fill and fill.documents):
        _suspend_oversized(sealing, queue, batch)
        return 1
    grouping = sealing.group(partner, queued := queue.peek(fill.documents))
    # Combining nearly always saves room, but level numbers and `set_id` are longer than they were in one document.
    if queued.outlines and (problem := _oversize(grouping, batch, numbers)):
        if fill.documents > 1:
            return _seal_one(sealing, queue, batch, fill.documents // 2, reason)
        grouping = Grouping([], {queued.ids[0]: [problem]})
    copies.suspend(sealing.connection, grouping.faulty)
    if grouping.groups:
        sealing.seal(batch.name, queue.id, grouping.groups, reason)
    queue.drop(fill.documents)
    return fill.documents


def _oversize(grouping: Grouping, batch: Batch, numbers: rules.Numbers) -> Problem | None:
    """The limit that an interchange of these groups would pass, as they are written."""
    counts = {group.key: len(group.bodies) for group in grouping.groups}
    kinds = {group.key: group.kinds[0] for group in grouping.groups}
    measured = rules.measure_totals(counts, kinds, grouping.characters, grouping.bytes, batch.writer, numbers)
    return rules.past_limit(measured, batch.interchange_limits)


def _suspend_oversized(sealing: Sealing, queue: Queue, batch: Batch) -> None:
    """Suspends the head of the queue. It fitted when it came, but control numbers have grown since."""
    front, numbers = queue.front, sealing.numbers(batch.timing.settings.partner)
    kind = front.kinds[front.groups[0]]
    problem = rules.too_large(
        kind, front.characters[0], front.bytes[0], batch.interchange_limits, batch.writer, numbers
    )
    assert problem
    assert queue.head
    copies.suspend(sealing.connection, {queue.head: [problem]})
    queue.drop(1)
