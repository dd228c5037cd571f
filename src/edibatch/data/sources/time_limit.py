"""Ends a source's queries when a table stays locked, or the database takes too long."""

from __future__ import annotations

import math
import socket
import sqlite3
import threading
import time
from collections.abc import Callable
from contextlib import ExitStack, suppress
from datetime import timedelta
from typing import Any

from edibatch.core.problems import InputError
from edibatch.data.sources.protocol import Request

_CONNECT_SECONDS = 15
_LOCK_SECONDS = 30
_LOCKED_IN_POSTGRESQL = "55P03"
_LOCKED_IN_MYSQL = 1205
_LOCKED_IN_SQL_SERVER = "(1222)"


class TimeLimit:
    """The time that one map's queries on one database may take. It starts when this is made."""

    def __init__(self, timeout: timedelta) -> None:
        self._seconds = math.ceil(timeout.total_seconds())
        self._end = time.monotonic() + timeout.total_seconds()
        self.lock_seconds = min(self._seconds, _LOCK_SECONDS)

    @property
    def has_passed(self) -> bool:
        return time.monotonic() >= self._end

    def connect_arguments(self, driver: str) -> dict[str, int]:
        connecting = min(self._seconds, _CONNECT_SECONDS)
        if driver == "pymysql":
            return {"connect_timeout": connecting, "read_timeout": self._seconds, "write_timeout": self._seconds}
        if driver in ("psycopg", "psycopg2"):
            return {"connect_timeout": connecting}
        return {"timeout": connecting} if driver == "pyodbc" else {}

    def commands(self, dialect: str) -> list[str]:
        """What has the server itself give up, so that no query of ours stays in its queue for a lock."""
        if dialect == "postgresql":
            limits = {"lock_timeout": self.lock_seconds, "statement_timeout": self._seconds}
            return [f"SET LOCAL {name} = '{min(seconds * 1000, 2**31 - 1)}ms'" for name, seconds in limits.items()]
        if dialect in ("mysql", "mariadb"):
            return [f"SET lock_wait_timeout = {self.lock_seconds}, innodb_lock_wait_timeout = {self.lock_seconds}"]
        return [f"SET LOCK_TIMEOUT {self.lock_seconds * 1000}"] if dialect == "mssql" else []

    def watch(self, driver: str, connection: Any, stack: ExitStack) -> None:
        """Until `stack` is closed, breaks off whatever the driver's connection is waiting for when the time is up."""
        if driver == "pyodbc":
            connection.timeout = self._seconds
        elif driver == "pysqlite":
            self._at_the_end(connection.interrupt, stack)
        elif driver in ("psycopg", "psycopg2"):
            own = stack.enter_context(socket.socket(fileno=socket.dup(connection.fileno())))
            self._at_the_end(lambda: own.shutdown(socket.SHUT_RDWR), stack)

    def _at_the_end(self, action: Callable[[], None], stack: ExitStack) -> None:
        def act() -> None:
            with suppress(OSError, sqlite3.Error):  # The connection has just been closed.
                action()

        timer = threading.Timer(self._end - time.monotonic(), act)
        timer.daemon = True
        timer.start()
        stack.callback(timer.cancel)

    def explain(self, error: Exception, request: Request) -> InputError | None:
        """The problem to report, if a driver's error is one of these limits."""
        if _is_lock_timeout(getattr(error, "orig", None) or error):
            message = f"a table stayed locked for {self.lock_seconds} s"
            return request.error(
                "source-timeout", message, "End the transaction that holds the lock, or run again later."
            )
        return self.error(request) if self.has_passed else None

    def error(self, request: Request) -> InputError:
        remedy = "Check the database and the network. If the query needs longer, raise the source's `timeout`."
        return request.error("source-timeout", f"the database did not give its rows within {self._seconds} s", remedy)


def _is_lock_timeout(error: BaseException) -> bool:
    return (
        getattr(error, "sqlstate", None) == _LOCKED_IN_POSTGRESQL
        or getattr(error, "sqlite_errorcode", None) == sqlite3.SQLITE_BUSY
        or error.args[:1] == (_LOCKED_IN_MYSQL,)
        or _LOCKED_IN_SQL_SERVER in str(error)
    )
