"""Keeps documents out of their batches until their map's `after` and `hold_for` are met, and while its sources cannot
be read. It comes before each release."""

from __future__ import annotations

from collections.abc import Callable, Collection
from datetime import datetime
from functools import partial

from sqlalchemy import Connection

from edibatch.ledger import Ledger, copies
from edibatch.ledger.active_config import ActiveConfig
from edibatch.ledger.deferral import (
    StillSince,
    maps_with_deferred_copies,
    ready_ids,
    unconfirmed_ids,
    unreadable_maps,
    unready_ids,
)
from edibatch.outbound.release.schedules import CLOCK_JUMP


def update_deferred(ledger: Ledger, active_config: ActiveConfig, now: datetime) -> int:
    """Returns how many copies have joined their batches."""

    def move(find: Callable[[Connection], list[int]], write: Callable[[Connection, Collection[int]], None]) -> int:
        # Mostly there is none, and then no writer is kept waiting.
        with ledger.read() as connection:
            if not find(connection):
                return 0
        with ledger.write() as connection:
            active_config.check_version(connection)
            write(connection, ids := find(connection))
        return len(ids)

    with ledger.read() as connection:
        unreadable = unreadable_maps(connection, active_config.configuration)
        with_deferred = maps_with_deferred_copies(connection)
    joined = 0
    for name, each in active_config.configuration.maps.items():
        rules = each.sending
        if rules.after:
            move(partial(unready_ids, map_name=name, after=rules.after), copies.defer)
        if name in unreadable:
            move(partial(unconfirmed_ids, map_name=name), copies.defer)
        if name in with_deferred:
            still = StillSince(now - rules.hold_for, now + CLOCK_JUMP) if rules.hold_for else None
            ready = partial(ready_ids, map_name=name, after=rules.after, still=still, is_unreadable=name in unreadable)
            joined += move(ready, copies.enqueue)
    return joined
