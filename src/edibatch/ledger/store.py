"""The two databases that can hold a ledger: how to connect, how to be the only writer, and how to hold a lock."""

from __future__ import annotations

import hashlib
import sqlite3
import threading
from contextlib import suppress
from pathlib import Path
from typing import Any, Protocol

from sqlalchemy import URL, Connection, Engine, create_engine, event, func, make_url, select
from sqlalchemy.exc import ArgumentError, SQLAlchemyError

from edibatch.core.problems import ConfigError, Problem

FOLDER = ".edibatch"
STALL_SECONDS = 60
"""PostgreSQL drops a worker that is silent this long while it holds a lock. `?stall=` in the URL changes it."""
_BUSY_SECONDS = 300


class Store(Protocol):
    engine: Engine
    label: str
    """Where it is, without any password."""

    def is_there(self) -> bool:
        """False where connecting would create it."""

    def create(self) -> None: ...

    def begin_read(self, connection: Connection) -> None:
        """Starts a transaction that sees one snapshot."""

    def begin_write(self, connection: Connection) -> None:
        """Starts a transaction, once no other is writing."""

    def try_lock(self, name: str) -> bool:
        """A lock that is lost with the process. The caller keeps its own threads apart."""

    def unlock(self, name: str) -> None: ...

    def close(self) -> None: ...


def open_store(location: str | None, root: Path) -> Store:
    if not location:
        return SqliteStore(root / FOLDER / "ledger.db")
    with suppress(ArgumentError, ValueError):
        url = make_url(location)
        if url.get_backend_name() == "sqlite" and url.database not in (None, "", ":memory:"):
            return SqliteStore(root / str(url.database))
        if url.get_backend_name() in ("postgresql", "postgres"):
            return PostgresStore(url)
    remedy = "Write postgresql://user@host/database or sqlite:///file, or leave `store` out."
    raise ConfigError(Problem("bad-store", "the store is not a ledger's URL", remedy, "edibatch.yaml"))


class SqliteStore:
    def __init__(self, path: Path) -> None:
        self.path = path
        self.label = str(path)
        self.engine = create_engine(
            URL.create("sqlite", database=str(path)),
            connect_args={"timeout": _BUSY_SECONDS, "isolation_level": None},
            hide_parameters=True,
            max_overflow=-1,
        )
        event.listen(self.engine, "connect", self._configure)
        self._locks: dict[str, sqlite3.Connection] = {}

    @staticmethod
    def _configure(connection: sqlite3.Connection, _: Any) -> None:
        connection.executescript("pragma synchronous = full; pragma cache_size = -32000; pragma fullfsync = on")

    def is_there(self) -> bool:
        return self.path.exists()

    def create(self) -> None:
        self.path.parent.mkdir(mode=0o700, parents=True, exist_ok=True)
        # SQLite gives its journal and shared-memory files the mode of this one.
        self.path.touch(mode=0o600)
        with self.engine.connect() as connection:
            connection.exec_driver_sql("pragma page_size = 16384")
            connection.exec_driver_sql("pragma journal_mode = wal")

    def begin_read(self, connection: Connection) -> None:
        connection.exec_driver_sql("begin")

    def begin_write(self, connection: Connection) -> None:
        connection.exec_driver_sql("begin immediate")

    def try_lock(self, name: str) -> bool:
        """An empty database for each name borrows SQLite's file locking, which works on every system."""
        path = self.path.with_name(f"{self.path.name}-locks") / _digest(name).hex()
        path.parent.mkdir(mode=0o700, parents=True, exist_ok=True)
        if not path.exists():  # Closing any descriptor of a file would drop this process's lock on it.
            path.touch(mode=0o600)
        lock = sqlite3.connect(path, timeout=0, isolation_level=None, check_same_thread=False)
        try:
            lock.executescript("pragma journal_mode = off; begin exclusive")
        except sqlite3.OperationalError as error:
            lock.close()
            if error.sqlite_errorcode == sqlite3.SQLITE_BUSY:
                return False
            raise
        self._locks[name] = lock
        return True

    def unlock(self, name: str) -> None:
        self._locks.pop(name).close()

    def close(self) -> None:
        self.engine.dispose()


class PostgresStore:
    def __init__(self, url: URL) -> None:
        self._stall = float(str(url.query.get("stall", STALL_SECONDS)))
        url = url.difference_update_query(["stall"]).set(drivername="postgresql+psycopg")
        self.label = URL.create("postgresql", url.username, None, url.host, url.port, url.database).render_as_string()
        try:
            self.engine = create_engine(
                url, connect_args={"connect_timeout": 10}, hide_parameters=True, pool_pre_ping=True, max_overflow=-1
            )
        except ImportError:
            remedy = 'Install it with: pip install ".[postgresql]"'
            raise ConfigError(Problem("missing-extra", "a PostgreSQL ledger needs psycopg", remedy)) from None
        self._guard = threading.Lock()
        self._holder: Connection | None = None
        self._closed = threading.Event()

    def is_there(self) -> bool:
        return True

    def create(self) -> None:
        """The database is the administrator's to create."""

    def begin_read(self, connection: Connection) -> None:
        connection.exec_driver_sql("set transaction isolation level repeatable read")

    def begin_write(self, connection: Connection) -> None:
        connection.exec_driver_sql("set transaction isolation level read committed")
        connection.execute(
            select(
                func.set_config("idle_in_transaction_session_timeout", f"{self._stall}s", True),
                func.set_config("synchronous_commit", "on", True),
                func.pg_advisory_xact_lock(_number("write")),
            )
        )

    def try_lock(self, name: str) -> bool:
        with self._guard:
            if self._holder is not None and self._ask(select(1)) is None:
                self._holder = None
            if self._holder is None:
                self._holder = self._connect_holder()
            return bool(self._holder.scalar(select(func.pg_try_advisory_lock(_number(name)))))

    def unlock(self, name: str) -> None:
        with self._guard:
            self._ask(select(func.pg_advisory_unlock(_number(name))))

    def close(self) -> None:
        self._closed.set()
        with self._guard:
            if self._holder is not None:
                self._holder.invalidate()
                self._holder = None
        self.engine.dispose()

    def _connect_holder(self) -> Connection:
        holder = self.engine.connect().execution_options(isolation_level="AUTOCOMMIT")
        holder.execute(select(func.set_config("idle_session_timeout", f"{self._stall}s", False)))
        threading.Thread(target=self._keep_alive, args=(holder,), daemon=True).start()
        return holder

    def _keep_alive(self, holder: Connection) -> None:
        while not self._closed.wait(self._stall / 4):
            with self._guard:
                if holder is not self._holder or self._ask(select(1)) is None:
                    return

    def _ask(self, query: Any) -> Any:
        """None if the connection is gone, and with it every lock. What its locks guarded is fenced in the ledger."""
        if self._holder is None:
            return None
        try:
            return self._holder.scalar(query)
        except SQLAlchemyError:
            self._holder.invalidate()
            self._holder = None
            return None


def _digest(name: str) -> bytes:
    return hashlib.blake2b(f"edibatch {name}".encode(), digest_size=8).digest()


def _number(name: str) -> int:
    return int.from_bytes(_digest(name), signed=True)
