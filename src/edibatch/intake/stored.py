"""Routes and checks open copies again, from what the ledger kept of them."""

from __future__ import annotations

from collections.abc import Iterator, Sequence
from dataclasses import replace
from itertools import groupby

from sqlalchemy import Connection, select, union_all, update

from edibatch.core.columns import concatenate, pick, shape, take
from edibatch.core.documents import Chunk
from edibatch.core.progress import Progress
from edibatch.intake.admission import Admission
from edibatch.intake.arrivals import Stored, without_repeats
from edibatch.intake.identity import Copy
from edibatch.intake.planning import COPIES
from edibatch.ledger import Ledger
from edibatch.ledger.packs import read_packs
from edibatch.ledger.sql import among
from edibatch.ledger.tables import configurations, copies, in_state, maps
from edibatch.routing.properties import SOURCE, inbox_of, with_constants

AT_ONCE = 10_000


def apply_configuration(ledger: Ledger, admission: Admission, progress: Progress) -> None:
    """Brings every open copy under the configuration in force. Nothing is sealed until this is done."""
    roster = admission.roster
    with ledger.read() as connection:
        if roster.fence(connection).applied:
            return
        ids = sorted(connection.scalars(union_all(*(select(copies.c.id).where(in_state(each)) for each in ("waiting", "suspended")))))
    for start in range(0, len(ids), AT_ONCE):
        with ledger.write() as connection:
            if roster.fence(connection).applied:
                return
            readmit(connection, admission, part := ids[start : start + AT_ONCE])
        progress("routing again", len(part))
    with ledger.write() as connection:
        roster.fence(connection)
        connection.execute(update(configurations).where(configurations.c.id == roster.configuration_id).values(applied=True))


def readmit(connection: Connection, admission: Admission, ids: Sequence[int], urgency: str = "") -> None:
    """Any of `ids` that is no longer open is passed over."""
    query = COPIES.add_columns(copies.c.map_id).where(among(connection, copies.c.id, ids), copies.c.pack_id.is_not(None))
    rows = connection.execute(query.where(in_state("waiting") | in_state("suspended")).order_by(copies.c.id)).all()
    names = {row.id: row.name for row in connection.execute(select(maps.c.id, maps.c.name))}
    for map_id, of_map in groupby(rows, key=lambda row: row.map_id):
        each = admission.roster.configuration.maps.get(names.get(map_id, ""))
        varied = set(each.variants) if each else set()
        for chunk, own, variant in _chunks(connection, [Copy._make(row[:-1]) for row in of_map]):
            variant = variant and (admission.router.partners.find(variant) or variant)
            if each:
                chunk = with_constants(chunk, {"map": each.name})
            for indexes in without_repeats(chunk.keys):
                arrival = Stored(take(chunk, indexes), map_id, pick(own, indexes), variant, varied)
                admission.admit(connection, arrival, urgency)


def _chunks(connection: Connection, own: Sequence[Copy]) -> Iterator[tuple[Chunk, list[Copy], str | None]]:
    """In the order of the copies, joined wherever neighbours can be."""
    packs = read_packs(connection, (copy.pack_id for copy in own))
    likeness = {id_: (shape(pack.documents), inbox_of(pack.documents), pack.variant) for id_, pack in packs.items()}
    for (_, _, variant), alike in groupby(own, key=lambda copy: likeness[copy.pack_id or 0]):
        members = list(alike)
        parts = []
        for pack_id, run in groupby(members, key=lambda copy: copy.pack_id or 0):
            part = take(packs[pack_id].documents, [copy.slot for copy in run])
            parts.append(part if SOURCE in part.properties else with_constants(part, {SOURCE: part.source}))
        chunk = concatenate(parts)
        yield replace(chunk, keys=[copy.key for copy in members]), members, variant
