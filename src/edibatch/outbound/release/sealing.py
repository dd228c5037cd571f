"""Sealing: claiming documents, stepping the counters, and storing the final bytes and file names, all or nothing."""

from __future__ import annotations

from collections import defaultdict
from collections.abc import Sequence
from dataclasses import asdict, dataclass
from datetime import datetime
from functools import cached_property
from typing import Any

from sqlalchemy import Connection, Table, bindparam, insert, update

from edibatch.core.columns import group_indexes, pick
from edibatch.core.problems import EdibatchError
from edibatch.edi.syntax import Group, Writer
from edibatch.ledger.active_config import ActiveConfig
from edibatch.ledger.contents import compress
from edibatch.ledger.sql import next_id
from edibatch.ledger.tables import contents, copies, deliveries, groups, in_state, interchanges
from edibatch.outbound.release.counters import Counters, save_counters, used_up
from edibatch.outbound.release.queue import Taken
from edibatch.outbound.release.rules import Numbers, PlannedGroup, count_groups, plan
from edibatch.outbound.routing import Filters

NOTHING = Taken((), (), (), (), ())

_CLAIM = (
    update(copies)
    .where(in_state("waiting"), copies.c.queue_id == bindparam("queue"))
    .where(copies.c.id.between(bindparam("first"), bindparam("last")), copies.c.kind_id == bindparam("kind"))
    .values(state="released", group_id=bindparam("group"))
)


@dataclass(frozen=True, slots=True)
class Sealed:
    id: int
    partner: str
    batch: str
    control_number: str
    documents: int
    reason: str
    """The release rule, or `trigger`, `flush`, `stop`, `end of range`, `unbatched` or `resend`."""


class OutOfNumbers(EdibatchError):
    """Nothing was sealed or drawn."""


class Sealing:
    """The interchanges of one write transaction. `save` writes them."""

    def __init__(
        self,
        connection: Connection,
        active_config: ActiveConfig,
        filters: Filters,
        now: datetime,
    ) -> None:
        self._connection, self._active_config, self._filters = connection, active_config, filters
        self._now = now
        self._counters: dict[int, Counters] = {}
        self._rows: defaultdict[Table, list[dict[str, Any]]] = defaultdict(list)
        self._claims: list[dict[str, int]] = []
        self.sealed: list[Sealed] = []
        self.bytes = 0

    def numbers(self, partner: str) -> Numbers:
        return self._counters_of(partner).next(self._active_config.configuration.writers[partner])

    def seal(self, batch: str, queue_id: int, taken: Taken, reason: str) -> None:
        configuration = self._active_config.configuration
        partner = configuration.settings.batches[batch].partner
        writer, numbers = configuration.writers[partner], self.numbers(partner)
        planned, after = plan(count_groups(taken.groups), writer, numbers)
        if problem := used_up(configuration, partner, after):
            raise OutOfNumbers(problem)

        interchange_id = self._first_ids[interchanges] + len(self.sealed)
        local_now = self._now.astimezone(configuration.zone())
        members = group_indexes(taken.groups)
        parts = []
        for group in planned:
            indexes = members[group.key]
            parts.append(
                Group(group.number, group.first_document, pick(taken.kinds, indexes), pick(taken.bodies, indexes))
            )
            kind_ids = pick(taken.kind_ids, indexes)
            group_id = self._add_group(interchange_id, writer, group, kind_ids[0])
            self._claim(queue_id, pick(taken.ids, indexes), kind_ids, group_id)
        content = writer.interchange(numbers.interchange, parts, local_now)
        self._rows[contents].append({"id": interchange_id, "content": compress(content)})
        self.bytes += len(content)

        control_number = writer.interchange_numbers.text(numbers.interchange)
        partner_id = self._active_config.partner_ids[partner]
        self._rows[interchanges].append(
            {
                "id": interchange_id,
                "partner_id": partner_id,
                "batch_id": self._active_config.batch_ids[batch],
                "address_id": self._active_config.address_ids[partner],
                "sequence": self._counters_of(partner).advance(writer, after),
                "number": numbers.interchange,
                "control_number": control_number,
                "documents": len(taken.ids),
                "bytes": len(content),
                "reason": reason,
                "sealed_at": self._now,
            }
        )
        self._rows[deliveries] += [
            {"interchange_id": interchange_id, "partner_id": partner_id, "port": port, "name": name}
            for port, name in self._filters.file_names(batch, control_number, writer.address.test, self._now).items()
        ]
        self.sealed.append(Sealed(interchange_id, partner, batch, control_number, len(taken.ids), reason))

    def save(self) -> None:
        claimed = self._connection.execute(_CLAIM, self._claims).rowcount if self._claims else 0
        if claimed != (written := sum(each.documents for each in self.sealed)):
            raise AssertionError(f"wrote {written} documents but claimed {claimed}")
        for table, rows in self._rows.items():
            if rows:
                self._connection.execute(insert(table), rows)
        save_counters(self._connection, self._counters.values())

    @cached_property
    def _first_ids(self) -> dict[Table, int]:
        return {table: next_id(self._connection, table) for table in (interchanges, groups)}

    def _counters_of(self, partner: str) -> Counters:
        address_id = self._active_config.address_ids[partner]
        if address_id not in self._counters:
            self._counters[address_id] = Counters(self._connection, address_id)
        return self._counters[address_id]

    def _claim(self, queue_id: int, ids: Sequence[int], kind_ids: Sequence[int], group_id: int) -> None:
        claim = {"queue": queue_id, "first": ids[0], "last": ids[-1], "group": group_id}
        self._claims += [{**claim, "kind": kind_id} for kind_id in set(kind_ids)]

    def _add_group(self, interchange_id: int, writer: Writer, group: PlannedGroup, kind_id: int) -> int:
        group_id = self._first_ids[groups] + len(self._rows[groups])
        numbering = writer.group_numbers
        self._rows[groups].append(
            {
                "id": group_id,
                "interchange_id": interchange_id,
                "number": numbering and group.number,
                "control_number": numbering and numbering.text(group.number),
                "kind_id": kind_id,
                "documents": group.documents,
                "first_document": group.first_document,
                "numbering": writer.document_numbers and asdict(writer.document_numbers),
            }
        )
        return group_id
