"""Finds the documents that have been taken before, by their content or their key."""

from __future__ import annotations

from collections.abc import Collection, Iterable, Iterator, Mapping, Sequence
from datetime import datetime
from typing import NamedTuple

from sqlalchemy import Connection

from edibatch.core.problems import Problem
from edibatch.inbound.reading import Reading, stored_keys
from edibatch.ledger.received.documents import Scope, taken_with
from edibatch.ledger.received.keys import KeyColumns
from edibatch.ledger.sql import AnyRow

DUPLICATE = "duplicate"
_REMEDY = (
    "If it is a new one after all, `edibatch resume` it by its key. If it replaces the earlier one, first "
    "`edibatch discard KEY --state delivered`. Otherwise `edibatch discard` it."
)

OtherKeys = Mapping[KeyColumns, Sequence[str | None]]


class Candidates(NamedTuple):
    """Documents of one scope, in the order they came."""

    ids: Sequence[int]
    digests: Sequence[int]
    keys: Sequence[str | None]
    type: str
    other_keys: OtherKeys


def other_keys(known: Iterable[KeyColumns], reading: Reading) -> OtherKeys:
    """The documents' keys by each other `key` that a map of their type has had, as far as they have its columns."""
    if not (reading.map and reading.rows):
        return {}
    own, spelled = KeyColumns.of(reading.map), {name.lower(): name for name in reading.rows.tables[0].names}
    return {
        each: stored_keys([spelled[name] for name in each.columns], reading.rows)
        for each in known
        if each.type == own.type and each.columns != own.columns and spelled.keys() >= set(each.columns)
    }


def find_duplicates(
    connection: Connection,
    scope: Scope,
    candidates: Candidates,
    since: datetime,
    left_out: Collection[int],
    approved: Collection[int] = (),
) -> dict[int, list[Problem]]:
    """By index. Documents that are `left_out` will not be taken, and those `approved` will be in any case.

    What any map took of this type counts, since a map may be renamed, or replaced for one partner.
    """
    ids, digests, keys, type_, others = candidates
    own = set(ids)

    def earlier(column: str, values: Collection[object]) -> list[AnyRow]:
        taken = taken_with(connection, scope, column, values, since) if values else []
        return [row for row in taken if (row.map == scope.map or row.type == type_) and row.id not in own]

    found = {
        index: [problem]
        for other, its_keys in others.items()
        if other.until is None or other.until >= since
        for index, problem in _by_other_key(other, its_keys, earlier("key", set(filter(None, its_keys))))
        if index not in left_out and index not in approved
    }
    given_keys = {key for key in keys if key is not None}
    by_digest = {row.digest: _when(row.received_at) for row in earlier("digest", digests)}
    by_key = {row.key: _when(row.received_at) for row in earlier("key", given_keys)}
    if not (by_digest or by_key) and len(set(digests)) == len(ids) and len(given_keys) in (0, len(ids)):
        return found
    for index, (digest, key) in enumerate(zip(digests, keys, strict=True)):
        if index in left_out:
            continue
        if index not in approved and digest in by_digest:
            found[index] = [Problem(DUPLICATE, f"a document with the same content came {by_digest[digest]}", _REMEDY)]
        elif index not in approved and key is not None and key in by_key:
            message = f"a document with the same key, but other content, came {by_key[key]}"
            found[index] = [Problem(DUPLICATE, message, _REMEDY)]
        elif index not in found:
            by_digest[digest] = by_key[key] = "just before it"
    return found


def _by_other_key(
    other: KeyColumns, keys: Sequence[str | None], taken: Iterable[AnyRow]
) -> Iterator[tuple[int, Problem]]:
    """Only what was taken under that `key` has a key of its columns."""
    under_it = (row for row in taken if row.map == other.map and not (other.until and row.received_at > other.until))
    came = {row.key: _when(row.received_at) for row in under_it}
    for index, key in enumerate(keys):
        if key in came:
            message = (
                f"a document with the same {' and '.join(other.columns)}, which was then the key, came {came[key]}"
            )
            yield index, Problem(DUPLICATE, message, _REMEDY)


def _when(moment: datetime) -> str:
    return f"on {moment:%Y-%m-%d} at {moment:%H:%M} UTC"
