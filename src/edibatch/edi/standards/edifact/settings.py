"""The settings that say how an EDIFACT partner's envelopes are written."""

from __future__ import annotations

import re
from typing import Annotated, Any, Literal, Self

from pydantic import Field, field_validator, model_validator

from edibatch.core.problems import Problem, suggestion
from edibatch.core.settings import Settings
from edibatch.edi.standards.edifact.character_sets import CHARACTER_SETS
from edibatch.edi.writing.settings import (
    Delimiter,
    DelimiterSettings,
    EnvelopeCodec,
    EnvelopeNumbers,
    PartnerSettings,
    text_of,
)


class EdifactApplication(Settings):
    id: Annotated[str, text_of(1, 35)]
    """The party's id, such as a GLN."""
    qualifier: Annotated[str, text_of(0, 4)] = ""
    """The kind of id, such as 14 or ZZZ."""


class EdifactParty(EdifactApplication):
    routing: Annotated[str, text_of(0, 35)] = ""
    """The routing address, or in syntax 4 the internal id."""
    sub_id: Annotated[str, text_of(0, 35)] = ""
    """The internal sub-id of syntax 4."""


class EdifactPassword(Settings):
    value: Annotated[str, text_of(0, 14)] = Field(default="", repr=False)
    """The recipient's reference or password."""
    qualifier: Annotated[str, text_of(0, 2)] = ""
    """AA for a reference, BB for a password."""


class EdifactDelimiters(DelimiterSettings):
    element: Delimiter = "+"
    """Between elements."""
    component: Delimiter = ":"
    """Between components."""
    repetition: Delimiter = "*"
    """Between repeats of an element, in syntax 4."""
    segment: Delimiter = "'"
    """After each segment."""
    release: Delimiter = "?"
    """Before a delimiter that is data."""

    def _unused(self) -> tuple[str, ...]:
        """Whether the repetition separator is in use depends on the partner's syntax."""
        return ("suffix",) if "repetition" in self.model_fields_set else ("suffix", "repetition")


class EdifactGroup(Settings):
    """The fields of UNG. What is not set follows from the document and the partner's ids."""

    functional_id: Annotated[str, text_of(1, 6)] | None = None
    """UNG01. By default the document's type."""
    sender: EdifactApplication | None = None
    """UNG02."""
    receiver: EdifactApplication | None = None
    """UNG03."""
    agency: Annotated[str, text_of(1, 3)] | None = None
    """UNG06."""
    version: Annotated[str, text_of(1, 14)] | None = None
    """UNG07, as in D:96A or D:96A:EAN008."""
    password: Annotated[str, text_of(0, 14)] = Field(default="", repr=False)
    """UNG08."""


class EdifactEnvelopeSettings(PartnerSettings):
    standard: Literal["edifact"]
    """UN/EDIFACT, and its subsets such as EANCOM."""
    sender: EdifactParty
    """Our own id: UNB02."""
    receiver: EdifactParty
    """The partner's id: UNB03."""
    syntax: str = "UNOC:3"
    """UNB01: the character set, which picks the encoding, and the syntax version."""
    encoding: EnvelopeCodec | None = None
    """For a partner who wants another encoding than `syntax` declares. All its characters are then allowed."""
    delimiters: EdifactDelimiters = Field(default_factory=EdifactDelimiters)
    """The delimiters that the partner wants."""
    decimal: Literal[".", ","] = "."
    """The decimal mark in numbers."""
    release_also: str = ""
    """More characters to write behind the release character, as in ",". The mark in a number never is."""
    una: bool = True
    """Write UNA, which declares the delimiters."""
    ung: bool = False
    """Put documents in groups, between UNG and UNE."""
    password: EdifactPassword = Field(default_factory=EdifactPassword)
    """UNB06."""
    application_reference: Annotated[str, text_of(0, 14)] = ""
    """UNB07."""
    priority: Annotated[str, text_of(0, 1)] = ""
    """UNB08."""
    request_acknowledgment: bool = False
    """UNB09: asks for a CONTRL."""
    agreement: Annotated[str, text_of(0, 35)] = ""
    """UNB10, such as EANCOM."""
    group: EdifactGroup = Field(default_factory=EdifactGroup)
    """The group's fields, for every document type."""
    document_types: dict[str, EdifactGroup] = Field(default_factory=dict)
    """By document type, the group's fields that differ from `group`."""
    numbers: EnvelopeNumbers = Field(default_factory=EnvelopeNumbers)
    """The control numbers."""

    @property
    def syntax_version(self) -> int:
        return int(self.syntax.split(":")[1])

    def warnings(self) -> list[Problem]:
        if self.una or self.syntax_version == 4 or self.syntax.startswith("UNOA"):
            return []
        message = (
            f"without UNA, a strict reader of {self.syntax} expects the control characters IS1, IS3 and IS4 as "
            "separators. Before syntax 4, :+' are the defaults of UNOA alone"
        )
        return [Problem("una-needed", message, "Remove `una: false`, unless the partner's guide asks for it.")]

    @field_validator("release_also", mode="before")
    @classmethod
    def _punctuation(cls, given: Any) -> str:
        characters = "".join(map(str, given)) if isinstance(given, list) else str(given)
        if any(each.isalnum() or each.isspace() or not each.isprintable() for each in characters):
            raise ValueError('can hold only punctuation, without spaces, as in ",*"')
        return characters

    @field_validator("syntax")
    @classmethod
    def _known_syntax(cls, syntax: str) -> str:
        syntax = syntax.upper()
        if not re.fullmatch(r"\w+:([123]|4(:[A-Z0-9]{0,6}){0,3})", syntax):
            raise ValueError("must be a character set and a syntax version from 1 to 4, as in UNOC:3")
        if (level := syntax.partition(":")[0]) not in CHARACTER_SETS:
            raise ValueError(f"{level} is not a character set of EDIFACT. {suggestion('', CHARACTER_SETS)}")
        return syntax

    @field_validator("document_types")
    @classmethod
    def _message_types(cls, types: dict[str, EdifactGroup]) -> dict[str, EdifactGroup]:
        for name in types:
            if not re.fullmatch("[A-Z0-9]{1,6}", name):
                raise ValueError(f'"{name}" is not a message type, such as ORDERS')
        return types

    @model_validator(mode="after")
    def _check_delimiters(self) -> Self:
        chosen = self.delimiters
        used = chosen.component + chosen.element + chosen.release + chosen.segment
        if self.syntax_version == 4:
            if chosen.repetition in used:
                raise ValueError(
                    f'syntax 4 has a repetition separator, and "{chosen.repetition}" is taken. Set another'
                )
            used += chosen.repetition
        if self.decimal in used or "." in used:
            raise ValueError("a decimal mark cannot be a delimiter")
        if not self.una and used not in (":+?'", ":+?'*"):
            raise ValueError("without UNA the partner cannot know these delimiters. Keep `una`, or the usual ones")
        return self
