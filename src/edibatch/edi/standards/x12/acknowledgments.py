"""Reads TA1, 997 and 999."""

from __future__ import annotations

import re
from collections.abc import Mapping
from dataclasses import replace

from edibatch.core.documents import ELEMENT, SEGMENT
from edibatch.edi.acknowledgment import (
    Acknowledgment,
    DocumentResponse,
    Finding,
    GroupResponse,
    Outcome,
    UnreadableAcknowledgmentError,
    finding,
    whole_number,
)
from edibatch.edi.notation import Elements, printable, quoted, segment_texts
from edibatch.edi.standards.x12 import error_codes
from edibatch.edi.writing.protocol import EnvelopeAddress

_DOCUMENT = f"AK2{ELEMENT}"
_PLAINLY_ACCEPTED = re.compile(rf"\w*{ELEMENT}(\w+)(?:{ELEMENT}\w*)?{SEGMENT}[AI]K5{ELEMENT}A")
_IN_ELEMENTS = "8"
"""A segment's code when the errors are in its elements, which then say more."""
_DOCUMENT_OUTCOMES: dict[str, Outcome] = {"A": "accepted", "E": "accepted", **dict.fromkeys("RMWX", "rejected")}
_GROUP_OUTCOMES: dict[str, Outcome] = {**_DOCUMENT_OUTCOMES, "P": "partial"}
_INTERCHANGE_OUTCOMES: dict[str, Outcome] = {"A": "received", "E": "received", "R": "rejected"}


def read_interchange_acknowledgment(document_type: str, body: str, envelope: Mapping[str, str]) -> Acknowledgment:
    segment = Elements(segment_texts(body)[0])
    noted = _findings(segment, 5, error_codes.INTERCHANGE) if segment.get(5).strip("0") else ()
    report = GroupResponse(_outcome(segment, 4, _INTERCHANGE_OUTCOMES), findings=noted)
    return Acknowledgment(document_type, answered_address(envelope), segment.get(1), (report,))


def read_functional_acknowledgment(document_type: str, body: str, envelope: Mapping[str, str]) -> Acknowledgment:
    rest, _, last = body.removesuffix(SEGMENT).rpartition(SEGMENT)
    first, *documents = rest.split(SEGMENT + _DOCUMENT)
    header, trailer = Elements(first), Elements(last)
    if header.tag != "AK1" or SEGMENT in first or trailer.tag != "AK9":
        raise UnreadableAcknowledgmentError("is not an AK1, an AK2 for each document that it lists, and an AK9")
    report = GroupResponse(
        _outcome(trailer, 1, _GROUP_OUTCOMES),
        tuple(map(_answer, documents)),
        _findings(trailer, 5, error_codes.GROUP),
        group=header.get(2),
        functional_id=header.get(1),
        received=whole_number(trailer.get(3)),
        accepted=whole_number(trailer.get(4)),
    )
    return Acknowledgment(document_type, answered_address(envelope), None, (report,))


def _answer(text: str) -> DocumentResponse:
    """Given what follows an AK2's tag, up to the next one."""
    if plain := _PLAINLY_ACCEPTED.fullmatch(text):
        return DocumentResponse(plain[1], True)
    header, *details = map(Elements, segment_texts(_DOCUMENT + text))
    if not details or (trailer := details.pop()).tag not in ("AK5", "IK5"):
        raise UnreadableAcknowledgmentError(f"does not say what became of document {quoted(header.get(2))}")
    findings = _details(details)
    findings += _findings(trailer, 2, error_codes.DOCUMENT, explained=bool(findings))
    return DocumentResponse(header.get(2), _outcome(trailer, 1, _DOCUMENT_OUTCOMES) == "accepted", tuple(findings))


def _details(segments: list[Elements]) -> list[Finding]:
    findings: list[Finding] = []
    place = Finding("", "")
    for segment in segments:
        if segment.tag in ("AK3", "IK3"):
            place = finding(segment.tag, segment.get(4) or _IN_ELEMENTS, error_codes.SEGMENT)
            place = replace(
                place,
                segment=segment.get(1),
                position=whole_number(segment.get(2)),
                loop=printable(segment.get(3)[:12]),
            )
            findings.append(place)
        elif segment.tag in ("AK4", "IK4"):
            if findings and findings[-1] is place and place.meaning == error_codes.SEGMENT[_IN_ELEMENTS]:
                findings.pop()
            findings.append(_element_finding(segment, place))
        elif segment.tag == "CTX":
            # One that names a claim or a member has its value as a second component. The others name a rule.
            if findings and findings[-1] is place and segment.get(1, 2):
                findings[-1] = place = replace(
                    place, unit=f"{printable(segment.get(1)[:35])} {quoted(segment.get(1, 2))}"
                )
        else:
            raise UnreadableAcknowledgmentError(f"has {quoted(segment.tag)} out of order")
    return findings


def _element_finding(segment: Elements, place: Finding) -> Finding:
    return replace(
        finding(segment.tag, segment.get(3), error_codes.ELEMENT),
        segment=place.segment,
        position=place.position,
        loop=place.loop,
        unit=place.unit,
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


def answered_address(envelope: Mapping[str, str]) -> EnvelopeAddress:
    partner, we = (f"{envelope.get(f'isa0{at}', '')}:{envelope.get(f'isa0{at + 1}', '')}" for at in (5, 7))
    return EnvelopeAddress("x12", we, partner, envelope.get("isa15") == "T")
