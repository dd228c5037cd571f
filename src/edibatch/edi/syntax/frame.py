"""One kind of document as one partner gets it: checking, measuring and writing many bodies at once."""

from __future__ import annotations

from collections.abc import Sequence
from dataclasses import dataclass
from functools import lru_cache
from itertools import repeat
from operator import add

from edibatch.core.documents import BETWEEN, ELEMENT, SEGMENT
from edibatch.core.problems import Problem
from edibatch.edi.syntax import binary
from edibatch.edi.syntax.encoder import Encoder
from edibatch.edi.syntax.protocol import Prepared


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
        residues = self.encoder.residue(text).split(BETWEEN)
        assert len(residues) == len(bodies), "a body never holds BETWEEN"
        problems = {index: list(self.problems) for index in range(len(bodies))} if self.problems else {}
        distinct = set(residues)
        if refused := self.encoder.refused("".join(distinct)):
            for index, residue in enumerate(residues):
                if not refused.isdisjoint(residue):
                    residues[index], faults = self._objections(bodies[index], residue)
                    if faults:
                        problems.setdefault(index, []).extend(faults)
            distinct = set(residues)
        return Prepared(bodies, problems, *self._sizes(bodies, residues, list(distinct)))

    def _objections(self, body: str, residue: str) -> tuple[str, list[Problem]]:
        """The residue that is left to measure, and the faults. A whole binary payload is none."""
        encoder = self.encoder
        if encoder.payloads and binary.HELD.search(residue):
            body = binary.without_payloads(body)
            residue = encoder.residue(body)
        refused = encoder.refused(residue)
        return ("", list(encoder.faults(body, refused))) if refused else (residue, [])

    def _sizes(
        self, bodies: Sequence[str], residues: Sequence[str], distinct: list[str]
    ) -> tuple[list[int], list[int]]:
        """In characters and in bytes."""
        lengths = list(map(len, bodies))
        if self.problems:
            return lengths, lengths
        header = self.before_number + self.after_number
        more_characters, more_bytes = {}, {}
        for residue, (characters, size) in zip(distinct, self.encoder.growths(distinct), strict=True):
            frame_characters, frame_size = _frame_size(self.encoder, header, self.trailer_tag, residue.count(SEGMENT))
            more_characters[residue], more_bytes[residue] = characters + frame_characters, size + frame_size
        counted = list(map(add, lengths, map(more_characters.__getitem__, residues)))
        if (width := self.encoder.plain_bytes) == 1 and more_bytes == more_characters:
            return counted, counted
        return counted, [
            length * width + more_bytes[residue] for length, residue in zip(lengths, residues, strict=True)
        ]


def _trailer(tag: str, segments: int) -> str:
    """Up to its control number. The count includes the header and the trailer."""
    return f"{tag}{ELEMENT}{segments + 2}{ELEMENT}"


@lru_cache(maxsize=4096)
def _frame_size(encoder: Encoder, header: str, trailer_tag: str, segments: int) -> tuple[int, int]:
    """The characters and bytes of a document's header and trailer, without their control numbers."""
    written = encoder.delimiters.write(header + _trailer(trailer_tag, segments) + SEGMENT) if trailer_tag else ""
    return len(written), len(encoder.encode_written(written))
