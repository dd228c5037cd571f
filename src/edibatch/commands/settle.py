"""`settle`."""

from __future__ import annotations

from dataclasses import dataclass
from typing import Annotated

from edibatch.commands.base import Argument, Option, Route
from edibatch.commands.context import Context
from edibatch.commands.options import Id
from edibatch.commands.pass_command import PassCommand
from edibatch.ledger.deliveries.repairs import settlement
from edibatch.ledger.events import record_event
from edibatch.outbound import delivery
from edibatch.runtime.outcome import Outcome


@dataclass(frozen=True)
class Settle(PassCommand):
    """DELIVERY is the number that `status` shows."""

    example = "settle 42 --arrived"
    routes = (Route("POST", "/deliveries/{delivery}/settle"),)

    delivery: Annotated[Id, Argument()]
    arrived: Annotated[bool, Option("Whether the partner has it. A lost one is sent afresh.", flag="--arrived/--lost")]

    def run(self, context: Context) -> Outcome:
        work = context.start_pass()
        with work.ledger.write() as connection:
            settled = delivery.settle(connection, self.delivery, self.arrived, work.now)
            work.pipeline.reassign_deliveries(connection, work.now, settled=self.delivery)
            record_event(connection, work.now, context.actor, "settle", settlement(self.delivery, self.arrived))
        work.refresh_waiting()
        return work.send(
            settled.partner_id, settled.port if settled.port in work.configuration.settings.ports else None
        )
