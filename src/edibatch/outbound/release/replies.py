"""Seals our own acknowledgments. They need no batch, and draw their numbers from the partner's counters."""

from __future__ import annotations

from collections.abc import Hashable, Sequence
from datetime import datetime

from sqlalchemy import Connection

from edibatch.core.problems import Problem
from edibatch.edi import STANDARDS, OutgoingGroup, Writer
from edibatch.ledger import Ledger, incidents
from edibatch.ledger.active_config import ActiveConfig
from edibatch.ledger.interchanges import NO_BATCH, NewInterchanges, file_number
from edibatch.ledger.received import holds, replies
from edibatch.ledger.sql import AnyRow
from edibatch.outbound.release.counters import Counters, still_unanswered, used_up
from edibatch.outbound.release.rules import plan
from edibatch.outbound.release.sealing import Sealed
from edibatch.outbound.routing import Filters

_AT_ONCE = 500
_INCIDENT = "acknowledgments"


def seal_replies(ledger: Ledger, active_config: ActiveConfig, filters: Filters, now: datetime) -> list[Sealed]:
    """A partner that has no port or no numbers left gets an incident, and its acknowledgments wait."""
    with ledger.read() as connection:
        is_held = holds.ACKNOWLEDGMENTS in holds.held(connection)
        waiting = [] if is_held else [row.id for row in replies.waiting_replies(connection)]
    sealed: list[Sealed] = []
    stuck: dict[str, Problem] = {}
    for start in range(0, len(waiting), _AT_ONCE):
        with ledger.write() as connection:
            active_config.check_version(connection)
            sealing = _ReplySealing(connection, active_config, filters, now)
            some = sealing.seal(replies.still_waiting(connection, waiting[start : start + _AT_ONCE]), stuck)
        sealed += some
    with ledger.read() as connection:
        known = incidents.names(connection, _INCIDENT)
    for partner in known | stuck.keys():
        incidents.report(ledger, _INCIDENT, partner, [stuck[partner]] if partner in stuck else [], now)
    return sealed


class _ReplySealing:
    """Of one write transaction."""

    def __init__(self, connection: Connection, active_config: ActiveConfig, filters: Filters, now: datetime) -> None:
        self._connection, self._active_config, self._filters, self._now = connection, active_config, filters, now
        self._configuration = active_config.configuration
        self._counters, self._new = Counters(connection), NewInterchanges(connection)
        self._writers: dict[Hashable, tuple[Writer, int]] = {}
        """Each with the id of the address whose counters it uses. Most of a partner's replies share one."""

    def seal(self, waiting: Sequence[AnyRow], stuck: dict[str, Problem]) -> list[Sealed]:
        """Adds to `stuck` the partners of which some must wait."""
        sealed: dict[int, Sealed] = {}
        for row in waiting:
            if partner := self._active_config.partner_names.get(row.partner_id):
                if isinstance(result := self._seal(row.id, partner), Problem):
                    stuck.setdefault(partner, result)
                else:
                    sealed[row.id] = result
        self._new.save()
        self._counters.save()
        replies.mark_sealed(self._connection, [(reply_id, each.id) for reply_id, each in sealed.items()])
        return list(sealed.values())

    def _seal(self, reply_id: int, partner: str) -> Sealed | Problem:
        reply = replies.read_reply(self._connection, reply_id)
        kind = reply.kind
        settings, replier = self._configuration.settings.partners[partner], STANDARDS[kind.standard].replier
        if not replier or settings.standard != kind.standard:
            return Problem("wrong-standard", f"a {kind.type} waits, but the partner now takes {settings.standard}")
        _, bodies, envelope = replier.writable(settings, reply)
        if (key := (partner, kind, *envelope.items())) not in self._writers:
            writer, own = replier.writer(settings, kind, envelope), self._configuration.writers[partner].address
            self._writers[key] = writer, replies.address_id(self._connection, own, writer.address.test)
        writer, address_id = self._writers[key]
        numbers = self._counters.next(address_id, writer)
        planned, after = plan({} if kind.type == "TA1" else {"": len(bodies)}, writer, numbers)
        control_number = writer.interchange_numbers.text(numbers.interchange)
        in_names = file_number(self._connection, self._active_config, partner, control_number)
        names = self._filters.reply_file_names(partner, in_names or control_number, writer.address.test, self._now)
        problem = used_up(self._configuration, partner, after) or (None if names else _no_port(partner))
        # A 997 names a group by its functional id too, so only the interchange's number could be mistaken.
        if problem := problem or still_unanswered(
            self._connection, self._configuration, partner, address_id, numbers.interchange, []
        ):
            return problem
        first_document = planned[0].first_document if planned else 0
        group = OutgoingGroup(numbers.group, first_document, [kind] * len(bodies), bodies)
        interchange_id = self._new.add(
            writer.interchange(numbers.interchange, [group], self._now.astimezone(self._configuration.zone())),
            names,
            partner_id=self._active_config.partner_ids[partner],
            batch_id=NO_BATCH,
            address_id=address_id,
            sequence=self._counters.advance(address_id, writer, after),
            number=numbers.interchange,
            control_number=control_number,
            file_number=in_names,
            documents=0,
            reason=kind.type,
            sealed_at=self._now,
            acknowledged_at=self._now,
        )
        return Sealed(interchange_id, partner, "", control_number, 0, kind.type)


def _no_port(partner: str) -> Problem:
    remedy = f"Add a port with `filter: partner = '{partner}'`, and they go. They are kept until then."
    return Problem("no-port", f"no port takes the acknowledgments for partner {partner}", remedy)
