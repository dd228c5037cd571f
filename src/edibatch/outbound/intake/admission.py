"""Takes documents into the ledger: routes them, judges them against what it has, checks them and stores the copies."""

from __future__ import annotations

from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass, field
from datetime import datetime

from sqlalchemy import Connection

from edibatch.core.columns import group_indexes, pick
from edibatch.core.problems import Problem
from edibatch.edi import default_writer
from edibatch.edi.tolerance import Tolerance
from edibatch.ledger.active_config import ActiveConfig
from edibatch.ledger.events import record_suspensions_ended
from edibatch.ledger.packs import RecentPacks
from edibatch.outbound.intake.checks import DocumentCheck, find_faults
from edibatch.outbound.intake.holds import LIFTED_BY_RESUME
from edibatch.outbound.intake.insert import NewCopies, ended_suspensions, store_copies, store_skipped
from edibatch.outbound.intake.origins import DocumentOrigin, PartnerBodies
from edibatch.outbound.intake.planning import Baseline, TargetPlan, make_plan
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
    withdrawn: int = 0
    suspensions: list[Suspension] = field(default_factory=list)
    """The first hundred."""

    @property
    def total(self) -> int:
        return self.accepted + self.suspended + self.skipped + self.withdrawn

    def add_suspended(self, suspension: Suspension) -> None:
        self.suspended += 1
        if len(self.suspensions) < _SHOWN:
            self.suspensions.append(suspension)


class Admission:
    """The one way into the ledger. Each call is part of the caller's write transaction."""

    def __init__(self, active_config: ActiveConfig, router: Router, now: datetime, tally: Tally | None = None) -> None:
        self.active_config, self.router, self._now = active_config, router, now
        self.tally = tally or Tally()
        self.recent_packs = RecentPacks()
        self._rooms: dict[str, rules.Room] = {}
        self._configuration = active_config.configuration

    def admit(
        self,
        connection: Connection,
        origin: DocumentOrigin,
        immediate_reason: str = "",
        baseline: Baseline | None = None,
    ) -> list[NewCopies]:
        """Returns the copies that it wrote. With an `immediate_reason` they do not wait for their batch's rules."""
        self.active_config.check_version(connection)
        routes = self.router.route(origin.chunk, broadcast=origin.rules.broadcast)
        plan = make_plan(connection, self.active_config, origin, routes, baseline)
        self.tally.skipped += plan.skipped
        if baseline:
            # Faults do not matter, since nothing is written for a partner.
            self.tally.skipped += store_skipped(connection, origin, plan)
            origin.claim_unique_values(())
            return []
        checked = [new for each in plan.targets for new in self._new_copies(origin, each)]
        origin.claim_unique_values([new.check for new in checked])
        self._add_holds(origin, plan.targets, checked)
        find_faults(self._configuration, [new.check for new in checked])
        written = [changed for new in checked if (changed := self._conclude(origin, new))]
        store_copies(connection, self.active_config, origin, plan.removed, written, immediate_reason, self.recent_packs)
        record_suspensions_ended(connection, self._now, ended_suspensions(written))
        return written

    def _new_copies(self, origin: DocumentOrigin, plan: TargetPlan) -> Iterator[NewCopies]:
        numbers = [plan.of(index).send_number for index in plan.indexes] if plan.known else [1] * len(plan.indexes)
        for number, members in group_indexes(numbers).items():
            rendering, indexes = origin.rendering(plan.target.partner, number), pick(plan.indexes, members)
            positions = rendering.positions
            if positions is not None and (lacking := [index for index in indexes if index not in positions]):
                at_hand = PartnerBodies(origin.chunk, origin.rendering(None, 1).variant)
                for new in self._by_kind(plan, lacking, at_hand, None):
                    for at in range(len(new.indexes)):
                        new.check.problems[at].append(_NEEDS_VARIANT)
                    yield new
                indexes = [index for index in indexes if index in positions]
            if indexes:
                yield from self._by_kind(plan, indexes, rendering, plan.target.batch)

    def _by_kind(
        self, plan: TargetPlan, indexes: Sequence[int], rendering: PartnerBodies, batch: str | None
    ) -> Iterator[NewCopies]:
        partner, chunk = plan.target.partner, rendering.chunk
        settings = self._configuration.settings.partners[partner] if partner else None
        positions = indexes if rendering.positions is None else [rendering.positions[index] for index in indexes]
        for kind, members in group_indexes(pick(chunk.kinds, positions)).items():
            if partner and settings and settings.standard == kind.standard:
                writer, schemas, tolerance = self._configuration.writers[partner], settings.schemas, settings.tolerance
            else:
                writer, schemas, tolerance = default_writer(kind.standard), (), Tolerance()
            check = DocumentCheck(
                chunk, pick(positions, members), writer, schemas, self._room(batch) if batch else None, tolerance
            )
            yield NewCopies(plan, pick(indexes, members), check, rendering.variant)

    def _room(self, name: str) -> rules.Room:
        if name not in self._rooms:
            batch = self._configuration.settings.batches[name]
            self._rooms[name] = rules.Room(batch.limits, self._configuration.writers[batch.partner])
        return self._rooms[name]

    def _add_holds(self, origin: DocumentOrigin, plans: Sequence[TargetPlan], checked: Sequence[NewCopies]) -> None:
        """Holds stand before faults, so that `status` groups documents by the question that they ask."""
        indexes = plans[0].indexes if len(plans) == 1 else list(set[int]().union(*(each.indexes for each in plans)))
        of_documents: Mapping[int, Sequence[Problem]] = origin.holds(indexes) if indexes else {}
        for new in checked:
            plan = new.plan
            if not (of_documents or plan.known or plan.first.holds or plan.target.problem):
                continue
            for at, index in enumerate(new.indexes):
                found = [*of_documents.get(index, ()), *plan.of(index).holds, *filter(None, [plan.target.problem])]
                if plan.of(index).approved:
                    found = _unlifted(found)
                if found:
                    new.check.problems[at][:0] = found

    def _conclude(self, origin: DocumentOrigin, new: NewCopies) -> NewCopies | None:
        """Lifts what someone has approved, leaves out the copies that the ledger already has, and counts them all."""
        problems = new.check.problems
        for at in list(problems):
            if new.plan.of(new.indexes[at]).approved:
                problems[at] = _unlifted(problems[at])
            if not new.check.kind.type and not new.check.kind.layout:
                # It is text outside every document, so that it has no type or batch is no news.
                problems[at] = list(new.check.documents.problems.get(at, ())) or problems[at]
            if not problems[at]:
                del problems[at]
        if new.plan.known:
            changed = [at for at in range(len(new.indexes)) if not _is_stored(origin, new, at)]
            self.tally.skipped += len(new.indexes) - len(changed)
            if not changed:
                return None
            new = new.only(changed)
        self.tally.accepted += len(new.indexes) - len(new.check.problems)
        for at in new.check.problems:
            self.tally.add_suspended(suspension(new, at))
        return new


def suspension(new: NewCopies, at: int) -> Suspension:
    check = new.check
    return Suspension(check.documents.keys[at], check.kind.type, new.plan.target.partner, check.problems[at])


def _unlifted(problems: Sequence[Problem]) -> list[Problem]:
    return [each for each in problems if each.code not in LIFTED_BY_RESUME]


def _is_stored(origin: DocumentOrigin, new: NewCopies, at: int) -> bool:
    """Whether a copy that was checked again has come out just as the ledger has it."""
    plan = new.plan.of(new.indexes[at])
    stored = plan.replaces
    if stored is None or not stored.is_open or stored.partner_id != new.plan.partner_id:
        return False
    if stored.send_number not in (None, plan.send_number):
        return False
    problems = [each.as_dict() for each in new.check.problems.get(at, new.check.notes.get(at, []))]
    return problems == (stored.problems or []) and origin.is_current(new.indexes[at], stored)
