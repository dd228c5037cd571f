"""The slots of a map's `repeat`."""

from __future__ import annotations

from datetime import datetime, tzinfo
from functools import cache

from edibatch.config.schedule import parse_schedule
from edibatch.data.mapping.sending import SendingRules
from edibatch.outbound.release.schedules import CLOCK_JUMP


class Slots:
    """A map without `repeat` has one slot, which never ends."""

    def __init__(self, rules: SendingRules, zone: tzinfo) -> None:
        schedule = parse_schedule(rules.repeat.schedule) if rules.repeat else None
        self._repeats = schedule is not None
        self.next_after = cache(lambda moment: schedule.next_slot(moment, zone) if schedule else None)

    def has_passed(self, made_at: datetime, now: datetime) -> bool:
        """Whether another slot has begun since a document was made."""
        if not self._repeats:
            return False
        following = self.next_after(made_at)
        return made_at > now + CLOCK_JUMP or (following is not None and following <= now)
