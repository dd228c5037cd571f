"""Validates the documents of one kind: the fast path first, and the walker for whatever that does not pass."""

from __future__ import annotations

import threading
from collections.abc import Sequence

from edibatch.core.documents import SEGMENT
from edibatch.core.problems import Problem
from edibatch.edi.schema.fastpath import FastPath, Seen
from edibatch.edi.schema.model import Schema
from edibatch.edi.schema.totals import Totals
from edibatch.edi.schema.walker import Walker
from edibatch.edi.standards import STANDARDS

_SEGMENTS_PER_COMPILE = 2000
"""Walking this many takes about as long as compiling, so a small run never compiles."""
_DOCUMENTS_AT_ONCE = 500
"""Few enough for their text to stay in the processor's cache."""
_LONG_CHARACTERS = 250_000
_SAMPLE_CHARACTERS = 50_000


class Validator:
    """Without a schema, it makes the checks that need none. Threads may share it."""

    def __init__(self, standard: str, type: str, schema: Schema | None = None) -> None:
        self.schema = schema
        self._rules = schema or Schema("", standard)
        self._checks_nothing = STANDARDS[standard].rules.free_form and schema is None
        self._totals = Totals(self._rules, type.upper())
        self._walker = Walker(self._rules, self._totals)
        self._walking = threading.Lock()
        self._seen = Seen()
        self._fast_path: FastPath | None = None
        self._compiled_changes = 0
        self._walked = 0
        self._patience = _SEGMENTS_PER_COMPILE

    def validate(self, bodies: Sequence[str]) -> dict[int, list[Problem]]:
        """By index, all the faults of each bad document, in the order of its segments."""
        faults: dict[int, list[Problem]] = {}
        if self._checks_nothing:
            return faults
        start = 0
        while piece := bodies[start : start + _DOCUMENTS_AT_ONCE]:
            fast_path, end = self._fast_path, start + len(piece)
            for index in fast_path.failures(piece) if fast_path else range(len(piece)):
                with self._walking:
                    if problems := self._problems(piece[index]):
                        faults[start + index] = problems
                if self._fast_path is not fast_path:
                    end = start + index + 1
                    break
            start = end
        return faults

    def _problems(self, body: str) -> list[Problem]:
        if len(body) > _LONG_CHARACTERS and self._passes_after_sample(body):
            return []
        problems, steps = self._walker.walk(body, self._fast_path.failing_segments if self._fast_path else None)
        # A partner may tolerate a fault that all its documents have, so the good segments of bad ones teach too.
        self._seen.add(self._rules, (step for step in steps if not step[-1].faults))
        self._walked += len(steps)
        if self._walked > self._patience:
            self._compile()
        return problems

    def _passes_after_sample(self, body: str) -> bool:
        """A long document mostly repeats itself, so its two ends show what it holds.

        That they make no good document together does no harm: nothing learned can let a fault pass.
        """
        head, tail = body[:_SAMPLE_CHARACTERS], body[-_SAMPLE_CHARACTERS:]
        sample = head[: head.rfind(SEGMENT)] + tail[tail.find(SEGMENT) :]
        self._seen.add(self._rules, self._walker.walk(sample).steps)
        self._compile()
        return self._fast_path is not None and not self._fast_path.failures([body])

    def _compile(self) -> None:
        if self._seen.changes > self._compiled_changes:
            self._fast_path = FastPath(self._rules, self._totals, self._seen)
            # Each expression is larger than the last, so it waits longer. That bounds the share of compiling.
            self._compiled_changes, self._walked = self._seen.changes, 0
            self._patience = max(self._patience + _SEGMENTS_PER_COMPILE, self._fast_path.size)
