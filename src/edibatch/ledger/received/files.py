"""Received files as they came, and the interchanges in them."""

from __future__ import annotations

from collections import Counter
from collections.abc import Iterable, Iterator, Mapping, Sequence
from datetime import datetime
from typing import Any, BinaryIO

from sqlalchemy import ColumnElement, Connection, and_, bindparam, delete, exists, select

from edibatch.core.limits import MIB
from edibatch.ledger.contents import decompress
from edibatch.ledger.received.documents import ReceivedState, in_received_state
from edibatch.ledger.received_tables import (
    received_documents,
    received_file_parts,
    received_files,
    received_interchanges,
    received_packs,
)
from edibatch.ledger.sql import AnyRow, add, among
from edibatch.ledger.tables import NOBODY

Discarded = dict[frozenset[tuple[str, str]], Counter[int]]
"""By the fields of an interchange's header, the digests of its discarded documents."""

_PART_BYTES = 8 * MIB
_KNOWN = select(exists().where(received_interchanges.c.digest == bindparam("digest")))


def parts_of(file: BinaryIO) -> Iterator[bytes]:
    """All of a seekable file, in the parts that are stored. It leaves the file's position as it was."""
    position = file.tell()
    file.seek(0)
    while part := file.read(_PART_BYTES):
        yield part
    file.seek(position)


def add_file(
    connection: Connection,
    compressed_parts: Iterable[bytes],
    size: int,
    name: str,
    properties: Mapping[str, str],
    now: datetime,
) -> int:
    file_id = add(connection, received_files, name=name, properties=dict(properties), received_at=now, bytes=size)
    for part in compressed_parts:
        add(connection, received_file_parts, file_id=file_id, content=part)
    return file_id


def interchange_and_file(connection: Connection, interchange_id: int) -> tuple[AnyRow, AnyRow]:
    interchange = connection.execute(
        select(received_interchanges).where(received_interchanges.c.id == interchange_id)
    ).one()
    return interchange, connection.execute(
        select(received_files).where(received_files.c.id == interchange.file_id)
    ).one()


def file_parts(connection: Connection, file_id: int) -> Iterator[bytes]:
    """Nothing once it is purged."""
    parts = received_file_parts.c
    for part_id in connection.scalars(select(parts.id).where(parts.file_id == file_id).order_by(parts.id)).all():
        yield decompress(connection.execute(select(parts.content).where(parts.id == part_id)).scalar_one())


def is_known(connection: Connection, digest: str) -> bool:
    """Whether the very same interchange has come before."""
    return bool(connection.scalar(_KNOWN, {"digest": digest}))


def add_interchange(connection: Connection, **columns: Any) -> int:
    return add(connection, received_interchanges, **columns)


def of_unknown_parties(connection: Connection, document_ids: Sequence[int]) -> Sequence[AnyRow]:
    """The interchanges that are no partner's in the files of those documents, with the `name` and `properties`."""
    theirs = received_interchanges.alias("theirs")
    holding = select(received_documents.c.interchange_id).where(among(received_documents.c.id, document_ids))
    files = select(theirs.c.file_id).where(theirs.c.id.in_(holding), theirs.c.partner_id == NOBODY)
    query = (
        select(received_interchanges, received_files.c.name, received_files.c.properties)
        .join(received_files, received_files.c.id == received_interchanges.c.file_id)
        .where(received_interchanges.c.file_id.in_(files), received_interchanges.c.partner_id == NOBODY)
    )
    return connection.execute(query.order_by(received_interchanges.c.id)).all()


def discarded_in(connection: Connection, interchanges: Iterable[AnyRow]) -> Discarded:
    found: Discarded = {}
    for each in interchanges:
        query = select(received_documents.c.digest).where(
            _documents_of(each), in_received_state(ReceivedState.DISCARDED)
        )
        found.setdefault(frozenset(each.envelope.items()), Counter()).update(connection.scalars(query))
    return found


def _documents_of(interchange: AnyRow) -> ColumnElement[bool]:
    first, documents = interchange.first_document_id, received_documents.c
    in_range = documents.id.between(first, first + interchange.documents - 1)
    return and_(in_range, documents.interchange_id == interchange.id)


def forget_interchange(connection: Connection, interchange: AnyRow) -> None:
    """Removes one of unknown parties that has been taken in again, and its file if nothing else is of it."""
    connection.execute(delete(received_documents).where(_documents_of(interchange)))
    connection.execute(delete(received_packs).where(received_packs.c.interchange_id == interchange.id))
    connection.execute(delete(received_interchanges).where(received_interchanges.c.id == interchange.id))
    if not connection.scalar(select(exists().where(received_interchanges.c.file_id == interchange.file_id))):
        connection.execute(delete(received_file_parts).where(received_file_parts.c.file_id == interchange.file_id))
        connection.execute(delete(received_files).where(received_files.c.id == interchange.file_id))
