"""The control numbers of one address."""

from __future__ import annotations

from collections.abc import Iterable
from typing import Any

from sqlalchemy import Connection, bindparam, delete, insert, select

from edibatch.config import Configuration
from edibatch.core.problems import Problem
from edibatch.edi import Writer
from edibatch.ledger.tables import counters
from edibatch.outbound.release.rules import Numbers, series

_MINE = counters.c.address_id == bindparam("address")
_READ = select(counters.c.series, counters.c.next).where(_MINE)
_FORGET = delete(counters).where(_MINE)


class Counters:
    """Read and saved within one write transaction, the one that uses the numbers."""

    def __init__(self, connection: Connection, address_id: int) -> None:
        self._address_id = address_id
        self._next: dict[str, int] = {
            row.series: row.next for row in connection.execute(_READ, {"address": address_id})
        }
        self._changed = False

    def next(self, writer: Writer) -> Numbers:
        """Raising `start` skips ahead; lowering it changes nothing."""
        found = []
        for name, numbering in zip(Numbers._fields, series(writer), strict=True):
            if numbering is None or not numbering.run_on:
                found.append(numbering.start if numbering else 0)
                continue
            number = max(self._next.get(name, numbering.start), numbering.start)
            found.append(numbering.start if numbering.wrap and number > numbering.end else number)
        return Numbers(*found)

    def advance(self, writer: Writer, numbers: Numbers) -> int:
        """Past one interchange. Returns its place among this address's interchanges, which nothing can set back."""
        for name, number, numbering in zip(Numbers._fields, numbers, series(writer), strict=True):
            if numbering and numbering.run_on:
                self.set(name, number)
        sequence = self._next.get("sequence", 1)
        self.set("sequence", sequence + 1)
        return sequence

    def set(self, name: str, number: int) -> None:
        self._next[name] = number
        self._changed = True

    def rows(self) -> list[dict[str, Any]]:
        """Empty unless one has changed."""
        numbers = self._next.items() if self._changed else ()
        return [{"address_id": self._address_id, "series": name, "next": number} for name, number in numbers]


def save_counters(connection: Connection, changed: Iterable[Counters]) -> None:
    if rows := [row for each in changed for row in each.rows()]:
        connection.execute(_FORGET, [{"address": id_} for id_ in {row["address_id"] for row in rows}])
        connection.execute(insert(counters), rows)


def used_up(configuration: Configuration, partner: str, after: Numbers) -> Problem | None:
    """Why a partner cannot have an interchange that would leave `after` as the next numbers."""
    for name, number, numbering in zip(Numbers._fields, after, series(configuration.writers[partner]), strict=True):
        if numbering and number - 1 > numbering.end:
            message = f"partner {partner} has used its {name} numbers up to {numbering.end}, so its documents are held"
            remedy = f"Raise `numbers.{name}.end`, or set `numbers.{name}.wrap: true`."
            return Problem(
                "numbers-used-up", message, remedy, configuration.file.place("partners", partner, "numbers", name)
            )
    return None
