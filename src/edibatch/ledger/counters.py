"""The next control numbers, for each address and series."""

from __future__ import annotations

from collections.abc import Collection, Mapping

from sqlalchemy import Connection, delete, insert, select

from edibatch.ledger.sql import among, among_parameter
from edibatch.ledger.tables import counters

EVERY_ADDRESS = 0
"""The address of the one series that all partners share, SET_IDS."""
SET_IDS = "set_id"

_SKIPPED_SET_IDS = 1_000_000
_OF_ADDRESSES = select(counters).where(among_parameter(counters.c.address_id, "ids"))


def read_counters(connection: Connection, address_ids: Collection[int]) -> dict[int, dict[str, int]]:
    """For each address, the next number of each series that it has used."""
    found: dict[int, dict[str, int]] = {address_id: {} for address_id in address_ids}
    for row in connection.execute(_OF_ADDRESSES, {"ids": address_ids}):
        found[row.address_id][row.series] = row.next
    return found


def write_counters(connection: Connection, by_address: Mapping[int, Mapping[str, int]]) -> None:
    """Replaces all the series of these addresses."""
    rows = [
        {"address_id": address_id, "series": series, "next": number}
        for address_id, numbers in by_address.items()
        for series, number in numbers.items()
    ]
    if rows:
        connection.execute(delete(counters).where(among(counters.c.address_id, by_address)))
        connection.execute(insert(counters), rows)


def skip_set_ids(connection: Connection) -> None:
    """After a restore, passes over the ids that combined sets may have been given since the backup."""
    shared = read_counters(connection, [EVERY_ADDRESS])[EVERY_ADDRESS]
    write_counters(connection, {EVERY_ADDRESS: {SET_IDS: shared.get(SET_IDS, 1) + _SKIPPED_SET_IDS}})
