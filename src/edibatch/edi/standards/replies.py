"""Our own acknowledgments of a received interchange: what each standard is given, and what it gives back."""

from __future__ import annotations

from abc import ABC, abstractmethod
from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass, field
from functools import cache
from string import ascii_letters, digits
from typing import Any, ClassVar, NamedTuple

from edibatch.core.documents import COMPONENT, ELEMENT, SEGMENT, DocumentType
from edibatch.core.problems import Problem
from edibatch.edi.writing.protocol import Writer

_ALWAYS_WRITABLE = dict.fromkeys(map(ord, ascii_letters + digits))

EnvelopeFields = Mapping[str, str]
"""By the names of the reader's properties, as `isa06`. An empty field is absent."""


class PartyId(NamedTuple):
    qualifier: str
    id: str

    def __str__(self) -> str:
        return f"{self.qualifier}:{self.id}" if self.qualifier else self.id


class InterchangeHeader(NamedTuple):
    sender: PartyId
    receiver: PartyId
    control_number: str
    test: bool


@dataclass
class CheckedGroup:
    """A received functional group, or the messages of an interchange that has none, with what is wrong with them."""

    envelope: EnvelopeFields
    kinds: list[DocumentType] = field(default_factory=list)
    numbers: list[str] = field(default_factory=list)
    """Each document's ST02 or UNH01."""
    faults: dict[int, Sequence[Problem]] = field(default_factory=dict)
    """By index, why a document is rejected. A fault in an envelope is on every document within it."""
    notes: dict[int, Sequence[Problem]] = field(default_factory=dict)
    """By index, the faults that the partner's `tolerate` lets pass."""

    def envelope_faults(self, tags: Sequence[str], *, tolerated: bool = False) -> list[Problem]:
        """Those of the header and trailer with these tags."""
        found = next(iter((self.notes if tolerated else self.faults).values()), ())
        return [problem for problem in found if is_about_envelope(problem, tags)]


class Reply(NamedTuple):
    """One interchange to send back, before it has its control numbers."""

    kind: DocumentType
    bodies: Sequence[str]
    envelope: EnvelopeFields
    """Of what it answers."""


class Replier(ABC):
    """How one standard's interchanges are told apart and answered."""

    interchange_prefix: ClassVar[str]
    group_prefix: ClassVar[str]
    """How the names of each envelope's fields begin."""
    number_field: ClassVar[str]
    """The field that holds a document's control number."""
    mirrored_fields: ClassVar[tuple[str, ...]]
    """The fields that `writer` reads, each given by the start of its name."""

    @abstractmethod
    def header(self, envelope: EnvelopeFields) -> InterchangeHeader: ...

    @abstractmethod
    def replies(self, partner: Any, groups: Sequence[CheckedGroup], *, unasked: bool) -> list[Reply]:
        """For the groups of one interchange. With `unasked`, also a CONTRL that UNB09 does not ask for."""

    @abstractmethod
    def writer(self, partner: Any, kind: DocumentType, envelope: EnvelopeFields) -> Writer:
        """The partner's writer, but with the received ids, version and test flag."""

    def quoter(self, partner: Any, kind: DocumentType, envelope: EnvelopeFields) -> Callable[[str], bool]:
        """Returns a test of whether a text can stand in a reply just as it is."""

        def is_writable(text: str) -> bool:
            return not writer().prepare(kind, [f"ZZZ{ELEMENT}{text}{SEGMENT}"]).problems

        verbatim = {"replace": {}, "transliterate": False}
        writer = cache(lambda: self.writer(partner.model_copy(update=verbatim), kind, envelope))
        return lambda text: (text.isascii() and text.isdigit()) or (text.isprintable() and is_writable(text))

    def writable(self, partner: Any, reply: Reply) -> Reply:
        """With only the `mirrored_fields`, and an X for each character of an id or number that cannot be sent back."""
        can_quote = self.quoter(partner, reply.kind, reply.envelope)

        def replaced(text: str, separators: str = "") -> str:
            unusual = set(text.translate(_ALWAYS_WRITABLE)).difference(separators)
            return text.translate({ord(each): "X" for each in unusual if not can_quote(each)}) if unusual else text

        bodies = [replaced(body, ELEMENT + SEGMENT + COMPONENT) for body in reply.bodies]
        fields = {name: value for name, value in reply.envelope.items() if name.startswith(self.mirrored_fields)}
        return Reply(reply.kind, bodies, {name: replaced(value) for name, value in fields.items()})


def is_about_envelope(problem: Problem, tags: Sequence[str]) -> bool:
    return problem.segment in tags and problem.position is None


def element_place(problem: Problem) -> tuple[int, int] | None:
    """The element and the component, or 0, that a problem names."""
    element, _, components = (problem.element or "").removeprefix(problem.segment or "").partition("-")
    component = components.partition("-")[0]
    return (int(element), int(component) if component.isdecimal() else 0) if element.isdecimal() else None


def by_segment(problems: Sequence[Problem]) -> dict[tuple[int, str, bool], list[Problem]]:
    """In order, by position, tag and whether they are about elements. A missing segment shares its position."""
    found: dict[tuple[int, str, bool], list[Problem]] = {}
    for problem in sorted(problems, key=lambda each: each.position or 0):
        if problem.position and problem.segment:
            found.setdefault((problem.position, problem.segment, bool(element_place(problem))), []).append(problem)
    return found
