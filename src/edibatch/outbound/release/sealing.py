"""Sealing: claiming documents, stepping the counters, and storing the final bytes and file names, all or nothing."""

from __future__ import annotations

from collections.abc import Sequence
from dataclasses import asdict, dataclass
from datetime import datetime

from sqlalchemy import Connection

from edibatch.core.problems import EdibatchError
from edibatch.edi import OutgoingGroup, Writer
from edibatch.ledger import copies
from edibatch.ledger.active_config import ActiveConfig
from edibatch.ledger.counters import EVERY_ADDRESS, SET_IDS
from edibatch.ledger.interchanges import NewInterchanges, file_number
from edibatch.outbound.release.combining import Combiner
from edibatch.outbound.release.counters import Counters, may_repeat_unanswered, still_unanswered, used_up
from edibatch.outbound.release.groups import FunctionalGroup, Grouping, combined_groups, plain_groups
from edibatch.outbound.release.queue import QueuedCopies
from edibatch.outbound.release.rules import Numbers, PlannedGroup, plan
from edibatch.outbound.routing import Filters


@dataclass(frozen=True, slots=True)
class Sealed:
    id: int
    partner: str
    batch: str
    control_number: str
    documents: int
    reason: str
    """The release rule, or `trigger`, `flush`, `stop`, `end of range`, `unbatched` or `resend`."""


class NumbersUnavailable(EdibatchError):
    """The partner's next control numbers cannot be used. Nothing was sealed or drawn."""


class Sealing:
    """The interchanges of one write transaction. `save` writes them."""

    def __init__(self, connection: Connection, active_config: ActiveConfig, filters: Filters, now: datetime) -> None:
        self.connection, self._active_config, self._filters, self._now = connection, active_config, filters, now
        self._configuration = active_config.configuration
        self.counters = Counters(connection)
        self._new = NewInterchanges(connection)
        self._claims: list[copies.GroupRange] = []
        self._claimed = 0
        self._combiners: dict[str, Combiner] = {}
        self.sealed: list[Sealed] = []
        self.bytes = 0

    def numbers(self, partner: str) -> Numbers:
        return self.counters.next(self._active_config.address_ids[partner], self._configuration.writers[partner])

    def group(self, partner: str, queued: QueuedCopies) -> Grouping:
        """Arranges the copies of one interchange in groups and transaction sets, and draws the ids of combined sets."""
        if not queued.outlines:
            return Grouping(plain_groups(queued), {})
        # A batch that is held would otherwise be combined anew, and draw ids, on every pass.
        numbers = self.numbers(partner)
        self._require_numbers(partner, numbers, *plan({"": 1}, self._configuration.writers[partner], numbers))
        if partner not in self._combiners:
            self._combiners[partner] = Combiner(
                self._configuration, partner, self._configuration.writers[partner], self._now
            )
        combiner = self._combiners[partner]
        combiner.next_set_id = self.counters.get(EVERY_ADDRESS, SET_IDS)
        grouping = combined_groups(queued, combiner)
        self.counters.set(EVERY_ADDRESS, SET_IDS, combiner.next_set_id)
        return grouping

    def seal(self, batch: str, queue_id: int, groups: Sequence[FunctionalGroup], reason: str) -> None:
        """Makes one interchange of these groups. Raises NumbersUnavailable."""
        partner = self._configuration.settings.batches[batch].partner
        writer, numbers = self._configuration.writers[partner], self.numbers(partner)
        planned, after = plan({group.key: len(group.bodies) for group in groups}, writer, numbers)
        self._require_numbers(partner, numbers, planned, after)
        outgoing = [
            OutgoingGroup(numbered.number, numbered.first_document, group.kinds, group.bodies)
            for group, numbered in zip(groups, planned, strict=True)
        ]
        content = writer.interchange(numbers.interchange, outgoing, self._now.astimezone(self._configuration.zone()))
        control_number = writer.interchange_numbers.text(numbers.interchange)
        documents = sum(len(group.copy_ids) for group in groups)
        address_id = self._active_config.address_ids[partner]
        in_names = file_number(self.connection, self._active_config, partner, control_number)
        interchange_id = self._new.add(
            content,
            self._filters.file_names(batch, in_names or control_number, writer.address.test, self._now),
            partner_id=self._active_config.partner_ids[partner],
            batch_id=self._active_config.batch_ids[batch],
            address_id=address_id,
            file_number=in_names,
            sequence=self.counters.advance(address_id, writer, after),
            number=numbers.interchange,
            control_number=control_number,
            documents=documents,
            reason=reason,
            sealed_at=self._now,
        )
        for group, numbered in zip(groups, planned, strict=True):
            self._add_group(interchange_id, queue_id, writer, group, numbered)
        self.bytes += len(content)
        self.sealed.append(Sealed(interchange_id, partner, batch, control_number, documents, reason))

    def save(self) -> None:
        self._claimed += self._new.save(self._claims)
        self._claims.clear()
        if self._claimed != (written := sum(each.documents for each in self.sealed)):
            raise AssertionError(f"wrote {written} documents but claimed {self._claimed}")
        self.counters.save()

    def _require_numbers(self, partner: str, numbers: Numbers, planned: Sequence[PlannedGroup], after: Numbers) -> None:
        problem = used_up(self._configuration, partner, after)
        if not problem and may_repeat_unanswered(self._configuration, partner):
            self.save()  # The numbers may have come round within this very transaction.
            address_id, group_numbers = self._active_config.address_ids[partner], [each.number for each in planned]
            problem = still_unanswered(
                self.connection, self._configuration, partner, address_id, numbers.interchange, group_numbers
            )
        if problem:
            raise NumbersUnavailable(problem)

    def _add_group(
        self, interchange_id: int, queue_id: int, writer: Writer, group: FunctionalGroup, numbered: PlannedGroup
    ) -> None:
        numbering = writer.group_numbers
        group_id = self._new.add_group(
            group.sets,
            interchange_id=interchange_id,
            number=numbering and numbered.number,
            control_number=numbering and numbering.text(numbered.number),
            kind_id=group.kind_ids[0],
            documents=len(group.copy_ids),
            first_document=numbered.first_document,
            numbering=writer.document_numbers and asdict(writer.document_numbers),
        )
        first, last = group.copy_ids[0], group.copy_ids[-1]
        self._claims += [copies.GroupRange(queue_id, first, last, kind_id, group_id) for kind_id in set(group.kind_ids)]
