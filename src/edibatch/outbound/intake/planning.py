"""Works out which copies a chunk calls for, from where it is routed and what the ledger already has."""

from __future__ import annotations

from collections import defaultdict
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field
from functools import partial
from typing import NamedTuple

from sqlalchemy import Connection

from edibatch.core.problems import Problem
from edibatch.ledger import NOBODY, SUBMITTED
from edibatch.ledger.active_config import ActiveConfig
from edibatch.ledger.copies import AWAITING_REBUILD, State
from edibatch.ledger.history import Copy, read_addresses, read_partners
from edibatch.outbound.intake import holds
from edibatch.outbound.intake.identity import CopyPlan, Removal, Today, judge, judge_for_baseline, send_number
from edibatch.outbound.intake.origins import DocumentOrigin
from edibatch.outbound.intake.slots import Slots
from edibatch.outbound.routing import Routes, Target
from edibatch.outbound.routing.router import SEVERAL_PARTNERS

_UNWANTED = Target(
    None,
    problem=Problem(
        "no-batch",
        "it is to go to its partner again, but no batch of that partner takes it now",
        "Give one a filter that matches it, or `edibatch discard KEY`.",
    ),
)


class Baseline(NamedTuple):
    """Documents are to be recorded as sent by another system."""

    partner: str | None = None
    """Only this partner's."""
    waiting: bool = False
    """Also those that wait in a batch."""


@dataclass
class TargetPlan:
    """The copies to make for one target."""

    target: Target
    partner_id: int
    first: CopyPlan
    """For a document that the ledger has not seen, which is the usual one."""
    indexes: Sequence[int]
    known: dict[int, CopyPlan] = field(default_factory=dict)
    """By index, for the others."""

    def of(self, index: int) -> CopyPlan:
        return self.known.get(index, self.first)


@dataclass
class AdmissionPlan:
    targets: list[TargetPlan] = field(default_factory=list)
    removed: set[int] = field(default_factory=set)
    """The ids of copies to delete, apart from those that a new copy replaces."""
    skipped: int = 0


def make_plan(
    connection: Connection,
    active_config: ActiveConfig,
    origin: DocumentOrigin,
    routes: Routes,
    baseline: Baseline | None,
) -> AdmissionPlan:
    if baseline and baseline.partner:
        routes = {target: indexes for target, indexes in routes.items() if target.partner == baseline.partner}
    routed = _count(routes)
    routes, known = origin.sort_out(routes)
    plan = AdmissionPlan(skipped=routed - _count(routes))
    if not known:
        plan.targets = [_for_target(active_config, target, indexes, baseline) for target, indexes in routes.items()]
        return plan
    targets: defaultdict[int, list[Target]] = defaultdict(list)
    for target, indexes in routes.items():
        for index in indexes:
            targets[index].append(target)
    planner = _Planner(connection, active_config, origin, plan, baseline)
    for index in sorted(targets):
        planner.consider(index, targets[index], known.get(origin.chunk.keys[index], ()))
    for (target, partner_id), plans in planner.plans.items():
        each = _for_target(active_config, target, list(plans), baseline)
        each.partner_id, each.known = partner_id, {index: found for index, found in plans.items() if found}
        plan.targets.append(each)
    return plan


def _count(routes: Routes) -> int:
    return sum(map(len, routes.values()))


def _for_target(
    active_config: ActiveConfig, target: Target, indexes: Sequence[int], baseline: Baseline | None
) -> TargetPlan:
    address_id = None if baseline else active_config.address_ids.get(target.partner or "")
    return TargetPlan(
        target, active_config.id_of(target.partner), CopyPlan(None, 1, address_id, holds=target.holds), indexes
    )


class _Document(NamedTuple):
    """One document that the ledger knows."""

    at: int
    """Its index in the origin."""
    every: Sequence[Copy]
    known: Sequence[Copy]
    """Without the copies that were finished with in an earlier slot of its map's `repeat`."""
    takers: Mapping[int, Target]
    """By partner id, where it is routed."""
    unrouted: list[Copy]
    """Its unsent copies for other partners, which are removed."""


class _Planner:
    def __init__(
        self,
        connection: Connection,
        active_config: ActiveConfig,
        origin: DocumentOrigin,
        plan: AdmissionPlan,
        baseline: Baseline | None,
    ) -> None:
        self._active_config, self._origin, self._plan, self._baseline = active_config, origin, plan, baseline
        self._addresses, self._partners = read_addresses(connection), read_partners(connection)
        self._slots = Slots(origin.rules, active_config.configuration.zone())
        self.plans: defaultdict[tuple[Target, int], dict[int, CopyPlan | None]] = defaultdict(dict)
        """By target and partner id, and then by index. None is for a document that the ledger has not seen."""

    def consider(self, index: int, targets: Sequence[Target], every: Sequence[Copy]) -> None:
        if not every:
            for target in targets:
                self.plans[target, self._active_config.id_of(target.partner)][index] = None
            return
        known = every
        if self._origin.rules.repeat:
            now = self._origin.made_at(index)
            known = [copy for copy in every if copy.is_open or not self._slots.has_passed(copy.made_at, now)]
        unsent = [copy for copy in known if copy.is_open or copy.state == State.WITHDRAWN]
        unsent = [copy for copy in unsent if self._origin.speaks_for(index, copy)]
        takers = self._takers(index, targets, [copy for copy in unsent if copy.is_open])
        if NOBODY in takers and self._is_dealt_with(index, targets[0], known):
            takers = {}
            self._plan.skipped += 1
        unrouted = [copy for copy in unsent if copy.partner_id not in takers and not self._is_spared(copy)]
        self._plan.removed.update(copy.id for copy in unrouted)
        document = _Document(index, every, known, takers, unrouted)
        for partner_id, target in takers.items():
            if plan := self._plan_for(document, partner_id, target):
                self.plans[target, partner_id][index] = plan

    def _takers(self, index: int, targets: Sequence[Target], open_copies: Sequence[Copy]) -> dict[int, Target]:
        if targets[0].partner is not None and (bound := self._origin.bound_to(index)) is not None:
            name = self._active_config.partner_names.get(bound)
            targets = [each for each in targets if each.partner == name] or [_UNWANTED]
        if targets[0].partner is not None:
            return {self._active_config.id_of(target.partner): target for target in targets}
        # Open copies stay with their partners, so that nothing known about them is lost while routing is broken.
        partner_ids = [copy.partner_id for copy in open_copies if copy.partner_id != NOBODY]
        return dict.fromkeys(partner_ids or [NOBODY], targets[0])

    def _is_dealt_with(self, index: int, target: Target, known: Sequence[Copy]) -> bool:
        """A document that was sent or given up is not suspended because no batch would take it today."""
        if self._origin.map_id == SUBMITTED and target.problem and target.problem.code != "no-batch":
            return False  # It came again with an address that is wrong, and may be meant for one more partner.
        others = (copy for copy in known if copy.partner_id != NOBODY and copy.state != State.WITHDRAWN)
        # A partner's name need not be in the body, and a change to one that nobody has must not pass unseen.
        exactly = target.problem is not None and target.problem.code == "unknown-address"
        return any(self._origin.same_values(index, copy, exactly=exactly) for copy in others)

    def _is_spared(self, copy: Copy) -> bool:
        """Whether a baseline must leave this copy alone."""
        if self._baseline is None:
            return False
        if self._baseline.partner and copy.partner_id not in (
            NOBODY,
            self._active_config.id_of(self._baseline.partner),
        ):
            return True
        return copy.state in (State.WAITING, State.DEFERRED) and not self._baseline.waiting

    def _plan_for(self, document: _Document, partner_id: int, target: Target) -> CopyPlan | None:
        origin, index = self._origin, document.at
        history = self._history(document.known, partner_id)
        if history and self._is_spared(history[-1]):
            return None
        address_id = self._active_config.address_ids.get(target.partner or "")
        today = Today(
            partial(origin.same_values, index),
            partial(origin.needs_check, index),
            address_id or (history[-1].address_id if history else None),
            self._addresses,
            origin.rules.sends_changes,
        )
        verdict: CopyPlan | Removal | None = None
        if not history:
            verdict = self._first_copy(document, partner_id, target, address_id)
        elif origin.may_change(index, history[-1]):
            verdict = (judge_for_baseline if self._baseline else judge)(history, today)
        if not isinstance(verdict, CopyPlan):
            self._plan.skipped += 1
            if verdict is not None:
                self._plan.removed.add(verdict.copy.id)
            return None
        if verdict.replaces and verdict.replaces.partner_id != partner_id and not verdict.replaces.is_open:
            verdict = verdict._replace(replaces=None)  # What it inherits stays, for the other partners.
        # A person was asked about each partner that is new to a document which has gone to another.
        was_sent = any(copy.was_sent for copy in document.known)
        routing_holds = [each for each in target.holds if not (was_sent and each.code == SEVERAL_PARTNERS)]
        number = send_number(self._history(document.every, partner_id), today)
        return verdict._replace(holds=(*verdict.holds, *routing_holds), send_number=number)

    def _history(self, known: Sequence[Copy], partner_id: int) -> Sequence[Copy]:
        """A mapped document that was baselined or discarded before it had a partner is so for every partner."""
        own = [copy for copy in known if copy.partner_id == partner_id]
        if len(own) == len(known) or partner_id == NOBODY or self._origin.map_id == SUBMITTED:
            return own
        inherited = (State.SKIPPED,) if own else (State.SKIPPED, State.DISCARDED)
        return [copy for copy in known if copy.partner_id == NOBODY and copy.state in inherited] + own

    def _first_copy(self, document: _Document, partner_id: int, target: Target, address_id: int | None) -> CopyPlan:
        """For a partner that has no copy of a known document, or with `repeat`, none of this slot."""
        plan = CopyPlan(None, 1, None if self._baseline else address_id)
        if earlier := [copy for copy in document.every if copy.partner_id == partner_id]:
            last = earlier[-1]
            if last.was_sent:
                return plan._replace(copy_number=last.copy_number + 1)
            return plan._replace(replaces=last, copy_number=last.copy_number)
        found = [each for copy in document.unrouted for each in copy.problems_with({holds.CHANGED_AFTER_DISCARD.code})]
        if target.partner is not None and (hold := self._new_partner_hold(document, partner_id, target)):
            found.insert(0, hold)
        # A copy that is only routed elsewhere keeps its id, and its place in the order.
        same_values = partial(self._origin.same_values, document.at)
        if moved := next((copy for copy in document.unrouted if copy.partner_id == NOBODY or same_values(copy)), None):
            document.unrouted.remove(moved)
            was_just_resumed = moved.partner_id == NOBODY and moved.cause == AWAITING_REBUILD.code
            plan = plan._replace(replaces=moved, approved=moved.approved and (was_just_resumed or not found))
        return plan._replace(holds=tuple(dict.fromkeys(found)))

    def _new_partner_hold(self, document: _Document, partner_id: int, target: Target) -> Problem | None:
        """Why a partner does not simply get a document that the ledger has had for others, or for nobody."""
        origin, name = self._origin, str(target.partner)
        if origin.map_id == SUBMITTED and target.addressed:
            # Submitting a file again for another partner is how that partner gets it too.
            others, had = [], document.unrouted
        else:
            others, had = [copy for copy in document.known if copy.partner_id != NOBODY], list(document.known)
        last_sent = {copy.partner_id: copy for copy in others if copy.was_sent}
        holders = [self._partners[id_].name for id_ in last_sent]
        for id_, copy in last_sent.items():
            is_left = target.addressed and id_ not in document.takers
            if id_ in self._active_config.partner_names and (is_left or not origin.same_values(document.at, copy)):
                return holds.sent_to_another(name, holders)
        first_copy_id = self._partners[partner_id].first_copy_id or 0
        if holders or any(copy.id < first_copy_id for copy in had):
            return holds.older_than_partner(name, holders)
        if any(copy.state == State.DISCARDED for copy in others):
            return holds.CHANGED_AFTER_DISCARD
        return None
