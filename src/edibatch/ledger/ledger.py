"""Opening a ledger, and its transactions and locks.

One transaction writes at a time, on PostgreSQL as on SQLite. So whatever a write transaction reads stays true until it
commits, and no other rule about concurrency is needed to keep order, limits and counters.
"""

from __future__ import annotations

import os
import threading
import time
import uuid
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path

from sqlalchemy import Column, Connection, MetaData, String, Table, insert, inspect, select
from sqlalchemy.exc import DBAPIError

from edibatch.core.problems import LedgerError, Problem
from edibatch.ledger import tables
from edibatch.ledger.store import Store, open_store

ID_FILE = "ledger.id"

version = Table("alembic_version", MetaData(), Column("version_num", String(32), primary_key=True))


class Ledger:
    """Safe to share between threads."""

    def __init__(self, store: Store) -> None:
        self.store = store
        self._writing = threading.Lock()
        self._locking = threading.Lock()
        self._held: set[str] = set()

    @classmethod
    def open(cls, root: Path, location: str | None = None) -> Ledger:
        """The workspace's ledger, created or migrated if need be, but never an empty one in place of a lost one."""
        ledger = cls(open_store(location, root))
        try:
            with ledger._explaining():
                ledger._match(root / ID_FILE)
        except BaseException:
            ledger.close()
            raise
        return ledger

    @contextmanager
    def read(self) -> Iterator[Connection]:
        """One snapshot. It neither waits for a writer nor holds one up."""
        with self._explaining(), self.store.engine.connect() as connection:
            self.store.begin_read(connection)
            yield connection

    @contextmanager
    def write(self) -> Iterator[Connection]:
        """The only writer until the block ends, and on disk by then. It does not nest."""
        with self._writing, self._explaining(), self.store.engine.connect() as connection:
            self.store.begin_write(connection)
            yield connection
            connection.commit()

    @contextmanager
    def lock(self, name: str, *, wait: bool) -> Iterator[bool]:
        """Keeps other workers and threads off a piece of work, and says whether it was had.

        A lock saves effort; it is not what makes work safe. A worker that stalls loses its locks without knowing, so
        each write under one must check in its own transaction that the work is still this worker's.
        """
        while not (had := self._try_lock(name)) and wait:
            time.sleep(0.02)
        try:
            yield had
        finally:
            if had:
                with self._locking:
                    self._held.remove(name)
                    self.store.unlock(name)

    def close(self) -> None:
        self.store.close()

    def recorded_id(self) -> str | None:
        """None where there is no ledger yet."""
        if not self.store.is_there():
            return None
        with self.read() as connection:
            if not inspect(connection).has_table(version.name):
                return None
            revision = connection.scalar(select(version.c.version_num))
        if revision != tables.REVISION:
            from edibatch.ledger.migrations import migrate

            with self.write() as connection:
                migrate(connection)
        with self.read() as connection:
            return str(connection.execute(select(tables.identity)).scalar_one())

    def create_tables(self, connection: Connection) -> None:
        """Made directly, which spares a first run the import of Alembic. A test holds it equal to the migrations."""
        tables.metadata.create_all(connection, checkfirst=False)
        version.create(connection)
        connection.execute(insert(version).values(version_num=tables.REVISION))

    def _try_lock(self, name: str) -> bool:
        with self._locking, self._explaining():
            if name in self._held or not self.store.try_lock(name):
                return False
            self._held.add(name)
            return True

    def _match(self, id_file: Path) -> None:
        expected = id_file.read_text(encoding="utf-8-sig").strip() if id_file.exists() else None
        found = self.recorded_id()
        if expected is None:
            _write_id(id_file, found or self._create())
        elif found != expected:
            what = "another ledger is" if found else "there is no ledger"
            remedy = (
                "Correct `store`, or restore the ledger from its backup. An empty ledger would send everything again "
                f"under used numbers; if that is what you want, delete {ID_FILE}."
            )
            message = f"this workspace has a ledger, but {what} at {self.store.label}"
            raise LedgerError(Problem("ledger-missing", message, remedy, ID_FILE))

    def _create(self) -> str:
        with self.lock("create", wait=True):
            if found := self.recorded_id():
                return found
            self.store.create()
            with self.write() as connection:
                self.create_tables(connection)
                connection.execute(insert(tables.identity).values(ledger=(new_id := str(uuid.uuid4()))))
            return new_id

    @contextmanager
    def _explaining(self) -> Iterator[None]:
        driver_error = self.store.engine.dialect.loaded_dbapi.Error
        try:
            yield
        except (DBAPIError, driver_error, OSError) as error:
            # Only the first line: PostgreSQL's later ones quote the row.
            cause = str(getattr(error, "orig", error)).partition("\n")[0]
            remedy = "Nothing is lost. Put that right, and the next pass carries on."
            message = f"the ledger at {self.store.label} cannot be used: {cause}"
            raise LedgerError(Problem("ledger-unavailable", message, remedy)) from error


def _write_id(path: Path, ledger_id: str) -> None:
    staged = path.with_name(f".{path.name}.{uuid.uuid4().hex}")
    with staged.open("w", encoding="utf-8") as file:
        print(ledger_id, file=file, flush=True)
        os.fsync(file.fileno())
    staged.replace(path)
