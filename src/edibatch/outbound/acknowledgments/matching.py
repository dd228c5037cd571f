"""Finds the interchange that an acknowledgment answers, and what it means for each copy in it."""

from __future__ import annotations

import io
from collections.abc import Sequence
from dataclasses import dataclass
from typing import Any

from sqlalchemy import ColumnElement, Connection, Row, select

from edibatch import edi
from edibatch.edi import Acknowledgment, EnvelopeAddress, GroupResponse, plain_number, quoted
from edibatch.ledger.contents import interchange_bytes
from edibatch.ledger.groups import document_numbers
from edibatch.ledger.tables import addresses, groups, interchanges, kinds
from edibatch.outbound.acknowledgments.verdicts import Verdict, judge

# Numbers may have wrapped. What has not been delivered is the least likely to have been answered.
_LATEST_FIRST = (interchanges.c.delivered_at.is_(None), interchanges.c.sequence.desc())


class NoMatchError(Exception):
    """The message is the end of a sentence that begins with the acknowledgment's type."""


@dataclass(frozen=True, slots=True)
class Match:
    interchange_id: int
    control_number: str
    verdicts: dict[int, Verdict]
    """By copy id."""
    undecided: set[int]
    """The copies that it should have decided, and leaves in doubt."""
    unknown: list[str]
    """The groups and documents that it names and the interchange did not hold."""


def match(connection: Connection, acknowledgment: Acknowledgment) -> Match:
    address_id = _address_id(connection, acknowledgment.address)
    first = acknowledgment.reports[0]
    if acknowledgment.interchange is None:
        interchange = _holding_group(connection, address_id, first)
        what = f"{quoted(first.functional_id)} group {quoted(first.group or '')}"
    else:
        numbered = _numbered(interchanges.c.control_number, acknowledgment.interchange)
        query = select(interchanges).where(interchanges.c.address_id == address_id, numbered)
        interchange = connection.execute(query.order_by(*_LATEST_FIRST).limit(1)).first()
        what = f"interchange {quoted(acknowledgment.interchange)}"
    if interchange is None:
        raise NoMatchError(f"answers {what}, which is not in the {_traffic(acknowledgment.address)}")
    return _apply(connection, interchange, acknowledgment.reports)


def _address_id(connection: Connection, address: EnvelopeAddress) -> int:
    """Partners are careless with qualifiers and the test flag, so the ids will do where they single out one address."""
    has_traffic = select(interchanges.c.id).where(interchanges.c.address_id == addresses.c.id).exists()
    query = select(addresses).where(addresses.c.standard == address.standard, has_traffic)
    exact = query.where(addresses.c.sender == address.sender, addresses.c.receiver == address.receiver)
    rows = connection.execute(exact.where(addresses.c.test == address.test)).all()
    if not rows:
        rows = [row for row in connection.execute(query) if _ids(row) == _ids(address)]
        rows = [row for row in rows if row.test == address.test] or rows
    if len(rows) != 1:
        raise NoMatchError(f"answers {_traffic(address)}, and there has been none")
    return int(rows[0].id)


def _ids(address: EnvelopeAddress | Row[Any]) -> tuple[str, str]:
    return address.sender.partition(":")[2], address.receiver.partition(":")[2]


def _traffic(address: EnvelopeAddress) -> str:
    usage = "test" if address.test else "production"
    return f"{usage} traffic from {quoted(address.sender)} to {quoted(address.receiver)}"


def _numbered(column: ColumnElement[str], number: str) -> ColumnElement[bool]:
    return column.in_({number, plain_number(number)})


def _holding_group(connection: Connection, address_id: int, report: GroupResponse) -> Row[Any] | None:
    query = (
        select(interchanges, kinds.c.type)
        .select_from(groups)
        .join(interchanges, interchanges.c.id == groups.c.interchange_id)
        .join(kinds, kinds.c.id == groups.c.kind_id)
        # The sum keeps the planner from starting with all of the address's interchanges.
        .where(interchanges.c.address_id + 0 == address_id, _numbered(groups.c.control_number, report.group or ""))
        .order_by(*_LATEST_FIRST)
    )
    for row in connection.execute(query).all():
        if report.functional_id == edi.FUNCTIONAL_IDS.get(row.type) or _was_sent_as(connection, row.id, report):
            return row
    return None


def _was_sent_as(connection: Connection, interchange_id: int, report: GroupResponse) -> bool:
    """A map, a file or the partner can set an unusual GS01, and only the bytes that went still have it."""
    content = interchange_bytes(connection, interchange_id)
    wanted = (report.functional_id, plain_number(report.group or ""))
    return content is not None and any(
        wanted in zip(chunk.properties["gs01"].values, chunk.properties["gs06"].values, strict=True)
        for chunk in edi.read(io.BytesIO(content), "the ledger")
    )


def _apply(connection: Connection, interchange: Row[Any], reports: Sequence[GroupResponse]) -> Match:
    rows = connection.execute(
        select(groups).where(groups.c.interchange_id == interchange.id).order_by(groups.c.id)
    ).all()
    found = Match(interchange.id, interchange.control_number, {}, set(), [])
    numbers = {plain_number(row.control_number or "") for row in rows}
    named = {plain_number(report.group): report for report in reports if report.group is not None}
    found.unknown.extend(f"group {quoted(number)}" for number in named if number not in numbers)
    whole = next((report for report in reports if report.group is None), None)
    rest: dict[int, str] = {}
    for row in rows:
        report = named.get(plain_number(row.control_number or ""))
        if report and not (whole and whole.outcome == "rejected"):
            _add(found, report, document_numbers(connection, row))
        elif whole:
            rest |= document_numbers(connection, row)
    if whole and found.unknown and whole.outcome != "rejected":
        found.undecided.update(rest)
    elif whole:
        _add(found, whole, rest)
    return found


def _add(found: Match, report: GroupResponse, sent: dict[int, str]) -> None:
    elsewhere = report.group is None and not all(verdict.accepted for verdict in found.verdicts.values())
    judged = judge(report, sent, rejections_elsewhere=elsewhere)
    found.verdicts.update(judged.by_copy)
    found.unknown.extend(f"document {quoted(number)}" for number in sorted(judged.unknown))
    if report.outcome != "received":
        found.undecided.update(sent.keys() - judged.by_copy.keys())
