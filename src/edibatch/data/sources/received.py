"""The tables that inbound maps have filled, as sources."""

from __future__ import annotations

from collections.abc import Callable, Iterator, Mapping, Sequence
from contextlib import AbstractContextManager
from dataclasses import dataclass
from typing import Protocol

from edibatch.core.problems import Problem
from edibatch.data.sources.tables import ColumnType

SENDER = "_sender"
"""A column of every received source: `partner` in lower case."""
FIRST_NAME = "_first_name"
"""Another: the name that the partner had first. It stands for `partner` in keys, so that a rename changes none."""
NAME_THE_SENDER = frozenset({"partner", "document_id"})
"""A `match` or a lookup on one of these columns says itself whose rows are meant."""
RECIPIENT = "_recipient"
"""A value of every outbound map that reads one: the name, in lower case, of the partner whose rows it may use."""


def unknown_recipient(place: str | None = None) -> Problem:
    message = "the map reads a received table, but does not say which partner its documents are for"
    return Problem(
        "bad-map", message, "Give it a `partner` under `properties`, or match on the column `partner`.", place
    )


class ReceivedRows(Protocol):
    """The ledger's side: all the tables as they were at one moment."""

    def stamp(self) -> str:
        """Changes whenever any table's rows do."""

    def batches(self, maps: Sequence[str], table: str, test: bool) -> Iterator[Mapping[str, Sequence[str]]]:
        """The cells by column, with FIRST_NAME, some documents at a time, in the order they came."""


@dataclass(frozen=True, slots=True)
class ReceivedTable:
    name: str
    maps: Sequence[str]
    """Those that fill it."""
    columns: Mapping[str, ColumnType]
    test: bool = False

    def batches(self, rows: ReceivedRows, columns: Sequence[str]) -> Iterator[list[Sequence[str]]]:
        """A column that an older form of the map did not have is empty."""
        for cells in rows.batches(self.maps, self.name, self.test):
            folded = {name.lower(): column for name, column in cells.items()}
            folded[SENDER] = [partner.lower() for partner in cells["partner"]]
            yield [folded.get(name.lower()) or [""] * len(cells["partner"]) for name in columns]


@dataclass
class ReceivedSources:
    tables: Mapping[str, ReceivedTable]
    """By the name of the source."""
    open_snapshot: Callable[[], AbstractContextManager[ReceivedRows]] | None = None
    """Set once the ledger is open. Checking a map needs only the columns."""

    def snapshot(self) -> AbstractContextManager[ReceivedRows]:
        assert self.open_snapshot, "the ledger is opened before any map is run"
        return self.open_snapshot()

    def stamp(self) -> str:
        with self.snapshot() as rows:
            return rows.stamp()
