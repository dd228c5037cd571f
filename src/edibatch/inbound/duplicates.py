"""Finds the documents that have been taken before, by their content or their key."""

from __future__ import annotations

from collections.abc import Collection, Sequence
from datetime import datetime
from typing import NamedTuple

from sqlalchemy import Connection

from edibatch.core.problems import Problem
from edibatch.ledger.received.documents import Scope, taken_with
from edibatch.ledger.sql import AnyRow

DUPLICATE = "duplicate"
_REMEDY = (
    "If it is a new one after all, `edibatch resume` it by its key. If it replaces the earlier one, first "
    "`edibatch discard KEY --state delivered`. Otherwise `edibatch discard` it."
)


class Candidates(NamedTuple):
    """Documents of one scope, in the order they came."""

    ids: Sequence[int]
    digests: Sequence[int]
    keys: Sequence[str | None]
    type: str


def find_duplicates(
    connection: Connection,
    scope: Scope,
    maps: Collection[str],
    candidates: Candidates,
    since: datetime,
    left_out: Collection[int],
    approved: Collection[int] = (),
) -> dict[int, list[Problem]]:
    """By index. Documents that are `left_out` will not be taken, and those `approved` will be in any case.

    What a map took of this type counts too if it is no longer among the `maps`, since it may only have been renamed.
    """
    ids, digests, keys, type_ = candidates

    def earlier(column: str, values: Collection[object]) -> list[AnyRow]:
        taken = taken_with(connection, scope, column, values, since) if values else []
        return [row for row in taken if row.map == scope.map or (row.map not in maps and row.type == type_)]

    given_keys = {key for key in keys if key is not None}
    same_content, same_key = earlier("digest", digests), earlier("key", given_keys)
    if not (same_content or same_key) and len(set(digests)) == len(ids) and len(given_keys) in (0, len(ids)):
        return {}
    own = set(ids)
    by_digest = {row.digest: _when(row.received_at) for row in same_content if row.id not in own}
    by_key = {row.key: _when(row.received_at) for row in same_key if row.id not in own}
    found = {}
    for index, (digest, key) in enumerate(zip(digests, keys, strict=True)):
        if index in left_out:
            continue
        if index not in approved and digest in by_digest:
            found[index] = [Problem(DUPLICATE, f"a document with the same content came {by_digest[digest]}", _REMEDY)]
        elif index not in approved and key is not None and key in by_key:
            message = f"a document with the same key, but other content, came {by_key[key]}"
            found[index] = [Problem(DUPLICATE, message, _REMEDY)]
        else:
            by_digest[digest] = by_key[key] = "just before it"
    return found


def _when(moment: datetime) -> str:
    return f"on {moment:%Y-%m-%d} at {moment:%H:%M} UTC"
