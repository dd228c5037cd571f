"""When a batch's slots fall: a cron expression, or a fixed interval from a start."""

from __future__ import annotations

import re
from dataclasses import dataclass
from datetime import UTC, datetime, timedelta, tzinfo

from cronsim import CronSim, CronSimError

from edibatch.core.settings import parse_duration

_DAY = timedelta(days=1)
_YEARS = range(1000, 9000)
"""Clear of the calendar's ends, where adding a zone's offset or an interval overflows."""
_A_MONDAY = datetime.fromisoformat("2001-01-01")


def in_zone(moment: datetime, zone: tzinfo) -> datetime:
    """A time as the user wrote it, as an instant. It is in UTC because Python compares wall times within one zone."""
    return (moment if moment.tzinfo else moment.replace(tzinfo=zone)).astimezone(UTC)


@dataclass(frozen=True, slots=True)
class Cron:
    text: str

    def next_slot(self, after: datetime, zone: tzinfo) -> datetime | None:
        # From within a repeated hour, cronsim can first offer that hour's earlier occurrence.
        slots = (slot.astimezone(UTC) for slot in CronSim(self.text, after.astimezone(zone)))
        return next((slot for slot in slots if slot > after), None)


@dataclass(frozen=True, slots=True)
class Every:
    text: str
    interval: timedelta
    start: datetime
    by_calendar: bool
    """Days and weeks keep their time of day across a clock change; minutes and hours keep their length."""

    def next_slot(self, after: datetime, zone: tzinfo) -> datetime | None:
        start = in_zone(self.start, zone)
        count = max(0, (after - start) // self.interval - 1)
        # Adding to a time in a zone moves the wall clock; adding in UTC moves the instant.
        origin = start
        if self.by_calendar:
            origin = self.start.astimezone(zone) if self.start.tzinfo else self.start.replace(tzinfo=zone)
        while (slot := (origin + count * self.interval).astimezone(UTC)) <= after:
            count += 1
        return slot


Schedule = Cron | Every


def parse_schedule(text: object) -> Schedule:
    if not isinstance(text, str):
        raise ValueError("must be text, as in `0 17 * * 1-5` or `every 2 weeks from 2027-01-04 06:00`")
    if every := re.fullmatch(r"every\s+(.+?)(?:\s+from\s+(.+))?", text.strip(), re.IGNORECASE):
        length = every[1] if every[1][0].isdigit() else f"1 {every[1]}"
        interval = parse_duration(length)
        if interval < timedelta(seconds=1):
            raise ValueError("the interval must be a second or more")
        by_calendar = not interval % _DAY and not re.search(r"\d\s*[hms]", length, re.IGNORECASE)
        return Every(text, interval, parse_moment(every[2]) if every[2] else _A_MONDAY, by_calendar)
    try:
        CronSim(text, _A_MONDAY)
    except CronSimError as error:
        raise ValueError(
            f'{str(error).lower()} in "{text}". Write minute, hour, day, month and weekday, as in `0 17 * * 1-5`, '
            "or an interval, as in `every 15m`"
        ) from None
    return Cron(text)


def parse_moment(text: object) -> datetime:
    try:
        moment = datetime.fromisoformat(str(text).strip())
    except ValueError:
        raise ValueError(f'"{text}" is not a time. Write it as 2027-01-04 06:00') from None
    if moment.year not in _YEARS:
        raise ValueError(f'"{text}" is too far from today. Leave it out, or write a nearer time')
    return moment
