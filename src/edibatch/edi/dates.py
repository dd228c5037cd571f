"""Dates and times as regular expressions that know the calendar, so that the fast path checks them as it reads."""

from __future__ import annotations

import re
from functools import cache

_LEAP = "(?:0[48]|[2468][048]|[13579][26])"
_MONTH = "(?:0[1-9]|1[0-2])"
_DAYS = (
    (_MONTH, "(?:0[1-9]|1[0-9]|2[0-8])"),
    ("(?:0[13-9]|1[0-2])", "(?:29|30)"),
    ("(?:0[13578]|1[02])", "31"),
)
_YEARS = {
    "CCYY": ("(?!0000)[0-9]{4}", f"(?:[0-9]{{2}}{_LEAP}|{_LEAP}00)"),
    "YY": ("[0-9]{2}", f"(?:{_LEAP}|00)"),
}
_HOUR = "(?:[01][0-9]|2[0-3])"
_SIXTY = "[0-5][0-9]"


def _day(year: str, order: str) -> str:
    """A day of the calendar. `order` arranges its parts, as in `{d}{m}{y}`."""
    any_year, leap_year = _YEARS[year]
    days = [order.format(y=any_year, m=month, d=day) for month, day in _DAYS]
    return f"(?:{'|'.join([*days, order.format(y=leap_year, m='02', d='29')])})"


_PARTS = {
    **{f"{year}MMDD": _day(year, "{y}{m}{d}") for year in _YEARS},
    **{f"DDMM{year}": _day(year, "{d}{m}{y}") for year in _YEARS},
    **{f"MMDD{year}": _day(year, "{m}{d}{y}") for year in _YEARS},
    **{year: patterns[0] for year, patterns in _YEARS.items()},
    "HHMM": _HOUR + _SIXTY,
    "SS": _SIXTY,
    "MM": _MONTH,
    "WW": "(?:0[1-9]|[1-4][0-9]|5[0-3])",
    "ZZZ": r"[^\x00-\x1f\x7f]{0,6}+",
    "[SS]": f"(?:{_SIXTY}[0-9]{{0,2}}+)?",
    # UN/EDIFACT says to send a period without its hyphen, yet its own notation shows one, and both are in use.
    "[-]": "-?",
    "-": "-",
    " or ": "|",
}
_PART = re.compile("|".join(map(re.escape, sorted(_PARTS, key=len, reverse=True))))

DATE = "CCYYMMDD or YYMMDD"
TIME = "HHMM[SS]"


@cache
def pattern(form: str) -> str:
    """The expression for a form such as `CCYYMMDDHHMM`."""
    return f"(?:{''.join(_PARTS[part] for part in _PART.findall(form))})"


@cache
def matcher(form: str) -> re.Pattern[str]:
    return re.compile(pattern(form))


def objection(form: str) -> tuple[str, str]:
    """The code for a value that is not in a form, and the end of a sentence that says so."""
    code, kind = ("not-a-time", "time of day") if form.startswith("HH") else ("not-a-date", "date of the calendar")
    return code, f"is not a {kind} in the form {form}"
