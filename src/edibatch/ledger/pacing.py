"""Long work as many short write transactions, with pauses in which other writers get their turn."""

from __future__ import annotations

import time
from collections.abc import Iterator, Sequence, Sized
from contextlib import contextmanager
from typing import TypeVar

from sqlalchemy import Connection

from edibatch.ledger.ledger import Ledger

T = TypeVar("T")

STEP = 2000
"""How many known documents one transaction judges and rewrites."""
_SHARED_SECONDS = 0.1
_WORK_SECONDS = 0.3
_PAUSE_SECONDS = 0.11
"""A writer that waits for SQLite does not queue: it asks again, ten times a second."""


def steps(items: Sequence[T]) -> Iterator[Sequence[T]]:
    return (items[start : start + STEP] for start in range(0, len(items), STEP))


def while_time_remains(work: Sized) -> Iterator[None]:
    """For small jobs that share a transaction. Yields at least once, and until the caller has emptied `work`."""
    deadline = time.monotonic() + _SHARED_SECONDS
    while work:
        yield
        if time.monotonic() >= deadline:
            return


class PacedWriter:
    def __init__(self, ledger: Ledger) -> None:
        self._ledger = ledger
        self._worked = 0.0

    @contextmanager
    def write(self) -> Iterator[Connection]:
        """As `Ledger.write`, but it pauses first if its earlier transactions have kept others waiting."""
        if self._worked >= _WORK_SECONDS:
            time.sleep(_PAUSE_SECONDS)
            self._worked = 0.0
        with self._ledger.write() as connection:
            started = time.monotonic()
            yield connection
        self._worked += time.monotonic() - started
