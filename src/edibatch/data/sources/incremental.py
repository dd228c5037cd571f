"""Narrows a map's queries to the documents that have changed since the last pass.

A document is fetched whole or not at all: every row of its key, and every child of those rows. It is fetched when any
of its rows, in a source with `since`, is at or past the last pass's watermark less the overlap, or when its key is
asked for because the document has not been sent yet.
"""

from __future__ import annotations

import hashlib
import math
import re
from collections.abc import Collection, Mapping
from datetime import date, datetime, timedelta
from decimal import Decimal
from typing import Any

from edibatch.core.problems import suggestion
from edibatch.data.sources.database import Snapshot, statement
from edibatch.data.sources.protocol import Request
from edibatch.data.sources.tables import fold

Watermark = datetime | date | int

_TIME_OVERLAP = timedelta(hours=2)
_NUMBER_OVERLAP = 1000
_MOST_KEYS = 10_000
"""With more keys to fetch again, the whole source is read."""
_KEYS_IN_A_LIST = 1000
"""The most that Oracle takes."""
_PLAIN_KEY = re.compile(r"[\w .,:/@#+-]+")
"""Can stand between quotes in any dialect."""


class Window:
    """The queries of one map on one database. `watermarks` is filled as they are made."""

    def __init__(
        self,
        snapshot: Snapshot,
        requests: Mapping[str, Request],
        earlier: Mapping[str, str],
        also_keys: Collection[str],
    ) -> None:
        self._snapshot = snapshot
        self._requests = requests
        self._earlier = earlier
        self._also_keys = also_keys
        self._headers: dict[str, list[str]] = {}
        self.watermarks: dict[str, str] = {}
        self.queries = {name: statement(request.settings.query or "") for name, request in requests.items()}
        for name, request in requests.items():
            if request.requested.key and request.settings.since and not request.requested.parent and not request.sample:
                self._narrow(name)

    def _narrow(self, top: str) -> None:
        changed = self._changed(top)
        if None in changed or len(self._also_keys) > _MOST_KEYS or not all(map(_PLAIN_KEY.fullmatch, self._also_keys)):
            return
        key = [self._column(top, name) for name in self._requests[top].requested.key]
        # The first part of a key of several columns is enough to fetch it, with some others.
        firsts = sorted({each.partition("/")[0] if len(key) > 1 else each for each in self._also_keys})
        column = key[0]
        if self._snapshot.dialect == "postgresql" and not all(map(str.isdecimal, firsts)):
            column = f"CAST({column} AS TEXT)"  # It would refuse text that is no value of the column's type.
        for start in range(0, len(firsts), _KEYS_IN_A_LIST):
            listed = ", ".join(f"'{each}'" for each in firsts[start : start + _KEYS_IN_A_LIST])
            changed.append(f"SELECT * FROM ({self.queries[top]}) q WHERE {column} IN ({listed})")
        keys = " UNION ".join(f"SELECT {', '.join(key)} FROM ({query}) c" for query in changed)
        self._keep(top, self._matching(top, self.queries[top], keys, dict(zip(key, key, strict=True))))

    def _keep(self, name: str, query: str) -> None:
        self.queries[name] = query
        for child, match in self._children(name).items():
            self._keep(child, self._matching(child, self.queries[child], query, match))

    def _changed(self, name: str) -> list[str | None]:
        """Queries for the source's rows that changed, or whose children did. None stands for all of them."""
        found = [self._past_watermark(name)] if self._requests[name].settings.since else []
        for child, match in self._children(name).items():
            reverse = {parent: own for own, parent in match.items()}
            found += [rows and self._matching(name, self.queries[name], rows, reverse) for rows in self._changed(child)]
        return found

    def _children(self, name: str) -> dict[str, dict[str, str]]:
        """Only those whose whole `match` is on this source's own columns."""
        children = {}
        for child, request in self._requests.items():
            parent, match = request.requested.parent or ("", {})
            if parent != name or child == name or not match:
                continue
            if set(map(fold, match.values())) <= set(map(fold, self._header(name))):
                children[child] = {self._column(child, own): self._column(name, other) for own, other in match.items()}
        return children

    def _matching(self, name: str, query: str, others: str, match: Mapping[str, str]) -> str:
        if self._snapshot.dialect == "sqlite":
            # Maps match text with text, where SQLite would hold 1 and '1' apart.
            own, other = (", ".join(f"CAST({name} AS TEXT)" for name in names) for names in (match, match.values()))
            condition = f"({own}) IN (SELECT {other} FROM ({others}) o)"
        else:
            equal = " AND ".join(f"o.{other} = q.{own}" for own, other in match.items())
            condition = f"EXISTS (SELECT 1 FROM ({others}) o WHERE {equal})"
        # A row without its key belongs to no document, and is fetched so that it is reported.
        if self._requests[name].requested.key:
            keyless = " OR ".join(f"q.{own} IS NULL" for own in match)
            rest = f"SELECT * FROM ({query}) q WHERE {keyless}"
            return f"SELECT * FROM ({query}) q WHERE {condition} UNION ALL {rest}"
        return f"SELECT * FROM ({query}) q WHERE {condition}"

    def _past_watermark(self, name: str) -> str | None:
        """Also finds the next watermark."""
        request, query = self._requests[name], self.queries[name]
        column = self._column(name, request.settings.since or "")
        if (highest := self._highest(query, column, request)) is None:
            return None
        # A watermark says nothing of another database, query or kind of column.
        kind = type(highest).__name__, getattr(highest, "tzinfo", None) is None
        identity = hashlib.sha256(repr((self._snapshot.identity, query, column, kind)).encode()).hexdigest()[:16]
        self.watermarks[name] = f"{identity} {highest}"
        known, _, text = self._earlier.get(name, "").partition(" ")
        watermark = _parsed(text) if known == identity else None
        # The highest value falls when the database has been restored from a backup.
        start = _less_overlap(highest if watermark is None else min(watermark, highest), request)
        compared, bound = self._comparable(column, start)
        return (
            None
            if watermark is None
            else f"SELECT * FROM ({query}) q WHERE {compared} >= {bound} OR {compared} IS NULL"
        )

    def _highest(self, query: str, column: str, request: Request) -> Watermark | None:
        highest = _as_watermark(self._snapshot.first_row(f"SELECT max({column}) FROM ({query}) q", request)[0], request)
        if not isinstance(highest, date):
            return highest
        # One row dated years ahead would otherwise hide every change until then.
        compared, _ = self._comparable(column, highest)
        sql = f"SELECT max({compared}) FROM ({query}) q WHERE {compared} <= CURRENT_TIMESTAMP"
        return _as_watermark(self._snapshot.first_row(sql, request)[0], request)

    def _comparable(self, column: str, start: Watermark) -> tuple[str, str]:
        if isinstance(start, int):
            return column, str(start)
        text = start.isoformat(timespec="seconds") if isinstance(start, datetime) else start.isoformat()
        if self._snapshot.dialect == "sqlite":
            function = "datetime" if isinstance(start, datetime) else "date"
            return f"{function}({column})", f"{function}('{text}')"
        return column, f"'{text}'"

    def _header(self, name: str) -> list[str]:
        if name not in self._headers:
            request = self._requests[name]
            self._headers[name] = self._snapshot.header(statement(request.settings.query or ""), request)
        return self._headers[name]

    def _column(self, source: str, name: str) -> str:
        header = self._header(source)
        for spelled in header:
            if fold(spelled) == fold(name):
                return self._snapshot.quote(spelled)
        raise self._requests[source].error("missing-column", f"has no column `{name}`", suggestion(name, header))


def _parsed(text: str) -> Watermark:
    if text.removeprefix("-").isdecimal():
        return int(text)
    return date.fromisoformat(text) if len(text) == len("2027-01-04") else datetime.fromisoformat(text)


def _as_watermark(value: Any, request: Request) -> Watermark | None:
    if isinstance(value, int | float | Decimal):
        return int(value)
    if value is None or isinstance(value, date):
        return value
    try:
        # SQLite keeps times as text. Digits in text would be compared as text, 9 after 10.
        if isinstance(value, str) and "-" in value[1:]:
            return _parsed(value)
    except ValueError:
        pass
    message = f"`since` needs a column of times or numbers, and `{request.settings.since}` holds neither"
    raise request.error("bad-since", message, "Cast it in the query. SQL Server's rowversion casts to bigint.")


def _less_overlap(watermark: Watermark, request: Request) -> Watermark:
    overlap = request.settings.overlap
    if overlap is None:
        overlap = _NUMBER_OVERLAP if isinstance(watermark, int) else _TIME_OVERLAP
    if not overlap:
        return watermark
    if isinstance(watermark, int) and isinstance(overlap, int):
        return watermark - overlap
    if isinstance(watermark, date) and isinstance(overlap, timedelta):
        # A column of dates can only go back by whole days.
        span = overlap if isinstance(watermark, datetime) else timedelta(days=math.ceil(overlap / timedelta(days=1)))
        return watermark - span if watermark.toordinal() > span.days + 1 else watermark.min
    example = "a count, as in 1000" if isinstance(watermark, int) else "a length of time, as in 2h"
    raise request.error("bad-since", f"`overlap` does not fit `{request.settings.since}`", f"Give {example}.")
