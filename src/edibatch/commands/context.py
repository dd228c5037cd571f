"""What a command is run with: the workspace's folder and runtime, the clock, and who asks."""

from __future__ import annotations

import copy
import getpass
from collections.abc import Callable
from contextlib import suppress
from datetime import UTC, datetime
from functools import cached_property
from pathlib import Path
from typing import TYPE_CHECKING, Self

from edibatch.core.problems import Problem, UsageError
from edibatch.core.progress import Progress

if TYPE_CHECKING:
    from edibatch.runtime.passes import Pass
    from edibatch.runtime.runtime import Purpose, Runtime


class Context:
    """Where, when and for whom a command runs. Safe to share between threads.

    It imports the runtime on first use, so that --help and `show` do without.
    """

    def __init__(
        self, root: Path, clock: Callable[[], datetime] | None, progress: Progress, environment: str | None
    ) -> None:
        self.root, self._clock, self.progress = root, clock, progress
        self.environment = environment
        self.actor = "unknown"
        """The name in the audit trail."""
        with suppress(KeyError, OSError, ImportError):  # A container's user may have no name.
            self.actor = getpass.getuser()

    def acting_as(self, actor: str) -> Self:
        other = copy.copy(self)
        other.runtime, other.actor = self.runtime, actor
        return other

    def now(self) -> datetime:
        moment = self._clock() if self._clock else datetime.now(UTC)
        if moment.tzinfo is None:
            raise UsageError(Problem("naive-clock", "the clock gave a time without a zone", "Give it a tzinfo."))
        return moment.astimezone(UTC)

    @cached_property
    def runtime(self) -> Runtime:
        from edibatch.runtime.runtime import Runtime

        return Runtime(self.root, self.now, self.environment)

    def start_pass(self, purpose: Purpose = "send") -> Pass:
        """Starts a pass, whose stages the command then calls as it needs them."""
        from edibatch.runtime.passes import Pass

        return Pass(self.runtime.pipeline(purpose), self.progress)

    def record(self, action: str, detail: str) -> None:
        """Adds to the audit trail, in a transaction of its own."""
        from edibatch.ledger.events import record_event

        with self.runtime.ledger().write() as connection:
            record_event(connection, self.now(), self.actor, action, detail)

    def close(self) -> None:
        if "runtime" in vars(self):
            self.runtime.close()
