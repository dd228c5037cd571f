"""Collects one document's faults in bounded memory."""

from __future__ import annotations

from collections.abc import Iterable

from edibatch.core import limits
from edibatch.core.problems import Problem


class FaultList:
    """Past the limit it keeps only the first fault of each kind, so that `tolerate` can still judge them all."""

    def __init__(self, problems: Iterable[Problem] = ()) -> None:
        self.named: list[Problem] = []
        self.unnamed = 0
        """How many faults were only counted."""
        self._kinds: set[tuple[str | None, ...]] = set()
        for problem in problems:
            self.add(problem)

    def __len__(self) -> int:
        return len(self.named) + self.unnamed

    def add(self, problem: Problem) -> None:
        # A bad tag may be any text, so it makes no kind of its own.
        kind = (problem.code,) if problem.code == "bad-tag" else (problem.code, problem.segment, problem.element)
        if len(self.named) < limits.FAULTS_PER_DOCUMENT or kind not in self._kinds:
            self.named.append(problem)
            self._kinds.add(kind)
        else:
            self.unnamed += 1
