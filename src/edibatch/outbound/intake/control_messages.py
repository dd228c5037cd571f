"""Finds the batch that a BizTalk control message means."""

from __future__ import annotations

from edibatch.config import WorkspaceSettings
from edibatch.core.problems import InputError, Problem
from edibatch.migrating.biztalk import ControlMessage
from edibatch.outbound.routing import Router


def batch_meant(message: ControlMessage, settings: WorkspaceSettings, router: Router, file: str) -> str:
    batches, partners = settings.batches, settings.partners
    if message.batch_id:
        said = f"BatchId {message.batch_id}"
        found = [name for name, batch in batches.items() if batch.id == message.batch_id]
    else:
        party = message.party_name or message.party_id
        said = " of ".join(
            filter(None, [message.batch_name and f"batch {message.batch_name}", party and f"party {party}"])
        )
        found = [
            name
            for name, batch in batches.items()
            if (not message.batch_name or router.batches.find(message.batch_name) == name)
            and (not party or router.partners.find(party) == batch.partner)
            and (message.batch_name or message.standard in (None, partners[batch.partner].standard))
        ]
    if not found:
        remedy = "Give the batch that `id`, or the partner that name or `party_id`, in edibatch.yaml."
        raise InputError(Problem("control-unknown-batch", f"no batch answers to {said}", remedy, file))
    if len(found) > 1:
        problem = f"{said} could mean batch {' or '.join(found)}"
        raise InputError(Problem("control-ambiguous", problem, "Name one, with BatchId or BatchName.", file))
    return found[0]
