"""The final bytes of interchanges, and the compression that packs share."""

from __future__ import annotations

from concurrent.futures import Future, ThreadPoolExecutor

import zstandard
from sqlalchemy import Connection, select

from edibatch.ledger.tables import contents

_WORTH_A_THREAD = 1 << 16
_background = ThreadPoolExecutor(1, "compress")


def compress(data: bytes) -> Future[bytes]:
    """Zstandard lets go of the interpreter, so this runs beside whatever the caller does next."""
    if len(data) >= _WORTH_A_THREAD:
        return _background.submit(_compress, data)
    done: Future[bytes] = Future()
    done.set_result(_compress(data))
    return done


def _compress(data: bytes) -> bytes:
    """With a checksum, so that damage on disk is found before it is sent."""
    return zstandard.ZstdCompressor(level=-1, write_checksum=True).compress(data)


def decompress(data: bytes) -> bytes:
    return zstandard.ZstdDecompressor().decompress(data)


def interchange_bytes(connection: Connection, interchange_id: int) -> bytes | None:
    """None once they are purged."""
    stored = connection.scalar(select(contents.c.content).where(contents.c.id == interchange_id))
    return None if stored is None else decompress(stored)
