"""Resuming, discarding and resending documents."""

from __future__ import annotations

from collections.abc import Collection, Mapping, Sequence
from datetime import datetime
from typing import Any, NamedTuple

from sqlalchemy import Connection, bindparam, func, insert, literal, select, update

from edibatch.core.json_output import counted
from edibatch.core.problems import Problem, UsageError
from edibatch.ledger.events import record_event
from edibatch.ledger.sql import AnyRow, among, next_id
from edibatch.ledger.tables import SUBMITTED, addresses, copies, interchanges, maps, partners
from edibatch.outbound.intake.admission import Admission
from edibatch.outbound.intake.reroute import readmit
from edibatch.reports.documents import Document, numbered

AWAITING_REBUILD = Problem(
    "awaiting-rebuild",
    "it is to be sent again, rebuilt, but its map has not made it since",
    "Put its rows back in the source and run, or `edibatch discard KEY`.",
)


class _Edition(NamedTuple):
    id: int
    key: str
    map_id: int
    partner_id: int
    state: str
    group_id: int | None
    pack_id: int | None

    @property
    def identity(self) -> tuple[str, int, int]:
        return self.key, self.map_id, self.partner_id


_EDITIONS = select(*(copies.c[name] for name in _Edition._fields)).order_by(copies.c.copy_number)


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
    """Makes an approved next copy_number of each copy, and returns their ids. One to be rebuilt has no body yet."""
    rows = connection.execute(_EDITIONS.where(among(connection, copies.c.key, {each.key for each in chosen})))
    by_id = {copy_number.id: copy_number for copy_number in map(_Edition._make, rows.all())}
    latest = {copy_number.identity: copy_number for copy_number in by_id.values()}
    followed, reopened = [], {}
    for document in chosen:
        sent = by_id[document.id]
        last = latest[sent.identity]
        _check_resendable(admission, document, sent, last, rebuild)
        if last is sent:
            followed.append(sent.id)
        else:
            reopened[sent.id] = last.id
    afresh = {
        "state": "suspended",
        "approved": True,
        "group_id": None,
        "received_at": now,
        "problems": [AWAITING_REBUILD.as_dict()],
        "cause": AWAITING_REBUILD.code,
        **({"pack_id": None} if rebuild else {}),
    }
    ids = [*_add_editions(connection, followed, afresh), *_reopen(connection, reopened, afresh)]
    if rebuild:
        connection.execute(update(maps).where(maps.c.name.in_({each.map for each in chosen})).values(stamp=None))
    action = "resend --rebuild" if rebuild else "resend --renumber"
    _record(connection, action, chosen, [*(each.id for each in chosen), *ids], actor, now)
    return ids


def _add_editions(connection: Connection, sent_ids: Sequence[int], afresh: Mapping[str, Any]) -> range:
    """Each is like the one that was sent, but for `afresh`. The database copies them, in their order."""
    first_id = next_id(connection, copies)
    changed: dict[str, Any] = {
        "id": func.row_number().over(order_by=copies.c.id) + (first_id - 1),
        "copy_number": copies.c.copy_number + 1,
        **{name: literal(value, copies.c[name].type) for name, value in afresh.items()},
    }
    rows = select(*(changed.get(each.name, each) for each in copies.c)).where(among(connection, copies.c.id, sent_ids))
    connection.execute(insert(copies).from_select(copies.c.keys(), rows))
    return range(first_id, first_id + len(sent_ids))


def _reopen(connection: Connection, later_ids: Mapping[int, int], afresh: Mapping[str, Any]) -> Collection[int]:
    """A later copy_number that never went is used again. `later_ids` has its id under that of the one that was sent."""
    kept = (each for each in copies.c if each.name not in ("id", "copy_number"))
    sent = select(copies.c.id.label("copy"), *kept).where(among(connection, copies.c.id, later_ids))
    if changes := [{**row._mapping, **afresh, "copy": later_ids[row[0]]} for row in connection.execute(sent)]:
        connection.execute(update(copies).where(copies.c.id == bindparam("copy")), changes)
    return later_ids.values()


def _check_resendable(admission: Admission, document: Document, sent: _Edition, last: _Edition, rebuild: bool) -> None:
    active_config = admission.active_config
    if sent.partner_id not in active_config.partner_names:
        cause, remedy = f"its partner {document.partner} is no longer configured", "Put the partner back."
    elif last is not sent and (last.group_id or last.state in ("waiting", "skipped")):
        cause, remedy = "a later copy of it has gone or is waiting", "Name the documents that you mean with --key."
    elif last is not sent and last.state == "suspended" and not rebuild:
        cause, remedy = "a later copy of it is suspended", "Use --rebuild, or discard that copy first."
    elif document.state == "released":
        cause, remedy = "it has not been delivered yet", "See `edibatch status`."
    elif rebuild and (sent.map_id == SUBMITTED or document.map not in active_config.configuration.maps):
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
