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
from edibatch.outbound.intake.origins import FromMap
from edibatch.outbound.intake.planning import known_copies


def record_as_sent(connection: Connection, admission: Admission, origin: FromMap) -> None:
    """Copies that have not gone are replaced. Faults do not matter, since nothing is written for a partner."""
    active_config, chunk = admission.active_config, origin.chunk
    active_config.fence(connection)
    known = known_copies(connection, origin.map_id, chunk.keys)
    removed = [copy.id for history in known.values() for copy in history if not copy.was_sent]
    connection.execute(delete(copies).where(among(connection, copies.c.id, removed)))
    kind_id = find_or_add(connection, kinds, type=chunk.kinds[0].type, kind=kind_text(chunk.kinds[0]))
    takers: defaultdict[int, list[int]] = defaultdict(list)
    for target, indexes in admission.router.route(chunk).items():
        takers[active_config.id_of(target.partner)] += indexes
    for partner_id, indexes in takers.items():
        numbers = {}
        for index in sorted(indexes):
            gone = [
                copy for copy in known.get(chunk.keys[index], ()) if copy.was_sent and copy.partner_id == partner_id
            ]
            address_id = active_config.address_ids.get(active_config.partner_names.get(partner_id, ""))
            if not gone or not origin.same_values(index, gone[-1]) or gone[-1].address_id not in (None, address_id):
                numbers[index] = gone[-1].copy_number + 1 if gone else 1
        admission.tally.skipped += len(indexes)
        if new := list(numbers):
            columns = {
                "key": pick(chunk.keys, new),
                "copy_number": list(numbers.values()),
                "fingerprint": origin.fingerprints(new),
                "revision_id": origin.revision_ids(new),
                "received_at": origin.received(new),
            }
            shared = {"map_id": origin.map_id, "partner_id": partner_id, "kind_id": kind_id, "state": "skipped"}
            add_many(connection, copies, columns, {**shared, "approved": False, "slot": 0, "characters": 0, "bytes": 0})
    origin.finish()
