"""What a partner's response means for each transaction set and document. A document is never accepted on a guess."""

from __future__ import annotations

from collections import Counter, defaultdict
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, replace
from typing import NamedTuple

from edibatch.edi import DocumentResponse, Finding, GroupResponse, plain_number
from edibatch.ledger.transaction_sets import TransactionSet


class Verdict(NamedTuple):
    accepted: bool
    findings: tuple[Finding, ...] = ()


@dataclass(frozen=True, slots=True)
class Verdicts:
    by_set: Sequence[Verdict | None]
    """None for one that is left in doubt."""
    unknown: tuple[str, ...] = ()
    """The numbers that it lists and we did not send."""


_ACCEPTED = Verdict(accepted=True)
_UNEXPLAINED = (Finding("no code", "it is rejected, and no reason is given"),)
_WITH_ITS_SET = Finding("no code", "another document in its transaction set has a fault, and so all were rejected")


def judge(report: GroupResponse, sent: Sequence[str], *, rejections_elsewhere: bool = False) -> Verdicts:
    """`sent` has the control number of each transaction set that the report covers."""
    numbers = list(map(plain_number, sent))
    listed = _by_number(report.answers)
    counts = Counter(numbers)
    unknown = tuple(listed[number].number for number in listed.keys() - counts.keys())
    if report.outcome == "rejected" and _accepts_some(report):
        report = replace(report, outcome="partial")
    if report.outcome == "rejected":
        whole = Verdict(False, report.findings or _UNEXPLAINED)
        own = {
            number: Verdict(False, each.findings + report.findings) for number, each in listed.items() if each.findings
        }
        return Verdicts([own.get(number, whole) for number in numbers], unknown)
    verdicts = {number: _verdict(answer, report) for number, answer in listed.items()}
    # Numbers restart in each group, so a rejection that names no group may mean any of several documents.
    ambiguous = {number for number, verdict in verdicts.items() if not verdict.accepted and counts[number] > 1}
    unlisted = None
    if all(listed[plain_number(number)].accepted for number in unknown):
        unlisted = _unlisted(report, len(sent), verdicts, rejections_elsewhere=rejections_elsewhere)
    return Verdicts([None if number in ambiguous else verdicts.get(number, unlisted) for number in numbers], unknown)


def for_each_copy(verdict: Verdict, sent: TransactionSet) -> dict[int, Verdict]:
    """A set's verdict, by copy id. In a combined set, a fault goes to the documents that hold its segment."""
    if not (sent.spans and verdict.findings):
        return dict.fromkeys(sent.copy_ids, verdict)
    general: list[Finding] = []
    own: defaultdict[int, list[Finding]] = defaultdict(list)
    places = sent.spans.locate([(each.position or 0, each.segment) for each in verdict.findings])
    for finding, holders in zip(verdict.findings, places, strict=True):
        if not holders:
            general.append(replace(finding, position=None))
        for member, position in holders.items():
            own[member].append(replace(finding, position=position))
    others = Verdict(verdict.accepted, tuple(general))
    if own:
        others = _ACCEPTED if verdict.accepted else Verdict(False, (_WITH_ITS_SET, *general))
    return {
        copy: Verdict(verdict.accepted, (*own[member], *general)) if member in own else others
        for member, copy in enumerate(sent.copy_ids)
    }


def _accepts_some(report: GroupResponse) -> bool:
    """Some translators write R for a group in which any set is rejected. To resend those it took would double them."""
    accepted = sum(each.accepted for each in report.answers)
    return not report.findings and 0 < accepted == report.accepted and accepted < len(report.answers)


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
