"""Storing sealed interchanges, and finding the ones that a partner's answer may mean."""

from __future__ import annotations

from collections import defaultdict
from collections.abc import Collection, Mapping, Sequence
from datetime import datetime
from typing import Any

from sqlalchemy import Connection, Table, bindparam, exists, func, insert, select, update

from edibatch.ledger.active_config import ActiveConfig
from edibatch.ledger.contents import Compressor
from edibatch.ledger.copies import GroupRange, State, release
from edibatch.ledger.set_tables import transaction_sets
from edibatch.ledger.sql import AnyRow, next_id
from edibatch.ledger.tables import addresses, contents, copies, deliveries, groups, interchanges, kinds
from edibatch.ledger.transaction_sets import TransactionSet, set_row

NO_BATCH = 0
"""The batch of an interchange that holds our own acknowledgments."""

# Numbers may have wrapped. What has not been delivered is the least likely to have been answered.
_LATEST_FIRST = (interchanges.c.delivered_at.is_(None), interchanges.c.sequence.desc())
_USED_ADDRESSES = select(addresses).where(
    addresses.c.standard == bindparam("standard"), exists().where(interchanges.c.address_id == addresses.c.id)
)
_USED_WITH_IDS = _USED_ADDRESSES.where(
    addresses.c.sender == bindparam("sender"), addresses.c.receiver == bindparam("receiver")
)
_LATEST_NUMBERED = (
    select(interchanges)
    .where(interchanges.c.address_id == bindparam("address"), interchanges.c.control_number.in_(bindparam("numbers")))
    .order_by(*_LATEST_FIRST)
    .limit(1)
)
_HOLDING_GROUP = (
    select(interchanges, kinds.c.type)
    .select_from(groups)
    .join(interchanges, interchanges.c.id == groups.c.interchange_id)
    .join(kinds, kinds.c.id == groups.c.kind_id)
    # The sum keeps the planner from starting with all of the address's interchanges.
    .where(interchanges.c.address_id + 0 == bindparam("address"), groups.c.control_number.in_(bindparam("numbers")))
    .order_by(*_LATEST_FIRST)
)
_OF_INTERCHANGE = groups.c.interchange_id == bindparam("interchange")
_GROUPS = select(groups).where(_OF_INTERCHANGE).order_by(groups.c.id)
_CHANGE = update(interchanges).where(interchanges.c.id == bindparam("interchange"))
_COUNT_ANSWERS = _CHANGE.values(
    accepted=interchanges.c.accepted + bindparam("more_accepted"),
    rejected=interchanges.c.rejected + bindparam("more_rejected"),
)
_ONCE_ALL_ANSWERED = _CHANGE.where(
    interchanges.c.acknowledged_at.is_(None),
    ~exists().where(_OF_INTERCHANGE, copies.c.group_id == groups.c.id, copies.c.state == State.RELEASED),
)


class NewInterchanges:
    """Gathers the interchanges of one write transaction, so that `save` needs one statement for each table."""

    def __init__(self, connection: Connection) -> None:
        self._connection = connection
        self._rows: defaultdict[Table, list[dict[str, Any]]] = defaultdict(list)
        self._contents: dict[int, bytes] = {}
        self._next_ids: dict[Table, int] = {}

    def add(self, content: bytes, file_names: Mapping[str, str], **columns: Any) -> int:
        """Adds an interchange, with a delivery for each port in `file_names`, and returns its id."""
        new_id = self._add(interchanges, {**columns, "bytes": len(content)})
        self._contents[new_id] = content
        self._rows[deliveries] += [
            {"interchange_id": new_id, "partner_id": columns["partner_id"], "port": port, "name": name}
            for port, name in file_names.items()
        ]
        return new_id

    def add_group(self, sets: Sequence[TransactionSet], **columns: Any) -> int:
        """Adds a functional group and returns its id. `sets` is empty unless some of them are combined."""
        group_id = self._add(groups, columns)
        for each in sets:
            self._add(transaction_sets, set_row(group_id, each))
        return group_id

    def save(self, claims: Sequence[GroupRange] = ()) -> int:
        """Writes what was gathered, and marks the claimed copies as released. Returns how many those were."""
        if not self._contents:
            return 0
        with Compressor() as compressor:
            compressed = compressor.start(list(self._contents.values()))
            claimed = release(self._connection, claims)
        pairs = zip(self._contents, compressed.result(), strict=True)
        self._rows[contents] = [{"id": id_, "content": content} for id_, content in pairs]
        for table, rows in self._rows.items():
            if rows:
                self._connection.execute(insert(table), rows)
        self._rows.clear()
        self._contents.clear()
        return claimed

    def _add(self, table: Table, row: Mapping[str, Any]) -> int:
        new_id = self._next_ids.get(table) or next_id(self._connection, table)
        self._next_ids[table] = new_id + 1
        self._rows[table].append({**row, "id": new_id})
        return new_id


def used_addresses(connection: Connection, standard: str, ids: tuple[str, str] | None = None) -> Sequence[AnyRow]:
    """The addresses under which interchanges have been sealed, or of those the ones with this sender and receiver."""
    if ids:
        return connection.execute(_USED_WITH_IDS, {"standard": standard, "sender": ids[0], "receiver": ids[1]}).all()
    return connection.execute(_USED_ADDRESSES, {"standard": standard}).all()


def latest_numbered(connection: Connection, address_id: int, control_numbers: Collection[str]) -> AnyRow | None:
    """The interchange that an answer to one of these control numbers most likely means."""
    return connection.execute(_LATEST_NUMBERED, {"address": address_id, "numbers": list(control_numbers)}).first()


def holding_group(connection: Connection, address_id: int, control_numbers: Collection[str]) -> Sequence[AnyRow]:
    """The interchanges that hold a group with one of these numbers, likeliest first, with that group's `type`."""
    return connection.execute(_HOLDING_GROUP, {"address": address_id, "numbers": list(control_numbers)}).all()


def groups_of(connection: Connection, interchange_id: int) -> Sequence[AnyRow]:
    return connection.execute(_GROUPS, {"interchange": interchange_id}).all()


def count_answers(connection: Connection, interchange_id: int, accepted: int, rejected: int, now: datetime) -> None:
    """Adds to an interchange's counts of answered documents. Once none is unanswered, it is marked as acknowledged."""
    connection.execute(
        _COUNT_ANSWERS, {"interchange": interchange_id, "more_accepted": accepted, "more_rejected": rejected}
    )
    connection.execute(_ONCE_ALL_ANSWERED, {"interchange": interchange_id, "acknowledged_at": now})


def file_number(connection: Connection, active_config: ActiveConfig, partner: str, control_number: str) -> str | None:
    """What file names must have for a new interchange's number, if its partner had that number under other ids."""
    if partner not in active_config.with_changed_ids:
        return None
    test = active_config.configuration.writers[partner].address.test
    others = select(addresses.c.id).where(
        addresses.c.id != active_config.address_ids[partner], addresses.c.test == test
    )
    earlier = select(func.count()).where(
        interchanges.c.control_number == control_number,
        interchanges.c.partner_id == active_config.partner_ids[partner],
        interchanges.c.address_id.in_(others),
    )
    uses = connection.scalar(earlier)
    return f"{control_number}-{uses + 1}" if uses else None
