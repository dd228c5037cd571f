"""Documents at rest. A pack holds some hundreds that are bound for one queue, compressed together.

It is the JSON of the kinds, the JSON of the details, and then the bodies as the partner will get them, all joined by
BETWEEN. Sealing reads no details. They hold what is needed to route and check the documents again without their source.

A pack whose documents were all sealed as they were stored has no bodies of its own: its details say in which groups
they are. No other copy comes to point at them, and a purge takes a copy's pack away with its interchange's bytes.
"""

from __future__ import annotations

import json
from collections.abc import Iterable, Sequence
from dataclasses import asdict
from functools import cached_property
from typing import Any, NamedTuple

from sqlalchemy import Connection, bindparam, select

from edibatch.core.columns import is_constant
from edibatch.core.documents import BETWEEN, Chunk, DocumentType, Layout, Property
from edibatch.core.problems import Problem
from edibatch.edi.syntax.delimiters import Delimiters
from edibatch.edi.syntax.spelling import Spelling
from edibatch.ledger.contents import decompress, interchange_bytes
from edibatch.ledger.sql import among, select_among
from edibatch.ledger.tables import copies, groups, kinds, packs

DOCUMENTS = 1000
"""The most in a pack, which bounds what it costs to read one document."""
_ALL = select(packs)
_SEALED = (
    select(copies.c.pack_id, copies.c.slot)
    .join(groups, groups.c.id == copies.c.group_id)
    .where(groups.c.interchange_id == bindparam("interchange"))
    .order_by(groups.c.id, copies.c.id)
)
"""In the order of the file."""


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


class Within(NamedTuple):
    """Where a pack's bodies are."""

    group_ids: Sequence[int]
    spelling: Spelling


def pack(documents: Chunk, prepared: Sequence[str], variant: str | None, within: Within | None = None) -> bytes:
    """Still to be compressed. Keys are not in it: the copies have them."""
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
    if within:
        details["within"], prepared = {"groups": within.group_ids, **asdict(within.spelling)}, []
    elif documents.problems:  # Only a refused body can hold the character that joins them.
        prepared = [body.replace(BETWEEN, "\ufffd") for body in prepared]
    sections = [json.dumps(_fold(documents.kinds)), json.dumps(details, separators=(",", ":")), *prepared]
    return BETWEEN.join(sections).encode(errors="surrogatepass")


class Pack:
    """Good for as long as its connection's transaction."""

    def __init__(self, connection: Connection, pack_id: int, content: bytes) -> None:
        self._connection, self._id = connection, pack_id
        kinds, self._details_text, *self._own_bodies = decompress(content).decode(errors="surrogatepass").split(BETWEEN)
        self.kinds: list[DocumentType] = self._unfold([_kind(fields) for fields in json.loads(kinds)])

    def __len__(self) -> int:
        return len(self._own_bodies or self._details["rows"])

    @cached_property
    def bodies(self) -> Sequence[str]:
        """One that is purged is empty."""
        if self._own_bodies:
            return self._own_bodies
        within, bodies = self._details["within"], [""] * len(self)
        spelling = Spelling(Delimiters(**within["delimiters"]), within["header"], within["trailer"])
        holding = select(groups.c.interchange_id).where(among(self._connection, groups.c.id, within["groups"]))
        for interchange_id in set(self._connection.scalars(holding)):
            if content := interchange_bytes(self._connection, interchange_id):
                places = self._connection.execute(_SEALED, {"interchange": interchange_id})
                for (pack_id, slot), body in zip(places, spelling.bodies(content), strict=True):
                    if pack_id == self._id:
                        bodies[slot] = body
        return bodies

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


def read_packs(connection: Connection, ids: Iterable[int | None]) -> dict[int, Pack]:
    wanted = {each for each in ids if each is not None}
    rows = select_among(connection, _ALL, packs.c.id, wanted)
    return {row.id: Pack(connection, row.id, row.content) for row in rows}


def read_kinds(connection: Connection) -> dict[int, DocumentType]:
    return {row.id: parse_kind(row.kind) for row in connection.execute(select(kinds))}
