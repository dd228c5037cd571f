"""The final bytes of interchanges, and the compression that packs share."""

from __future__ import annotations

import zstandard
from sqlalchemy import Connection, select

from edibatch.ledger.tables import contents


def compress(data: bytes) -> bytes:
    """With a checksum, so that damage on disk is found before it is sent."""
    return zstandard.ZstdCompressor(level=-1, write_checksum=True).compress(data)


def decompress(data: bytes) -> bytes:
    return zstandard.ZstdDecompressor().decompress(data)


def interchange_bytes(connection: Connection, interchange_id: int) -> bytes | None:
    """None once they are purged."""
    stored = connection.scalar(select(contents.c.content).where(contents.c.id == interchange_id))
    return None if stored is None else decompress(stored)
