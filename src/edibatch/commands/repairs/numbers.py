"""Showing and moving control numbers."""

from __future__ import annotations

from collections.abc import Mapping
from dataclasses import dataclass
from datetime import datetime

from sqlalchemy import Connection

from edibatch.core.problems import Problem, UsageError
from edibatch.ledger.active_config import ActiveConfig
from edibatch.ledger.events import record_event
from edibatch.outbound.release.counters import Counters
from edibatch.outbound.release.rules import Numbers, series


@dataclass(frozen=True, slots=True)
class NextNumbers:
    """None for a series that the partner does not have, or that restarts in each group."""

    partner: str
    test: bool
    interchange: int | None
    group: int | None
    document: int | None


def next_numbers(connection: Connection, active_config: ActiveConfig, partner: str) -> NextNumbers:
    writer = active_config.configuration.writers[partner]
    numbers = Counters(connection).next(active_config.address_ids[partner], writer)
    running = [number if each and each.run_on else None for number, each in zip(numbers, series(writer), strict=True)]
    return NextNumbers(partner, writer.address.test, *running)


def set_numbers(
    connection: Connection,
    active_config: ActiveConfig,
    partner: str,
    wanted: Mapping[str, int],
    force: bool,
    actor: str,
    now: datetime,
) -> None:
    before = next_numbers(connection, active_config, partner)
    numberings = dict(zip(Numbers._fields, series(active_config.configuration.writers[partner]), strict=True))
    counters = Counters(connection)
    for name, number in wanted.items():
        numbering, current = numberings[name], getattr(before, name)
        if numbering is None or current is None:
            raise UsageError(Problem("bad-number", f"partner {partner} has no running {name} number"))
        if not numbering.start <= number <= numbering.end:
            message = f"{name} numbers of partner {partner} run from {numbering.start} to {numbering.end}"
            raise UsageError(Problem("bad-number", message, f"Change `numbers.{name}` in edibatch.yaml first."))
        if number < current and not force:
            message = f"the next {name} number of partner {partner} is {current}, so {number} may have been used"
            raise UsageError(
                Problem("number-used", message, "A partner rejects a repeat. To go back anyway, add --force.")
            )
        counters.set(active_config.address_ids[partner], name, number)
        action = "numbers --force" if number < current else "numbers"
        record_event(
            connection, now, actor, action, f"next {name} number of partner {partner}: {number}, was {current}"
        )
    counters.save()
