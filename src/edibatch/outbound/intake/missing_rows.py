"""Deals with unsent documents that their map no longer makes, as its `missing_rows` says."""

from __future__ import annotations

from collections.abc import Sequence
from dataclasses import replace

from sqlalchemy import Connection

from edibatch.core.problems import Problem
from edibatch.data.mapping import Map
from edibatch.data.mapping.keys import UNUSABLE
from edibatch.data.mapping.total_rows import is_total
from edibatch.ledger import copies
from edibatch.ledger.history import Copy
from edibatch.outbound.intake import holds
from edibatch.outbound.intake.admission import Admission, Suspension
from edibatch.outbound.intake.reroute import readmit


def is_news(each: Map, copy: Copy) -> bool:
    """Whether it changes anything that the rows of an open copy are missing."""
    if copy.cause == copies.AWAITING_REBUILD.code or _was_never_a_document(each, copy):
        return True
    if each.sending.missing_rows == "suspend":
        return copy.cause != holds.ROW_MISSING.code
    return each.sending.missing_rows == "withdraw"


def apply_missing_rows(connection: Connection, admission: Admission, each: Map, missing: Sequence[Copy]) -> None:
    """`missing` are open copies. One without a body goes on waiting to be rebuilt."""
    missing = [copy for copy in missing if is_news(each, copy) and copy.pack_id is not None]
    copies.remove(connection, [copy.id for copy in missing if _was_never_a_document(each, copy)])
    missing = [copy for copy in missing if not _was_never_a_document(each, copy)]
    if each.sending.missing_rows == "send":
        readmit(connection, admission, [copy.id for copy in missing], without_rows=True)
        return
    withdraws = each.sending.missing_rows == "withdraw"
    reason = replace(holds.WITHDRAWN if withdraws else holds.ROW_MISSING, place=each.place)
    problems = {copy.id: [reason, *(() if copy.approved else copy.problems_with(holds.STANDING))] for copy in missing}
    if withdraws:
        copies.withdraw(connection, problems)
        admission.tally.withdrawn += len(missing)
        return
    copies.suspend(connection, problems)
    for copy in missing:
        partner = admission.active_config.partner_names.get(copy.partner_id)
        admission.tally.add_suspended(Suspension(copy.key, each.kind.type, partner, problems[copy.id]))


def _was_never_a_document(each: Map, copy: Copy) -> bool:
    """It stood for a row whose key was unusable or misspelled, or for a row of totals, and that has been corrected."""
    if each.sending.missing_rows == "send":
        return False
    if copy.key.startswith(UNUSABLE) or is_total(copy.key, [Problem(**each) for each in copy.problems or ()]):
        return True
    return not copy.approved and bool(copy.problems_with({holds.KEY_RESPELLED}))
