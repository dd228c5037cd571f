"""What the writers of all standards share: putting documents in their frames, groups and envelope."""

from __future__ import annotations

from abc import ABC, abstractmethod
from collections.abc import Iterable, Iterator, Sequence
from datetime import UTC, datetime
from functools import lru_cache
from itertools import groupby
from typing import TypeVar

from edibatch.core.columns import joined
from edibatch.core.documents import BETWEEN, COMPONENT, ELEMENT, SEGMENT, DocumentType
from edibatch.core.problems import Problem
from edibatch.core.settings import Settings
from edibatch.edi.delimiters import trim
from edibatch.edi.notation import quoted
from edibatch.edi.writing.encoder import Encoder
from edibatch.edi.writing.frame import Frame
from edibatch.edi.writing.protocol import EnvelopeAddress, GroupShape, Numbering, OutgoingGroup, Prepared

Fields = TypeVar("Fields", bound=Settings)

_ANY_TIME = datetime(2000, 1, 1, tzinfo=UTC)
_DOCUMENTS_AT_ONCE = 500
"""Few enough for their text to stay in the processor's cache."""


class BaseWriter(ABC):
    def __init__(
        self,
        address: EnvelopeAddress,
        interchange_numbers: Numbering,
        group_numbers: Numbering | None = None,
        document_numbers: Numbering | None = None,
    ) -> None:
        self.address = address
        self.interchange_numbers = interchange_numbers
        self.group_numbers = group_numbers
        self.document_numbers = document_numbers
        self._frame = lru_cache(maxsize=1024)(self._make_frame)
        self._envelope_size = lru_cache(maxsize=16)(self._measure_envelope)

    @abstractmethod
    def _make_frame(self, kind: DocumentType) -> Frame: ...

    @abstractmethod
    def _envelope(self, number: int, groups: Sequence[GroupShape], now: datetime) -> tuple[bytes, bytes]:
        """What comes before the first group and after the last."""

    def _group_envelope(self, group: GroupShape, now: datetime) -> tuple[bytes, bytes]:
        return b"", b""

    def _adapt(self, encoder: Encoder, text: str) -> str:
        """Joined bodies after `replace` and `transliterate`, which may have emptied a segment's last value."""
        adapted = encoder.adapt(text)
        return text if adapted == text else trim(adapted)

    def _encode(self, encoder: Encoder, text: str) -> bytes:
        return encoder.encode(text)

    def envelope_key(self, kind: DocumentType) -> str:
        return self._frame(kind).envelope_key

    def group_key(self, kind: DocumentType) -> str:
        return self._frame(kind).group_key

    def written_version(self, kind: DocumentType) -> str:
        return kind.version

    def prepare(self, kind: DocumentType, bodies: Sequence[str]) -> Prepared:
        frame = self._frame(kind)
        if 0 < len(bodies) <= _DOCUMENTS_AT_ONCE:
            return self._prepare(frame, bodies, BETWEEN.join(bodies))
        pieces = [bodies[start : start + _DOCUMENTS_AT_ONCE] for start in range(0, len(bodies), _DOCUMENTS_AT_ONCE)]
        parts = [self._prepare(frame, piece, BETWEEN.join(piece)) for piece in pieces]
        if any(part.bodies is not piece for part, piece in zip(parts, pieces, strict=True)):
            bodies = joined(part.bodies for part in parts)
        problems = {
            number * _DOCUMENTS_AT_ONCE + index: found
            for number, part in enumerate(parts)
            for index, found in part.problems.items()
        }
        return Prepared(
            bodies, problems, joined(part.characters for part in parts), joined(part.bytes for part in parts)
        )

    def _prepare(self, frame: Frame, bodies: Sequence[str], text: str) -> Prepared:
        """`text` is the bodies, joined."""
        adapted = self._adapt(frame.encoder, text)
        return frame.inspect(bodies if adapted == text else adapted.split(BETWEEN), adapted)

    def envelope_bytes(self, number: int, groups: Sequence[GroupShape]) -> int:
        return self._envelope_size(number, tuple(groups))

    def _measure_envelope(self, number: int, groups: Sequence[GroupShape]) -> int:
        envelopes = [self._envelope(number, groups, _ANY_TIME)]
        envelopes += [self._group_envelope(group, _ANY_TIME) for group in groups]
        return sum(len(header) + len(trailer) for header, trailer in envelopes)

    def interchange(self, number: int, groups: Sequence[OutgoingGroup], now: datetime) -> bytes:
        shapes = [GroupShape(group.number, group.kinds[0], len(group.bodies)) for group in groups]
        header, trailer = self._envelope(number, shapes, now)
        parts = [header]
        for group, shape in zip(groups, shapes, strict=True):
            group_header, group_trailer = self._group_envelope(shape, now)
            parts += [group_header, *self._documents(group), group_trailer]
        return b"".join([*parts, trailer])

    def documents(self, group: OutgoingGroup) -> bytes:
        return b"".join(self._documents(group))

    def _documents(self, group: OutgoingGroup) -> Iterator[bytes]:
        numbers = _number_texts(self.document_numbers, group.first_document, len(group.bodies))
        start = 0
        for kind, run in groupby(group.kinds):
            frame, end = self._frame(kind), start + len(list(run))
            for first in range(start, end, _DOCUMENTS_AT_ONCE):
                piece = slice(first, min(first + _DOCUMENTS_AT_ONCE, end))
                yield self._encode(frame.encoder, frame.around(numbers[piece], group.bodies[piece]))
            start = end


@lru_cache(maxsize=4)
def _number_texts(numbering: Numbering | None, first: int, count: int) -> Sequence[str]:
    """Cached, since most groups start again at the same number."""
    if numbering is None:
        return ()
    numbers: Iterable[int] = range(first, first + count)
    if first + count > numbering.end:
        numbers = (numbering.step(first, offset) for offset in range(count))
    return list(map(numbering.text, numbers))


def group_fields(general: Fields, particular: Fields | None) -> Fields:
    """A partner's group settings, with those for one document type laid over them."""
    if particular is None:
        return general
    return general.model_copy(update={name: getattr(particular, name) for name in particular.model_fields_set})


def group_id_faults(kind: DocumentType, sender: str, receiver: str, least: int, most: int) -> Iterator[Problem]:
    """What is wrong with the lengths of the ids that a map's `envelope` gave, for the elements of these names."""
    for element, value in ((sender, kind.group_sender), (receiver, kind.group_receiver)):
        if value and not least <= len(value) <= most:
            code = "too-short" if len(value) < least else "too-long"
            message = f"{element} {quoted(value)} must have {least} to {most} characters"
            remedy = "Correct the row, or the map's `envelope`."
            yield Problem(code, message, remedy, segment=element.partition("0")[0], element=element, value=value)


def segment(*elements: str | int | Sequence[str]) -> str:
    """A segment of an envelope, in the neutral form. A sequence is a composite."""
    texts = (str(element) if isinstance(element, str | int) else COMPONENT.join(element) for element in elements)
    return trim(ELEMENT.join(texts) + SEGMENT)
