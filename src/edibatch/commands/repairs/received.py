"""`resume`, `discard` and `resend --rows`, for the documents that partners sent us."""

from __future__ import annotations

from collections.abc import Sequence
from itertools import groupby
from typing import Literal

from sqlalchemy import Connection

from edibatch.commands.repairs.documents import named_for_audit
from edibatch.core.problems import Problem, UsageError
from edibatch.inbound.duplicates import DUPLICATE
from edibatch.inbound.exporting import row_ports
from edibatch.ledger.events import record_event
from edibatch.ledger.received import documents, holds, rows
from edibatch.ledger.received.documents import DELIVERED, ReceivedState, Scope
from edibatch.ledger.sql import AnyRow
from edibatch.reports.documents import Document
from edibatch.runtime.passes import Pass

Duplicates = Literal["named", "by code"] | None
"""How a person has asked for duplicates to be taken, if at all."""


def resume(work: Pass, chosen: Sequence[Document], actor: str, duplicates: Duplicates) -> None:
    """Reads documents again. A rejected one is taken with its faults."""
    if not (states := {each.id: each.state for each in chosen}):
        return
    with work.ledger.write() as connection:
        stored = [row for row in documents.rows_of(connection, states) if row.state == states[row.id]]
        rejected = [row for row in stored if row.state == ReceivedState.REJECTED]
        documents.accept_faults(connection, rejected)
        documents.bring_back(connection, [row for row in stored if row.state == ReceivedState.DISCARDED])
        if duplicates:
            documents.approve(connection, _to_approve(connection, stored, is_named=duplicates == "named"))
        action, detail = "resume --accept" if rejected else "resume", _named(chosen, [row.id for row in stored])
        record_event(connection, work.now, actor, action, detail, [row.id for row in stored])
    work.rereading().read(list(states))


def _to_approve(connection: Connection, stored: Sequence[AnyRow], *, is_named: bool) -> list[int]:
    """Of several duplicates of a document, the last. Unless it is named, none that a later one has overtaken."""
    last = {(row.partner_id, row.type, row.test, row.key): row for row in stored if row.cause == DUPLICATE}
    return [row.id for row in last.values() if is_named or not documents.is_overtaken(connection, row)]


def discard(work: Pass, chosen: Sequence[Document], actor: str) -> None:
    if not (states := {each.id: each.state for each in chosen}):
        return
    with work.ledger.write() as connection:
        found = documents.rows_of(connection, states)
        delivered = [row.id for row in found if (row.state, states[row.id]) == (ReceivedState.RECEIVED, DELIVERED)]
        stored = [row for row in found if row.state == states[row.id]]
        gone = rows.exported_among(
            connection, {row.row_set_id for row in stored if row.state == ReceivedState.RECEIVED}
        )
        ids = [row.id for row in stored if row.state != ReceivedState.RECEIVED or row.row_set_id not in gone]
        # Waiting rows that have been delivered before still make duplicates.
        waiting = {row.row_set_id for row in stored if row.state == ReceivedState.RECEIVED} - gone
        again = waiting if holds.rows_may_have_gone(connection) else rows.asked_again_among(connection, waiting)
        delivered += [row.id for row in stored if row.state == ReceivedState.RECEIVED and row.row_set_id in again]
        documents.discard(connection, set(ids).difference(delivered))
        documents.discard(connection, delivered, delivered=True)
        ids = sorted({*ids, *delivered})
        record_event(connection, work.now, actor, "discard", _named(chosen, ids), ids)


def give_rows_again(work: Pass, chosen: Sequence[Document], port: str | None, actor: str) -> None:
    """Queues documents' rows, as they were first read, for all of their ports or for one."""
    with work.ledger.write() as connection:
        stored = documents.rows_of(connection, [each.id for each in chosen])
        for row_set_id, alike in groupby(stored, lambda row: row.row_set_id):
            first, *_ = own = list(alike)
            scope, outline = Scope(first.partner_id, first.map, first.test), rows.row_set(connection, row_set_id)
            _require_port(work, scope, first.key, port)
            if not (found := rows.read_rows(connection, outline, {row.id for row in own})):
                remedy = "Ask the partner to send it again, and `resume` the duplicate."
                raise UsageError(Problem("purged", f"the rows of document {first.key} have been purged", remedy))
            if outline.export_id is not None:  # Otherwise they are still to go for the first time.
                ports, content = [port] if port else None, rows.packed(found.rows)
                new = rows.add_row_set(
                    connection,
                    first.interchange_id,
                    scope,
                    outline.map_digest,
                    found.document_ids,
                    content,
                    ports,
                    again=True,
                )
                documents.move_rows(connection, found.document_ids, new)
        detail = _named(chosen, [row.id for row in stored]) + (f", to port {port}" if port else "")
        record_event(connection, work.now, actor, "resend --rows", detail, [row.id for row in stored])


def _named(chosen: Sequence[Document], ids: Sequence[int]) -> str:
    reached = set(ids)
    return named_for_audit([each for each in chosen if each.id in reached])


def _require_port(work: Pass, scope: Scope, key: str, port: str | None) -> None:
    partner = work.active_config.partner_names.get(scope.partner_id)
    ports = row_ports(work.configuration, scope.map, partner, scope.test) if partner else []
    if not ports or (port and port not in ports):
        message = f"{f'port {port} does not take' if port else 'no port takes'} the rows of document {key}"
        raise UsageError(Problem("no-port", message, f"It needs `map: {scope.map}`{' and `test: true`' * scope.test}."))
