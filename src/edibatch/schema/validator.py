"""Validates the documents of one kind: the fast path first, and the walker for whatever that does not pass."""

from __future__ import annotations

from collections.abc import Callable, Sequence

from edibatch.core.documents import Standard
from edibatch.core.problems import Problem
from edibatch.schema.fastpath import Seen, compile_test
from edibatch.schema.model import Schema
from edibatch.schema.totals import Totals
from edibatch.schema.walker import Walker

_SEGMENTS_PER_COMPILE = 2000
"""Walking this many takes about as long as compiling, so a small run never compiles."""


class Validator:
    """Without a schema, it makes the checks that need none."""

    def __init__(self, standard: Standard, type: str, schema: Schema | None = None) -> None:
        self.schema = schema
        self._rules = schema or Schema("", standard)
        self._checks_nothing = standard == "custom" and schema is None
        self._totals = Totals(self._rules, type.upper())
        self._walker = Walker(self._rules, self._totals)
        self._seen = Seen()
        self._passes: Callable[[str], object] = lambda body: False
        self._compiled_changes = 0
        self._walked = 0
        self._patience = _SEGMENTS_PER_COMPILE

    def validate(self, bodies: Sequence[str]) -> dict[int, list[Problem]]:
        """By index, all the faults of each bad document, in the order of its segments."""
        faults: dict[int, list[Problem]] = {}
        if self._checks_nothing:
            return faults
        for index, body in enumerate(bodies):
            if not self._passes(body) and (problems := self._walk(body)):
                faults[index] = problems
        return faults

    def _walk(self, body: str) -> list[Problem]:
        problems, steps = self._walker.walk(body)
        if not problems:
            self._seen.add(self._rules, body, steps)
            self._walked += len(steps)
            if self._walked > self._patience and self._seen.changes > self._compiled_changes:
                self._passes = compile_test(self._rules, self._totals, self._seen)
                # Each expression is larger than the last, so it waits longer. That bounds the share of compiling.
                self._compiled_changes, self._walked = self._seen.changes, 0
                self._patience += _SEGMENTS_PER_COMPILE
        return problems
