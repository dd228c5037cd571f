"""Purging what received documents said, and checking that nothing of them is lost."""

from __future__ import annotations

from collections.abc import Collection, Iterator, Sequence
from datetime import datetime
from typing import Any

from sqlalchemy import ColumnElement, Connection, Select, Table, delete, exists, func, or_, select, update
from zstandard import ZstdError

from edibatch.ledger.contents import decompress
from edibatch.ledger.deliveries.states import FINISHED
from edibatch.ledger.received.documents import ReceivedState
from edibatch.ledger.received_tables import (
    received_documents,
    received_file_parts,
    received_files,
    received_interchanges,
    received_packs,
    replies,
    row_files,
    row_sets,
)
from edibatch.ledger.references import forget_references
from edibatch.ledger.sql import among, pages
from edibatch.ledger.tables import deliveries, interchanges, requests

_documents, _interchanges = received_documents.c, received_interchanges.c
_ITS_DOCUMENTS = (
    _documents.id >= _interchanges.first_document_id,
    _documents.id < _interchanges.first_document_id + _interchanges.documents,
)
_ITS_DELIVERIES = deliveries.c.row_file_id == row_files.c.id
_EXPORTS_UNDER_WAY = select(row_files.c.export_id).where(
    exists().where(_ITS_DELIVERIES, deliveries.c.state.not_in(FINISHED))
)


def is_old(before: datetime) -> ColumnElement[bool]:
    """A condition on a file: it came before then, and is not purged."""
    return ~received_files.c.purged & (received_files.c.received_at < before)


def is_done_with(open_documents: ColumnElement[bool], maps_with_ports: Collection[str]) -> ColumnElement[bool]:
    """A condition on a file: none of its documents is open, and its rows and our acknowledgments have left."""
    own = _interchanges.file_id == received_files.c.id
    is_live = exists().where(
        _documents.id.between(row_sets.c.first_document_id, row_sets.c.last_document_id),
        _documents.row_set_id == row_sets.c.id,
        _documents.state == ReceivedState.RECEIVED.value,
    )
    waits = row_sets.c.export_id.is_(None) & row_sets.c.map.in_(maps_with_ports) & ~row_sets.c.test & is_live
    rows_to_go = or_(waits, row_sets.c.export_id.in_(_EXPORTS_UNDER_WAY))
    return (
        ~exists().where(own, *_ITS_DOCUMENTS, open_documents)
        & ~exists().where(own, row_sets.c.interchange_id == _interchanges.id, rows_to_go)
        & ~exists().where(own, replies.c.interchange_id == _interchanges.id, replies.c.sealed_id.is_(None))
    )


def purge_files(connection: Connection, ids: Sequence[int]) -> list[int]:
    """Removes the files, and the bodies and rows of their documents, whose ids it returns. Keys and digests stay."""
    in_files = among(_interchanges.file_id, ids)
    theirs = select(_interchanges.id).where(in_files)
    its_sets = row_sets.c.interchange_id.in_(theirs)
    # A file of rows may hold those of later documents too. All of it has been delivered.
    files_of_rows = row_files.c.export_id.in_(select(row_sets.c.export_id).where(its_sets))
    sent = select(deliveries.c.id).where(deliveries.c.row_file_id.in_(select(row_files.c.id).where(files_of_rows)))
    connection.execute(update(requests).where(requests.c.delivery_id.in_(sent)).values(body=None))
    connection.execute(update(row_files).where(files_of_rows).values(content=None))
    exported = func.coalesce(row_sets.c.export_id, row_sets.c.id)
    connection.execute(update(row_sets).where(its_sets).values(content=None, export_id=exported))
    connection.execute(delete(received_packs).where(received_packs.c.interchange_id.in_(theirs)))
    connection.execute(delete(received_file_parts).where(among(received_file_parts.c.file_id, ids)))
    connection.execute(update(received_files).where(among(received_files.c.id, ids)).values(purged=True))
    purged = list(connection.scalars(select(_documents.id).where(in_files, *_ITS_DOCUMENTS)))
    with_notes = among(_documents.id, purged) & _documents.notes.is_not(None)
    connection.execute(update(received_documents).where(with_notes).values(notes=None))
    forget_references(connection, purged)
    return purged


def broken_invariants(connection: Connection, most: int) -> Iterator[tuple[str, str, Sequence[Any]]]:
    """For each invariant: a code, what it means if it is broken, and up to `most` of the things that break it."""

    def some(query: Select[Any]) -> Sequence[Any]:
        return connection.scalars(query.limit(most)).all()

    numbers, keys = select(_interchanges.control_number), select(_documents.key)
    held = select(func.count()).where(*_ITS_DOCUMENTS, _documents.interchange_id == _interchanges.id).scalar_subquery()
    yield (
        "count-wrong",
        "received interchanges have lost documents",
        some(numbers.where(held != _interchanges.documents)),
    )

    has_rows = exists().where(row_sets.c.id == _documents.row_set_id)
    is_taken = (_documents.state == ReceivedState.RECEIVED.value) & (_documents.map != "")
    yield "document-lost", "received documents have no rows", some(keys.where(is_taken, ~has_rows))

    is_kept = exists().where(received_files.c.id == _interchanges.file_id, ~received_files.c.purged)
    has_pack = exists().where(received_packs.c.id == _documents.pack_id)
    lost = keys.where(_documents.interchange_id == _interchanges.id, is_kept, ~has_pack)
    yield "content-lost", "received documents that were not purged have no body", some(lost)

    unsent = select(row_files.c.name).where(~exists().where(_ITS_DELIVERIES))
    yield "delivery-lost", "files of rows have no delivery", some(unsent)

    twice = select(func.min(deliveries.c.name)).where(deliveries.c.row_file_id.is_not(None), ~deliveries.c.again)
    twice = twice.group_by(deliveries.c.row_file_id, deliveries.c.port).having(func.count() > 1)
    yield "delivery-doubled", "files of rows go twice through one port", some(twice)

    is_sealed = exists().where(interchanges.c.id == replies.c.sealed_id)
    gone = numbers.where(replies.c.interchange_id == _interchanges.id, replies.c.content.is_(None), ~is_sealed)
    yield "interchange-lost", "our acknowledgments of these interchanges are missing", some(gone)

    sizes = _unpacked_sizes(connection, received_file_parts, received_file_parts.c.file_id)
    kept = connection.execute(select(received_files).where(~received_files.c.purged))
    yield (
        "content-lost",
        "received files are damaged",
        [row.name for row in kept if sizes.get(row.id) != row.bytes][:most],
    )
    for table, what in ((received_packs, "bodies"), (row_sets, "rows"), (row_files, "files of rows")):
        damaged = [id_ for id_, size in _unpacked_sizes(connection, table, table.c.id).items() if size is None]
        yield "content-lost", f"received {what} are damaged, by id in {table.name}", damaged[:most]


def _unpacked_sizes(connection: Connection, table: Table, owner: ColumnElement[int]) -> dict[int, int | None]:
    """By owner, the size of its rows' contents together. None if any fails its checksum."""
    sizes: dict[int, int | None] = {}
    query = select(table.c.id, owner.label("owner"), table.c.content).where(table.c.content.is_not(None))
    for row in (row for page in pages(connection, query, table) for row in page):
        before, size = sizes.get(row.owner, 0), unpacked_size(row.content)
        sizes[row.owner] = None if before is None or size is None else before + size
    return sizes


def unpacked_size(stored: bytes) -> int | None:
    """None if the bytes fail their checksum."""
    try:
        return len(decompress(stored))
    except ZstdError:
        return None
