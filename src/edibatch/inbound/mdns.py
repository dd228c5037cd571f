"""Posts the asynchronous MDNs that wait in the ledger. Each is tried until it is taken, so a crash loses none."""

from __future__ import annotations

from collections.abc import Callable
from contextlib import closing
from datetime import datetime, timedelta
from pathlib import Path

from edibatch.core.problems import Problem
from edibatch.ledger import Ledger, as2_messages, incidents
from edibatch.ledger.deliveries.states import backoff, is_due
from edibatch.ledger.sql import AnyRow
from edibatch.transports.address import parse_address
from edibatch.transports.as2 import As2InboxSettings
from edibatch.transports.protocol import Failure

_RETRY = (timedelta(seconds=5), timedelta(minutes=10))
_GIVEN_UP_AFTER = 1000
"""Failures, which take a week at the longest wait."""


def post_mdns(
    ledger: Ledger, inbox: As2InboxSettings, root: Path, clock: Callable[[], datetime], *, ignore_backoff: bool = False
) -> None:
    """Posts those of the inbox's partner that are due, unless another worker is at it."""
    partner = inbox.as2.receiver
    tried: set[int] = set()

    def due() -> list[AnyRow]:
        with ledger.read() as connection:
            queued = as2_messages.queued_mdns(connection, partner)
        return [row for row in queued if row.id not in tried and (ignore_backoff or is_due(row, clock()))]

    # It looks again after letting go of the lock, for those whose own worker found it taken.
    while due():
        with ledger.lock(f"mdns {partner}", wait=False) as had:
            if not had:
                return
            failing: dict[str, Problem] = {}
            for row in due():
                tried.add(row.id)
                problem = failing.get(row.mdn_url) or _post(row, inbox, root)
                if problem:
                    failing[row.mdn_url] = problem
                _record(ledger, row, problem, clock())


def _post(row: AnyRow, inbox: As2InboxSettings, root: Path) -> Problem | None:
    from edibatch.transports.http.client import HttpClient

    address = parse_address(row.mdn_url)
    try:
        with closing(HttpClient(address, inbox, inbox.timeout, root, address.label, reuse=False)) as client:
            client.post(row.mdn_headers, row.mdn_body)
    except Failure as failure:
        message = f"an asynchronous MDN cannot be posted: {failure.problem.message}"
        return Problem("mdn-failing", message, "The message is stored, and its MDN will be tried again for a week.")
    return None


def _record(ledger: Ledger, row: AnyRow, problem: Problem | None, now: datetime) -> None:
    with ledger.write() as connection:
        if problem and row.failures < _GIVEN_UP_AFTER:
            as2_messages.postpone_mdn(connection, row, now, now + backoff(row.failures + 1, *_RETRY))
        else:
            as2_messages.finish_mdn(connection, row.id)
        if problem:
            incidents.record(connection, "MDNs to", row.sender, [problem], now)
        elif not any(each.failures for each in as2_messages.queued_mdns(connection, row.sender)):
            incidents.clear(connection, "MDNs to", [row.sender])
