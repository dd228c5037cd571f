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
from edibatch.ledger import schema, tables
from edibatch.ledger.store import Store, open_store

version = Table("alembic_version", MetaData(), Column("version_num", String(32), primary_key=True))

_STANDING = "select moved_to, moved, version_num from identity, alembic_version"
_DAMAGE = ("SQLITE_CORRUPT", "SQLITE_NOTADB", "XX001", "XX002")


class Ledger:
    """Safe to share between threads."""

    def __init__(self, store: Store) -> None:
        self.store = store
        self._writing = threading.Lock()
        self._locking = threading.Lock()
        self._held: set[str] = set()

    @classmethod
    def open(cls, root: Path, location: str | None = None, id_file: str = "ledger.id") -> Ledger:
        """The workspace's ledger, created or migrated if need be, but never an empty one in place of a lost one."""
        ledger = cls(open_store(location, root))
        try:
            with ledger.explaining():
                ledger.match(root / id_file)
            with ledger.read() as connection:
                ledger.require_open(connection)
        except BaseException:
            ledger.close()
            raise
        return ledger

    @contextmanager
    def read(self) -> Iterator[Connection]:
        """One snapshot. It neither waits for a writer nor holds one up."""
        with self.explaining(), self.store.engine.connect() as connection:
            self.store.begin_read(connection)
            yield connection
            connection.commit()  # On a rollback psycopg forgets its prepared statements.

    @contextmanager
    def write(self) -> Iterator[Connection]:
        """The only writer until the block ends, and on disk by then. It does not nest."""
        with self.write_closed() as connection:
            self.require_open(connection)
            yield connection

    @contextmanager
    def write_closed(self) -> Iterator[Connection]:
        """As `write`, for creating, migrating and moving: the ledger need not be fit for use."""
        with self._writing, self.explaining(), self.store.engine.connect() as connection:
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

    def scrub(self) -> bool:
        """Clears what has been deleted out of the files. False if a reader kept it from finishing."""
        with self._writing, self.explaining():
            return self.store.scrub()

    def close(self) -> None:
        self.store.close()

    def recorded_id(self) -> str | None:
        """None where there is no ledger yet."""
        if not self.store.is_there():
            return None
        with self.read() as connection:
            if not {version.name, tables.identity.name} <= set(inspect(connection).get_table_names()):
                return None
            revision = connection.scalar(select(version.c.version_num))
        if revision != schema.REVISION:
            from edibatch.ledger.migrations import migrate

            with self.write_closed() as connection:
                migrate(connection)
        with self.read() as connection:
            return str(connection.execute(select(tables.identity.c.ledger)).scalar_one())

    @contextmanager
    def create(self) -> Iterator[Connection]:
        """The transaction that makes the tables, for the caller to fill.

        Making them directly spares a first run the import of Alembic. A test holds them equal to the migrations.
        """
        with self.explaining():
            self.store.create()
        with self.write_closed() as connection:
            if taken := {version.name, *schema.metadata.tables} & set(inspect(connection).get_table_names()):
                message = f"the database at {self.store.label} is not empty: it has a table named {min(taken)}"
                raise LedgerError(Problem("store-not-empty", message, "Give a ledger a database or schema of its own."))
            schema.metadata.create_all(connection, checkfirst=False)
            version.create(connection)
            connection.execute(insert(version).values(version_num=schema.REVISION))
            yield connection

    def require_open(self, connection: Connection) -> None:
        """Asked in every write, since a worker may have been running since before a move or an upgrade."""
        moved_to, moved, revision = connection.exec_driver_sql(_STANDING).one()
        if revision != schema.REVISION:
            raise schema.too_new(revision)
        if moved_to:
            message = f"the ledger at {self.store.label} is closed: it was moved to {moved_to}"
            remedy = "Set `store` to that database." if moved else "That was cut short. Run the same `move` again."
            raise LedgerError(Problem("ledger-moved", message, remedy))

    def _try_lock(self, name: str) -> bool:
        with self._locking, self.explaining():
            if name in self._held or not self.store.try_lock(name):
                return False
            self._held.add(name)
            return True

    def match(self, id_file: Path) -> None:
        """Refuses any ledger but the one that the file names. Without the file, it takes or makes one."""
        expected = read_id(id_file)
        found = self.recorded_id()
        if expected is None:
            others = [each.name for each in id_file.parent.glob("ledger*.id") if found and read_id(each) == found]
            if others := [name for name in others if name != id_file.name]:
                message = f"the ledger at {self.store.label} is the one that {others[0]} names"
                raise LedgerError(Problem("shared-environment", message, "Give each environment a `store` of its own."))
            write_id(id_file, found or self._create())
        elif found != expected:
            what = "another ledger is" if found else "there is no ledger"
            remedy = (
                "Correct `store`, or `edibatch restore` its backup. An empty ledger would send everything again "
                f"under used numbers; if that is what you want, delete {id_file.name}."
            )
            message = f"this workspace has a ledger, but {what} at {self.store.label}"
            raise LedgerError(Problem("ledger-missing", message, remedy, id_file.name))

    def _create(self) -> str:
        with self.lock("create", wait=True):
            if found := self.recorded_id():
                return found
            with self.create() as connection:
                connection.execute(insert(tables.identity).values(ledger=(new_id := str(uuid.uuid4()))))
            return new_id

    @contextmanager
    def explaining(self) -> Iterator[None]:
        driver_error = self.store.engine.dialect.loaded_dbapi.Error
        try:
            yield
        except (DBAPIError, driver_error, OSError) as error:
            # Only the first line: PostgreSQL's later ones quote the row.
            original = getattr(error, "orig", error)
            cause = str(original).partition("\n")[0]
            if getattr(original, "sqlite_errorname", getattr(original, "sqlstate", None)) in _DAMAGE:
                message = f"the ledger at {self.store.label} is damaged: {cause}"
                remedy = "Move it aside, and `edibatch restore` its backup."
                raise LedgerError(Problem("ledger-damaged", message, remedy)) from error
            remedy = "Nothing is lost. Put that right, and the next pass carries on."
            message = f"the ledger at {self.store.label} cannot be used: {cause}"
            raise LedgerError(Problem("ledger-unavailable", message, remedy)) from error


def read_id(path: Path) -> str | None:
    return path.read_text("utf-8-sig", "replace").strip() if path.exists() else None


def write_id(path: Path, ledger_id: str) -> None:
    staged = path.with_name(f".{path.name}.{uuid.uuid4().hex}")
    with staged.open("w", encoding="utf-8") as file:
        print(ledger_id, file=file, flush=True)
        os.fsync(file.fileno())
    staged.replace(path)
