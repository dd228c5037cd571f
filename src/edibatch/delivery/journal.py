"""The courier's reads and writes. Lanes that record at the same moment share one transaction."""

from __future__ import annotations

import threading
from collections.abc import Callable, Iterator, Sequence
from concurrent.futures import Future
from contextlib import contextmanager, nullcontext
from datetime import datetime
from functools import cached_property
from typing import Any, NamedTuple

from sqlalchemy import Connection, Row, Select, bindparam, exists, func, select

from edibatch.delivery.states import AWAITING, QUEUED, Change, apply
from edibatch.ledger import Ledger
from edibatch.ledger.tables import addresses, contents, deliveries, identity, interchanges, requests
from edibatch.ports.protocol import Request

ROUND_BYTES = 16 << 20
"""Interchanges are read from the ledger until they add up to this."""


class Lane(NamedTuple):
    """What goes in order: one partner's deliveries through one port."""

    partner_id: int
    port: str


def _first_of_each_lane() -> Select[Any]:
    """Hops through the index from lane to lane, so that a dead partner's backlog costs an idle pass nothing."""
    queued, previous = deliveries.alias("queued"), deliveries.alias("previous")
    first = select(queued.c.id).where(QUEUED).order_by(queued.c.partner_id, queued.c.port, queued.c.id).limit(1)
    heads = select(first.scalar_subquery().label("id")).cte("heads", recursive=True)
    next_port = first.where(queued.c.partner_id == previous.c.partner_id, queued.c.port > previous.c.port)
    next_partner = first.where(queued.c.partner_id > previous.c.partner_id)
    following = func.coalesce(*(hop.correlate(previous).scalar_subquery() for hop in (next_port, next_partner)))
    heads = heads.union_all(select(following).select_from(heads.join(previous, previous.c.id == heads.c.id)))
    return select(deliveries).where(deliveries.c.id.in_(select(heads.c.id)))


HEADS = _first_of_each_lane().union_all(select(deliveries).where(AWAITING))
_QUEUE = (
    select(deliveries, interchanges.c.bytes, interchanges.c.sealed_at, addresses.c.standard)
    .join(interchanges, interchanges.c.id == deliveries.c.interchange_id)
    .join(addresses, addresses.c.id == interchanges.c.address_id)
    .where(QUEUED, deliveries.c.partner_id == bindparam("partner_id"), deliveries.c.port == bindparam("port"))
    .order_by(deliveries.c.id)
    .limit(bindparam("most"))
)
# Built once: with a thousand lanes, building statements would cost more than running them.
_CONTENTS = select(contents).where(contents.c.id.in_(bindparam("ids", expanding=True)))
_TURNS = select(deliveries.c.id, deliveries.c.turn).where(deliveries.c.id.in_(bindparam("ids", expanding=True)))
_IDS_AT_ONCE = 10_000
_LARGE_AT_ONCE = 2


class Journal:
    def __init__(self, ledger: Ledger, clock: Callable[[], datetime]) -> None:
        self._ledger = ledger
        self._clock = clock
        self._reading = threading.Lock()
        self._writing = threading.Lock()
        self._large = threading.Semaphore(_LARGE_AT_ONCE)
        self._waiting: list[tuple[Sequence[Change], Future[bool]]] = []

    @cached_property
    def ledger_id(self) -> str:
        with self._read() as connection:
            return str(connection.scalar(select(identity.c.ledger)))

    def heads(self) -> Sequence[Row[Any]]:
        """The first delivery of each lane that has any, and every delivery that awaits its receipt."""
        with self._ledger.read() as connection:
            return connection.execute(HEADS).all()

    def next_round(self, lane: Lane, most: int) -> tuple[list[Row[Any]], bool]:
        """The deliveries that can go together, and whether more wait."""
        with self._read() as connection:
            queue = connection.execute(_QUEUE, {**lane._asdict(), "most": most + 1}).all()
        rows, size = list(queue[:1]), 0
        for row in queue[1:most]:
            size += rows[-1].bytes
            together = row.attempt == rows[0].attempt and "in_doubt" not in (row.state, rows[0].state)
            # One that has been failing goes alone, so that each retry does not write hundreds of files in vain.
            if not together or size >= ROUND_BYTES or (rows[0].failures and not row.attempt):
                break
            rows.append(row)
        return rows, len(queue) > len(rows)

    @contextmanager
    def contents(self, rows: Sequence[Row[Any]]) -> Iterator[dict[int, bytes]]:
        """Their compressed bytes, by interchange. Large ones are in memory only a few at a time, across all lanes."""
        with self._large if any(row.bytes > 2 * ROUND_BYTES for row in rows) else nullcontext():
            with self._read() as connection:
                found = connection.execute(_CONTENTS, {"ids": [row.interchange_id for row in rows]})
                stored = {row.id: row.content for row in found}
            yield stored

    def request(self, delivery_id: int) -> Request | None:
        """The latest that is still whole."""
        query = select(requests).where(requests.c.delivery_id == delivery_id).order_by(requests.c.id.desc()).limit(1)
        with self._read() as connection:
            row = connection.execute(query).first()
        if row is None or row.body is None:
            return None
        return Request(row.message_id, row.headers, row.body, row.digest, row.basis)

    def has_delivered_to(self, destination: str) -> bool:
        with self._read() as connection:
            used = exists().where(deliveries.c.destination == destination, deliveries.c.state != "pending")
            return bool(connection.scalar(select(used)))

    def look_up(self, attempt: str, partner_id: int, first_id: int) -> tuple[bool, int | None]:
        """Whether any delivery is staged by this attempt, and the turn of the first one that it took up."""
        staged = exists().where(QUEUED, deliveries.c.partner_id == partner_id, deliveries.c.attempt == attempt)
        with self._read() as connection:
            turn = connection.scalar(select(deliveries.c.turn).where(deliveries.c.id == first_id))
            return bool(connection.scalar(select(staged))), turn

    def record(self, changes: Sequence[Change]) -> bool:
        """Compare and set: all are on disk, or none is because someone else has changed one of these deliveries."""
        outcome: Future[bool] = Future()
        self._waiting.append((changes, outcome))
        with self._writing:
            if not outcome.done():
                self._commit([self._waiting.pop(0) for _ in range(len(self._waiting))])
        return outcome.result()

    def _commit(self, waiting: list[tuple[Sequence[Change], Future[bool]]]) -> None:
        try:
            with self._ledger.write() as connection:
                ids = [change.id for changes, _ in waiting for change in changes]
                turns = {
                    row.id: row.turn
                    for start in range(0, len(ids), _IDS_AT_ONCE)
                    for row in connection.execute(_TURNS, {"ids": ids[start : start + _IDS_AT_ONCE]})
                }
                current: list[Change] = []
                verdicts = []
                for changes, _ in waiting:
                    verdicts.append(all(turns.get(change.id) == change.turn for change in changes))
                    if verdicts[-1]:
                        current += changes
                        turns.update((change.id, change.turn + 1) for change in changes)
                apply(connection, current, self._clock())
        except BaseException as error:
            for _, outcome in waiting:
                outcome.set_exception(error)
        else:
            for (_, outcome), verdict in zip(waiting, verdicts, strict=True):
                outcome.set_result(verdict)

    @contextmanager
    def _read(self) -> Iterator[Connection]:
        """One at a time, so that a hundred lanes do not open a hundred connections."""
        with self._reading, self._ledger.read() as connection:
            yield connection
