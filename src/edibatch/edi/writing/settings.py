"""The partner settings that all standards share."""

from __future__ import annotations

import re
from abc import abstractmethod
from collections.abc import Iterator, Mapping
from typing import Annotated, Any, Self

from pydantic import AfterValidator, BaseModel, BeforeValidator, Field, field_validator, model_validator

from edibatch.core.documents import RESERVED
from edibatch.core.problems import Problem
from edibatch.core.settings import Duration, OneOrMany, Settings
from edibatch.edi.characters import CAPITALS_AND_DIGITS, can_encode, name_of
from edibatch.edi.tolerance import Tolerance, check_entry
from edibatch.edi.writing.encoder import Encoder
from edibatch.edi.writing.protocol import Numbering, Writer


def text_of(shortest: int, longest: int) -> AfterValidator:
    """The message leaves the value out, since some are passwords."""

    def check(text: str) -> str:
        if text != text.strip():
            raise ValueError("must not start or end with a space")
        if not shortest <= len(text) <= longest:
            allowed = f"{shortest} to {longest}" if shortest < longest else f"exactly {longest}"
            raise ValueError(f"must have {allowed} characters, and has {len(text)}")
        return text

    return AfterValidator(check)


def _known_codec(name: str) -> str:
    try:
        usable = can_encode(CAPITALS_AND_DIGITS, name)
    except (LookupError, ValueError):
        usable = False
    if not usable:
        raise ValueError(f'"{name}" is not an encoding. Write one such as ascii, utf-8, latin-1 or windows-1252')
    return name


def _one_byte_digits(name: str) -> str:
    if len(CAPITALS_AND_DIGITS.encode(name)) != len(CAPITALS_AND_DIGITS) or "2022" in name:
        raise ValueError(f"an envelope cannot be written in {name}. Use utf-8, or a single-byte encoding")
    return name


def _one_delimiter(text: str) -> str:
    if len(text) != 1:
        raise ValueError('must be one character. Write a control character in double quotes, as "\\n" or "\\x1d"')
    if text.isalnum() or text == " ":
        raise ValueError("cannot be a letter, a digit or a space")
    if text in RESERVED:
        raise ValueError("cannot be one of the characters U+0000 to U+0004")
    return text


def _line_break(text: str) -> str:
    if text not in ("", "\n", "\r\n", "\r"):
        raise ValueError('must be "", "\\n", "\\r\\n" or "\\r", in double quotes')
    return text


Codec = Annotated[str, AfterValidator(_known_codec)]
EnvelopeCodec = Annotated[Codec, AfterValidator(_one_byte_digits)]
Delimiter = Annotated[str, AfterValidator(_one_delimiter)]
_Replacement = Annotated[str, BeforeValidator(lambda value: "" if value is None else value)]


class DelimiterSettings(Settings):
    suffix: Annotated[str, AfterValidator(_line_break)] = ""
    """A line break to write after each segment terminator: "\\n", "\\r\\n" or "\\r"."""

    @model_validator(mode="after")
    def _tell_apart(self) -> Self:
        roles: dict[str, str] = {}
        for role, character in self:
            if role in self._unused():
                continue
            if character in "\r\n" and (role != "segment" or character in self.suffix):
                raise ValueError("a line break can be the segment terminator or its suffix, and nothing else")
            if other := roles.get(character):
                default = "".join(f" ({name} by default)" for name in {other, role} - self.model_fields_set)
                raise ValueError(f"{other} and {role} are both {name_of(character)}{default}. They must differ")
            roles[character] = role
        return self

    def _unused(self) -> tuple[str, ...]:
        """The settings that need not differ from the rest."""
        return ("suffix",)


class Series(Settings):
    """One series of control numbers."""

    start: Annotated[int, Field(ge=0)] = 1
    """The first number."""
    end: int | None = None
    """The last number. By default, the largest that the field can hold."""
    wrap: bool = False
    """Go back to `start` after `end`. Otherwise the batch holds there."""
    prefix: str = ""
    """Text before the number."""
    suffix: str = ""
    """Text after the number."""

    def numbering(self, field: str, width: int, digits: int = 1, *, numeric: bool = False) -> Numbering:
        """For a field of `width` characters at most. Raises ValueError if the series does not fit it."""
        affixes = self.prefix + self.suffix
        if affixes and numeric:
            raise ValueError(f"{field} is a number, and takes no prefix or suffix")
        if not re.fullmatch(r"[A-Za-z0-9_.-]*", affixes):
            raise ValueError(f"the prefix and suffix of {field} can hold letters, digits, and _ . or -")
        room = width - len(affixes)
        if room < 1:
            raise ValueError(f"{field} has {width} characters, and the prefix and suffix leave none for the number")
        end = 10**room - 1 if self.end is None else self.end
        if max(self.start, end) >= 10**room:
            raise ValueError(f"{field} cannot hold a number above {10**room - 1}")
        if self.start > end:
            raise ValueError(f"the numbers of {field} start at {self.start}, after their end at {end}")
        return Numbering(self.start, end, self.wrap, self.prefix, self.suffix, min(digits, room), self._runs_on())

    def _runs_on(self) -> bool:
        return True


class DocumentSeries(Series):
    run_on: bool = False
    """Keep counting across groups and interchanges. Otherwise each group begins at `start`."""

    def _runs_on(self) -> bool:
        return self.run_on


class InterchangeNumbers(Settings):
    interchange: Series = Field(default_factory=Series)
    """ISA13 or UNB05. A custom format's files are numbered too."""


class EnvelopeNumbers(InterchangeNumbers):
    group: Series = Field(default_factory=Series)
    """GS06 or UNG05."""
    document: DocumentSeries = Field(default_factory=DocumentSeries)
    """ST02 or UNH01."""


class OtherId(Settings):
    """An interchange sender id, with its qualifier if that is not the one in the partner's `receiver`."""

    id: Annotated[str, text_of(1, 35)]
    """ISA06, or the id in UNB02."""
    qualifier: Annotated[str, text_of(0, 4)] | None = None
    """ISA05, or the qualifier in UNB02."""

    @model_validator(mode="before")
    @classmethod
    def _from_text(cls, data: Any) -> Any:
        if not isinstance(data, str):
            return data
        qualifier, _, id_ = data.rpartition(":")
        return {"id": id_, "qualifier": qualifier or None}


def _listed(value: Any) -> Any:
    return value if isinstance(value, list | tuple) else [value]


class PartnerSettings(Settings):
    """Who receives, and the envelope and encoding they want."""

    standard: str
    """Which standard the partner reads."""
    party_id: str | None = None
    """BizTalk's party id, for control messages and EDI.DestinationPartyId."""
    renamed_from: str | None = None
    """Its earlier name. Needed only if its ids changed in the same edit."""
    shares_ids_with: str | None = None
    """Another partner whose sender and receiver ids are the same on purpose. They share their control numbers."""
    test: bool = False
    """Marks interchanges as test traffic, which has counters of its own."""
    acknowledge_within: Duration | None = None
    """How long a delivered interchange may go unanswered before it needs attention."""
    also_from: Annotated[tuple[OtherId, ...], BeforeValidator(_listed)] = ()
    """The other ids under which this partner sends to us."""
    acknowledge: bool | None = None
    """Whether we acknowledge what it sends. By default we do if the workspace has an inbound map."""
    schemas: OneOrMany[str] = Field(default=(), alias="schema")
    """The schemas that this partner's copies are validated against."""
    tolerate: OneOrMany[Annotated[str, AfterValidator(check_entry)]] = ()
    """The faults that this partner accepts: error codes, each alone or before a segment or element."""
    replace: dict[str, _Replacement] = Field(default_factory=dict)
    """Text to replace in every value, as in {"*": " ", "\\n": " "}."""
    values: dict[str, str | None] = Field(default_factory=dict)
    """Facts that maps read with partner_value, such as the vendor number that this partner gave us."""
    transliterate: bool = False
    """Write a character that the partner's character set lacks in its nearest spelling, as Malmö to MALMO."""

    @abstractmethod
    def writer(self) -> Writer: ...

    @property
    def tolerance(self) -> Tolerance:
        return Tolerance(self.tolerate)

    def warnings(self) -> list[Problem]:
        """What is allowed in these settings, and likely to trouble the partner."""
        return []

    @field_validator("replace")
    @classmethod
    def _leave_structure_alone(cls, replace: dict[str, str]) -> dict[str, str]:
        for old, new in replace.items():
            if re.fullmatch(r"[A-Z0-9.-]*", old):
                raise ValueError(f'replacing "{old}" would also change tags, codes or numbers. Do it in the map')
            if not set(old + new).isdisjoint(RESERVED):
                raise ValueError("cannot hold the characters U+0000 to U+0004")
        return replace

    def _check_writable(self, encoder: Encoder, *fields: str) -> None:
        """The delimiters, the replacements and the text of these fields must all reach the partner as they are."""
        delimiters = encoder.delimiters
        for character in delimiters.special:
            if not can_encode(character, encoder.characters.codec):
                raise ValueError(f"the delimiter {name_of(character)} cannot be written in {encoder.characters.codec}")
        for field in ("replace", *fields):
            for name, text in _texts(field, getattr(self, field)):
                for character in text:
                    if character in RESERVED:
                        raise ValueError(f"{name} holds the control character {name_of(character)}")
                    if objection := encoder.objection(character):
                        raise ValueError(f"{name} holds {objection.message}")


def _texts(name: str, value: Any) -> Iterator[tuple[str, str]]:
    if isinstance(value, str):
        yield name, value
    elif isinstance(value, BaseModel | Mapping):
        for key, item in dict(value).items():
            yield from _texts(f"{name}.{key}" if key.isprintable() else name, item)
