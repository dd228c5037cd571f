"""For each batch: what waits, what it waits for, and when it goes next."""

from __future__ import annotations

from collections import Counter, defaultdict
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass, replace
from datetime import datetime

from sqlalchemy import Connection, exists, func, select

from edibatch.config import Configuration
from edibatch.core.documents import DocumentType
from edibatch.core.problems import Problem
from edibatch.edi import Writer
from edibatch.ledger import active_config
from edibatch.ledger.copies import State, in_state
from edibatch.ledger.incidents import ROWS, Incident, dismissed_incidents, open_incidents
from edibatch.ledger.packs import read_kinds
from edibatch.ledger.sql import AnyRow, among
from edibatch.ledger.tables import copies, queues
from edibatch.outbound.release import rules
from edibatch.outbound.release.counters import Counters, still_unanswered, used_up
from edibatch.outbound.release.timing import Condition, Timing
from edibatch.reports.acknowledgments import Unmatched, unmatched
from edibatch.reports.attention import attention
from edibatch.reports.deferred import Deferred, deferred
from edibatch.reports.deliveries import Undelivered, undelivered
from edibatch.reports.received.status import InboundStatus, inbound_maps, inbound_warnings


@dataclass(frozen=True, slots=True)
class Gauge:
    """How full a batch is against one release rule. With several partitions, the fullest."""

    rule: str
    value: int
    limit: int


@dataclass(frozen=True, slots=True)
class BatchStatus:
    name: str
    partner: str
    state: Condition
    waiting: int
    oldest: datetime | None
    gauges: tuple[Gauge, ...]
    waits_for: tuple[str, ...]
    """Whichever comes first."""
    next_release: datetime | None
    """By the clock. A size rule or a trigger may come sooner."""
    partitions: int
    """Those in which documents wait. The size and age rules apply to each by itself."""
    starts_at: datetime | None
    """The start of its active range."""
    deferred: tuple[str, ...] = ()
    """What some of its documents wait for before they join it. It is in `waits_for` too."""


@dataclass(frozen=True, slots=True)
class Status:
    batches: tuple[BatchStatus, ...]
    deliveries: tuple[Undelivered, ...]
    attention: tuple[Problem, ...]
    warnings: tuple[Problem, ...]
    incidents: tuple[Incident, ...]
    """Their problems are in `attention` too."""
    unmatched: tuple[Unmatched, ...] = ()
    """Their problems are in `warnings` too."""
    inbound: tuple[InboundStatus, ...] = ()

    @property
    def exit_status(self) -> int:
        return 1 if self.attention else 0


_MEASURED_WHILE_HELD = 50_000
_WAITING_IN_QUEUE = (in_state(State.WAITING), copies.c.queue_id == queues.c.id)
# From the index alone, which stays quick with a million waiting.
_QUEUES = select(
    queues.c.id,
    queues.c.batch_id,
    select(func.count()).select_from(copies).where(*_WAITING_IN_QUEUE).scalar_subquery().label("documents"),
    select(copies.c.received_at)
    .where(*_WAITING_IN_QUEUE)
    .order_by(copies.c.id)
    .limit(1)
    .scalar_subquery()
    .label("oldest"),
).where(exists().where(*_WAITING_IN_QUEUE))
_SIZES = (
    select(
        copies.c.queue_id,
        copies.c.kind_id,
        func.count().label("documents"),
        func.sum(copies.c.characters).label("characters"),
        func.sum(copies.c.bytes).label("bytes"),
    )
    .where(in_state(State.WAITING))
    .group_by(copies.c.queue_id, copies.c.kind_id)
)


def status(connection: Connection, configuration: Configuration, now: datetime) -> Status:
    """Reports on the batches, deliveries and inbound maps. An edit to the filters shows only after the next pass."""
    partner_rows, batch_rows = active_config.match(connection, configuration)
    waiting = defaultdict(list)
    for part in connection.execute(_QUEUES):
        waiting[part.batch_id].append(part)
    outside = defaultdict(list)
    for each in deferred(connection, configuration, now):
        outside[each.batch_id].append(each)
    kinds = read_kinds(connection)
    problems = attention(connection, configuration, {name: row.id for name, row in partner_rows.items()}, now)
    found = []
    for name, settings in configuration.settings.batches.items():
        row, writer = batch_rows.get(name), configuration.writers[settings.partner]
        parts = waiting[row.id] if row else []
        numbers, held = rules.Numbers.first(writer), None
        if parts:
            address_id = partner_rows[settings.partner].address_id
            numbers = Counters(connection).next(address_id, writer)
            held = used_up(configuration, settings.partner, rules.plan({"": 1}, writer, numbers)[1])
            held = held or still_unanswered(
                connection, configuration, settings.partner, address_id, numbers.interchange, [numbers.group]
            )
            problems += [held] if held and held not in problems else []
        timing, limits = Timing(settings, configuration.zone(name)), settings.release.limits
        longest = max((part.documents for part in parts), default=0)
        is_held = row is not None and timing.condition(now, row.stopped, row.releases) != "active"
        gauges: tuple[Gauge, ...]
        if limits.keys() <= {"documents"} or (is_held and longest > _MEASURED_WHILE_HELD):
            gauges = (Gauge("documents", longest, limits["documents"]),) if "documents" in limits else ()
        else:
            sizes = _SIZES.where(among(copies.c.queue_id, [part.id for part in parts]))
            gauges = _gauges(connection.execute(sizes).all() if parts else (), kinds, limits, writer, numbers)
        found.append(
            _with_deferred(_batch(name, timing, row, parts, gauges, held, now), outside[row.id] if row else ())
        )
    known, unmatched_acknowledgments = incidents_only(connection), unmatched(connection)
    return replace(
        known,
        batches=tuple(found),
        attention=(*known.attention, *problems),
        warnings=tuple(_warnings(connection, configuration, unmatched_acknowledgments, now)),
        unmatched=tuple(unmatched_acknowledgments),
        inbound=tuple(inbound_maps(connection, configuration)),
    )


def incidents_only(connection: Connection) -> Status:
    """The status that can be given without a configuration: incidents and deliveries."""
    incidents = open_incidents(connection)
    problems = tuple(problem for each in incidents for problem in each.described())
    return Status((), tuple(undelivered(connection)), problems, (), tuple(incidents))


def _warnings(
    connection: Connection, configuration: Configuration, acknowledgments: Sequence[Unmatched], now: datetime
) -> Iterator[Problem]:
    """What is worth knowing, but leaves the exit status alone."""
    transports = [*configuration.settings.ports.values(), *configuration.settings.inboxes.values()]
    yield from dict.fromkeys(each for transport in transports for each in transport.warnings(configuration.root, now))
    yield from (each.problem for each in acknowledgments)
    yield from inbound_warnings(connection, configuration)
    yield from (problem for each in dismissed_incidents(connection, ROWS) for problem in each.problems)


def _with_deferred(batch: BatchStatus, outside: Sequence[Deferred]) -> BatchStatus:
    """Counts in the documents that wait for something else before they join the batch, and says for what."""
    if not outside:
        return batch
    reasons = [
        each.waits_for + (f" ({each.documents - 1:,} more likewise)" if each.documents > 1 else "") for each in outside
    ]
    return replace(
        batch,
        waiting=batch.waiting + sum(each.documents for each in outside),
        oldest=min(filter(None, [batch.oldest, *(each.since for each in outside)])),
        deferred=tuple(reasons),
        waits_for=(*reasons, *(batch.waits_for if batch.waiting else ())),
    )


def _gauges(
    parts: Sequence[AnyRow],
    kinds: Mapping[int, DocumentType],
    limits: rules.Limits,
    writer: Writer,
    numbers: rules.Numbers,
) -> tuple[Gauge, ...]:
    fullest = dict.fromkeys(limits, 0)
    by_queue = defaultdict(list)
    for part in parts:
        by_queue[part.queue_id].append(part)
    for same in by_queue.values():
        keys = {part.kind_id: writer.group_key(kinds[part.kind_id]) for part in same}
        counts: Counter[str] = Counter()
        for part in same:
            counts[keys[part.kind_id]] += part.documents
        characters, size = (int(sum(getattr(part, name) for part in same)) for name in ("characters", "bytes"))
        group_kinds = {key: kinds[kind_id] for kind_id, key in keys.items()}
        measured = rules.measure_totals(counts, group_kinds, characters, size, writer, numbers)
        fullest = {rule: max(value, measured[rule]) for rule, value in fullest.items()}
    return tuple(Gauge(rule, fullest[rule], limit) for rule, limit in limits.items())


def _batch(
    name: str,
    timing: Timing,
    row: AnyRow | None,
    parts: Sequence[AnyRow],
    gauges: tuple[Gauge, ...],
    held: Problem | None,
    now: datetime,
) -> BatchStatus:
    state = timing.condition(now, bool(row and row.stopped), row.releases if row else 0)
    oldest = min((part.oldest for part in parts), default=None)
    age = timing.settings.release.age
    times = {
        "its schedule": timing.next_slot(row.scheduled_to if row else now),
        "the oldest to be old enough": oldest + age if oldest and age is not None else None,
        "the end of its range": timing.until,
        "the next pass": now if (row and row.due_through) or any(each.value >= each.limit for each in gauges) else None,
    }
    reasons = [f"{each.limit:,} {each.rule.replace('_', ' ')} (has {each.value:,})" for each in gauges]
    reasons += [reason for reason, moment in times.items() if moment]
    next_release = min(filter(None, times.values()), default=None)
    if state == "not started":
        reasons = ["the start of its range"]
        next_release = next_release and timing.start and max(next_release, timing.start)
    elif state == "stopped":
        reasons, next_release = ["`edibatch start`"], None
    elif state != "active" or held:
        reasons, next_release = ["control numbers" if held else "a new `active` range"], None
    documents = sum(part.documents for part in parts)
    waits_for = tuple(reasons or ["a trigger" if age is None else "a document"])
    local = next_release and next_release.astimezone(timing.zone)
    return BatchStatus(
        name, timing.settings.partner, state, documents, oldest, gauges, waits_for, local, len(parts), timing.start
    )
