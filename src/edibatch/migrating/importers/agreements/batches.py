"""Makes a batch's settings of a BizTalk batch configuration."""

from __future__ import annotations

import re
from collections.abc import Mapping, Sequence
from datetime import UTC, datetime
from typing import Any

from edibatch.migrating.importers.agreements.filters import UntranslatableError, as_sql, as_written
from edibatch.migrating.importers.agreements.model import Filter, Statement, Values
from edibatch.migrating.importers.agreements.partners import without_empties

_WEEKDAYS = ("sun", "mon", "tue", "wed", "thu", "fri", "sat")
_RULE_VALUES = ("ReleaseCriteriaType", "MessageCount", "MessageScope", "InterchangeSize", "RecurrenceTicks", "WeekDays")
_TICKS_IN_A_MINUTE = 600_000_000


def batch_filter(filter_: Filter, inboxes: Mapping[str, Sequence[str]], name: str, notes: list[str]) -> str:
    """Empty if it cannot be written here. A batch without a filter takes only what is addressed to its partner."""
    try:
        return as_sql(filter_, inboxes)
    except UntranslatableError as error:
        notes.append(
            f"Batch {name} has no filter, since no document here can say whether {error}. Give an inbox or a map a"
            f" property for that, and write the filter: {as_written(filter_)}."
        )
        return ""


def convert_batch(batch: Values, name: str, inboxes: Mapping[str, Sequence[str]], notes: list[str]) -> dict[str, Any]:
    groups = [
        [
            Statement(each.text("Property"), each.text("Operator"), each.text("Value"))
            for each in group.each("Statements")
        ]
        for group in batch.part("Filter").each("Groups")
    ]
    if batch.text("FilterBytes"):
        notes.append(
            f"The filter of batch {name} is in a form that cannot be read, so it takes only what is addressed to it."
            " Paste it from BizTalk's Batching Configuration page as its `filter`."
        )
    elif not groups:
        notes.append(f"The file gives no filter for batch {name}, so it takes only what is addressed to it.")
    if batch.text("ReleaseCriteriaType"):
        batch = _with_release_rule(batch, name, notes)
    release = _release(batch, name, notes)
    if not release and batch.raw("ManualRelease") is None:
        notes.append(f"The file gives no release rule for batch {name}, so it goes only on a trigger.")
    moments = [batch.text("StartDate"), batch.text("EndDate"), batch.part("TimeBasedRelease").text("FirstRelease")]
    is_in_utc = any(moment and moment.tzinfo for moment in map(_moment, moments))
    if is_in_utc and "schedule" in release:
        notes.append(f"The schedule of batch {name} is in UTC. To follow daylight saving, set your zone and its time.")
    active = {
        "from": _written(_moment(moments[0])),
        "until": _written(_moment(moments[1])),
        "releases": _count(batch, "TerminationCount"),
    }
    return without_empties(
        {
            "id": _count(batch, "Id"),
            "filter": batch_filter(groups, inboxes, name, notes),
            "timezone": "UTC" if is_in_utc else "",
            "release": release,
            "active": active,
        }
    )


def _with_release_rule(batch: Values, name: str, notes: list[str]) -> Values:
    """Bindings have the values of every kind of rule side by side, and the JSON forms have just the one in use.

    Microsoft does not document the numbers that stand for a kind or for weekdays. So a rule is taken only if no other
    has a value, and a weekly one never.
    """
    ticks = batch.text("RecurrenceTicks")
    minutes = int(ticks) // _TICKS_IN_A_MINUTE if re.fullmatch("[0-9]{1,18}", ticks) else 0
    days, rest = divmod(minutes, 24 * 60)
    recurrence = {"HourlyRecurrence": {"Minutes": minutes}} if rest else {"DailyRecurrence": {"Days": days}}
    values = dict(batch)
    rules: dict[str, Any] = {}
    if _count(batch, "MessageCount"):
        scope = "Group" if batch.text("MessageScope").lower() in ("0", "group") else "Interchange"
        rules["MessageCountRelease"] = values | {"MessageScope": scope}
    if size := _count(batch, "InterchangeSize"):
        rules["InterchangeSizeRelease"] = {"CharacterCount": size}
    if minutes:
        rules["TimeBasedRelease"] = values | recurrence

    listed = ", ".join(f"{key} = {batch.text(key)}" for key in _RULE_VALUES if batch.text(key) not in ("", "0"))
    if len(rules) != 1 or _count(batch, "WeekDays"):
        rules = {"ManualRelease": {}}
        notes.append(f"Batch {name} goes only on a trigger. If BizTalk shows a rule, write its `release`: {listed}.")
    else:
        notes.append(f"Compare the release rule of batch {name} with what BizTalk shows. It is read from: {listed}.")
    return Values(values | rules)


def _release(batch: Values, name: str, notes: list[str]) -> dict[str, Any]:
    counted, timed = batch.part("MessageCountRelease"), batch.part("TimeBasedRelease")
    counts_groups = counted.text("MessageScope").lower() == "group"
    schedule = _schedule(timed)
    if timed and not schedule:
        notes.append(f"The schedule of batch {name} cannot be read. Write its `release: {{schedule: ...}}`.")
    return without_empties(
        {
            "documents_per_group" if counts_groups else "documents": _count(counted, "MessageCount"),
            "characters": _count(batch.part("InterchangeSizeRelease"), "CharacterCount"),
            "schedule": schedule,
            "send_empty": (bool(schedule) and timed.text("SendEmptyBatchSignal") == "true") or None,
        }
    )


def _schedule(timed: Values) -> str:
    first = _moment(timed.text("FirstRelease"))
    if first is None:
        return ""
    hourly = timed.part("HourlyRecurrence")
    if minutes := (_count(hourly, "Hours") or 0) * 60 + (_count(hourly, "Minutes") or 0):
        return f"every {f'{minutes}m' if minutes % 60 else f'{minutes // 60}h'} from {_written(first)}"
    if days := _count(timed.part("DailyRecurrence"), "Days"):
        return f"every {days}d from {_written(first)}"
    named = timed.part("WeeklyRecurrence").text("WeekDays").lower()
    weekdays = [str(number) for number, day in enumerate(_WEEKDAYS) if day in named]
    return f"{first.minute} {first.hour} * * {','.join(weekdays)}" if weekdays else ""


def _count(values: Values, name: str) -> int | None:
    """None for 0 too, which is how the file says that there is none."""
    text = values.text(name)
    return (int(text) or None) if re.fullmatch("[0-9]{1,9}", text) else None


def _moment(text: str) -> datetime | None:
    """In UTC if it has a zone. None for the years 1 and 9999, which mean never."""
    try:
        moment = datetime.fromisoformat(text)
    except ValueError:
        return None
    if moment.year in (1, 9999):
        return None
    return moment.astimezone(UTC) if moment.tzinfo else moment


def _written(moment: datetime | None) -> str:
    return moment.strftime("%Y-%m-%d %H:%M") if moment else ""
