"""Reads CONTRL."""

from __future__ import annotations

from collections.abc import Iterator, Mapping, Sequence
from dataclasses import replace

from edibatch.edi.acknowledgment import (
    Acknowledgment,
    DocumentResponse,
    Finding,
    GroupResponse,
    Outcome,
    UnreadableAcknowledgmentError,
    finding,
    sections,
    whole_number,
)
from edibatch.edi.notation import Elements, quoted, segment_texts
from edibatch.edi.standards.edifact import error_codes
from edibatch.edi.writing.protocol import EnvelopeAddress

_MESSAGE_ACTIONS: dict[str, Outcome] = {"1": "accepted", "2": "accepted", "4": "rejected", "7": "accepted"}
_ACTIONS: dict[str, Outcome] = {**_MESSAGE_ACTIONS, "3": "partial", "5": "received", "6": "rejected", "8": "received"}


def read_control(document_type: str, body: str, envelope: Mapping[str, str]) -> Acknowledgment:
    segments = [Elements(text) for text in segment_texts(body)]
    if not segments or segments[0].tag != "UCI" or any(segment.tag == "UCI" for segment in segments[1:]):
        raise UnreadableAcknowledgmentError("does not begin with its one UCI")
    reports = tuple(_report(head, rest) for head, rest in sections(segments, ("UCI", "UCF")))
    return Acknowledgment(document_type, answered_address(envelope), segments[0].get(1), reports)


def answered_address(envelope: Mapping[str, str]) -> EnvelopeAddress:
    """The address of what an incoming interchange answers."""
    partner, we = (f"{envelope.get(f'unb{at}_2', '')}:{envelope.get(f'unb{at}_1', '')}" for at in (2, 3))
    return EnvelopeAddress("edifact", we, partner, envelope.get("unb11") == "1")


def _report(head: Elements, rest: Sequence[Elements]) -> GroupResponse:
    answers = tuple(
        DocumentResponse(
            message.whole(1),
            _outcome(message, 3, _MESSAGE_ACTIONS) == "accepted",
            (*_details(details), *_envelope_finding(message, 4)),
        )
        for message, details in sections(rest, ("UCM",))
    )
    return GroupResponse(
        _outcome(head, 4, _ACTIONS), answers, _envelope_finding(head, 5), head.get(1) if head.tag == "UCF" else None
    )


def _details(segments: Sequence[Elements]) -> Iterator[Finding]:
    if not segments:
        return
    for segment, elements in sections(segments, ("UCS",)):
        position = whole_number(segment.get(1))
        faulty = [element for element in elements if element.tag == "UCD"]
        if (code := segment.get(2) or ("" if faulty else "18")) and not any(each.get(1) == code for each in faulty):
            yield replace(_finding(segment, code), position=position)
        for element in faulty:
            yield replace(_at_element(_finding(element, element.get(1)), element, 2), position=position)


def _envelope_finding(segment: Elements, first: int) -> tuple[Finding, ...]:
    """The error code, the service segment's tag and the element's place follow one another."""
    if not segment.whole(first):
        return ()
    found = _at_element(_finding(segment, segment.get(first)), segment, first + 2)
    return (replace(found, segment=segment.get(first + 1)),)


def _finding(segment: Elements, code: str) -> Finding:
    return replace(finding(segment.tag, code, error_codes.MEANINGS), duplicate=code == error_codes.DUPLICATE)


def _at_element(found: Finding, segment: Elements, element: int) -> Finding:
    """CONTRL counts the tag as a segment's first element."""
    position = whole_number(segment.get(element))
    return replace(found, element=position and position - 1, component=whole_number(segment.get(element, 2)))


def _outcome(segment: Elements, element: int, actions: Mapping[str, Outcome]) -> Outcome:
    if outcome := actions.get(segment.whole(element).strip()):
        return outcome
    raise UnreadableAcknowledgmentError(f"has the unknown action {quoted(segment.get(element))} in {segment.tag}")
