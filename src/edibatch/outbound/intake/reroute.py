"""Routes and checks open copies again, from what the ledger kept of them."""

from __future__ import annotations

from collections.abc import Iterator, Sequence
from dataclasses import replace
from itertools import groupby
from typing import NamedTuple

from sqlalchemy import ColumnElement, Connection, select, union_all, update

from edibatch.core.columns import concatenate, pick, shape, take
from edibatch.core.documents import Chunk
from edibatch.core.progress import Progress
from edibatch.ledger import Ledger
from edibatch.ledger.packs import read_packs
from edibatch.ledger.sql import among
from edibatch.ledger.tables import configurations, copies, in_state, maps
from edibatch.outbound.intake.admission import Admission
from edibatch.outbound.intake.identity import Copy
from edibatch.outbound.intake.origins import FromLedger, without_repeats
from edibatch.outbound.intake.planning import COPIES
from edibatch.outbound.routing.properties import SOURCE, inbox_of, with_constants

AT_ONCE = 10_000


def apply_configuration(ledger: Ledger, admission: Admission, progress: Progress) -> None:
    """Brings every open copy under the configuration in force. Nothing is sealed until this is done."""
    active_config = admission.active_config
    with ledger.read() as connection:
        if active_config.fence(connection).applied:
            return
        ids = sorted(
            connection.scalars(
                union_all(*(select(copies.c.id).where(in_state(each)) for each in ("waiting", "suspended")))
            )
        )
    for start in range(0, len(ids), AT_ONCE):
        with ledger.write() as connection:
            if active_config.fence(connection).applied:
                return
            readmit(connection, admission, part := ids[start : start + AT_ONCE])
        progress("routing again", len(part))
    with ledger.write() as connection:
        active_config.fence(connection)
        connection.execute(
            update(configurations).where(configurations.c.id == active_config.configuration_id).values(applied=True)
        )


def readmit(connection: Connection, admission: Admission, ids: Sequence[int], urgency: str = "") -> None:
    """Any of `ids` that is no longer open is passed over."""
    configuration = admission.active_config.configuration
    for start in range(0, len(ids), AT_ONCE):
        is_open = in_state("waiting") | in_state("suspended")
        for stored in stored_documents(connection, ids[start : start + AT_ONCE], is_open):
            each = configuration.maps.get(stored.map or "")
            varied = set(each.variants) if each else set()
            variant = stored.variant and (admission.router.partners.find(stored.variant) or stored.variant)
            for indexes in without_repeats(stored.chunk.keys):
                origin = FromLedger(
                    take(stored.chunk, indexes), stored.map_id, pick(stored.copies, indexes), variant, varied
                )
                admission.admit(connection, origin, urgency)


class StoredDocuments(NamedTuple):
    chunk: Chunk
    copies: Sequence[Copy]
    map_id: int
    map: str | None
    variant: str | None


def stored_documents(
    connection: Connection, ids: Sequence[int], *conditions: ColumnElement[bool]
) -> Iterator[StoredDocuments]:
    """Those of the copies that have bodies, in their order, joined into chunks wherever neighbours can be."""
    query = COPIES.add_columns(copies.c.map_id).where(among(connection, copies.c.id, ids), *conditions)
    rows = connection.execute(query.where(copies.c.pack_id.is_not(None)).order_by(copies.c.id)).all()
    names = {row.id: row.name for row in connection.execute(select(maps.c.id, maps.c.name))}
    packs = read_packs(connection, (row.pack_id for row in rows))
    likeness = {id_: (pack.variant, shape(pack.documents), inbox_of(pack.documents)) for id_, pack in packs.items()}
    for (map_id, (variant, *_)), alike in groupby(rows, key=lambda row: (row.map_id, likeness[row.pack_id])):
        members = [Copy._make(row[:-1]) for row in alike]
        parts = []
        for pack_id, run in groupby(members, key=lambda copy: copy.pack_id or 0):
            part = take(packs[pack_id].documents, [copy.slot for copy in run])
            parts.append(part if SOURCE in part.properties else with_constants(part, {SOURCE: part.source}))
        chunk = replace(concatenate(parts), keys=[copy.key for copy in members])
        if map_id in names:
            chunk = with_constants(chunk, {"map": names[map_id]})
        yield StoredDocuments(chunk, members, map_id, names.get(map_id), variant)
