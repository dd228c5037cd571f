"""One kind of document as one partner gets it: checking, measuring and writing many bodies at once."""

from __future__ import annotations

from collections.abc import Sequence
from dataclasses import dataclass
from functools import lru_cache
from itertools import repeat
from operator import add

from edibatch.core.documents import BETWEEN, ELEMENT, SEGMENT
from edibatch.core.problems import Problem
from edibatch.edi import binary
from edibatch.edi.writing.encoder import Encoder
from edibatch.edi.writing.protocol import Prepared


@dataclass(frozen=True, slots=True)
class Frame:
    """The texts are neutral, and empty for custom formats."""

    encoder: Encoder
    before_number: str = ""
    after_number: str = ""
    """With `before_number` and the control number between them, the ST or UNH segment."""
    trailer_tag: str = ""
    envelope_key: str = ""
    group_key: str = ""
    problems: tuple[Problem, ...] = ()
    """Why no document of this kind can be written."""

    def around(self, numbers: Sequence[str], bodies: Sequence[str]) -> str:
        """The bodies, each between its header and its trailer."""
        if not self.trailer_tag:
            return "".join(bodies)
        counts = list(map(str.count, bodies, repeat(SEGMENT)))
        trailers = {count: _trailer(self.trailer_tag, count) for count in set(counts)}
        parts = [self.before_number, "number", self.after_number, "body", "trailer", "number", SEGMENT] * len(bodies)
        parts[1::7] = parts[5::7] = numbers
        parts[3::7] = bodies
        parts[4::7] = map(trailers.__getitem__, counts)
        return "".join(parts)

    def inspect(self, bodies: Sequence[str], text: str) -> Prepared:
        """`text` is the bodies, joined."""
        specials = self.encoder.special_characters(text).split(BETWEEN)
        assert len(specials) == len(bodies), "a body never holds BETWEEN"
        problems = {index: list(self.problems) for index in range(len(bodies))} if self.problems else {}
        distinct = set(specials)
        if refused := self.encoder.refused("".join(distinct)):
            for index, special in enumerate(specials):
                if not refused.isdisjoint(special):
                    specials[index], faults = self._objections(bodies[index], special)
                    if faults:
                        problems.setdefault(index, []).extend(faults)
            distinct = set(specials)
        return Prepared(bodies, problems, *self._sizes(bodies, specials, list(distinct)))

    def _objections(self, body: str, special: str) -> tuple[str, list[Problem]]:
        """The special characters that are left to measure, and the faults. A whole binary payload is none."""
        encoder = self.encoder
        if encoder.payloads and binary.HELD.search(special):
            body = binary.without_payloads(body)
            special = encoder.special_characters(body)
        refused = encoder.refused(special)
        return ("", list(encoder.faults(body, refused))) if refused else (special, [])

    def _sizes(
        self, bodies: Sequence[str], specials: Sequence[str], distinct: list[str]
    ) -> tuple[list[int], list[int]]:
        """In characters and in bytes."""
        lengths = list(map(len, bodies))
        if self.problems:
            return lengths, lengths
        header = self.before_number + self.after_number
        more_characters, more_bytes = {}, {}
        for special, (characters, size) in zip(distinct, self.encoder.growths(distinct), strict=True):
            frame_characters, frame_size = _frame_size(self.encoder, header, self.trailer_tag, special.count(SEGMENT))
            more_characters[special], more_bytes[special] = characters + frame_characters, size + frame_size
        counted = list(map(add, lengths, map(more_characters.__getitem__, specials)))
        if (width := self.encoder.plain_bytes) == 1 and more_bytes == more_characters:
            return counted, counted
        return counted, [
            length * width + more_bytes[special] for length, special in zip(lengths, specials, strict=True)
        ]


def _trailer(tag: str, segments: int) -> str:
    """Up to its control number. The count includes the header and the trailer."""
    return f"{tag}{ELEMENT}{segments + 2}{ELEMENT}"


@lru_cache(maxsize=4096)
def _frame_size(encoder: Encoder, header: str, trailer_tag: str, segments: int) -> tuple[int, int]:
    """The characters and bytes of a document's header and trailer, without their control numbers."""
    written = encoder.delimiters.write(header + _trailer(trailer_tag, segments) + SEGMENT) if trailer_tag else ""
    return len(written), len(encoder.encode_written(written))
