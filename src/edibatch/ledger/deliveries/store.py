"""The dispatcher's reads and writes. Workers that record at the same moment share one transaction.

A queue is one partner's unfinished deliveries at one port, in order.
"""

from __future__ import annotations

import threading
from collections.abc import Callable, Iterator, Sequence
from concurrent.futures import Future
from contextlib import contextmanager, nullcontext
from datetime import datetime
from functools import cached_property
from typing import Any

from sqlalchemy import Connection, Row, Select, bindparam, exists, func, select

from edibatch.core.limits import MIB
from edibatch.ledger import Ledger
from edibatch.ledger.deliveries.repairs import settle_acknowledged
from edibatch.ledger.deliveries.states import AWAITING, QUEUED, Change, apply
from edibatch.ledger.received_tables import row_files, row_sets
from edibatch.ledger.tables import addresses, contents, deliveries, identity, interchanges, receipts, requests
from edibatch.transports import PortSettings
from edibatch.transports.protocol import Request


def _first_of_each_queue() -> Select[Any]:
    """Selects each queue's first delivery by one index search, so that a long backlog costs an idle pass nothing."""
    queued, previous = deliveries.alias("queued"), deliveries.alias("previous")
    first = select(queued.c.id).where(QUEUED).order_by(queued.c.partner_id, queued.c.port, queued.c.id).limit(1)
    heads = select(first.scalar_subquery().label("id")).cte("heads", recursive=True)
    next_port = first.where(queued.c.partner_id == previous.c.partner_id, queued.c.port > previous.c.port)
    next_partner = first.where(queued.c.partner_id > previous.c.partner_id)
    following = func.coalesce(*(search.correlate(previous).scalar_subquery() for search in (next_port, next_partner)))
    heads = heads.union_all(select(following).select_from(heads.join(previous, previous.c.id == heads.c.id)))
    return select(deliveries).where(deliveries.c.id.in_(select(heads.c.id)))


_HEADS = _first_of_each_queue().union_all(select(deliveries).where(AWAITING))
_QUEUE = (
    select(
        deliveries,
        func.coalesce(interchanges.c.bytes, row_files.c.bytes).label("bytes"),
        func.coalesce(interchanges.c.sealed_at, row_files.c.made_at).label("sealed_at"),
        addresses.c.standard,
        row_files.c.media_type,
        exists().where(row_sets.c.export_id == row_files.c.export_id, row_sets.c.again).label("has_resent_rows"),
    )
    .select_from(deliveries)
    .outerjoin(interchanges, interchanges.c.id == deliveries.c.interchange_id)
    .outerjoin(addresses, addresses.c.id == interchanges.c.address_id)
    .outerjoin(row_files, row_files.c.id == deliveries.c.row_file_id)
    .where(QUEUED, deliveries.c.port == bindparam("port"))
    .where(deliveries.c.partner_id.in_(bindparam("partner_ids", expanding=True)))
    .order_by(deliveries.c.partner_id, deliveries.c.id)
    .limit(bindparam("most"))
)
# Built once: with a thousand queues, building statements would cost more than running them.
_CONTENTS = (
    select(deliveries.c.id, func.coalesce(contents.c.content, row_files.c.content).label("content"))
    .select_from(deliveries)
    .outerjoin(contents, contents.c.id == deliveries.c.interchange_id)
    .outerjoin(row_files, row_files.c.id == deliveries.c.row_file_id)
    .where(deliveries.c.id.in_(bindparam("ids", expanding=True)))
)
_VERSIONS = select(deliveries.c.id, deliveries.c.version).where(deliveries.c.id.in_(bindparam("ids", expanding=True)))
_STAGED_BY = select(
    exists().where(QUEUED, deliveries.c.id >= bindparam("first_id"), deliveries.c.attempt == bindparam("attempt"))
)
_IDS_AT_ONCE = 10_000
_LARGE_BYTES = 32 * MIB
_LARGE_AT_ONCE = 2


def _can_follow(rows: Sequence[Row[Any]], row: Row[Any]) -> bool:
    """Whether this delivery may join the send group."""
    first = rows[0]
    if row.attempt != first.attempt or "in_doubt" in (row.state, first.state):
        return False
    if first.attempt:  # Each queue recovers by itself.
        return bool(row.partner_id == first.partner_id)
    # One that has been failing goes alone, so that each retry does not write hundreds of files in vain.
    return not first.failures and not (row.failures and row.partner_id != rows[-1].partner_id)


class DeliveryStore:
    """Shared by the dispatcher's threads."""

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
        """The first delivery of each queue that has any, and every delivery that awaits its receipt."""
        with self._ledger.read() as connection:
            return connection.execute(_HEADS).all()

    def next_send_group(
        self, port: str, partner_ids: Sequence[int], most: int, most_bytes: int
    ) -> tuple[list[Row[Any]], bool]:
        """The deliveries that can go together, queue after queue, and whether more wait in these queues."""
        with self._read() as connection:
            waiting = connection.execute(_QUEUE, {"port": port, "partner_ids": partner_ids, "most": most + 1}).all()
        rows, size = list(waiting[:1]), 0
        for row in waiting[1:most]:
            size += rows[-1].bytes
            if size >= most_bytes or not _can_follow(rows, row):
                break
            rows.append(row)
        return rows, len(waiting) > len(rows)

    @contextmanager
    def contents(self, rows: Sequence[Row[Any]]) -> Iterator[dict[int, bytes]]:
        """Their compressed bytes, by delivery. Large ones are in memory only a few at a time, across all queues."""
        with self._large if any(row.bytes > _LARGE_BYTES for row in rows) else nullcontext():
            with self._read() as connection:
                found = connection.execute(_CONTENTS, {"ids": [row.id for row in rows]})
                stored = {row.id: row.content for row in found}
            yield stored

    def request(self, delivery: Row[Any]) -> Request | None:
        """The request to replay: the delivery's latest, unless it is purged or the partner has refused it.

        A partner that has refused a Message-ID would call it a duplicate next time, which reads as arrival.
        """
        query = select(requests).where(requests.c.delivery_id == delivery.id).order_by(requests.c.id.desc()).limit(1)
        with self._read() as connection:
            row = connection.execute(query).first()
            if row is not None and delivery.state == "pending":
                answered = exists().where(
                    receipts.c.delivery_id == delivery.id, receipts.c.message_id == row.message_id
                )
                if connection.scalar(select(answered)):
                    return None
        if row is None or row.body is None:
            return None
        return Request(row.message_id, row.headers, row.body, row.digest, row.basis)

    def earlier_destinations(self, port: PortSettings) -> list[str]:
        """Those that have been given files, under any port's name, and to which this port leads."""
        used = select(deliveries.c.destination).where(deliveries.c.state != "pending").distinct()
        with self._read() as connection:
            return [each for each in connection.scalars(used) if each and port.leads_to(each)]

    def is_staged_by(self, attempt: str, first_id: int) -> bool:
        """Whether any delivery is staged by this attempt. `first_id` is the lowest that the attempt took up."""
        with self._read() as connection:
            return bool(connection.scalar(_STAGED_BY, {"attempt": attempt, "first_id": first_id}))

    def is_abandoned(self, attempt: str, first_id: int, version: int) -> bool:
        """Whether the attempt can no longer be recorded, since its delivery has changed, and has staged nothing."""
        with self._read() as connection:
            found = connection.execute(_VERSIONS, {"ids": [first_id]}).first()
        return found is not None and found.version > version and not self.is_staged_by(attempt, first_id)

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
                versions = {
                    row.id: row.version
                    for start in range(0, len(ids), _IDS_AT_ONCE)
                    for row in connection.execute(_VERSIONS, {"ids": ids[start : start + _IDS_AT_ONCE]})
                }
                current: list[Change] = []
                verdicts = []
                for changes, _ in waiting:
                    verdicts.append(all(versions.get(change.id) == change.version for change in changes))
                    if verdicts[-1]:
                        current += changes
                        versions.update((change.id, change.version + 1) for change in changes)
                apply(connection, current, self._clock())
                if any(change.values.get("state") == "in_doubt" for change in current):
                    settle_acknowledged(connection, self._clock())
        except BaseException as error:
            for _, outcome in waiting:
                outcome.set_exception(error)
        else:
            for (_, outcome), verdict in zip(waiting, verdicts, strict=True):
                outcome.set_result(verdict)

    @contextmanager
    def _read(self) -> Iterator[Connection]:
        """A read transaction, for one thread at a time, so that a hundred queues do not open a hundred connections."""
        with self._reading, self._ledger.read() as connection:
            yield connection
