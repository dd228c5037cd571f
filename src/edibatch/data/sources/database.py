"""Queries on a database, streamed from one snapshot."""

from __future__ import annotations

import re
import sqlite3
from collections.abc import Iterator, Sequence
from contextlib import ExitStack, contextmanager
from datetime import timedelta
from pathlib import Path
from typing import Any
from urllib.parse import quote, quote_plus, unquote

from sqlalchemy import URL, Connection, CursorResult, Engine, NullPool, create_engine, event, make_url
from sqlalchemy.exc import ArgumentError, SQLAlchemyError

from edibatch.data.sources.protocol import SAMPLE_ROWS, Request, Rows
from edibatch.data.sources.temp_csv import BATCH_ROWS, Batch, to_temp_csv
from edibatch.data.sources.time_limit import TimeLimit

_DRIVERS = {
    **dict.fromkeys(["postgres", "postgresql"], "postgresql+psycopg"),
    # SQLAlchemy's mysql dialect finds out which of the two it has reached. Its mariadb dialect refuses MySQL.
    **dict.fromkeys(["mysql", "mariadb", "mariadb+pymysql"], "mysql+pymysql"),
}
_EXTRAS = {"psycopg": "edibatch[postgresql]", "pymysql": "edibatch[mysql]", "pyodbc": "edibatch[sqlserver]"}
_SNAPSHOT_LEVELS = {
    "postgresql": "REPEATABLE READ",
    "mysql": "REPEATABLE READ",
    "mariadb": "REPEATABLE READ",
    "mssql": "SNAPSHOT",
}
_SNAPSHOTS_NOT_ALLOWED = "3952"
"""SQL Server's error number."""


def statement(query: str) -> str:
    """The query, fit to stand within parentheses."""
    return re.sub(r";\s*(--[^\n']*)?\s*$", "", query.strip()) + "\n"


def isolation_level(dialect: str, isolation: str) -> str:
    return _SNAPSHOT_LEVELS.get(dialect, "SERIALIZABLE") if isolation == "snapshot" else "SERIALIZABLE"


class Snapshot:
    """One database as it was at one moment. Nothing is ever committed."""

    def __init__(self, connection: Connection, limit: TimeLimit) -> None:
        self._connection = connection
        self._limit = limit
        self.dialect = connection.dialect.name
        url = connection.engine.url
        self.identity = f"{url.host}:{url.port}/{url.database}"
        """Which database this is. A new password does not change it."""

    def quote(self, name: str) -> str:
        return self._connection.dialect.identifier_preparer.quote(name)

    def first_row(self, query: str, request: Request) -> Sequence[Any]:
        with self._explained(request), self._execute(query) as result:
            return result.one()

    def header(self, query: str, request: Request) -> list[str]:
        with self._explained(request), self._execute(f"SELECT * FROM ({query}) q WHERE 1 = 0") as result:
            return list(result.keys())

    def read(self, query: str, request: Request) -> Rows:
        with self._explained(request):
            if self._connection.dialect.driver == "psycopg":
                from edibatch.data.sources.postgresql import copy_out

                return copy_out(self._connection.connection.driver_connection, query, request)
            with self._execute(query) as result:
                header = list(result.keys())
                indexes = request.select(header)
                batches = self._batches(result, indexes, request)
                return to_temp_csv(request, header, [header[index] for index in indexes], batches)

    def _batches(self, result: CursorResult[Any], indexes: Sequence[int], request: Request) -> Iterator[Batch]:
        first = 1
        for rows in result.partitions(SAMPLE_ROWS if request.sample else BATCH_ROWS):
            if self._limit.has_passed:
                raise self._limit.error(request)
            numbers: Sequence[int | None] = range(first, first := first + len(rows))
            if request.requested.blocks:
                blanks = [all(value in (None, "") for value in row) for row in rows]
                numbers = [None if blank else number for number, blank in zip(numbers, blanks, strict=True)]
            columns = list(zip(*rows, strict=True))
            yield numbers, [without_padding(columns[i]) if self.dialect == "mssql" else columns[i] for i in indexes]

    def _execute(self, query: str) -> CursorResult[Any]:
        # Sent as written, so that a % or :name in the user's SQL is not taken for a parameter.
        return self._connection.exec_driver_sql(
            query, execution_options={"no_parameters": True, "stream_results": True}
        )

    @contextmanager
    def _explained(self, request: Request) -> Iterator[None]:
        try:
            yield
        except (SQLAlchemyError, self._connection.dialect.loaded_dbapi.Error, UnicodeError) as error:
            if timed_out := self._limit.explain(error, request):
                raise timed_out from None
            reason, remedy = (
                driver_reason(error, self._connection.engine.url),
                "Correct the source's `query`, or run again.",
            )
            if self.dialect == "mssql" and _SNAPSHOTS_NOT_ALLOWED in reason:
                remedy = "Turn on the database's ALLOW_SNAPSHOT_ISOLATION, or set `isolation: serializable`."
            raise request.error("query-failed", f"the query failed: {reason}", remedy) from None


def without_padding(values: Sequence[Any]) -> list[Any]:
    """SQL Server pads CHAR columns and ignores trailing spaces when it compares. ODBC does not say which are CHAR."""
    return [value.rstrip(" ") if isinstance(value, str) else value for value in values]


@contextmanager
def snapshot(root: Path, request: Request, isolation: str, timeout: timedelta) -> Iterator[Snapshot]:
    url, limit = _url(request), TimeLimit(timeout)
    with ExitStack() as stack:
        try:
            engine = _engine(url, root, request, isolation, limit)
            watching = stack.enter_context(ExitStack())
            # Before SQLAlchemy's own first queries, and until after its last.
            event.listen(engine, "connect", lambda raw, _: limit.watch(engine.driver, raw, watching), insert=True)
            connection = engine.connect()
            stack.callback(_close, connection)
            for command in (*_opening(engine.dialect.name, request), *limit.commands(engine.dialect.name)):
                connection.exec_driver_sql(command)
        except ImportError as error:
            remedy = f'Install it: pip install "{_EXTRAS.get(error.name or "", error.name)}"'
            message = f"the driver for {url.get_backend_name()} cannot be loaded: {error}"
            raise request.error("missing-driver", message, remedy) from None
        except (ArgumentError, TypeError, ValueError) as error:
            raise request.error(
                "bad-database-url", driver_reason(error, url), "Correct the source's `database`."
            ) from None
        except SQLAlchemyError as error:
            message = f"cannot connect to the database: {driver_reason(error, url)}"
            remedy = "Check that it is up and that `database` is right, then run again."
            raise request.error("database-unreachable", message, remedy) from None
        yield Snapshot(connection, limit)


def _close(connection: Connection) -> None:
    """Closing ends the transaction. Asking for a rollback first would fail on a connection that was broken off."""
    connection.invalidate()
    connection.close()


def parse_url(text: str) -> URL | None:
    """With the driver that edibatch uses for that kind of database. None if it is no URL."""
    try:
        url = make_url(text)
    except (ArgumentError, ValueError):
        return None
    # An unescaped @ leaves the rest of the password in the host's name, which drivers repeat.
    if re.search(r"://[^:/]*:[^@]*@.*@", text):
        return None
    return url.set(drivername=_DRIVERS.get(url.drivername, url.drivername))


def _url(request: Request) -> URL:
    if (url := parse_url(request.settings.database or "")) is None:
        remedy = "Write it as postgresql://user:password@host/name, with any @ in the password as %40."
        raise request.error("bad-database-url", "`database` is not a URL", remedy)
    return url


def _engine(url: URL, root: Path, request: Request, isolation: str, limit: TimeLimit) -> Engine:
    if url.get_backend_name() == "sqlite":
        path = (root / (url.database or "")).absolute()
        if not path.is_file():
            raise request.error("missing-file", f"there is no SQLite file {url.database or ''}", "Correct `database`.")
        uri = path.as_uri().replace("file://", "file:////", 1) if path.drive.startswith("\\") else path.as_uri()
        return create_engine(
            url,
            creator=lambda: sqlite3.connect(f"{uri}?mode=ro", limit.lock_seconds, uri=True, isolation_level=None),
            poolclass=NullPool,
        )
    timeouts = limit.connect_arguments(url.get_driver_name())
    return create_engine(
        url,
        poolclass=NullPool,
        isolation_level=isolation_level(url.get_backend_name(), isolation),
        connect_args={name: seconds for name, seconds in timeouts.items() if name not in url.query},
    )


def _opening(dialect: str, request: Request) -> list[str]:
    if dialect == "sqlite":
        return ["BEGIN"]
    if dialect == "postgresql":
        settings = {
            "TimeZone": request.timezone,
            "DateStyle": "ISO",
            "extra_float_digits": "1",
            "client_encoding": "UTF8",
        }
        return ["SET TRANSACTION READ ONLY", *(f"SET LOCAL {name} = '{value}'" for name, value in settings.items())]
    if dialect in ("mysql", "mariadb"):
        # The driver reads a result to its end even when it is closed early.
        limit = [f"SET sql_select_limit = {SAMPLE_ROWS}"] if request.sample else []
        return [*limit, "START TRANSACTION WITH CONSISTENT SNAPSHOT, READ ONLY"]
    return []


def driver_reason(error: Exception, url: URL) -> str:
    """The driver's first line, without any secret of the URL."""
    text = str(getattr(error, "orig", None) or error).strip().partition("\n")[0]
    secrets = [url.password or ""]
    for name, values in url.normalized_query.items():
        for value in values:
            secrets += [value] if re.search("pass|pwd|secret|token|key", name, re.IGNORECASE) else []
            secrets += re.findall(r"(?i)(?:pwd|password)=\{?([^;}]+)", unquote(value))
    for secret in filter(None, secrets):
        for spelled in {secret, quote(secret, safe=""), quote_plus(secret)}:
            text = text.replace(spelled, "***")
    return text
