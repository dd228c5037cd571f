"""Checks the ledger's invariants, in one snapshot and without holding up any worker."""

from __future__ import annotations

from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from itertools import groupby, pairwise
from typing import Any

from sqlalchemy import ColumnElement, Connection, Select, Table, exists, func, or_, select
from zstandard import ZstdError

from edibatch.config import Configuration
from edibatch.core.problems import Problem
from edibatch.ledger import active_config
from edibatch.ledger.copies import OPEN, State, in_state
from edibatch.ledger.deliveries.states import FINISHED
from edibatch.ledger.packs import stored_pack
from edibatch.ledger.received_tables import received_documents
from edibatch.ledger.sql import AnyRow, pages
from edibatch.ledger.store import Store
from edibatch.ledger.tables import (
    addresses,
    contents,
    copies,
    counters,
    deliveries,
    events,
    groups,
    interchanges,
    packs,
    queues,
)
from edibatch.ledger.upkeep.received import broken_invariants, unpacked_size

_NAMED = 5
_REMEDY = "Stop the workers and keep a `backup` of the ledger as it is. Then `restore` the last one that was sound."


@dataclass(frozen=True, slots=True)
class Verification:
    documents: int
    """Each partner's copy counts, and each received document."""
    interchanges: int
    problems: tuple[Problem, ...]
    notes: tuple[str, ...]
    """Jumps in control numbers that a person or the configuration asked for."""

    @property
    def exit_status(self) -> int:
        return 1 if self.problems else 0


def verify(connection: Connection, store: Store, configuration: Configuration) -> Verification:
    if damage := store.inspect(connection):
        return Verification(0, 0, tuple(_broken("ledger-damaged", "the file is damaged", damage)), ())
    notes: list[str] = []
    problems = [
        *_check_copies(connection),
        *_check_interchanges(connection),
        *_check_numbers(connection, configuration, notes),
        *_check_bodies(connection),
        *(problem for each in broken_invariants(connection, _NAMED + 1) for problem in _broken(*each)),
    ]
    documents = _count(connection, copies) + _count(connection, received_documents)
    return Verification(documents, _count(connection, interchanges), tuple(problems), tuple(notes))


def _check_copies(connection: Connection) -> Iterator[Problem]:
    def keys(*conditions: ColumnElement[bool]) -> Sequence[Any]:
        return _some(connection, select(copies.c.key).where(*conditions))

    in_its_partners_interchange = exists().where(
        groups.c.id == copies.c.group_id,
        interchanges.c.id == groups.c.interchange_id,
        interchanges.c.partner_id == copies.c.partner_id,
    )
    is_sealed = copies.c.group_id.is_not(None)
    found = keys(in_state(State.RELEASED, State.ACCEPTED, State.REJECTED), ~in_its_partners_interchange)
    yield from _broken("document-lost", "released documents are in no interchange of their partner", found)

    found = keys(
        in_state(State.WAITING, State.DEFERRED),
        or_(copies.c.pack_id.is_(None), ~exists().where(queues.c.id == copies.c.queue_id)),
    )
    yield from _broken("document-lost", "waiting documents have no body or no batch", found)

    found = keys(is_sealed, in_state(*OPEN, State.WITHDRAWN, State.SKIPPED))
    yield from _broken("document-doubled", "documents that are in an interchange are not marked as released", found)

    earlier = copies.alias("earlier")
    went_before = exists().where(
        *(earlier.c[name] == copies.c[name] for name in ("key", "map_id", "partner_id")),
        earlier.c.copy_number < copies.c.copy_number,
        or_(earlier.c.group_id.is_not(None), earlier.c.state == State.SKIPPED),
    )
    # A person approves a copy. One that its map's `repeat` or `on_change` calls for has `changed_at`.
    was_asked_for = copies.c.approved | copies.c.changed_at.is_not(None)
    found = keys(copies.c.copy_number > 1, is_sealed, ~was_asked_for, ~in_state(State.DISCARDED), went_before)
    yield from _broken("document-doubled", "documents went a second time though nobody asked", found)


def _check_interchanges(connection: Connection) -> Iterator[Problem]:
    def numbers(*conditions: ColumnElement[bool]) -> Sequence[Any]:
        return _some(connection, select(interchanges.c.control_number).where(*conditions))

    its_groups = groups.c.interchange_id == interchanges.c.id
    members = select(func.count()).where(copies.c.group_id == groups.c.id).scalar_subquery()
    total = select(func.coalesce(func.sum(groups.c.documents), 0)).where(its_groups).scalar_subquery()
    found = numbers(or_(total != interchanges.c.documents, exists().where(its_groups, members != groups.c.documents)))
    yield from _broken("count-wrong", "interchanges do not hold the documents that were sealed into them", found)

    its_deliveries = deliveries.c.interchange_id == interchanges.c.id
    on_its_way = exists().where(its_deliveries, deliveries.c.state.not_in(FINISHED))
    arrived = exists().where(its_deliveries, deliveries.c.state == "delivered")
    found = numbers(~on_its_way, or_(interchanges.c.delivered_at.is_(None), ~arrived))
    yield from _broken("delivery-lost", "interchanges are neither delivered nor on their way", found)

    unpurged = exists().where(its_groups, copies.c.group_id == groups.c.id, copies.c.pack_id.is_not(None))
    found = numbers(~exists().where(contents.c.id == interchanges.c.id), or_(on_its_way, unpurged))
    yield from _broken("content-lost", "interchanges that were not purged have no bytes", found)

    unasked = select(deliveries.c.interchange_id).where(~deliveries.c.again, deliveries.c.state != "dropped")
    twice = unasked.group_by(deliveries.c.interchange_id, deliveries.c.port).having(func.count() > 1)
    found = numbers(interchanges.c.id.in_(twice))
    yield from _broken("delivery-doubled", "interchanges go twice through one port though nobody asked", found)


def _check_numbers(connection: Connection, configuration: Configuration, notes: list[str]) -> Iterator[Problem]:
    """The sequence proves that no interchange is missing. Control numbers may jump, but go back only when told to."""
    labels = {
        row.id: f"{row.receiver} (test)" if row.test else row.receiver for row in connection.execute(select(addresses))
    }
    counted = {(row.address_id, row.series): row.next for row in connection.execute(select(counters))}
    configured = active_config.match(connection, configuration)[0]
    numberings = {row.address_id: configuration.writers[name].interchange_numbers for name, row in configured.items()}
    forced = connection.scalars(select(events.c.detail).where(events.c.action == "numbers --force")).all()

    def may_go_back(address_id: int, number: int) -> bool:
        """Whether an address that is no longer configured was set to wrap is not known."""
        numbering = numberings.get(address_id)
        was_forced = any(each.startswith("next interchange ") and f": {number}, was" in each for each in forced)
        return numbering is None or (numbering.wrap and number == numbering.start) or was_forced

    gaps, repeats, seen = [], [], dict[int, int]()
    drawn = select(interchanges.c.address_id, interchanges.c.sequence, interchanges.c.number)
    drawn = drawn.order_by(interchanges.c.address_id, interchanges.c.sequence).execution_options(yield_per=10_000)
    for address_id, rows in groupby(connection.execute(drawn), lambda row: row.address_id):
        label, numbers = labels.get(address_id, address_id), [row.number for row in rows]
        seen[address_id] = len(numbers)
        for number, following in pairwise([*numbers, counted.get((address_id, "interchange"), 0)]):
            if following <= number and not may_go_back(address_id, following):
                repeats.append(f"{following} after {number} for {label}")
            elif following != number + 1:
                notes.append(f"interchange numbers for {label} go from {number} to {following}")
    for address_id, label in labels.items():
        if (sealed := counted.get((address_id, "sequence"), 1) - 1) != (kept := seen.get(address_id, 0)):
            gaps.append(f"{kept:,} of {sealed:,} for {label}")
    yield from _broken("interchange-lost", "the ledger does not have the interchanges that it counted", gaps)
    yield from _broken("number-repeated", "interchange numbers go back though nobody asked", repeats)


def _check_bodies(connection: Connection) -> Iterator[Problem]:
    """Unpacks every interchange and pack, which tests its checksum."""
    sized = select(contents, interchanges.c.bytes, interchanges.c.control_number).join(
        interchanges, interchanges.c.id == contents.c.id
    )
    found = [
        row.control_number
        for page in pages(connection, sized, contents)
        for row in page
        if unpacked_size(row.content) != row.bytes
    ]
    yield from _broken("content-lost", "the bytes of interchanges are damaged", found)

    sizes = {row.id: _slots(row) for page in pages(connection, select(packs), packs) for row in page}
    used = select(copies.c.pack_id, func.max(copies.c.slot), func.min(copies.c.key)).where(
        copies.c.pack_id.is_not(None)
    )
    found = [key for id_, slot, key in connection.execute(used.group_by(copies.c.pack_id)) if slot >= sizes.get(id_, 0)]
    yield from _broken("content-lost", "the bodies of documents are damaged or missing, among them", found)


def _slots(row: AnyRow) -> int:
    try:
        return len(stored_pack(row.content))
    except (ZstdError, ValueError):
        return 0


def _count(connection: Connection, table: Table) -> int:
    return connection.scalar(select(func.count()).select_from(table)) or 0


def _some(connection: Connection, query: Select[Any]) -> Sequence[Any]:
    return connection.scalars(query.limit(_NAMED + 1)).all()


def _broken(code: str, what: str, found: Sequence[Any]) -> Iterator[Problem]:
    if found:
        named = ", ".join(map(str, found[:_NAMED])) + (", ..." if len(found) > _NAMED else "")
        yield Problem(code, f"{what}: {named}", _REMEDY)
