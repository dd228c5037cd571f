"""`resend`: an interchange's bytes again, or documents under new control numbers."""

from __future__ import annotations

from collections.abc import Sequence
from dataclasses import dataclass, replace
from typing import Annotated

from sqlalchemy import Connection

from edibatch.commands.base import Argument, Option, Route
from edibatch.commands.context import Context
from edibatch.commands.options import Keys, OfMap, OfPartner, Word, port_names
from edibatch.commands.pass_command import PassCommand
from edibatch.commands.repairs.choosing import choose
from edibatch.commands.repairs.documents import send_again
from edibatch.commands.repairs.received import give_rows_again
from edibatch.core.problems import Problem, UsageError, suggestion
from edibatch.ledger.events import record_event
from edibatch.ledger.sql import AnyRow
from edibatch.outbound import delivery
from edibatch.reports import repairable
from edibatch.reports.documents import Selection
from edibatch.runtime.outcome import Outcome
from edibatch.runtime.passes import Pass


@dataclass(frozen=True)
class Resend(PassCommand):
    example = "resend 5001 --partner acme --rejected --rebuild"
    routes = (Route("POST", "/resend"),)

    control_number: Annotated[Word | None, Argument(metavar="[NUMBER]")] = None
    renumber: Annotated[bool, Option("The same documents, under new control numbers.")] = False
    rebuild: Annotated[bool, Option("The documents as their rows are now, under new control numbers.")] = False
    keys: Annotated[Keys, Option("Only this document.", "KEY", flag="--key")] = ()
    rejected: Annotated[bool, Option("Only documents that were rejected.")] = False
    partner: OfPartner = None
    map: OfMap = None
    port: Annotated[
        Word | None,
        Option("For the same bytes: only through this port, which may be any.", "NAME", complete=port_names),
    ] = None
    interchange_id: int | None = None
    """For the console, in place of a control number, which a partner's numbers may since have wrapped round to."""
    ids: Sequence[int] = ()
    """For the console: only these copies."""
    rows: Annotated[bool, Option("The rows of received documents, once more, to their ports.")] = False

    def run(self, context: Context) -> Outcome:
        if self.rows:
            return self._rows_again(context.start_pass(), context.actor)
        is_named = self.control_number is not None or self.interchange_id is not None
        if not (self.renumber or self.rebuild):
            if self.keys or self.rejected or self.map or not is_named:
                message = "the same bytes are a whole interchange, named by its control number"
                raise UsageError(Problem("usage", message, "To send single documents, add --renumber or --rebuild."))
            return self._same_bytes(context.start_pass(), context.actor)
        if (self.renumber and self.rebuild) or self.port:
            raise UsageError(Problem("usage", "choose one of --renumber, --rebuild and --port"))
        if not (is_named or self.keys or self.rejected):
            raise UsageError(Problem("usage", "name an interchange's control number, a --key, or --rejected"))
        return self._new_numbers(context.start_pass(), context.actor).checked()

    def _same_bytes(self, work: Pass, actor: str) -> Outcome:
        with work.ledger.write() as connection:
            interchange = self._interchange(connection)
            port = self.port and (self.port, _file_name(work, interchange, self.port))
            delivery.redeliver(connection, interchange.id, port or None, work.now)
            work.pipeline.reassign_deliveries(connection, work.now)
            detail = f"interchange {interchange.control_number} of partner {interchange.name}"
            record_event(connection, work.now, actor, "resend", detail)
        work.refresh_waiting()
        return work.send(interchange.partner_id, self.port)

    def _new_numbers(self, work: Pass, actor: str) -> Outcome:
        selection = Selection(
            self.keys, self.ids, "rejected" if self.rejected else None, partner=self.partner, map=self.map
        )
        work.refresh_waiting()
        with work.ledger.read() as connection:
            which = repairable.SENT_LAST
            if self.control_number is not None or self.interchange_id is not None:
                interchange = self._interchange(connection)
                selection = replace(selection, interchange_id=interchange.id)
                # Of the rejected, those that have gone again are passed over. Otherwise they are an error.
                which = repairable.SENT_LAST if self.rejected else repairable.SENT
            if not (chosen := choose(connection, work.admission, selection, which)):
                raise UsageError(Problem("not-found", "no document that was sent matches", "See `edibatch documents`."))
        send_again(work, chosen, actor, rebuild=self.rebuild)
        return work.send()

    def _rows_again(self, work: Pass, actor: str) -> Outcome:
        if self.renumber or self.rebuild or self.rejected or not (self.keys or self.ids or self.control_number):
            message = "--rows takes a --key, or the control number of a received interchange"
            raise UsageError(Problem("usage", message, "It does not go with --renumber, --rebuild or --rejected."))
        selection = Selection(self.keys, self.ids, partner=self.partner, map=self.map)
        with work.ledger.read() as connection:
            numbered = replace(selection, control_number=self.control_number)
            chosen = choose(connection, work.admission, numbered, repairable.TAKEN)
            if not chosen and self.control_number and not self.keys:  # It can only be meant as a key.
                chosen = choose(
                    connection, work.admission, replace(selection, keys=[self.control_number]), repairable.TAKEN
                )
        if not chosen:
            raise UsageError(Problem("not-found", "no received document matches", "See `edibatch documents`."))
        if len(partners := sorted({str(each.partner) for each in chosen})) > 1 and not self.ids:
            message = f"partners {' and '.join(partners)} each sent such a document"
            raise UsageError(Problem("ambiguous", message, "Name one with --partner."))
        give_rows_again(work, chosen, self.port, actor)
        return work.send()

    def _interchange(self, connection: Connection) -> AnyRow:
        if self.interchange_id is not None:
            return repairable.interchange_with_id(connection, self.interchange_id)
        return repairable.find_interchange(connection, str(self.control_number), self.partner)


def _file_name(work: Pass, interchange: AnyRow, port: str) -> str:
    """What a port would call an interchange, whether or not its filter takes it."""
    ports = work.configuration.settings.ports
    if port in ports and ports[port].map:
        raise UsageError(Problem("unknown-port", f"port {port} carries rows", "For those, add --rows."))
    if port not in ports:
        raise UsageError(Problem("unknown-port", f"there is no port named {port}", suggestion(port, ports)))
    partner = work.configuration.settings.partners.get(interchange.name)
    return ports[port].file_name(
        partner=interchange.name,
        batch=work.active_config.batch_names.get(interchange.batch_id, interchange.name),
        control_number=interchange.file_number or interchange.control_number,
        test=interchange.test,
        standard=partner.standard if partner else "",
        now=interchange.sealed_at.astimezone(work.configuration.zone()),
    )
