"""Reads TA1, 997 and 999."""

from __future__ import annotations

from collections.abc import Mapping
from dataclasses import replace

from edibatch.syntax.acknowledgment import (
    Acknowledgment,
    Answer,
    Finding,
    Outcome,
    Report,
    UnreadableAcknowledgmentError,
    finding,
    whole_number,
)
from edibatch.syntax.notation import Elements, quoted, segment_texts
from edibatch.syntax.protocol import Address
from edibatch.syntax.x12 import error_codes

_NOWHERE = Finding("", "")
_DOCUMENT_OUTCOMES: dict[str, Outcome] = {"A": "accepted", "E": "accepted", **dict.fromkeys("RMWX", "rejected")}
_GROUP_OUTCOMES: dict[str, Outcome] = {**_DOCUMENT_OUTCOMES, "P": "partial"}
_INTERCHANGE_OUTCOMES: dict[str, Outcome] = {"A": "received", "E": "received", "R": "rejected"}


def read_interchange_acknowledgment(document_type: str, body: str, envelope: Mapping[str, str]) -> Acknowledgment:
    segment = Elements(segment_texts(body)[0])
    noted = _findings(segment, 5, error_codes.INTERCHANGE) if segment.get(5).strip("0") else ()
    report = Report(_outcome(segment, 4, _INTERCHANGE_OUTCOMES), findings=noted)
    return Acknowledgment(document_type, _answered(envelope), segment.get(1), (report,))


def read_functional_acknowledgment(document_type: str, body: str, envelope: Mapping[str, str]) -> Acknowledgment:
    texts = segment_texts(body)
    if not texts or (header := Elements(texts[0])).tag != "AK1" or (trailer := Elements(texts[-1])).tag != "AK9":
        raise UnreadableAcknowledgmentError("does not begin with AK1 and end with AK9")
    report = Report(
        _outcome(trailer, 1, _GROUP_OUTCOMES),
        _answers(texts[1:-1]),
        _findings(trailer, 5, error_codes.GROUP),
        group=header.get(2),
        functional_id=header.get(1),
        received=whole_number(trailer.get(3)),
        accepted=whole_number(trailer.get(4)),
    )
    return Acknowledgment(document_type, _answered(envelope), None, (report,))


def _answers(texts: list[str]) -> tuple[Answer, ...]:
    answers = []
    number: str | None = None
    findings: list[Finding] = []
    place = _NOWHERE
    for segment in map(Elements, texts):
        if (segment.tag == "AK2") != (number is None) or segment.tag in ("AK1", "AK9"):
            raise UnreadableAcknowledgmentError(f"has {quoted(segment.tag)} out of order")
        if number is None:
            number, findings, place = segment.whole(2), [], _NOWHERE
        elif segment.tag in ("AK5", "IK5"):
            accepted = _outcome(segment, 1, _DOCUMENT_OUTCOMES) == "accepted"
            if segment.whole(2):
                findings += _findings(segment, 2, error_codes.DOCUMENT, explained=bool(findings))
            answers.append(Answer(number, accepted, tuple(findings)))
            number = None
        elif segment.tag in ("AK3", "IK3"):
            place = finding(segment.tag, segment.get(4) or "8", error_codes.SEGMENT)
            place = replace(place, segment=segment.get(1), position=whole_number(segment.get(2)))
            findings.append(place)
        elif segment.tag in ("AK4", "IK4"):
            if findings and findings[-1] is place and place.meaning == error_codes.SEGMENT["8"]:
                findings.pop()
            findings.append(_element_finding(segment, place))
    if number is not None:
        raise UnreadableAcknowledgmentError(f"does not say what became of document {quoted(number)}")
    return tuple(answers)


def _element_finding(segment: Elements, place: Finding) -> Finding:
    return replace(
        finding(segment.tag, segment.get(3), error_codes.ELEMENT),
        segment=place.segment,
        position=place.position,
        element=whole_number(segment.get(1)),
        component=whole_number(segment.get(1, 2)),
        value=segment.get(4),
    )


def _findings(
    segment: Elements, first: int, meanings: Mapping[str, str], *, explained: bool = False
) -> tuple[Finding, ...]:
    """Once the segments' own errors are known, it adds nothing to say that there are some."""
    codes = [code for number in range(first, first + 5) if (code := segment.get(number))]
    return tuple(
        replace(
            finding(segment.tag, code, meanings), duplicate=(segment.tag, code.lstrip("0")) in error_codes.DUPLICATES
        )
        for code in codes
        if not (explained and code in ("5", "I5"))
    )


def _outcome(segment: Elements, element: int, outcomes: Mapping[str, Outcome]) -> Outcome:
    if outcome := outcomes.get(segment.whole(element).strip()):
        return outcome
    said = f"{quoted(segment.get(element))} in {segment.tag}{element:02}"
    raise UnreadableAcknowledgmentError(f"has {said}, which neither accepts nor rejects")


def _answered(envelope: Mapping[str, str]) -> Address:
    partner, we = (f"{envelope.get(f'isa0{at}', '')}:{envelope.get(f'isa0{at + 1}', '')}" for at in (5, 7))
    return Address("x12", we, partner, envelope.get("isa15") == "T")
