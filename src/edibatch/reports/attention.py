"""What needs a person. It decides the exit status, heads `status`, and feeds the alarm webhook."""

from __future__ import annotations

from collections.abc import Mapping
from datetime import datetime, timedelta

from sqlalchemy import ColumnElement, Connection, func, select

from edibatch.config import Configuration
from edibatch.core.columns import group_indexes
from edibatch.core.json_output import counted
from edibatch.core.problems import Problem
from edibatch.ledger.copies import State, in_state, unresolved_rejections
from edibatch.ledger.incidents import open_incidents
from edibatch.ledger.tables import copies, interchanges
from edibatch.outbound import acknowledgments, delivery
from edibatch.reports.deferred import long_deferred, overdue_predecessors
from edibatch.reports.deliveries import undelivered
from edibatch.reports.documents import INBOUND, Selection
from edibatch.reports.listing import find, sides
from edibatch.reports.received.status import inbound_attention, rows_without_port

_NEED_A_PERSON = (Selection(state="suspended"), Selection(unresolved=True))
_CLOCK_SLACK = timedelta(minutes=5)


def deadlines(configuration: Configuration, partner_ids: Mapping[str, int]) -> dict[int, timedelta]:
    """By partner id, how long each partner that has an `acknowledge_within` may take."""
    partners = configuration.settings.partners
    return {id_: within for name, id_ in partner_ids.items() if (within := partners[name].acknowledge_within)}


def attention(
    connection: Connection, configuration: Configuration, partner_ids: Mapping[str, int], now: datetime
) -> list[Problem]:
    """Everything that needs a person, apart from incidents."""
    found = []
    if count := count_copies(connection, in_state(State.SUSPENDED)):
        remedy = "`edibatch documents --state suspended` says why. Correct the cause and run again."
        found.append(
            Problem("documents-suspended", f"{counted(count, 'document is', 'documents are')} suspended", remedy)
        )
    if count := count_copies(connection, unresolved_rejections()):
        remedy = "`edibatch documents --state rejected` says why. Then `resend --rebuild`, or `discard`."
        found.append(
            Problem("documents-rejected", f"{counted(count, 'document was', 'documents were')} rejected", remedy)
        )
    found += inbound_attention(connection, configuration)
    found += overdue_predecessors(connection, configuration, now)
    found += [each.problem for each in undelivered(connection) if each.problem]
    found += _overdue_acknowledgments(connection, configuration, partner_ids, now)
    if sealed := _sealed_in_the_future(connection, now):
        message = f"the clock is behind the last interchange, which was sealed at {sealed:%Y-%m-%d %H:%M %Z}"
        remedy = "Check the clock. Documents still go, and no slot of a schedule fires twice."
        found.append(Problem("clock-behind", message, remedy))
    return found


def _sealed_in_the_future(connection: Connection, now: datetime) -> datetime | None:
    sealed = connection.scalar(select(interchanges.c.sealed_at).order_by(interchanges.c.id.desc()).limit(1))
    return sealed if sealed and sealed > now + _CLOCK_SLACK else None


def count_copies(connection: Connection, condition: ColumnElement[bool]) -> int:
    return connection.scalar(select(func.count()).select_from(copies).where(condition)) or 0


def _overdue_acknowledgments(
    connection: Connection, configuration: Configuration, partner_ids: Mapping[str, int], now: datetime
) -> list[Problem]:
    found = []
    late = acknowledgments.overdue(connection, deadlines(configuration, partner_ids), now)
    names = {id_: name for name, id_ in partner_ids.items()}
    for partner_id, indexes in group_indexes([each.partner_id for each in late]).items():
        first = late[indexes[0]]
        others = f" and {len(indexes) - 1:,} more" if len(indexes) > 1 else ""
        due = first.due_at.astimezone(configuration.zone())
        message = (
            f"partner {names[partner_id]} has not acknowledged interchange {first.control_number}{others}, "
            f"due {due:%Y-%m-%d %H:%M}"
        )
        found.append(
            Problem("acknowledgment-overdue", message, "Ask the partner whether it came. `resend` sends it again.")
        )
    return found


def documents_marker(connection: Connection) -> object:
    """A cheap value that changes whenever the suspended or rejected documents, or their causes, do."""
    figures = []
    for selection in _NEED_A_PERSON:
        for table, conditions in sides(connection, selection):
            query = select(table.c.cause, func.count(), func.sum(table.c.id)).where(*conditions).group_by(table.c.cause)
            figures.append(set(connection.execute(query)))
    return figures


def document_alarms(connection: Connection) -> list[delivery.Alarm]:
    """An alarm for each document that is suspended or rejected."""
    found = []
    for selection in _NEED_A_PERSON:
        for each in find(connection, selection):
            codes = sorted({problem.code for problem in each.problems})
            details = {"key": each.key, "type": each.type, "map": each.map, "partner": each.partner, "codes": codes}
            details |= {"direction": each.direction} if each.direction == INBOUND else {}
            summary = f"{each.type or 'document'} {each.key} is {each.state}"
            found.append(delivery.Alarm(each.state, f"{each.id} {each.key} {' '.join(codes)}", summary, details))
    return found


def alarms(
    connection: Connection, configuration: Configuration, partner_ids: Mapping[str, int], now: datetime
) -> list[delivery.Alarm]:
    """An alarm for all else that is wrong now. Each has a key, so it is sent once. None holds a value."""
    found = []
    for incident in (each for each in open_incidents(connection) if each.kind != "webhook"):
        first = incident.problems[0]
        details = {"name": incident.name, "code": first.code, "place": first.place or first.source}
        summary = f"{incident.subject} needs attention: {first.code}"
        found.append(delivery.Alarm(incident.kind, str(incident.id), summary, details))
    if sealed := _sealed_in_the_future(connection, now):
        found.append(delivery.Alarm("clock", sealed.isoformat(), "the clock has gone back", {"code": "clock-behind"}))
    for waiting in undelivered(connection):
        if waiting.problem:
            details = {
                "partner": waiting.partner,
                "port": waiting.port,
                "name": waiting.name,
                "code": waiting.problem.code,
            }
            summary = f"the delivery of {waiting.name} through port {waiting.port} is {waiting.state.replace('_', ' ')}"
            found.append(delivery.Alarm("delivery", f"{waiting.delivery_id} {waiting.state}", summary, details))
    for scope, problem in rows_without_port(connection, configuration, test=False):
        details = {"map": scope.map, "code": problem.code}
        found.append(delivery.Alarm("rows", f"{scope.partner_id} {scope.map}", problem.message, details))
    for each in long_deferred(connection, configuration, now):
        details = {"map": each.map, "key": each.key, "code": "waiting-too-long"}
        summary = f"{each.map} {each.key} has waited more than a day for {each.waits_for}"
        found.append(delivery.Alarm("deferred", f"{each.batch_id} {each.map} {each.key}", summary, details))
    names = {id_: name for name, id_ in partner_ids.items()}
    for late in acknowledgments.overdue(connection, deadlines(configuration, partner_ids), now):
        details = {"partner": names[late.partner_id], "control_number": late.control_number}
        summary = f"partner {names[late.partner_id]} has not acknowledged interchange {late.control_number}"
        found.append(delivery.Alarm("overdue", str(late.interchange_id), summary, details))
    return found
