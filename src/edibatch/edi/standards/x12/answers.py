"""Reads the 824 and the 277CA."""

from __future__ import annotations

import re
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import replace

from edibatch.core.documents import DocumentType
from edibatch.edi.acknowledgment import Finding, UnreadableAcknowledgmentError, sections, whole_number, words
from edibatch.edi.answers import BusinessAnswer, Decision, Subject
from edibatch.edi.notation import Elements, quoted, segment_texts
from edibatch.edi.standards.standard import AnswerReader
from edibatch.edi.standards.x12 import answer_codes
from edibatch.edi.standards.x12.acknowledgments import answered_address

_TYPES_BY_QUALIFIER = {"IV": ("810", "880"), "OI": ("810", "880")}
_SHARED_NUMBERS = ("PO", "BM", "CN")
"""The qualifiers of numbers that several kinds of document carry."""
_WITH_NOTES = {"C": "they changed some of its data", "E": "it has errors", "P": "only a part of it was accepted"}


def answer_reader(kind: DocumentType) -> AnswerReader | None:
    """A 277 of another guide than X214 answers an inquiry, and is a document like any other."""
    if kind.type == "277" and "X214" in kind.version + kind.header:
        return read_claim_acknowledgment
    return read_application_advice if kind.type == "824" else None


def read_application_advice(body: str, envelope: Mapping[str, str]) -> BusinessAnswer:
    segments = list(map(Elements, segment_texts(body)))
    decisions = tuple(_advice(head, rest) for head, rest in sections(segments, ("OTI",)))
    if not decisions:
        raise UnreadableAcknowledgmentError("has no OTI, so it names no document")
    return BusinessAnswer(answered_address(envelope), decisions)


def _advice(head: Elements, rest: Sequence[Elements]) -> Decision:
    """OTI01 is a letter for the level (batch, group, item or set), and a letter for the verdict."""
    code, qualifier = head.get(1), head.get(2)
    if len(code) != 2 or code[0] not in "BGIT" or code[1] not in "ACEPR":
        raise UnreadableAcknowledgmentError(f"has {quoted(code)} in OTI01, which neither accepts nor rejects")
    level, verdict = code[0], code[1]
    subject = Subject(
        number="" if head.get(3) == "NA" or (level == "G" and head.get(8)) else head.get(3),
        is_own_number=qualifier not in _SHARED_NUMBERS,
        is_recorded=qualifier in ("IV", "OI", "PO", "SI"),
        types=(head.get(10),) if head.get(10) else _TYPES_BY_QUALIFIER.get(qualifier, ()),
        group=head.get(8),
        transaction_set="" if level == "G" else head.get(9),
        is_item=level != "G" and (level != "T" or not head.get(9)),
    )
    findings = tuple(_application_error(error, notes) for error, notes in sections(rest, ("TED",)))
    if not findings and verdict != "A":
        said = words(each.whole(2) for each in rest if each.tag == "NTE")
        findings = (Finding(f"824 OTI01 {code}", said or _WITH_NOTES.get(verdict, "no reason is given")),)
    return Decision(subject, verdict != "R", findings)


def _application_error(error: Elements, rest: Sequence[Elements]) -> Finding:
    code = error.get(1).lstrip("0")
    notes = words(each.whole(2 if each.tag == "NTE" else 1) for each in rest if each.tag in ("NTE", "RED"))
    said = [answer_codes.APPLICATION_ERRORS.get(code), words([error.whole(2)]), notes]
    return Finding(
        f"824 TED code {words([error.get(1)])}",
        "; ".join(filter(None, said)) or "an error that only the partner can explain",
        segment=error.get(3),
        position=whole_number(error.get(4)),
        element=whole_number(error.get(5)),
        component=whole_number(error.get(5, 2)),
        value=error.get(7),
        duplicate=code == answer_codes.DUPLICATE,
    )


def read_claim_acknowledgment(body: str, envelope: Mapping[str, str]) -> BusinessAnswer:
    """Its levels are the payer, the receiver (who sent the 837), a billing provider and a patient."""
    decisions: list[Decision] = []
    batch = Subject()
    refusals: dict[str, tuple[Finding, ...]] = {}
    """By HL01, why a level or one above it is rejected."""
    for head, rest in sections(list(map(Elements, segment_texts(body))), ("HL",)):
        above = refusals[head.get(1)] = refusals.get(head.get(2), ())
        if head.get(3) == "PT":
            for trace, details in sections(rest, ("TRN",)):
                accepted, findings = _status(details)
                if trace.get(2) and (accepted is not None or above):
                    subject = replace(batch, claim=trace.get(2), is_item=True)
                    reasons = tuple(replace(each, unit=f"claim {quoted(subject.claim)}") for each in findings) or above
                    decisions.append(Decision(subject, bool(accepted and not above), reasons))
            continue
        if head.get(3) == "21":
            batch = Subject(_first(rest, "TRN", 2), element="BHT03", types=("837",))
        accepted, findings = _status(rest)
        if accepted is False:
            refusals[head.get(1)] = findings
            provider = _first(rest, "NM1", 9) if head.get(3) == "19" else ""
            if provider or head.get(3) == "21":
                decisions.append(
                    Decision(replace(batch, containing=provider and _billed_by(provider)), False, findings)
                )
    if not batch.number:
        raise UnreadableAcknowledgmentError("does not give the BHT03 of an 837 in the TRN of its receiver")
    # One that decides nothing is a receipt, and is still matched to its set.
    return BusinessAnswer(answered_address(envelope), tuple(decisions), receipt_for=batch)


def _billed_by(provider: str) -> str:
    """A pattern for an 837's billing provider, by its id in NM109 or the tax id in the REF after its address."""
    name, later = r"\x04NM1\x0185\x01[^\x04]*", r"(?:\x04(?:N3|N4|REF)\x01[^\x04]*)*?"
    return rf"{name}{later}\x01{re.escape(provider)}\x04"


def _first(segments: Sequence[Elements], tag: str, element: int) -> str:
    return next((each.get(element) for each in segments if each.tag == tag), "")


def _status(segments: Sequence[Elements]) -> tuple[bool | None, tuple[Finding, ...]]:
    """Whether a level or a claim is accepted, if its STC segments say, and the reasons that they give."""
    statuses = [each for each in segments if each.tag == "STC"]
    verdicts = {_is_accepted(each) for each in statuses}
    findings = tuple(found for each in statuses for found in _claim_errors(each))
    return (False if False in verdicts else True if True in verdicts else None), findings


def _is_accepted(status: Elements) -> bool | None:
    """The action in STC03 decides. Without one, the category does."""
    if status.get(3) in ("U", "WQ"):
        return status.get(3) == "WQ"
    if status.get(1) in answer_codes.REJECTING_CATEGORIES:
        return False
    return True if status.get(1) in answer_codes.ACCEPTING_CATEGORIES else None


def _claim_errors(status: Elements) -> Iterator[Finding]:
    for element in (1, 10, 11):
        category, code, entity = (status.get(element, component) for component in (1, 2, 3))
        if category and (status.get(3) == "U" or category not in answer_codes.ACCEPTING_CATEGORIES):
            detail = answer_codes.CLAIM_STATUSES.get(code, "")
            whose = answer_codes.ENTITIES.get(entity)
            said = [
                answer_codes.CLAIM_CATEGORIES.get(category, "a status that only the payer can explain"),
                f"{whose}: {detail}" if whose and detail else detail,
                words([status.whole(12)]) if element == 1 else "",
            ]
            written = words([":".join(filter(None, [category, code, entity]))])
            is_duplicate = code == answer_codes.DUPLICATE_CLAIM
            yield Finding(f"277CA STC {written}", "; ".join(filter(None, said)), duplicate=is_duplicate)
