"""Whether a document that the ledger has seen needs a copy made. This is the design's identity table, and is pure."""

from __future__ import annotations

from collections.abc import Callable, Mapping, Sequence
from datetime import datetime
from typing import NamedTuple

from edibatch.core.problems import Problem
from edibatch.edi import EnvelopeAddress

OPEN = ("waiting", "suspended")

CHANGED = Problem(
    "changed-after-release",
    "changed after release: the partner already has this document, with other values",
    "`edibatch resume KEY` sends it again as it is now; `edibatch discard KEY` lets it be.",
)
_RESUME_OR_DISCARD = "`edibatch resume KEY` sends it there; `edibatch discard KEY` lets it be."


class Copy(NamedTuple):
    """What identity needs of a row of the copies table."""

    id: int
    key: str
    partner_id: int
    copy_number: int
    state: str
    fingerprint: int
    revision_id: int
    received_at: datetime
    address_id: int | None
    approved: bool
    queue_id: int | None
    pack_id: int | None
    slot: int
    group_id: int | None

    @property
    def was_sent(self) -> bool:
        """In one of our interchanges, or by another system's, as a baseline says."""
        return self.group_id is not None or self.state == "skipped"


class CopyPlan(NamedTuple):
    """Write a copy: a new one, or one in place of `replaces` that keeps its place in the order."""

    replaces: Copy | None
    copy_number: int
    address_id: int | None
    approved: bool = False
    hold: Problem | None = None


class Removal(NamedTuple):
    """The reason for this copy is gone: its values are again those that were sent."""

    copy: Copy


def judge(
    history: Sequence[Copy],
    same_values: Callable[[Copy], bool],
    is_stale: Callable[[Copy], bool],
    address_id: int | None,
    addresses: Mapping[int, EnvelopeAddress],
) -> CopyPlan | Removal | None:
    """`history` is one partner's copies of one document, oldest first. `address_id` is the partner's address today."""
    latest = history[-1]
    gone = next((copy for copy in reversed(history) if copy.was_sent), None)
    moved = gone is not None and _was_sent_elsewhere(gone, address_id, addresses)
    if latest is gone:
        if same_values(gone) and not moved:
            return None
        made = CopyPlan(None, gone.copy_number + 1, gone.address_id if moved else address_id)
    elif latest.state == "discarded":
        if same_values(latest) or (gone and same_values(gone) and not moved):
            return None
        made = CopyPlan(latest, latest.copy_number, latest.address_id)
    elif gone and same_values(gone) and not moved and not _is_resent(latest, same_values):
        return Removal(latest)
    elif is_stale(latest):
        made = CopyPlan(latest, latest.copy_number, latest.address_id, latest.approved)
    else:
        return None
    if made.address_id and address_id and (hold := _readdressed(addresses[made.address_id], addresses[address_id])):
        return made._replace(hold=hold)
    return made._replace(address_id=address_id, hold=CHANGED if gone and not made.approved else None)


def _is_resent(copy: Copy, same_values: Callable[[Copy], bool]) -> bool:
    """Someone asked for these very values to go again. One without a pack is waiting to be rebuilt for that."""
    return copy.approved and (copy.pack_id is None or same_values(copy))


def _was_sent_elsewhere(gone: Copy, address_id: int | None, addresses: Mapping[int, EnvelopeAddress]) -> bool:
    """What went for real has not been missed by a partner that is switched to test."""
    if gone.address_id is None or address_id is None or gone.address_id == address_id:
        return False
    then, now = addresses[gone.address_id], addresses[address_id]
    return then.receiver != now.receiver or (then.test and not now.test)


def _readdressed(then: EnvelopeAddress, now: EnvelopeAddress) -> Problem | None:
    if then.receiver != now.receiver:
        message = f"it was made for receiver {then.receiver}, and the partner's is now {now.receiver}"
    elif then.test != now.test:
        modes = ("test", "production") if then.test else ("production", "test")
        message = f"it was made for {modes[0]}, and the partner is now in {modes[1]}"
    else:
        return None
    return Problem("partner-changed", message, _RESUME_OR_DISCARD)
