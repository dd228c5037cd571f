"""`status`."""

from __future__ import annotations

from collections.abc import Iterator
from dataclasses import dataclass

from edibatch.commands.base import Command, Route
from edibatch.commands.context import Context
from edibatch.commands.wording import table, timestamp
from edibatch.core.problems import ConfigError
from edibatch.reports.status import Status, incidents_only, status


@dataclass(frozen=True)
class ShowStatus(Command[Status]):
    example = "status"
    routes = (Route("GET", "/status"),)

    def run(self, context: Context) -> Status:
        runtime = context.runtime
        with runtime.ledger_for_incidents().read() as connection:
            try:
                configuration = runtime.configuration()
            except ConfigError:
                # `serve` runs on with files that this process cannot see any more.
                if (found := incidents_only(connection)).attention:
                    return found
                raise
            return status(connection, configuration, context.now())

    def describe(self, result: Status) -> Iterator[str]:
        yield from (each.describe() for each in result.attention)
        yield from (f"note: {each.describe()}" for each in result.warnings)
        if result.attention or result.warnings:
            yield ""
        if result.inbound:
            rows = (
                [each.map, each.type, each.suspended, each.rejected, ", ".join(each.ports) or None]
                for each in result.inbound
            )
            yield from table(["INBOUND MAP", "TYPE", "SUSPENDED", "REJECTED", "PORTS"], rows)
            yield ""
        yield from table(
            ["BATCH", "PARTNER", "STATE", "WAITING", "NEXT", "WAITS FOR"],
            (
                [
                    each.name,
                    each.partner,
                    each.state,
                    f"{each.waiting:,}",
                    timestamp(each.next_release),
                    " or ".join(each.waits_for),
                ]
                for each in result.batches
            ),
        )
        if result.deliveries:
            yield ""
            yield from table(
                ["DELIVERY", "PORT", "PARTNER", "FILE", "STATE", "QUEUED", "NEXT TRY"],
                (
                    [
                        each.delivery_id,
                        each.port,
                        each.partner,
                        each.name,
                        each.state,
                        each.count,
                        timestamp(each.next_attempt),
                    ]
                    for each in result.deliveries
                ),
            )
