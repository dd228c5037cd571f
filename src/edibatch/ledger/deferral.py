"""Finds the deferred copies that may join their batches, and the waiting ones that must leave them."""

from __future__ import annotations

from datetime import datetime
from typing import NamedTuple

from sqlalchemy import ColumnElement, Connection, and_, exists, func, or_, select, true

from edibatch.config import Configuration
from edibatch.data.mapping.sending import After
from edibatch.ledger.copies import State, in_state
from edibatch.ledger.incidents import MAP, open_names
from edibatch.ledger.tables import NOBODY, addresses, copies, groups, interchanges, maps

MADE_AT = func.coalesce(copies.c.changed_at, copies.c.received_at)
FROM_SOURCES = copies.c.feed_id.is_(None)


class StillSince(NamedTuple):
    """The values of a copy have been unchanged long enough if it was made by `latest`, or by a clock that was wrong."""

    latest: datetime
    impossible: datetime


def of_map(name: str) -> ColumnElement[bool]:
    return copies.c.map_id == select(maps.c.id).where(maps.c.name == name).scalar_subquery()


def maps_with_deferred_copies(connection: Connection) -> set[str]:
    has_one = exists().where(in_state(State.DEFERRED), copies.c.map_id == maps.c.id)
    return set(connection.scalars(select(maps.c.name).where(has_one)))


def unreadable_maps(connection: Connection, configuration: Configuration) -> set[str]:
    """Those whose unsent documents wait, because the rows that could cancel or correct them cannot be read."""
    failing = open_names(connection, MAP) & configuration.maps.keys()
    return {name for name in failing if configuration.maps[name].sending.missing_rows != "send"}


def unconfirmed_ids(connection: Connection, map_name: str) -> list[int]:
    """The waiting copies that were made from the map's own sources."""
    query = select(copies.c.id).where(in_state(State.WAITING), of_map(map_name), FROM_SOURCES)
    return list(connection.scalars(query))


def ready_ids(
    connection: Connection, map_name: str, after: After | None, still: StillSince | None, is_unreadable: bool
) -> list[int]:
    """The deferred copies that wait for nothing more."""
    conditions = [in_state(State.DEFERRED), of_map(map_name), has_predecessor(after) if after else true()]
    if is_unreadable:
        conditions.append(~FROM_SOURCES)
    if still:
        conditions.append(or_(still.latest >= MADE_AT, still.impossible < MADE_AT))
    return list(connection.scalars(select(copies.c.id).where(*conditions)))


def unready_ids(connection: Connection, map_name: str, after: After) -> list[int]:
    """The waiting copies whose predecessor no longer counts, as when it has been rejected since."""
    query = select(copies.c.id).where(in_state(State.WAITING), of_map(map_name), ~has_predecessor(after))
    return list(connection.scalars(query))


def has_predecessor(after: After) -> ColumnElement[bool]:
    """The last copy that the same partner was sent of the document that `after` names has got far enough."""
    first, later = copies.alias("predecessor"), copies.alias("later")
    its_map = select(maps.c.id).where(maps.c.name == after.map).scalar_subquery()
    baselined = and_(first.c.state == State.SKIPPED, first.c.partner_id.in_([copies.c.partner_id, NOBODY]))
    got_so_far = first.c.state == State.ACCEPTED
    if after.state == "delivered":
        in_interchange = (groups.c.id == first.c.group_id, interchanges.c.id == groups.c.interchange_id)
        delivered = exists().where(*in_interchange, interchanges.c.delivered_at.is_not(None))
        got_so_far |= (first.c.state == State.RELEASED) & delivered
    for_real = first.c.address_id.in_(select(addresses.c.id).where(~addresses.c.test))
    sent = and_(first.c.partner_id == copies.c.partner_id, for_real | (first.c.address_id == copies.c.address_id))
    same_document = [later.c[name] == first.c[name] for name in ("key", "map_id", "partner_id")]
    sent_again = exists().where(
        *same_document, later.c.copy_number > first.c.copy_number, later.c.group_id.is_not(None)
    )
    named = (first.c.key == copies.c.after_key, first.c.map_id == its_map)
    # One that went before its map had `after`, and is resent as it was, names no other.
    resent_as_it_was = copies.c.after_key.is_(None) & copies.c.approved & (copies.c.copy_number > 1)
    return resent_as_it_was | exists().where(*named, baselined | (sent & got_so_far), ~sent_again)
