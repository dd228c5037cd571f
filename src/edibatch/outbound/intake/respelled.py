"""Finds keys that are new only in their spelling, as when a spreadsheet has turned 0041 into 41."""

from __future__ import annotations

from collections import defaultdict
from collections.abc import Callable, Collection, Sequence

from sqlalchemy import Connection

from edibatch.core.problems import Problem
from edibatch.ledger.copies import State
from edibatch.ledger.history import copies_spelled_like, fold_keys
from edibatch.outbound.intake.holds import KEY_RESPELLED, key_respelled


def find_respelled(
    connection: Connection,
    map_id: int,
    keys: Sequence[str],
    keeps_missing: bool,
    absent: Callable[[Collection[str], bool], Collection[str]],
) -> dict[int, Problem]:
    """By position, the unsent keys that respell one which was sent or discarded, and has left the source.

    With `keeps_missing`, a waiting document is sent although its row has gone, so its key counts too.
    """
    folded = fold_keys(keys)
    alike = copies_spelled_like(connection, map_id, set(folded))
    spellings: defaultdict[str, set[str]] = defaultdict(set)
    sent, asked = set[str](), set[str]()
    for copy, folded_key in zip(alike, fold_keys([copy.key for copy in alike]), strict=True):
        is_held = bool(copy.problems_with({KEY_RESPELLED}))
        if copy.was_sent:
            sent.add(copy.key)
        if is_held or copy.approved:
            asked.add(copy.key)
        if copy.was_sent or (not is_held and (copy.state == State.DISCARDED or (keeps_missing and copy.is_open))):
            spellings[folded_key].add(copy.key)
    if not spellings:
        return {}
    others = {
        position: spellings[folded_key] - {key}
        for position, (key, folded_key) in enumerate(zip(keys, folded, strict=True))
        if folded_key in spellings and key not in sent and spellings[folded_key] != {key}
    }
    if not others:
        return {}
    is_new = any(keys[position] not in asked for position in others)
    gone = set(absent(set[str]().union(*others.values()), is_new))
    return {position: key_respelled(min(each & gone)) for position, each in others.items() if each & gone}
