"""`documents`."""

from __future__ import annotations

from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from itertools import islice
from typing import Annotated

from edibatch.commands.base import Command, Option
from edibatch.commands.context import Context
from edibatch.commands.options import OfBatch, OfMap, OfPartner
from edibatch.commands.wording import indented, references_text, table
from edibatch.reports.documents import INBOUND, STATES, Direction, Document, Selection
from edibatch.reports.listing import stream

_LISTING_PAGE = 1000
_STATES_IN_WORDS = f"{', '.join(STATES[:-1])} or {STATES[-1]}."


def _states(context: Context) -> Sequence[str]:
    return STATES


@dataclass(frozen=True)
class ListDocuments(Command[Iterator[Document]]):
    example = "documents --state suspended"

    state: Annotated[str | None, Option(_STATES_IN_WORDS, "STATE", complete=_states)] = None
    key: Annotated[str | None, Option("Only this document's copies.", "KEY")] = None
    partner: OfPartner = None
    batch: OfBatch = None
    map: OfMap = None
    type: Annotated[str | None, Option("As 850 or ORDERS.", "TYPE")] = None
    control_number: Annotated[
        str | None, Option("Only those under this control number.", "NUMBER", flag="--interchange")
    ] = None
    direction: Annotated[Direction | None, Option("Only what we send, or what partners sent us.")] = None
    reference: Annotated[str | None, Option("Only those that have or refer to this number, as PO-1002.", "NUMBER")] = (
        None
    )

    def run(self, context: Context) -> Iterator[Document]:
        selection = Selection(
            keys=() if self.key is None else [self.key],
            state=self.state,
            partner=self.partner,
            batch=self.batch,
            map=self.map,
            type=self.type,
            control_number=self.control_number,
            direction=self.direction,
            reference=self.reference,
        )
        return stream(context.runtime.ledger(), selection)

    def describe(self, result: Iterator[Document]) -> Iterator[str]:
        """Yields the table a page at a time, so that a listing of millions starts at once."""
        remaining, empty = iter(result), True
        while page := list(islice(remaining, _LISTING_PAGE)):
            titles = ["KEY", "TYPE", "PARTNER", "BATCH", "STATE", "INTERCHANGE", *["REFERENCES"] * bool(self.reference)]
            header, *lines = table(titles, (_cells(each)[: len(titles)] for each in page))
            yield header
            for each, line in zip(page, lines, strict=True):
                yield line
                if each.problems:
                    yield from indented(each.problems)
            empty = False
        if empty:
            yield "No documents."


def _cells(each: Document) -> list[str | None]:
    """A document's row of the table. The batch column marks a received one as inbound."""
    batch = "(inbound)" if each.direction == INBOUND else each.batch
    return [each.key, each.type, each.partner, batch, each.state, each.control_number, references_text(each)]
