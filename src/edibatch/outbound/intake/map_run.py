"""Runs a map over its sources and admits what it makes."""

from __future__ import annotations

import hashlib
from collections.abc import Collection, Generator, Iterator, Mapping, Sequence
from contextlib import suppress
from dataclasses import replace
from datetime import datetime
from functools import partial
from typing import TYPE_CHECKING, Any

from sqlalchemy import Connection

from edibatch.core.columns import pick, take
from edibatch.core.documents import Chunk
from edibatch.data.mapping import Map
from edibatch.ledger import Ledger, copies, history
from edibatch.ledger.feeds import save_stamp
from edibatch.ledger.history import Copy
from edibatch.ledger.maps import LastRun, Revision, StaleRun, check_version, last_run, read_revisions, save_run
from edibatch.ledger.pacing import PacedWriter, steps
from edibatch.outbound.intake.admission import Admission
from edibatch.outbound.intake.feeds import Feed
from edibatch.outbound.intake.from_map import FromMap, RunFacts
from edibatch.outbound.intake.holds import NOT_UNIQUE
from edibatch.outbound.intake.missing_rows import apply_missing_rows, is_news
from edibatch.outbound.intake.planning import Baseline
from edibatch.outbound.intake.slots import Slots
from edibatch.outbound.routing.properties import with_constants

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
        self._writer = PacedWriter(ledger)
        self._version, self._is_edited = 0, False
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
            save_run(
                connection, self._id, LastRun(self._version, last.stamp if self._baseline else None, last.watermarks)
            )
        self._is_edited = not last.watermarks or last.watermarks["under"] != self._selection_digest()
        yield 0  # Loading the sources may take long, so the caller hears that it has begun.
        try:
            watermarks = yield from self._read(last.watermarks if self._may_narrow(last) else None)
        except _NeedsAllRows:
            watermarks = yield from self._read(None)
        # A file that changed between the stamp and the reading must be read again.
        is_steady = stamp == self._stamp()
        with self._ledger.write() as connection:
            check_version(connection, self._id, self._version)
            # The value that such a copy lacks can become free without any file changing.
            if not is_steady or history.has_suspended(connection, self._id, NOT_UNIQUE):
                stamp = None
            self._record(connection, stamp, last.watermarks, watermarks)

    def _record(
        self, connection: Connection, stamp: str | None, before: Mapping[str, Any] | None, after: Mapping[str, Any]
    ) -> None:
        """Records how far later runs can rely on this one."""
        if (feed_id := self._kept_as or self._feed_id) and self._keys is None:
            save_stamp(connection, feed_id, self._id, stamp)
        is_whole = not (self._is_fed or self._only_open or (self._baseline and self._baseline.partner))
        stamp = stamp if is_whole and not self._baseline else None
        save_run(connection, self._id, LastRun(self._version, stamp, after if is_whole else before))

    def _read(self, since: Mapping[str, Any] | None) -> Generator[int, None, Mapping[str, Any]]:
        """Reads the sources, from the watermarks in `since` on, and returns the new watermarks."""
        from edibatch.data.mapping.renderer import Renderer

        with self._ledger.read() as connection:
            readings = {each.reading for each in read_revisions(connection, self._id).values()}
            open_keys = self._open_keys(connection)
        if self._only_open and not open_keys:
            return {}
        catalog = self._feed.catalog(self._configuration, since=since["at"] if since else {}, also_keys=open_keys)
        with Renderer(self._map, catalog, self._now.astimezone(self._configuration.zone())) as renderer:
            renderer.load(readings)
            if since and since.get("lookups") != renderer.lookups_digest:
                raise _NeedsAllRows
            facts = self._facts(renderer, is_first=not readings, is_narrowed=bool(since))
            words = {partner: self._admission.router.partners.words_for(partner) for partner in self._map.varies_for}
            if open_keys:
                missing = set(open_keys)
                for chunk in renderer.chunks(readings, words, only=open_keys):
                    missing.difference_update(chunk.keys)
                    for part in _parts(chunk):
                        yield self._admit(part, facts)
                self._miss(missing, is_narrowed=bool(since))
            if not self._only_open:
                made = set[str]()
                for chunk in renderer.chunks(readings, words, without=open_keys):
                    made.update(chunk.keys if self._may_cancel else ())
                    yield self._admit(chunk, facts)
                if self._may_cancel:
                    self._miss(renderer.keys() - made, is_narrowed=False)
            return {"under": self._selection_digest(), "lookups": renderer.lookups_digest, "at": catalog.watermarks}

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

        digest = _digest(self._map.digest, renderer.lookups_digest, renderer.reading)
        revision = Revision(self._id, digest, renderer.reading, self._map.digest)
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

    def _admit(self, chunk: Chunk, facts: RunFacts) -> int:
        constants = {"map": self._map.name, **({"inbox": self._feed.file.inbox} if self._feed.file else {})}
        # The first run of a large map has nothing to rewrite, and is not slowed by pauses.
        with self._ledger.write() if facts.is_first else self._writer.write() as connection:
            check_version(connection, self._id, self._version)
            origin = FromMap(connection, _with_constants(chunk, constants), facts)
            self._admission.admit(connection, origin, baseline=self._baseline)
            origin.finish()
        return len(chunk)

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
        return stamp_of(self._admission, self._map, self._feed, self._now)

    def _selection_digest(self) -> str:
        """Of all but rows and lookups that decides which documents the map makes."""
        slots = Slots(self._map.sending, self._configuration.zone())
        return _digest(self._configuration.digest, str(slots.next_after(self._now)))

    def _may_narrow(self, last: LastRun) -> bool:
        """Whether rows from before the last run's watermarks would still make the same documents."""
        has_watermarks = bool(last.watermarks and last.watermarks["at"])
        return has_watermarks and not (self._is_edited or self._baseline or self._is_fed or self._map.selects_by_clock)


def stamp_of(admission: Admission, each: Map, feed: Feed, now: datetime) -> str | None:
    """Stays the same for as long as another run would change nothing. None where only a run can tell.

    It leaves out an inbox's file, which is either new or kept as it was.
    """
    if each.reads_clock:
        return None
    active_config = admission.active_config
    configuration = active_config.configuration
    from_file = feed.sources(configuration) if feed.file else set()
    sources = configuration.catalog(tables=feed.tables).stamp(each.all_sources - from_file)
    next_slot = Slots(each.sending, configuration.zone()).next_after(now)
    return sources and _digest(sources, each.digest, str(active_config.configuration_id), str(next_slot))


def _parts(chunk: Chunk) -> Iterator[Chunk]:
    """The chunk in parts that are small enough to rewrite in one short transaction."""
    for members in steps(range(len(chunk))):
        yield replace(
            take(chunk, members),
            fingerprints={reading: pick(values, members) for reading, values in chunk.fingerprints.items()},
            variants=chunk.variants,
            origins=partial(_origins_within, chunk, members),
            remake=chunk.remake,
            advice=chunk.advice,
            unique_values=chunk.unique_values,
        )


def _origins_within(chunk: Chunk, members: Sequence[int], indexes: Sequence[int]) -> Any:
    return chunk.origins(pick(members, indexes)) if chunk.origins else [()] * len(indexes)


def _with_constants(chunk: Chunk, constants: Mapping[str, str]) -> Chunk:
    """Also in its variants, and in what is made of it again."""
    variants = {partner: with_constants(each, constants) for partner, each in chunk.variants.items()}
    remake = chunk.remake
    return replace(
        with_constants(chunk, constants),
        variants=variants,
        remake=remake and (lambda keys, send_number: _with_constants(remake(keys, send_number), constants)),
    )


def _digest(*parts: str) -> str:
    return hashlib.sha256(repr(parts).encode()).hexdigest()[:32]
