"""What the rest of the engine asks of a standard. X12, EDIFACT and custom formats each answer in one module."""

from __future__ import annotations

from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from datetime import datetime
from typing import NamedTuple, Protocol

from edibatch.core.documents import DocumentType
from edibatch.core.problems import Problem


class EnvelopeAddress(NamedTuple):
    """Whose counters these are, and whom an acknowledgment answers. Ids are `qualifier:id`, or empty for custom."""

    standard: str
    sender: str
    receiver: str
    test: bool


@dataclass(frozen=True, slots=True)
class Numbering:
    """One series of control numbers."""

    start: int
    end: int
    wrap: bool = False
    prefix: str = ""
    suffix: str = ""
    digits: int = 1
    """The least width of the number itself."""
    run_on: bool = True
    """False for ST02 and UNH01 when they restart in each group."""

    def text(self, number: int) -> str:
        return f"{self.prefix}{number:0{self.digits}}{self.suffix}"

    def step(self, number: int, by: int = 1) -> int:
        """The number `by` places later. Without `wrap` it may lie past `end`, and must not be used."""
        number += by
        if self.wrap and number > self.end:
            return self.start + (number - self.end - 1) % (self.end - self.start + 1)
        return number


@dataclass(frozen=True, slots=True)
class Prepared:
    """Bodies as one partner will get them, still in the neutral form, with what they will take up."""

    bodies: Sequence[str]
    """After `replace` and `transliterate`. The very list that was given, if nothing changed."""
    problems: Mapping[int, Sequence[Problem]]
    characters: Sequence[int]
    """With ST/SE, delimiters and release characters, but without the two places that hold the control number."""
    bytes: Sequence[int]
    """The same, encoded."""


@dataclass(frozen=True, slots=True)
class OutgoingGroup:
    """Prepared documents that share a group key. A partner without groups gets just one, whose number is unused."""

    number: int
    first_document: int
    kinds: Sequence[DocumentType]
    bodies: Sequence[str]


class GroupShape(NamedTuple):
    """As much of a group as its header and trailer depend on."""

    number: int
    kind: DocumentType
    documents: int


class Writer(Protocol):
    """Writes for one partner."""

    @property
    def address(self) -> EnvelopeAddress: ...

    @property
    def interchange_numbers(self) -> Numbering: ...

    @property
    def group_numbers(self) -> Numbering | None:
        """None where no group header is written."""

    @property
    def document_numbers(self) -> Numbering | None:
        """None where documents have no number."""

    def envelope_key(self, kind: DocumentType) -> str:
        """Documents share an interchange only if they agree on this."""

    def group_key(self, kind: DocumentType) -> str:
        """Documents share a group if they agree on this. Empty where no group header is written."""

    def written_version(self, kind: DocumentType) -> str:
        """The version that the envelope will declare, which the partner's settings may give."""

    def prepare(self, kind: DocumentType, bodies: Sequence[str]) -> Prepared:
        """Finds all that would keep each document from being written for this partner."""

    def envelope_bytes(self, number: int, groups: Sequence[GroupShape]) -> int:
        """Exactly what an interchange takes up beside its documents."""

    def interchange(self, number: int, groups: Sequence[OutgoingGroup], now: datetime) -> bytes:
        """The final bytes. With no groups, an empty envelope."""

    def documents(self, group: OutgoingGroup) -> bytes:
        """The documents with their ST/SE or UNH/UNT, and no envelope."""


def schema_kind(writer: Writer, kind: DocumentType) -> DocumentType:
    """What finds a document's schema: its type, with the guide that the partner's settings add to its version."""
    version = writer.written_version(kind)
    return kind._replace(header="", version=version if version.startswith(kind.version) else kind.version)
