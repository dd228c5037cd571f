"""Raises an incident for a loop's rows that match no parent, when no suspended document speaks of them.

That is so when the documents around such a row have been sent, or `where` leaves them out.
"""

from __future__ import annotations

from collections.abc import Iterator, Sequence
from datetime import datetime

from sqlalchemy import Connection

from edibatch.core.problems import Problem
from edibatch.data.mapping.unmatched_rows import UNMATCHED_ROW
from edibatch.ledger import Ledger, history, incidents


def report_unmatched(
    ledger: Ledger, map_id: int, name: str, rows: Iterator[Sequence[Problem]], now: datetime, *, is_history: bool
) -> None:
    """`rows` come in parts, the last of the file first. With `is_history` they are noted, and need no attention."""
    with ledger.read() as connection:
        is_told = history.has_suspended(connection, map_id, UNMATCHED_ROW)
        problems = [] if is_told else _unknown(connection, map_id, rows)
        reported = {each.value for each in incidents.problems_of(connection, incidents.ROWS, name)}
    if not (problems or reported):
        return
    with ledger.write() as connection:
        if any(each.value not in reported for each in problems):
            # Dismissing the incident answered for the rows that it named, and not for later ones.
            incidents.clear(connection, incidents.ROWS, [name])
        incidents.record(connection, incidents.ROWS, name, problems, now, dismissed=is_history)


def _unknown(connection: Connection, map_id: int, rows: Iterator[Sequence[Problem]]) -> list[Problem]:
    """Without the lines that a document of the ledger left behind when its own row was deleted."""
    found: list[Problem] = []
    for part in rows:
        known = history.copies_by_key(connection, map_id, {each.value for each in part if each.value}, last=1)
        found += [each for each in part if each.value not in known]
        if len(found) >= incidents.PROBLEMS_KEPT:
            break
    return found[: incidents.PROBLEMS_KEPT]
