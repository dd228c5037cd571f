"""Writes checked copies to the ledger, in a few statements however many partners they are for."""

from __future__ import annotations

import json
from collections import defaultdict
from collections.abc import Collection, Iterator, Sequence
from dataclasses import dataclass
from itertools import count, islice
from typing import Any

from sqlalchemy import Connection, delete, insert, select

from edibatch.core.columns import joined, pick, take
from edibatch.ledger import tables
from edibatch.ledger.active_config import ActiveConfig
from edibatch.ledger.bulk import add_many
from edibatch.ledger.copies import next_copy_id
from edibatch.ledger.packs import DOCUMENTS, kind_text, pack
from edibatch.ledger.sql import among, find_or_add, next_id
from edibatch.ledger.tables import copies, kinds, queues
from edibatch.outbound.intake.checks import Lot
from edibatch.outbound.intake.identity import Make
from edibatch.outbound.intake.origins import Arrival
from edibatch.outbound.intake.planning import Order

Columns = dict[str, Sequence[Any]]

_QUEUE = ("batch_id", "partition", "envelope", "urgency")


@dataclass
class Draft:
    """The copies of an order that are of one kind."""

    order: Order
    indexes: Sequence[int]
    """In the arrival."""
    lot: Lot
    variant: str | None

    def make(self, index: int) -> Make:
        return self.order.special.get(index, self.order.plain)


def store(
    connection: Connection,
    active_config: ActiveConfig,
    arrival: Arrival,
    void: Collection[int],
    drafts: Sequence[Draft],
    urgency: str,
) -> None:
    # Before the deletion, so that no new copy takes the id of one that is being replaced.
    first_id = next_copy_id(connection) if drafts else 0
    if void:
        connection.execute(delete(copies).where(among(connection, copies.c.id, void)))
    if not drafts:
        return
    kind_ids = {
        kind: find_or_add(connection, kinds, type=kind.type, kind=kind_text(kind))
        for kind in {draft.lot.bare_kind for draft in drafts}
    }
    pack_ids = count(next_id(connection, tables.packs))
    packs: dict[int, bytes] = {}
    parts: defaultdict[str, list[Sequence[Any]]] = defaultdict(list)
    queue_ids = _queue_ids(connection, active_config, drafts, urgency)
    for draft, ids, queue_id in zip(drafts, _ids(drafts, first_id), queue_ids, strict=True):
        shared = {"kind_id": kind_ids[draft.lot.bare_kind], "queue_id": queue_id, "partner_id": draft.order.partner_id}
        columns = {
            **_identity(arrival, draft, ids),
            **_outcome(draft.lot),
            **_pack(draft, pack_ids, packs),
            **{name: [value] * len(ids) for name, value in shared.items()},
        }
        for name, values in columns.items():
            parts[name].append(values)
    rows = {name: each[0] if len(each) == 1 else joined(each) for name, each in parts.items()}
    add_many(connection, copies, rows, {"map_id": arrival.map_id})
    add_many(connection, tables.packs, {"id": list(packs), "content": list(packs.values())})


def _ids(drafts: Sequence[Draft], first: int) -> list[Sequence[int]]:
    """In the order of the documents. In a large chunk each partner's lie together, so sealing touches few pages."""
    if len(drafts) == 1:
        return [range(first, first + len(drafts[0].indexes))]
    indexes = joined(draft.indexes for draft in drafts)
    if len(indexes) > DOCUMENTS:
        indexes = [draft.order.partner_id << 32 | index for draft in drafts for index in draft.indexes]
    ids = [0] * len(indexes)
    for id_, place in enumerate(sorted(range(len(indexes)), key=indexes.__getitem__), first):
        ids[place] = id_
    remaining = iter(ids)
    return [list(islice(remaining, len(draft.indexes))) for draft in drafts]


def _identity(arrival: Arrival, draft: Draft, ids: Sequence[int]) -> Columns:
    indexes, received = draft.indexes, arrival.received(draft.indexes)
    columns: Columns = {
        "id": ids,
        "key": draft.lot.documents.keys,
        "fingerprint": arrival.fingerprints(indexes),
        "revision_id": arrival.revision_ids(indexes),
        "received_at": received,
    }
    fields = ("copy_number", "address_id", "approved")
    if not draft.order.special:
        return columns | {name: [getattr(draft.order.plain, name)] * len(ids) for name in fields}
    makes = [draft.make(index) for index in indexes]
    columns["id"] = [make.replaces.id if make.replaces else id_ for make, id_ in zip(makes, ids, strict=True)]
    columns["received_at"] = [
        make.replaces.received_at if make.replaces else now for make, now in zip(makes, received, strict=True)
    ]
    return columns | {name: [getattr(make, name) for make in makes] for name in fields}


def _outcome(lot: Lot) -> Columns:
    states = ["waiting"] * len(lot.positions)
    problems: list[str | None] = [None] * len(states)
    causes = problems.copy()
    for index, found in lot.problems.items():
        causes[index] = found[0].code
        states[index], problems[index] = "suspended", json.dumps([each.as_dict() for each in found])
    sizes = {"characters": lot.prepared.characters, "bytes": lot.prepared.bytes}
    return {"state": states, "problems": problems, "cause": causes, **sizes}


def _pack(draft: Draft, ids: Iterator[int], packs: dict[int, bytes]) -> Columns:
    lot, pack_ids, slots = draft.lot, list[int](), list[int]()
    for start in range(0, len(lot.positions), DOCUMENTS):
        members, pack_id = range(len(lot.positions))[start : start + DOCUMENTS], next(ids)
        documents = lot.documents if len(members) == len(lot.positions) else take(lot.documents, members)
        packs[pack_id] = pack(documents, pick(lot.prepared.bodies, members), draft.variant)
        pack_ids += [pack_id] * len(members)
        slots += range(len(members))
    return {"pack_id": pack_ids, "slot": slots}


def _queue_ids(
    connection: Connection, active_config: ActiveConfig, drafts: Sequence[Draft], urgency: str
) -> list[int | None]:
    def queue_of(draft: Draft) -> tuple[Any, ...] | None:
        target, lot = draft.order.target, draft.lot
        if target.batch is None:
            return None
        return (
            active_config.batch_ids[target.batch],
            target.partition,
            lot.writer.envelope_key(lot.kind),
            urgency or target.urgency,
        )

    wanted = [queue_of(draft) for draft in drafts]
    needed = {key for key in wanted if key}
    query = select(queues.c.id, *(queues.c[name] for name in _QUEUE)).where(
        among(connection, queues.c.batch_id, {key[0] for key in needed})
    )
    found = {tuple(row[1:]): row.id for row in connection.execute(query)}
    if new := sorted(needed - found.keys()):
        found.update(zip(new, count(next_id(connection, queues))))
        connection.execute(insert(queues), [dict(zip(_QUEUE, key, strict=True), id=found[key]) for key in new])
    return [found[key] if key else None for key in wanted]
