"""Picks out, a chunk at a time, the mapped documents to which nothing has happened. On most days that is nearly all.

The planner is the authority, and would skip each of these too, at several times the cost.
"""

from __future__ import annotations

from collections.abc import Mapping, Sequence
from itertools import repeat
from typing import Any

from edibatch.core.columns import pick
from edibatch.core.documents import Chunk
from edibatch.ledger.active_config import ActiveConfig
from edibatch.ledger.history import NEEDS_JUDGING
from edibatch.outbound.routing import Routes


def skip_unchanged(
    chunk: Chunk,
    routes: Routes,
    summary: Sequence[Sequence[Any]],
    fingerprints: Mapping[int, Sequence[int]],
    active_config: ActiveConfig,
) -> tuple[Routes, Sequence[str]]:
    """The routes of the other documents, and the keys of those among them that the ledger knows.

    A document is unchanged if it has no fault, and a plain first copy of these values for each of its partners and
    for no other. `summary` is from `history.summarize`, and `fingerprints` are today's, by revision.
    """
    found_keys, *rest = summary
    if not found_keys:
        return routes, ()
    indexes = list(map(dict(zip(chunk.keys, range(len(chunk)), strict=True)).__getitem__, found_keys))
    had = {
        (index, partner if revision in fingerprints and fingerprints[revision][index] == value else NEEDS_JUDGING)
        for index, partner, revision, value in zip(indexes, *rest, strict=True)
    }
    wanted = set[tuple[int, int]]()
    for target, members in routes.items():
        wanted.update(zip(members, repeat(active_config.id_of(target.partner))))
    known = set(indexes)
    differing = {index for index, _ in had ^ wanted} | chunk.problems.keys()
    unchanged = known - differing
    left = {target: [index for index in members if index not in unchanged] for target, members in routes.items()}
    return {target: members for target, members in left.items() if members}, pick(chunk.keys, list(known & differing))
