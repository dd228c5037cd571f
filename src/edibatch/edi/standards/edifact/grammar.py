"""Reads UNA, UNB, UNG and UNH."""

from __future__ import annotations

import re
from collections.abc import Mapping, Sequence
from typing import ClassVar

from edibatch.core.documents import COMPONENT, ELEMENT, SEGMENT, DocumentType
from edibatch.edi.dates import DATE
from edibatch.edi.file_delimiters import (
    LINE_BREAKS,
    NEWLINE,
    WRAP,
    characters,
    file_delimiters,
    is_delimiter,
    wrapped,
)
from edibatch.edi.notation import Elements
from edibatch.edi.standards.edifact import decimals
from edibatch.edi.standards.edifact.character_sets import CHARACTER_SETS
from edibatch.edi.standards.grammar import Envelope, Grammar, HeaderField, Opening, UnreadableHeaderError

_HEADER = b"U" + WRAP + b"N" + WRAP + b"([BGH])" + WRAP
_ADVICE = re.compile(wrapped(b"UNA") + rb"([^A-Za-z0-9]+)(?=" + _HEADER + b")")
_NO_ADVICE = re.compile(rb"()(?=" + _HEADER + rb"([+\x1d]))")
# In UNA's order: component, element, decimal mark, release, repetition, segment.
_DEFAULTS = {b"+": characters(b":+.?*'"), b"\x1d": characters(b"\x1f\x1d.  \x1c")}
_UNB = (
    HeaderField(1, 4, 4, codes=CHARACTER_SETS, component=1),
    HeaderField(1, 1, 1, codes=("1", "2", "3", "4"), component=2),
    *(HeaderField(element, 1, 35, component=1) for element in (2, 3)),
    *(HeaderField(element, 0, 4, component=2) for element in (2, 3)),
    HeaderField(4, 4, 4, "HHMM", component=2),
    HeaderField(5, 1, 14),
)
_UNG = (HeaderField(4, 0, 8, DATE, component=1), HeaderField(4, 0, 4, "HHMM", component=2), HeaderField(5, 1, 14))
_UNH = (HeaderField(1, 1, 14), *(HeaderField(2, 1, 6 if part == 1 else 3, component=part) for part in range(1, 5)))


def _places(tag: str, *widths: int) -> dict[str, tuple[int, int]]:
    """Given each element's number of components. 0 leaves a password out."""
    return {
        f"{tag}{element}_{component}" if width > 1 else f"{tag}{element}": (element, component)
        for element, width in enumerate(widths, 1)
        for component in range(1, width + 1)
    }


class EdifactGrammar(Grammar):
    standard = "edifact"
    interchange = Envelope("interchange", "UNB", "UNZ", 5)
    group = Envelope("group", "UNG", "UNE", 5)
    document = Envelope("document", "UNH", "UNT", 1)
    openers = (b"UNA", b"UNB")
    signature = rb"UNA[^A-Za-z0-9]{5,20}UN[BGH]|UNB[+\x1d][A-Z]{4}"
    fields: ClassVar = {
        "UNB": _places("unb", 4, 4, 4, 2, 1, 0, 1, 1, 1, 1, 1),
        "UNG": _places("ung", 1, 2, 2, 2, 1, 1, 3),
        "UNH": _places("unh", 1, 7, 1, 2),
    }
    identity = ("unb2_1", "unb5", "unb2_2", "unb3_1", "unb3_2", "unb11", "ung2_1", "ung3_1", "ung5")
    document_header = re.compile(f"UNH{ELEMENT}(?<={SEGMENT}....)()([^{ELEMENT}{SEGMENT}]*)([^{SEGMENT}]*){SEGMENT}")

    def open(self, head: bytes) -> Opening | None:
        if start := _ADVICE.match(head):
            declared = _declared(start[1])
        elif start := _NO_ADVICE.match(head):
            declared = _DEFAULTS[start[3]]
        elif re.match(rb"UN[AB][^\w ]", head):
            raise UnreadableHeaderError("it has neither a UNA of six characters before UNB, nor the usual delimiters")
        else:
            return None
        component, element, decimal, release, repetition, segment = (character.strip(b" ") for character in declared)
        used = [character for character in (component, element, release, segment) if character]
        if not (component and element and segment) or len(set(used)) < len(used) or decimal in used:
            raise UnreadableHeaderError("UNA must declare different characters as its delimiters")
        delimiters = file_delimiters(element, component, b"", segment, release)
        advice = "UNA" + b"".join(declared).decode("latin-1").rstrip("\n") if start[1] else ""
        if start[2] != b"B":
            return Opening(self, delimiters, "", start.end(), advice=advice)
        if not (end := delimiters.first_end(head, start.end(), len(head))):
            raise UnreadableHeaderError("UNB has no segment terminator")
        header = delimiters.neutral(head[start.end() : end.start()])
        fields = Elements(header)
        if fields.get(1, 2) == "4" and is_delimiter(repetition):
            if repetition in used:
                raise UnreadableHeaderError("in syntax 4, UNA's repetition separator must differ from the others")
            delimiters = file_delimiters(element, component, repetition, segment, release)
        declared_set = CHARACTER_SETS.get(fields.get(1).upper())
        codec = declared_set.codec if declared_set else "ascii"
        # Text under UNOX may hold any character, behind the escapes of ISO 2022.
        checked = None if fields.get(1).upper() == "UNOX" else declared_set
        return Opening(self, delimiters, header, end.end(), codec, advice, characters=checked)

    def kind(self, header: Elements, group: Mapping[str, str]) -> DocumentType:
        document_type, *version = header.whole(2).split(COMPONENT)
        after = ELEMENT.join(header.after(2))
        return DocumentType("edifact", document_type.strip(), ":".join(version), group.get("ung1", ""), after)

    def header_fields(self, header: Elements) -> Sequence[HeaderField]:
        if header.tag != "UNB":
            return _UNG if header.tag == "UNG" else _UNH
        return (*_UNB, HeaderField(4, 6, 8, "CCYYMMDD" if header.get(1, 2) == "4" else "YYMMDD", component=1))

    def allowed_counts(self, groups: int, ungrouped: int, lone: int) -> tuple[str, range]:
        return "groups" if groups else "documents", range(groups + ungrouped, groups + ungrouped + 1)

    def normalize(self, text: str, opening: Opening) -> str:
        """Only here is it known that 1,500 has a decimal comma. Where UNA declares a point, it stays in doubt."""
        return text if opening.advice[5:6] == "." else decimals.with_mark(text, ".")


def _declared(written: bytes) -> list[bytes]:
    delimiters = characters(written.translate(None, LINE_BREAKS))
    if len(delimiters) >= 6 and delimiters[5] != b" " and not b"".join(delimiters[6:]).strip():
        return delimiters[:6]
    if len(delimiters) >= 5 and not b"".join(delimiters[5:]).strip():
        # The terminator is a line break, or else an editor has dropped the space before it.
        by_line = delimiters[4] in b" *" or (delimiters[4] != b"'" and written.rstrip(b" \t").endswith((b"\r", b"\n")))
        return [*delimiters[:5], NEWLINE] if by_line else [*delimiters[:4], b" ", delimiters[4]]
    raise UnreadableHeaderError("UNA does not have six characters")
