"""Reads ISA, GS and ST."""

from __future__ import annotations

import re
from collections.abc import Mapping, Sequence
from typing import ClassVar

from edibatch.core.documents import ELEMENT, SEGMENT, DocumentType
from edibatch.core.problems import Problem
from edibatch.edi.dates import DATE, TIME
from edibatch.edi.delimiters import trim
from edibatch.edi.file_delimiters import (
    LINE_BREAKS,
    NEWLINE,
    PICTURES,
    WRAP,
    characters,
    file_delimiters,
    is_delimiter,
    wrapped,
)
from edibatch.edi.notation import Elements, quoted
from edibatch.edi.standards.grammar import Envelope, Grammar, HeaderField, Opening, UnreadableHeaderError
from edibatch.edi.standards.x12.functional_ids import functional_ids
from edibatch.edi.standards.x12.separators import separator_faults
from edibatch.edi.standards.x12.versions import RELEASE, has_repetition, implied_implementation

_CHARACTER = rb"(?:[\xc2-\xdf][\x80-\xbf]|[\xe0-\xef][\x80-\xbf]{2}|[^\r\n])"
_START = re.compile(wrapped(b"ISA") + WRAP + rb"(?![A-Za-z0-9 ])(" + _CHARACTER + b")")
_END = re.compile(WRAP + b"(" + _CHARACTER + rb")([ \t\r\n]*)(" + _CHARACTER + b")")
_BARE = re.compile(
    rb"(?:ST(\W)[0-9]{3}\1\w+(?:\1\w+)?|GS(\W)\w\w(?:\2.{0,15}?){2}\2[0-9]{6,8}\2[0-9]+\2[0-9]+\2\w+\2\w+)(\W)"
)
_ISA_ELEMENTS = 16
_PICTURED = str.maketrans(PICTURES)
_ISA = (
    *(HeaderField(element, 2, 2) for element in (1, 3, 5, 7)),
    *(HeaderField(element, 10, 10, secret=True) for element in (2, 4)),
    *(HeaderField(element, 15, 15) for element in (6, 8)),
    HeaderField(9, 6, 6, "YYMMDD"),
    HeaderField(10, 4, 4, "HHMM"),
    HeaderField(11, 0, 3, differs_from=16),
    HeaderField(12, 5, 5, "9"),
    HeaderField(13, 9, 9, "9"),
    HeaderField(14, 1, 1, codes=("0", "1")),
    HeaderField(15, 1, 1, codes=("P", "T", "I")),
)
_GS = (
    HeaderField(1, 2, 2),
    *(HeaderField(element, 2, 15) for element in (2, 3)),
    HeaderField(5, 4, 8, TIME),
    HeaderField(6, 1, 9, "9"),
    HeaderField(7, 1, 2, codes=("X", "T")),
    HeaderField(8, 1, 12),
)
_ST = (HeaderField(1, 3, 3, "9"), HeaderField(2, 4, 9))


class X12Grammar(Grammar):
    standard = "x12"
    interchange = Envelope("interchange", "ISA", "IEA", 13)
    group = Envelope("group", "GS", "GE", 6)
    document = Envelope("document", "ST", "SE", 2)
    openers = (b"ISA",)
    signature = rb"ISA(?P<isa>[^\w\s]|\t)[0-9]{2}(?P=isa)"
    binary_tags: ClassVar = {"BIN": 1, "BDS": 2}
    lone_tags = ("TA1",)
    service_tags = ("ISB", "ISE")
    delimiter_tags = ("ISX",)
    fields: ClassVar = {
        "ISA": {f"isa{number:02}": (number, 1) for number in range(1, 17) if number not in (2, 4)},
        "GS": {f"gs{number:02}": (number, 1) for number in range(1, 9)},
        "ST": {f"st{number:02}": (number, 1) for number in range(1, 4)},
    }
    identity = ("isa06", "isa13", "isa05", "isa07", "isa08", "isa15", "gs02", "gs03", "gs06")
    document_header = re.compile(
        f"ST{ELEMENT}(?<={SEGMENT}...)([^{ELEMENT}{SEGMENT}]*{ELEMENT}?)([^{ELEMENT}{SEGMENT}]*)([^{SEGMENT}]*){SEGMENT}"
    )

    def open(self, head: bytes) -> Opening | None:
        if start := _START.match(head):
            return self._open_interchange(head, start[1])
        if (bare := _BARE.match(head)) and (element := bare[1] or bare[2]) != bare[3]:
            segment = NEWLINE if bare[3] in LINE_BREAKS else bare[3]
            if is_delimiter(element) and is_delimiter(segment) and element not in LINE_BREAKS:
                return Opening(self, file_delimiters(element, b"", b"", segment), "", 0)
        return None

    def _open_interchange(self, head: bytes, element: bytes) -> Opening:
        """Goes by the separators, not the columns, since many systems leave the padding out."""
        *written, rest = head.split(element, _ISA_ELEMENTS)
        end = _END.match(rest)
        if len(written) < _ISA_ELEMENTS or not end:
            raise UnreadableHeaderError("ISA does not have 16 elements")
        fields = [field.translate(None, LINE_BREAKS) for field in written]
        component, gap, segment = end.groups()
        length = len(head) - len(rest) + end.end()
        if not is_delimiter(segment) and gap.strip(b" \t"):
            segment, length = NEWLINE, length - len(segment)
        if not is_delimiter(segment) or segment == element or not fields[12].strip().isdigit():
            raise UnreadableHeaderError("ISA does not have its version in ISA12 and a terminator after ISA16")
        padded = segment == NEWLINE and gap.startswith((b" ", b"\t"))
        texts = [field.decode("latin-1") for field in (*fields, component)]
        if not "".join(texts).isprintable():
            texts = [text.translate(_PICTURED) for text in texts]
        if not is_delimiter(component) or component in (element, segment):
            component = b""
        repetition = fields[11]
        usable = is_delimiter(repetition) and len(characters(repetition)) == 1
        repeats = usable and has_repetition(texts[12])
        ambiguous = component in (b".", b",", b"-") or (repeats and repetition == component)
        if not repeats or repetition in (component, segment):
            repetition = b""
        extension = _extension(head[length:], element, segment)
        release = extension["release"] if extension else b""
        if release and (
            not is_delimiter(release) or len(characters(release)) > 1 or release in (component, repetition)
        ):
            raise UnreadableHeaderError("the release character in ISX01 must be one character, and no other delimiter")
        return Opening(
            self,
            file_delimiters(element, component, repetition, segment, release),
            ELEMENT.join(texts),
            length + (extension.end() if extension else 0),
            padded=padded,
            extension=extension[0].strip().decode("latin-1") if extension else "",
            ambiguous_separator=ambiguous,
        )

    def kind(self, header: Elements, group: Mapping[str, str]) -> DocumentType:
        document_type, implementation = header.get(1), header.get(3)
        version = group.get("gs08") or (implementation if RELEASE.match(implementation) else "")
        after = ELEMENT.join(header.after(2))
        # An empty element keeps the writer from adding an ST03 that the document did not come with.
        if not after and implied_implementation(document_type, version):
            after = ELEMENT
        return DocumentType("x12", document_type, version, group.get("gs01", ""), after)

    def allowed_counts(self, groups: int, ungrouped: int, lone: int) -> tuple[str, range]:
        """A TA1 is no group, but many systems count it as one."""
        return "groups", range(groups, groups + lone + 1)

    def normalize(self, text: str, opening: Opening) -> str:
        return trim(SEGMENT.join(line.rstrip(" \t") for line in text.split(SEGMENT))) if opening.padded else text

    def header_fields(self, header: Elements) -> Sequence[HeaderField]:
        if header.tag != "GS":
            return _ISA if header.tag == "ISA" else _ST
        return (*_GS, HeaderField(4, 6, 8, "CCYYMMDD" if header.get(8) >= "004010" else DATE))

    def group_faults(self, kind: DocumentType) -> list[Problem]:
        right = functional_ids(kind.type)
        if not (kind.group and right) or kind.group in right:
            return []
        message = f"GS01 is {quoted(kind.group)}, but transaction set {kind.type} belongs in {' or '.join(right)}"
        remedy = "Ask the sender for a corrected file. If the partner wants that id, let it `tolerate` this fault."
        return [Problem("wrong-functional-id", message, remedy, segment="GS", element="GS01", value=kind.group)]

    def delimiter_faults(self, bodies: Sequence[str], opening: Opening) -> dict[int, list[Problem]]:
        return separator_faults(bodies, opening)


def _extension(after_isa: bytes, element: bytes, segment: bytes) -> re.Match[bytes] | None:
    """Matches the ISX that may follow ISA from version 00704. Its first element is a release character."""
    end = b"\r\n" if segment == NEWLINE else re.escape(segment)
    separator = re.escape(element)
    start = rb"\s*" + wrapped(b"ISX" + element) + (b"" if segment == NEWLINE else WRAP)
    return re.match(b"%b(?P<release>[^%b%b\r\n]*)[^%b]*[%b]+" % (start, separator, end, end, end), after_isa)
