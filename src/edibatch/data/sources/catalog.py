"""The sources of a workspace, by name."""

from __future__ import annotations

import hashlib
import time
from collections import defaultdict
from collections.abc import Collection, Iterable, Mapping, Sequence
from contextlib import nullcontext
from dataclasses import replace
from pathlib import Path
from types import MappingProxyType
from typing import TYPE_CHECKING, Any

from edibatch.core import limits
from edibatch.core.file_version import FileVersion, file_version
from edibatch.core.problems import ConfigError, InputError, Problem, suggestion
from edibatch.core.scratch import temporary_folder
from edibatch.data.expression.connection import loading_sources
from edibatch.data.sources import files as disk
from edibatch.data.sources.protocol import Request
from edibatch.data.sources.received import ReceivedSources
from edibatch.data.sources.settings import SourceSettings
from edibatch.data.sources.tables import RequestedColumns, Table

if TYPE_CHECKING:
    from duckdb import DuckDBPyConnection

_NONE: Mapping[str, Any] = MappingProxyType({})
_PAUSE_SECONDS = 0.2


class Catalog:
    """Knows where each source's rows are for one pass, and loads them."""

    def __init__(
        self,
        root: Path,
        settings: Mapping[str, SourceSettings],
        *,
        places: Mapping[str, str] = _NONE,
        files: Mapping[str, Path] = _NONE,
        labels: Mapping[str, str] = _NONE,
        tables: Mapping[str, object] = _NONE,
        awaited: Collection[str] = (),
        since: Mapping[str, str] = _NONE,
        also_keys: Collection[str] = (),
        timezone: str = "UTC",
        received: ReceivedSources | None = None,
    ) -> None:
        """`files` and `tables` stand in for sources. `awaited` are fed by inboxes.

        `labels` say what messages call the `files`. `since` holds the watermarks of the last run, and `also_keys` are
        the documents to fetch although their rows are older.
        """
        self._root = root
        self._settings = {name: SourceSettings() for name in (*awaited, *files, *tables)} | dict(settings)
        self._places = places
        self._files, self._labels = files, labels
        self._tables = {name: _rereadable(table) for name, table in tables.items()}
        self._awaited = awaited
        self._since, self._also_keys = since, also_keys
        self._timezone = timezone
        self._received = received or ReceivedSources({})
        self._received_stamp = ""
        self.names: Collection[str] = self._settings.keys()
        self.watermarks: dict[str, str] = {}
        """The new watermarks of `since` sources, valid for the map that was loaded once its documents are stored."""
        if problems := [problem for name in settings if (problem := self._check_within(name))]:
            raise ConfigError(*problems)

    def parent(self, name: str) -> str | None:
        """The source that this one lies `within`. A loop over it can match PARENT with that source's ID."""
        return self._settings[name].within if name in self._settings else None

    def is_received(self, name: str) -> bool:
        """Whether it is a table of what partners have sent."""
        return name in self._received.tables

    def received_stamp(self, names: Iterable[str]) -> str:
        """A stamp of the received rows as `load` found them. Empty if none of these sources is received."""
        return self._received_stamp if any(map(self.is_received, names)) else ""

    def available(self, name: str) -> bool:
        """Whether there is anything to read. A file that should be there and is not counts: loading it says so."""
        if name not in self._settings:
            return False
        if self.is_received(top := self._lineage(name)[0]):
            return True
        return (
            top in self._files or top in self._tables or bool(self._settings[top].file or self._settings[top].database)
        )

    def feeds(self, name: str) -> set[str]:
        """The source and those within it."""
        return {name} | {other for other in self.names if name in self._lineage(other)}

    def paths(self, names: Iterable[str]) -> list[Path]:
        return list(dict.fromkeys(path for name in names for path in self._files_read(name).values()))

    def stamp(self, names: Iterable[str]) -> str | None:
        """Changes whenever loading these sources could give other rows. None where only loading can tell."""
        parts = [self._timezone]
        for name in sorted(names):
            if self.is_received(name):
                parts += [name, repr(self._received.tables[name]), self._received.stamp()]
                continue
            if not (paths := self._files_read(name)):
                return None
            parts += [name, *map(repr, self._family(name).values())]
            for label, path in paths.items():
                if (digest := disk.digest(path)) is None:
                    return None
                parts += [label, digest]
        return hashlib.sha256(repr(parts).encode()).hexdigest()[:32]

    def value_settings(self, names: Iterable[str]) -> str:
        """The settings that decide how these sources' cells are read, as text."""
        lineages = (self._lineage(name) for name in sorted(names) if name in self._settings)
        settings = (self._settings[step] for lineage in lineages for step in lineage)
        return repr([(each.types, each.decimal, each.nulls) for each in settings])

    def load(self, connection: DuckDBPyConnection, requested: Mapping[str, RequestedColumns]) -> dict[str, Table]:
        """Creates a table for each source, all as they were at one moment. No transaction may be open."""
        return self._steadily(connection, requested, sample=False)

    def describe(self, connection: DuckDBPyConnection, requested: Mapping[str, RequestedColumns]) -> dict[str, Table]:
        """As `load`, but with only the first rows, and with none for a source that is awaited."""
        return self._steadily(connection, requested, sample=True)

    def drop(self, connection: DuckDBPyConnection, tables: Iterable[Table]) -> None:
        from edibatch.data.sources.staging import drop

        for table in tables:
            drop(connection, table.sql)

    def _steadily(
        self, connection: DuckDBPyConnection, requested: Mapping[str, RequestedColumns], *, sample: bool
    ) -> dict[str, Table]:
        """If any file changes meanwhile all are read again, so that no new header meets old lines."""
        for attempt in range(limits.SOURCE_READ_ATTEMPTS):
            time.sleep(_PAUSE_SECONDS * attempt)
            before, failure = self._versions(requested), None
            tables: dict[str, Table] = {}
            try:
                watermarks = self._load(connection, requested, tables, sample=sample)
            except InputError as error:
                failure = error
            changed = dict(before.items() ^ self._versions(requested).items())
            if not changed and not failure:
                self.watermarks |= watermarks
                return tables
            self.drop(connection, tables.values())
            if failure and not changed:
                raise failure
        remedy = "Run again when it has been written. Best is to write it under another name, and then rename it."
        raise InputError(Problem("file-changing", "kept changing while it was read", remedy, min(changed)))

    def _versions(self, names: Iterable[str]) -> dict[str, FileVersion | None]:
        return {label: file_version(path) for name in names for label, path in self._paths(name).items()}

    def _load(
        self,
        connection: DuckDBPyConnection,
        requested: Mapping[str, RequestedColumns],
        tables: dict[str, Table],
        *,
        sample: bool,
    ) -> dict[str, str]:
        from edibatch.data.sources import loading

        queries: dict[str, dict[str, Request]] = defaultdict(dict)
        watermarks: dict[str, str] = {}
        decoded: dict[Path, Any] = {}
        with temporary_folder() as scratch, loading_sources(connection, self._timezone):
            asked = {
                name: self._request(name, requested[name], connection, scratch, sample=sample) for name in requested
            }
            self._load_received([asked.pop(name) for name in requested if self.is_received(name)], tables)
            for name, request in asked.items():
                request = replace(request, decoded=decoded, root=self._root)
                top, settings = self._lineage(name)[0], request.file_settings
                if top in self._tables:
                    tables[name] = loading.load_table(request, self._tables[top])
                elif top in self._files or settings.file:
                    pattern = top not in self._files and disk.is_pattern(self._root, settings.file or "")
                    table = loading.load_files(request, self._paths(name), pattern=pattern)
                    tables[name] = replace(table, is_file=True, is_whole=top not in self._files)
                elif settings.database:
                    queries[settings.database][name] = request
                elif sample:
                    tables[name] = loading.load_nothing(request)
                else:
                    remedy = (
                        "Drop a file in its inbox." if top in self._awaited else "Give it a `file` or a `database`."
                    )
                    raise request.error("missing-file", "there is nothing to read", remedy)
            for requests in queries.values():
                watermarks |= loading.load_queries(self._root, requests, self._since, self._also_keys, tables)
        return watermarks

    def _load_received(self, requests: Sequence[Request], tables: dict[str, Table]) -> None:
        """From one snapshot, or an order that came meanwhile could be there without its lines."""
        from edibatch.data.sources.loading import load_received

        needs_rows = any(not request.sample for request in requests)
        with self._received.snapshot() if needs_rows else nullcontext() as rows:
            if rows:
                self._received_stamp = rows.stamp()
            for request in requests:
                tables[request.name] = load_received(request, self._received.tables[request.name], rows)

    def _request(
        self, name: str, requested: RequestedColumns, connection: DuckDBPyConnection, scratch: Path, *, sample: bool
    ) -> Request:
        if name not in self._settings:
            raise InputError(Problem("unknown-source", f"there is no source `{name}`", suggestion(name, self.names)))
        lineage = self._lineage(name)
        top, label = lineage[0], self._settings[lineage[0]].file or name
        if top in self._tables or top in self._files:
            label = next(iter(self._paths(name)), name)
        settings = [self._settings[step] for step in lineage]
        place, family = self._places.get(name), self._family(name)
        return Request(name, label, place, requested, settings, connection, scratch, sample, self._timezone, family)

    def _files_read(self, name: str) -> dict[str, Path]:
        """By label, the source's files and any schema that parses them."""
        paths = self._paths(name)
        schema = self._settings[self._lineage(name)[0]].flat_file if paths else None
        return {**paths, schema: self._root / schema} if schema else paths

    def _paths(self, name: str) -> dict[str, Path]:
        """By label."""
        if name not in self._settings or (top := self._lineage(name)[0]) in self._tables:
            return {}
        if top in self._labels:
            return {self._labels[top]: self._files[top]}
        file = self._settings[top].file
        paths = [self._files[top]] if top in self._files else disk.matching(self._root, file) if file else []
        root = self._root
        return {(path.relative_to(root) if path.is_relative_to(root) else path).as_posix(): path for path in paths}

    def _lineage(self, name: str) -> list[str]:
        """From the source that has the file down to this one. One that is stood in for has its own rows."""
        lineage = [name]
        while lineage[0] not in self._tables and (parent := self.parent(lineage[0])) and parent not in lineage:
            lineage.insert(0, parent)
        return lineage

    def _family(self, name: str) -> dict[str, SourceSettings]:
        return {member: self._settings[member] for member in sorted(self.feeds(self._lineage(name)[0]))}

    def _check_within(self, name: str) -> Problem | None:
        settings, place = self._settings[name], self._places.get(name)
        if settings.within is None or name in self._tables:
            return None
        if (parent := self._settings.get(settings.within)) is None:
            remedy = suggestion(settings.within, self.names)
            return Problem("unknown-source", f"there is no source `{settings.within}`", remedy, place)
        top = self._lineage(name)[0]
        if top not in self._tables and self.parent(top) in self._settings:
            message = f"`{name}` lies within itself"
        elif parent.database:
            message = f"`{settings.within}` is a query, and nothing lies within its rows"
        elif bool(settings.record) != bool(parent.record):
            message = f"`{name}` and `{settings.within}` must both have a `record`, or neither"
        elif isinstance(settings.columns, dict) != isinstance(parent.columns, dict):
            message = f"`{name}` and `{settings.within}` must both be fixed-width, or both delimited"
        elif settings.record and [other.record for other in self._family(name).values()].count(settings.record) > 1:
            message = f"another source of this file has the record {settings.record} too"
        else:
            return None
        return Problem("bad-source", message, "Correct the source.", place)


def _rereadable(table: Any) -> Any:
    """Several maps may read one table, but a stream gives its rows only once."""
    if hasattr(table, "read_all"):
        return table.read_all()
    if hasattr(table, "collect_schema") and not hasattr(table, "height"):
        return table.collect()
    return list(table) if hasattr(table, "__next__") else table
