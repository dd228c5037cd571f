"""All that the rest of edibatch needs to know of one standard."""

from __future__ import annotations

from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass, field
from typing import Any, NamedTuple

from edibatch.core.documents import DocumentType
from edibatch.edi.acknowledgment import Acknowledgment
from edibatch.edi.answers import BusinessAnswer
from edibatch.edi.delimiters import Delimiters
from edibatch.edi.references import ReferenceRule
from edibatch.edi.standards.grammar import Grammar
from edibatch.edi.standards.replies import Replier
from edibatch.edi.standards.roles import SegmentRoles
from edibatch.edi.standards.rules import StandardRules
from edibatch.edi.writing.settings import PartnerSettings

AcknowledgmentReader = Callable[[str, str, Mapping[str, str]], Acknowledgment]
"""Takes a document's type, its body and its envelope's fields."""

AnswerReader = Callable[[str, Mapping[str, str]], BusinessAnswer]
"""Takes a body and its envelope's fields."""

ANONYMOUS = {
    "sender": {"qualifier": "ZZ", "id": "SENDER"},
    "receiver": {"qualifier": "ZZ", "id": "RECEIVER"},
    "encoding": "utf-8",
}


class KeyForm(NamedTuple):
    """What a map's `type`, `version` or `group` must look like."""

    pattern: str
    example: str


@dataclass(frozen=True, eq=False)
class Standard:
    name: str
    """As `standard:` spells it in a partner, a map or a schema."""
    partner: type[PartnerSettings]
    """A partner's settings, which also make its writer."""
    rules: StandardRules
    default_partner: Mapping[str, Any] = field(default_factory=dict)
    """The settings with which a document is written when no partner is named."""
    for_repetitions: Mapping[str, Any] = field(default_factory=dict)
    """What those settings need beside, to write repeated elements."""
    grammar: Grammar | None = None
    """How its files are recognized and read. None if only a map can tell."""
    notation: Delimiters | None = None
    """The delimiters in maps and messages. None if each map declares its own."""
    map_keys: Mapping[str, KeyForm] = field(default_factory=dict)
    acknowledgments: Mapping[str, AcknowledgmentReader] = field(default_factory=dict)
    """By document type."""
    replier: Replier | None = None
    """Writes our own acknowledgments. None if its documents cannot be received."""
    roles: SegmentRoles = field(default_factory=SegmentRoles)
    answer_reader: Callable[[DocumentType], AnswerReader | None] = lambda kind: None
    """For the kinds of document that are business answers."""
    reference_rules: Callable[[str], Sequence[ReferenceRule]] = lambda document_type: ()
    media_type: str = "application/octet-stream"
    biztalk_encoding: str | None = None
    """Its number in BizTalk's `EncodingType` properties."""
