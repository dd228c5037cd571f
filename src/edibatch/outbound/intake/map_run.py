"""Runs a map over its sources and admits what it makes."""

from __future__ import annotations

from collections.abc import Collection, Generator, Iterator, Sequence
from contextlib import closing, suppress
from datetime import datetime
from functools import partial
from typing import TYPE_CHECKING

from sqlalchemy import Connection

from edibatch.core.documents import Chunk
from edibatch.data.mapping import Map
from edibatch.ledger import Ledger, copies, history, incidents
from edibatch.ledger.feeds import save_stamp
from edibatch.ledger.history import Copy
from edibatch.ledger.maps import (
    LastRun,
    Revision,
    RowsRead,
    StaleRun,
    check_version,
    last_run,
    read_revisions,
    save_run,
)
from edibatch.ledger.pacing import PacedWriter, steps
from edibatch.outbound.intake.admission import Admission
from edibatch.outbound.intake.feeds import Feed
from edibatch.outbound.intake.from_map import FromMap, RunFacts
from edibatch.outbound.intake.holds import NOT_UNIQUE
from edibatch.outbound.intake.map_chunks import in_parts, labelled
from edibatch.outbound.intake.missing_rows import apply_missing_rows, is_news
from edibatch.outbound.intake.planning import Baseline
from edibatch.outbound.intake.stamps import KnownBlocks, digest, selection_of, stamp_of
from edibatch.outbound.intake.unmatched import report_unmatched

if TYPE_CHECKING:
    from edibatch.data.mapping.renderer import Renderer


class _NeedsAllRows(Exception):
    """A query that `since` has narrowed cannot show that a row is gone, or what a changed lookup lets in."""


class MapRun:
    """Makes the documents that have open copies first, so that nothing new can release one that is stale."""

    def __init__(
        self,
        ledger: Ledger,
        admission: Admission,
        each: Map,
        map_id: int,
        feed: Feed,
        now: datetime,
        *,
        baseline: Baseline | None = None,
        only_open: bool = False,
        keys: Collection[str] | None = None,
    ) -> None:
        """With `only_open` it admits no new document. `keys` then narrows it further."""
        self._ledger, self._admission, self._map, self._id = ledger, admission, each, map_id
        self._configuration = admission.active_config.configuration
        self._feed, self._now, self._baseline, self._only_open, self._keys = feed, now, baseline, only_open, keys
        self._is_fed = feed.feeds(self._configuration, each)
        self._kept_as = feed.file.kept_as if feed.file else None
        self._selection = selection_of(admission.active_config, each, now)
        self._writer = PacedWriter(ledger)
        self._version, self._is_edited, self._is_first_read = 0, False, False
        self._feed_id: int | None = None
        self.finished = False
        """Still False after `chunks` if another worker had the map."""

    def chunks(self, *, wait: bool) -> Generator[int]:
        """Admits the map's documents a chunk at a time, and yields the size of each once it is committed.

        It holds the map's lock in between, so a caller that may stop early must close it.
        """
        with self._ledger.lock(f"map {self._id}", wait=wait) as had, suppress(StaleRun):
            if had:
                yield from self._run()
                self.finished = True

    def _run(self) -> Generator[int]:
        stamp = self._stamp()
        with self._ledger.write() as connection:
            last = last_run(connection, self._id)
            if stamp and stamp == last.stamp and not self._is_fed:
                return
            self._version = last.version + 1
            # Until this run is whole, the ledger matches no state of the sources.
            unfinished = LastRun(self._version, last.stamp if self._baseline else None, last.read._replace(blocks=()))
            save_run(connection, self._id, unfinished)
            if self._map.name in incidents.open_names(connection, incidents.ROWS):
                last = last._replace(read=last.read._replace(at={}))  # Only all rows can show that it is cured.
        self._is_edited, self._is_first_read = last.read.under != self._selection, not last.read.lookups
        is_comparable = not (self._is_edited or self._is_fed or self._baseline or self._map.selects_by_clock)
        yield 0  # Loading the sources may take long, so the caller hears that it has begun.
        try:
            read = yield from self._read(last.read if is_comparable else RowsRead())
        except _NeedsAllRows:
            read = yield from self._read(RowsRead())
        # A file that changed between the stamp and the reading must be read again.
        is_steady = stamp == self._stamp()
        with self._ledger.write() as connection:
            check_version(connection, self._id, self._version)
            # The clock moves, and the value that such a copy lacks can become free, without any file changing.
            if not is_steady or self._map.reads_clock or history.has_suspended(connection, self._id, NOT_UNIQUE):
                stamp = None
            if (feed_id := self._kept_as or self._feed_id) and self._keys is None:
                save_stamp(connection, feed_id, self._id, stamp)
            stamp = stamp if self._is_whole and not self._baseline else None
            save_run(connection, self._id, LastRun(self._version, stamp, read if self._is_whole else unfinished.read))

    @property
    def _is_whole(self) -> bool:
        """Whether it takes every document of the map's own sources."""
        return not (self._is_fed or self._only_open or (self._baseline and self._baseline.partner))

    def _read(self, earlier: RowsRead) -> Generator[int, None, RowsRead]:
        """Admits the open documents, and those that may have changed since the `earlier` run."""
        from edibatch.data.mapping.renderer import Renderer

        with self._ledger.read() as connection:
            readings = {each.reading for each in read_revisions(connection, self._id).values()}
            open_keys = self._open_keys(connection)
        if self._only_open and not open_keys:
            return earlier
        is_narrowed = bool(earlier.at)
        catalog = self._feed.catalog(self._configuration, since=earlier.at, also_keys=open_keys)
        with Renderer(self._map, catalog, self._now.astimezone(self._configuration.zone())) as renderer:
            renderer.load(readings)
            same_lookups = earlier.lookups == renderer.lookups_digest
            if is_narrowed and not same_lookups:
                raise _NeedsAllRows
            facts = self._facts(renderer, is_first=not readings, is_narrowed=is_narrowed)
            chunks = partial(renderer.chunks, readings, self._admission.router.partners)
            if open_keys:
                yield from self._admit_open(chunks(only=open_keys), open_keys, facts, is_narrowed)
            blocks = KnownBlocks(earlier.blocks if same_lookups else ())
            if not self._only_open:
                choose = blocks.changed_keys if blocks.earlier else None
                made = yield from self._admit_rest(chunks(without=open_keys, choose=choose), blocks, facts)
                if self._may_cancel:
                    self._miss(renderer.keys() - made, is_narrowed=False)
            if self._is_whole and not is_narrowed:
                self._report_unmatched(renderer, is_history=bool(self._baseline or (readings and self._is_first_read)))
            elif self._is_fed and self._feed.file and not self._kept_as:
                self._report_unmatched(renderer, is_history=False)
            return RowsRead(
                self._selection, renderer.lookups_digest, catalog.watermarks, () if self._baseline else blocks.found
            )

    def _admit_open(
        self, chunks: Iterator[Chunk], keys: Collection[str], facts: RunFacts, is_narrowed: bool
    ) -> Generator[int]:
        missing = set(keys)
        for chunk in chunks:
            missing.difference_update(chunk.keys)
            for part in in_parts(chunk):
                with self._writer.write() as connection:
                    self._admit(connection, part, facts)
                yield len(part)
        self._miss(missing, is_narrowed=is_narrowed)

    def _admit_rest(
        self, chunks: Iterator[Chunk], blocks: KnownBlocks, facts: RunFacts
    ) -> Generator[int, None, set[str]]:
        """Returns the keys that it made, if `_may_cancel` needs them."""
        made = set[str]()
        for chunk in chunks:
            if self._is_whole and not blocks.earlier:
                blocks.changed_keys(chunk.keys, chunk.fingerprints)
            if self._may_cancel:
                made.update(chunk.keys)
            with self._ledger.write() as connection:
                self._admit(connection, chunk, facts)
            yield len(chunk)
        self._admission.tally.skipped += sum(blocks.skipped)
        return made

    def _report_unmatched(self, renderer: Renderer, *, is_history: bool) -> None:
        with closing(renderer.unmatched_rows()) as rows:
            report_unmatched(self._ledger, self._id, self._map.name, rows, self._now, is_history=is_history)

    @property
    def _may_cancel(self) -> bool:
        """Rows that are given are never missed. But `where` may leave out a later row for a document that waits."""
        return self._is_fed and self._map.root.where is not None and not self._baseline

    def _open_keys(self, connection: Connection) -> set[str]:
        """Those that this run must make again, or find missing."""
        if self._baseline or (self._is_fed and not self._kept_as):
            return set()
        keys = history.open_keys(connection, self._id, self._kept_as)
        return keys if self._keys is None else keys.intersection(self._keys)

    def _facts(self, renderer: Renderer, *, is_first: bool, is_narrowed: bool) -> RunFacts:
        def absent(keys: Collection[str], is_decisive: bool) -> Collection[str]:
            gone = set(keys) - renderer.keys(keys)
            if gone and is_narrowed and is_decisive:
                raise _NeedsAllRows
            return gone

        made_by = digest(self._map.digest, renderer.lookups_digest, renderer.reading)
        revision = Revision(self._id, made_by, renderer.reading, self._map.digest)
        return RunFacts(
            self._admission.active_config,
            self._map,
            revision,
            self._now,
            is_first=is_first,
            is_baseline=self._baseline is not None,
            is_fed=self._is_fed,
            counts_sent_values=self._baseline is not None or (self._is_edited and not is_first),
            feed_id=self._keep_feed,
            absent=absent,
        )

    def _keep_feed(self, connection: Connection) -> int | None:
        if self._is_fed:
            self._feed_id = self._feed.keep(connection)
        return self._feed_id

    def _admit(self, connection: Connection, chunk: Chunk, facts: RunFacts) -> None:
        check_version(connection, self._id, self._version)
        constants = {"map": self._map.name, **({"inbox": self._feed.file.inbox} if self._feed.file else {})}
        origin = FromMap(connection, labelled(chunk, constants), facts)
        self._admission.admit(connection, origin, baseline=self._baseline)
        origin.finish()

    def _miss(self, keys: Collection[str], *, is_narrowed: bool) -> None:
        for part in steps(sorted(keys)):
            with self._writer.write() as connection:
                check_version(connection, self._id, self._version)
                missing = self._open_copies(connection, part)
                if is_narrowed and any(is_news(self._map, copy) for copy in missing):
                    raise _NeedsAllRows
                if self._is_fed and not self._kept_as and self._map.sending.missing_rows != "send":
                    copies.forget_feeds(connection, [copy.id for copy in missing])
                apply_missing_rows(connection, self._admission, self._map, missing)

    def _open_copies(self, connection: Connection, keys: Sequence[str]) -> list[Copy]:
        known = history.copies_by_key(connection, self._id, keys)
        found = [copy for each in known.values() for copy in each if copy.is_open]
        return (
            found if self._is_fed and not self._kept_as else [copy for copy in found if copy.feed_id == self._kept_as]
        )

    def _stamp(self) -> str | None:
        return stamp_of(self._admission.active_config, self._map, self._feed, self._now)
