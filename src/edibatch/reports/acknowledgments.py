"""Acknowledgments that have come, by the file that brought them, and those that matched nothing."""

from __future__ import annotations

from dataclasses import dataclass, replace

from sqlalchemy import Connection, select

from edibatch.core.problems import Problem
from edibatch.ledger.tables import acknowledgments

_UNMATCHED_SHOWN = 10
_LATEST_SEARCHED = 10_000


@dataclass(frozen=True, slots=True)
class Unmatched:
    """An acknowledgment that answers nothing that was sent, or cannot be read."""

    id: int
    problem: Problem


def unmatched(connection: Connection) -> list[Unmatched]:
    """The latest unmatched acknowledgments that nobody has dismissed."""
    query = select(acknowledgments.c.id, acknowledgments.c.problems).where(
        acknowledgments.c.interchange_id.is_(None), acknowledgments.c.dismissed_at.is_(None)
    )
    rows = connection.execute(query.order_by(acknowledgments.c.id.desc()).limit(_UNMATCHED_SHOWN))
    found = [(id_, Problem(**problems[0])) for id_, problems in rows if problems]
    return [Unmatched(id_, _with_dismissal(id_, problem)) for id_, problem in found]


def interchanges_answered(connection: Connection, source: str, count: int) -> list[int]:
    """The ids of the interchanges that the latest `count` acknowledgments from a file of this name answer."""
    latest = select(acknowledgments.c.id, acknowledgments.c.source, acknowledgments.c.interchange_id)
    recent = latest.order_by(acknowledgments.c.id.desc()).limit(_LATEST_SEARCHED).subquery()
    query = select(recent.c.interchange_id).where(recent.c.source == source).order_by(recent.c.id.desc())
    return [each for each in connection.scalars(query.limit(count)) if each]


def _with_dismissal(id_: int, problem: Problem) -> Problem:
    dismissal = f"`edibatch dismiss --acknowledgment {id_}` takes it off this list."
    return replace(problem, remedy=f"{problem.remedy or ''} {dismissal}".strip())
