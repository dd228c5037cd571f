"""Writes the CONTRL for a received interchange, from the faults that were found in it."""

from __future__ import annotations

from collections.abc import Iterator, Sequence

from edibatch.core.documents import DocumentType
from edibatch.core.problems import Problem
from edibatch.edi.standards.edifact.character_sets import CHARACTER_SETS
from edibatch.edi.standards.edifact.partner import EdifactSettings
from edibatch.edi.standards.edifact.settings import EdifactParty
from edibatch.edi.standards.replies import (
    CheckedGroup,
    EnvelopeFields,
    InterchangeHeader,
    PartyId,
    Replier,
    Reply,
    by_segment,
    element_place,
    is_about_envelope,
)
from edibatch.edi.writing.protocol import Writer
from edibatch.edi.writing.writer import segment

_REJECTED, _ACKNOWLEDGED = "4", "7"
_INTERCHANGE, _GROUP, _MESSAGE = ("UNB", "UNZ"), ("UNG", "UNE"), ("UNH", "UNT")
_VERSIONS = {"1": "2:2:UN", "2": "2:2:UN", "4": "4:1:UN"}
_VERSION_OF_SYNTAX_3 = "D:3:UN"
_SEGMENT_NOTES, _ELEMENT_NOTES = 999, 99
"""The most UCS segments after one UCM, and UCD segments after one UCS."""

_INVALID_VALUE, _UNSPECIFIED = "12", "18"
_CODES = {
    **dict.fromkeys(["missing-element", "missing-segment", "missing-trailer", "missing-envelope", "cut-short"], "13"),
    **dict.fromkeys(["paired-rule", "required-rule", "conditional-rule", "list-rule"], "13"),
    **dict.fromkeys(["unknown-segment", "unused-segment", "segment-out-of-order", "envelope-segment", "bad-tag"], "15"),
    **dict.fromkeys(["unused-element", "exclusion-rule"], "15"),
    **dict.fromkeys(["too-many-elements", "too-many-components"], "16"),
    **dict.fromkeys(["control-character", "reserved-character", "encoding", "outside-character-set"], "21"),
    "repeated-number": "26",
    "wrong-reference": "28",
    "wrong-count": "29",
    "empty-document": "32",
    **dict.fromkeys(["too-many-segments", "too-many-repetitions"], "35"),
    **dict.fromkeys(["not-a-number", "not-alphabetic"], "37"),
    "too-long": "39",
    "too-short": "40",
}


class EdifactReplier(Replier):
    interchange_prefix = "unb"
    group_prefix = "ung"
    number_field = "unh1"
    mirrored_fields = ("unb1_", "unb2_", "unb3_", "unb11")

    def header(self, envelope: EnvelopeFields) -> InterchangeHeader:
        sender = PartyId(envelope.get("unb2_2", ""), envelope.get("unb2_1", ""))
        receiver = PartyId(envelope.get("unb3_2", ""), envelope.get("unb3_1", ""))
        return InterchangeHeader(sender, receiver, envelope.get("unb5", ""), envelope.get("unb11") == "1")

    def replies(self, partner: EdifactSettings, groups: Sequence[CheckedGroup], *, unasked: bool) -> list[Reply]:
        envelope = groups[0].envelope
        if not (unasked or envelope.get("unb9") in ("1", "2")):
            return []
        kind = DocumentType("edifact", "CONTRL", _VERSIONS.get(envelope.get("unb1_2", ""), _VERSION_OF_SYNTAX_3))
        return [Reply(kind, ["".join(_report(groups))], envelope)]

    def writer(self, partner: EdifactSettings, kind: DocumentType, envelope: EnvelopeFields) -> Writer:
        def party(element: str) -> EdifactParty:
            id_, qualifier, routing, sub_id = _components(envelope, element, 4)
            return EdifactParty.model_construct(id=id_, qualifier=qualifier, routing=routing, sub_id=sub_id)

        characters, version = _components(envelope, "unb1", 2)
        is_known = characters.upper() in CHARACTER_SETS and version in ("1", "2", "3", "4")
        mirrored = {
            "sender": party("unb3"),
            "receiver": party("unb2"),
            "syntax": f"{characters.upper()}:{version}" if is_known else partner.syntax,
            "test": self.header(envelope).test,
            "request_acknowledgment": False,
            "ung": False,
        }
        return partner.model_copy(update=mirrored).writer()


def _components(envelope: EnvelopeFields, element: str, count: int) -> list[str]:
    return [envelope.get(f"{element}_{number}", "") for number in range(1, count + 1)]


def _report(groups: Sequence[CheckedGroup]) -> Iterator[str]:
    """A level that is rejected says nothing of those below it. Messages outside every group come first."""
    envelope = groups[0].envelope
    faults = groups[0].envelope_faults(_INTERCHANGE)
    parties = _components(envelope, "unb2", 4), _components(envelope, "unb3", 4)
    yield segment("UCI", envelope.get("unb5", ""), *parties, *_action(faults))
    for group in () if faults else sorted(groups, key=lambda each: "ung5" in each.envelope):
        group_faults = group.envelope_faults(_GROUP) if "ung5" in group.envelope else []
        if "ung5" in group.envelope:
            parties = _components(group.envelope, "ung2", 2), _components(group.envelope, "ung3", 2)
            yield segment("UCF", group.envelope["ung5"], *parties, *_action(group_faults))
        for index in () if group_faults else range(len(group.kinds)):
            yield from _message_report(group, index)


def _action(faults: Sequence[Problem]) -> list[str]:
    """The action, and for a fault in a service segment its code and that segment's tag."""
    if not faults:
        return [_ACKNOWLEDGED]
    return [_REJECTED, _CODES.get(faults[0].code, _UNSPECIFIED), faults[0].segment or ""]


def _message_report(group: CheckedGroup, index: int) -> Iterator[str]:
    kind, faults = group.kinds[index], group.faults.get(index, ())
    found = [
        each for each in (*faults, *group.notes.get(index, ())) if not is_about_envelope(each, _INTERCHANGE + _GROUP)
    ]
    in_frame = [each for each in faults if each.segment in _MESSAGE]
    segments = by_segment([each for each in found if each.segment not in _MESSAGE])
    action = _action(in_frame)
    if faults and not in_frame:
        action = [_REJECTED] if segments else [_REJECTED, _CODES.get(faults[0].code, _UNSPECIFIED)]
    yield segment("UCM", group.numbers[index], [kind.type, *kind.version.split(":")], *action)
    for (position, _, in_elements), problems in list(segments.items())[:_SEGMENT_NOTES]:
        yield segment("UCS", position, "" if in_elements else _CODES.get(problems[0].code, _UNSPECIFIED))
        for problem in problems[:_ELEMENT_NOTES]:
            if place := element_place(problem):
                # CONTRL counts the tag as a segment's first element.
                yield segment("UCD", _CODES.get(problem.code, _INVALID_VALUE), [str(place[0] + 1), str(place[1] or "")])
