"""Records documents as sent by another system, so that edibatch never sends them."""

from __future__ import annotations

from collections import defaultdict

from sqlalchemy import Connection, delete

from edibatch.core.columns import pick
from edibatch.ledger.bulk import add_many
from edibatch.ledger.packs import kind_text
from edibatch.ledger.sql import among, find_or_add
from edibatch.ledger.tables import copies, kinds
from edibatch.outbound.intake.admission import Admission
from edibatch.outbound.intake.origins import Mapped
from edibatch.outbound.intake.planning import known_copies


def record_as_sent(connection: Connection, admission: Admission, arrival: Mapped) -> None:
    """Copies that have not gone are replaced. Faults do not matter, since nothing is written for a partner."""
    active_config, chunk = admission.active_config, arrival.chunk
    active_config.fence(connection)
    known = known_copies(connection, arrival.map_id, chunk.keys)
    void = [copy.id for history in known.values() for copy in history if not copy.has_gone]
    connection.execute(delete(copies).where(among(connection, copies.c.id, void)))
    kind_id = find_or_add(connection, kinds, type=chunk.kinds[0].type, kind=kind_text(chunk.kinds[0]))
    takers: defaultdict[int, list[int]] = defaultdict(list)
    for target, indexes in admission.router.route(chunk).items():
        takers[active_config.id_of(target.partner)] += indexes
    for partner_id, indexes in takers.items():
        numbers = {}
        for index in sorted(indexes):
            gone = [
                copy for copy in known.get(chunk.keys[index], ()) if copy.has_gone and copy.partner_id == partner_id
            ]
            address_id = active_config.address_ids.get(active_config.partner_names.get(partner_id, ""))
            if not gone or not arrival.same_values(index, gone[-1]) or gone[-1].address_id not in (None, address_id):
                numbers[index] = gone[-1].copy_number + 1 if gone else 1
        admission.tally.skipped += len(indexes)
        if new := list(numbers):
            columns = {
                "key": pick(chunk.keys, new),
                "copy_number": list(numbers.values()),
                "fingerprint": arrival.fingerprints(new),
                "revision_id": arrival.revision_ids(new),
                "received_at": arrival.received(new),
            }
            shared = {"map_id": arrival.map_id, "partner_id": partner_id, "kind_id": kind_id, "state": "skipped"}
            add_many(connection, copies, columns, {**shared, "approved": False, "slot": 0, "characters": 0, "bytes": 0})
    arrival.finish()
