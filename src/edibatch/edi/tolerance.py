"""A partner's `tolerate`: the faults that do not hold up its documents, and are kept with them as notes."""

from __future__ import annotations

import re
from collections.abc import Sequence
from dataclasses import replace

from edibatch.core.problems import Problem, suggestion

MORE_FAULTS = "more-faults"
TOLERATED = "The partner's `tolerate` lets this pass."
"""The remedy of a note, by which it is told from a fault."""

_TOLERABLE = """
    missing-segment segment-out-of-order too-many-segments unknown-segment unused-segment unknown-qualifier
    missing-element unused-element too-many-elements too-many-components too-many-repetitions too-long too-short
    not-a-number not-a-date not-a-time not-alphabetic unknown-code paired-rule required-rule exclusion-rule
    conditional-rule list-rule level-number level-parent wrong-line-count
    wrong-count wrong-reference wrong-functional-id repeated-number outside-character-set
""".split()  # noqa: SIM905
"""With any of these a file can still be written and read back as it was meant."""
_ENTRY = re.compile(r"([a-z-]+)(?: +([A-Z0-9][A-Z0-9-]*))?")


def check_entry(entry: str) -> str:
    """Returns one entry of `tolerate` in its plain spelling. Raises ValueError if it is none."""
    code, *where = entry.split() or [""]
    entry = " ".join([code.lower(), *map(str.upper, where)])
    if not (match := _ENTRY.fullmatch(entry)):
        raise ValueError('must be an error code, alone or before a segment or element, as in "too-long IMD03"')
    if match[1] not in _TOLERABLE:
        raise ValueError(f"{match[1]} is not a fault that can be tolerated. {suggestion(match[1], _TOLERABLE)}")
    return entry


class Tolerance:
    def __init__(self, entries: Sequence[str] = ()) -> None:
        self._entries = frozenset(entries)

    def covers(self, problem: Problem) -> bool:
        """An element covers its components. `IMD03-1` covers `IMD03`, which is how a lone component is named."""
        if problem.code in self._entries:
            return True
        element = problem.element or ""
        places = (problem.segment, element, element.partition("-")[0], f"{element}-1")
        return any(f"{problem.code} {place}" in self._entries for place in places)

    def split(self, problems: Sequence[Problem]) -> tuple[list[Problem], list[Problem]]:
        """Divides a document's problems into the faults that remain and the notes."""
        if not self._entries:
            return list(problems), []
        faults = [problem for problem in problems if not self.covers(problem)]
        notes = [problem for problem in problems if self.covers(problem)]
        # The validator names every kind of fault at least once, so those that it only counts are tolerated too.
        if all(problem.code == MORE_FAULTS for problem in faults):
            faults, notes = [], list(problems)
        return faults, [replace(problem, remedy=TOLERATED) for problem in notes]
