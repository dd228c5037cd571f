"""Runs a map over its sources and admits what it makes."""

from __future__ import annotations

import hashlib
from collections.abc import Generator, Mapping
from contextlib import suppress
from dataclasses import dataclass, field, replace
from datetime import datetime
from pathlib import Path
from typing import Any

from sqlalchemy import Connection, select, update

from edibatch.data.mapping import Map
from edibatch.ledger import Ledger
from edibatch.ledger.sql import AnyRow
from edibatch.ledger.tables import copies, in_state, maps, revisions
from edibatch.outbound.intake.admission import Admission
from edibatch.outbound.intake.baseline import record_as_sent
from edibatch.outbound.intake.origins import FromMap, Revision
from edibatch.outbound.routing.properties import with_constants


@dataclass(frozen=True)
class Feed:
    """What stands in for sources in one run of a map."""

    tables: Mapping[str, object] = field(default_factory=dict)
    files: Mapping[str, Path] = field(default_factory=dict)
    inbox: str | None = None


class StaleWrite(Exception):
    """This worker stalled, and another has started on the map since."""


class MapRun:
    def __init__(self, ledger: Ledger, admission: Admission, each: Map, map_id: int, feed: Feed, now: datetime) -> None:
        self._ledger, self._admission, self._map, self._id = ledger, admission, each, map_id
        self._configuration = admission.active_config.configuration
        self._feed, self._now = feed, now
        self.finished = False
        """Still False after `chunks` if another worker had the map."""

    def chunks(self, *, wait: bool, baseline: bool = False) -> Generator[int]:
        """Admits the map's documents a chunk at a time, and yields the size of each once it is committed.

        It holds the map's lock in between, so a caller that may stop early must close it.
        """
        with self._ledger.lock(f"map {self._id}", wait=wait) as had, suppress(StaleWrite):
            if had:
                yield from self._admit_chunks(baseline)
                self.finished = True

    def _admit_chunks(self, baseline: bool) -> Generator[int]:
        from edibatch.data.mapping.renderer import Renderer

        stamp = self._stamp()
        with self._ledger.write() as connection:
            row = connection.execute(select(maps).where(maps.c.id == self._id)).one()
            if stamp and stamp == row.stamp:
                return
            # Until this run is whole, the ledger matches no state of the sources.
            self._record(connection, turn=row.turn + 1, stamp=row.stamp if baseline else None)
            readings = set(connection.scalars(select(revisions.c.reading).where(revisions.c.map_id == self._id)))
            marks = {} if baseline else self._marks(connection, row)
        catalog = self._configuration.catalog(tables=self._feed.tables, files=self._feed.files, since=marks)
        words = {partner: self._admission.router.partners.words_for(partner) for partner in self._map.variants}
        constants = {"map": self._map.name, **({"inbox": self._feed.inbox} if self._feed.inbox else {})}
        with Renderer(self._map, catalog, self._now.astimezone(self._configuration.zone())) as renderer:
            yield 0  # Loading the sources may take long, so the caller hears that it has begun.
            renderer.load(readings)
            revision = Revision(
                self._id, _digest(self._map.digest, renderer.lookups_digest, renderer.reading), renderer.reading
            )
            for chunk in renderer.chunks(readings, words):
                variants = {partner: with_constants(each, constants) for partner, each in chunk.variants.items()}
                chunk = replace(with_constants(chunk, constants), variants=variants)
                with self._ledger.write() as connection:
                    self._fence(connection, row.turn + 1)
                    origin = FromMap(chunk, self._now, connection, revision, is_new=not readings)
                    if baseline:
                        record_as_sent(connection, self._admission, origin)
                    else:
                        self._admission.admit(connection, origin)
                yield len(chunk)
        # A file that changed between the stamp and the reading must be read again.
        whole = stamp if stamp == self._stamp() else None
        with self._ledger.write() as connection:
            self._fence(connection, row.turn + 1)
            self._record(connection, stamp=whole, marks={"under": self._configuration.digest, "at": catalog.marks})

    def _stamp(self) -> str | None:
        """The same for as long as another run would change nothing."""
        if self._feed.files:
            return None
        catalog = self._configuration.catalog(tables=self._feed.tables)
        sources = catalog.stamp(self._map.sources | self._map.lookups)
        return sources and _digest(sources, str(self._admission.active_config.configuration_id))

    def _marks(self, connection: Connection, row: AnyRow) -> Mapping[str, str]:
        """Rows before a `since` mark are read again whenever something may have to be rebuilt from them."""
        if not row.marks or not row.marks["at"] or row.marks["under"] != self._configuration.digest:
            return {}
        suspended = select(copies.c.id).where(in_state("suspended"), copies.c.map_id == self._id).limit(1)
        return {} if connection.scalar(suspended) else dict(row.marks["at"])

    def _fence(self, connection: Connection, turn: int) -> None:
        if connection.scalar(select(maps.c.turn).where(maps.c.id == self._id)) != turn:
            raise StaleWrite

    def _record(self, connection: Connection, **values: Any) -> None:
        connection.execute(update(maps).where(maps.c.id == self._id), values)


def _digest(*parts: str) -> str:
    return hashlib.sha256(repr(parts).encode()).hexdigest()[:32]
