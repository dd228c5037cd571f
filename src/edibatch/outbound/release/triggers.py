"""Triggers: releasing, stopping and starting a batch on request."""

from __future__ import annotations

from collections.abc import Sequence
from datetime import datetime

from sqlalchemy import Connection

from edibatch.core.problems import Problem
from edibatch.ledger import batches, queues
from edibatch.ledger.active_config import ActiveConfig
from edibatch.ledger.batches import Action
from edibatch.ledger.events import record_event
from edibatch.ledger.sql import AnyRow
from edibatch.outbound.release.timing import Timing


def timing(active_config: ActiveConfig, batch_id: int) -> Timing:
    name, configuration = active_config.batch_names[batch_id], active_config.configuration
    return Timing(configuration.settings.batches[name], configuration.zone(name))


def make_due(connection: Connection, rows: Sequence[AnyRow], reason: str) -> set[int]:
    """Marks all that waits in these batches to go, as one release of each. Returns those in which anything waits.

    The mark is in the ledger, so a crash halfway through the release cannot leave the rest behind.
    """
    last = queues.last_waiting(connection, [row.id for row in rows])
    changes = {
        row.id: {"due_through": last[row.id], "due_reason": reason, "releases": row.releases + 1}
        for row in rows
        if row.id in last
    }
    batches.change_many(connection, changes)
    return set(changes)


def apply_stored(connection: Connection, active_config: ActiveConfig, trigger_id: int, now: datetime) -> Problem | None:
    row = batches.take_trigger(connection, trigger_id)
    if row is None or row.batch_id not in active_config.batch_names:
        return None
    return apply(connection, active_config, active_config.batch_names[row.batch_id], row.action, row.actor, now)


def apply(
    connection: Connection, active_config: ActiveConfig, name: str, action: Action, actor: str, now: datetime
) -> Problem | None:
    """Applies a trigger to a batch. Returns the reason if a release did nothing."""
    [batch] = batches.read_batches(connection, [active_config.batch_ids[name]])
    condition = timing(active_config, batch.id).condition(now, batch.stopped, batch.releases)
    record_event(connection, now, actor, "stop --hold" if action == "hold" else action, f"batch {name}")
    if action in ("release", "stop") and condition == "active":
        make_due(connection, [batch], "trigger" if action == "release" else "stop")
    if action == "stop":
        batches.change(connection, batch.id, stopped=True)
    elif action == "hold":
        batches.change(connection, batch.id, stopped=True, due_through=None)
    elif action == "start" and batch.stopped:
        # Scheduled releases that fell while it was stopped were not missed.
        batches.change(
            connection, batch.id, stopped=False, scheduled_to=max(now, batch.scheduled_to), caught_up_from=None
        )
    elif action == "release" and condition != "active":
        remedy = f"Start it with: edibatch start {name}" if batch.stopped else "Change its `active` range."
        return Problem("batch-held", f"batch {name} is {condition}, so it holds its documents", remedy)
    return None


def flush(connection: Connection, active_config: ActiveConfig, now: datetime) -> bool:
    """Makes all that waits in an active batch due. False if nothing does."""
    active = [
        row
        for row in batches.read_batches(connection)
        if timing(active_config, row.id).condition(now, row.stopped, row.releases) == "active"
    ]
    return bool(make_due(connection, active, "flush"))
