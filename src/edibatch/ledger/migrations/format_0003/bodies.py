"""Gives every pack its own bodies. In format 0002 some packs only said in which groups their bodies had been sent."""

from __future__ import annotations

import json
import re
from collections.abc import Mapping
from functools import lru_cache
from typing import Any

import sqlalchemy as sa
import zstandard
from alembic import op

_BETWEEN, _ELEMENT, _COMPONENT, _REPETITION, _SEGMENT = "\x00", "\x01", "\x02", "\x03", "\x04"

_PACK = sa.text("select content from packs where id = :id")
_SAVE = sa.text("update packs set content = :content where id = :id")
_INTERCHANGE_OF = sa.text("select interchange_id from groups where id = :id")
_CONTENT = sa.text("select content from contents where id = :id")
_IN_FILE_ORDER = sa.text("""
    select copies.pack_id, copies.slot from groups join copies on copies.group_id = groups.id
    where groups.interchange_id = :id order by groups.id, copies.id
""")


def upgrade() -> None:
    connection = op.get_bind()
    compressor = zstandard.ZstdCompressor(level=-1, write_checksum=True)

    @lru_cache(maxsize=4)  # Packs that follow each other mostly went in the same interchange.
    def sent_in(interchange_id: int, within: str) -> list[tuple[Any, str]]:
        """Each body of an interchange, with its pack and slot. Empty if the bytes are purged or damaged."""
        content = _decompressed(connection.scalar(_CONTENT, {"id": interchange_id}))
        if not content:
            return []
        places = connection.execute(_IN_FILE_ORDER, {"id": interchange_id})
        return list(zip(places, _bodies(content.decode("ascii"), **json.loads(within)), strict=True))

    for pack_id in connection.scalars(sa.text("select id from packs order by id")).all():
        sections = _decompressed(connection.scalar(_PACK, {"id": pack_id})).split(_BETWEEN.encode(), 2)
        if len(sections) != 2:  # It has bodies, or is damaged, which `verify` reports.
            continue
        details = json.loads(sections[1])
        within = details.pop("within")
        bodies = [""] * len(details["rows"])
        for interchange_id in sorted({connection.scalar(_INTERCHANGE_OF, {"id": id_}) for id_ in within.pop("groups")}):
            for place, body in sent_in(interchange_id, json.dumps(within)):
                if place.pack_id == pack_id:
                    bodies[place.slot] = body
        whole = _BETWEEN.join([sections[0].decode(), json.dumps(details, separators=(",", ":")), *bodies])
        connection.execute(_SAVE, {"id": pack_id, "content": compressor.compress(whole.encode())})


def _decompressed(stored: bytes | None) -> bytes:
    try:
        return zstandard.decompress(stored) if stored else b""
    except zstandard.ZstdError:
        return b""


def _bodies(interchange: str, delimiters: Mapping[str, str], header: str, trailer: str) -> list[str]:
    """The exact inverse of writing bodies in ASCII. `header` and `trailer` are the tags around each."""
    # The terminator comes first, since its suffix is not among the characters that the others must differ from.
    separators = [
        (delimiters["segment"] + delimiters["suffix"], _SEGMENT),
        (delimiters["repetition"], _REPETITION),
        (delimiters["component"], _COMPONENT),
        (delimiters["element"], _ELEMENT),
    ]
    release = delimiters["release"]
    # Every second part is a released character, which stays as it is.
    parts = re.split(f"{re.escape(release)}(.)", interchange, flags=re.DOTALL) if release else [interchange]
    for written, neutral in separators:
        if written:
            parts[::2] = [part.replace(written, neutral) for part in parts[::2]]
    documents = "".join(parts).split(f"{_SEGMENT}{header}{_ELEMENT}")[1:]
    end = f"{_SEGMENT}{trailer}{_ELEMENT}"
    return [each[each.index(_SEGMENT) + 1 : each.rindex(end) + 1] for each in documents]
