"""Custom delimited formats: no envelope, and the delimiters that the map declares."""

from __future__ import annotations

import re
from collections.abc import Collection, Sequence
from datetime import datetime
from typing import BinaryIO, Literal, Self

from pydantic import Field, model_validator

from edibatch.core.documents import ELEMENT, SEGMENT, DocumentType, Layout
from edibatch.core.problems import InputError, Problem
from edibatch.edi.characters import CharacterSet, can_encode
from edibatch.edi.notation import layout_delimiters
from edibatch.edi.standards.rules import StandardRules
from edibatch.edi.standards.standard import Standard
from edibatch.edi.writing.encoder import Encoder
from edibatch.edi.writing.frame import Frame
from edibatch.edi.writing.protocol import EnvelopeAddress, GroupShape, OutgoingGroup
from edibatch.edi.writing.settings import Codec, InterchangeNumbers, PartnerSettings
from edibatch.edi.writing.writer import BaseWriter

_NUMBER_WIDTH = 14


class CustomSettings(PartnerSettings):
    standard: Literal["custom"]
    """A delimited format of the partner's own, which the map declares."""
    encoding: Codec | None = None
    """In place of the map's encoding."""
    numbers: InterchangeNumbers = Field(default_factory=InterchangeNumbers)
    """How files are numbered."""

    def writer(self) -> CustomWriter:
        return CustomWriter(self)

    @model_validator(mode="after")
    def _check_numbers(self) -> Self:
        self.writer()
        return self


class CustomWriter(BaseWriter):
    def __init__(self, settings: CustomSettings) -> None:
        numbering = settings.numbers.interchange.numbering("a file's control number", _NUMBER_WIDTH)
        super().__init__(EnvelopeAddress("custom", "", "", settings.test), numbering)
        self._settings = settings

    def documents(self, group: OutgoingGroup) -> bytes:
        return self._start(group.kinds[:1]) + super().documents(group)

    def _make_frame(self, kind: DocumentType) -> Frame:
        assert kind.layout, "a custom document always has its map's layout"
        settings, delimiters = self._settings, layout_delimiters(kind.layout)
        codec = settings.encoding or kind.layout.encoding
        problems: tuple[Problem, ...] = ()
        if not can_encode(delimiters.release + "".join(delimiters.written.values()), codec):
            message = f"the map's delimiters cannot be written in {codec}"
            problems = (Problem("character-set", message, "Change the delimiters or the `encoding`."),)
            codec = "utf-8"
        characters = CharacterSet(codec, codec, controls="\t")
        encoder = Encoder.shared(delimiters, characters, settings.replace, transliterate=settings.transliterate)
        return Frame(encoder, envelope_key=ascii(tuple(kind.layout._replace(encoding=codec))), problems=problems)

    def _adapt(self, encoder: Encoder, text: str) -> str:
        """Not trimmed: the format may want its trailing empty elements."""
        return encoder.adapt(text)

    def _envelope(self, number: int, groups: Sequence[GroupShape], now: datetime) -> tuple[bytes, bytes]:
        return self._start([group.kind for group in groups[:1]]), b""

    def _start(self, kinds: Sequence[DocumentType]) -> bytes:
        return self._frame(kinds[0]).encoder.byte_order_mark if kinds else b""


CUSTOM = Standard(name="custom", partner=CustomSettings, rules=StandardRules(free_form=True))


def read_custom(file: BinaryIO, name: str, layout: Layout, first_tags: Collection[str]) -> list[str]:
    """A file's bodies. Only the tag of its first segment shows where a document begins."""
    try:
        text = file.read().decode(layout.encoding).removeprefix("\ufeff")
    except UnicodeError:
        remedy = "Give the map the `encoding` that the file has."
        raise InputError(Problem("encoding", f"is not {layout.encoding} text", remedy, name)) from None
    delimiters = layout_delimiters(layout)
    separators = {written: separator for separator, written in delimiters.written.items() if written}
    # Line ends are converted in transit, and a line break is never data.
    if bare := layout.segment.strip("\r\n"):
        separators |= {bare: SEGMENT, "\r": "", "\n": ""}
    else:
        separators |= {"\r": SEGMENT, "\n": SEGMENT}
    any_separator = "|".join(map(re.escape, sorted(separators, key=len, reverse=True)))
    released = f"{re.escape(layout.release)}(.)" if layout.release else "(?!)()"
    neutral = re.sub(f"{released}|{any_separator}", lambda match: match[1] or separators[match[0]], text)
    bodies: list[list[str]] = []
    for segment in filter(None, neutral.split(SEGMENT)):
        if not bodies or segment.partition(ELEMENT)[0] in first_tags:
            bodies.append([])
        bodies[-1].append(segment + SEGMENT)
    return ["".join(body) for body in bodies]
