"""Reads APERAK."""

from __future__ import annotations

from collections.abc import Mapping, Sequence

from edibatch.core.documents import DocumentType
from edibatch.edi.acknowledgment import Finding, UnreadableAcknowledgmentError, sections, words
from edibatch.edi.answers import BusinessAnswer, Decision, Subject
from edibatch.edi.notation import Elements, quoted, segment_texts
from edibatch.edi.standards.edifact.acknowledgments import answered_address
from edibatch.edi.standards.standard import AnswerReader

_NAMING = {"IV": ("INVOIC",), "DQ": ("DESADV",), "AAK": ("DESADV",), "AGO": (), "ACW": (), "ON": (), "ACE": ()}
"""The qualifiers of RFF that name a document, the most telling first, each with the types that it can mean."""
_ACCEPTING_FUNCTIONS = ("6", "29", "30", "34", "45")
_REJECTING_FUNCTION = "27"
_NOT_PROCESSED = "12"
_ACKNOWLEDGMENT, _ERROR_REPORT = "312", "313"


def answer_reader(kind: DocumentType) -> AnswerReader | None:
    return read_application_acknowledgment if kind.type == "APERAK" else None


def read_application_acknowledgment(body: str, envelope: Mapping[str, str]) -> BusinessAnswer:
    segments = list(map(Elements, segment_texts(body)))
    if not segments or segments[0].tag != "BGM":
        raise UnreadableAcknowledgmentError("does not begin with BGM")
    errors = list(sections(segments, ("ERC",)))
    heading = segments[: segments.index(errors[0][0])] if errors else segments
    accepted = _is_accepted(segments[0], has_errors=bool(errors))
    # Where the heading names only the interchange, or nothing, each error names its own message.
    names_message = any(each.tag == "RFF" and each.get(1) in _NAMING.keys() - {"ACE"} for each in heading)
    decisions = [
        Decision(_subject(heading if names_message else [*rest, *heading]), accepted, (_error(head, rest),))
        for head, rest in errors
    ]
    if not errors:
        reasons = () if accepted else (Finding("APERAK", _text(heading) or "no reason is given"),)
        decisions = [Decision(_subject(heading), accepted, reasons)]
    return BusinessAnswer(answered_address(envelope), tuple(decisions))


def _is_accepted(heading: Elements, *, has_errors: bool) -> bool:
    name, function, response = heading.get(1), heading.get(3), heading.get(4)
    if function == _REJECTING_FUNCTION or response == "RE":
        return False
    if function in _ACCEPTING_FUNCTIONS or response == "AP":
        return True
    if function == _NOT_PROCESSED:
        raise UnreadableAcknowledgmentError(f"has {quoted(function)} in BGM03, which neither accepts nor rejects")
    return name == _ACKNOWLEDGMENT or not (has_errors or name == _ERROR_REPORT)


def _subject(segments: Sequence[Elements]) -> Subject:
    numbers = {each.get(1): each.get(1, 2) for each in reversed(segments) if each.tag == "RFF"}
    for qualifier, types in _NAMING.items():
        if number := numbers.get(qualifier):
            return Subject(number, is_own_number=qualifier != "ON", types=types, is_item=True)
    raise UnreadableAcknowledgmentError("has no RFF that names a document")


def _error(head: Elements, rest: Sequence[Elements]) -> Finding:
    return Finding(
        f"APERAK ERC code {words([head.get(1)])}", _text(rest) or "an error that only the partner can explain"
    )


def _text(segments: Sequence[Elements]) -> str:
    return words(each.get(4, component) for each in segments if each.tag == "FTX" for component in range(1, 6))
