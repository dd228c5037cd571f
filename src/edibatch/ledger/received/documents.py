"""Received documents: their states, and the only writes to them.

received   it is taken, and its rows are made           -> suspended, if a table refuses them; discarded
suspended  the schema accepts it, but it is not taken   -> received, discarded
rejected   it has faults, and the partner is told so    -> received or suspended by `resume --accept`; discarded
discarded                                               -> received or suspended by `resume --discarded`

One is shown as `delivered` when it is received and every port has its rows. If it is discarded then, it only leaves the
received sources: it still makes duplicates of others, and `resume --discarded` does not give its rows again.
"""

from __future__ import annotations

import json
from collections.abc import Collection, Mapping, Sequence
from dataclasses import dataclass, field
from datetime import datetime
from enum import StrEnum
from typing import Any, NamedTuple

from sqlalchemy import ColumnElement, Connection, bindparam, exists, literal_column, or_, select, update

from edibatch.core.problems import Problem
from edibatch.ledger.bulk import add_many
from edibatch.ledger.packs import Pack, stored_pack
from edibatch.ledger.received_tables import received_documents, received_packs, row_sets
from edibatch.ledger.sql import AnyRow, add, among, among_parameter

DELIVERED = "delivered"
_ACCEPTED = "Someone let this fault pass, with `resume --accept`."
Problems = Mapping[int, Sequence[Problem]]


class ReceivedState(StrEnum):
    RECEIVED = "received"
    SUSPENDED = "suspended"
    REJECTED = "rejected"
    DISCARDED = "discarded"


_columns = received_documents.c


def in_received_state(state: ReceivedState) -> ColumnElement[bool]:
    """Written as a literal, since a planner uses a partial index only for a condition that it can see."""
    return _columns.state == literal_column(f"'{state}'")


_later = received_documents.alias("later")
UNRESOLVED = in_received_state(ReceivedState.REJECTED) & ~exists().where(
    *(_later.c[name] == received_documents.c[name] for name in ("key", "partner_id", "type", "test")),
    _later.c.id > received_documents.c.id,
    _later.c.state != ReceivedState.DISCARDED.value,
)
"""Rejected, and the partner has not sent that key again."""


_WITH_IDS = select(received_documents).where(among_parameter(_columns.id, "ids"))
_ONE = update(received_documents).where(_columns.id == bindparam("document"))
# A document whose rows one table refused may be in others, so it counts as taken, even once it is discarded.
_TAKEN = select(*_columns["id", "key", "digest", "partner_id", "map", "type", "test", "received_at"]).where(
    _columns.row_set_id.is_not(None),
    or_(_columns.state != ReceivedState.DISCARDED.value, _columns.cause == DELIVERED, _columns.owed_ports.is_not(None)),
)
_TAKEN_WITH = {name: _TAKEN.where(among_parameter(_columns[name], "values")) for name in ("key", "digest")}


class Scope(NamedTuple):
    """Within what a document can be another's duplicate."""

    partner_id: int
    map: str
    test: bool


@dataclass
class Verdicts:
    """What becomes of some documents. All but those with problems are received."""

    map: str
    keys: Sequence[str]
    rejected: Problems = field(default_factory=dict)
    suspended: Problems = field(default_factory=dict)
    row_set_id: int | None = None
    stamp: str | None = None
    discarded: Collection[int] = ()

    @property
    def not_taken(self) -> set[int]:
        return {*self.rejected, *self.suspended, *self.discarded}

    def exceptions(self) -> dict[int, dict[str, Any]]:
        """By index, the columns of each document that is not received."""
        found = {index: _held(ReceivedState.SUSPENDED, problems) for index, problems in self.suspended.items()}
        found |= {index: _held(ReceivedState.REJECTED, problems) for index, problems in self.rejected.items()}
        for index in self.discarded:
            held = found.get(index, {"state": ReceivedState.SUSPENDED.value})
            found[index] = {**held, "state": ReceivedState.DISCARDED.value, "cause": held["state"]}
        return found


def _held(state: ReceivedState, problems: Sequence[Problem]) -> dict[str, Any]:
    return {"state": state.value, "problems": stored_problems(problems), "cause": problems[0].code}


def stored_problems(problems: Sequence[Problem]) -> list[dict[str, Any]]:
    return [problem.as_dict() for problem in problems]


def add_documents(
    connection: Connection,
    ids: range,
    pack: bytes,
    digests: Sequence[int],
    verdicts: Verdicts,
    notes: Problems,
    **shared: Any,
) -> None:
    """Adds the documents of one pack. `shared` has their interchange, partner, test flag, type and time."""
    pack_id = add(connection, received_packs, interchange_id=shared["interchange_id"], content=pack)
    columns: dict[str, Sequence[Any]] = {"id": ids, "slot": range(len(ids)), "key": verdicts.keys, "digest": digests}
    shared |= {"pack_id": pack_id, "map": verdicts.map}
    usual = {"state": ReceivedState.RECEIVED.value, "row_set_id": verdicts.row_set_id}
    if exceptions := verdicts.exceptions():
        rows = [exceptions.get(index, usual) for index in range(len(ids))]
        columns |= {name: [row.get(name) for row in rows] for name in ("state", "row_set_id", "cause")}
        columns["problems"] = [json.dumps(row["problems"]) if "problems" in row else None for row in rows]
        columns["stamp"] = [verdicts.stamp if index in verdicts.suspended else None for index in range(len(ids))]
    else:
        shared |= usual
    if notes:
        columns["notes"] = [json.dumps(stored_problems(notes[at])) if at in notes else None for at in range(len(ids))]
    add_many(connection, received_documents, columns, shared)


def update_documents(connection: Connection, documents: Sequence[AnyRow], verdicts: Verdicts) -> None:
    """Records what came of reading these documents again."""
    exceptions = verdicts.exceptions()
    taken = {"state": ReceivedState.RECEIVED.value, "problems": None, "cause": None, "owed_ports": None}
    changes = []
    for index, (row, key) in enumerate(zip(documents, verdicts.keys, strict=True)):
        kept = {"row_set_id": row.row_set_id, "owed_ports": row.owed_ports}
        own = {**exceptions[index], **kept} if index in exceptions else {**taken, "row_set_id": verdicts.row_set_id}
        changes.append({"document": row.id, "key": key, "map": verdicts.map, "stamp": verdicts.stamp, **own})
    connection.execute(_ONE, changes)


def taken_with(
    connection: Connection, scope: Scope, column: str, values: Collection[Any], since: datetime
) -> list[AnyRow]:
    """What any map has taken since then of the scope's partner and test flag, with such a `key` or `digest`."""
    rows = connection.execute(_TAKEN_WITH[column], {"values": values})
    whose = scope.partner_id, scope.test
    return [row for row in rows if (row.partner_id, row.test) == whose and row.received_at >= since]


def is_overtaken(connection: Connection, row: AnyRow) -> bool:
    """Whether a document with its key that came after it has been taken."""
    taken = taken_with(connection, Scope(row.partner_id, row.map, row.test), "key", [row.key], row.received_at)
    return any(each.id > row.id and each.type == row.type for each in taken)


def rows_of(connection: Connection, ids: Collection[int]) -> list[AnyRow]:
    return sorted(connection.execute(_WITH_IDS, {"ids": ids}), key=lambda row: row.id)


def suspended_among(connection: Connection, ids: Collection[int]) -> list[AnyRow]:
    return [row for row in rows_of(connection, ids) if row.state == ReceivedState.SUSPENDED]


def read_pack(connection: Connection, pack_id: int) -> Pack | None:
    """None once it is purged."""
    content = connection.scalar(select(received_packs.c.content).where(received_packs.c.id == pack_id))
    return stored_pack(content) if content else None


def has_suspended(connection: Connection) -> bool:
    return bool(connection.scalar(select(_columns.id).where(in_received_state(ReceivedState.SUSPENDED)).limit(1)))


def to_read_again(connection: Connection, stamp: str, map_digests: Collection[str]) -> Sequence[int]:
    """The suspended documents that were last read under other maps or lookups."""
    is_stale = or_(_columns.stamp.is_(None), _columns.stamp.not_in([stamp, *map_digests]))
    query = select(_columns.id).where(in_received_state(ReceivedState.SUSPENDED), is_stale)
    return connection.scalars(query.order_by(_columns.id)).all()


def set_stamp(connection: Connection, ids: Collection[int], stamp: str) -> None:
    _change(connection, ids, stamp=stamp)


def approve(connection: Connection, ids: Collection[int]) -> None:
    """They are no duplicates."""
    _change(connection, ids, approved=True)


def accept_faults(connection: Connection, documents: Sequence[AnyRow]) -> None:
    """Suspends rejected documents, so that they are read. Their faults become notes."""
    changes = []
    for row in documents:
        notes = [*(row.notes or ()), *({**each, "remedy": _ACCEPTED} for each in row.problems)]
        changes.append({"document": row.id, "state": ReceivedState.SUSPENDED.value, "notes": notes, "problems": None})
    if changes:
        connection.execute(_ONE, changes)


def discard(connection: Connection, ids: Collection[int], *, delivered: bool = False) -> None:
    """`cause` keeps the state in which each was shown."""
    shown = DELIVERED if delivered else _columns.state
    _change(connection, ids, state=ReceivedState.DISCARDED.value, cause=shown, stamp=None)


def bring_back(connection: Connection, documents: Sequence[AnyRow]) -> None:
    """Undoes `discard`. One that was rejected or delivered is so again. The others are suspended, to be read."""
    as_before = {ReceivedState.REJECTED.value: ReceivedState.REJECTED, DELIVERED: ReceivedState.RECEIVED}
    changes = []
    for row in documents:
        state = as_before.get(row.cause, ReceivedState.SUSPENDED)
        changes.append({"document": row.id, "state": state.value, "cause": row.problems and row.problems[0]["code"]})
    if changes:
        connection.execute(_ONE, changes)


def move_rows(connection: Connection, ids: Collection[int], row_set_id: int) -> None:
    _change(connection, ids, row_set_id=row_set_id)


def refuse_rows(connection: Connection, port: str, refusals: Mapping[int, Problem]) -> None:
    """Suspends the documents whose rows a port's table would not take."""
    changes = []
    for row in rows_of(connection, refusals):
        if row.state != ReceivedState.DISCARDED:
            earlier = [Problem(**each) for each in row.problems or ()]
            held = _held(ReceivedState.SUSPENDED, list(dict.fromkeys([*earlier, refusals[row.id]])))
            held["stamp"] = connection.scalar(select(row_sets.c.map_digest).where(row_sets.c.id == row.row_set_id))
            changes.append({"document": row.id, **held, "owed_ports": sorted({port, *(row.owed_ports or ())})})
    if changes:
        connection.execute(_ONE, changes)


def _change(connection: Connection, ids: Collection[int], **values: Any) -> None:
    if ids:
        connection.execute(update(received_documents).where(among(_columns.id, ids)).values(values))
