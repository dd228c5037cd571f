"""Tells a webhook of what needs a person, once each."""

from __future__ import annotations

import json
from collections.abc import Iterable, Mapping, Sequence
from contextlib import closing
from dataclasses import dataclass, field
from datetime import datetime, timedelta
from pathlib import Path
from typing import Any

from sqlalchemy import Connection, Row, insert, select, update

from edibatch.core.problems import Problem
from edibatch.ledger import Ledger, tables
from edibatch.ledger.deliveries.states import backoff, is_due, stored_problem
from edibatch.ledger.sql import among
from edibatch.transports import AlarmSettings
from edibatch.transports.address import parse_address
from edibatch.transports.http import HTTP_EXTRA
from edibatch.transports.protocol import Failure, Refused

_PER_POST = 500
_LINES_OF_TEXT = 10
_RETRY = (timedelta(seconds=5), timedelta(minutes=10))

_table = tables.alarms
_UNREPORTED = select(_table).where(_table.c.reported_at.is_(None)).order_by(_table.c.id).limit(_PER_POST)


@dataclass(frozen=True, slots=True)
class Alarm:
    """It leaves the building, so it must hold no values from a document."""

    kind: str
    key: str
    summary: str
    details: Mapping[str, Any] = field(default_factory=dict)


def send_alarms(
    ledger: Ledger, settings: AlarmSettings, alarms: Iterable[Alarm], now: datetime, root: Path = Path()
) -> list[Problem]:
    """Records those that are new, and posts all that are unreported. `root` is for the settings' certificate files."""
    raised = {(alarm.kind, alarm.key): alarm for alarm in alarms}
    with ledger.read() as connection:
        any_new = bool(_new(connection, raised))
        if not any_new and connection.execute(_UNREPORTED.limit(1)).first() is None:
            return []
    if any_new:
        _store(ledger, raised, now)
    with ledger.lock("alarms", wait=False) as had:
        while had:
            with ledger.read() as connection:
                rows = connection.execute(_UNREPORTED).all()
            if not rows:
                break
            problem = _report(ledger, settings, rows, now, root) if is_due(rows[0], now) else stored_problem(rows[0])
            if problem:
                return [problem]
    return []


def _new(connection: Connection, raised: Mapping[tuple[str, str], Alarm]) -> list[Alarm]:
    known: set[tuple[str, str]] = set()
    for kind in {kind for kind, _ in raised}:
        keys = among(connection, _table.c.key, [key for of_kind, key in raised if of_kind == kind])
        known.update((kind, key) for key in connection.scalars(select(_table.c.key).where(_table.c.kind == kind, keys)))
    return [alarm for identity, alarm in raised.items() if identity not in known]


def _store(ledger: Ledger, raised: Mapping[tuple[str, str], Alarm], now: datetime) -> None:
    with ledger.write() as connection:
        rows = [
            {"kind": alarm.kind, "key": alarm.key, "summary": alarm.summary, "details": _plain(alarm), "raised_at": now}
            for alarm in _new(connection, raised)
        ]
        if rows:
            connection.execute(insert(_table), rows)


def _plain(alarm: Alarm) -> Any:
    return json.loads(json.dumps(dict(alarm.details), default=str))


def _report(
    ledger: Ledger, settings: AlarmSettings, rows: Sequence[Row[Any]], now: datetime, root: Path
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
        these = among(connection, _table.c.id, [row.id for row in rows])
        connection.execute(update(_table).where(these).values(attempted_at=now, **values))
    return problem


def _post(settings: AlarmSettings, rows: Sequence[Row[Any]], root: Path) -> None:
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
