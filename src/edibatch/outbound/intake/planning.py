"""Which copies an origin calls for, given where it is routed and what the ledger already has."""

from __future__ import annotations

from collections import defaultdict
from collections.abc import Collection, Mapping, Sequence
from dataclasses import dataclass, field
from functools import partial

from sqlalchemy import Connection, select

from edibatch.core.columns import pick
from edibatch.core.problems import Problem
from edibatch.edi import EnvelopeAddress
from edibatch.ledger.active_config import ActiveConfig
from edibatch.ledger.sql import among
from edibatch.ledger.tables import NOBODY, SUBMITTED, addresses, copies
from edibatch.outbound.intake.identity import OPEN, Copy, CopyPlan, Removal, judge
from edibatch.outbound.intake.origins import FromFile, FromMap
from edibatch.outbound.intake.unchanged import skip_unchanged
from edibatch.outbound.routing import Target

COPIES = select(*(copies.c[name] for name in Copy._fields))
_UNWANTED = Target(
    None,
    problem=Problem(
        "no-batch",
        "it is to go to its partner again, but no batch of that partner takes it now",
        "Give one a filter that matches it, or `edibatch discard KEY`.",
    ),
)


@dataclass
class TargetPlan:
    """The copies to make for one target."""

    target: Target
    partner_id: int
    plain: CopyPlan
    """For a document that the ledger has not seen, which is the usual one."""
    indexes: Sequence[int]
    special: dict[int, CopyPlan] = field(default_factory=dict)


@dataclass
class Plan:
    orders: list[TargetPlan]
    removed: set[int] = field(default_factory=set)
    """Copies to delete. Those that an order replaces are among them."""
    skipped: int = 0


def plan(
    connection: Connection, active_config: ActiveConfig, origin: FromFile, routes: Mapping[Target, Sequence[int]]
) -> Plan:
    keys, skipped = origin.chunk.keys, 0
    asked = keys
    if isinstance(origin, FromMap):
        seen = skip_unchanged(connection, active_config, origin, routes)
        asked = pick(keys, list(seen.doubtful))
        routes, skipped = _without(routes, seen.unchanged)
    if not (known := known_copies(connection, origin.map_id, asked)):
        return Plan([_order(active_config, target, indexes) for target, indexes in routes.items()], skipped=skipped)
    targets: defaultdict[int, list[Target]] = defaultdict(list)
    for target, indexes in routes.items():
        for index in indexes:
            targets[index].append(target)
    planner = _Planner(connection, active_config, origin, Plan([], skipped=skipped))
    for index in sorted(targets):
        planner.consider(index, targets[index], known.get(keys[index], ()))
    return planner.finish()


def known_copies(connection: Connection, map_id: int, keys: Sequence[str]) -> Mapping[str, Sequence[Copy]]:
    """By key, oldest first."""
    if not keys:
        return {}
    query = COPIES.where(among(connection, copies.c.key, keys), copies.c.map_id == map_id)
    known: defaultdict[str, list[Copy]] = defaultdict(list)
    for copy in map(Copy._make, connection.execute(query.order_by(copies.c.copy_number))):
        known[copy.key].append(copy)
    return known


def _without(
    routes: Mapping[Target, Sequence[int]], documents: Collection[int]
) -> tuple[Mapping[Target, Sequence[int]], int]:
    """The other documents' routes, and how many copies that leaves out."""
    if not documents:
        return routes, 0
    left = {target: [index for index in indexes if index not in documents] for target, indexes in routes.items()}
    dropped = sum(map(len, routes.values())) - sum(map(len, left.values()))
    return {target: indexes for target, indexes in left.items() if indexes}, dropped


def _order(active_config: ActiveConfig, target: Target, indexes: Sequence[int]) -> TargetPlan:
    plain = CopyPlan(None, 1, active_config.address_ids.get(target.partner or ""))
    return TargetPlan(target, active_config.id_of(target.partner), plain, indexes)


class _Planner:
    def __init__(self, connection: Connection, active_config: ActiveConfig, origin: FromFile, plan: Plan) -> None:
        self._active_config, self._arrival, self._plan = active_config, origin, plan
        self._addresses = {row.id: EnvelopeAddress(*row[1:]) for row in connection.execute(select(addresses))}
        self._makes: defaultdict[tuple[Target, int], dict[int, CopyPlan | None]] = defaultdict(dict)

    def consider(self, index: int, targets: Sequence[Target], known: Sequence[Copy]) -> None:
        mine = [copy for copy in known if copy.state in OPEN and self._arrival.speaks_for(index, copy)]
        if targets[0].partner is not None and (bound := self._arrival.bound_to(index)) is not None:
            targets = [each for each in targets if each.partner == self._active_config.partner_names.get(bound)] or [
                _UNWANTED
            ]
        if targets[0].partner is not None:
            takers = {self._active_config.partner_ids[str(target.partner)]: target for target in targets}
        elif mine := [copy for copy in mine if copy.partner_id != NOBODY] or mine:
            # They stay with their partners, so that nothing known about them is lost while routing is broken.
            takers = {copy.partner_id: targets[0] for copy in mine}
        else:
            takers = {NOBODY: targets[0]}
        if NOBODY in takers and self._is_settled(index, targets[0], known):
            takers = {}
            self._plan.skipped += 1
        strays = [copy for copy in mine if copy.partner_id not in takers]
        self._plan.removed.update(copy.id for copy in strays)
        for partner_id, target in takers.items():
            if history := self._history(known, partner_id):
                self._judge(index, target, partner_id, history)
            elif strays:
                # It takes the place, in the order, of the copy that it succeeds.
                stray, address_id = strays.pop(), self._active_config.address_ids.get(target.partner or "")
                self._makes[target, partner_id][index] = CopyPlan(stray, 1, address_id, stray.approved)
            else:
                self._makes[target, partner_id][index] = None

    def finish(self) -> Plan:
        for (target, partner_id), makes in self._makes.items():
            order = _order(self._active_config, target, list(makes))
            order.partner_id = partner_id
            order.special = {index: make for index, make in makes.items() if make}
            self._plan.orders.append(order)
        return self._plan

    def _history(self, known: Sequence[Copy], partner_id: int) -> Sequence[Copy]:
        """A mapped document that was baselined or discarded before it had a partner is so for every partner."""
        own = [copy for copy in known if copy.partner_id == partner_id]
        if len(own) == len(known) or partner_id == NOBODY or self._arrival.map_id == SUBMITTED:
            return own
        inherited = ("skipped",) if own else ("skipped", "discarded")
        return [copy for copy in known if copy.partner_id == NOBODY and copy.state in inherited] + own

    def _is_settled(self, index: int, target: Target, known: Sequence[Copy]) -> bool:
        """A document that has been dealt with is not suspended because no batch would take it today."""
        if self._arrival.map_id == SUBMITTED and target.problem and target.problem.code != "no-batch":
            return False  # It came again with an address that is wrong, and may be meant for one more partner.
        return any(copy.partner_id != NOBODY and self._arrival.same_values(index, copy) for copy in known)

    def _judge(self, index: int, target: Target, partner_id: int, history: Sequence[Copy]) -> None:
        origin, verdict = self._arrival, None
        if origin.may_change(index, history):
            address_id = self._active_config.address_ids.get(target.partner or "") or history[-1].address_id
            same_values, is_stale = partial(origin.same_values, index), partial(origin.is_stale, index)
            verdict = judge(history, same_values, is_stale, address_id, self._addresses)
        if not isinstance(verdict, CopyPlan):
            self._plan.skipped += 1
            if isinstance(verdict, Removal):
                self._plan.removed.add(verdict.copy.id)
            return
        if verdict.replaces and verdict.replaces.id in self._plan.removed:
            verdict = verdict._replace(replaces=None)
        if verdict.replaces:
            self._plan.removed.add(verdict.replaces.id)
        self._makes[target, partner_id][index] = verdict
