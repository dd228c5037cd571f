"""Resuming, discarding and resending documents."""

from __future__ import annotations

from collections.abc import Sequence
from datetime import datetime
from typing import Any

from sqlalchemy import Connection, bindparam, insert, select, update

from edibatch.core.plain import counted
from edibatch.core.problems import Problem, UsageError
from edibatch.intake.admission import Admission
from edibatch.intake.stored import readmit
from edibatch.ledger.events import record_event
from edibatch.ledger.sql import AnyRow, among, next_id
from edibatch.ledger.tables import SUBMITTED, addresses, copies, interchanges, maps, partners
from edibatch.reports.documents import Document, numbered

AWAITING_REBUILD = Problem(
    "awaiting-rebuild",
    "it is to be sent again, rebuilt, but its map has not made it since",
    "Put its rows back in the source and run, or `edibatch discard KEY`.",
)


def resume(connection: Connection, admission: Admission, chosen: Sequence[Document], actor: str, now: datetime) -> None:
    """Lifts what only waits for a person's word. Each is then checked again, and stays suspended if it has a fault."""
    ids = [each.id for each in chosen]
    today = select(partners.c.address_id).where(partners.c.id == copies.c.partner_id).scalar_subquery()
    values = {"state": "suspended", "approved": True, "address_id": today}
    connection.execute(update(copies).where(among(connection, copies.c.id, ids)).values(values))
    readmit(connection, admission, ids)
    _record(connection, "resume", chosen, ids, actor, now)


def discard(connection: Connection, chosen: Sequence[Document], actor: str, now: datetime) -> None:
    ids = [each.id for each in chosen]
    connection.execute(
        update(copies).where(among(connection, copies.c.id, ids)).values(state="discarded", approved=False)
    )
    _record(connection, "discard", chosen, ids, actor, now)


def find_interchange(connection: Connection, control_number: str, partner: str | None) -> AnyRow:
    """The latest with that number, since numbers may wrap. Test and production are told apart by the partner today."""
    query = (
        select(interchanges, partners.c.name, addresses.c.test)
        .join(partners, partners.c.id == interchanges.c.partner_id)
        .join(addresses, addresses.c.id == interchanges.c.address_id)
        .where(numbered(control_number), *([partners.c.name == partner] if partner else []))
        .order_by(interchanges.c.address_id == partners.c.address_id, interchanges.c.id)
    )
    found = {row.name: row for row in connection.execute(query)}
    if not found:
        message = f"there is no interchange {control_number}" + (f" for partner {partner}" if partner else "")
        raise UsageError(Problem("not-found", message, "`edibatch trace KEY` shows a document's interchange."))
    if len(found) > 1:
        message = f"partners {' and '.join(sorted(found))} each have an interchange {control_number}"
        raise UsageError(Problem("ambiguous", message, "Name one with --partner."))
    return found.popitem()[1]


def send_again(
    connection: Connection, admission: Admission, chosen: Sequence[Document], rebuild: bool, actor: str, now: datetime
) -> list[int]:
    """Makes an approved next edition of each copy, and returns their ids. One to be rebuilt has no body yet."""
    rows = connection.execute(
        select(copies).where(among(connection, copies.c.key, {each.key for each in chosen}))
    ).all()
    by_id = {row.id: row for row in rows}
    latest = {_identity(row): row for row in sorted(rows, key=lambda row: row.edition)}
    first_id, new, reopened = next_id(connection, copies), list[dict[str, Any]](), []
    for document in chosen:
        sent = by_id[document.id]
        last = latest[_identity(sent)]
        _check_resendable(admission, document, sent, last, rebuild)
        values = {
            **sent._mapping,
            "state": "suspended",
            "approved": True,
            "group_id": None,
            "received_at": now,
            "pack_id": None if rebuild else sent.pack_id,
            "problems": [AWAITING_REBUILD.as_dict()],
            "cause": AWAITING_REBUILD.code,
        }
        if last is sent:
            new.append({**values, "id": first_id + len(new), "edition": sent.edition + 1})
        else:
            reopened.append({**values, "id": last.id, "edition": last.edition, "copy": last.id})
    if new:
        connection.execute(insert(copies), new)
    if reopened:
        connection.execute(update(copies).where(copies.c.id == bindparam("copy")), reopened)
    if rebuild:
        connection.execute(update(maps).where(maps.c.id.in_({row.map_id for row in rows})).values(stamp=None))
    ids = [each["id"] for each in new + reopened]
    action = "resend --rebuild" if rebuild else "resend --renumber"
    _record(connection, action, chosen, [*(each.id for each in chosen), *ids], actor, now)
    return ids


def _identity(row: AnyRow) -> tuple[str, int, int]:
    return row.key, row.map_id, row.partner_id


def _check_resendable(admission: Admission, document: Document, sent: AnyRow, last: AnyRow, rebuild: bool) -> None:
    roster = admission.roster
    if sent.partner_id not in roster.partner_names:
        cause, remedy = f"its partner {document.partner} is no longer configured", "Put the partner back."
    elif last is not sent and (last.group_id or last.state in ("waiting", "skipped")):
        cause, remedy = "a later copy of it has gone or is waiting", "Name the documents that you mean with --key."
    elif last is not sent and last.state == "suspended" and not rebuild:
        cause, remedy = "a later copy of it is suspended", "Use --rebuild, or discard that copy first."
    elif document.state == "released":
        cause, remedy = "it has not been delivered yet", "See `edibatch status`."
    elif rebuild and (sent.map_id == SUBMITTED or document.map not in roster.configuration.maps):
        cause, remedy = "no map in this workspace makes it", "Use --renumber, or submit a corrected file."
    elif not rebuild and sent.pack_id is None:
        cause, remedy = "its body has been purged", "Use --rebuild."
    else:
        return
    raise UsageError(Problem("cannot-resend", f"document {document.key} cannot be resent: {cause}", remedy))


def _record(
    connection: Connection, action: str, chosen: Sequence[Document], ids: Sequence[int], actor: str, now: datetime
) -> None:
    if chosen:
        detail = f"document {chosen[0].key}" if len(chosen) == 1 else counted(len(chosen), "document")
        record_event(connection, now, actor, action, detail, ids)
