"""Drawing control numbers, and why a partner may have none left."""

from __future__ import annotations

from collections.abc import Collection, Sequence

from sqlalchemy import Connection

from edibatch.config import Configuration
from edibatch.core.problems import Problem
from edibatch.edi import Writer
from edibatch.ledger.acknowledgments import unanswered_with_number
from edibatch.ledger.counters import read_counters, write_counters
from edibatch.outbound.release.rules import Numbers, series


class Counters:
    """The next numbers of each address. They are read and saved in the write transaction that uses them."""

    def __init__(self, connection: Connection) -> None:
        self._connection = connection
        self._next: dict[int, dict[str, int]] = {}
        self._changed: set[int] = set()

    def load(self, address_ids: Collection[int]) -> None:
        """Reads many addresses in one query, where each would otherwise be read when it is first needed."""
        if unread := set(address_ids) - self._next.keys():
            self._next |= read_counters(self._connection, unread)

    def get(self, address_id: int, name: str, first: int = 1) -> int:
        self.load([address_id])
        return self._next[address_id].get(name, first)

    def set(self, address_id: int, name: str, number: int) -> None:
        self.load([address_id])
        self._next[address_id][name] = number
        self._changed.add(address_id)

    def next(self, address_id: int, writer: Writer) -> Numbers:
        """The numbers that the next interchange starts with. Raising `start` skips ahead; lowering it does nothing."""
        found = []
        for name, numbering in zip(Numbers._fields, series(writer), strict=True):
            if numbering is None or not numbering.run_on:
                found.append(numbering.start if numbering else 0)
                continue
            number = max(self.get(address_id, name, numbering.start), numbering.start)
            found.append(numbering.start if numbering.wrap and number > numbering.end else number)
        return Numbers(*found)

    def advance(self, address_id: int, writer: Writer, after: Numbers) -> int:
        """Steps past one interchange. Returns its place among this address's, which nothing can set back."""
        for name, number, numbering in zip(Numbers._fields, after, series(writer), strict=True):
            if numbering and numbering.run_on:
                self.set(address_id, name, number)
        sequence = self.get(address_id, "sequence")
        self.set(address_id, "sequence", sequence + 1)
        return sequence

    def save(self) -> None:
        write_counters(self._connection, {address_id: self._next[address_id] for address_id in self._changed})
        self._changed.clear()


def used_up(configuration: Configuration, partner: str, after: Numbers) -> Problem | None:
    """Why a partner cannot have an interchange that would leave `after` as the next numbers."""
    for name, number, numbering in zip(Numbers._fields, after, series(configuration.writers[partner]), strict=True):
        if numbering and number - 1 > numbering.end:
            message = f"partner {partner} has used its {name} numbers up to {numbering.end}, so its documents are held"
            remedy = f"Raise `numbers.{name}.end`, or set `numbers.{name}.wrap: true`."
            place = configuration.file.place("partners", partner, "numbers", name)
            return Problem("numbers-used-up", message, remedy, place)
    return None


def may_repeat_unanswered(configuration: Configuration, partner: str) -> bool:
    """Whether a partner is expected to acknowledge, and has interchange or group numbers that wrap."""
    writer = configuration.writers[partner]
    wraps = writer.interchange_numbers.wrap or bool(writer.group_numbers and writer.group_numbers.wrap)
    return wraps and configuration.settings.partners[partner].acknowledge_within is not None


def still_unanswered(
    connection: Connection,
    configuration: Configuration,
    partner: str,
    address_id: int,
    number: int,
    group_numbers: Sequence[int],
) -> Problem | None:
    """Why a partner cannot have these numbers again yet: its acknowledgment could then mean either interchange."""
    if not may_repeat_unanswered(configuration, partner):
        return None
    interchanges, groups, _ = series(configuration.writers[partner])
    earlier = unanswered_with_number(
        connection,
        address_id,
        [interchanges.text(number)] if interchanges.wrap else [],
        [groups.text(each) for each in group_numbers] if groups and groups.wrap else [],
    )
    if earlier is None:
        return None
    message = (
        f"the control numbers of partner {partner} have wrapped round to those of interchange {earlier}, "
        "which is not acknowledged yet, so its documents are held"
    )
    remedy = (
        "They go once that acknowledgment comes. If it never will, pass over its numbers with `edibatch numbers`, "
        "or raise the `end` of the partner's `numbers`."
    )
    return Problem("number-unanswered", message, remedy, configuration.file.place("partners", partner, "numbers"))
