"""The final bytes of interchanges, and the compression that packs share."""

from __future__ import annotations

import threading
from collections.abc import Sequence
from concurrent.futures import Future, ThreadPoolExecutor

import zstandard
from sqlalchemy import Connection, select

from edibatch.core.problems import LedgerError, Problem
from edibatch.ledger.tables import contents


class _Codec(threading.local):
    """Making one costs more than a small pack does, and threads cannot share one."""

    def __init__(self) -> None:
        # With a checksum, so that damage on disk is found before it is sent.
        self.compressor = zstandard.ZstdCompressor(level=1, write_checksum=True)
        self.decompressor = zstandard.ZstdDecompressor()


_codec = _Codec()


def compress(data: bytes) -> bytes:
    return _codec.compressor.compress(data)


class Compressor(ThreadPoolExecutor):
    """Compresses beside the work of a `with` block, on a thread that ends with it."""

    def __init__(self) -> None:
        super().__init__(1, "compress")

    def start(self, parts: Sequence[bytes]) -> Future[list[bytes]]:
        return self.submit(list, map(compress, parts))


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
