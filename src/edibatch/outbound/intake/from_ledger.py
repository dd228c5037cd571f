"""Open copies, to be routed and checked again from what the ledger kept of them."""

from __future__ import annotations

from collections.abc import Collection, Mapping, Sequence
from dataclasses import dataclass
from datetime import datetime

from edibatch.core.columns import pick
from edibatch.core.documents import Chunk
from edibatch.core.problems import Problem
from edibatch.data.mapping import Map
from edibatch.ledger import SUBMITTED
from edibatch.ledger.copies import AWAITING_REBUILD
from edibatch.ledger.history import Copy
from edibatch.outbound.intake import holds
from edibatch.outbound.intake.checks import DocumentCheck
from edibatch.outbound.intake.identity import CopyPlan
from edibatch.outbound.intake.origins import SUBMITTED_RULES, Columns, PartnerBodies, folded_key_column
from edibatch.outbound.routing import Routes

_FOUND_FROM_ROWS = frozenset({holds.KEY_RESPELLED, holds.NOT_UNIQUE, holds.ROW_MISSING.code, AWAITING_REBUILD.code})
"""Holds that only a run of the map can lift."""


@dataclass
class FromLedger:
    """Each document speaks for its own copy and for no other."""

    chunk: Chunk
    own: Sequence[Copy]
    known: Mapping[str, Sequence[Copy]]
    map: Map | None
    """None for submitted documents, and where the map has left the workspace."""
    variant: str | None
    """The partner whose variant of the map made these bodies."""
    good_revisions: Collection[int] = ()
    """Copies of these revisions need not wait to be rebuilt: their rows cannot be had, and their map is unchanged."""

    def __post_init__(self) -> None:
        self.map_id = self.own[0].map_id
        self.rules = self.map.sending if self.map else SUBMITTED_RULES

    def sort_out(self, routes: Routes) -> tuple[Routes, Mapping[str, Sequence[Copy]]]:
        return routes, self.known

    def made_at(self, index: int) -> datetime:
        return self.own[index].made_at

    def same_values(self, index: int, copy: Copy, *, exactly: bool = False) -> bool:
        return copy.fingerprint == self.own[index].fingerprint

    def speaks_for(self, index: int, copy: Copy) -> bool:
        return copy.id == self.own[index].id

    def needs_check(self, index: int, copy: Copy) -> bool:
        return self.speaks_for(index, copy)

    def is_current(self, index: int, copy: Copy) -> bool:
        return False

    def may_change(self, index: int, latest: Copy) -> bool:
        return self.speaks_for(index, latest)

    def bound_to(self, index: int) -> int | None:
        """Someone asked for it to go to its partner again, which says nothing of any other."""
        own = self.own[index]
        return own.partner_id if own.approved and own.copy_number > 1 else None

    def holds(self, indexes: Sequence[int]) -> Mapping[int, Sequence[Problem]]:
        if self.map_id == SUBMITTED:
            return {}
        if self.map is None:
            return dict.fromkeys(indexes, (holds.MAP_MISSING,))
        return {index: self._holds_of(self.own[index]) for index in indexes if self.own[index].problems}

    def claim_unique_values(self, checks: Sequence[DocumentCheck]) -> None:
        """An open document has kept its values since it was made."""

    def rendering(self, partner: str | None, send_number: int) -> PartnerBodies:
        fits = partner is None or self.map is None or self.map.fits(self.variant, partner)
        return PartnerBodies(self.chunk, self.variant, None if fits else {})

    def columns(self, indexes: Sequence[int], plans: Mapping[int, CopyPlan]) -> Columns:
        own = pick(self.own, indexes)
        kept = ("fingerprint", "revision_id", "received_at", "feed_id", "send_number")
        columns: Columns = {name: [getattr(copy, name) for copy in own] for name in kept}
        columns["changed_at"] = [copy.made_at if self.rules.times_changes else copy.changed_at for copy in own]
        if self.map_id != SUBMITTED:
            columns["folded_key"] = folded_key_column(pick(self.chunk.keys, indexes))
        return columns

    def _holds_of(self, copy: Copy) -> Sequence[Problem]:
        codes = set(_FOUND_FROM_ROWS)
        if self.rules.missing_rows == "send":
            codes.remove(holds.ROW_MISSING.code)
        if copy.revision_id in self.good_revisions:
            codes.remove(AWAITING_REBUILD.code)
        return copy.problems_with(codes)
