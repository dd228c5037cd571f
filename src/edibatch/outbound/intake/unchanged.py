"""Picks out, a chunk at a time, the mapped documents to which nothing has happened. On most days that is nearly all.

The planner is the authority, and would skip each of these too, at several times the cost.
"""

from __future__ import annotations

from collections.abc import Mapping, Sequence
from itertools import repeat
from typing import NamedTuple

from sqlalchemy import Connection, case, select

from edibatch.ledger.active_config import ActiveConfig
from edibatch.ledger.sql import among, read_columns
from edibatch.ledger.tables import copies, partners
from edibatch.outbound.intake.identity import OPEN
from edibatch.outbound.intake.origins import FromMap
from edibatch.outbound.routing import Target

_NO_PARTNER_HAS = -1
_TODAYS_ADDRESS = select(partners.c.address_id).where(partners.c.id == copies.c.partner_id).scalar_subquery()
_WENT_THERE = (copies.c.group_id.is_not(None) & (copies.c.address_id == _TODAYS_ADDRESS)) | (
    (copies.c.state == "skipped") & copies.c.address_id.is_(None)
)


class Seen(NamedTuple):
    """The documents of a chunk that the ledger has copies of, by index."""

    unchanged: set[int]
    doubtful: set[int]


def skip_unchanged(
    connection: Connection, active_config: ActiveConfig, origin: FromMap, routes: Mapping[Target, Sequence[int]]
) -> Seen:
    """A document is unchanged if it has a first copy, of these values, for each of its partners, and no other."""
    if origin.is_new:
        return Seen(set(), set())
    keys, fingerprints = origin.chunk.keys, origin.fingerprints_by_revision
    is_current = copies.c.revision_id.in_(origin.current_revisions) & copies.c.pack_id.is_not(None)
    stands = (copies.c.copy_number == 1) & (_WENT_THERE | (copies.c.state.in_(OPEN) & is_current))
    stands &= copies.c.revision_id.in_(fingerprints)
    query = select(
        copies.c.key,
        case((stands, copies.c.partner_id), else_=_NO_PARTNER_HAS),
        copies.c.revision_id,
        copies.c.fingerprint,
    ).where(among(connection, copies.c.key, keys), copies.c.map_id == origin.map_id)
    found_keys, *rest = read_columns(connection, query)
    if not found_keys:
        return Seen(set(), set())
    indexes = list(map(dict(zip(keys, range(len(keys)), strict=True)).__getitem__, found_keys))
    had = {
        (index, partner if partner != _NO_PARTNER_HAS and fingerprints[revision][index] == value else _NO_PARTNER_HAS)
        for index, partner, revision, value in zip(indexes, *rest, strict=True)
    }
    wanted = set[tuple[int, int]]()
    for target, members in routes.items():
        wanted.update(zip(members, repeat(active_config.id_of(target.partner))))
    seen, differing = set(indexes), {index for index, _ in had ^ wanted}
    return Seen(seen - differing, seen & differing)
