"""Takes documents into the ledger: routes them, judges them against what it has, checks them and stores the copies."""

from __future__ import annotations

from collections.abc import Iterator, Sequence
from dataclasses import dataclass, field

from sqlalchemy import Connection

from edibatch.core.columns import group_indexes, pick
from edibatch.core.problems import Problem
from edibatch.edi.syntax import DOUBTS, default_writer
from edibatch.ledger.active_config import ActiveConfig
from edibatch.outbound.intake.checks import DocumentCheck, find_faults
from edibatch.outbound.intake.insert import NewCopies, store
from edibatch.outbound.intake.origins import FromFile, Rendering
from edibatch.outbound.intake.planning import TargetPlan, plan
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

    def show(self, new: NewCopies, at: int) -> None:
        if len(self.suspensions) < _SHOWN:
            check = new.check
            partner = new.order.target.partner
            self.suspensions.append(Suspension(check.documents.keys[at], check.kind.type, partner, check.problems[at]))


class Admission:
    """Each call is part of the caller's write transaction."""

    def __init__(self, active_config: ActiveConfig, router: Router, tally: Tally | None = None) -> None:
        self.active_config, self.router = active_config, router
        self.tally = tally or Tally()
        self._rooms: dict[str, rules.Room] = {}
        self._configuration = active_config.configuration

    def admit(self, connection: Connection, origin: FromFile, urgency: str = "") -> list[NewCopies]:
        """Returns the copies that it made."""
        self.active_config.fence(connection)
        routes = self.router.route(origin.chunk)
        wanted = plan(connection, self.active_config, origin, routes)
        all_new = [new for order in wanted.orders for new in self._drafts(origin, order)]
        find_faults(self._configuration, [new.check for new in all_new])
        for new in all_new:
            self._settle(new)
        store(connection, self.active_config, origin, wanted.removed, all_new, urgency)
        self.tally.skipped += wanted.skipped
        origin.finish()
        return all_new

    def _drafts(self, origin: FromFile, order: TargetPlan) -> Iterator[NewCopies]:
        partner, batch = order.target.partner, order.target.batch
        made, indexes = origin.made_for(partner), order.indexes
        if lacking := origin.lacking_variant(indexes, partner):
            for new in self._by_kind(
                order, lacking, made if made.positions is None else Rendering(origin.chunk, None), None
            ):
                for index in range(len(new.indexes)):
                    new.check.problems[index].append(_NEEDS_VARIANT)
                yield new
            indexes = sorted(set(indexes) - set(lacking))
        if indexes:
            yield from self._by_kind(order, indexes, made, batch)

    def _by_kind(
        self, order: TargetPlan, indexes: Sequence[int], made: Rendering, batch: str | None
    ) -> Iterator[NewCopies]:
        partner = order.target.partner
        positions = indexes if made.positions is None else [made.positions[index] for index in indexes]
        for kind, members in group_indexes(pick(made.chunk.kinds, positions)).items():
            settings = self._configuration.settings.partners[partner] if partner else None
            if partner and settings and settings.standard == kind.standard:
                writer, schemas = self._configuration.writers[partner], settings.schemas
            else:
                writer, schemas = default_writer(kind.standard), ()
            check = DocumentCheck(
                made.chunk, pick(positions, members), writer, schemas, self._room(batch) if batch else None
            )
            new = NewCopies(order, pick(indexes, members), check, made.variant)
            if order.target.problem or order.special:
                for at, index in enumerate(new.indexes):
                    if reasons := [each for each in (new.make(index).hold, order.target.problem) if each]:
                        check.problems[at] += reasons
            yield new

    def _room(self, name: str) -> rules.Room:
        if name not in self._rooms:
            batch = self._configuration.settings.batches[name]
            self._rooms[name] = rules.Room(batch.release.limits, self._configuration.writers[batch.partner])
        return self._rooms[name]

    def _settle(self, new: NewCopies) -> None:
        """Lets through what someone has approved, and counts the rest."""
        problems, tally = new.check.problems, self.tally
        for at in list(problems):
            if new.make(new.indexes[at]).approved:
                problems[at] = [each for each in problems[at] if each.code not in DOUBTS]
            if not problems[at]:
                del problems[at]
            else:
                tally.show(new, at)
        tally.suspended += len(problems)
        tally.accepted += len(new.indexes) - len(problems)
