"""The final bytes of interchanges, and the compression that packs share."""

from __future__ import annotations

import threading
from concurrent.futures import Future, ThreadPoolExecutor

import zstandard
from sqlalchemy import Connection, select

from edibatch.core.problems import LedgerError, Problem
from edibatch.ledger.tables import contents


class _Codec(threading.local):
    """Making one costs more than a small pack does, and threads cannot share one."""

    def __init__(self) -> None:
        # With a checksum, so that damage on disk is found before it is sent.
        self.compressor = zstandard.ZstdCompressor(level=-1, write_checksum=True)
        self.decompressor = zstandard.ZstdDecompressor()


_WORTH_A_THREAD = 1 << 16
_codec = _Codec()
_background = ThreadPoolExecutor(1, "compress")


def compress(data: bytes) -> Future[bytes]:
    """Zstandard lets go of the interpreter, so this runs beside whatever the caller does next."""
    if len(data) >= _WORTH_A_THREAD:
        return _background.submit(_compress, data)
    done: Future[bytes] = Future()
    done.set_result(_compress(data))
    return done


def _compress(data: bytes) -> bytes:
    return _codec.compressor.compress(data)


def decompress(data: bytes) -> bytes:
    return _codec.decompressor.decompress(data)


def interchange_bytes(connection: Connection, interchange_id: int) -> bytes | None:
    """None once they are purged."""
    stored = connection.scalar(select(contents.c.content).where(contents.c.id == interchange_id))
    try:
        return None if stored is None else decompress(stored)
    except zstandard.ZstdError:
        remedy = "`edibatch verify` names it. Restore the ledger from a backup, or `resend --rebuild` its documents."
        raise LedgerError(Problem("content-lost", "the bytes of an interchange are damaged", remedy)) from None
