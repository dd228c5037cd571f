"""The files that an inbox has read and that are still on their server."""

from __future__ import annotations

from collections.abc import Collection
from dataclasses import dataclass
from pathlib import Path

from sqlalchemy import delete, select

from edibatch.ledger.ledger import Ledger
from edibatch.ledger.sql import among, find_or_add
from edibatch.ledger.transport_tables import read_files


@dataclass(frozen=True, slots=True)
class ReadFiles:
    """An inbox's InboxMemory."""

    ledger: Ledger
    folder: Path

    def recall(self, keys: Collection[str]) -> set[str]:
        with self.ledger.read() as connection:
            return set(connection.scalars(select(read_files.c.key).where(among(read_files.c.key, keys))))

    def remember(self, key: str) -> None:
        with self.ledger.write() as connection:
            find_or_add(connection, read_files, key=key)

    def forget(self, key: str) -> None:
        with self.ledger.write() as connection:
            connection.execute(delete(read_files).where(read_files.c.key == key))
