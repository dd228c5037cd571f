"""Progress on a terminal, for work that takes long enough to need it."""

from __future__ import annotations

import sys
import threading
import time
from collections import Counter
from typing import TYPE_CHECKING

if TYPE_CHECKING:
    from rich.progress import Progress, TaskID

QUIET_SECONDS = 1.0


class Bars:
    """One line for each step, with the documents so far. No step knows its total beforehand."""

    def __init__(self) -> None:
        self._guard = threading.Lock()
        self._counts: Counter[str] = Counter()
        self._started: dict[str, float] = {}
        self._tasks: dict[str, TaskID] = {}
        self._display: Progress | None = None
        self._timer: threading.Timer | None = None
        self._wanted = sys.stderr.isatty()

    def __call__(self, step: str, documents: int) -> None:
        with self._guard:
            if not self._wanted:
                return
            self._counts[step] += documents
            self._started.setdefault(step, time.monotonic())
            if self._display:
                self._draw(self._display)
            elif self._timer is None:
                self._timer = threading.Timer(QUIET_SECONDS, self._start)
                self._timer.start()

    def close(self) -> None:
        """Clears them from the terminal, and draws no more."""
        with self._guard:
            self._wanted = False
            if self._timer:
                self._timer.cancel()
            if self._display:
                self._display.stop()
                self._display = None

    def _start(self) -> None:
        from rich.console import Console
        from rich.progress import BarColumn, Progress, TextColumn, TimeElapsedColumn

        display = Progress(
            TextColumn("{task.description}", markup=False),
            BarColumn(),
            "{task.completed:,} documents",
            TimeElapsedColumn(),
            console=Console(stderr=True),
            transient=True,
            redirect_stdout=False,
            get_time=time.monotonic,
        )
        with self._guard:
            if self._wanted:
                self._display = display
                self._draw(display)
                display.start()

    def _draw(self, display: Progress) -> None:
        for step, count in self._counts.items():
            if step not in self._tasks:
                self._tasks[step] = display.add_task(step, total=None)
                display.tasks[-1].start_time = self._started[step]
            display.update(self._tasks[step], completed=count)
