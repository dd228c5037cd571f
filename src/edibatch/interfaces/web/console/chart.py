"""The geometry of the chart of documents by day. Positions are percentages, so that it fits any width."""

from __future__ import annotations

from collections.abc import Mapping
from dataclasses import dataclass
from datetime import date
from itertools import count

from edibatch.reports.traffic import Traffic

_RULES = 4
_BAR_SHARE = 0.62


@dataclass(frozen=True, slots=True)
class Part:
    name: str
    top: float
    height: float


@dataclass(frozen=True, slots=True)
class Bar:
    day: date
    traffic: Traffic
    middle: float
    parts: tuple[Part, ...]


@dataclass(frozen=True, slots=True)
class Chart:
    bars: tuple[Bar, ...]
    width: float
    """Of a bar."""
    rules: dict[int, float]
    """Where each round number is, from the top."""
    total: Traffic


def chart(days: Mapping[date, Traffic]) -> Chart:
    highest = max(each.sent for each in days.values())
    steps = (digit * 10**power for power in count() for digit in (1, 2, 5))
    step = next(step for step in steps if step * _RULES >= highest)
    top = max(step, -(-highest // step) * step)
    slot = 100 / len(days)
    bars = [Bar(day, each, slot * (index + 0.5), _parts(each, top)) for index, (day, each) in enumerate(days.items())]
    rules = {value: 100 - 100 * value / top for value in range(0, top + 1, step)}
    total = Traffic(
        *(sum(getattr(each, name) for each in days.values()) for name in ("sent", "accepted", "rejected", "repaired"))
    )
    return Chart(tuple(bars), slot * _BAR_SHARE, rules, total)


def _parts(traffic: Traffic, top: int) -> tuple[Part, ...]:
    parts, level = [], 100.0
    for name in ("accepted", "unanswered", "repaired", "unresolved"):
        if documents := getattr(traffic, name):
            # One rejection among thousands must still show.
            height = max(100 * documents / top, 1.0)
            level -= height
            parts.append(Part(name, level, height))
    return tuple(parts)
