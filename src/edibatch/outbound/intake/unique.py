"""Gives each value that a map passed through `unique` to the first document that uses it, and refuses it to others."""

from __future__ import annotations

from collections.abc import Mapping, Sequence
from dataclasses import replace
from itertools import chain, repeat
from typing import NamedTuple

from sqlalchemy import Connection

from edibatch.core.documents import UniqueValues
from edibatch.core.problems import Problem
from edibatch.ledger.unique_values import Owner, add_values, find_owners


class Uses(NamedTuple):
    """Some documents, and the values in one rendering of them."""

    keys: Sequence[str]
    values: UniqueValues


def claim_values(
    connection: Connection, map_id: int, map_name: str, all_uses: Sequence[Uses], *, lenient: bool = False
) -> list[dict[int, list[Problem]]]:
    """For each of `all_uses`, by position, the problems of documents that cannot have their values. Those get none.

    With `lenient`, for documents that have been sent already, each gets the values that are free, and none is refused.
    """
    lists = [list(map(uses.values.digests.__getitem__, uses.keys)) for uses in all_uses]
    digests = list(chain.from_iterable(chain.from_iterable(lists)))
    owners = find_owners(connection, digests)
    problems: list[dict[int, list[Problem]]] = [{} for _ in all_uses]
    if not owners and len(set(digests)) == len(digests):
        keys = chain.from_iterable(uses.keys for uses in all_uses)
        counts = map(len, chain.from_iterable(lists))
        add_values(connection, map_id, list(chain.from_iterable(map(repeat, keys, counts))), digests)
        return problems
    claimed: dict[int, str] = {}
    for uses, wanted, refused in zip(all_uses, lists, problems, strict=True):
        for position, (key, own) in enumerate(zip(uses.keys, wanted, strict=True)):
            document = Owner(map_id, map_name, key)
            if not lenient and (reasons := _conflicts(document, own, owners)):
                described = uses.values.describe(key)
                refused[position] = [
                    replace(described[at], message=f"{described[at].message} {why}") for at, why in reasons
                ]
            else:
                new = [digest for digest in own if digest not in owners]
                owners.update(dict.fromkeys(new, document))
                claimed.update(dict.fromkeys(new, key))
    add_values(connection, map_id, list(claimed.values()), list(claimed))
    return problems


def _conflicts(document: Owner, digests: Sequence[int], owners: Mapping[int, Owner]) -> list[tuple[int, str]]:
    """The index of each value that a document cannot have, and why."""
    found, seen = [], set()
    for at, digest in enumerate(digests):
        if (owner := owners.get(digest, document)) != document:
            found.append((at, f"belongs to {owner.map} {owner.key}"))
        elif digest in seen:
            found.append((at, "stands twice in this document"))
        seen.add(digest)
    return found
