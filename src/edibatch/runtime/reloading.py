"""Takes edits to the configuration under `serve`: once the files are still, and only if all of it passes `check`."""

from __future__ import annotations

import time
from collections.abc import Sequence

from edibatch.config import Configuration
from edibatch.config.versions import Versions, versions
from edibatch.core.file_version import is_being_written
from edibatch.core.problems import ConfigError, EdibatchError, LedgerError, Problem
from edibatch.data.extraction.computed import lookup_columns
from edibatch.ledger import active_config, incidents
from edibatch.outbound.intake.file_stability import STALLED, FileStability, left_open
from edibatch.outbound.intake.recorded_maps import record_maps
from edibatch.runtime.checking import examine
from edibatch.runtime.logs import internal_error, log
from edibatch.runtime.pipeline import Pipeline
from edibatch.runtime.runtime import Runtime

_LONGEST_PAUSE_SECONDS = 10.0


class Reloader:
    """Checks and applies edits beside the passes and the requests, which keep the last good configuration meanwhile."""

    def __init__(self, runtime: Runtime) -> None:
        self._runtime = runtime
        self._stability = FileStability()
        self._refused: tuple[Versions, bool] | None = None
        """The files that were last refused, and whether the running configuration was in force then."""
        self._retry_at = 0.0
        self._reported = True
        """Whether an incident may stand, as one from before this process started may."""
        self._pause_until: float | None = None

    def is_edit_pending(self, running: Pipeline) -> bool:
        """Whether the files have an edit that has been neither taken nor refused yet.

        Rows that were saved together with an edit should be read under it, so intake waits for it, though not long.
        """
        seen = versions(self._runtime.root, self._runtime.environment)
        if seen == running.configuration.versions or (self._refused and seen == self._refused[0]):
            self._pause_until = None
            return False
        if self._pause_until is None:
            settle = running.configuration.settings.settle.total_seconds()
            self._pause_until = time.monotonic() + settle + _LONGEST_PAUSE_SECONDS
        return time.monotonic() < self._pause_until

    def step(self, running: Pipeline) -> bool:
        """Looks at the files once, and takes or refuses an edit that is ready. Returns whether it did either."""
        root, settings = self._runtime.root, running.configuration.settings
        self._runtime.ledger()  # It refuses if the ledger's file has gone.
        seen, in_force = versions(root, self._runtime.environment), running.is_in_force()
        if seen == running.configuration.versions and in_force:
            self._report(running, ())
            return False
        if not self._stability.is_still("files", seen, settings.settle):
            return False
        edited_files = (name for name, _ in set(seen) - set(running.configuration.versions))
        if still_open := [name for name in edited_files if is_being_written(root / name)]:
            if self._stability.is_still("files", seen, STALLED):
                self._report(running, [left_open(min(still_open))])
            return False
        if self._refused == (seen, in_force) and time.monotonic() < self._retry_at:
            return False
        try:
            self._take(running, seen, in_force)
        except LedgerError:
            raise
        except Exception as error:
            problems = error.problems if isinstance(error, EdibatchError) else [internal_error(error)]
            if seen == versions(root, self._runtime.environment):
                # The cause may be outside the files, as a key file or a column that is still to come.
                self._refused, self._retry_at = (seen, in_force), time.monotonic() + settings.poll.total_seconds()
                self._report(running, problems)
        self._pause_until = None
        return True

    def _take(self, running: Pipeline, seen: Versions, in_force: bool) -> None:
        edited = Configuration.load(self._runtime.root, self._runtime.environment)
        # To refuse what another command has already put in force would stop everything.
        if in_force or not _is_in_force(edited, running):
            _refuse_mistakes(edited, running)
        if edited.versions == seen and edited.is_current():
            self._runtime.put_in_force(edited)
            self._refused = None
            self._report(running, ())
            log.info("configuration reloaded")

    def _report(self, running: Pipeline, problems: Sequence[Problem]) -> None:
        if problems or self._reported:
            incidents.report(running.ledger, "configuration", "", problems, running.clock())
        self._reported = bool(problems)


def _is_in_force(edited: Configuration, running: Pipeline) -> bool:
    with running.ledger.read() as connection:
        return active_config.recorded(connection, edited) is not None


def _refuse_mistakes(edited: Configuration, running: Pipeline) -> None:
    """Raises what `check` finds, but not what it would have found without the edit, such as a database that is down."""
    before, now = running.configuration, running.clock()
    if edited.store != before.store:
        message = "`store` has changed, and `serve` cannot change ledgers while it runs"
        raise ConfigError(Problem("restart-needed", message, "Restart `serve`.", edited.file.place("store")))
    touched = _maps_touched(edited, before)
    if problems := examine(edited, now, touched).problems:
        known = {each.message for each in examine(before, now, touched).problems}
        if problems := [each for each in problems if each.message not in known]:
            raise ConfigError(*problems)
    with running.ledger.write() as connection:
        record_maps(connection, edited, (), ())  # It refuses a map that may have lost its history.
        connection.rollback()


def _maps_touched(edited: Configuration, before: Configuration) -> set[str]:
    """The maps whose sources must be opened to check the edit. A source that does not answer delays no other edit."""

    def uses_of_properties(each: Configuration) -> set[object]:
        return {(batch.filter, batch.partition_by) for batch in each.settings.batches.values()} | {(None, ())}

    maps, maps_before = _digests_and_sources(edited), _digests_and_sources(before)
    if uses_of_properties(edited) - uses_of_properties(before) or edited.awaited != before.awaited:
        return set(maps)
    catalog = edited.catalog()
    old, new = before.settings.sources, edited.settings.sources
    changed = {each for name in {*old, *new} if old.get(name) != new.get(name) for each in catalog.feeds(name)}
    return {name for name, each in maps.items() if each != maps_before.get(name) or changed & each[1]}


def _digests_and_sources(configuration: Configuration) -> dict[str, tuple[str, frozenset[str]]]:
    found = {name: (each.digest, each.all_sources) for name, each in configuration.maps.items()}
    for name, inbound in configuration.inbound_maps.items():
        found[name] = inbound.digest, frozenset().union(*map(lookup_columns, inbound.all_variants))
    return found
