"""How many documents went, and what the partners said of them."""

from __future__ import annotations

from dataclasses import dataclass, replace
from datetime import date, datetime, time, timedelta, tzinfo

from sqlalchemy import Connection, bindparam, func, select

from edibatch.ledger.copies import State, in_state, is_latest
from edibatch.ledger.tables import copies, groups, interchanges, partners

_SUMS = [func.coalesce(func.sum(interchanges.c[name]), 0) for name in ("documents", "accepted", "rejected")]
_BETWEEN = select(*_SUMS).where(
    interchanges.c.sealed_at >= bindparam("start"), interchanges.c.sealed_at < bindparam("end")
)
_REJECTED_IN_GROUP = (
    select(copies.c.group_id, func.count().label("count"))
    .where(in_state(State.REJECTED), is_latest())
    .group_by(copies.c.group_id)
    .subquery()
)
_UNRESOLVED = (
    select(interchanges.c.sealed_at, _REJECTED_IN_GROUP.c["count"])
    .join(groups, groups.c.interchange_id == interchanges.c.id)
    .join(_REJECTED_IN_GROUP, _REJECTED_IN_GROUP.c.group_id == groups.c.id)
)


@dataclass(frozen=True, slots=True)
class Traffic:
    sent: int
    accepted: int
    rejected: int
    repaired: int = 0
    """Of the rejected, those that have been resent or discarded."""

    @property
    def unresolved(self) -> int:
        return self.rejected - self.repaired

    @property
    def unanswered(self) -> int:
        return self.sent - self.accepted - self.rejected


def start_of(day: date, zone: tzinfo) -> datetime:
    return datetime.combine(day, time(), zone)


def by_day(
    connection: Connection, now: datetime, zone: tzinfo, days: int, partner: str | None = None
) -> dict[date, Traffic]:
    """The traffic of each day up to today. An acknowledgment counts on the day that its document was released."""
    theirs = [interchanges.c.partner_id.in_(select(partners.c.id).where(partners.c.name == partner))] if partner else []
    today, found = now.astimezone(zone).date(), {}
    for day in (today - timedelta(days=back) for back in reversed(range(days))):
        span = {"start": start_of(day, zone), "end": start_of(day + timedelta(days=1), zone)}
        sent, accepted, rejected = map(int, connection.execute(_BETWEEN.where(*theirs), span).one())
        found[day] = Traffic(sent, accepted, rejected, repaired=rejected)
    if any(each.rejected for each in found.values()):
        for sealed_at, count in connection.execute(_UNRESOLVED.where(*theirs)):
            if (day := sealed_at.astimezone(zone).date()) in found:
                found[day] = replace(found[day], repaired=found[day].repaired - count)
    return found


def by_partner(connection: Connection, only: str | None = None) -> dict[str, Traffic]:
    """Each partner's traffic since the ledger began."""
    query = select(partners.c.name, *_SUMS).join(interchanges, interchanges.c.partner_id == partners.c.id)
    if only:
        query = query.where(partners.c.name == only)
    return {name: Traffic(*map(int, sums)) for name, *sums in connection.execute(query.group_by(partners.c.name))}
