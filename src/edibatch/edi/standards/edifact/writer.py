"""Writes UNA, UNB, UNG and UNH."""

from __future__ import annotations

import re
from collections.abc import Iterator, Sequence
from dataclasses import replace
from datetime import datetime
from operator import sub

from edibatch.core.documents import BETWEEN, ELEMENT, DocumentType
from edibatch.core.problems import Problem
from edibatch.edi.characters import CharacterSet
from edibatch.edi.delimiters import Delimiters
from edibatch.edi.notation import quoted
from edibatch.edi.standards.edifact import decimals
from edibatch.edi.standards.edifact.character_sets import CHARACTER_SETS
from edibatch.edi.standards.edifact.settings import EdifactEnvelopeSettings
from edibatch.edi.writing.encoder import Encoder
from edibatch.edi.writing.frame import Frame
from edibatch.edi.writing.protocol import EnvelopeAddress, GroupShape, Prepared
from edibatch.edi.writing.writer import BaseWriter, group_fields, group_id_faults, segment

_REFERENCE_WIDTH = 14


class EdifactWriter(BaseWriter):
    def __init__(self, settings: EdifactEnvelopeSettings) -> None:
        sender, receiver, numbers = settings.sender, settings.receiver, settings.numbers
        super().__init__(
            EnvelopeAddress(
                "edifact", f"{sender.qualifier}:{sender.id}", f"{receiver.qualifier}:{receiver.id}", settings.test
            ),
            numbers.interchange.numbering("UNB05", _REFERENCE_WIDTH),
            numbers.group.numbering("UNG05", _REFERENCE_WIDTH) if settings.ung else None,
            numbers.document.numbering("UNH01", _REFERENCE_WIDTH),
        )
        self._settings = settings
        chosen = settings.delimiters
        repetition = chosen.repetition if settings.syntax_version == 4 else ""
        characters = CHARACTER_SETS[settings.syntax.partition(":")[0]]
        self.encoder = Encoder.shared(
            Delimiters(
                chosen.element,
                chosen.component,
                repetition,
                chosen.segment,
                chosen.release,
                chosen.suffix,
                settings.release_also,
            ),
            CharacterSet(settings.encoding, settings.encoding) if settings.encoding else characters,
            settings.replace,
            transliterate=settings.transliterate,
        )

    def _prepare(self, frame: Frame, bodies: Sequence[str], text: str) -> Prepared:
        """Gives numbers a point before `replace` can change their comma. `_encode` writes the partner's mark."""
        if not decimals.has_comma(text):
            return super()._prepare(frame, bodies, text)
        text = decimals.with_points(text)
        bodies = text.split(BETWEEN)
        prepared = super()._prepare(frame, bodies, text)
        if not decimals.has_comma(text):
            return prepared
        problems = dict(prepared.problems)
        for index, body in enumerate(bodies):
            if decimals.has_comma(body):
                problems[index] = [*problems.get(index, ()), *decimals.ambiguous(body)]
        return replace(prepared, problems=problems)

    def _encode(self, encoder: Encoder, text: str) -> bytes:
        mark = self._settings.decimal
        if mark not in self._settings.release_also:
            return encoder.encode(decimals.with_mark(text, mark))
        return encoder.encode(decimals.with_mark(text, BETWEEN)).replace(BETWEEN.encode(), mark.encode())

    def prepare(self, kind: DocumentType, bodies: Sequence[str]) -> Prepared:
        prepared = super().prepare(kind, bodies)
        if "." not in self._settings.release_also:
            return prepared
        # The points of numbers were measured with a release character, which they will not get.
        points = [decimals.with_mark(body, BETWEEN).count(BETWEEN) for body in prepared.bodies]
        characters, size = (list(map(sub, each, points)) for each in (prepared.characters, prepared.bytes))
        return replace(prepared, characters=characters, bytes=size)

    def _make_frame(self, kind: DocumentType) -> Frame:
        header = segment("UNH", "0", [kind.type, *kind.version.split(":")], kind.header)
        group_header = self._group_header(kind, ["", ""], "") if self._settings.ung else ""
        problems = (
            *_identifier_faults(kind),
            *(group_id_faults(kind, "UNG02-1", "UNG03-1", 1, 35) if group_header else ()),
            *self.encoder.header_faults(group_header),
            *self.encoder.header_faults(header),
        )
        before = f"UNH{ELEMENT}"
        # The key is stored and shown, so it leaves the password out. The other fields decide which one applies.
        group_key = "+".join([*group_header.split(ELEMENT)[1:8], kind.type]) if group_header else ""
        return Frame(self.encoder, before, header[len(before) + 1 :], "UNT", "", group_key, problems)

    def _envelope(self, number: int, groups: Sequence[GroupShape], now: datetime) -> tuple[bytes, bytes]:
        settings, reference = self._settings, self.interchange_numbers.text(number)
        sender, receiver = settings.sender, settings.receiver
        header = segment(
            "UNB",
            settings.syntax.split(":"),
            [sender.id, sender.qualifier, sender.routing, sender.sub_id],
            [receiver.id, receiver.qualifier, receiver.routing, receiver.sub_id],
            self._moment(now),
            reference,
            [settings.password.value, settings.password.qualifier],
            settings.application_reference,
            settings.priority,
            "1" if settings.request_acknowledgment else "",
            settings.agreement,
            "1" if settings.test else "",
        )
        count = len(groups) if settings.ung else sum(group.documents for group in groups)
        return self._advice() + self.encoder.encode(header), self.encoder.encode(segment("UNZ", count, reference))

    def _advice(self) -> bytes:
        if not self._settings.una:
            return b""
        chosen = self.encoder.delimiters
        declared = (
            chosen.component + chosen.element + self._settings.decimal + chosen.release + (chosen.repetition or " ")
        )
        return self.encoder.encode_written(f"UNA{declared}{chosen.segment}{chosen.suffix}")

    def _group_envelope(self, group: GroupShape, now: datetime) -> tuple[bytes, bytes]:
        if self.group_numbers is None:
            return b"", b""
        reference = self.group_numbers.text(group.number)
        header = self._group_header(group.kind, self._moment(now), reference)
        return self.encoder.encode(header), self.encoder.encode(segment("UNE", group.documents, reference))

    def _group_header(self, kind: DocumentType, moment: Sequence[str], reference: str) -> str:
        settings = self._settings
        fields = group_fields(settings.group, settings.document_types.get(kind.type))
        sender, receiver = fields.sender or settings.sender, fields.receiver or settings.receiver
        version, release, agency, association, *_ = [*kind.version.split(":"), "", "", ""]
        return segment(
            "UNG",
            fields.functional_id or kind.group or kind.type,
            [kind.group_sender or sender.id, sender.qualifier],
            [kind.group_receiver or receiver.id, receiver.qualifier],
            moment,
            reference,
            fields.agency or agency,
            fields.version.split(":") if fields.version else [version, release, association],
            fields.password,
        )

    def _moment(self, now: datetime) -> list[str]:
        return [f"{now:%Y%m%d}" if self._settings.syntax_version == 4 else f"{now:%y%m%d}", f"{now:%H%M}"]


def _identifier_faults(kind: DocumentType) -> Iterator[Problem]:
    if not re.fullmatch("[A-Z0-9]{1,6}", kind.type):
        message = f"{quoted(kind.type)} is not a message type, such as ORDERS"
        yield Problem("bad-document-type", message, "Correct the type.", segment="UNH", position=1, element="UNH02-1")
    if not kind.version.partition(":")[0]:
        message = f"{quoted(kind.version)} is not an EDIFACT version, such as D:96A:UN"
        yield Problem("bad-version", message, "Correct the version.", segment="UNH", position=1, element="UNH02-2")
