"""`resume` and `discard`, which choose their documents in the same way."""

from __future__ import annotations

from collections import Counter, defaultdict
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, replace
from typing import Annotated, Literal

from edibatch.commands.base import Argument, Command, Option, Route
from edibatch.commands.context import Context
from edibatch.commands.options import Ids, Keys, OfBatch, OfMap, OfPartner, Word
from edibatch.commands.repairs import documents as repairs
from edibatch.commands.repairs import received
from edibatch.commands.repairs.choosing import choose
from edibatch.commands.wording import SHOWN, faults
from edibatch.core.json_output import counted
from edibatch.core.problems import Problem, UsageError
from edibatch.inbound.duplicates import DUPLICATE
from edibatch.ledger.copies import AWAITING_REBUILD
from edibatch.reports import repairable
from edibatch.reports.documents import INBOUND, Document, Selection
from edibatch.reports.listing import find
from edibatch.runtime.passes import Pass


@dataclass(frozen=True, slots=True)
class Repaired:
    documents: tuple[Document, ...]
    """As they are now."""

    @property
    def exit_status(self) -> int:
        return 1 if any(each.state == "suspended" for each in self.documents) else 0


@dataclass(frozen=True)
class _Repair(Command[Repaired]):
    """Each field that is given narrows the choice."""

    keys: Annotated[Keys, Argument(metavar="[KEY]...")] = ()
    ids: Annotated[Ids, Option("The `id` of each copy.", cli=False)] = ()
    all: Annotated[bool, Option("All that are suspended.")] = False
    filter: Annotated[
        str | None, Option("Over their properties, and partner, batch, state and code.", "SQL", http=False)
    ] = None
    code: Annotated[Word | None, Option("Those with this problem, as changed-after-release.", "CODE")] = None
    partner: OfPartner = None
    batch: OfBatch = None
    map: OfMap = None

    def selection(self, state: str | None = None) -> Selection:
        selection = Selection(self.keys, self.ids, state, self.partner, self.batch, self.map)
        if not (selection or self.all or self.code or self.filter):
            remedy = "Give keys, --filter, --code, --partner or --all."
            raise UsageError(Problem("usage", "say which documents", remedy))
        return selection

    def describe(self, result: Repaired) -> Iterator[str]:
        states = defaultdict(list)
        for each in result.documents:
            states[each.state].append(each)
        yield from faults(states["suspended"][:SHOWN], len(states["suspended"]))
        words = {
            "waiting": "waiting for the next pass",
            "suspended": "still suspended",
            "rejected": "rejected again, and can be resent",
            "received": "taken, with rows for the next pass",
        }
        lines = [
            f"{counted(len(same), 'document')} {words.get(state, state)}." for state, same in states.items() if same
        ]
        yield from lines or ["No document matches."]


@dataclass(frozen=True)
class Resume(_Repair):
    example = "resume --code changed-after-release --partner acme"
    routes = (Route("POST", "/resume"),)

    discarded: Annotated[bool, Option("Bring back discarded documents instead.")] = False
    skipped: Annotated[bool, Option("Undo a baseline instead: send what it recorded as sent.")] = False
    accept: Annotated[bool, Option("Take in received documents that we rejected instead, with no second 997.")] = False

    def run(self, context: Context) -> Repaired:
        if self.discarded + self.skipped + self.accept > 1:
            raise UsageError(Problem("usage", "choose one of --discarded, --skipped and --accept"))
        selection, work = self.selection(), context.start_pass("store")
        with work.ledger.read() as connection:
            chosen = choose(connection, work.admission, selection, self._repairable(), self.code, self.filter)
        outbound, inbound = _by_direction(chosen)
        if outbound or not inbound:
            repairs.resume(work, outbound, context.actor)
        # An order that is taken twice is shipped twice, so --all is not enough for a duplicate.
        by_code: received.Duplicates = "by code" if self.code == DUPLICATE else None
        received.resume(work, inbound, context.actor, "named" if self.keys or self.ids else by_code)
        return _as_they_are_now(work, chosen)

    def _repairable(self) -> repairable.Repairable:
        if self.discarded:
            return repairable.DISCARDED
        if self.skipped:
            return repairable.SKIPPED
        return repairable.REJECTED_BY_US if self.accept else repairable.SUSPENDED


@dataclass(frozen=True)
class Discard(_Repair):
    example = "discard 10442 --map invoice"
    routes = (Route("POST", "/discard"),)

    state: Annotated[
        Literal["suspended", "waiting", "rejected", "received", "delivered"] | None, Option("Only those in this state.")
    ] = None

    def run(self, context: Context) -> Repaired:
        selection, work = self.selection(self.state), context.start_pass("look")
        # Only a key, an id, a state or a filter reaches copies that are waiting or rejected.
        is_specific = self.keys or self.ids or self.state or self.filter
        which = repairable.UNFINISHED if is_specific else repairable.SUSPENDED
        which = {"received": repairable.ROWS_WAITING, "delivered": repairable.DELIVERED}.get(self.state or "", which)
        with work.ledger.read() as connection:
            chosen = choose(connection, work.admission, selection, which, self.code, self.filter)
        if self.state == "delivered" and self.keys and not (self.ids or self.filter):
            _refuse_several_versions(chosen)
        outbound, inbound = _by_direction(chosen)
        if outbound or not inbound:
            repairs.discard(work, outbound, context.actor)
        received.discard(work, inbound, context.actor)
        return _as_they_are_now(work, chosen)


def _refuse_several_versions(chosen: Sequence[Document]) -> None:
    """To discard them all would leave nothing for an invoice to look up."""
    for key, count in Counter(each.key for each in chosen).items():
        if count > 1:
            remedy = (
                f"`edibatch trace {key}` shows their interchanges. Choose one, as in --filter \"isa13 = '000000012'\"."
            )
            raise UsageError(Problem("ambiguous", f"{count} delivered documents have the key {key}", remedy))


def _by_direction(chosen: Sequence[Document]) -> tuple[list[Document], list[Document]]:
    """Splits documents into the outbound and the inbound ones."""
    outbound = [each for each in chosen if each.direction != INBOUND]
    inbound = [each for each in chosen if each.direction == INBOUND]
    return outbound, inbound


def _as_they_are_now(work: Pass, chosen: Sequence[Document]) -> Repaired:
    """Reads the repaired documents again. Those that an unreadable source kept from being rebuilt get its problems."""
    with work.ledger.read() as connection:
        documents = find(connection, Selection(ids=[each.id for each in chosen])) if chosen else []
        # The documents of a sender that is no longer unknown have been taken in again, under new ids.
        still_there = {each.id for each in documents}
        if keys := [each.key for each in chosen if each.direction == INBOUND and each.id not in still_there]:
            again = find(connection, Selection(keys, direction=INBOUND))
            documents += [each for each in again if each.received_at == work.now and each.id not in still_there]
    if errors := tuple(work.outcome.errors):
        documents = [
            replace(each, problems=each.problems + errors) if AWAITING_REBUILD in each.problems else each
            for each in documents
        ]
    return Repaired(tuple(documents))
