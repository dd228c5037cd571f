"""Keeps a workspace's configuration, ledger and pipeline open between commands."""

from __future__ import annotations

import threading
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from functools import partial
from pathlib import Path
from typing import TYPE_CHECKING, Literal

from edibatch.config import Configuration, environments
from edibatch.core.file_version import is_being_written
from edibatch.core.problems import ConfigError, EdibatchError, Problem
from edibatch.ledger import Ledger, active_config, checkouts, incidents

if TYPE_CHECKING:
    from edibatch.outbound.routing import Filters
    from edibatch.runtime.pipeline import Clock, Pipeline

Purpose = Literal["send", "store", "look"]
"""What a command needs a pipeline for. `send` puts the files on disk in force, and `look` never does. `store` is for
documents that a later pass sends: it does so only if the partners, batches or ports differ from those in force, and
refuses such an edit if it has mistakes."""

_RELOAD_SECONDS = 10.0


class Runtime:
    """Gives each command the files as they are, except under `serve`, which decides when an edit is taken.

    Safe to share between threads.
    """

    def __init__(self, root: Path, clock: Clock, environment: str | None = None) -> None:
        self.root, self.environment, self.clock = root, environment, clock
        self._guard = threading.RLock()
        self._configuration: Configuration | None = None
        self._ledger: tuple[str, Ledger] | None = None
        self._pipeline: Pipeline | None = None
        self.served: Pipeline | None = None
        """While `serve` runs, the pipeline that it and every command use. Reading it waits for nothing."""
        self._reloaded = threading.Condition()
        self.arrived = threading.Event()
        """Set when documents were submitted, so that `serve` releases them without waiting for its next tick."""

    def configuration(self) -> Configuration:
        if served := self.served:
            return served.configuration
        with self._guard:
            if self._configuration is None or not self._configuration.is_current():
                self._configuration = Configuration.load(self.root, self.environment)
            return self._configuration

    def ledger(self) -> Ledger:
        if (served := self.served) and served.ledger.store.is_there():
            return served.ledger
        with self._guard:
            return self._open_for(self.configuration())

    def ledger_for_incidents(self) -> Ledger:
        """As `ledger`, but also while the files have a mistake, if `serve` has raised an incident for that."""
        try:
            return self.ledger()
        except ConfigError as error:
            with suppress(EdibatchError):
                id_file = environments.id_file(self.environment)
                if (self.root / id_file).exists():
                    ledger = self._open(environments.written_store(self.root, self.environment), id_file)
                    with ledger.read() as connection:
                        if incidents.names(connection, "configuration"):
                            return ledger
            raise error

    def pipeline(self, purpose: Purpose = "send") -> Pipeline:
        if served := self.served:
            return self._await_reload(served)
        with self._guard:
            configuration, pipeline = self.configuration(), self._pipeline
            is_current = pipeline and pipeline.configuration is configuration and pipeline.ledger.store.is_there()
            if pipeline and is_current and pipeline.is_in_force():
                return pipeline
            if unrecorded := self._unrecorded(configuration, purpose):
                if purpose == "store" and configuration.inbound_maps:  # They make rows of what is submitted.
                    _refuse_open_files(configuration)
                return unrecorded
            _refuse_open_files(configuration)
            if purpose == "store":
                self._refuse_mistaken_edit(configuration)
            pipeline = self.put_in_force(configuration)
            if purpose == "send":  # If `serve` refused these files, their mistakes now show where they strike.
                incidents.report(pipeline.ledger, "configuration", "", (), self.clock())
            return pipeline

    def put_in_force(self, configuration: Configuration) -> Pipeline:
        from edibatch.runtime.pipeline import Pipeline

        filters = _filters(configuration)  # Before the ledger, so that a mistake in the first run leaves no file.
        with self._guard:
            ledger, previous = self._open_for(configuration), self._pipeline
            self._pipeline = pipeline = Pipeline.put_in_force(configuration, filters, ledger, self.clock)
            with self._reloaded:
                self.served = self.served and pipeline
                self._reloaded.notify_all()
        if previous:
            previous.close()
        return pipeline

    @contextmanager
    def serving(self) -> Iterator[None]:
        """Within the block, only `put_in_force` changes the configuration. It may be entered again."""
        outer, self.served = self.served, self.served or self.pipeline()
        try:
            yield
        finally:
            if not outer:
                self.served = None
                self.close()

    def close(self) -> None:
        with self._guard:
            if self._pipeline:
                self._pipeline.close()
            if self._ledger:
                self._ledger[1].close()
            self._pipeline = self._ledger = None

    def _open_for(self, configuration: Configuration) -> Ledger:
        ledger = self._open(configuration.store, configuration.id_file)
        if configuration.received.tables:
            from edibatch.ledger.received.source import snapshot

            configuration.received.open_snapshot = partial(snapshot, ledger)
        return ledger

    def _open(self, store: str, id_file: str) -> Ledger:
        with self._guard:
            if self._ledger is None or self._ledger[0] != store or not self._ledger[1].store.is_there():
                opened = Ledger.open(self.root, store, id_file)
                self.close()
                self._ledger = store, opened
            return self._ledger[1]

    def _await_reload(self, served: Pipeline) -> Pipeline:
        """If an edit has been put in force, by `serve` just now or by a `run` beside it, waits until `serve` has it."""
        self.ledger()  # It refuses if the ledger's file has gone.
        if not served.is_in_force() and not served.configuration.is_current():
            timeout = served.configuration.settings.settle.total_seconds() + _RELOAD_SECONDS
            with self._reloaded:
                self._reloaded.wait_for(lambda: self.served is not served, timeout)
        return self.served or served

    def _unrecorded(self, configuration: Configuration, purpose: Purpose) -> Pipeline | None:
        """A pipeline that leaves the configuration in force as it is, if these files differ and the purpose allows."""
        from edibatch.runtime.pipeline import Pipeline

        if purpose == "send":
            return None
        filters, ledger = _filters(configuration), self._open_for(configuration)
        with ledger.write() as connection:
            checkouts.check(connection, configuration)
            found = active_config.unrecorded(connection, configuration, to_route=purpose == "store")
        return Pipeline(found, filters, ledger, self.clock) if found else None

    def _refuse_mistaken_edit(self, configuration: Configuration) -> None:
        """Raises if the files differ from the configuration in force, and have mistakes that would stop documents.

        All of `check` would also refuse for a source that is down, so that is done only once `serve` has refused.
        """
        with self._open_for(configuration).read() as connection:
            if active_config.recorded(connection, configuration):
                return
            refused = {each.message for each in incidents.problems_of(connection, "configuration", "")}
        from edibatch.runtime.checking import examine, partner_and_schema_mistakes

        problems = partner_and_schema_mistakes(configuration)
        if refused and not problems:
            problems = [each for each in examine(configuration, self.clock()).problems if each.message in refused]
        if problems:
            raise ConfigError(*problems)


def _refuse_open_files(configuration: Configuration) -> None:
    """Also if any was saved after it was read, since it may have been read while it was open."""
    for name, _ in configuration.versions:
        if is_being_written(configuration.root / name):
            message = "the file is open for writing, so it may not be whole"
            raise ConfigError(Problem("file-left-open", message, "Try again once it is saved.", name))
    if not configuration.is_current():
        message = "the configuration was saved while it was being read, so it may not have been whole"
        raise ConfigError(Problem("file-left-open", message, "Try again."))


def _filters(configuration: Configuration) -> Filters:
    from edibatch.outbound.routing import Filters  # The reporting commands never need it.

    return Filters(configuration)
