"""Documents that a map has just made, as admission sees them."""

from __future__ import annotations

from collections.abc import Callable, Collection, Mapping, Sequence
from dataclasses import dataclass
from datetime import datetime
from functools import cached_property, lru_cache

from sqlalchemy import Connection

from edibatch.core.columns import pick
from edibatch.core.documents import Chunk
from edibatch.core.problems import Problem
from edibatch.data.mapping import Map
from edibatch.ledger import history
from edibatch.ledger.active_config import ActiveConfig
from edibatch.ledger.copies import State, set_fingerprints
from edibatch.ledger.history import Copy
from edibatch.ledger.maps import Revision, read_revisions, revision_id
from edibatch.ledger.packs import read_packs
from edibatch.ledger.unique_values import release_unsent
from edibatch.outbound.intake.checks import DocumentCheck
from edibatch.outbound.intake.identity import CopyPlan
from edibatch.outbound.intake.origins import Columns, PartnerBodies, folded_key_column
from edibatch.outbound.intake.respelled import find_respelled
from edibatch.outbound.intake.slots import Slots
from edibatch.outbound.intake.unchanged import skip_unchanged
from edibatch.outbound.intake.unique import Uses, claim_values
from edibatch.outbound.routing import Routes

_COPIES_OF_A_SLOT = 3
"""Of a map with `repeat`, which has copies without end, only each partner's last few are judged."""


@dataclass(frozen=True)
class RunFacts:
    """What is the same for every chunk of one run of a map."""

    active_config: ActiveConfig
    map: Map
    revision: Revision
    now: datetime
    is_first: bool
    """The map had made no copy when the run began."""
    is_baseline: bool
    is_fed: bool
    """Its rows come from an inbox or a program, and not from its own sources."""
    counts_sent_values: bool
    """The ledger may lack the `unique` values of documents that were sent, as when the map has just been edited."""
    feed_id: Callable[[Connection], int | None]
    """Keeps the feed's file, if it is not kept yet."""
    absent: Callable[[Collection[str], bool], Collection[str]]
    """Which of these keys no row of the source has. It is also told whether a new hold depends on the answer."""


class FromMap:
    """Good for one write transaction, which `finish` completes."""

    def __init__(self, connection: Connection, chunk: Chunk, run: RunFacts) -> None:
        self.chunk, self.map_id, self.rules = chunk, run.revision.map_id, run.map.sending
        self._connection, self._run = connection, run
        revisions = read_revisions(connection, self.map_id)
        # A revision is missing here if the sources no longer have the columns that it read.
        self._fingerprints = {
            id_: chunk.fingerprints[each.reading]
            for id_, each in revisions.items()
            if each.reading in chunk.fingerprints
        }
        self._current_revisions = {id_ for id_, each in revisions.items() if each.digest == run.revision.digest}
        self._slots = Slots(self.rules, run.active_config.configuration.zone())
        self._ignores_changes = bool(self.rules.repeat) and not self.rules.sends_changes and not run.is_fed
        self._pack = lru_cache(maxsize=8)(lambda pack_id: read_packs(connection, [pack_id]).get(pack_id))
        self._known: Mapping[str, Sequence[Copy]] = {}
        self._renderings: dict[int, Mapping[str | None, PartnerBodies]] = {}
        self._standing_for: dict[int, int] = {}
        """By id, the index of the document that a sent copy is found to stand for although its values differ."""

    def sort_out(self, routes: Routes) -> tuple[Routes, Mapping[str, Sequence[Copy]]]:
        run, keys = self._run, self.chunk.keys
        if run.is_first:
            return routes, {}
        if not self.rules.repeat:
            waiting_may_change = run.is_baseline or run.map.reads_clock
            summary = history.summarize(
                self._connection, self.map_id, keys, () if waiting_may_change else self._current_revisions, run.is_fed
            )
            routes, keys = skip_unchanged(self.chunk, routes, summary, self._fingerprints, run.active_config)
        last = _COPIES_OF_A_SLOT if self.rules.repeat and not run.map.uses_send_number else None
        self._known = history.copies_by_key(self._connection, self.map_id, keys, last)
        return routes, self._known

    def made_at(self, index: int) -> datetime:
        return self._run.now

    def same_values(self, index: int, copy: Copy, *, exactly: bool = False) -> bool:
        if self._same_fingerprint(index, copy) or (self._ignores_changes and not copy.is_open):
            return True
        # If the columns that it read are gone, or the change makes no difference to the body, nothing is new.
        if copy.was_sent and (
            copy.revision_id not in self._fingerprints or (not exactly and self._same_body(index, copy))
        ):
            self._standing_for[copy.id] = index
            return True
        return False

    def speaks_for(self, index: int, copy: Copy) -> bool:
        return True

    def needs_check(self, index: int, copy: Copy) -> bool:
        """A fault can depend on other rows, and names a row number. So a suspended copy is checked on every run."""
        may_have_faults = copy.state == State.SUSPENDED or index in self.chunk.problems or self._run.map.reads_clock
        return may_have_faults or not self.is_current(index, copy)

    def is_current(self, index: int, copy: Copy) -> bool:
        return (
            copy.pack_id is not None
            and copy.revision_id in self._current_revisions
            and (copy.feed_id is not None) == self._run.is_fed
            and self._same_fingerprint(index, copy)
            and not self._slots.has_passed(copy.made_at, self._run.now)
            and (not self._run.map.reads_clock or self._same_body(index, copy))
        )

    def may_change(self, index: int, latest: Copy) -> bool:
        return True

    def bound_to(self, index: int) -> int | None:
        return None

    def holds(self, indexes: Sequence[int]) -> Mapping[int, Sequence[Problem]]:
        if self._run.is_first:
            return {}
        keys = pick(self.chunk.keys, indexes)
        keeps_missing = self._run.is_fed or self.rules.missing_rows == "send"
        found = find_respelled(self._connection, self.map_id, keys, keeps_missing, self._run.absent)
        return {indexes[position]: [problem] for position, problem in found.items()}

    def claim_unique_values(self, checks: Sequence[DocumentCheck]) -> None:
        if not self._run.map.unique_place:
            return
        connection, name = self._connection, self._run.map.name
        made = {key for check in checks for key in check.documents.keys}
        release_unsent(connection, self.map_id, made & self._known.keys())
        if self._run.counts_sent_values and self.chunk.unique_values:
            others = [key for key in self.chunk.keys if key not in made]
            claim_values(connection, self.map_id, name, [Uses(others, self.chunk.unique_values)], lenient=True)
        using = [(check, check.whole.unique_values) for check in checks if check.whole.unique_values]
        uses = [Uses(check.documents.keys, values) for check, values in using]
        for (check, _), refused in zip(using, claim_values(connection, self.map_id, name, uses), strict=True):
            for position, problems in refused.items():
                check.problems[position] += problems

    def rendering(self, partner: str | None, send_number: int) -> PartnerBodies:
        if send_number not in self._renderings:
            self._renderings[send_number] = self._render(send_number)
        renderings = self._renderings[send_number]
        return renderings.get(partner) or renderings[None]

    def columns(self, indexes: Sequence[int], plans: Mapping[int, CopyPlan]) -> Columns:
        run, count = self._run, len(indexes)
        columns: Columns = {
            "fingerprint": pick(self.chunk.fingerprints[run.revision.reading], indexes),
            "revision_id": [self._revision_id] * count,
            "received_at": [run.now] * count,
            "folded_key": folded_key_column(pick(self.chunk.keys, indexes)),
            "feed_id": [None if run.is_baseline else self._feed_id] * count,
        }
        if run.map.uses_send_number:
            columns["send_number"] = [plans[index].send_number if index in plans else 1 for index in indexes]
        if self.rules.times_changes:
            columns["changed_at"] = [self._changed_at(index, plans.get(index)) for index in indexes]
        return columns

    def finish(self) -> None:
        """Saves later runs from comparing the same bodies again."""
        if self._standing_for:
            fingerprints = self.chunk.fingerprints[self._run.revision.reading]
            by_id = {copy_id: fingerprints[index] for copy_id, index in self._standing_for.items()}
            set_fingerprints(self._connection, self._revision_id, by_id)

    @cached_property
    def _revision_id(self) -> int:
        """Recorded only once a copy needs it, since each reading on record is fingerprinted on every pass."""
        return revision_id(self._connection, self._run.revision)

    @cached_property
    def _feed_id(self) -> int | None:
        return self._run.feed_id(self._connection)

    def _changed_at(self, index: int, plan: CopyPlan | None) -> datetime:
        earlier, now = plan.replaces if plan else None, self._run.now
        if (
            earlier is None
            or not self._same_fingerprint(index, earlier)
            or self._slots.has_passed(earlier.made_at, now)
        ):
            return now
        return earlier.made_at

    def _render(self, send_number: int) -> Mapping[str | None, PartnerBodies]:
        """By the partner whose variant it is, or None. Only a document that the ledger knows has a later number."""
        chunk = self.chunk
        if send_number > 1 and chunk.remake and self._run.map.uses_send_number:
            chunk = chunk.remake(list(self._known), send_number)
        base = PartnerBodies(chunk) if chunk is self.chunk else PartnerBodies(chunk, None, self._positions(chunk))
        renderings: dict[str | None, PartnerBodies] = {None: base}
        for partner, each in chunk.variants.items():
            renderings[partner] = PartnerBodies(each, partner, self._positions(each))
        return renderings

    def _positions(self, other: Chunk) -> Mapping[int, int]:
        position_of = dict(zip(other.keys, range(len(other)), strict=True))
        return {index: position_of[key] for index, key in enumerate(self.chunk.keys) if key in position_of}

    def _same_fingerprint(self, index: int, copy: Copy) -> bool:
        """Judged on the columns that the map read when the copy was made, whatever it reads today."""
        fingerprints = self._fingerprints.get(copy.revision_id)
        return fingerprints is not None and fingerprints[index] == copy.fingerprint

    def _same_body(self, index: int, copy: Copy) -> bool:
        if copy.pack_id is None or (pack := self._pack(copy.pack_id)) is None:
            return False
        rendering = self.rendering(pack.variant, copy.send_number or 1)
        position = index if rendering.positions is None else rendering.positions.get(index)
        if position is None or (copy.was_sent and position in rendering.chunk.problems):
            return False
        return pack.documents.bodies[copy.slot] == rendering.chunk.bodies[position]
