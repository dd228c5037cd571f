"""The two databases that can hold a ledger: how to connect, how to be the only writer, and how to hold a lock."""

from __future__ import annotations

import hashlib
import sqlite3
import threading
from collections.abc import Sequence
from contextlib import suppress
from functools import cached_property
from pathlib import Path
from typing import Any, Protocol

from sqlalchemy import URL, Connection, Engine, create_engine, event, func, make_url, select, text
from sqlalchemy.exc import ArgumentError, DBAPIError, SQLAlchemyError

from edibatch.core.problems import ConfigError, LedgerError, Problem

FOLDER = ".edibatch"
STALL_SECONDS = 60
"""PostgreSQL drops a worker that is silent this long while it holds a lock. `?stall=` in the URL changes it."""
_BUSY_SECONDS = 300
_CHECKPOINT_SECONDS = 10

# Unless the URL says otherwise, a server that has dropped off the network is given up within a minute.
_NETWORK = {"connect_timeout": "10", "keepalives_idle": "30", "keepalives_interval": "10", "keepalives_count": "3"}
# Every query of a pass has an index, and tables grow a thousandfold within one, long before they have statistics.
_SESSION = """
    set enable_seqscan = off; set enable_bitmapscan = off; set jit = off; set statement_timeout = 0;
    select set_config('synchronous_commit', 'on', false) where current_setting('synchronous_commit') = 'off'
"""
_LOCK_NOT_AVAILABLE = "55P03"
_DROP_STALLED_WRITER = text("""
    select pg_terminate_backend(pid) from pg_locks join pg_stat_activity using (pid)
    where locktype = 'advisory' and granted and objsubid = 1 and (classid::bigint << 32 | objid::bigint) = :lock
    and datname = current_database() and wait_event_type = 'Client'
    and state_change < clock_timestamp() - make_interval(secs => :stall)
""")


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

    def inspect(self, connection: Connection) -> Sequence[str]:
        """Readies a transaction for reading whole tables, and says what the database finds wrong with its own files."""

    def scrub(self) -> bool:
        """Clears what has been deleted out of the files. False if a reader kept it from finishing."""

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
        connection.exec_driver_sql("pragma temp_store = file")  # A report may sort a whole table.
        connection.exec_driver_sql("begin")

    def begin_write(self, connection: Connection) -> None:
        connection.exec_driver_sql("pragma temp_store = memory")  # A full temporary folder must stop no write.
        connection.exec_driver_sql("begin immediate")

    def try_lock(self, name: str) -> bool:
        """An empty database for each name borrows SQLite's file locking, which works on every system."""
        path = self.path.with_name(f"{self.path.name}-locks") / _digest(name).hex()
        for folder in (self.path.parent, path.parent):  # Only the last folder of a path gets the mode.
            folder.mkdir(mode=0o700, parents=True, exist_ok=True)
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

    def inspect(self, connection: Connection) -> Sequence[str]:
        return [line for line in connection.exec_driver_sql("pragma integrity_check(10)").scalars() if line != "ok"]

    def scrub(self) -> bool:
        """Only a vacuum will do: `secure_delete` misses the copies of a row that splitting a page leaves behind."""
        with self.engine.connect() as connection:
            connection.exec_driver_sql("pragma temp_store = file")
            connection.exec_driver_sql("vacuum")
        return self.checkpoint()

    def checkpoint(self) -> bool:
        """Empties the write-ahead log into the file. False if a reader still needs it."""
        with self.engine.connect() as connection:
            connection.detach()
            connection.exec_driver_sql(f"pragma busy_timeout = {_CHECKPOINT_SECONDS * 1000:.0f}")
            return not connection.exec_driver_sql("pragma wal_checkpoint(truncate)").one().busy

    def close(self) -> None:
        self.engine.dispose()


class PostgresStore:
    def __init__(self, url: URL) -> None:
        self._stall = float(str(url.query.get("stall", STALL_SECONDS)))
        if not 0.1 <= self._stall <= 86_400:
            raise ValueError("stall")
        url = url.difference_update_query(["stall"]).set(drivername="postgresql+psycopg")
        self.label = URL.create("postgresql", url.username, None, url.host, url.port, url.database).render_as_string()
        try:
            self.engine = create_engine(
                url.set(query={**_NETWORK, "application_name": "edibatch", **url.query, "client_encoding": "utf8"}),
                isolation_level="REPEATABLE READ",
                hide_parameters=True,
                pool_pre_ping=True,
                max_overflow=-1,
            )
        except ImportError:
            remedy = 'Install it with: pip install "edibatch[postgresql]"'
            raise ConfigError(Problem("missing-extra", "a PostgreSQL ledger needs psycopg", remedy)) from None
        event.listen(self.engine, "connect", self._configure)
        self._guard = threading.Lock()
        self._holder: Connection | None = None
        self._closed = threading.Event()

    @staticmethod
    def _configure(connection: Any, _: Any) -> None:
        connection.execute(_SESSION)
        connection.commit()

    def is_there(self) -> bool:
        return True

    def create(self) -> None:
        """The database is the administrator's to create."""
        with self.engine.connect() as connection:
            encoding = connection.exec_driver_sql("show server_encoding").scalar()
        if encoding != "UTF8":
            message = f"the database at {self.label} is in {encoding}, which cannot hold every document"
            raise LedgerError(Problem("bad-store", message, "Make one with: createdb -E UTF8 -T template0 NAME"))

    def begin_read(self, connection: Connection) -> None:
        """The engine's isolation level does it."""

    def begin_write(self, connection: Connection) -> None:
        """The server drops a writer that stalls between statements. One that stalls within a COPY is dropped here."""
        lock = self._number("write")
        while True:
            try:
                connection.exec_driver_sql(
                    "set transaction isolation level read committed;"  # A snapshot would be from before the wait.
                    f"set local idle_in_transaction_session_timeout = '{self._stall}s';"
                    f"set local lock_timeout = '{self._stall / 10}s';"
                    f"select pg_advisory_xact_lock({lock}); set local lock_timeout = 0"
                )
                return
            except DBAPIError as error:
                if getattr(error.orig, "sqlstate", None) != _LOCK_NOT_AVAILABLE:
                    raise
            connection.rollback()
            connection.execute(_DROP_STALLED_WRITER, {"lock": lock, "stall": self._stall})
            connection.rollback()

    def try_lock(self, name: str) -> bool:
        with self._guard:
            query = f"select pg_try_advisory_lock({self._number(name)})"
            if (had := self._ask(query)) is None:
                self._holder = self._connect_holder()
                had = self._holder.exec_driver_sql(query).scalar()
            return bool(had)

    def unlock(self, name: str) -> None:
        with self._guard:
            self._ask(f"select pg_advisory_unlock({self._number(name)})")

    def inspect(self, connection: Connection) -> Sequence[str]:
        connection.exec_driver_sql("set local enable_seqscan = on")
        return []

    def scrub(self) -> bool:
        """It frees the space for reuse. The server's own log and backups are the administrator's."""
        with self.engine.connect().execution_options(isolation_level="AUTOCOMMIT") as connection:
            connection.exec_driver_sql("vacuum (analyze) contents, packs, copies, requests, acknowledgments")
        return True

    def close(self) -> None:
        self._closed.set()
        with self._guard:
            if self._holder is not None:
                self._holder.invalidate()
                self._holder = None
        self.engine.dispose()

    @cached_property
    def _schema(self) -> str:
        with self.engine.connect() as connection:
            return str(connection.scalar(select(func.current_schema())))

    def _number(self, name: str) -> int:
        """Advisory locks belong to a database, and each of its schemas may hold a ledger."""
        return int.from_bytes(_digest(f"{self._schema} {name}"), signed=True)

    def _connect_holder(self) -> Connection:
        holder = self.engine.connect().execution_options(isolation_level="AUTOCOMMIT")
        holder.execute(select(func.set_config("idle_session_timeout", f"{self._stall}s", False)))
        threading.Thread(target=self._keep_alive, args=(holder,), daemon=True).start()
        return holder

    def _keep_alive(self, holder: Connection) -> None:
        while not self._closed.wait(self._stall / 4):
            with self._guard:
                if holder is not self._holder or self._ask("select 1") is None:
                    return

    def _ask(self, query: str) -> Any:
        """None if the connection is gone, and with it every lock. Each write under one checks its version."""
        if self._holder is None:
            return None
        try:
            return self._holder.exec_driver_sql(query).scalar()
        except SQLAlchemyError:
            self._holder.invalidate()
            self._holder = None
            return None


def _digest(name: str) -> bytes:
    return hashlib.blake2b(f"edibatch {name}".encode(), digest_size=8).digest()
