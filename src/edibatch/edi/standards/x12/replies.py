"""Writes the TA1, 997 and 999 for a received interchange, from the faults that were found in it."""

from __future__ import annotations

import re
from collections import defaultdict
from collections.abc import Callable, Iterator, Mapping, Sequence

from edibatch.core.documents import ELEMENT, SEGMENT, DocumentType
from edibatch.core.problems import Problem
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
from edibatch.edi.standards.x12.partner import X12Settings
from edibatch.edi.standards.x12.settings import X12Group, X12Party
from edibatch.edi.standards.x12.versions import IMPLEMENTATION_GUIDE, RELEASE
from edibatch.edi.writing.protocol import Writer
from edibatch.edi.writing.writer import segment

_VERSION = re.compile(RELEASE.pattern + "[0-9A-Za-z]{0,6}")
_USUAL_VERSION = "004010"
_GUIDE_OF_999 = "005010X231A1"
_INTERCHANGE, _GROUP = ("ISA", "IEA"), ("GS", "GE")
_LONGEST_COPY = 99
"""Of a bad value, in AK404."""
_ELEMENT_NOTES = 99
"""The most AK4 segments that may follow one AK3."""

# An envelope's fault is known by its code, or else by its element.
_INTERCHANGE_CODES = {
    "wrong-reference": "001",
    "wrong-count": "021",
    "cut-short": "023",
    **{f"ISA{element:02}": f"{element:03}" for element in range(5, 9)},
    **{f"ISA{element:02}": f"{element + 9:03}" for element in range(1, 5)},
    **{f"ISA{element:02}": f"{element + 5:03}" for element in range(9, 16)},
}
_OTHER_INTERCHANGE_FAULT = "024"
_GROUP_CODES = {"missing-envelope": "3", "wrong-reference": "4", "wrong-count": "5"}
_GROUP_CODES |= {"repeated-number": "19", "GS01": "1", "GS06": "6", "GS08": "2"}
_SET_CODES = {"missing-trailer": "2", "wrong-reference": "3", "wrong-count": "4"}
_SET_CODES |= {"repeated-number": "23", "ST01": "6", "ST02": "7", "ST03": "19"}
_SEGMENTS_IN_ERROR = "5"
_SEGMENT_CODES = {
    "bad-tag": "1",
    "missing-segment": "3",
    "too-many-segments": "5",
    "unknown-segment": "6",
    "segment-out-of-order": "7",
}
_UNEXPECTED_SEGMENT, _ELEMENTS_IN_ERROR = "2", "8"
_ELEMENT_CODES = {
    "missing-element": "1",
    **dict.fromkeys(["paired-rule", "required-rule", "conditional-rule", "list-rule"], "2"),
    "too-many-elements": "3",
    "too-short": "4",
    "too-long": "5",
    **dict.fromkeys(["not-a-number", "not-alphabetic", "control-character", "reserved-character", "encoding"], "6"),
    **dict.fromkeys(["ambiguous-delimiter", "outside-character-set"], "6"),
    **dict.fromkeys(["too-many-repetitions", "too-many-components"], "6"),
    "not-a-date": "8",
    "not-a-time": "9",
    **dict.fromkeys(["exclusion-rule", "unused-element"], "10"),
}
_INVALID_VALUE = "7"
_SINCE_5010 = {"too-many-repetitions": "12", "too-many-components": "13"}
_ONLY_IN_999 = {"unused-segment": "I4", "unused-element": "I10"}


class X12Replier(Replier):
    interchange_prefix = "isa"
    group_prefix = "gs"
    number_field = "st02"
    mirrored_fields = ("isa05", "isa06", "isa07", "isa08", "isa12", "isa15", "gs02", "gs03")

    def header(self, envelope: EnvelopeFields) -> InterchangeHeader:
        sender = PartyId(envelope.get("isa05", ""), envelope.get("isa06", ""))
        receiver = PartyId(envelope.get("isa07", ""), envelope.get("isa08", ""))
        return InterchangeHeader(sender, receiver, envelope.get("isa13", ""), envelope.get("isa15") == "T")

    def replies(self, partner: X12Settings, groups: Sequence[CheckedGroup], *, unasked: bool) -> list[Reply]:
        """The TA1 goes alone. Groups share a reply if their GS would be the same."""
        replies = [_interchange_reply(groups[0])] if groups[0].envelope.get("isa14") == "1" else []
        alike: dict[tuple[DocumentType, str | None, str | None], list[CheckedGroup]] = defaultdict(list)
        for group in groups:
            if "gs06" in group.envelope:
                alike[_reply_kind(group.envelope), group.envelope.get("gs02"), group.envelope.get("gs03")].append(group)
        for (kind, _, _), answered in alike.items():
            envelope = answered[0].envelope
            report = _GroupReport(kind, self.quoter(partner, kind, envelope))
            replies.append(Reply(kind, [report.body(group) for group in answered], envelope))
        return replies

    def writer(self, partner: X12Settings, kind: DocumentType, envelope: EnvelopeFields) -> Writer:
        header, version = self.header(envelope), envelope.get("isa12", "")
        ours, theirs = (id_ if 2 <= len(id_ := envelope.get(name, "")) <= 15 else None for name in ("gs03", "gs02"))
        group = X12Group.model_construct(sender=ours, receiver=theirs, time_format=partner.group.time_format)
        mirrored: dict[str, object] = {
            "sender": X12Party.model_construct(qualifier=header.receiver.qualifier.ljust(2), id=header.receiver.id),
            "receiver": X12Party.model_construct(qualifier=header.sender.qualifier.ljust(2), id=header.sender.id),
            "version": version if RELEASE.fullmatch(version + "0") else partner.version,
            "test": header.test,
            "request_acknowledgment": False,
            "group": group,
            "document_types": {},
        }
        return partner.model_copy(update=mirrored).writer()


def _reply_kind(envelope: EnvelopeFields) -> DocumentType:
    """A 997 has the version of its group, without the number of a guide, which is no guide of the 997."""
    version = envelope.get("gs08", "")
    if IMPLEMENTATION_GUIDE.match(version):
        return DocumentType("x12", "999", _GUIDE_OF_999, "FA", _GUIDE_OF_999)
    versions = (version, version[:6], envelope.get("isa12", "") + "0", _USUAL_VERSION)
    version = next(each for each in versions if _VERSION.fullmatch(each))
    return DocumentType("x12", "997", re.sub(r"(?<=^\d{6})X\d{3}.*", "", version), "FA")


def _interchange_reply(group: CheckedGroup) -> Reply:
    faults, notes = group.envelope_faults(_INTERCHANGE), group.envelope_faults(_INTERCHANGE, tolerated=True)
    verdict, code = "R" if faults else "E" if notes else "A", "000"
    if found := faults or notes:
        code = _code_of(found[0], _INTERCHANGE_CODES) or _OTHER_INTERCHANGE_FAULT
    widths = {"isa13": 9, "isa09": 6, "isa10": 4}
    copied = (group.envelope.get(name, "").zfill(width)[-width:] for name, width in widths.items())
    body = segment("TA1", *copied, verdict, code)
    return Reply(DocumentType("x12", "TA1"), [body], group.envelope)


class _GroupReport:
    """Makes the body of a 997 or of a 999."""

    def __init__(self, kind: DocumentType, can_quote: Callable[[str], bool]) -> None:
        self._is_999 = kind.type == "999"
        self._prefix = "IK" if self._is_999 else "AK"
        self._can_quote = can_quote
        self._codes = (_SINCE_5010 if kind.version >= "005010" else {}) | (_ONLY_IN_999 if self._is_999 else {})

    def body(self, group: CheckedGroup) -> str:
        envelope = group.envelope
        guide = envelope.get("gs08", "") if self._is_999 else ""
        verdicts = [f"{self._prefix}5{ELEMENT}A{SEGMENT}"] * len(group.kinds)
        for index in {*group.faults, *group.notes} if group.kinds else ():
            verdicts[index] = "".join(self._verdict(group.faults.get(index, ()), group.notes.get(index, ())))
        ends = {
            kind: ELEMENT + kind.header if self._is_999 and kind.header.isalnum() else "" for kind in set(group.kinds)
        }
        responses = [
            f"AK2{ELEMENT}{kind.type}{ELEMENT}{number}{ends[kind]}{SEGMENT}{verdict}"
            for kind, number, verdict in zip(group.kinds, group.numbers, verdicts, strict=True)
        ]
        return "".join([segment("AK1", envelope.get("gs01", ""), envelope["gs06"], guide), *responses, _summary(group)])

    def _verdict(self, faults: Sequence[Problem], notes: Sequence[Problem]) -> Iterator[str]:
        own = [each for each in (*faults, *notes) if not is_about_envelope(each, _INTERCHANGE + _GROUP)]
        in_frame = [each for each in own if each.segment in ("ST", "SE") and _code_of(each, _SET_CODES)]
        in_body = [each for each in own if each not in in_frame]
        for (position, tag, in_elements), problems in by_segment(in_body).items():
            if re.fullmatch("[A-Z0-9]{2,3}", tag):
                yield from self._segment_notes(position, tag, problems, in_elements=in_elements)
        codes = [*(_code_of(each, _SET_CODES) for each in in_frame), *([_SEGMENTS_IN_ERROR] if in_body else [])]
        yield segment(f"{self._prefix}5", "R" if faults else "E" if own else "A", *dict.fromkeys(codes))

    def _segment_notes(
        self, position: int, tag: str, problems: Sequence[Problem], *, in_elements: bool
    ) -> Iterator[str]:
        first, loop = problems[0].code, (problems[0].loop or "")[:4] if self._is_999 else ""
        code = _ELEMENTS_IN_ERROR if in_elements else self._codes.get(first, _SEGMENT_CODES.get(first))
        yield segment(f"{self._prefix}3", tag, position, loop if loop.isalnum() else "", code or _UNEXPECTED_SEGMENT)
        for problem in problems[:_ELEMENT_NOTES]:
            if place := element_place(problem):
                code = self._codes.get(problem.code) or _ELEMENT_CODES.get(problem.code, _INVALID_VALUE)
                copy = (problem.value or "")[:_LONGEST_COPY].strip()
                where = [str(number) for number in place if number]
                yield segment(f"{self._prefix}4", where, "", code, copy if copy and self._can_quote(copy) else "")


def _summary(group: CheckedGroup) -> str:
    """The AK9 for a group: its verdict, its counts and the codes of its own faults."""
    received, accepted = len(group.kinds), max(len(group.kinds) - len(group.faults), 0)
    own = [*group.envelope_faults(_GROUP), *group.envelope_faults(_GROUP, tolerated=True)]
    claimed = next((each.value for each in own if each.code == "wrong-count"), None) or ""
    included = int(claimed) if re.fullmatch("[0-9]{1,6}", claimed) else received
    verdict = "R" if not accepted else "P" if group.faults else "E" if group.notes else "A"
    codes = dict.fromkeys(filter(None, (_code_of(each, _GROUP_CODES) for each in own)))
    return segment("AK9", verdict, included, received, accepted, *codes)


def _code_of(problem: Problem, codes: Mapping[str, str]) -> str:
    return codes.get(problem.code) or codes.get(problem.element or "", "")
