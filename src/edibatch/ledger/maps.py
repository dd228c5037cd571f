"""What the ledger records of each map: its identity, its last run, and the revisions that made its copies."""

from __future__ import annotations

from collections.abc import Collection, Mapping, Sequence
from types import MappingProxyType
from typing import Any, NamedTuple

from sqlalchemy import Connection, select, update

from edibatch.ledger.copies import BASELINING
from edibatch.ledger.sql import add, find_or_add
from edibatch.ledger.tables import maps, revisions


class RecordedMap(NamedTuple):
    id: int
    name: str
    type: str
    key: Sequence[str]
    retired: bool
    stamp: str | None
    used: bool
    """Whether it has ever made a copy."""


class RowsRead(NamedTuple):
    """What the last whole run read. The ledger keeps it as JSON under these names."""

    under: str = ""
    """A digest of all but rows and lookups that decided which documents it made."""
    lookups: str = ""
    at: Mapping[str, str] = MappingProxyType({})
    """The watermark of each source that has `since`."""
    blocks: Sequence[str] = ()
    """Digests of its documents. There are none once any other run has begun."""


class LastRun(NamedTuple):
    version: int
    stamp: str | None
    read: RowsRead


class Revision(NamedTuple):
    """How a copy was made."""

    map_id: int
    digest: str
    """Of the map, its lookups and its reading."""
    reading: str
    map_digest: str | None
    """Of the map alone. None if a release before 0.2.0 recorded it."""


class StaleRun(Exception):
    """This worker stalled, and another has started on the map since."""


def recorded_maps(connection: Connection) -> dict[str, RecordedMap]:
    used = select(revisions.c.id).where(revisions.c.map_id == maps.c.id).exists()
    query = select(*(maps.c[name] for name in RecordedMap._fields[:-1]), used)
    return {row.name: RecordedMap._make(row) for row in connection.execute(query)}


def save_map(connection: Connection, known: RecordedMap | None, name: str, type: str, key: Sequence[str]) -> int:
    values = {"name": name, "type": type, "key": list(key), "retired": False}
    if known is None:
        return add(connection, maps, **values)
    if any(getattr(known, column) != value for column, value in values.items()):
        _update(connection, known.id, **values)
    return known.id


def retire_maps(connection: Connection, ids: Collection[int]) -> None:
    connection.execute(update(maps).where(maps.c.id.in_(ids)).values(retired=True))


def start_baseline(connection: Connection, map_id: int) -> None:
    _update(connection, map_id, stamp=BASELINING)


def last_run(connection: Connection, map_id: int) -> LastRun:
    query = select(maps.c.version, maps.c.stamp, maps.c.rows_read).where(maps.c.id == map_id)
    version, stamp, read = connection.execute(query).one()
    return LastRun(version, stamp, RowsRead(**(read or {})))


def save_run(connection: Connection, map_id: int, run: LastRun) -> None:
    _update(
        connection,
        map_id,
        version=run.version,
        stamp=run.stamp,
        rows_read=run.read._asdict() | {"at": dict(run.read.at)},
    )


def check_version(connection: Connection, map_id: int, version: int) -> None:
    """Comes first in each transaction of a run, so that a worker that stalled cannot store what it read earlier."""
    if connection.scalar(select(maps.c.version).where(maps.c.id == map_id)) != version:
        raise StaleRun


def read_revisions(connection: Connection, map_id: int) -> dict[int, Revision]:
    query = select(revisions.c.id, *(revisions.c[name] for name in Revision._fields))
    return {row.id: Revision._make(row[1:]) for row in connection.execute(query.where(revisions.c.map_id == map_id))}


def revision_id(connection: Connection, revision: Revision) -> int:
    found = find_or_add(connection, revisions, map_id=revision.map_id, digest=revision.digest, reading=revision.reading)
    lacking = update(revisions).where(revisions.c.id == found, revisions.c.map_digest.is_(None))
    connection.execute(lacking.values(map_digest=revision.map_digest))
    return found


def _update(connection: Connection, map_id: int, **values: Any) -> None:
    connection.execute(update(maps).where(maps.c.id == map_id), values)
