"""Makes the files that carry rows to their ports. Each document's rows are put in files once."""

from __future__ import annotations

from collections import defaultdict, deque
from collections.abc import Iterator, Sequence
from datetime import datetime
from functools import partial
from itertools import groupby
from typing import NamedTuple

from sqlalchemy import Connection

from edibatch.config import Configuration
from edibatch.core.columns import joined, take
from edibatch.core.documents import Chunk, Property
from edibatch.core.problems import ConfigError, Problem
from edibatch.data.extraction import DocumentRows
from edibatch.edi.schema import Schema
from edibatch.inbound.formats import FORMATS, RowBatch
from edibatch.ledger import Ledger
from edibatch.ledger.active_config import ActiveConfig, StaleConfiguration
from edibatch.ledger.pacing import while_time_remains
from edibatch.ledger.received import documents, holds, rows
from edibatch.ledger.received.documents import Scope
from edibatch.ledger.received.rows import StoredRows
from edibatch.ledger.sql import AnyRow

_SETS_AT_ONCE = 500
_ROWS_AT_ONCE = 100_000
"""No more documents join a file once it has this many rows."""


def row_ports(configuration: Configuration, map: str, partner: str, test: bool) -> list[str]:
    """The ports that get the rows of such a document."""
    names = []
    for name, port in configuration.settings.ports.items():
        if port.map == map and port.test == test and _passes(configuration, name, partner, test):
            names.append(name)
    return names


def ports_of_row_file(configuration: Configuration, file: AnyRow, partner: str) -> dict[str, str]:
    """The ports that would get a row of `row_files` if it were made now, each with its name."""
    ports = row_ports(configuration, file.map, partner, file.test)
    return {port: file.name for port in ports if configuration.settings.ports[port].row_format == file.format}


def _passes(configuration: Configuration, port: str, partner: str, test: bool) -> bool:
    if (text := configuration.settings.ports[port].filter) is None:
        return True
    from edibatch.data.expression import Filter, evaluate

    standard = configuration.settings.partners[partner].standard
    known = {
        "partner": Property([partner]),
        "standard": Property([standard]),
        "test": Property([str(test).lower()], "boolean"),
    }
    ((verdict,),) = evaluate([Filter(text, configuration.file.place("ports", port, "filter"))], known, 1)
    return not isinstance(verdict, Problem) and verdict


class _Due(NamedTuple):
    scope: Scope
    partner: str
    ports: Sequence[str]


class Exporter:
    """Rows wait while their map has no port for them, or while one of their ports is held."""

    def __init__(self, ledger: Ledger, active_config: ActiveConfig, now: datetime) -> None:
        self._ledger, self._active_config, self._now = ledger, active_config, now
        self._configuration = active_config.configuration
        self.problems: list[Problem] = []
        """Why some partner's files could not be made. Its rows wait."""

    def export(self) -> Iterator[set[int]]:
        """Yields, after each commit, the ids of the partners that it gave deliveries. Many small ones share one."""
        if not any(port.map for port in self._configuration.settings.ports.values()):
            return
        due = deque(self._due())
        while due:
            before = due.copy()
            try:
                partner_ids = self._export_together(due)
            except StaleConfiguration:
                raise
            except ConfigError as error:
                self.problems += error.problems
                before.remove(due[0])
                due = before
            else:
                if partner_ids:
                    yield partner_ids

    def _export_together(self, due: deque[_Due]) -> set[int]:
        """One transaction. What is done leaves `due`, so after an error the first is the one at fault."""
        partner_ids = set()
        with self._ledger.write() as connection:
            self._active_config.check_version(connection)
            for _ in while_time_remains(due):
                if self._export_some(connection, *due[0]):
                    partner_ids.add(due[0].scope.partner_id)
                else:
                    due.popleft()
        return partner_ids

    def _due(self) -> Iterator[_Due]:
        with self._ledger.read() as connection:
            scopes, held = rows.waiting_scopes(connection), holds.held(connection)
        for scope in scopes:
            partner = self._active_config.partner_names.get(scope.partner_id)
            ports = row_ports(self._configuration, scope.map, partner, scope.test) if partner else []
            if partner and ports and held.isdisjoint(ports):
                yield _Due(scope, partner, ports)

    def _export_some(self, connection: Connection, scope: Scope, partner: str, ports: Sequence[str]) -> bool:
        sets, parts = _next_export(connection, scope)
        if parts:
            chosen = [port for port in ports if port in (sets[0].ports or ports)]
            if not chosen:
                # The port that was owed these rows has gone. Its successor is among those that never had them.
                had = set.intersection(*(rows.ports_given(connection, each) for each in sets))
                chosen = [port for port in ports if port not in had]
            self._add_files(connection, scope, sets[0].id, self._batch(connection, scope, partner, parts), chosen)
        if sets:
            rows.mark_exported(connection, [each.id for each in sets])
        return bool(sets)

    def _batch(
        self, connection: Connection, scope: Scope, partner: str, parts: Sequence[tuple[AnyRow, StoredRows]]
    ) -> RowBatch:
        ids = joined(stored.document_ids for _, stored in parts)

        def marks() -> list[str]:
            return joined(rows.document_marks(connection, outline, stored.document_ids) for outline, stored in parts)

        whole = DocumentRows.concatenate([stored.rows for _, stored in parts]).identified(ids, partner)
        return RowBatch(ids, whole, marks, partial(self._documents, connection, scope, partner, ids))

    def _documents(
        self, connection: Connection, scope: Scope, partner: str, ids: Sequence[int]
    ) -> Iterator[tuple[Chunk, Schema | None]]:
        by_id = {row.id: row for row in documents.rows_of(connection, ids)}
        named = self._configuration.inbound_maps[scope.map].variant_for(partner).kind.schema
        preferred = self._configuration.settings.partners[partner].schemas
        for pack_id, run in groupby(map(by_id.__getitem__, ids), lambda row: row.pack_id):
            pack = documents.read_pack(connection, pack_id)
            assert pack, "documents whose rows wait are not purged"
            chunk = take(pack.documents, [row.slot for row in run])
            yield chunk, self._configuration.schemas.find(chunk.kinds[0]._replace(schema=named), preferred)

    def _add_files(
        self, connection: Connection, scope: Scope, export_id: int, batch: RowBatch, ports: Sequence[str]
    ) -> None:
        settings = self._configuration.settings.ports
        series = {rows.map_series(scope.map, test=scope.test), *(f"to {settings[port].destination}" for port in ports)}
        number = rows.draw_file_number(connection, series)
        by_format: dict[str, list[str]] = defaultdict(list)
        for port in ports:
            by_format[settings[port].row_format].append(port)
        for format, own_ports in by_format.items():
            shared = {**scope._asdict(), "export_id": export_id, "format": format, "made_at": self._now}
            for name, media_type, content in FORMATS[format](batch, number):
                rows.add_row_file(connection, content, own_ports, **shared, name=name, media_type=media_type)


def _next_export(connection: Connection, scope: Scope) -> tuple[list[AnyRow], list[tuple[AnyRow, StoredRows]]]:
    """The oldest waiting sets that can share files, and the rows of those that still have any."""
    sets: list[AnyRow] = []
    parts: list[tuple[AnyRow, StoredRows]] = []
    count = 0
    for outline in rows.waiting_sets(connection, scope, _SETS_AT_ONCE):
        if count >= _ROWS_AT_ONCE or (sets and outline.ports != sets[0].ports):
            break
        if stored := rows.read_rows(connection, outline):
            if parts and not stored.rows.is_like(parts[0][1].rows):
                break
            parts.append((outline, stored))
            count += sum(map(len, stored.rows.tables))
        sets.append(outline)
    return sets, parts
