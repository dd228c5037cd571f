"""Tells a webhook of what needs a person, once each."""

from __future__ import annotations

import json
from collections.abc import Iterable, Sequence
from contextlib import closing
from datetime import datetime, timedelta
from pathlib import Path
from typing import Any

from edibatch.core.problems import Problem
from edibatch.ledger import Ledger
from edibatch.ledger.alarms import Alarm, record, record_attempt, unknown, unreported
from edibatch.ledger.deliveries.states import backoff, is_due, stored_problem
from edibatch.ledger.sql import AnyRow
from edibatch.transports import AlarmSettings
from edibatch.transports.address import parse_address
from edibatch.transports.http import HTTP_EXTRA
from edibatch.transports.protocol import Failure, Refused

_PER_POST = 500
_LINES_OF_TEXT = 10
_RETRY = (timedelta(seconds=5), timedelta(minutes=10))


def send_alarms(
    ledger: Ledger, settings: AlarmSettings, alarms: Iterable[Alarm], now: datetime, root: Path = Path()
) -> list[Problem]:
    """Records those that are new, and posts all that are unreported. `root` is for the settings' certificate files."""
    with ledger.read() as connection:
        new = unknown(connection, alarms)
        if not (new or unreported(connection, 1)):
            return []
    if new:
        with ledger.write() as connection:
            record(connection, new, now)
    with ledger.lock("alarms", wait=False) as had:
        while had:
            with ledger.read() as connection:
                rows = unreported(connection, _PER_POST)
            if not rows:
                break
            problem = _report(ledger, settings, rows, now, root) if is_due(rows[0], now) else stored_problem(rows[0])
            if problem:
                return [problem]
    return []


def _report(
    ledger: Ledger, settings: AlarmSettings, rows: Sequence[AnyRow], now: datetime, root: Path
) -> Problem | None:
    problem = None
    values: dict[str, Any] = {"reported_at": now, "problem": None}
    try:
        _post(settings, rows, root)
    except Failure as failure:
        remedy = "They are kept, and will be posted again. Check `alarms` in edibatch.yaml."
        problem = Problem("webhook-failing", f"alarms are not getting through: {failure.problem.message}", remedy)
        failures = rows[0].failures + 1
        values = {
            "failures": failures,
            "problem": problem.as_dict(),
            "next_attempt_at": now + backoff(failures, *_RETRY),
        }
    with ledger.write() as connection:
        record_attempt(connection, [row.id for row in rows], now, **values)
    return problem


def _post(settings: AlarmSettings, rows: Sequence[AnyRow], root: Path) -> None:
    if missing := HTTP_EXTRA.missing():
        raise Refused(missing[0])
    from edibatch.transports.http.client import HttpClient

    lines = [row.summary for row in rows[:_LINES_OF_TEXT]]
    if len(rows) > _LINES_OF_TEXT:
        lines.append(f"and {len(rows) - _LINES_OF_TEXT} more")
    # Chat services show `text`, and would take these three characters in a document's key for markup.
    text = "\n".join(lines).replace("&", "&amp;").replace("<", "&lt;").replace(">", "&gt;")
    listed = [
        {"kind": r.kind, "key": r.key, "summary": r.summary, "details": r.details, "raised_at": r.raised_at.isoformat()}
        for r in rows
    ]
    address = parse_address(settings.webhook)
    # The path of a chat service's webhook is its secret, so messages name only the host.
    with closing(HttpClient(address, settings, settings.timeout, root, label=address.host)) as client:
        client.post({"Content-Type": "application/json"}, json.dumps({"text": text, "alarms": listed}).encode())
