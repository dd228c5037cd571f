"""`purge`."""

from __future__ import annotations

from collections.abc import Iterator
from dataclasses import dataclass
from datetime import date, timedelta
from typing import Annotated

from edibatch.commands.base import Command, Option, Route
from edibatch.commands.context import Context
from edibatch.commands.options import Word
from edibatch.core.json_output import counted
from edibatch.ledger.idempotency_keys import clear_responses
from edibatch.ledger.upkeep import purging
from edibatch.ledger.upkeep.purging import Purged
from edibatch.reports.attention import deadlines


@dataclass(frozen=True)
class Purge(Command[Purged]):
    """Identities and counters stay, so nothing goes twice."""

    example = "purge --older-than 90d"
    routes = (Route("POST", "/purge"),)

    older_than: Annotated[str | timedelta | None, Option("As 90d or 12w.", "AGE", type=Word | None)] = None
    before: Annotated[
        str | date | None, Option("As 2027-01-31, in the workspace's time zone.", "DATE", type=Word | None)
    ] = None

    def run(self, context: Context) -> Purged:
        now = context.now()
        moment = purging.cutoff(self.older_than, self.before, now, context.runtime.configuration().zone())
        pipeline = context.runtime.pipeline("look")
        with pipeline.ledger.write() as connection:
            clear_responses(connection, moment)
        waits = deadlines(pipeline.configuration, pipeline.active_config.partner_ids)
        with_ports = {port.map for port in pipeline.configuration.settings.ports.values() if port.map}
        return purging.Purge(pipeline.ledger, moment, context.progress).run(waits, with_ports, context.actor, now)

    def describe(self, result: Purged) -> Iterator[str]:
        sent = f"{counted(result.documents, 'document')}, {counted(result.interchanges, 'interchange')}"
        received = counted(result.acknowledgments, "acknowledgment")
        yield f"Purged the bodies of {sent} and {received} from before {result.before:%Y-%m-%d %H:%M %Z}."
        if result.kept:
            yield f"Kept {counted(result.kept, 'older interchange')}: undelivered, rejected or overdue. See `status`."
        if result.received_files:
            yield f"Purged {counted(result.received_files, 'received file')}, with the rows that were read from them."
        if result.received_files_kept:
            kept = counted(result.received_files_kept, "older received file")
            yield f"Kept {kept}, with documents that are suspended, rejected or on their way. See `status`."
        yield from (problem.describe() for problem in result.problems)
