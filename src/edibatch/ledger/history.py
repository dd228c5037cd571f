"""What intake and repairs read of the copies that the ledger has."""

from __future__ import annotations

import re
from collections import defaultdict
from collections.abc import Collection, Mapping, Sequence
from datetime import datetime
from typing import Any, NamedTuple

from sqlalchemy import ColumnElement, Connection, case, func, literal_column, select, union, union_all

from edibatch.core.documents import BETWEEN
from edibatch.core.problems import Problem
from edibatch.edi import EnvelopeAddress
from edibatch.ledger.copies import OPEN, State, in_state
from edibatch.ledger.sql import among, read_columns
from edibatch.ledger.tables import addresses, copies, maps, partners

NEEDS_JUDGING = -1
"""In `summarize`, stands for the partner of a copy about which a summary cannot tell enough."""

_LEADING_ZEROS = re.compile(r"0(?<![0-9.]0)0*(?=[0-9])")  # It starts with a literal, which is quick to search for.


class Copy(NamedTuple):
    """A row of the copies table, which says what each field means."""

    id: int
    key: str
    map_id: int
    partner_id: int
    copy_number: int
    state: str
    fingerprint: int
    revision_id: int
    received_at: datetime
    changed_at: datetime | None
    address_id: int | None
    approved: bool
    queue_id: int | None
    pack_id: int | None
    slot: int
    group_id: int | None
    feed_id: int | None
    send_number: int | None
    cause: str | None
    problems: Sequence[Mapping[str, Any]] | None

    @property
    def is_open(self) -> bool:
        return self.state in OPEN

    @property
    def was_sent(self) -> bool:
        """In one of our interchanges or, as a baseline says, by another system."""
        return self.group_id is not None or self.state == State.SKIPPED

    @property
    def made_at(self) -> datetime:
        return self.changed_at or self.received_at

    def problems_with(self, codes: Collection[str]) -> list[Problem]:
        return [Problem(**each) for each in self.problems or () if each["code"] in codes]


_COPIES = select(*(copies.c[name] for name in Copy._fields))


def copies_with_ids(connection: Connection, ids: Collection[int]) -> list[Copy]:
    """In the order of their ids."""
    return _read(connection, among(copies.c.id, ids), order=copies.c.id)


def copies_by_key(
    connection: Connection, map_id: int, keys: Collection[str], last: int | None = None
) -> Mapping[str, Sequence[Copy]]:
    """Each document's copies, oldest first. `last` limits how many of each partner's are read."""
    if not keys:
        return {}
    conditions = [among(copies.c.key, keys), copies.c.map_id == map_id]
    if last is not None:
        later = copies.alias("later")
        same = [later.c[name] == copies.c[name] for name in ("key", "map_id", "partner_id")]
        conditions.append(~select(later.c.id).where(*same, later.c.copy_number == copies.c.copy_number + last).exists())
    known: defaultdict[str, list[Copy]] = defaultdict(list)
    for copy in _read(connection, *conditions, order=copies.c.copy_number):
        known[copy.key].append(copy)
    return known


def open_ids(connection: Connection) -> list[int]:
    return sorted(connection.scalars(union_all(*(select(copies.c.id).where(in_state(state)) for state in OPEN))))


def open_keys(connection: Connection, map_id: int, feed_id: int | None) -> set[str]:
    """The keys of a map's open copies whose rows are in a feed or, with None, in the map's own sources."""
    query = select(copies.c.key).where(copies.c.map_id == map_id, copies.c.feed_id == feed_id)
    if feed_id:
        query = query.where(copies.c.feed_id > literal_column("0"), copies.c.group_id.is_(None))  # As the index has it.
    return set(connection.scalars(union_all(*(query.where(in_state(state)) for state in OPEN))))


def maps_with_waiting_copies(connection: Connection) -> set[int]:
    waiting = (select(copies.c.map_id).where(in_state(state)) for state in (State.WAITING, State.DEFERRED))
    return set(connection.scalars(union(*waiting)))


def queues_with_copies_of(connection: Connection, queue_ids: Collection[int], map_names: Collection[str]) -> set[int]:
    """Those of the queues in which a copy of one of these maps waits."""
    map_ids = select(maps.c.id).where(among(maps.c.name, map_names))
    waiting = select(copies.c.queue_id).where(in_state(State.WAITING), copies.c.map_id.in_(map_ids))
    return set(connection.scalars(waiting.where(among(copies.c.queue_id, queue_ids)).distinct()))


def count_waiting(connection: Connection, map_ids: Collection[int] | None = None, partner_id: int | None = None) -> int:
    """Those that are deferred too."""
    query = select(func.count()).select_from(copies)
    if map_ids is not None:
        query = query.where(copies.c.map_id.in_(map_ids))
    if partner_id is not None:
        query = query.where(copies.c.partner_id == partner_id)
    return sum(connection.scalar(query.where(in_state(state))) or 0 for state in (State.WAITING, State.DEFERRED))


def has_suspended(connection: Connection, map_id: int, cause: str) -> bool:
    query = select(copies.c.id).where(in_state(State.SUSPENDED), copies.c.cause == cause, copies.c.map_id == map_id)
    return connection.scalar(query.limit(1)) is not None


def summarize(
    connection: Connection, map_id: int, keys: Sequence[str], waiting_revisions: Collection[int], fed: bool
) -> list[list[Any]]:
    """The key, partner, revision and fingerprint of these documents' copies, as columns.

    The partner is NEEDS_JUDGING unless it is a first copy that was sent for real or to today's test address, or one
    that waits, was made by one of `waiting_revisions`, and came from a feed if and only if `fed`.
    """
    todays_address = select(partners.c.address_id).where(partners.c.id == copies.c.partner_id).scalar_subquery()
    in_production = copies.c.address_id.in_(select(addresses.c.id).where(~addresses.c.test))
    sealed = copies.c.group_id.is_not(None) & (in_production | (copies.c.address_id == todays_address))
    waits = in_state(State.WAITING, State.DEFERRED) & copies.c.revision_id.in_(waiting_revisions)
    waits &= copies.c.feed_id.is_not(None) if fed else copies.c.feed_id.is_(None)
    is_plain = (copies.c.copy_number == 1) & (sealed | in_state(State.SKIPPED) | waits)
    partner = case((is_plain, copies.c.partner_id), else_=NEEDS_JUDGING)
    query = select(copies.c.key, partner, copies.c.revision_id, copies.c.fingerprint)
    return read_columns(connection, query.where(among(copies.c.key, keys), copies.c.map_id == map_id))


def fold_keys(keys: Sequence[str]) -> list[str]:
    """The keys in capitals and without leading zeros. Ledgers keep the result, so it may never change."""
    return _LEADING_ZEROS.sub("", BETWEEN.join(keys).upper()).split(BETWEEN) if keys else []


def copies_spelled_like(connection: Connection, map_id: int, folded_keys: Collection[str]) -> list[Copy]:
    """A map's copies whose keys fold to any of these."""
    of_map = copies.c.map_id == map_id
    plain = _read(connection, among(copies.c.key, folded_keys), of_map)
    folded = copies.c.folded_key.is_not(None) & among(copies.c.folded_key, folded_keys)
    return plain + _read(connection, folded, of_map)


def read_addresses(connection: Connection) -> dict[int, EnvelopeAddress]:
    return {row.id: EnvelopeAddress(*row[1:]) for row in connection.execute(select(addresses))}


class KnownPartner(NamedTuple):
    name: str
    first_copy_id: int | None


def read_partners(connection: Connection) -> dict[int, KnownPartner]:
    """Also those that are no longer configured."""
    query = select(partners.c.id, partners.c.name, partners.c.first_copy_id)
    return {row.id: KnownPartner(row.name, row.first_copy_id) for row in connection.execute(query)}


def _read(
    connection: Connection, *conditions: ColumnElement[bool], order: ColumnElement[Any] | None = None
) -> list[Copy]:
    return list(map(Copy._make, connection.execute(_COPIES.where(*conditions).order_by(order))))
