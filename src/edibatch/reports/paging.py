"""Long listings, a page at a time."""

from __future__ import annotations

from collections.abc import Callable, Sequence
from dataclasses import dataclass
from typing import Generic, TypeVar

from edibatch.ledger.sql import AnyRow

T = TypeVar("T")


@dataclass(frozen=True)
class Page(Generic[T]):
    """Items of a listing, latest first. Pages are cut by id, so the thousandth costs no more than the first."""

    items: tuple[T, ...]
    next: int | None
    """The `before` of the next page, if there is one."""


def page(rows: Sequence[AnyRow], size: int, make: Callable[[AnyRow], T]) -> Page[T]:
    """Makes a page from rows that were read with a limit of one more than `size`."""
    return Page(tuple(map(make, rows[:size])), rows[size - 1].id if len(rows) > size else None)
