"""What the writers of all standards share: checking, measuring and numbering many documents at once."""

from __future__ import annotations

from abc import ABC, abstractmethod
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from datetime import UTC, datetime
from functools import lru_cache
from itertools import groupby
from typing import NamedTuple, TypeVar

from edibatch.core.documents import BETWEEN, COMPONENT, ELEMENT, SEGMENT, Kind
from edibatch.core.problems import Problem
from edibatch.core.settings import Settings
from edibatch.syntax import binary
from edibatch.syntax.delimiters import trim
from edibatch.syntax.encoder import Encoder
from edibatch.syntax.protocol import Address, Group, GroupShape, Numbering, Prepared

Fields = TypeVar("Fields", bound=Settings)

_ANY_TIME = datetime(2000, 1, 1, tzinfo=UTC)
_USUAL_RESIDUE = 1000


@dataclass(frozen=True, slots=True)
class Frame:
    """How one kind of document is written for one partner. The texts are neutral, and empty for custom formats."""

    encoder: Encoder
    before_number: str = ""
    after_number: str = ""
    """With `before_number` and the control number between them, the ST or UNH segment."""
    trailer_tag: str = ""
    envelope_key: str = ""
    group_key: str = ""
    problems: tuple[Problem, ...] = ()
    """Why no document of this kind can be written."""

    def without_keys(self) -> Frame:
        """The same for partners whose documents are written alike."""
        return Frame(self.encoder, self.before_number, self.after_number, self.trailer_tag, problems=self.problems)

    def around(self, numbers: Sequence[str], bodies: Sequence[str]) -> str:
        if not self.trailer_tag:
            return "".join(bodies)
        before, after, trailer = self.before_number, self.after_number, self.trailer_tag + ELEMENT
        return "".join(
            [
                f"{before}{number}{after}{body}{trailer}{body.count(SEGMENT) + 2}{ELEMENT}{number}{SEGMENT}"
                for number, body in zip(numbers, bodies, strict=True)
            ]
        )


class _Growth(NamedTuple):
    """What a document takes up beyond what its length in plain characters would."""

    characters: int
    bytes: int
    refused: frozenset[str]


class BaseWriter(ABC):
    def __init__(
        self,
        address: Address,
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
    def _make_frame(self, kind: Kind) -> Frame: ...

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

    def envelope_key(self, kind: Kind) -> str:
        return self._frame(kind).envelope_key

    def group_key(self, kind: Kind) -> str:
        return self._frame(kind).group_key

    def prepare(self, kind: Kind, bodies: Sequence[str]) -> Prepared:
        frame = self._frame(kind)
        if not bodies:
            return Prepared(bodies, {}, [], [])
        text = BETWEEN.join(bodies)
        if (adapted := self._adapt(frame.encoder, text)) != text:
            bodies = adapted.split(BETWEEN)
        return _inspect(frame, bodies, frame.encoder.residue(adapted).split(BETWEEN))

    def envelope_bytes(self, number: int, groups: Sequence[GroupShape]) -> int:
        return self._envelope_size(number, tuple(groups))

    def _measure_envelope(self, number: int, groups: Sequence[GroupShape]) -> int:
        envelopes = [self._envelope(number, groups, _ANY_TIME)]
        envelopes += [self._group_envelope(group, _ANY_TIME) for group in groups]
        return sum(len(header) + len(trailer) for header, trailer in envelopes)

    def interchange(self, number: int, groups: Sequence[Group], now: datetime) -> bytes:
        shapes = [GroupShape(group.number, group.kinds[0], len(group.bodies)) for group in groups]
        header, trailer = self._envelope(number, shapes, now)
        parts = [header]
        for group, shape in zip(groups, shapes, strict=True):
            group_header, group_trailer = self._group_envelope(shape, now)
            parts += [group_header, *self._documents(group), group_trailer]
        return b"".join([*parts, trailer])

    def documents(self, group: Group) -> bytes:
        return b"".join(self._documents(group))

    def _documents(self, group: Group) -> Iterator[bytes]:
        numbers = _number_texts(self.document_numbers, group.first_document, len(group.bodies))
        start = 0
        for kind, run in groupby(group.kinds):
            frame, end = self._frame(kind), start + len(list(run))
            yield self._encode(frame.encoder, frame.around(numbers[start:end], group.bodies[start:end]))
            start = end


def _inspect(frame: Frame, bodies: Sequence[str], residues: Sequence[str]) -> Prepared:
    encoder, bare = frame.encoder, frame.without_keys()
    growths = {
        residue: (_usual_growth if len(residue) <= _USUAL_RESIDUE else _growth)(bare, residue)
        for residue in set(residues)
    }
    grown = list(map(growths.__getitem__, residues))
    problems = {index: list(frame.problems) for index in range(len(bodies))} if frame.problems else {}
    if any(growth.refused for growth in growths.values()):
        for index in [index for index, growth in enumerate(grown) if growth.refused]:
            body = bodies[index]
            if encoder.payloads and binary.HELD.search(residues[index]):
                body = binary.without_payloads(body)
                grown[index] = _growth(frame, encoder.residue(body))
            if grown[index].refused:
                problems.setdefault(index, []).extend(encoder.faults(body, grown[index].refused))
    characters = [len(body) + growth.characters for body, growth in zip(bodies, grown, strict=True)]
    if encoder.plain_bytes == 1 and all(growth.bytes == growth.characters for growth in set(grown)):
        return Prepared(bodies, problems, characters, characters)
    sizes = [len(body) * encoder.plain_bytes + growth.bytes for body, growth in zip(bodies, grown, strict=True)]
    return Prepared(bodies, problems, characters, sizes)


def _growth(frame: Frame, residue: str) -> _Growth:
    encoder = frame.encoder
    refused = encoder.refused(residue)
    if refused or frame.problems:
        return _Growth(0, 0, refused)
    written = encoder.delimiters.write(frame.around([""], [residue]))
    size = len(encoder.encode_written(written))
    return _Growth(len(written) - len(residue), size - len(residue) * encoder.plain_bytes, refused)


_usual_growth = lru_cache(maxsize=4096)(_growth)
"""With a thousand partners, each has only a few documents in a chunk."""


@lru_cache(maxsize=4)
def _number_texts(numbering: Numbering | None, first: int, count: int) -> Sequence[str]:
    """Cached, since most groups start again at the same number."""
    if numbering is None:
        return ()
    return [numbering.text(numbering.step(first, offset)) for offset in range(count)]


def group_fields(general: Fields, particular: Fields | None) -> Fields:
    """A partner's group settings, with those for one document type laid over them."""
    if particular is None:
        return general
    return general.model_copy(update={name: getattr(particular, name) for name in particular.model_fields_set})


def segment(*elements: str | int | Sequence[str]) -> str:
    """A segment of an envelope, in the neutral form. A sequence is a composite."""
    texts = (str(element) if isinstance(element, str | int) else COMPONENT.join(element) for element in elements)
    return trim(ELEMENT.join(texts) + SEGMENT)
