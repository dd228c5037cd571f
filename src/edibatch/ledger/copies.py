"""The life of a copy, which is one partner's copy of one document: its states, their transitions, and every write."""

from __future__ import annotations

import json
from collections.abc import Collection, Mapping, Sequence
from datetime import datetime
from enum import Enum, StrEnum, auto
from functools import cache
from itertools import count
from typing import Any, NamedTuple

from sqlalchemy import (
    ColumnElement,
    Connection,
    Select,
    Update,
    bindparam,
    delete,
    exists,
    func,
    literal_column,
    or_,
    select,
    update,
)

from edibatch.core.problems import Problem
from edibatch.edi.tolerance import TOLERATED
from edibatch.ledger.bulk import add_many
from edibatch.ledger.intake_tables import feeds, last_removed_copy
from edibatch.ledger.received_tables import received_documents
from edibatch.ledger.references import forget_references
from edibatch.ledger.sql import add, among, among_parameter
from edibatch.ledger.tables import NOT_KEPT, copies, maps, partners


class State(StrEnum):
    SUSPENDED = "suspended"
    """It has a fault, or waits for a person's word."""
    DEFERRED = "deferred"
    """It waits for its map's `after` or `hold_for`, outside its batch. Users see it as waiting."""
    WAITING = "waiting"
    RELEASED = "released"
    """It is sealed in an interchange."""
    DELIVERED = "delivered"
    """Never stored: it is released, and its interchange is delivered. So delivery rewrites no copies."""
    ACCEPTED = "accepted"
    REJECTED = "rejected"
    DISCARDED = "discarded"
    WITHDRAWN = "withdrawn"
    """Its row has left the source, and its map says that this cancels it."""
    SKIPPED = "skipped"
    """A baseline recorded it as sent by another system."""


SHOWN_STATES = tuple(state.value for state in State if state is not State.DEFERRED)
"""The states by which users list and choose documents."""
OPEN = (State.SUSPENDED, State.DEFERRED, State.WAITING)
"""The states of a copy that is still to be sent."""
GIVEN_UP = (State.DISCARDED, State.WITHDRAWN)


class CopyEvent(Enum):
    REMOVE = auto()
    SUSPEND = auto()
    DEFER = auto()
    ENQUEUE = auto()
    RELEASE = auto()
    ACCEPT = auto()
    REJECT = auto()
    WITHDRAW = auto()
    DISCARD = auto()
    RESUME = auto()
    RESTORE_REJECTED = auto()


class Transition(NamedTuple):
    before: Sequence[State]
    after: State | None


_ANSWERABLE = (State.RELEASED, State.ACCEPTED, State.REJECTED)

TRANSITIONS: Mapping[CopyEvent, Transition] = {
    # Making a copy again removes it, and inserts it under the same id in one of the FIRST_STATES.
    CopyEvent.REMOVE: Transition((*OPEN, *GIVEN_UP), None),
    CopyEvent.SUSPEND: Transition(OPEN, State.SUSPENDED),
    CopyEvent.DEFER: Transition((State.WAITING,), State.DEFERRED),
    CopyEvent.ENQUEUE: Transition((State.DEFERRED,), State.WAITING),
    CopyEvent.RELEASE: Transition((State.WAITING,), State.RELEASED),
    CopyEvent.ACCEPT: Transition(_ANSWERABLE, State.ACCEPTED),
    CopyEvent.REJECT: Transition(_ANSWERABLE, State.REJECTED),
    CopyEvent.WITHDRAW: Transition(OPEN, State.WITHDRAWN),
    CopyEvent.DISCARD: Transition((*OPEN, State.REJECTED), State.DISCARDED),
    CopyEvent.RESUME: Transition((State.SUSPENDED, State.DISCARDED, State.SKIPPED), State.SUSPENDED),
    CopyEvent.RESTORE_REJECTED: Transition((State.DISCARDED,), State.REJECTED),
}
FIRST_STATES = frozenset((*OPEN, State.SKIPPED))

BASELINING = "baselining"
"""A map's stamp from the start of a baseline to its end, so that one cut short is not taken for whole."""
AWAITING_REBUILD = Problem(
    "awaiting-rebuild",
    "it is to be made again from its rows, but its map has not made it since",
    "Put its rows back in the source, or give them again, and run. Or `edibatch discard KEY`.",
)

_SKIPPED_IDS = 5_000_000
_LAST_ID = select(
    select(func.coalesce(func.max(copies.c.id), 0)).scalar_subquery(),
    select(func.coalesce(func.max(last_removed_copy.c.id), 0)).scalar_subquery(),
    select(func.coalesce(func.max(received_documents.c.id), 0)).scalar_subquery(),
)
_ONE = copies.c.id == bindparam("copy")
_THESE = among_parameter(copies.c.id, "ids")
_NEW_PROBLEMS = bindparam("new_problems", type_=copies.c.problems.type)
_WITH_PROBLEMS = select(copies.c.id, copies.c.problems).where(_THESE, copies.c.problems.is_not(None))


def in_state(*states: State) -> ColumnElement[bool]:
    """The condition is written with literals, since a planner uses a partial index only for one that it can see."""
    return or_(*(copies.c.state == literal_column(f"'{state}'") for state in states))


def is_latest(*, sent: bool = False) -> ColumnElement[bool]:
    """The partner has no later copy of the same document, or with `sent`, none that has been sealed."""
    later = copies.alias("later")
    same = [later.c[name] == copies.c[name] for name in ("key", "map_id", "partner_id")]
    counts = later.c.group_id.is_not(None) if sent else later.c.state.not_in(GIVEN_UP)
    return ~exists().where(*same, later.c.copy_number > copies.c.copy_number, counts)


def unresolved_rejections() -> ColumnElement[bool]:
    """The partner rejected the copy, and no later one has taken its place."""
    return in_state(State.REJECTED) & is_latest()


def next_copy_id(connection: Connection) -> int:
    """The first id that no copy or received document has ever had."""
    return int(max(connection.execute(_LAST_ID).one())) + 1


def skip_copy_ids(connection: Connection) -> None:
    """After a restore, passes over the ids that may have gone out since the backup as the `document_id` of rows."""
    _retire_ids(connection, next_copy_id(connection) // _SKIPPED_IDS * _SKIPPED_IDS + 2 * _SKIPPED_IDS)


def _retire_ids(connection: Connection, highest: int) -> None:
    connection.execute(delete(last_removed_copy))
    add(connection, last_removed_copy, id=highest)


def insert(connection: Connection, map_id: int, columns: Mapping[str, Sequence[Any]]) -> None:
    """Adds copies of one map's documents. An id is from `next_copy_id` on, or is that of the copy that it replaces."""
    assert FIRST_STATES.issuperset(columns["state"])
    add_many(connection, copies, columns, {"map_id": map_id})


def problem_columns(
    size: int, problems: Mapping[int, Sequence[Problem]], notes: Mapping[int, Sequence[Problem]]
) -> dict[str, Sequence[Any]]:
    """For `insert`: the columns that say what is wrong with each of `size` copies. One that passes keeps its notes."""
    texts: list[str | None] = [None] * size
    causes = texts.copy()
    for index, found in notes.items():
        texts[index] = json.dumps(_as_json(found))
    for index, found in problems.items():
        texts[index], causes[index] = json.dumps([each.as_dict() for each in found]), found[0].code
    return {"problems": texts, "cause": causes}


def remove(connection: Connection, ids: Collection[int]) -> None:
    """Deletes copies that were never sent. No other copy will get their ids."""
    if not ids:
        return
    if (highest := max(ids)) == next_copy_id(connection) - 1:
        _retire_ids(connection, highest)
    unsent = copies.c.state.in_(TRANSITIONS[CopyEvent.REMOVE].before) & copies.c.group_id.is_(None)
    removed = connection.execute(delete(copies).where(among(copies.c.id, ids), unsent)).rowcount
    assert removed == len(ids), "a copy that was sent is never removed"


class GroupRange(NamedTuple):
    """The waiting copies of one queue and document type, from one id to another, that go in one group."""

    queue: int
    first: int
    last: int
    kind: int
    group: int


def release(connection: Connection, claims: Sequence[GroupRange]) -> int:
    """Marks copies as sealed in their groups, and returns how many there were."""
    if not claims:
        return 0
    return connection.execute(_releasing(), [claim._asdict() for claim in claims]).rowcount


@cache
def _releasing() -> Update:
    in_range = copies.c.id.between(bindparam("first"), bindparam("last"))
    claimed = (copies.c.queue_id == bindparam("queue"), in_range, copies.c.kind_id == bindparam("kind"))
    return _apply(CopyEvent.RELEASE).where(*claimed).values(group_id=bindparam("group"))


def suspend(connection: Connection, problems: Mapping[int, Sequence[Problem]]) -> None:
    """Suspends open copies, by id, for these problems in place of any that they had."""
    _set_problems(connection, CopyEvent.SUSPEND, problems)


def withdraw(connection: Connection, problems: Mapping[int, Sequence[Problem]]) -> None:
    """Cancels open copies, by id. The first problem says why."""
    _set_problems(connection, CopyEvent.WITHDRAW, problems)


def acknowledge(connection: Connection, accepted: bool, findings: Mapping[int, Sequence[Problem]]) -> None:
    """Records the partner's answer to sealed copies, by id, with what it found in each. Their notes stay."""
    if not findings:
        return
    findings = dict(findings)
    for copy, problems in connection.execute(_WITH_PROBLEMS, {"ids": findings}).all():
        findings[copy] = [*findings[copy], *(Problem(**each) for each in problems if each.get("remedy") == TOLERATED)]
    event = CopyEvent.ACCEPT if accepted else CopyEvent.REJECT
    if plain := [copy for copy, found in findings.items() if not found]:
        connection.execute(_clearing_problems(event), {"ids": plain})
    if noted := [{"copy": copy, "new_problems": _as_json(found)} for copy, found in findings.items() if found]:
        connection.execute(_apply(event).where(_ONE).values(problems=_NEW_PROBLEMS), noted)
    if ids := connection.scalars(_miscounted(), {"ids": findings}).all():
        suspend(connection, dict.fromkeys(ids, (AWAITING_REBUILD,)))
        run_maps_again(connection, ids)


@cache
def _clearing_problems(event: CopyEvent) -> Update:
    return _apply(event).where(_THESE).values(problems=None)


@cache
def _miscounted() -> Select[int]:
    """The unsent copies whose `send_number` is wrong since the answer to these `ids`: it counts no rejected copy."""
    numbered = copies.c.send_number.is_not(None) & copies.c.group_id.is_(None) & (copies.c.copy_number > 1)
    sent = copies.alias("sent")
    same = [sent.c[name] == copies.c[name] for name in ("key", "map_id", "partner_id")]
    counted = select(func.count()).where(*same, sent.c.copy_number < copies.c.copy_number)
    counted = counted.where(sent.c.state != State.REJECTED, sent.c.state != State.DISCARDED)
    keys = select(sent.c.key).where(among_parameter(sent.c.id, "ids"), sent.c.send_number.is_not(None))
    later = select(copies.c.id).where(copies.c.key.in_(keys), numbered, in_state(State.WAITING, State.DEFERRED))
    return later.where(copies.c.send_number != counted.scalar_subquery() + 1)


def defer(connection: Connection, ids: Collection[int]) -> None:
    """Takes waiting copies out of their batches, because what they come after no longer stands."""
    connection.execute(_apply(CopyEvent.DEFER).where(among(copies.c.id, ids)))


def enqueue(connection: Connection, ids: Collection[int]) -> None:
    """Lets deferred copies into their batches."""
    connection.execute(_apply(CopyEvent.ENQUEUE).where(among(copies.c.id, ids)))


def discard(connection: Connection, ids: Collection[int]) -> None:
    connection.execute(_apply(CopyEvent.DISCARD).where(among(copies.c.id, ids)).values(approved=False))


def resume(connection: Connection, ids: Collection[int], approved: Collection[int]) -> None:
    """Addresses copies to their partners as they are today. They stay suspended until they are admitted again.

    A copy that was rejected and then discarded is rejected again, and can be resent.
    """
    these = among(copies.c.id, ids)
    connection.execute(_apply(CopyEvent.RESTORE_REJECTED).where(these, copies.c.group_id.is_not(None)))
    today = select(partners.c.address_id).where(partners.c.id == copies.c.partner_id).scalar_subquery()
    is_approved = copies.c.approved | among(copies.c.id, approved)
    connection.execute(_apply(CopyEvent.RESUME).where(these).values(approved=is_approved, address_id=today))


def resend(connection: Connection, places: Mapping[int, int | None], now: datetime, *, rebuild: bool) -> list[int]:
    """Makes an approved next copy of each sent one, and returns their ids. They are suspended until they are admitted.

    `places` has, by the id of the sent copy, that of a later one which never went and is to be replaced, if any.
    """
    new_ids = count(next_copy_id(connection))
    remove(connection, list(filter(None, places.values())))
    sent = connection.execute(select(copies).where(among(copies.c.id, places)).order_by(copies.c.id)).all()
    ids = [places[row.id] or next(new_ids) for row in sent]
    afresh: dict[str, Any] = {"state": State.SUSPENDED.value, "approved": True, "group_id": None, "received_at": now}
    if rebuild:
        afresh |= {"pack_id": None, "feed_id": None, "cause": AWAITING_REBUILD.code}
        afresh["problems"] = json.dumps(_as_json([AWAITING_REBUILD]))
    else:
        # It is the document that was sent, whatever has become of its rows.
        afresh |= {"feed_id": NOT_KEPT, "cause": None, "problems": None}
    columns = {name: values for name, *values in zip(copies.c.keys(), *sent, strict=True) if name not in afresh}
    columns |= {"id": ids, "copy_number": [row.copy_number + 1 for row in sent]}
    add_many(connection, copies, columns, afresh)
    return ids


def forget_feeds(connection: Connection, ids: Collection[int]) -> None:
    """Later rows have cancelled these copies, so they are not to be made again from the rows that were kept."""
    connection.execute(update(copies).where(among(copies.c.id, ids)).values(feed_id=NOT_KEPT))


def run_maps_again(connection: Connection, ids: Collection[int]) -> None:
    """Makes the next pass run the maps of these copies, even if none of their files has changed."""
    these = among(copies.c.id, ids)
    their_maps, their_feeds = select(copies.c.map_id).where(these), select(copies.c.feed_id).where(these)
    connection.execute(update(maps).where(maps.c.id.in_(their_maps), maps.c.stamp != BASELINING).values(stamp=None))
    connection.execute(update(feeds).where(feeds.c.id.in_(their_feeds)).values(stamps={}))


def set_fingerprints(connection: Connection, revision_id: int, fingerprints: Mapping[int, int]) -> None:
    """Records, by id, that sent copies stand for today's values as well."""
    changes = [{"copy": copy, "fingerprint": fingerprint} for copy, fingerprint in fingerprints.items()]
    connection.execute(update(copies).where(_ONE).values(revision_id=revision_id), changes)


def forget_bodies(connection: Connection, ids: Collection[int]) -> None:
    """For a purge: parts copies from their packs and their references."""
    forget_references(connection, ids)
    connection.execute(update(copies).where(among(copies.c.id, ids)).values(pack_id=None))


def rewrite_problems(connection: Connection, problems: Mapping[int, Sequence[Mapping[str, object]]]) -> None:
    """For a purge: replaces the wording of problems, by id, and changes no state."""
    if changes := [{"copy": copy, "new_problems": found} for copy, found in problems.items()]:
        connection.execute(update(copies).where(_ONE).values(problems=_NEW_PROBLEMS), changes)


@cache
def _apply(event: CopyEvent) -> Update:
    """The statement for an event. It passes over any copy whose state does not allow it."""
    before, after = TRANSITIONS[event]
    return update(copies).where(in_state(*before)).values(state=after)


def _set_problems(connection: Connection, event: CopyEvent, problems: Mapping[int, Sequence[Problem]]) -> None:
    changes = [
        {"copy": copy, "new_problems": _as_json(found), "new_cause": found[0].code} for copy, found in problems.items()
    ]
    if changes:
        statement = _apply(event).where(_ONE).values(problems=_NEW_PROBLEMS, cause=bindparam("new_cause"))
        connection.execute(statement, changes)


def _as_json(problems: Sequence[Problem]) -> list[dict[str, Any]]:
    return [each.as_dict() for each in problems]
