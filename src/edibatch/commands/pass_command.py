"""What the commands that take in or send documents share: their outcome in words."""

from __future__ import annotations

from collections import defaultdict
from collections.abc import Iterator, Sequence

from edibatch.commands.base import Command
from edibatch.commands.wording import SHOWN, faults
from edibatch.core.json_output import counted
from edibatch.inbound.tally import InboundTally
from edibatch.runtime.outcome import Outcome


class PassCommand(Command[Outcome]):
    def describe(self, result: Outcome) -> Iterator[str]:
        tally = result.documents
        yield from faults(tally.suspensions[:SHOWN], tally.suspended)
        counts = {"accepted": tally.accepted, "suspended": tally.suspended, "skipped": tally.skipped}
        counts["withdrawn"] = tally.withdrawn
        if tally.total:
            shares = ", ".join(f"{count:,} {what}" for what, count in counts.items() if count)
            yield f"{counted(tally.total, 'document')}: {shares}."
        yield from _received(result.inbound)
        if acknowledgments := sum(file.acknowledgments for file in result.files):
            yield f"{counted(acknowledgments, 'acknowledgment')} read."
        if triggers := sum(len(file.triggers) for file in result.files):
            yield f"{counted(triggers, 'trigger')} taken in."
        yield from (
            f"{name} is still being written, and is left for the next pass." for name in dict.fromkeys(result.left)
        )
        sealed, delivered = defaultdict(list), defaultdict(list)
        for each in result.sealed:
            sealed[each.batch, each.partner].append(each)
        for (batch, partner), same in sealed.items():
            numbers = _span([each.control_number for each in same])
            if not batch:
                types = " and ".join(sorted({each.reason for each in same}))
                yield f"Acknowledged to {partner} by {types} in {counted(len(same), 'interchange')} ({numbers})."
                continue
            documents = counted(sum(each.documents for each in same), "document")
            yield f"Batch {batch} released {documents} to {partner} in {counted(len(same), 'interchange')} ({numbers})."
        for file in result.delivered:
            delivered[file.port].append(file.location)
        for port, locations in delivered.items():
            yield f"Port {port} delivered {_span(locations)}."
        if result.waiting:
            yield f"{counted(result.waiting, 'document waits', 'documents wait')}; `edibatch status` says for what."
        elif not (
            tally.total or result.inbound.total or result.files or result.sealed or result.delivered or result.errors
        ):
            yield "Nothing new to send."
        yield from (each.describe() for each in dict.fromkeys(result.attention))


def _received(tally: InboundTally) -> Iterator[str]:
    yield from faults(tally.not_taken[:SHOWN], tally.suspended + tally.rejected)
    counts = {
        "taken": tally.received,
        "suspended": tally.suspended,
        "rejected": tally.rejected,
        "had come before": tally.repeated,
    }
    if tally.total:
        shares = ", ".join(f"{count:,} {what}" for what, count in counts.items() if count)
        yield f"{counted(tally.total, 'document')} received: {shares}."


def _span(names: Sequence[str]) -> str:
    return ", ".join(names) if len(names) <= 3 else f"{names[0]} to {names[-1]}"
