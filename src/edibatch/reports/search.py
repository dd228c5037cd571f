"""Documents a page at a time, and the suspended ones by cause."""

from __future__ import annotations

from collections.abc import Sequence
from dataclasses import dataclass

from sqlalchemy import Connection, Table, func, select

from edibatch.ledger.sql import among
from edibatch.ledger.tables import batches, kinds, partners
from edibatch.reports.documents import Document, Selection
from edibatch.reports.listing import in_order, sides
from edibatch.reports.paging import Page
from edibatch.reports.shown import Shown, shown

_EXAMPLES = 5
_SUSPENDED = Selection(state="suspended")


@dataclass(frozen=True, slots=True)
class Cause:
    """The suspended copies whose first problem has one code."""

    code: str
    count: int
    latest: tuple[Document, ...]


@dataclass(frozen=True, slots=True)
class Names:
    """The values that the search forms offer."""

    partners: Sequence[str]
    batches: Sequence[str]
    types: Sequence[str]


def search(connection: Connection, selection: Selection, size: int) -> Page[Document]:
    """A page of the documents that a selection takes, of both directions."""
    found = []
    for side in sides(connection, selection):
        # The ids come first, by themselves. Given them as a subquery, PostgreSQL's cursor joins every document.
        id_ = side.table.c.id
        query = select(id_).where(*side.conditions).order_by(id_.desc()).limit(size + 1)
        if ids := connection.scalars(query).all():
            found.append(side.documents(connection, among(id_, ids)))
    latest = list(in_order(*found))[::-1]
    return Page(tuple(latest[:size]), latest[size - 1].id if len(latest) > size else None)


def causes(connection: Connection) -> list[tuple[Cause, Shown]]:
    """Groups the suspended documents by first problem, the largest group first, each with a token for its buttons."""
    found = []
    for code in _codes(connection):
        group = shown(connection, Selection(cause=code))
        found.append((Cause(code, group.count, search(connection, Selection(cause=code), _EXAMPLES).items), group))
    return sorted(found, key=lambda each: -each[0].count)


def count_by_cause(connection: Connection) -> dict[str, int]:
    """How many documents are suspended with each code as their first problem."""
    counts = dict.fromkeys(_codes(connection), 0)
    for code in counts:
        for table, conditions in sides(connection, Selection(cause=code)):
            counts[code] += connection.scalar(select(func.count()).select_from(table).where(*conditions)) or 0
    return counts


def _codes(connection: Connection) -> list[str]:
    """The first problems of the suspended documents. Asking for each next one lets an index skip the documents."""
    codes: set[str] = set()
    for table, conditions in sides(connection, _SUSPENDED):
        first, code = select(func.min(table.c.cause)).where(*conditions), ""
        while code := connection.scalar(first.where(table.c.cause > code)):
            codes.add(code)
    return sorted(codes)


def count_suspended(connection: Connection, most: int) -> int:
    some = (select(table.c.id).where(*conditions).limit(most) for table, conditions in sides(connection, _SUSPENDED))
    return min(most, sum(connection.scalar(select(func.count()).select_from(each.subquery())) or 0 for each in some))


def names(connection: Connection) -> Names:
    def distinct(table: Table, column: str) -> list[str]:
        return sorted(filter(None, connection.scalars(select(table.c[column]).distinct())))

    return Names(distinct(partners, "name"), distinct(batches, "name"), distinct(kinds, "type"))
