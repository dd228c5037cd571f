"""What the reader asks of a standard, and what the scanner finds."""

from __future__ import annotations

import re
from abc import ABC, abstractmethod
from collections.abc import Collection, Mapping, Sequence
from dataclasses import dataclass
from typing import ClassVar, NamedTuple

from edibatch.core.documents import DocumentType
from edibatch.core.problems import Problem
from edibatch.edi.characters import CharacterSet
from edibatch.edi.file_delimiters import FileDelimiters
from edibatch.edi.notation import Elements


class Envelope(NamedTuple):
    """An interchange, a group or a transaction set. Its trailer holds a count, then the header's control number."""

    name: str
    header: str
    trailer: str
    number: int
    """Which element of the header holds the control number."""


class HeaderField(NamedTuple):
    """What a value in ISA, GS, ST, UNB, UNG or UNH must be."""

    element: int
    least: int
    """In characters, with any padding. 0 if it may be absent."""
    most: int
    form: str = ""
    """A form of date or time, or `9` for digits."""
    codes: Collection[str] = ()
    component: int = 0
    secret: bool = False
    """It may be blank, and is never shown."""
    differs_from: int = 0
    """An element that may not have the same value."""


@dataclass(frozen=True, slots=True)
class Opening:
    """The start of an interchange, or of documents that have no envelope."""

    grammar: Grammar
    delimiters: FileDelimiters
    header: str
    """ISA or UNB as raw neutral text, without its terminator. Empty where there is none."""
    length: int
    """In bytes."""
    codec: str = "ascii"
    """The one it declares."""
    advice: str = ""
    """UNA, as written."""
    padded: bool = False
    """Each segment is a line, and the header's shows that spaces at the end of a line are no data."""
    extension: str = ""
    """ISX, as written."""
    ambiguous_separator: bool = False
    """The component separator could as well be a repetition separator, or part of a number."""
    characters: CharacterSet | None = None
    """The set that it declares, where that can be checked."""


class UnreadableHeaderError(Exception):
    """The text begins as an interchange does, and is none. The message says why."""


class Grammar(ABC):
    standard: ClassVar[str]
    interchange: ClassVar[Envelope]
    group: ClassVar[Envelope]
    document: ClassVar[Envelope]
    openers: ClassVar[tuple[bytes, ...]]
    """The tags that can begin an interchange."""
    signature: ClassVar[bytes]
    """A pattern that is sure enough to find an interchange amid other text."""
    binary_tags: ClassVar[Mapping[str, int]] = {}
    """For each segment with a payload, the element that holds its length."""
    lone_tags: ClassVar[tuple[str, ...]] = ()
    """Segments that are documents by themselves."""
    service_tags: ClassVar[tuple[str, ...]] = ()
    """Segments between documents that belong to the envelope."""
    delimiter_tags: ClassVar[tuple[str, ...]] = ()
    """Segments that declare a delimiter, and are read only right after the interchange's header."""
    fields: ClassVar[Mapping[str, Mapping[str, tuple[int, int]]]]
    """For each header, the element and component of each property."""
    identity: ClassVar[tuple[str, ...]]
    """The properties that say which document this is. The sender and the interchange's number come first."""
    document_header: ClassVar[re.Pattern[str]]
    """Captures what is before the control number, the number, and what is after it."""

    @abstractmethod
    def open(self, head: bytes) -> Opening | None:
        """None if the bytes do not begin in this standard."""

    @abstractmethod
    def kind(self, header: Elements, group: Mapping[str, str]) -> DocumentType: ...

    @abstractmethod
    def allowed_counts(self, groups: int, ungrouped: int, lone: int) -> tuple[str, range]:
        """What the interchange's trailer counts, and the counts that are right."""

    def normalize(self, text: str, opening: Opening) -> str:
        return text

    @abstractmethod
    def header_fields(self, header: Elements) -> Sequence[HeaderField]:
        """What the values in the header of an interchange, a group or a document must be."""

    def group_faults(self, kind: DocumentType) -> list[Problem]:
        """Why documents of this kind do not belong in the group that they came in."""
        return []

    def delimiter_faults(self, bodies: Sequence[str], opening: Opening) -> dict[int, list[Problem]]:
        """By index, where it cannot be told whether a character is a separator or data."""
        return {}

    def properties(self, header: Elements) -> dict[str, str]:
        places = self.fields.get(header.tag, {})
        return header.named(places)


def same_number(one: str, other: str) -> bool:
    return one == other or plain_number(one) == plain_number(other)


def plain_number(text: str) -> str:
    """A control number as it is compared: `0001` is `1`."""
    text = text.strip()
    return (text.lstrip("0") or "0") if text.isdigit() else text
