"""Sets copies to accepted or rejected, as a matched acknowledgment says."""

from __future__ import annotations

from collections import Counter
from collections.abc import Mapping
from dataclasses import dataclass
from datetime import datetime

from sqlalchemy import Connection

from edibatch.core.problems import Problem
from edibatch.ledger import answers, copies, interchanges
from edibatch.ledger.acknowledgments import states_of
from edibatch.ledger.copies import State
from edibatch.ledger.packs import read_bodies
from edibatch.outbound.acknowledgments.matching import Match
from edibatch.outbound.acknowledgments.verdicts import Verdict


@dataclass(frozen=True, slots=True)
class Applied:
    accepted: int
    rejected: int
    """These two count the copies whose state changed."""
    overturned: list[int]
    """The copies on which an earlier acknowledgment said the opposite."""
    in_doubt: int


def apply_verdicts(connection: Connection, match: Match, now: datetime, *, business: bool = False) -> Applied:
    """Records what the partner says of each copy. Its latest word holds, but a `business` answer outranks the rest."""
    before = states_of(connection, [*match.verdicts, *match.undecided])
    decided = answers.answered(connection, match.verdicts)
    first = {copy for copy in match.verdicts.keys() - decided if before[copy] != State.DISCARDED} if business else set()
    changes = {
        copy: verdict
        for copy, verdict in match.verdicts.items()
        if copy in first or ((business or copy not in decided) and _changes(verdict, before[copy]))
    }
    answers.mark_answered(connection, first)
    problems = _problems(connection, changes)
    accepted = {copy: problems[copy] for copy, verdict in changes.items() if verdict.accepted}
    rejected = {copy: problems[copy] for copy, verdict in changes.items() if not verdict.accepted}
    copies.acknowledge(connection, True, accepted)
    copies.acknowledge(connection, False, rejected)
    left = Counter(before[copy] for copy in changes)
    interchanges.count_answers(
        connection,
        match.interchange_id,
        len(accepted) - left[State.ACCEPTED],
        len(rejected) - left[State.REJECTED],
        now,
    )
    return Applied(
        len(accepted),
        len(rejected),
        [copy for copy in changes if before[copy] != State.RELEASED and copy not in first],
        sum(before[copy] == State.RELEASED for copy in match.undecided),
    )


def _changes(verdict: Verdict, state: str) -> bool:
    """Whether the verdict changes a copy in this state.

    To refuse a duplicate is to say that the original stands. Calling it rejected would invite a second order.
    """
    if verdict.accepted:
        return state in (State.RELEASED, State.REJECTED)
    is_duplicate = any(finding.duplicate for finding in verdict.findings)
    return state == State.RELEASED or (state == State.ACCEPTED and not is_duplicate)


def _problems(connection: Connection, verdicts: Mapping[int, Verdict]) -> dict[int, list[Problem]]:
    """Where the partner gives only the place of a fault, the body that was sent supplies its tag."""
    unnamed = [
        copy for copy, verdict in verdicts.items() if any(f.position and not f.segment for f in verdict.findings)
    ]
    bodies = read_bodies(connection, unnamed) if unnamed else {}
    return {
        copy: [finding.problem(accepted=verdict.accepted, body=bodies.get(copy, "")) for finding in verdict.findings]
        for copy, verdict in verdicts.items()
    }
