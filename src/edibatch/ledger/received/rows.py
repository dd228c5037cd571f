"""The rows of received documents, the files that are made of them, and what maps leave unread."""

from __future__ import annotations

import secrets
from collections.abc import Collection, Iterator, Mapping, Sequence
from datetime import datetime
from typing import Any, NamedTuple

from sqlalchemy import Connection, bindparam, delete, func, insert, select, update

from edibatch.data.extraction import DocumentRows, InboundMap
from edibatch.ledger.contents import compress, decompress
from edibatch.ledger.received.documents import ReceivedState, Scope
from edibatch.ledger.received_tables import (
    inbound_keys,
    received_documents,
    received_interchanges,
    row_file_numbers,
    row_files,
    row_sets,
    unread_segments,
)
from edibatch.ledger.sql import AnyRow, add, among, among_parameter
from edibatch.ledger.tables import NO_INTERCHANGE, deliveries

_UNREAD_KEPT = 200
"""For each partner and map."""
_RESTORED, _SKIPPED_NUMBERS = "restored", 1_000_000
"""The series that every other one continues, and how far a restore puts it ahead."""

_OUTLINES = select(*(column for column in row_sets.c if column.name not in ("content", "document_ids")))
_WAITING = row_sets.c.export_id.is_(None)
_WAITING_IN_SCOPE = (
    _OUTLINES.where(_WAITING, row_sets.c.partner_id == bindparam("partner_id"), row_sets.c.test == bindparam("test"))
    # Adding nothing keeps the planner from starting with all the sets that the map has ever made.
    .where(row_sets.c.map + "" == bindparam("map"))
    .order_by(row_sets.c.id)
    .limit(bindparam("most"))
)
_EXPORT = update(row_sets).where(among_parameter(row_sets.c.id, "ids"))
_CONTENT = select(row_sets.c.document_ids, row_sets.c.content).where(row_sets.c.id == bindparam("row_set"))
_COUNTS_FOR = (
    received_documents.c.id.between(bindparam("first"), bindparam("last")),
    received_documents.c.row_set_id == bindparam("row_set"),
    received_documents.c.state == ReceivedState.RECEIVED.value,
)
_LIVE_COUNT = select(func.count()).where(*_COUNTS_FOR)
_LIVE_IDS = select(received_documents.c.id).where(*_COUNTS_FOR)
_LAST_NUMBER = select(func.max(row_file_numbers.c.last))
_OF_MAP = (unread_segments.c.partner_id == bindparam("partner"), unread_segments.c.map == bindparam("name"))
_UNREAD = select(unread_segments).where(*_OF_MAP)


class StoredRows(NamedTuple):
    document_ids: Sequence[int]
    rows: DocumentRows


def packed(rows: DocumentRows) -> bytes:
    return compress(rows.dumps())


def add_row_set(
    connection: Connection,
    interchange_id: int,
    scope: Scope,
    map_digest: str,
    document_ids: Sequence[int],
    content: bytes,
    ports: Sequence[str] | None = None,
    *,
    again: bool = False,
) -> int:
    """`content` is from `packed`."""
    return add(
        connection,
        row_sets,
        interchange_id=interchange_id,
        **scope._asdict(),
        map_digest=map_digest,
        document_ids=list(document_ids),
        first_document_id=document_ids[0],
        last_document_id=document_ids[-1],
        ports=ports,
        again=again,
        token=secrets.token_hex(8) if again else None,
        content=content,
    )


def follow_renames(connection: Connection, maps: Mapping[str, InboundMap]) -> None:
    """Gives each map the documents and rows of its earlier names."""
    for name, each in maps.items():
        if former := [old for old in each.renamed_from if old not in maps]:
            for table in (received_documents, row_sets, row_files, inbound_keys):
                connection.execute(update(table).where(table.c.map.in_(former)).values(map=name))


def waiting_scopes(connection: Connection) -> list[Scope]:
    """Those that have rows of which no files are made yet, oldest first."""
    columns = row_sets.c["partner_id", "map", "test"]
    query = select(*columns).where(_WAITING).group_by(*columns).order_by(func.min(row_sets.c.id))
    return [Scope(*row) for row in connection.execute(query)]


def waiting_sets(connection: Connection, scope: Scope, most: int) -> Sequence[AnyRow]:
    return connection.execute(_WAITING_IN_SCOPE, {**scope._asdict(), "most": most}).all()


def row_set(connection: Connection, row_set_id: int) -> AnyRow:
    return connection.execute(_OUTLINES.where(row_sets.c.id == row_set_id)).one()


def kept_sets(connection: Connection, maps: Collection[str], test: bool) -> Sequence[AnyRow]:
    """Those of these maps and this test flag that are not purged, in the order of their documents."""
    query = _OUTLINES.where(row_sets.c.map.in_(maps), row_sets.c.test == test, row_sets.c.content.is_not(None))
    return connection.execute(query.order_by(row_sets.c.first_document_id, row_sets.c.id)).all()


def read_rows(connection: Connection, outline: AnyRow, only: Collection[int] | None = None) -> StoredRows | None:
    """The rows of the set's documents that are received, or else of those in `only`. None if there are none."""
    document_ids, content = connection.execute(_CONTENT, {"row_set": outline.id}).one()
    bounds = {"first": outline.first_document_id, "last": outline.last_document_id, "row_set": outline.id}
    if only is None and connection.scalar(_LIVE_COUNT, bounds) != len(document_ids):
        only = set(connection.scalars(_LIVE_IDS, bounds))
    indexes = range(len(document_ids)) if only is None else [at for at, id_ in enumerate(document_ids) if id_ in only]
    if not (indexes and content):
        return None
    return StoredRows([document_ids[at] for at in indexes], DocumentRows.loads(decompress(content)).take(indexes))


def document_marks(connection: Connection, outline: AnyRow, document_ids: Sequence[int]) -> list[str]:
    """For each document, a text that no other has, and that it gets again in a ledger restored from a backup."""
    query = select(received_interchanges).where(received_interchanges.c.id == outline.interchange_id)
    interchange = connection.execute(query).one()
    suffix = f"/{outline.token}" if outline.again else ""
    return [f"{interchange.digest}/{id_ - interchange.first_document_id + 1}{suffix}" for id_ in document_ids]


def exported_among(connection: Connection, ids: Collection[int]) -> set[int]:
    return set(connection.scalars(select(row_sets.c.id).where(among(row_sets.c.id, ids), ~_WAITING)))


def asked_again_among(connection: Connection, ids: Collection[int]) -> set[int]:
    return set(connection.scalars(select(row_sets.c.id).where(among(row_sets.c.id, ids), row_sets.c.again)))


def ports_given(connection: Connection, outline: AnyRow) -> set[str]:
    """The ports that were given earlier rows of the set's first document."""
    query = select(deliveries.c.port, row_sets.c.document_ids).select_from(row_sets)
    query = query.join(row_files, row_files.c.export_id == row_sets.c.export_id)
    query = query.join(deliveries, deliveries.c.row_file_id == row_files.c.id)
    found = connection.execute(query.where(row_sets.c.interchange_id == outline.interchange_id))
    return {port for port, document_ids in found if outline.first_document_id in document_ids}


def mark_exported(connection: Connection, ids: Sequence[int]) -> None:
    connection.execute(_EXPORT, {"ids": ids, "export_id": ids[0]})


def draw_file_number(connection: Connection, series: Collection[str]) -> int:
    """A number that is new in each of the series."""
    number = (connection.scalar(_LAST_NUMBER.where(row_file_numbers.c.series.in_([*series, _RESTORED]))) or 0) + 1
    _set_last_number(connection, series, number)
    return number


def skip_file_numbers(connection: Connection) -> None:
    """After a restore, passes over the numbers that files may have had since the backup."""
    _set_last_number(connection, [_RESTORED], (connection.scalar(_LAST_NUMBER) or 0) + _SKIPPED_NUMBERS)


def _set_last_number(connection: Connection, series: Collection[str], number: int) -> None:
    connection.execute(delete(row_file_numbers).where(row_file_numbers.c.series.in_(series)))
    connection.execute(insert(row_file_numbers), [{"series": name, "last": number} for name in series])


def has_had_files(connection: Connection, map: str) -> bool:
    """Whether any port has been given the rows of this map, other than those of tests."""
    own = row_file_numbers.c.series == map_series(map, test=False)
    return connection.scalar(_LAST_NUMBER.where(own)) is not None


def map_series(map: str, *, test: bool) -> str:
    return f"map {map} {test}"


def add_row_file(connection: Connection, content: bytes, ports: Sequence[str], **columns: Any) -> None:
    """Adds a file, with a delivery for each port."""
    file_id = add(connection, row_files, **columns, bytes=len(content), content=compress(content))
    shared = {"interchange_id": NO_INTERCHANGE, "row_file_id": file_id, "partner_id": columns["partner_id"]}
    connection.execute(insert(deliveries), [{**shared, "port": port, "name": columns["name"]} for port in ports])


def note_unread(
    connection: Connection, scope: Scope, map_digest: str, unread: Collection[tuple[str, str]], now: datetime
) -> None:
    """Adds the tags and qualifiers that are new. What an earlier form of the map left unread is forgotten."""
    if not unread:
        return
    whose = {"partner": scope.partner_id, "name": scope.map}
    known = connection.execute(_UNREAD, whose).all()
    if any(row.map_digest != map_digest for row in known):
        connection.execute(delete(unread_segments).where(*_OF_MAP), whose)
        known = []
    new = sorted(set(unread) - {(row.tag, row.qualifier) for row in known})[: _UNREAD_KEPT - len(known)]
    shared = {"partner_id": scope.partner_id, "map": scope.map, "map_digest": map_digest, "first_seen_at": now}
    if new:
        connection.execute(insert(unread_segments), [{**shared, "tag": tag, "qualifier": code} for tag, code in new])


def all_unread(connection: Connection) -> Iterator[AnyRow]:
    return iter(connection.execute(select(unread_segments).order_by(unread_segments.c.id)))
