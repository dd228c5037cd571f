"""Documents a page at a time, and the suspended ones by cause."""

from __future__ import annotations

from collections.abc import Callable, Sequence
from dataclasses import dataclass
from typing import Generic, TypeVar

from sqlalchemy import Connection, Table, func, select

from edibatch.ledger.copies import State, in_state
from edibatch.ledger.sql import AnyRow
from edibatch.ledger.tables import batches, copies, kinds, partners
from edibatch.reports.documents import DOCUMENTS, Document, Selection, as_document
from edibatch.reports.shown import Shown, shown

T = TypeVar("T")

_EXAMPLES = 5


@dataclass(frozen=True)
class Page(Generic[T]):
    """The latest first. Pages are cut by id, so the thousandth costs no more than the first and none overlap."""

    items: tuple[T, ...]
    next: int | None
    """The `before` of the next page, if there is one."""


@dataclass(frozen=True, slots=True)
class Cause:
    """The suspended copies whose first problem has one code."""

    code: str
    count: int
    latest: tuple[Document, ...]


@dataclass(frozen=True, slots=True)
class Names:
    """What there is to search by."""

    partners: Sequence[str]
    batches: Sequence[str]
    types: Sequence[str]


def page(rows: Sequence[AnyRow], size: int, make: Callable[[AnyRow], T]) -> Page[T]:
    """Of rows that were asked for with a limit of one more than `size`."""
    return Page(tuple(map(make, rows[:size])), rows[size - 1].id if len(rows) > size else None)


def search(connection: Connection, selection: Selection, size: int) -> Page[Document]:
    # The ids alone first, so that nothing is joined to the copies that are passed over.
    ids = select(copies.c.id).where(*selection.conditions(connection)).order_by(copies.c.id.desc()).limit(size + 1)
    query = DOCUMENTS.where(copies.c.id.in_(ids.correlate(None))).order_by(copies.c.id.desc())
    return page(connection.execute(query).all(), size, as_document)


def causes(connection: Connection) -> list[tuple[Cause, Shown]]:
    """The most frequent first, each with what a form needs to act on exactly these copies."""
    found, code = [], ""
    first = select(func.min(copies.c.cause)).where(in_state(State.SUSPENDED))
    while code := connection.scalar(first.where(copies.c.cause > code)):
        group = shown(connection, Selection(cause=code))
        found.append((Cause(code, group.count, search(connection, Selection(cause=code), _EXAMPLES).items), group))
    return sorted(found, key=lambda each: -each[0].count)


def count_suspended(connection: Connection, most: int) -> int:
    some = select(copies.c.id).where(in_state(State.SUSPENDED)).limit(most).subquery()
    return connection.scalar(select(func.count()).select_from(some)) or 0


def names(connection: Connection) -> Names:
    def distinct(table: Table, column: str) -> list[str]:
        return sorted(filter(None, connection.scalars(select(table.c[column]).distinct())))

    return Names(distinct(partners, "name"), distinct(batches, "name"), distinct(kinds, "type"))
