"""Keeps a workspace's configuration, ledger and pipeline open between commands, and reloads what has been edited."""

from __future__ import annotations

import threading
import time
from pathlib import Path
from typing import TYPE_CHECKING

from edibatch.config import Configuration
from edibatch.config.configuration import Signature, signature
from edibatch.core.problems import ConfigError, Problem
from edibatch.ledger import Ledger

if TYPE_CHECKING:
    from edibatch.runtime.pipeline import Clock, Pipeline


class Runtime:
    """Safe to share between threads."""

    def __init__(self, root: Path, clock: Clock) -> None:
        self._root, self._clock = root, clock
        self._guard = threading.RLock()
        self._configuration: Configuration | None = None
        self._ledger: tuple[str | None, Ledger] | None = None
        self._pipeline: Pipeline | None = None
        self._refused: tuple[Signature, float] = (), 0.0
        """An edit that was not taken, and when to try it again."""
        self.keeps_last_good = False
        """For `serve`: an edit with a mistake in it leaves the configuration before it in force."""
        self.mistakes: tuple[Problem, ...] = ()
        """What is wrong with the edit that was not taken."""
        self.arrived = threading.Event()
        """Set when documents were submitted, so that `serve` releases them without waiting for its next tick."""

    def configuration(self) -> Configuration:
        with self._guard:
            if self.keeps_last_good:
                return self.pipeline().configuration
            return self._load()

    def ledger(self) -> Ledger:
        with self._guard:
            return self.pipeline().ledger if self.keeps_last_good else self._open(self._load())

    def pipeline(self) -> Pipeline:
        with self._guard:
            if not (self.keeps_last_good and self._pipeline):
                return self._start()
            if (current := signature(self._root)) != self._refused[0] or time.monotonic() > self._refused[1]:
                try:
                    self._start()
                    self._refused, self.mistakes = ((), 0.0), ()
                except ConfigError as error:
                    again = time.monotonic() + self._pipeline.configuration.settings.poll.total_seconds()
                    self._refused, self.mistakes = (current, again), error.problems
            return self._pipeline

    def close(self) -> None:
        with self._guard:
            if self._pipeline:
                self._pipeline.close()
            if self._ledger:
                self._ledger[1].close()
            self._pipeline = self._ledger = None

    def _load(self) -> Configuration:
        if self._configuration is None or self._configuration.signature != signature(self._root):
            self._configuration = Configuration.load(self._root)
        return self._configuration

    def _open(self, configuration: Configuration) -> Ledger:
        store = configuration.settings.store
        if self._ledger is None or self._ledger[0] != store or not self._ledger[1].store.is_there():
            opened = Ledger.open(self._root, store)
            self.close()
            self._ledger = store, opened
        return self._ledger[1]

    def _start(self) -> Pipeline:
        from edibatch.outbound.routing import Filters
        from edibatch.runtime.pipeline import Pipeline

        configuration, pipeline = self._load(), self._pipeline
        if (
            pipeline
            and pipeline.configuration is configuration
            and pipeline.ledger.store.is_there()
            and pipeline.is_in_force()
        ):
            return pipeline
        # Before the ledger, so that a mistake in the first run leaves nothing behind.
        filters = Filters(configuration)
        if self.keeps_last_good and pipeline and configuration is not pipeline.configuration:
            self._vet(configuration, pipeline.configuration)
        self._pipeline = Pipeline(configuration, filters, self._open(configuration), self._clock)
        if pipeline:
            pipeline.close()
        return self._pipeline

    def _vet(self, edited: Configuration, running: Configuration) -> None:
        """Refuses an edit for what `check` finds, but not for what it would have found anyway, as a database down."""
        from edibatch.runtime.checking import examine

        if problems := examine(edited, self._clock()).problems:
            before = {each.message for each in examine(running, self._clock()).problems}
            if problems := [each for each in problems if each.message not in before]:
                raise ConfigError(*problems)
