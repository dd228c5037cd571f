"""Documents at rest. A pack holds some hundreds that are bound for one queue, compressed together.

It is the JSON of the kinds, the JSON of the details, and then the bodies as the partner will get them, all joined by
BETWEEN. Sealing reads no details. They hold what is needed to route and check the documents again without their source.
"""

from __future__ import annotations

import json
from collections.abc import Collection, Iterable, Sequence
from functools import cached_property
from typing import Any

from sqlalchemy import Connection, select

from edibatch.core.columns import is_constant
from edibatch.core.documents import BETWEEN, Chunk, DocumentType, Layout, Property
from edibatch.core.problems import Problem
from edibatch.ledger.contents import decompress
from edibatch.ledger.sql import among, among_parameter
from edibatch.ledger.tables import copies, kinds, packs

DOCUMENTS = 1000
"""The most in a pack, which bounds what it costs to read one document."""
_PACKS = select(packs).where(among_parameter(packs.c.id, "ids"))


def kind_text(kind: DocumentType) -> str:
    """For the kinds table. The header is left out, since it can differ for every document."""
    return json.dumps(kind._replace(header=""))


def parse_kind(text: str) -> DocumentType:
    return _kind(json.loads(text))


def _kind(fields: list[Any]) -> DocumentType:
    kind = DocumentType(*fields)
    return kind._replace(layout=Layout(*kind.layout)) if kind.layout else kind


def _fold(values: Sequence[Any]) -> list[Any]:
    return [values[0]] if is_constant(values) else list(values)


def pack(documents: Chunk, prepared: Sequence[str], variant: str | None) -> bytes:
    """A pack, still to be compressed."""
    return new_pack(documents, prepared, variant).encoded()


def new_pack(documents: Chunk, prepared: Sequence[str], variant: str | None) -> Pack:
    """Keys are not in it: the copies have them."""
    details: dict[str, Any] = {
        "source": documents.source,
        "rows": list(documents.rows),
        "properties": {name: [column.type, _fold(column.values)] for name, column in documents.properties.items()},
        "problems": {index: [each.as_dict() for each in found] for index, found in documents.problems.items()},
        "variant": variant,
    }
    if prepared != documents.bodies:
        pairs = enumerate(zip(documents.bodies, prepared, strict=True))
        details["originals"] = {index: body for index, (body, changed) in pairs if body != changed}
    if documents.problems:  # Only a refused body can hold the character that joins them.
        prepared = [body.replace(BETWEEN, "\ufffd") for body in prepared]
    return Pack(json.dumps(_fold(documents.kinds)), json.dumps(details, separators=(",", ":")), list(prepared))


def stored_pack(content: bytes) -> Pack:
    kinds, details, *bodies = decompress(content).decode(errors="surrogatepass").split(BETWEEN)
    return Pack(kinds, details, bodies)


class Pack:
    def __init__(self, kinds_text: str, details_text: str, bodies: Sequence[str]) -> None:
        self._kinds_text, self._details_text = kinds_text, details_text
        self.bodies = bodies
        """As the partner will get them. One that is purged is empty."""
        self.kinds: list[DocumentType] = self._unfold([_kind(fields) for fields in json.loads(kinds_text)])

    def __len__(self) -> int:
        return len(self.bodies)

    def encoded(self) -> bytes:
        return BETWEEN.join([self._kinds_text, self._details_text, *self.bodies]).encode(errors="surrogatepass")

    @property
    def variant(self) -> str | None:
        """The partner whose variant of the map made these."""
        name: str | None = self._details["variant"]
        return name

    @cached_property
    def documents(self) -> Chunk:
        """As they came, before the partner's replacements, and with empty keys."""
        details, bodies = self._details, list(self.bodies)
        for index, body in details.get("originals", {}).items():
            bodies[int(index)] = body
        return Chunk(
            [""] * len(bodies),
            self.kinds,
            bodies,
            details["source"],
            details["rows"],
            {name: Property(self._unfold(values), type_) for name, (type_, values) in details["properties"].items()},
            {int(index): [Problem(**each) for each in found] for index, found in details["problems"].items()},
        )

    @cached_property
    def _details(self) -> Any:
        return json.loads(self._details_text)

    def _unfold(self, values: list[Any]) -> list[Any]:
        return values * len(self) if len(values) == 1 else values


class RecentPacks:
    """The packs that were stored last, so that sealing them at once need not take them apart again."""

    def __init__(self) -> None:
        self._by_id: dict[int, tuple[bytes, Pack]] = {}

    def replace(self, ids: Iterable[int], contents: Iterable[bytes], packs: Iterable[Pack]) -> None:
        self._by_id = dict(zip(ids, zip(contents, packs, strict=True), strict=True))

    def pack(self, id_: int, content: bytes) -> Pack:
        """The content decides, since after a rollback or a purge the id stands for another."""
        recent = self._by_id.pop(id_, None)
        return recent[1] if recent and recent[0] == content else stored_pack(content)


def read_packs(connection: Connection, ids: Iterable[int | None], recent: RecentPacks | None = None) -> dict[int, Pack]:
    wanted = {each for each in ids if each is not None}
    rows = connection.execute(_PACKS, {"ids": wanted})
    return {row.id: recent.pack(row.id, row.content) if recent else stored_pack(row.content) for row in rows}


def read_bodies(connection: Connection, copy_ids: Collection[int]) -> dict[int, str]:
    """By copy id, as their partners get them. Those that have been purged are left out."""
    query = select(copies.c.id, copies.c.pack_id, copies.c.slot).where(among(copies.c.id, copy_ids))
    rows = connection.execute(query).all()
    found = read_packs(connection, (row.pack_id for row in rows))
    return {row.id: found[row.pack_id].bodies[row.slot] for row in rows if row.pack_id in found}


def read_kinds(connection: Connection) -> dict[int, DocumentType]:
    return {row.id: parse_kind(row.kind) for row in connection.execute(select(kinds))}
