"""Progress on a terminal, for work that takes long enough to need it."""

from __future__ import annotations

import sys
import threading
from collections.abc import Iterator
from contextlib import contextmanager
from typing import TYPE_CHECKING

if TYPE_CHECKING:
    from rich.progress import Progress, TaskID

_QUIET_SECONDS = 1.0


class Bars:
    """One line for each step, with the documents so far. No step knows its total beforehand."""

    def __init__(self) -> None:
        self._guard = threading.Lock()
        self._counts: dict[str, int] = {}
        self._tasks: dict[str, TaskID] = {}
        self._display: Progress | None = None
        self._timer: threading.Timer | None = None
        self._wanted = sys.stderr.isatty()

    def __call__(self, step: str, documents: int) -> None:
        with self._guard:
            self._counts[step] = self._counts.get(step, 0) + documents
            self._draw()
            if self._wanted and self._timer is None:
                self._timer = threading.Timer(_QUIET_SECONDS, self._start)
                self._timer.start()

    def finish(self) -> None:
        with self._guard:
            self._wanted = False
            if self._timer:
                self._timer.cancel()
            if self._display:
                self._display.stop()

    def _start(self) -> None:
        from rich.console import Console
        from rich.progress import BarColumn, Progress, TextColumn, TimeElapsedColumn

        columns = TextColumn("{task.description}", markup=False), BarColumn(), "{task.completed:,} documents"
        with self._guard:
            if self._wanted:
                self._display = Progress(
                    *columns, TimeElapsedColumn(), console=Console(stderr=True), transient=True, redirect_stdout=False
                )
                self._draw()
                self._display.start()

    def _draw(self) -> None:
        if self._display is None:
            return
        for step, count in self._counts.items():
            if step not in self._tasks:
                self._tasks[step] = self._display.add_task(step, total=None)
            self._display.update(self._tasks[step], completed=count)


@contextmanager
def progress_bars() -> Iterator[Bars]:
    bars = Bars()
    try:
        yield bars
    finally:
        bars.finish()
