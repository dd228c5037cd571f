"""Decides whether one partner needs a copy of a document that it has had copies of. It reads and writes nothing."""

from __future__ import annotations

from collections.abc import Callable, Mapping, Sequence
from typing import NamedTuple

from edibatch.core.problems import Problem
from edibatch.edi import EnvelopeAddress
from edibatch.ledger.copies import State
from edibatch.ledger.history import Copy
from edibatch.outbound.intake import holds


class CopyPlan(NamedTuple):
    """A copy to write: a new one, or one in place of `replaces`, whose id and place in the order it keeps."""

    replaces: Copy | None
    copy_number: int
    address_id: int | None
    approved: bool = False
    holds: tuple[Problem, ...] = ()
    send_number: int = 1


class Removal(NamedTuple):
    """A copy to delete, because the document's values are again those that were sent."""

    copy: Copy


class Today(NamedTuple):
    """The document and its partner as they are now."""

    same_values: Callable[[Copy], bool]
    """Whether the document has the values that a copy was made from."""
    needs_check: Callable[[Copy], bool]
    """Whether an open copy is to be made and checked again."""
    address_id: int | None
    addresses: Mapping[int, EnvelopeAddress]
    sends_changes: bool = False

    def is_live_since(self, sent: Copy) -> bool:
        """Whether a copy went as a test to a partner that is now in production."""
        if sent.address_id is None or self.address_id is None:
            return False
        return self.addresses[sent.address_id].test and not self.addresses[self.address_id].test


def judge(history: Sequence[Copy], today: Today) -> CopyPlan | Removal | None:
    """`history` is the partner's copies of the document, oldest first. None means that nothing is to be done."""
    latest, sent = history[-1], _last_sent(history)
    partner_has_it = sent is not None and today.same_values(sent) and not today.is_live_since(sent)
    if latest is sent:
        if partner_has_it:
            return None
        plan = CopyPlan(None, sent.copy_number + 1, sent.address_id if today.is_live_since(sent) else today.address_id)
    elif latest.state == State.DISCARDED:
        if partner_has_it or today.same_values(latest):
            return None
        plan = CopyPlan(latest, latest.copy_number, latest.address_id)
    elif partner_has_it and not _is_resend(latest, today):
        return Removal(latest)
    elif latest.state == State.WITHDRAWN or today.needs_check(latest):
        plan = CopyPlan(latest, latest.copy_number, latest.address_id, latest.approved)
    else:
        return None
    if plan.address_id and today.address_id:
        readdressed = holds.partner_changed(today.addresses[plan.address_id], today.addresses[today.address_id])
        if readdressed:
            return plan._replace(holds=(readdressed, *_holds(latest, sent, today, after_release=False)))
    return plan._replace(address_id=today.address_id, holds=_holds(latest, sent, today))


def judge_for_baseline(history: Sequence[Copy], today: Today) -> CopyPlan | Removal | None:
    """As `judge`, when another system is said to have sent the document as it is now."""
    latest, sent = history[-1], _last_sent(history)
    if sent is not None and today.same_values(sent) and not today.is_live_since(sent):
        return Removal(latest) if latest.is_open else None
    if latest is sent:
        return CopyPlan(None, latest.copy_number + 1, None)
    if latest.state == State.DISCARDED and today.same_values(latest):
        return None
    return CopyPlan(latest, latest.copy_number, None)


def send_number(earlier: Sequence[Copy], today: Today) -> int:
    """One more than the copies that the partner has had and has not rejected. Tests do not count in production."""
    standing = (copy for copy in earlier if copy.was_sent and copy.state not in (State.REJECTED, State.DISCARDED))
    return 1 + sum(not today.is_live_since(copy) for copy in standing)


def _holds(latest: Copy, sent: Copy | None, today: Today, after_release: bool = True) -> tuple[Problem, ...]:
    if sent is not None and after_release and not today.sends_changes:
        return (holds.CHANGED_AFTER_RELEASE,)
    if latest.state == State.DISCARDED:
        return (holds.CHANGED_AFTER_DISCARD,)
    if latest is sent:
        return ()
    return tuple(latest.problems_with(holds.STANDING if sent is None else {holds.CHANGED_AFTER_DISCARD.code}))


def _last_sent(history: Sequence[Copy]) -> Copy | None:
    return next((copy for copy in reversed(history) if copy.was_sent), None)


def _is_resend(copy: Copy, today: Today) -> bool:
    """Whether someone asked for these very values to go again. A copy without a pack waits to be rebuilt for that."""
    return copy.approved and (copy.pack_id is None or today.same_values(copy))
