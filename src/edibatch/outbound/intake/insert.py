"""Writes checked copies to the ledger, in a few statements however many partners they are for."""

from __future__ import annotations

from collections import defaultdict
from collections.abc import Collection, Iterable, Sequence
from dataclasses import dataclass, replace
from itertools import islice

from sqlalchemy import Connection

from edibatch import edi
from edibatch.core.columns import joined, pick, take
from edibatch.core.documents import Chunk
from edibatch.data.mapping.keys import joined_keys
from edibatch.data.mapping.sending import After
from edibatch.edi.references import REFERENCE, with_references
from edibatch.ledger import copies
from edibatch.ledger.active_config import ActiveConfig
from edibatch.ledger.copies import AWAITING_REBUILD, State
from edibatch.ledger.new_copies import QueueKey, adding_packs, delete_replaced_packs, kind_ids, next_pack_id, queue_ids
from edibatch.ledger.packs import DOCUMENTS, Pack, RecentPacks, new_pack
from edibatch.ledger.references import set_references
from edibatch.outbound.intake.checks import DocumentCheck
from edibatch.outbound.intake.origins import Columns, DocumentOrigin
from edibatch.outbound.intake.planning import AdmissionPlan, TargetPlan


@dataclass
class NewCopies:
    """Copies for one target that are of one document type."""

    plan: TargetPlan
    indexes: Sequence[int]
    """In the origin."""
    check: DocumentCheck
    variant: str | None

    def only(self, members: Sequence[int]) -> NewCopies:
        """Those at these positions, with their problems."""
        if len(members) == len(self.indexes):
            return self
        problems, notes = (
            defaultdict(list, {new: found[old] for new, old in enumerate(members) if old in found})
            for found in (self.check.problems, self.check.notes)
        )
        check = replace(self.check, positions=pick(self.check.positions, members), problems=problems, notes=notes)
        return replace(self, indexes=pick(self.indexes, members), check=check)


def store_copies(
    connection: Connection,
    active_config: ActiveConfig,
    origin: DocumentOrigin,
    removed: Collection[int],
    all_new: Sequence[NewCopies],
    immediate_reason: str,
    recent_packs: RecentPacks,
) -> None:
    if not all_new:
        copies.remove(connection, removed)
        return
    kinds = kind_ids(connection, {new.check.bare_kind for new in all_new})
    queue_keys = [_queue_key(active_config, new, immediate_reason) for new in all_new]
    queues = queue_ids(connection, {key for key in queue_keys if key})
    first_pack, packs = next_pack_id(connection), list[Pack]()
    parts = []
    for new, queue_key in zip(all_new, queue_keys, strict=True):
        shared = {"kind_id": kinds[new.check.bare_kind], "queue_id": queues[queue_key] if queue_key else None}
        columns = {
            **_outcome(new.check, State.DEFERRED if origin.rules.defers else State.WAITING),
            **_pack(new, first_pack, packs),
            **{name: [value] * len(new.indexes) for name, value in shared.items()},
        }
        if origin.rules.after:
            columns["after_key"] = _after_keys(new.check.documents, origin.rules.after)
        parts.append(columns)
    with adding_packs(connection, first_pack, packs, recent_packs):
        ids = _write(connection, origin, removed, [(new.plan, new.indexes) for new in all_new], parts)
    planned = (new.plan.of(index) for new in all_new if new.plan.known for index in new.indexes)
    delete_replaced_packs(connection, [each.replaces for each in planned if each.replaces])
    set_references(connection, ids, joined(_references(new.check) for new in all_new))


def ended_suspensions(all_new: Sequence[NewCopies]) -> dict[int, str]:
    """By id, the cause of each suspended copy that is replaced by one without that cause."""
    ended = {}
    for new in (each for each in all_new if each.plan.known):
        for at, index in enumerate(new.indexes):
            old, problems = new.plan.of(index).replaces, new.check.problems.get(at)
            still = problems[0].code if problems else None
            if old and old.state == State.SUSPENDED and old.cause and old.cause not in (still, AWAITING_REBUILD.code):
                ended[old.id] = old.cause
    return ended


def store_skipped(connection: Connection, origin: DocumentOrigin, plan: AdmissionPlan) -> int:
    """Records the planned copies as sent by another system, without their bodies. Returns how many they are."""
    if not plan.targets:
        copies.remove(connection, plan.removed)
        return 0
    [kind_id] = kind_ids(connection, origin.chunk.kinds[:1]).values()
    shared = {"state": State.SKIPPED.value, "kind_id": kind_id, "slot": 0, "characters": 0, "bytes": 0}
    parts: list[Columns] = [
        {name: [value] * len(each.indexes) for name, value in shared.items()} for each in plan.targets
    ]
    _write(connection, origin, plan.removed, [(each, each.indexes) for each in plan.targets], parts)
    return sum(len(each.indexes) for each in plan.targets)


def _write(
    connection: Connection,
    origin: DocumentOrigin,
    removed: Collection[int],
    members: Sequence[tuple[TargetPlan, Sequence[int]]],
    parts: Sequence[Columns],
) -> Sequence[int]:
    """`parts` has, for each of the `members`, the columns that do not say which copies they are. Returns their ids."""
    new_ids = _new_ids(members, copies.next_copy_id(connection))
    parts = [
        {**part, **_identity(origin, plan, indexes, ids)}
        for part, (plan, indexes), ids in zip(parts, members, new_ids, strict=True)
    ]
    planned = (plan.of(index) for plan, indexes in members if plan.known for index in indexes)
    copies.remove(connection, {*removed, *(each.replaces.id for each in planned if each.replaces)})
    names = ["id", *(name for name in parts[0] if name != "id")]
    columns = {name: parts[0][name] if len(parts) == 1 else joined(part[name] for part in parts) for name in names}
    copies.insert(connection, origin.map_id, columns)
    return columns["id"]


def _new_ids(members: Sequence[tuple[TargetPlan, Sequence[int]]], first: int) -> Iterable[Sequence[int]]:
    """In the order of the documents. In a large chunk each partner's lie together, so sealing touches few pages."""
    if len(members) == 1:
        return [range(first, first + len(members[0][1]))]
    order = joined(indexes for _, indexes in members)
    if len(order) > DOCUMENTS:
        order = [plan.partner_id << 32 | index for plan, indexes in members for index in indexes]
    ids = [0] * len(order)
    for id_, place in enumerate(sorted(range(len(order)), key=order.__getitem__), first):
        ids[place] = id_
    remaining = iter(ids)
    return [list(islice(remaining, len(indexes))) for _, indexes in members]


def _identity(origin: DocumentOrigin, plan: TargetPlan, indexes: Sequence[int], ids: Sequence[int]) -> Columns:
    columns: Columns = {
        "id": ids,
        "key": pick(origin.chunk.keys, indexes),
        "partner_id": [plan.partner_id] * len(ids),
        **origin.columns(indexes, plan.known),
    }
    fields = ("copy_number", "address_id", "approved")
    if not plan.known:
        return columns | {name: [getattr(plan.first, name)] * len(ids) for name in fields}
    planned = [plan.of(index) for index in indexes]
    for name in ("id", "received_at"):
        pairs = zip(planned, columns[name], strict=True)
        columns[name] = [getattr(each.replaces, name) if each.replaces else new for each, new in pairs]
    return columns | {name: [getattr(each, name) for each in planned] for name in fields}


def _outcome(check: DocumentCheck, passed: State) -> Columns:
    states = [passed.value] * len(check.positions)
    for at in check.problems:
        states[at] = State.SUSPENDED.value
    sizes = {"characters": check.prepared.characters, "bytes": check.prepared.bytes}
    return {"state": states, **copies.problem_columns(len(states), check.problems, check.notes), **sizes}


def _references(check: DocumentCheck) -> Sequence[str]:
    """Those in the bodies as the partner will get them, and those that the map adds."""
    properties = check.documents.properties.items()
    added = {name.removeprefix(REFERENCE): column.values for name, column in properties if name.startswith(REFERENCE)}
    return with_references(edi.reference_texts(check.kind, check.prepared.bodies), added)


def _after_keys(documents: Chunk, after: After) -> Sequence[str | None]:
    """A copy that was made before its map had `after` has none, and waits until it is made again."""
    if not documents.properties.keys() >= set(after.key_properties):
        return [None] * len(documents)
    return joined_keys([documents.properties[name].values for name in after.key_properties])


def _pack(new: NewCopies, first_id: int, packs: list[Pack]) -> Columns:
    """Adds the documents to `packs`, whose ids count from `first_id`."""
    check, pack_ids, slots = new.check, list[int](), list[int]()
    for start in range(0, len(check.positions), DOCUMENTS):
        members = range(len(check.positions))[start : start + DOCUMENTS]
        documents = check.documents if len(members) == len(check.positions) else take(check.documents, members)
        pack_ids += [first_id + len(packs)] * len(members)
        slots += range(len(members))
        packs.append(new_pack(documents, pick(check.prepared.bodies, members), new.variant))
    return {"pack_id": pack_ids, "slot": slots}


def _queue_key(active_config: ActiveConfig, new: NewCopies, immediate_reason: str) -> QueueKey | None:
    target, check = new.plan.target, new.check
    if target.batch is None:
        return None
    envelope = check.writer.envelope_key(check.kind)
    reason = immediate_reason or target.immediate_reason
    return QueueKey(active_config.batch_ids[target.batch], target.partition, envelope, reason)
