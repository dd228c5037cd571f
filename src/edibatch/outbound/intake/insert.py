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
from edibatch.outbound.intake.checks import DocumentCheck
from edibatch.outbound.intake.identity import CopyPlan
from edibatch.outbound.intake.origins import FromFile
from edibatch.outbound.intake.planning import TargetPlan

Columns = dict[str, Sequence[Any]]

_QUEUE = ("batch_id", "partition", "envelope", "urgency")


@dataclass
class NewCopies:
    """The copies of an order that are of one kind."""

    order: TargetPlan
    indexes: Sequence[int]
    """In the origin."""
    check: DocumentCheck
    variant: str | None

    def make(self, index: int) -> CopyPlan:
        return self.order.special.get(index, self.order.plain)


def store(
    connection: Connection,
    active_config: ActiveConfig,
    origin: FromFile,
    removed: Collection[int],
    all_new: Sequence[NewCopies],
    urgency: str,
) -> None:
    # Before the deletion, so that no new copy takes the id of one that is being replaced.
    first_id = next_copy_id(connection) if all_new else 0
    if removed:
        connection.execute(delete(copies).where(among(connection, copies.c.id, removed)))
    if not all_new:
        return
    kind_ids = {
        kind: find_or_add(connection, kinds, type=kind.type, kind=kind_text(kind))
        for kind in {new.check.bare_kind for new in all_new}
    }
    pack_ids = count(next_id(connection, tables.packs))
    packs: dict[int, bytes] = {}
    parts: defaultdict[str, list[Sequence[Any]]] = defaultdict(list)
    queue_ids = _queue_ids(connection, active_config, all_new, urgency)
    for new, ids, queue_id in zip(all_new, _ids(all_new, first_id), queue_ids, strict=True):
        shared = {"kind_id": kind_ids[new.check.bare_kind], "queue_id": queue_id, "partner_id": new.order.partner_id}
        columns = {
            **_identity(origin, new, ids),
            **_outcome(new.check),
            **_pack(new, pack_ids, packs),
            **{name: [value] * len(ids) for name, value in shared.items()},
        }
        for name, values in columns.items():
            parts[name].append(values)
    rows = {name: each[0] if len(each) == 1 else joined(each) for name, each in parts.items()}
    add_many(connection, copies, rows, {"map_id": origin.map_id})
    add_many(connection, tables.packs, {"id": list(packs), "content": list(packs.values())})


def _ids(all_new: Sequence[NewCopies], first: int) -> list[Sequence[int]]:
    """In the order of the documents. In a large chunk each partner's lie together, so sealing touches few pages."""
    if len(all_new) == 1:
        return [range(first, first + len(all_new[0].indexes))]
    indexes = joined(new.indexes for new in all_new)
    if len(indexes) > DOCUMENTS:
        indexes = [new.order.partner_id << 32 | index for new in all_new for index in new.indexes]
    ids = [0] * len(indexes)
    for id_, place in enumerate(sorted(range(len(indexes)), key=indexes.__getitem__), first):
        ids[place] = id_
    remaining = iter(ids)
    return [list(islice(remaining, len(new.indexes))) for new in all_new]


def _identity(origin: FromFile, new: NewCopies, ids: Sequence[int]) -> Columns:
    indexes, received = new.indexes, origin.received(new.indexes)
    columns: Columns = {
        "id": ids,
        "key": new.check.documents.keys,
        "fingerprint": origin.fingerprints(indexes),
        "revision_id": origin.revision_ids(indexes),
        "received_at": received,
    }
    fields = ("copy_number", "address_id", "approved")
    if not new.order.special:
        return columns | {name: [getattr(new.order.plain, name)] * len(ids) for name in fields}
    makes = [new.make(index) for index in indexes]
    columns["id"] = [make.replaces.id if make.replaces else id_ for make, id_ in zip(makes, ids, strict=True)]
    columns["received_at"] = [
        make.replaces.received_at if make.replaces else now for make, now in zip(makes, received, strict=True)
    ]
    return columns | {name: [getattr(make, name) for make in makes] for name in fields}


def _outcome(check: DocumentCheck) -> Columns:
    states = ["waiting"] * len(check.positions)
    problems: list[str | None] = [None] * len(states)
    causes = problems.copy()
    for index, found in check.problems.items():
        causes[index] = found[0].code
        states[index], problems[index] = "suspended", json.dumps([each.as_dict() for each in found])
    sizes = {"characters": check.prepared.characters, "bytes": check.prepared.bytes}
    return {"state": states, "problems": problems, "cause": causes, **sizes}


def _pack(new: NewCopies, ids: Iterator[int], packs: dict[int, bytes]) -> Columns:
    check, pack_ids, slots = new.check, list[int](), list[int]()
    for start in range(0, len(check.positions), DOCUMENTS):
        members, pack_id = range(len(check.positions))[start : start + DOCUMENTS], next(ids)
        documents = check.documents if len(members) == len(check.positions) else take(check.documents, members)
        packs[pack_id] = pack(documents, pick(check.prepared.bodies, members), new.variant)
        pack_ids += [pack_id] * len(members)
        slots += range(len(members))
    return {"pack_id": pack_ids, "slot": slots}


def _queue_ids(
    connection: Connection, active_config: ActiveConfig, all_new: Sequence[NewCopies], urgency: str
) -> list[int | None]:
    def queue_of(new: NewCopies) -> tuple[Any, ...] | None:
        target, check = new.order.target, new.check
        if target.batch is None:
            return None
        return (
            active_config.batch_ids[target.batch],
            target.partition,
            check.writer.envelope_key(check.kind),
            urgency or target.urgency,
        )

    wanted = [queue_of(new) for new in all_new]
    needed = {key for key in wanted if key}
    query = select(queues.c.id, *(queues.c[name] for name in _QUEUE)).where(
        among(connection, queues.c.batch_id, {key[0] for key in needed})
    )
    found = {tuple(row[1:]): row.id for row in connection.execute(query)}
    if new := sorted(needed - found.keys()):
        found.update(zip(new, count(next_id(connection, queues))))
        connection.execute(insert(queues), [dict(zip(_QUEUE, key, strict=True), id=found[key]) for key in new])
    return [found[key] if key else None for key in wanted]
