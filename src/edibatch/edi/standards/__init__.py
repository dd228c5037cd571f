"""The registry of standards. A new one is a package or module here that makes a `Standard`, and a line below."""

from __future__ import annotations

import re
from collections.abc import Sequence
from dataclasses import replace
from typing import TYPE_CHECKING, Literal, Union

from edibatch.core.documents import COMPONENT, ELEMENT, REPETITION, Chunk, DocumentType, Layout
from edibatch.edi import binary
from edibatch.edi.acknowledgment import Acknowledgment
from edibatch.edi.answers import BusinessAnswer
from edibatch.edi.delimiters import Delimiters
from edibatch.edi.notation import layout_delimiters, segment_texts
from edibatch.edi.references import Reference, find_references
from edibatch.edi.standards.custom import CUSTOM
from edibatch.edi.standards.edifact import EDIFACT
from edibatch.edi.standards.x12 import X12
from edibatch.edi.writing.protocol import Writer
from edibatch.edi.writing.settings import PartnerSettings

STANDARDS = {standard.name: standard for standard in (X12, EDIFACT, CUSTOM)}

GRAMMARS = tuple(standard.grammar for standard in STANDARDS.values() if standard.grammar)
ACKNOWLEDGMENT_TYPES = tuple(type_ for standard in STANDARDS.values() for type_ in standard.acknowledgments)

# For settings: pydantic reads the choices from the registry, which a type checker cannot.
if TYPE_CHECKING:
    StandardName = str
    AnyPartner = PartnerSettings
else:
    StandardName = Literal[tuple(STANDARDS)]
    AnyPartner = Union[tuple(standard.partner for standard in STANDARDS.values())]  # noqa: UP007

_STAND_IN = re.compile(f"[^{ELEMENT}{COMPONENT}]*{COMPONENT}0{ELEMENT}")
_UNDECLARED = Layout("*", "\n", ":", "^")


def default_writer(standard: str, *, repetitions: bool = False) -> Writer:
    """The writer for documents that have no partner: the default delimiters, in UTF-8."""
    found = STANDARDS[standard]
    settings = {"standard": standard, **found.default_partner, **(found.for_repetitions if repetitions else {})}
    return found.partner.model_validate(settings).writer()


def usual_delimiters(kind: DocumentType) -> Delimiters:
    """The delimiters with which maps and messages write this kind of document."""
    return STANDARDS[kind.standard].notation or layout_delimiters(kind.layout or _UNDECLARED)


def usual_notation(kind: DocumentType, body: str) -> list[str]:
    """Writes a body one segment a line, without terminators, as a map's templates do."""
    delimiters = usual_delimiters(kind)
    if STANDARDS[kind.standard].notation and REPETITION not in body:
        delimiters = replace(delimiters, repetition="")
    return [binary.described(delimiters.write(text)) for text in segment_texts(body)]


def is_acknowledgment(kind: DocumentType) -> bool:
    return kind.type in STANDARDS[kind.standard].acknowledgments


def read_acknowledgment(chunk: Chunk, index: int) -> Acknowledgment:
    """Reads a 997, 999, TA1 or CONTRL. Raises UnreadableAcknowledgmentError if what it says is in any doubt."""
    kind = chunk.kinds[index]
    return STANDARDS[kind.standard].acknowledgments[kind.type](kind.type, chunk.bodies[index], _envelope(chunk, index))


def is_business_answer(kind: DocumentType) -> bool:
    return STANDARDS[kind.standard].answer_reader(kind) is not None


def read_business_answer(chunk: Chunk, index: int) -> BusinessAnswer:
    """Reads an 824, a 277CA or an APERAK. Raises UnreadableAcknowledgmentError if what it says is in any doubt."""
    kind = chunk.kinds[index]
    reader = STANDARDS[kind.standard].answer_reader(kind)
    assert reader, "only a business answer is read as one"
    return reader(chunk.bodies[index], _envelope(chunk, index))


def reference_texts(kind: DocumentType, bodies: Sequence[str]) -> list[str]:
    """For each body, the text of its own number and of those that it refers to."""
    texts = find_references(STANDARDS[kind.standard].reference_rules(kind.type), bodies)
    # A document that will be combined has a stand-in for the number of its set.
    return [_STAND_IN.sub("", text) for text in texts] if kind.combine else texts


def is_own_number(kind: DocumentType, reference: Reference) -> bool:
    return any(rule.own and rule.name == reference.name for rule in STANDARDS[kind.standard].reference_rules(kind.type))


def _envelope(chunk: Chunk, index: int) -> dict[str, str]:
    return {name: value for name, column in chunk.properties.items() if (value := column.values[index])}
