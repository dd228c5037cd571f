"""Files of rows from inboxes, kept for as long as a document that was made from one may have to be made again."""

from __future__ import annotations

import hashlib
import io
from collections.abc import Mapping
from pathlib import Path
from typing import NamedTuple

import zstandard
from sqlalchemy import Connection, delete, exists, literal_column, select, update

from edibatch.ledger.copies import OPEN, State, in_state
from edibatch.ledger.intake_tables import feeds
from edibatch.ledger.sql import add
from edibatch.ledger.tables import NOT_KEPT, copies

_MOST_BYTES = 512 << 20
"""Compressed. Both stores refuse a value of 1 GB."""

_IN_A_FEED = (copies.c.feed_id > literal_column("0")) & copies.c.group_id.is_(None)


class PackedFile(NamedTuple):
    """A dropped file, ready to be kept."""

    inbox: str
    source: str
    name: str
    content: bytes
    digest: str

    @classmethod
    def read(cls, inbox: str, source: str, name: str, path: Path) -> PackedFile:
        with path.open("rb") as file, io.BytesIO() as compressed:
            zstandard.ZstdCompressor(level=1, write_checksum=True).copy_stream(file, compressed)
            content = compressed.getvalue()
        digest = hashlib.sha256(repr((inbox, source, name)).encode() + content).hexdigest()
        return cls(inbox, source, name, content, digest)


class KeptFile(NamedTuple):
    id: int
    inbox: str
    source: str
    name: str
    stamps: Mapping[str, str | None]


def keep_file(connection: Connection, file: PackedFile) -> int:
    """Returns the id of its feed, or NOT_KEPT if it is too large."""
    if len(file.content) > _MOST_BYTES:
        return NOT_KEPT
    known: int | None = connection.scalar(select(feeds.c.id).where(feeds.c.digest == file.digest))
    return known or add(connection, feeds, **file._asdict(), stamps={})


def kept_files(connection: Connection, map_id: int) -> list[KeptFile]:
    """Those from which the map has open copies, oldest first."""
    is_used = exists().where(_IN_A_FEED, copies.c.feed_id == feeds.c.id, copies.c.map_id == map_id, in_state(*OPEN))
    query = select(*(feeds.c[name] for name in KeptFile._fields)).where(is_used).order_by(feeds.c.id)
    return list(map(KeptFile._make, connection.execute(query)))


def write_out(connection: Connection, feed_id: int, path: Path) -> bool:
    """Writes a kept file to `path`. False if it is no longer kept."""
    if (content := connection.scalar(select(feeds.c.content).where(feeds.c.id == feed_id))) is None:
        return False
    with path.open("wb") as file:
        zstandard.ZstdDecompressor().copy_stream(io.BytesIO(content), file)
    return True


def save_stamp(connection: Connection, feed_id: int, map_id: int, stamp: str | None) -> None:
    stamps = connection.scalar(select(feeds.c.stamps).where(feeds.c.id == feed_id))
    if stamps is not None:
        connection.execute(update(feeds).where(feeds.c.id == feed_id).values(stamps={**stamps, str(map_id): stamp}))


def delete_unneeded_files(connection: Connection) -> None:
    """A discarded document needs its file until it is purged, since it may be resumed."""
    unsent = (in_state(*OPEN, State.DISCARDED), copies.c.pack_id.is_not(None))
    connection.execute(delete(feeds).where(~exists().where(_IN_A_FEED, copies.c.feed_id == feeds.c.id, *unsent)))
