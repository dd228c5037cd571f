"""Adds references and business answers, and finds the references of the documents whose bodies are still kept."""

from __future__ import annotations

import json
from functools import lru_cache
from itertools import groupby

import sqlalchemy as sa
import zstandard
from alembic import op

from edibatch import edi
from edibatch.core.documents import DocumentType
from edibatch.ledger.migrations.format_0003 import ID, TEXT

_BLOCK = 256
_BETWEEN, _SEGMENT = "\x00", "\x04"
_PACK = sa.text("select content from packs where id = :id")
_COPIES = sa.text("select id, pack_id, slot from copies where id >= :first and id < :end and pack_id is not null")
_BLOCKS_AT_ONCE = 200


def upgrade() -> None:
    blocks = op.create_table(
        "reference_blocks",
        sa.Column("id", ID, primary_key=True, autoincrement=False),
        sa.Column("content", TEXT, nullable=False),
    )
    op.create_table("answered_copies", sa.Column("id", ID, primary_key=True, autoincrement=False))
    connection = op.get_bind()

    @lru_cache(maxsize=16)
    def references_in(pack_id: int) -> list[str]:
        return _references(connection.scalar(_PACK, {"id": pack_id}))

    step = _BLOCK * _BLOCKS_AT_ONCE
    for first in range(0, (connection.scalar(sa.text("select max(id) from copies")) or -1) + 1, step):
        places: dict[int, list[str]] = {}
        copies = connection.execute(_COPIES, {"first": first, "end": first + step}).all()
        for id_, pack_id, slot in sorted(copies, key=lambda copy: copy.pack_id):
            if id_ // _BLOCK not in places:
                places[id_ // _BLOCK] = [""] * _BLOCK
            places[id_ // _BLOCK][id_ % _BLOCK] = "".join(references_in(pack_id)[slot : slot + 1])
        op.bulk_insert(blocks, [{"id": number, "content": _SEGMENT.join(texts)} for number, texts in places.items()])


def _references(pack: bytes | None) -> list[str]:
    """The text for each document of a pack. A damaged one has none, and `verify` reports it."""
    try:
        kinds_text, _, *bodies = zstandard.decompress(pack or b"").decode(errors="replace").split(_BETWEEN)
        kinds = [DocumentType(*fields[:2]) for fields in json.loads(kinds_text)]
    except (zstandard.ZstdError, ValueError):
        return []
    texts: list[str] = []
    for kind, run in groupby(kinds * len(bodies) if len(kinds) == 1 else kinds):
        texts += edi.reference_texts(kind, bodies[len(texts) : len(texts) + len(list(run))])
    return texts
