"""How many documents went, and what the partners said of them."""

from __future__ import annotations

from dataclasses import dataclass
from datetime import date, datetime, time, timedelta, tzinfo

from sqlalchemy import Connection, bindparam, func, select

from edibatch.ledger.tables import interchanges, partners

_SUMS = [func.coalesce(func.sum(interchanges.c[name]), 0) for name in ("documents", "accepted", "rejected")]
_BETWEEN = select(*_SUMS).where(
    interchanges.c.sealed_at >= bindparam("start"), interchanges.c.sealed_at < bindparam("end")
)


@dataclass(frozen=True, slots=True)
class Traffic:
    sent: int
    accepted: int
    rejected: int

    @property
    def unanswered(self) -> int:
        return self.sent - self.accepted - self.rejected


def start_of(day: date, zone: tzinfo) -> datetime:
    return datetime.combine(day, time(), zone)


def by_day(connection: Connection, now: datetime, zone: tzinfo, days: int) -> dict[date, Traffic]:
    """Up to today. An answer counts on the day that its document was released."""
    today, found = now.astimezone(zone).date(), {}
    for day in (today - timedelta(days=back) for back in reversed(range(days))):
        span = {"start": start_of(day, zone), "end": start_of(day + timedelta(days=1), zone)}
        found[day] = Traffic(*map(int, connection.execute(_BETWEEN, span).one()))
    return found


def by_partner(connection: Connection) -> dict[str, Traffic]:
    """Since the ledger began."""
    query = select(partners.c.name, *_SUMS).join(interchanges, interchanges.c.partner_id == partners.c.id)
    return {name: Traffic(*map(int, sums)) for name, *sums in connection.execute(query.group_by(partners.c.name))}
