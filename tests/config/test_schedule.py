from datetime import datetime
from zoneinfo import ZoneInfo

import pytest

from edibatch.config.schedule import in_zone, parse_schedule

NEW_YORK = ZoneInfo("America/New_York")


@pytest.mark.parametrize(
    ("schedule", "after", "slots"),
    [
        ("0 17 * * 1-5", "2027-01-08 17:00", ["01-11 17:00 EST", "01-12 17:00 EST"]),
        ("30 2 * * *", "2027-03-14 00:00", ["03-14 03:00 EDT", "03-15 02:30 EDT"]),
        ("30 1 * * *", "2027-11-07 01:10-05:00", ["11-08 01:30 EST", "11-09 01:30 EST"]),
        ("every 15m", "2027-01-04 10:07", ["01-04 10:15 EST", "01-04 10:30 EST"]),
        ("every hour", "2027-11-07 00:30", ["11-07 01:00 EDT", "11-07 01:00 EST"]),
        ("Every 2 weeks from 2027-03-01 06:00", "2027-01-01", ["03-01 06:00 EST", "03-15 06:00 EDT"]),
        ("every 24h from 2027-03-13 06:00", "2027-03-13 06:00", ["03-14 07:00 EDT", "03-15 07:00 EDT"]),
    ],
)
def test_slots(schedule, after, slots):
    moment, found = in_zone(datetime.fromisoformat(after), NEW_YORK), []
    for _ in slots:
        moment = parse_schedule(schedule).next_slot(moment, NEW_YORK)
        found.append(f"{moment.astimezone(NEW_YORK):%m-%d %H:%M %Z}")
    assert found == slots


@pytest.mark.parametrize("text", ["61 * * * *", "daily", "every 0m", "every 5", "every 1d from 04/01/2027"])
def test_what_is_no_schedule_is_refused(text):
    with pytest.raises(ValueError, match="Write|second"):
        parse_schedule(text)
