"""Removes what documents said, and keeps that they were sent. It works in short transactions, beside any worker."""

from __future__ import annotations

from collections import Counter
from collections.abc import Callable, Collection, Mapping, Sequence
from dataclasses import dataclass
from datetime import date, datetime, timedelta
from zoneinfo import ZoneInfo

from sqlalchemy import ColumnElement, Connection, Table, bindparam, delete, exists, func, or_, select, update

from edibatch.core.problems import Problem, UsageError
from edibatch.core.progress import Progress
from edibatch.core.settings import parse_duration
from edibatch.ledger import Ledger
from edibatch.ledger.acknowledgments import overdue
from edibatch.ledger.copies import GIVEN_UP, forget_bodies, in_state, rewrite_problems, unresolved_rejections
from edibatch.ledger.deliveries.repairs import purge as purge_deliveries
from edibatch.ledger.deliveries.states import FINISHED
from edibatch.ledger.events import record_event
from edibatch.ledger.feeds import delete_unneeded_files
from edibatch.ledger.received.documents import UNRESOLVED, ReceivedState, in_received_state
from edibatch.ledger.received_tables import received_documents, received_files
from edibatch.ledger.sql import among
from edibatch.ledger.tables import acknowledgments, contents, copies, deliveries, groups, interchanges
from edibatch.ledger.upkeep import received
from edibatch.ledger.upkeep.compact import trim_packs

_INTERCHANGES_AT_ONCE = 100
_FILES_AT_ONCE = 20
_ROWS_AT_ONCE = 10_000
_FIELDS_WITHOUT_VALUES = ("code", "place", "source", "row", "position", "element")

_HAS_BYTES = exists().where(contents.c.id == interchanges.c.id)
_ON_ITS_WAY = exists().where(deliveries.c.interchange_id == interchanges.c.id, deliveries.c.state.not_in(FINISHED))
_TO_REPAIR = (
    select(groups.c.interchange_id).join(copies, copies.c.group_id == groups.c.id).where(unresolved_rejections())
)


@dataclass(frozen=True, slots=True)
class Purged:
    before: datetime
    interchanges: int
    documents: int
    acknowledgments: int
    kept: int
    """Interchanges that are old enough, but undelivered, rejected or overdue."""
    problems: tuple[Problem, ...]
    received_files: int = 0
    """With the bodies and rows of their documents, which count among the `documents`."""
    received_files_kept: int = 0
    """Old enough, but with a document that needs a person, or rows or an acknowledgment that have not left."""

    @property
    def exit_status(self) -> int:
        return 1 if self.problems else 0


def cutoff(older_than: str | timedelta | None, before: str | date | None, now: datetime, zone: ZoneInfo) -> datetime:
    """The time before which to purge. A date or time without a zone is in the workspace's."""
    remedy = "Write --older-than 90d, or --before 2027-01-31."
    if (older_than is None) == (before is None):
        raise UsageError(Problem("usage", "give either an age or a date", remedy))
    try:
        if before is None:
            age: timedelta = parse_duration(older_than)
            return (now - age).astimezone(zone)
        moment = datetime.fromisoformat(str(before))
        return moment.replace(tzinfo=moment.tzinfo or zone)
    except (ValueError, TypeError, OverflowError):
        raise UsageError(Problem("usage", f'"{older_than or before}" does not say when', remedy)) from None


class Purge:
    """One run of `purge`. If it is cut short, the next run finishes it."""

    def __init__(self, ledger: Ledger, before: datetime, progress: Progress) -> None:
        self._ledger, self._before, self._progress = ledger, before, progress
        self._counts: Counter[Table] = Counter()

    def run(
        self, deadlines: Mapping[int, timedelta], maps_with_ports: Collection[str], actor: str, now: datetime
    ) -> Purged:
        """`deadlines` is each partner's `acknowledge_within`, by id. `maps_with_ports` are inbound ones."""
        with self._ledger.write() as connection:
            record_event(connection, now, actor, "purge", f"bodies from before {self._before.isoformat()}")
        self._purge_interchanges(deadlines, now)
        self._purge_given_up()
        self._purge_acknowledgments()
        self._purge_received(maps_with_ports)
        trim_packs(self._ledger)
        with self._ledger.read() as connection:
            old = select(func.count()).select_from(interchanges).where(interchanges.c.sealed_at < self._before)
            kept = connection.scalar(old.where(_HAS_BYTES)) or 0
            files_kept = connection.scalar(select(func.count()).where(received.is_old(self._before))) or 0
        message = "another command is reading the ledger, so what was purged may still be in its files"
        problems = () if self._ledger.scrub() else (Problem("purge-unfinished", message, "Purge again afterwards."),)
        counts = self._counts
        documents = counts[copies] + counts[received_documents]
        return Purged(
            self._before,
            counts[interchanges],
            documents,
            counts[acknowledgments],
            kept,
            problems,
            counts[received_files],
            files_kept,
        )

    def _purge_interchanges(self, deadlines: Mapping[int, timedelta], now: datetime) -> None:
        with self._ledger.read() as connection:
            late = among(interchanges.c.id, [each.interchange_id for each in overdue(connection, deadlines, now)])
        done_with = (interchanges.c.sealed_at < self._before, ~late, ~_ON_ITS_WAY, interchanges.c.id.not_in(_TO_REPAIR))
        self._in_steps(self._clear_interchanges, interchanges, _INTERCHANGES_AT_ONCE, _HAS_BYTES, *done_with)

    def _purge_given_up(self) -> None:
        old = (in_state(*GIVEN_UP), copies.c.group_id.is_(None), copies.c.received_at < self._before)
        self._in_steps(self._clear_copies, copies, _ROWS_AT_ONCE, *old, copies.c.pack_id.is_not(None))
        with self._ledger.write() as connection:
            delete_unneeded_files(connection)

    def _purge_acknowledgments(self) -> None:
        answered = acknowledgments.c.interchange_id
        done_with = or_(answered.is_(None), ~exists().where(contents.c.id == answered) & answered.not_in(_TO_REPAIR))
        old = (acknowledgments.c.received_at < self._before, acknowledgments.c.body.is_not(None))
        self._in_steps(self._clear_acknowledgments, acknowledgments, _INTERCHANGES_AT_ONCE, *old, done_with)

    def _purge_received(self, maps_with_ports: Collection[str]) -> None:
        done_with = received.is_done_with(in_received_state(ReceivedState.SUSPENDED) | UNRESOLVED, maps_with_ports)
        self._in_steps(self._clear_received, received_files, _FILES_AT_ONCE, received.is_old(self._before), done_with)

    def _clear_received(self, connection: Connection, ids: Sequence[int]) -> None:
        documents = received.purge_files(connection, ids)
        _clear_problems(connection, received_documents, among(received_documents.c.id, documents))
        self._counts.update({received_files: len(ids), received_documents: len(documents)})
        self._progress("purging", len(documents))

    def _in_steps(
        self, clear: Callable[[Connection, Sequence[int]], None], table: Table, size: int, *wanted: ColumnElement[bool]
    ) -> None:
        """Clears the wanted rows, `size` to a transaction. Each is found in a snapshot, and tested again there."""
        query = select(table.c.id).where(*wanted)
        with self._ledger.read() as connection:
            found = sorted(connection.scalars(query))
        for start in range(0, len(found), size):
            with self._ledger.write() as connection:
                these = among(table.c.id, found[start : start + size])
                clear(connection, connection.scalars(query.where(these)).all())

    def _clear_interchanges(self, connection: Connection, ids: Sequence[int]) -> None:
        purge_deliveries(connection, ids)
        connection.execute(delete(contents).where(among(contents.c.id, ids)))
        self._clear_copies(connection, connection.scalars(select(copies.c.id).where(_sealed_in(connection, ids))).all())
        self._counts[interchanges] += len(ids)

    def _clear_acknowledgments(self, connection: Connection, ids: Sequence[int]) -> None:
        these, answered = among(acknowledgments.c.id, ids), acknowledgments.c.interchange_id
        connection.execute(update(acknowledgments).where(these).values(body=None))
        _clear_problems(connection, acknowledgments, these)
        # One that came after its interchange was purged has quoted values into the copies again.
        theirs = connection.scalars(select(answered).where(these, answered.is_not(None))).all()
        _clear_problems(connection, copies, _sealed_in(connection, theirs))
        self._counts[acknowledgments] += len(ids)

    def _clear_copies(self, connection: Connection, ids: Sequence[int]) -> None:
        these = among(copies.c.id, ids)
        _clear_problems(connection, copies, these)
        forget_bodies(connection, ids)
        self._counts[copies] += len(ids)
        self._progress("purging", len(ids))


def _sealed_in(connection: Connection, interchange_ids: Sequence[int]) -> ColumnElement[bool]:
    theirs = select(groups.c.id).where(among(groups.c.interchange_id, interchange_ids))
    return among(copies.c.group_id, connection.scalars(theirs).all())


def _clear_problems(connection: Connection, table: Table, these: ColumnElement[bool]) -> None:
    """A message may quote a value, so only the code and the place stay."""
    rows = connection.execute(select(table.c.id, table.c.problems).where(these, table.c.problems.is_not(None)))
    cleared = {row.id: list(map(_without_values, row.problems)) for row in rows}
    if table is copies:
        rewrite_problems(connection, cleared)
    elif cleared:
        changes = [{"row": id_, "problems": problems} for id_, problems in cleared.items()]
        connection.execute(update(table).where(table.c.id == bindparam("row")), changes)


def _without_values(problem: Mapping[str, object]) -> dict[str, object]:
    return {name: problem[name] for name in _FIELDS_WITHOUT_VALUES if name in problem} | {
        "message": "its details are purged"
    }
