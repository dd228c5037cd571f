"""Inserts each document's rows with its mark, in one transaction. A document whose mark is there is passed over."""

from __future__ import annotations

import hashlib
import logging
import sqlite3
from collections.abc import Iterator, Mapping, Sequence
from contextlib import ExitStack, contextmanager
from itertools import accumulate
from pathlib import Path
from typing import TYPE_CHECKING, Any

import sqlalchemy as sa
from sqlalchemy.exc import DataError, DBAPIError, IntegrityError, SQLAlchemyError
from sqlalchemy.pool import NullPool

from edibatch.core.problems import Problem
from edibatch.data.sources.database import driver_reason, parse_url
from edibatch.data.sources.time_limit import TimeLimit
from edibatch.transports.database.payload import Payload
from edibatch.transports.database.tables import MARKS, Target, find_target
from edibatch.transports.protocol import Arrival, OutgoingFile, Port, Refused, Unconfirmed, one_line, unreachable

if TYPE_CHECKING:
    from edibatch.transports.database import DatabasePortSettings

# It warns of each batch that a refused row breaks off, which would go to standard error.
logging.getLogger("psycopg").addHandler(logging.NullHandler())

_DOCUMENTS_AT_ONCE = 500
_ROW_STATES = ("22", "23", "45", "P0")
"""The classes of SQLSTATE that blame the data: a bad value, a constraint, and a trigger's own errors."""
_MYSQL_ROW_ERRORS = {1265, 1292, 1364, 1366, 1644, 3819, 4025}
"""The same in MySQL, whose driver counts these as operational."""
_STRICT = "SET SESSION sql_mode = CONCAT_WS(',', NULLIF(@@sql_mode, ''), 'STRICT_ALL_TABLES')"
"""Otherwise MySQL cuts a value that is too long."""
_AFTER_REFUSAL = "Correct the table or the map, and `edibatch resume` it. Only this port gets its rows then."


class DatabasePort(Port):
    def __init__(self, settings: DatabasePortSettings, root: Path) -> None:
        url = parse_url(settings.to.strip())
        assert url, "the settings have checked it"
        self._settings, self._root, self._url = settings, root, url

    def publish(self, attempt: str, outgoing: Sequence[OutgoingFile], *, resumed: bool) -> Sequence[Arrival]:
        (file,) = outgoing
        payload, limit = Payload.loads(file.read()), TimeLimit(self._settings.timeout)
        with self._connected(limit) as connection:
            try:
                refusals = _Insertion(connection, self._settings, payload, limit).run()
            except SQLAlchemyError as error:
                message = f"{self._settings.destination} failed: {one_line(driver_reason(error, self._url))}"
                remedy = "The rows wait, in order. It will be tried again, and no document is inserted twice."
                raise Unconfirmed(Problem("insert-failed", message, remedy)) from None
        problems = {
            document_id: Problem(
                "row-refused", f"{reason}: {one_line(driver_reason(error, self._url))}", _AFTER_REFUSAL
            )
            for document_id, (reason, error) in refusals.items()
        }
        return [Arrival(self._settings.destination, refusals=problems)]

    @contextmanager
    def _connected(self, limit: TimeLimit) -> Iterator[sa.Connection]:
        with ExitStack() as stack:
            try:
                engine = self._engine(limit)
                watching = stack.enter_context(ExitStack())
                sa.event.listen(
                    engine, "connect", lambda raw, _: limit.watch(engine.driver, raw, watching), insert=True
                )
                connection = engine.connect()
            except (SQLAlchemyError, ImportError) as error:
                raise Refused(unreachable(self._settings.destination, driver_reason(error, self._url))) from None
            # Closing ends any transaction. A rollback would fail on a connection that was broken off.
            stack.callback(connection.close)
            stack.callback(connection.invalidate)
            yield connection

    def _engine(self, limit: TimeLimit) -> sa.Engine:
        if self._url.get_backend_name() != "sqlite":
            timeouts = limit.connect_arguments(self._url.get_driver_name())
            arguments = {name: seconds for name, seconds in timeouts.items() if name not in self._url.query}
            return sa.create_engine(self._url, poolclass=NullPool, connect_args=arguments)
        path = self._root / (self._url.database or "")
        if not (self._settings.create or path.is_file()):
            message, remedy = f"there is no SQLite file {self._url.database}", "Correct `to`, or add `create: true`."
            raise Refused(Problem("missing-file", message, remedy))
        return sa.create_engine(
            self._url, creator=lambda: sqlite3.connect(path, limit.lock_seconds), poolclass=NullPool
        )


class _Insertion:
    """Inserts one payload. Many documents share a transaction; if a table refuses a row, they go one by one."""

    def __init__(
        self, connection: sa.Connection, settings: DatabasePortSettings, payload: Payload, limit: TimeLimit
    ) -> None:
        self._connection, self._settings, self._limit = connection, settings, limit
        self._tables = payload.rows.tables
        self._names = [settings.tables.get(table.shape.name, table.shape.name) for table in self._tables]
        self._ids = list(map(int, self._tables[0].cells["document_id"]))
        # Two ports may write the same documents to different tables of one database.
        self._marks = [hashlib.sha256(f"{self._names[0]} {mark}".encode()).hexdigest()[:32] for mark in payload.marks]
        self._starts = [[0, *accumulate(table.counts)] for table in self._tables]
        self._targets: list[Target] = []
        self._rows: list[list[dict[str, Any]]] = []
        self._writing: str | None = None
        """The table of the insert that is under way."""

    def run(self) -> Mapping[int, tuple[str, DBAPIError]]:
        """By document id, what was refused, and the driver's error."""
        with self._transaction():
            if self._connection.dialect.name in ("mysql", "mariadb"):
                self._connection.exec_driver_sql(_STRICT)
            for table, name in zip(self._tables, self._names, strict=True):
                self._targets.append(find_target(self._connection, table.shape, name, create=self._settings.create))
                self._rows.append(self._targets[-1].parameters(table))
            MARKS.create(self._connection, checkfirst=True)
        refusals = {}
        for start in range(0, len(self._ids), _DOCUMENTS_AT_ONCE):
            documents = range(start, min(start + _DOCUMENTS_AT_ONCE, len(self._ids)))
            if self._insert(documents) is None:
                continue
            for index in documents:
                if error := self._insert([index]):
                    refusals[self._ids[index]] = f"the table {self._writing} refuses one of its rows", error
        return refusals

    def _insert(self, documents: Sequence[int]) -> DBAPIError | None:
        """Inserts all these documents or none. Returns the error if a row was refused."""
        self._writing = None
        try:
            with self._transaction():
                query = sa.select(MARKS.c.mark).where(MARKS.c.mark.in_([self._marks[index] for index in documents]))
                present = set(self._connection.scalars(query))
                if new := [index for index in documents if self._marks[index] not in present]:
                    self._write(new)
        except DBAPIError as error:
            if self._writing is None or not _blames_row(error):
                raise
            return error
        return None

    def _write(self, documents: Sequence[int]) -> None:
        marks = [{"mark": self._marks[index], "document_id": self._ids[index]} for index in documents]
        self._connection.execute(sa.insert(MARKS), marks)
        for name, target, rows, starts in zip(self._names, self._targets, self._rows, self._starts, strict=True):
            if own := [row for index in documents for row in rows[starts[index] : starts[index + 1]]]:
                self._writing = name
                self._connection.execute(target.insert, own)

    @contextmanager
    def _transaction(self) -> Iterator[None]:
        with self._connection.begin():
            for command in self._limit.commands(self._connection.dialect.name):
                self._connection.exec_driver_sql(command)
            yield


def _blames_row(error: DBAPIError) -> bool:
    state = getattr(error.orig, "sqlstate", None) or ""
    number = error.orig.args[0] if error.orig and error.orig.args else None
    return isinstance(error, IntegrityError | DataError) or state.startswith(_ROW_STATES) or number in _MYSQL_ROW_ERRORS
