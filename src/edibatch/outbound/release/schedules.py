"""What the clock makes due: the slots of a batch's schedule, and the end of its active range."""

from __future__ import annotations

from datetime import datetime, timedelta

from sqlalchemy import Connection

from edibatch.core.problems import Problem
from edibatch.ledger import batches, incidents, queues
from edibatch.ledger.active_config import ActiveConfig
from edibatch.ledger.sql import AnyRow
from edibatch.outbound.release import triggers
from edibatch.outbound.release.timing import Timing

CLOCK_JUMP = timedelta(hours=2)
"""A recorded time that lies further ahead than this was read from a wrong clock. A smaller step back is waited out."""


def fire(connection: Connection, active_config: ActiveConfig, now: datetime) -> list[str]:
    """Makes due what the clock calls for. Returns the batches that are to send an empty interchange."""
    timed = [
        active_config.batch_ids[name]
        for name, batch in active_config.configuration.settings.batches.items()
        if batch.release.schedule or batch.active.until
    ]
    rows = batches.read_batches(connection, timed) if timed else []
    if ahead := [row for row in rows if row.scheduled_to > now + CLOCK_JUMP]:
        _set_back(connection, ahead, now)
        rows = batches.read_batches(connection, timed)
    empty = []
    for row in rows:
        timing = triggers.timing(active_config, row.id)
        if _end_range(connection, row, timing, now) or not _has_slot(row, timing, now):
            continue
        if not _fire_slot(connection, row, timing, now) and timing.settings.release.send_empty:
            empty.append(active_config.batch_names[row.id])
    return empty


def _set_back(connection: Connection, rows: list[AnyRow], now: datetime) -> None:
    """Takes schedules that fired under a clock that was ahead back to where they stood before it jumped."""
    for row in rows:
        before = min(row.caught_up_from or now, now)
        batches.change(connection, row.id, scheduled_to=before, caught_up_from=None)
    then = max(row.scheduled_to for row in rows)
    message = f"the clock went back from {then:%Y-%m-%d %H:%M %Z} to {now:%Y-%m-%d %H:%M %Z}"
    remedy = "Schedules follow the clock as it is now. Check it, and the dates in what was sent while it was wrong."
    incidents.record(connection, "clock", "", [Problem("clock-jumped", message, remedy)], now)


def _end_range(connection: Connection, row: AnyRow, timing: Timing, now: datetime) -> bool:
    """Releases what came in time, if the range has just ended. That happens once: what is repaired later is held."""
    if not timing.until or row.scheduled_to >= timing.until:
        return False
    if timing.condition(now, row.stopped, row.releases) != "ended":
        return False
    batches.change(connection, row.id, scheduled_to=timing.until, caught_up_from=row.scheduled_to)
    in_time = queues.last_waiting(connection, [row.id], before=timing.until).get(row.id, 0)
    if in_time > (row.due_through or 0):
        batches.change(connection, row.id, due_through=in_time, due_reason="end of range")
    return True


def _has_slot(row: AnyRow, timing: Timing, now: datetime) -> bool:
    slot = timing.next_slot(row.scheduled_to)
    return slot is not None and slot <= now and timing.condition(slot, row.stopped, row.releases) == "active"


def _fire_slot(connection: Connection, row: AnyRow, timing: Timing, now: datetime) -> bool:
    """Makes what waits due, and says whether anything does. An empty slot counts as a release too."""
    first = timing.next_slot(row.scheduled_to)
    second = first and timing.next_slot(first)
    caught_up_from = row.scheduled_to if second and second <= now else row.caught_up_from
    batches.change(connection, row.id, scheduled_to=now, caught_up_from=caught_up_from, releases=row.releases + 1)
    return bool(triggers.make_due(connection, [row], "schedule"))
