"""Which copies a page showed, so that a button reaches exactly those, whatever has happened since."""

from __future__ import annotations

import re
from dataclasses import dataclass, replace

from sqlalchemy import Connection, func, select

from edibatch.core.problems import Problem, UsageError
from edibatch.ledger.tables import copies
from edibatch.reports.documents import Selection

_LISTED = 1000
_IDS = re.compile(r"\d{1,15}(,\d{1,15})*")
_TOTALS = re.compile(r"(\d{1,15})/(\d{1,15})/(\d{1,30})")


@dataclass(frozen=True, slots=True)
class Shown:
    count: int
    token: str
    """For a form to carry: their ids or, for more than a thousand, their count, highest id and sum of ids."""
    repeats: int | None
    """How many are of documents that their partner already has. It is not counted past a thousand."""


def shown(connection: Connection, selection: Selection) -> Shown:
    conditions = list(selection.conditions(connection))
    rows = connection.execute(select(copies.c.id, copies.c.copy_number).where(*conditions).limit(_LISTED + 1)).all()
    if len(rows) <= _LISTED:
        return Shown(len(rows), ",".join(str(row.id) for row in rows), sum(row.copy_number > 1 for row in rows))
    totals = select(func.count(), func.max(copies.c.id), func.sum(copies.c.id)).where(*conditions)
    count, highest, total = connection.execute(totals).one()
    return Shown(count, f"{count}/{highest}/{total}", None)


def still_shown(connection: Connection, selection: Selection, token: str) -> list[int]:
    """The ids of those that the token stands for and that still belong to the selection."""
    if _IDS.fullmatch(token):
        return ids_of(connection, replace(selection, ids=[int(each) for each in token.split(",")]))
    if totals := _TOTALS.fullmatch(token):
        count, highest, total = map(int, totals.groups())
        ids = ids_of(connection, replace(selection, before=highest + 1))
        if (len(ids), sum(ids)) == (count, total):
            return ids
    message = "these documents have changed since the page was shown"
    raise UsageError(Problem("page-outdated", message, "Look at them as they are now, and press the button again."))


def ids_of(connection: Connection, selection: Selection) -> list[int]:
    return list(connection.scalars(select(copies.c.id).where(*selection.conditions(connection))))
