"""What a report means for each document that was sent. A document is never accepted on a guess."""

from __future__ import annotations

from collections import Counter
from collections.abc import Mapping
from dataclasses import dataclass
from typing import NamedTuple

from edibatch.edi import DocumentResponse, Finding, GroupResponse, plain_number


class Verdict(NamedTuple):
    accepted: bool
    findings: tuple[Finding, ...] = ()


@dataclass(frozen=True, slots=True)
class Verdicts:
    by_copy: Mapping[int, Verdict]
    unknown: tuple[str, ...] = ()
    """The numbers that it lists and we did not send."""


_ACCEPTED = Verdict(accepted=True)
_UNEXPLAINED = (Finding("no code", "it is rejected, and no reason is given"),)


def judge(report: GroupResponse, sent: Mapping[int, str], *, rejections_elsewhere: bool = False) -> Verdicts:
    """`sent` has the control number of each copy that the report covers."""
    numbers = {copy: plain_number(number) for copy, number in sent.items()}
    listed = _by_number(report.answers)
    counts = Counter(numbers.values())
    unknown = tuple(listed[number].number for number in listed.keys() - counts.keys())
    if report.outcome == "rejected":
        whole = Verdict(False, report.findings or _UNEXPLAINED)
        own = {
            number: Verdict(False, each.findings + report.findings) for number, each in listed.items() if each.findings
        }
        return Verdicts({copy: own.get(number, whole) for copy, number in numbers.items()}, unknown)
    verdicts = {number: _verdict(answer, report) for number, answer in listed.items()}
    # Numbers restart in each group, so a rejection that names no group may mean any of several documents.
    ambiguous = {number for number, verdict in verdicts.items() if not verdict.accepted and counts[number] > 1}
    unlisted = None
    if all(listed[plain_number(number)].accepted for number in unknown):
        unlisted = _unlisted(report, len(sent), verdicts, rejections_elsewhere=rejections_elsewhere)
    by_copy = {
        copy: verdict
        for copy, number in numbers.items()
        if (verdict := verdicts.get(number, unlisted)) and number not in ambiguous
    }
    return Verdicts(by_copy, unknown)


def _by_number(answers: tuple[DocumentResponse, ...]) -> dict[str, DocumentResponse]:
    """Of two answers on one document, the rejection holds."""
    return {plain_number(each.number): each for each in sorted(answers, key=lambda each: not each.accepted)}


def _verdict(answer: DocumentResponse, report: GroupResponse) -> Verdict:
    if not answer.accepted:
        return Verdict(False, answer.findings + report.findings or _UNEXPLAINED)
    return Verdict(True, answer.findings + report.findings) if answer.findings or report.findings else _ACCEPTED


def _unlisted(
    report: GroupResponse, sent: int, listed: Mapping[str, Verdict], *, rejections_elsewhere: bool
) -> Verdict | None:
    """What holds for the documents that a report does not list. Its counts must leave no doubt which they are."""
    if report.outcome == "received" or report.received not in (None, sent):
        return None
    accepted = sum(verdict.accepted for verdict in listed.values())
    if report.accepted is None:
        explained = report.outcome != "partial" or accepted < len(listed) or rejections_elsewhere
        return Verdict(True, report.findings) if explained else None
    if report.accepted - accepted == sent - len(listed):
        return Verdict(True, report.findings)
    if report.accepted == accepted and report.outcome == "partial":
        return Verdict(False, report.findings or _UNEXPLAINED)
    return None
