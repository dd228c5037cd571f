"""Writes ISA, GS and ST."""

from __future__ import annotations

import re
from collections.abc import Iterator, Sequence
from datetime import datetime
from functools import lru_cache

from edibatch.core.documents import COMPONENT, ELEMENT, REPETITION, SEGMENT, DocumentType
from edibatch.core.problems import Problem
from edibatch.edi.characters import CAPITALS_AND_DIGITS, CharacterSet
from edibatch.edi.delimiters import Delimiters
from edibatch.edi.notation import quoted
from edibatch.edi.standards.x12.functional_ids import FUNCTIONAL_IDS
from edibatch.edi.standards.x12.settings import X12EnvelopeSettings, X12Group
from edibatch.edi.standards.x12.versions import RELEASE, has_repetition, implied_implementation
from edibatch.edi.writing.encoder import Encoder
from edibatch.edi.writing.frame import Frame
from edibatch.edi.writing.protocol import EnvelopeAddress, GroupShape
from edibatch.edi.writing.writer import BaseWriter, group_fields, group_id_faults, segment

_BASIC = CAPITALS_AND_DIGITS + " !\"&'()*+,-./:;?="
_TA1 = "TA1"
_EMPTY_ENVELOPE_VERSION = "00401"


class X12Writer(BaseWriter):
    def __init__(self, settings: X12EnvelopeSettings) -> None:
        sender, receiver, numbers = settings.sender, settings.receiver, settings.numbers
        super().__init__(
            EnvelopeAddress(
                "x12", f"{sender.qualifier}:{sender.id}", f"{receiver.qualifier}:{receiver.id}", settings.test
            ),
            numbers.interchange.numbering("ISA13", 9, numeric=True),
            numbers.group.numbering("GS06", 9, numeric=True),
            numbers.document.numbering("ST02", 9, digits=4),
        )
        self._settings = settings
        self._own_version = settings.version or _EMPTY_ENVELOPE_VERSION
        """ISA12 where no group gives it."""
        self.encoder = lru_cache(maxsize=32)(self._make_encoder)
        self._fields = lru_cache(maxsize=1024)(self._group_fields)

    def _make_encoder(self, interchange_version: str) -> Encoder:
        settings, chosen = self._settings, self._settings.delimiters
        repetition = chosen.repetition if has_repetition(interchange_version) else ""
        delimiters = Delimiters(chosen.element, chosen.component, repetition, chosen.segment, suffix=chosen.suffix)
        characters = CharacterSet(f"this partner's encoding, {settings.encoding},", settings.encoding)
        if settings.character_set == "basic":
            characters = CharacterSet("X12's basic character set", settings.encoding, _BASIC)
        return Encoder.shared(
            delimiters, characters, settings.replace, transliterate=settings.transliterate, payloads=True
        )

    def _group_fields(self, kind: DocumentType) -> X12Group:
        """With every default filled in."""
        settings = self._settings
        fields = group_fields(settings.group, settings.document_types.get(kind.type))
        version = fields.version or kind.version
        defaults = {
            "functional_id": kind.group or FUNCTIONAL_IDS.get(kind.type, ""),
            "sender": settings.sender.id,
            "receiver": settings.receiver.id,
            "date_format": "CCYYMMDD" if version >= "004010" else "YYMMDD",
            "version": version,
            "implementation": kind.header or implied_implementation(kind.type, version),
        }
        unset = {key: value for key, value in defaults.items() if getattr(fields, key) is None}
        own = {"sender": kind.group_sender, "receiver": kind.group_receiver}
        return fields.model_copy(update=unset | {key: value for key, value in own.items() if value})

    def written_version(self, kind: DocumentType) -> str:
        return self._fields(kind).version or ""

    def _make_frame(self, kind: DocumentType) -> Frame:
        if kind.type == _TA1:
            # It has no ST and stands in no group, so it shares no interchange with documents that do.
            return Frame(self.encoder(self._own_version), envelope_key=_TA1)
        fields = self._fields(kind)
        version = fields.version or ""
        interchange_version = self._settings.version or (version[:5] if RELEASE.match(version) else "")
        encoder = self.encoder(interchange_version)
        header = segment("ST", kind.type, "0", fields.implementation or "")
        group_header = segment(
            "GS", fields.functional_id or "", kind.group_sender, kind.group_receiver, *[""] * 4, version
        )
        problems = (
            *_envelope_faults(kind, fields, interchange_version),
            *group_id_faults(kind, "GS02", "GS03", 2, 15),
            *encoder.header_faults(group_header),
            *encoder.header_faults(header),
        )
        before = f"ST{ELEMENT}{kind.type}{ELEMENT}"
        shared = fields.model_dump(exclude={"implementation"}).values()
        return Frame(encoder, before, header[len(before) + 1 :], "SE", interchange_version, "*".join(shared), problems)

    def _envelope(self, number: int, groups: Sequence[GroupShape], now: datetime) -> tuple[bytes, bytes]:
        settings = self._settings
        groups = [group for group in groups if group.kind.type != _TA1]
        version = self.envelope_key(groups[0].kind) if groups else self._own_version
        fields = (
            "ISA",
            settings.authorization.qualifier,
            settings.authorization.value.ljust(10),
            settings.security.qualifier,
            settings.security.value.ljust(10),
            settings.sender.qualifier,
            settings.sender.id.ljust(15),
            settings.receiver.qualifier,
            settings.receiver.id.ljust(15),
            f"{now:%y%m%d}",
            f"{now:%H%M}",
            REPETITION if has_repetition(version) else settings.standards_id,
            version,
            f"{number:09}",
            "1" if settings.request_acknowledgment else "0",
            "T" if settings.test else settings.usage,
            COMPONENT,
        )
        encode = self.encoder(version).encode
        return encode(ELEMENT.join(fields) + SEGMENT), encode(segment("IEA", len(groups), f"{number:09}"))

    def _group_envelope(self, group: GroupShape, now: datetime) -> tuple[bytes, bytes]:
        if group.kind.type == _TA1:
            return b"", b""
        fields = self._fields(group.kind)
        header = segment(
            "GS",
            fields.functional_id or "",
            fields.sender or "",
            fields.receiver or "",
            f"{now:%Y%m%d}"[-len(fields.date_format or "") :],
            f"{now:%H%M%S%f}"[: len(fields.time_format)],
            group.number,
            fields.agency,
            fields.version or "",
        )
        encode = self._frame(group.kind).encoder.encode
        return encode(header), encode(segment("GE", group.documents, group.number))


def _envelope_faults(kind: DocumentType, fields: X12Group, interchange_version: str) -> Iterator[Problem]:
    if not re.fullmatch("[0-9]{3}", kind.type):
        message = f"{quoted(kind.type)} is not a transaction set, such as 850"
        yield Problem("bad-document-type", message, "Correct the type.", segment="ST", position=1, element="ST01")
    elif len(fields.functional_id or "") != 2:
        remedy = f"Give the partner `document_types: {{{kind.type}: {{functional_id: ...}}}}`."
        message = f"no functional id (GS01) of two characters is known for a {kind.type}"
        yield Problem("unknown-functional-id", message, remedy, segment="GS", element="GS01")
    if not interchange_version or not 1 <= len(fields.version or "") <= 12:
        message = f"{quoted(fields.version or '')} is not an X12 version, such as 004010 or 005010X222A1"
        remedy = "Correct the document's version, or give the partner `group: {version: ...}`."
        yield Problem("bad-version", message, remedy, segment="GS", element="GS08", value=fields.version)
