"""Pretty-prints an EDI file."""

from __future__ import annotations

from collections.abc import Iterator
from typing import BinaryIO

from edibatch.core.documents import ELEMENT, SEGMENT
from edibatch.edi import binary
from edibatch.edi.notation import printable, segment_texts
from edibatch.edi.reading.decoding import decode
from edibatch.edi.reading.scanner import BROKEN_PAYLOAD, Boundary, Scanner, Stray
from edibatch.edi.standards.grammar import Opening

_INDENT = "  "


def show(file: BinaryIO, name: str) -> Iterator[str]:
    """One segment a line, in the file's own delimiters. Of a file that is cut short, all there is, then InputError."""
    printer = None
    for _, event in Scanner(file, name).scan():
        if isinstance(event, Stray):
            yield from map(printable, event.text.splitlines())
        elif isinstance(event, Opening):
            printer = _Printer(event)
            yield from printer.header()
        elif printer:
            yield from map(printer.line, [event.text] if isinstance(event, Boundary) else segment_texts(event))


class _Printer:
    def __init__(self, opening: Opening) -> None:
        self._opening = opening
        self._delimiters = opening.delimiters.as_text
        self._envelopes = (opening.grammar.interchange, opening.grammar.group, opening.grammar.document)
        self._open: list[int] = []

    def header(self) -> Iterator[str]:
        if self._opening.advice:
            yield printable(decode(self._opening.advice, self._opening.codec)[0])
        if self._opening.header:
            yield self.line(self._opening.header)
        if self._opening.extension:
            yield _INDENT + printable(self._opening.extension)

    def line(self, raw: str) -> str:
        text = binary.described(decode(raw.removesuffix(BROKEN_PAYLOAD), self._opening.codec)[0])
        written = self._delimiters.write(text if self._opening.delimiters.by_line else text + SEGMENT)
        return _INDENT * self._depth(raw.partition(ELEMENT)[0]) + printable(written)

    def _depth(self, tag: str) -> int:
        for rank, envelope in enumerate(self._envelopes):
            if tag in (envelope.header, envelope.trailer):
                outer = [other for other in self._open if other < rank]
                self._open = [*outer, rank] if tag == envelope.header else outer
                return len(outer)
        return len(self._open)
