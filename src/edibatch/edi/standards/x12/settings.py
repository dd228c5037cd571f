"""The settings that say how an X12 partner's envelopes are written."""

from __future__ import annotations

import re
from typing import Annotated, Literal

from pydantic import Field, field_validator

from edibatch.core.settings import Settings
from edibatch.edi.standards.x12.versions import RELEASE
from edibatch.edi.writing.settings import (
    Delimiter,
    DelimiterSettings,
    EnvelopeCodec,
    EnvelopeNumbers,
    PartnerSettings,
    text_of,
)


class X12Party(Settings):
    qualifier: Annotated[str, text_of(2, 2)]
    """ISA05 or ISA07, such as ZZ or 01."""
    id: Annotated[str, text_of(1, 15)]
    """ISA06 or ISA08, without its padding."""


class X12Credential(Settings):
    qualifier: Annotated[str, text_of(2, 2)] = "00"
    """ISA01 or ISA03."""
    value: Annotated[str, text_of(0, 10)] = Field(default="", repr=False)
    """ISA02 or ISA04, without its padding."""


class X12Delimiters(DelimiterSettings):
    element: Delimiter = "*"
    """Between elements."""
    component: Delimiter = ">"
    """Between components: ISA16."""
    repetition: Delimiter = "^"
    """Between repeats of an element: ISA11, from version 00402."""
    segment: Delimiter = "~"
    """After each segment."""


class X12Group(Settings):
    """The fields of GS and ST. What is not set follows from the document and the partner's ids."""

    functional_id: Annotated[str, text_of(2, 2)] | None = None
    """GS01."""
    sender: Annotated[str, text_of(2, 15)] | None = None
    """GS02."""
    receiver: Annotated[str, text_of(2, 15)] | None = None
    """GS03."""
    date_format: Literal["CCYYMMDD", "YYMMDD"] | None = None
    """Of GS04. By default it has a century from version 004010."""
    time_format: Literal["HHMM", "HHMMSS", "HHMMSSD", "HHMMSSDD"] = "HHMM"
    """Of GS05."""
    agency: Annotated[str, text_of(1, 2)] = "X"
    """GS07."""
    version: Annotated[str, text_of(1, 12)] | None = None
    """GS08."""
    implementation: Annotated[str, text_of(0, 35)] | None = None
    """ST03. Write "" for none."""


class X12EnvelopeSettings(PartnerSettings):
    standard: Literal["x12"]
    """ASC X12."""
    sender: X12Party
    """Our own id."""
    receiver: X12Party
    """The partner's id."""
    delimiters: X12Delimiters = Field(default_factory=X12Delimiters)
    """The delimiters that the partner wants."""
    encoding: EnvelopeCodec = "ascii"
    """The encoding of the file, such as utf-8 or latin-1."""
    character_set: Literal["basic", "extended"] = "extended"
    """`basic` allows only capitals, digits and some punctuation. `extended` allows all that the encoding has."""
    authorization: X12Credential = Field(default_factory=X12Credential)
    """ISA01 and ISA02."""
    security: X12Credential = Field(default_factory=X12Credential)
    """ISA03 and ISA04."""
    standards_id: Annotated[str, text_of(1, 1)] = "U"
    """ISA11, before version 00402."""
    version: str | None = None
    """ISA12, such as 00401. By default it follows the documents' version."""
    request_acknowledgment: bool = False
    """ISA14: asks for a TA1."""
    usage: Literal["P", "I"] = "P"
    """ISA15 when `test` is false: production or information."""
    group: X12Group = Field(default_factory=X12Group)
    """The group's fields, for every document type."""
    document_types: dict[str, X12Group] = Field(default_factory=dict)
    """By document type, the group's fields that differ from `group`."""
    numbers: EnvelopeNumbers = Field(default_factory=EnvelopeNumbers)
    """The control numbers."""

    @field_validator("version")
    @classmethod
    def _five_digits(cls, version: str) -> str:
        if not RELEASE.fullmatch(version + "0"):
            raise ValueError("is ISA12, which has five digits, as in 00401 or 00501. GS08 is `version` under `group`")
        return version

    @field_validator("document_types")
    @classmethod
    def _three_digits(cls, types: dict[str, X12Group]) -> dict[str, X12Group]:
        for name in types:
            if not re.fullmatch("[0-9]{3}", name):
                raise ValueError(f'"{name}" is not a transaction set, such as 850')
        return types
