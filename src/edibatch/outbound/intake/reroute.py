"""Routes and checks open copies again, from what the ledger kept of them."""

from __future__ import annotations

from collections.abc import Collection, Iterator, Sequence
from dataclasses import replace
from itertools import groupby
from typing import NamedTuple

from sqlalchemy import Connection

from edibatch.config import Configuration
from edibatch.core.columns import concatenate, pick, shape, take
from edibatch.core.documents import Chunk
from edibatch.core.progress import Progress
from edibatch.data.mapping import Map
from edibatch.ledger import Ledger
from edibatch.ledger.history import Copy, copies_by_key, copies_with_ids, open_ids
from edibatch.ledger.maps import read_revisions, recorded_maps
from edibatch.ledger.pacing import PacedWriter, steps
from edibatch.ledger.packs import read_packs
from edibatch.outbound.intake.admission import Admission
from edibatch.outbound.intake.from_ledger import FromLedger
from edibatch.outbound.intake.origins import without_repeats
from edibatch.outbound.routing.properties import SOURCE, inbox_of, with_constants


class StoredDocuments(NamedTuple):
    chunk: Chunk
    copies: Sequence[Copy]
    map: Map | None
    variant: str | None


def apply_configuration(ledger: Ledger, admission: Admission, progress: Progress) -> None:
    """Brings every open copy under the configuration in force. Nothing is sealed until this is done."""
    active_config, writer = admission.active_config, PacedWriter(ledger)
    with ledger.read() as connection:
        if active_config.check_version(connection).applied:
            return
        ids = open_ids(connection)
    for part in steps(ids):
        with writer.write() as connection:
            if active_config.check_version(connection).applied:
                return
            readmit(connection, admission, part)
        progress("routing again", len(part))
    with ledger.write() as connection:
        active_config.mark_applied(connection)


def readmit(
    connection: Connection,
    admission: Admission,
    ids: Collection[int],
    immediate_reason: str = "",
    *,
    without_rows: bool = False,
) -> None:
    """Passes over any of `ids` that is not open or has no body.

    `without_rows` says that their rows cannot be had. One that waits to be rebuilt then keeps its body, if its map
    is as it was.
    """
    still_open = [copy for copy in copies_with_ids(connection, ids) if copy.is_open]
    for stored in stored_documents(connection, admission.active_config.configuration, still_open):
        map_id = stored.copies[0].map_id
        variant = stored.variant and (admission.router.partners.find(stored.variant) or stored.variant)
        good = _revisions_of(connection, map_id, stored.map) if without_rows and stored.map else ()
        for indexes in without_repeats(stored.chunk.keys):
            chunk = take(stored.chunk, indexes)
            known = copies_by_key(connection, map_id, chunk.keys)
            origin = FromLedger(chunk, pick(stored.copies, indexes), known, stored.map, variant, good)
            admission.admit(connection, origin, immediate_reason)


def stored_documents(
    connection: Connection, configuration: Configuration, copies: Sequence[Copy]
) -> Iterator[StoredDocuments]:
    """Those of the copies that have bodies, in their order, joined into chunks wherever neighbours can be."""
    names = {each.id: name for name, each in recorded_maps(connection).items()}
    # The ledger learns a map's new name only when a pass starts.
    maps = {old: each for each in configuration.maps.values() for old in each.renamed_from} | dict(configuration.maps)
    packs = read_packs(connection, (copy.pack_id for copy in copies))
    likeness = {id_: (pack.variant, shape(pack.documents), inbox_of(pack.documents)) for id_, pack in packs.items()}
    with_bodies = (copy for copy in copies if copy.pack_id in packs)
    for (map_id, (variant, *_)), alike in groupby(with_bodies, lambda copy: (copy.map_id, likeness[copy.pack_id or 0])):
        members, parts = list(alike), []
        for pack_id, run in groupby(members, key=lambda copy: copy.pack_id or 0):
            part = take(packs[pack_id].documents, [copy.slot for copy in run])
            parts.append(part if SOURCE in part.properties else with_constants(part, {SOURCE: part.source}))
        chunk = replace(concatenate(parts), keys=[copy.key for copy in members])
        each = maps.get(names.get(map_id, ""))
        if map_id in names:
            chunk = with_constants(chunk, {"map": each.name if each else names[map_id]})
        yield StoredDocuments(chunk, members, each, variant)


def _revisions_of(connection: Connection, map_id: int, each: Map) -> set[int]:
    """Those that the map made as it is today, whatever its lookups were."""
    if each.unique_place:
        return set()  # A discarded document has given up its values, and only its rows can say what they were.
    revisions = read_revisions(connection, map_id)
    return {id_ for id_, revision in revisions.items() if revision.map_digest in (None, each.digest)}
