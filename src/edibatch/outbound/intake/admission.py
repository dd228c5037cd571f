"""Takes documents into the ledger: routes them, judges them against what it has, checks them and stores the copies."""

from __future__ import annotations

from collections.abc import Iterator, Sequence
from dataclasses import dataclass, field

from sqlalchemy import Connection

from edibatch.core.columns import group_indexes, pick
from edibatch.core.problems import Problem
from edibatch.edi.syntax import DOUBTS, default_writer
from edibatch.ledger.active_config import ActiveConfig
from edibatch.outbound.intake.checks import Lot, inspect
from edibatch.outbound.intake.insert import Draft, store
from edibatch.outbound.intake.origins import Arrival, Made
from edibatch.outbound.intake.planning import Order, plan
from edibatch.outbound.release import rules
from edibatch.outbound.routing import Router

_SHOWN = 100
_NEEDS_VARIANT = Problem(
    "needs-variant",
    "the map makes this partner's documents differently from the copy at hand",
    "Run the map on its rows again, with a `partner` property that names the partner as it is named today.",
)


@dataclass(frozen=True, slots=True)
class Suspension:
    key: str
    type: str
    partner: str | None
    problems: Sequence[Problem]


@dataclass
class Tally:
    """What became of the copies that came."""

    accepted: int = 0
    suspended: int = 0
    skipped: int = 0
    suspensions: list[Suspension] = field(default_factory=list)
    """The first hundred."""

    @property
    def total(self) -> int:
        return self.accepted + self.suspended + self.skipped

    def show(self, draft: Draft, at: int) -> None:
        if len(self.suspensions) < _SHOWN:
            lot = draft.lot
            partner = draft.order.target.partner
            self.suspensions.append(Suspension(lot.documents.keys[at], lot.kind.type, partner, lot.problems[at]))


class Admission:
    """Each call is part of the caller's write transaction."""

    def __init__(self, active_config: ActiveConfig, router: Router, tally: Tally | None = None) -> None:
        self.active_config, self.router = active_config, router
        self.tally = tally or Tally()
        self._rooms: dict[str, rules.Room] = {}
        self._configuration = active_config.configuration

    def admit(self, connection: Connection, arrival: Arrival, urgency: str = "") -> list[Draft]:
        """Returns the copies that it made."""
        self.active_config.fence(connection)
        routes = self.router.route(arrival.chunk)
        wanted = plan(connection, self.active_config, arrival, routes)
        drafts = [draft for order in wanted.orders for draft in self._drafts(arrival, order)]
        inspect(self._configuration, [draft.lot for draft in drafts])
        for draft in drafts:
            self._settle(draft)
        store(connection, self.active_config, arrival, wanted.void, drafts, urgency)
        self.tally.skipped += wanted.skipped
        arrival.finish()
        return drafts

    def _drafts(self, arrival: Arrival, order: Order) -> Iterator[Draft]:
        partner, batch = order.target.partner, order.target.batch
        made, indexes = arrival.made_for(partner), order.indexes
        if lacking := arrival.lacking_variant(indexes, partner):
            for draft in self._by_kind(
                order, lacking, made if made.positions is None else Made(arrival.chunk, None), None
            ):
                for index in range(len(draft.indexes)):
                    draft.lot.problems[index].append(_NEEDS_VARIANT)
                yield draft
            indexes = sorted(set(indexes) - set(lacking))
        if indexes:
            yield from self._by_kind(order, indexes, made, batch)

    def _by_kind(self, order: Order, indexes: Sequence[int], made: Made, batch: str | None) -> Iterator[Draft]:
        partner = order.target.partner
        positions = indexes if made.positions is None else [made.positions[index] for index in indexes]
        for kind, members in group_indexes(pick(made.chunk.kinds, positions)).items():
            settings = self._configuration.settings.partners[partner] if partner else None
            if partner and settings and settings.standard == kind.standard:
                writer, schemas = self._configuration.writers[partner], settings.schemas
            else:
                writer, schemas = default_writer(kind.standard), ()
            lot = Lot(made.chunk, pick(positions, members), writer, schemas, self._room(batch) if batch else None)
            draft = Draft(order, pick(indexes, members), lot, made.variant)
            if order.target.problem or order.special:
                for at, index in enumerate(draft.indexes):
                    if reasons := [each for each in (draft.make(index).hold, order.target.problem) if each]:
                        lot.problems[at] += reasons
            yield draft

    def _room(self, name: str) -> rules.Room:
        if name not in self._rooms:
            batch = self._configuration.settings.batches[name]
            self._rooms[name] = rules.Room(batch.release.limits, self._configuration.writers[batch.partner])
        return self._rooms[name]

    def _settle(self, draft: Draft) -> None:
        """Lets through what someone has approved, and counts the rest."""
        problems, tally = draft.lot.problems, self.tally
        for at in list(problems):
            if draft.make(draft.indexes[at]).approved:
                problems[at] = [each for each in problems[at] if each.code not in DOUBTS]
            if not problems[at]:
                del problems[at]
            else:
                tally.show(draft, at)
        tally.suspended += len(problems)
        tally.accepted += len(draft.indexes) - len(problems)
