"""All the runs that bring one map up to date: over its own sources, and over the files that inboxes gave it earlier."""

from __future__ import annotations

from collections.abc import Collection, Generator
from contextlib import closing
from dataclasses import dataclass
from datetime import datetime
from pathlib import Path, PurePosixPath

from edibatch.config import Configuration
from edibatch.core.problems import ConfigError, InputError
from edibatch.core.scratch import temporary_folder
from edibatch.data.mapping import Map
from edibatch.ledger import Ledger, copies, history
from edibatch.ledger.active_config import StaleConfiguration
from edibatch.ledger.feeds import KeptFile, kept_files, save_stamp, write_out
from edibatch.ledger.pacing import PacedWriter, steps
from edibatch.outbound.intake.admission import Admission
from edibatch.outbound.intake.feeds import Feed, InboxFile
from edibatch.outbound.intake.holds import STANDING
from edibatch.outbound.intake.map_run import MapRun
from edibatch.outbound.intake.planning import Baseline
from edibatch.outbound.intake.stamps import stamp_of


def has_rows(configuration: Configuration, each: Map, feed: Feed, *, and_lookups: bool = False) -> bool:
    """False for a map that waits for an inbox, or for a program's tables."""
    catalog, names = feed.catalog(configuration), each.all_sources if and_lookups else each.sources
    return all(catalog.available(name) or name not in catalog.names for name in names)


@dataclass
class MapUpdate:
    """The options are those of `MapRun`."""

    ledger: Ledger
    admission: Admission
    map: Map
    map_id: int
    feed: Feed
    now: datetime
    baseline: Baseline | None = None
    only_open: bool = False
    keys: Collection[str] | None = None
    finished: bool = True
    """False if another worker had the map."""

    def chunks(self, *, wait: bool) -> Generator[int]:
        """As `MapRun.chunks`. The kept files come first, so that newer rows for the same keys win."""
        configuration = self.admission.active_config.configuration
        if not self.baseline and not self.feed.feeds(configuration, self.map):
            with self.ledger.read() as connection:
                kept = kept_files(connection, self.map_id)
            for file in kept:
                yield from self._run_kept(file, wait)
        if has_rows(configuration, self.map, self.feed, and_lookups=self.only_open):
            yield from self._run(self.feed, wait, self.only_open)

    def _run(self, feed: Feed, wait: bool, only_open: bool) -> Generator[int]:
        run = MapRun(
            self.ledger,
            self.admission,
            self.map,
            self.map_id,
            feed,
            self.now,
            baseline=self.baseline,
            only_open=only_open,
            keys=self.keys,
        )
        with closing(run.chunks(wait=wait)) as chunks:
            yield from chunks
        self.finished &= run.finished

    def _run_kept(self, kept: KeptFile, wait: bool) -> Generator[int]:
        def feed_at(path: Path) -> Feed:
            return Feed(self.feed.tables, InboxFile(kept.inbox, kept.source, kept.name, path, kept.id))

        name = Path("rows" + "".join(PurePosixPath(kept.name).suffixes[-2:]))
        if not feed_at(name).feeds(self.admission.active_config.configuration, self.map):
            return
        stamp = stamp_of(self.admission.active_config, self.map, feed_at(name), self.now)
        if stamp and stamp == kept.stamps.get(str(self.map_id)):
            return
        with temporary_folder() as folder:
            with self.ledger.read() as connection:
                if not write_out(connection, kept.id, folder / name):
                    return
            try:
                yield from self._run(feed_at(folder / name), wait, only_open=True)
            except StaleConfiguration:
                raise
            except (ConfigError, InputError) as error:
                self._suspend_all(kept, error)

    def _suspend_all(self, kept: KeptFile, error: ConfigError | InputError) -> None:
        """A kept file cannot be corrected, so a map that no longer fits it is a fault of its documents."""
        with self.ledger.write() as connection:
            # The fault may lie in another source, which may come back just as it was.
            save_stamp(connection, kept.id, self.map_id, None)
            keys = sorted(history.open_keys(connection, self.map_id, kept.id))
        writer = PacedWriter(self.ledger)
        for part in steps(keys):
            with writer.write() as connection:
                known = history.copies_by_key(connection, self.map_id, part).values()
                own = [copy for each in known for copy in each if copy.is_open and copy.feed_id == kept.id]
                reasons = (copies.AWAITING_REBUILD, *error.problems)
                copies.suspend(connection, {copy.id: [*reasons, *copy.problems_with(STANDING)] for copy in own})
