"""Finds the interchange that an acknowledgment answers, and what it means for each copy in it."""

from __future__ import annotations

import io
from collections.abc import Sequence
from dataclasses import dataclass

from sqlalchemy import Connection

from edibatch import edi
from edibatch.edi import Acknowledgment, EnvelopeAddress, GroupResponse, plain_number, quoted
from edibatch.ledger import interchanges
from edibatch.ledger.contents import interchange_bytes
from edibatch.ledger.sql import AnyRow
from edibatch.ledger.transaction_sets import TransactionSet, sets_of
from edibatch.outbound.acknowledgments.verdicts import Verdict, for_each_copy, judge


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
    address_id = address_id_of(connection, acknowledgment.address)
    first = acknowledgment.reports[0]
    if acknowledgment.interchange is None:
        interchange = _holding_group(connection, address_id, first)
        what = f"{quoted(first.functional_id)} group {quoted(first.group or '')}"
    else:
        interchange = interchanges.latest_numbered(connection, address_id, spellings(acknowledgment.interchange))
        what = f"interchange {quoted(acknowledgment.interchange)}"
    if interchange is None:
        raise NoMatchError(f"answers {what}, which is not in the {_traffic(acknowledgment.address)}")
    return _match_reports(connection, interchange, acknowledgment.reports)


def address_id_of(connection: Connection, address: EnvelopeAddress, *, tests_only: bool = False) -> int:
    """The address that an answer is about. Raises NoMatchError if nothing has been sent under it.

    Partners are careless with qualifiers and the test flag, so the ids will do where they single out one address.
    """
    exact = interchanges.used_addresses(connection, address.standard, (address.sender, address.receiver))
    rows = [row for row in exact if row.test == address.test]
    if not rows:
        rows = [row for row in interchanges.used_addresses(connection, address.standard) if _ids(row) == _ids(address)]
        rows = [row for row in rows if row.test == address.test] or ([] if tests_only else rows)
    if len(rows) != 1:
        raise NoMatchError(f"answers {_traffic(address)}, and there has been none")
    return int(rows[0].id)


def _ids(address: EnvelopeAddress | AnyRow) -> tuple[str, str]:
    return address.sender.partition(":")[2], address.receiver.partition(":")[2]


def _traffic(address: EnvelopeAddress) -> str:
    usage = "test" if address.test else "production"
    return f"{usage} traffic from {quoted(address.sender)} to {quoted(address.receiver)}"


def spellings(number: str) -> set[str]:
    """A control number with and without its leading zeros."""
    return {number, plain_number(number)}


def _holding_group(connection: Connection, address_id: int, report: GroupResponse) -> AnyRow | None:
    for row in interchanges.holding_group(connection, address_id, spellings(report.group or "")):
        if report.functional_id == edi.FUNCTIONAL_IDS.get(row.type) or _was_sent_as(connection, row.id, report):
            return row
    return None


def _was_sent_as(connection: Connection, interchange_id: int, report: GroupResponse) -> bool:
    """Whether the interchange has a group with the report's GS01 and GS06. Only its bytes keep an unusual GS01."""
    content = interchange_bytes(connection, interchange_id)
    wanted = (report.functional_id, plain_number(report.group or ""))
    return content is not None and any(
        wanted in zip(chunk.properties["gs01"].values, chunk.properties["gs06"].values, strict=True)
        for chunk in edi.read(io.BytesIO(content), "the ledger")
    )


def _match_reports(connection: Connection, interchange: AnyRow, reports: Sequence[GroupResponse]) -> Match:
    rows = interchanges.groups_of(connection, interchange.id)
    found = Match(interchange.id, interchange.control_number, {}, set(), [])
    numbers = {plain_number(row.control_number or "") for row in rows}
    named = {plain_number(report.group): report for report in reports if report.group is not None}
    found.unknown.extend(f"group {quoted(number)}" for number in named if number not in numbers)
    whole = next((report for report in reports if report.group is None), None)
    rest: list[TransactionSet] = []
    for row in rows:
        report = named.get(plain_number(row.control_number or ""))
        if report and not (whole and whole.outcome == "rejected"):
            _add_verdicts(found, report, sets_of(connection, row))
        elif whole:
            rest += sets_of(connection, row)
    if whole and found.unknown and whole.outcome != "rejected":
        found.undecided.update(copy for each in rest for copy in each.copy_ids)
    elif whole:
        _add_verdicts(found, whole, rest)
    return found


def _add_verdicts(found: Match, report: GroupResponse, sent: Sequence[TransactionSet]) -> None:
    elsewhere = report.group is None and not all(verdict.accepted for verdict in found.verdicts.values())
    judged = judge(report, [each.control_number for each in sent], rejections_elsewhere=elsewhere)
    found.unknown.extend(f"document {quoted(number)}" for number in sorted(judged.unknown))
    for each, verdict in zip(sent, judged.by_set, strict=True):
        if verdict:
            found.verdicts.update(for_each_copy(verdict, each))
        elif report.outcome != "received":
            found.undecided.update(each.copy_ids)
