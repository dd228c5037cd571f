"""The tables that inbound maps have filled, as sources."""

from __future__ import annotations

from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass
from typing import Protocol

from edibatch.core.problems import Problem
from edibatch.data.sources.tables import ColumnType

SENDER = "_sender"
"""A column of every received source: `partner` in lower case."""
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
    """The ledger's side."""

    def stamp(self) -> str:
        """Changes whenever any table's rows do."""

    def batches(self, maps: Sequence[str], table: str, test: bool) -> Iterator[Mapping[str, Sequence[str]]]:
        """The cells by column, some documents at a time, in the order they came."""


@dataclass(frozen=True, slots=True)
class ReceivedTable:
    name: str
    maps: Sequence[str]
    """Those that fill it."""
    columns: Mapping[str, ColumnType]
    test: bool = False


@dataclass
class ReceivedSources:
    tables: Mapping[str, ReceivedTable]
    """By the name of the source."""
    rows: ReceivedRows | None = None
    """Set once the ledger is open. Checking a map needs only the columns."""

    def stamp(self) -> str:
        assert self.rows, "the ledger is opened before any map is run"
        return self.rows.stamp()

    def batches(self, source: str, columns: Sequence[str]) -> Iterator[list[Sequence[str]]]:
        """A column that an older form of the map did not have is empty."""
        assert self.rows, "the ledger is opened before any map is run"
        table = self.tables[source]
        for cells in self.rows.batches(table.maps, table.name, table.test):
            folded = {name.lower(): column for name, column in cells.items()}
            folded[SENDER] = [partner.lower() for partner in cells["partner"]]
            yield [folded.get(name.lower()) or [""] * len(cells["partner"]) for name in columns]
