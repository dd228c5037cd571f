"""Which copies a page showed, so that a button reaches exactly those, whatever has happened since."""

from __future__ import annotations

import re
from dataclasses import dataclass, replace

from sqlalchemy import Connection, bindparam, func, select, union_all

from edibatch.core.problems import Problem, UsageError
from edibatch.inbound.duplicates import DUPLICATE
from edibatch.ledger.copies import State, in_state
from edibatch.ledger.tables import batches, copies, queues
from edibatch.reports.documents import Selection
from edibatch.reports.listing import sides

_LISTED = 1000
_IDS = re.compile(r"\d{1,15}(,\d{1,15})*")
_TOTALS = re.compile(r"(\d{1,15})/(\d{1,15})/(\d{1,30})")
_QUEUES_OF_BATCH = (
    select(queues.c.id)
    .join(batches, batches.c.id == queues.c.batch_id)
    .where(batches.c.configured, batches.c.name == bindparam("batch"))
)
_WAITING_IN_BATCH = select(func.count(), func.sum(copies.c.id)).where(
    in_state(State.WAITING), copies.c.queue_id.in_(_QUEUES_OF_BATCH)
)


@dataclass(frozen=True, slots=True)
class Shown:
    count: int
    token: str
    """For a form to carry: their ids, or totals that change when they do."""
    repeats: int | None
    """How many are of documents that their receiver already has. It is not counted past a thousand."""


def shown(connection: Connection, selection: Selection) -> Shown:
    """Counts the documents that a selection takes now, and makes the token that stands for them."""
    ids: list[int] = []
    repeats = 0
    both = sides(connection, selection)
    for table, conditions in both:
        is_repeat = copies.c.copy_number > 1 if table is copies else table.c.cause == DUPLICATE
        rows = connection.execute(select(table.c.id, is_repeat).where(*conditions).limit(_LISTED + 1)).all()
        ids += [id_ for id_, _ in rows]
        repeats += sum(bool(repeat) for _, repeat in rows)
    if len(ids) <= _LISTED:
        return Shown(len(ids), ",".join(map(str, ids)), repeats)
    every = union_all(*(select(table.c.id).where(*conditions) for table, conditions in both)).subquery()
    count, highest, total = connection.execute(select(func.count(), func.max(every.c.id), func.sum(every.c.id))).one()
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


def shown_in_batch(connection: Connection, batch: str) -> Shown:
    """The copies that a release of this batch would send."""
    count, total = connection.execute(_WAITING_IN_BATCH, {"batch": batch}).one()
    return Shown(count, f"{count}/{total}", None)


def check_batch_as_shown(connection: Connection, batch: str, token: str) -> None:
    """Raises if a release would now send other copies than those that the token stands for."""
    now = shown_in_batch(connection, batch)
    if now.count and now.token != token:
        message = f"what waits in batch {batch} has changed since the page was shown, so nothing was done"
        remedy = f"Look again, and press the button again. `edibatch release {batch}` sends whatever waits."
        raise UsageError(Problem("page-outdated", message, remedy))


def ids_of(connection: Connection, selection: Selection) -> list[int]:
    both = sides(connection, selection)
    return [id_ for table, conditions in both for id_ in connection.scalars(select(table.c.id).where(*conditions))]
