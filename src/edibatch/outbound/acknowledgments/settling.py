"""Sets copies to accepted or rejected."""

from __future__ import annotations

from collections import Counter, defaultdict
from dataclasses import dataclass
from datetime import datetime
from typing import Any

from sqlalchemy import Connection, bindparam, exists, select, update

from edibatch.ledger.packs import read_packs
from edibatch.ledger.sql import among
from edibatch.ledger.tables import copies, groups, interchanges
from edibatch.outbound.acknowledgments.matching import Match
from edibatch.outbound.acknowledgments.verdicts import Verdict

_SET_STATE = (
    update(copies)
    .where(copies.c.id == bindparam("copy"))
    .values(state=bindparam("new_state"), problems=bindparam("new_problems", type_=copies.c.problems.type))
)


@dataclass(frozen=True, slots=True)
class Settled:
    accepted: int
    rejected: int
    overturned: list[int]
    """The copies on which an earlier acknowledgment said the opposite."""
    in_doubt: int


def settle(connection: Connection, match: Match, now: datetime) -> Settled:
    """The partner's latest word holds."""
    query = select(copies.c.id, copies.c.state).where(
        among(connection, copies.c.id, [*match.verdicts, *match.undecided])
    )
    states: dict[int, str] = dict(connection.execute(query).all())
    changes: defaultdict[Verdict, list[int]] = defaultdict(list)
    for copy, verdict in match.verdicts.items():
        if states[copy] == "released" or _overturns(verdict, states[copy]):
            changes[verdict].append(copy)
    _store(connection, changes)
    _count(connection, match.interchange_id, changes, states)
    _close(connection, match.interchange_id, now)
    return Settled(
        sum(len(ids) for verdict, ids in changes.items() if verdict.accepted),
        sum(len(ids) for verdict, ids in changes.items() if not verdict.accepted),
        [copy for ids in changes.values() for copy in ids if states[copy] != "released"],
        sum(states[copy] == "released" for copy in match.undecided),
    )


def _overturns(verdict: Verdict, state: str) -> bool:
    """To refuse a duplicate is to say that the original stands. Calling it rejected would invite a second order."""
    if verdict.accepted:
        return state == "rejected"
    return state == "accepted" and not any(finding.duplicate for finding in verdict.findings)


def _store(connection: Connection, changes: dict[Verdict, list[int]]) -> None:
    located = [copy for verdict, ids in changes.items() if _needs_body(verdict) for copy in ids]
    bodies = _bodies(connection, located) if located else {}
    singly = []
    for verdict, ids in changes.items():
        state = "accepted" if verdict.accepted else "rejected"
        if len(ids) > 1 and not _needs_body(verdict):
            alike = update(copies).where(among(connection, copies.c.id, ids))
            connection.execute(alike.values(state=state, problems=_problems(verdict, "")))
        else:
            singly += [
                {"copy": copy, "new_state": state, "new_problems": _problems(verdict, bodies.get(copy, ""))}
                for copy in ids
            ]
    if singly:
        connection.execute(_SET_STATE, singly)


def _needs_body(verdict: Verdict) -> bool:
    return any(finding.position and not finding.segment for finding in verdict.findings)


def _bodies(connection: Connection, ids: list[int]) -> dict[int, str]:
    """Those that have not been purged."""
    query = select(copies.c.id, copies.c.pack_id, copies.c.slot).where(among(connection, copies.c.id, ids))
    rows = connection.execute(query).all()
    packs = read_packs(connection, (row.pack_id for row in rows))
    return {row.id: packs[row.pack_id].bodies[row.slot] for row in rows if row.pack_id in packs}


def _problems(verdict: Verdict, body: str) -> list[dict[str, Any]] | None:
    return [finding.problem(accepted=verdict.accepted, body=body).as_dict() for finding in verdict.findings] or None


def _count(
    connection: Connection, interchange_id: int, changes: dict[Verdict, list[int]], before: dict[int, str]
) -> None:
    change: Counter[str] = Counter()
    for verdict, ids in changes.items():
        change["accepted" if verdict.accepted else "rejected"] += len(ids)
        change.subtract(map(before.__getitem__, ids))
    counts = {state: interchanges.c[state] + change[state] for state in ("accepted", "rejected")}
    connection.execute(update(interchanges).where(interchanges.c.id == interchange_id).values(counts))


def _close(connection: Connection, interchange_id: int, now: datetime) -> None:
    waiting = exists().where(
        groups.c.interchange_id == interchange_id, copies.c.group_id == groups.c.id, copies.c.state == "released"
    )
    unanswered = update(interchanges).where(
        interchanges.c.id == interchange_id, interchanges.c.acknowledged_at.is_(None)
    )
    connection.execute(unanswered.where(~waiting).values(acknowledged_at=now))
