"""Whether a batch may release now, and when its schedule next falls. Pure: the time is given."""

from __future__ import annotations

from dataclasses import dataclass
from datetime import datetime, timedelta, tzinfo
from functools import lru_cache
from typing import Literal

from edibatch.config import BatchSettings
from edibatch.config.schedule import Schedule, in_zone

Condition = Literal["active", "stopped", "not started", "ended", "used up"]


@dataclass(frozen=True, slots=True)
class Timing:
    settings: BatchSettings
    zone: tzinfo

    @property
    def start(self) -> datetime | None:
        return self.settings.active.start and in_zone(self.settings.active.start, self.zone)

    @property
    def until(self) -> datetime | None:
        return self.settings.active.until and in_zone(self.settings.active.until, self.zone)

    def condition(self, now: datetime, stopped: bool, releases: int) -> Condition:
        if stopped:
            return "stopped"
        if self.start and now < self.start:
            return "not started"
        if (most := self.settings.active.releases) and releases >= most:
            return "used up"
        return "ended" if self.until and now >= self.until else "active"

    def next_slot(self, scheduled_to: datetime) -> datetime | None:
        """The first slot within the active range that has not fired. It may be in the past."""
        if (schedule := self.settings.release.schedule) is None:
            return None
        after = max(scheduled_to, self.start - timedelta(microseconds=1)) if self.start else scheduled_to
        slot = _next_slot(schedule, after, self.zone)
        return None if slot and self.until and slot >= self.until else slot


@lru_cache(maxsize=4096)
def _next_slot(schedule: Schedule, after: datetime, zone: tzinfo) -> datetime | None:
    """Cached, since `serve` asks the same of every batch several times a second."""
    return schedule.next_slot(after, zone)
