"""What went wrong, where, and what to do about it."""

from __future__ import annotations

from collections.abc import Iterable
from dataclasses import dataclass
from difflib import get_close_matches
from typing import Any


@dataclass(frozen=True, slots=True)
class Problem:
    """One fault. Its code is stable, and listed in docs/errors.md."""

    code: str
    message: str
    remedy: str | None = None
    place: str | None = None
    """The user's own line, as `maps/invoice.yaml:14`, or just a file."""
    source: str | None = None
    row: int | None = None
    """The row of `source`, as the user's editor numbers it."""
    segment: str | None = None
    position: int | None = None
    """Which segment of the document, counted as acknowledgments do: ST or UNH is 1, so the body starts at 2."""
    element: str | None = None
    """As `PO102`, or `NAD02-1` for a component."""
    value: str | None = None
    loop: str | None = None
    """What the schema calls the innermost loop around the segment, as `N1` or `2310B`."""

    def describe(self, subject: str = "") -> str:
        """The problem as a person reads it. `subject` names the document, as in `invoice 10442`."""
        origin = ", ".join(filter(None, [self.source, f"row {self.row}" if self.row else None]))
        subject = f"{subject} ({origin})" if subject and origin else subject or origin
        line = ": ".join(filter(None, [self.place, subject, f"{self.message} [{self.code}]"]))
        return f"{line}\n  {self.remedy}" if self.remedy else line

    def as_dict(self) -> dict[str, Any]:
        return {name: value for name in self.__slots__ if (value := getattr(self, name)) is not None}


class EdibatchError(Exception):
    """A command could not do its work. The problems say why; no traceback is needed."""

    def __init__(self, *problems: Problem) -> None:
        super().__init__(*problems)
        self.problems = problems

    def __str__(self) -> str:
        return "\n".join(problem.describe() for problem in self.problems)


class ConfigError(EdibatchError):
    """A mistake in the configuration, a map or a schema."""


class InputError(EdibatchError):
    """A source or a submitted file cannot be read."""


class UsageError(EdibatchError):
    """The command names something that does not exist, or asks for what is not allowed."""


class LedgerError(EdibatchError):
    """The ledger is missing, out of reach or cannot be written."""


def new_faults(known: Iterable[Problem], found: Iterable[Problem]) -> list[Problem]:
    """Those found in other elements than the known ones: one bad value is one fault, whoever objects to it."""
    faulted = {(each.position, each.element.partition("-")[0]) for each in known if each.element}
    return [
        each for each in found if not each.element or (each.position, each.element.partition("-")[0]) not in faulted
    ]


def suggestion(word: str, known: Iterable[str]) -> str:
    """The remedy for a name that nothing matches: the nearest one, or else what there is."""
    spelled = {name.lower(): name for name in known}
    if nearest := get_close_matches(word.lower(), spelled, n=1):
        return f"Did you mean {spelled[nearest[0]]}?"
    if not spelled:
        return "None is defined."
    names = sorted(spelled.values())
    return f"Choose from: {', '.join(names[:30])}{', ...' if len(names) > 30 else '.'}"
