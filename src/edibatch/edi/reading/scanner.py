"""Cuts a file into openings, envelope segments, and long runs of other segments, without looking at each segment."""

from __future__ import annotations

import re
from collections.abc import Iterator
from functools import lru_cache
from typing import BinaryIO, NamedTuple

from edibatch.core import limits
from edibatch.core.documents import SEGMENT
from edibatch.core.problems import InputError, Problem
from edibatch.edi import binary
from edibatch.edi.file_delimiters import FileDelimiters, unindented
from edibatch.edi.reading.buffer import Buffer
from edibatch.edi.standards import GRAMMARS
from edibatch.edi.standards.grammar import Grammar, Opening, UnreadableHeaderError

CORRECT_THE_FILE = "Ask the sender for a corrected file."
BROKEN_PAYLOAD = "\ufffc"
"""Put after a binary segment whose payload does not end where its length says."""

_HEAD_BYTES = 1024
_RUN_BYTES = 256 * 1024
_SMALL_FILE_BYTES = 4 * limits.MIB
_SIGNATURE = re.compile(b"|".join(grammar.signature for grammar in GRAMMARS))
_OPENERS_CUT_SHORT = {tag[:end] for grammar in GRAMMARS for tag in grammar.openers for end in range(len(tag) + 1)}
_FILLER = re.compile(rb"[\s\x00\x1a\x1c~']+|\xef\xbb\xbf")
"""Between interchanges: padding, end-of-file marks, spare terminators, and the byte-order marks of joined files."""


class Boundary(NamedTuple):
    """A group's header or trailer, or an interchange's trailer."""

    text: str
    terminated: bool


class Stray(NamedTuple):
    """The start of some text outside every interchange."""

    text: str


Event = Opening | Boundary | Stray | str
"""Text is a run of whole segments, raw and neutral."""


class _Stops(NamedTuple):
    """Patterns for the segments that need a closer look."""

    indent: re.Pattern[bytes]
    here: re.Pattern[bytes]
    next: re.Pattern[bytes]
    payload: re.Pattern[bytes]
    payload_end: re.Pattern[bytes]


def cut_short(name: str, what: str) -> InputError:
    remedy = "Nothing was taken from it. Get the whole file and try again."
    return InputError(Problem("cut-short", f"is cut short: {what}", remedy, name))


def too_large(name: str, what: str, limit: int) -> InputError:
    message = f"{what} is past the limit of {limit // limits.MIB:,} MiB"
    return InputError(Problem("too-large", message, "Split it, or check the file's delimiters.", name))


class Scanner:
    """Can scan its file more than once, and finds the same each time."""

    def __init__(self, file: BinaryIO, name: str) -> None:
        self.name = name
        self._file = file
        self._long_runs: dict[int, tuple[int, bool]] = {}
        """By offset, the length of each long run and whether it is indented, which spares a second scan the search."""
        self._events: list[tuple[int, Event]] = []
        """All of a small file's, which spares a second scan everything."""

    def scan(self) -> Iterator[tuple[int, Event]]:
        """Each event with its offset."""
        if (size := self._file.seek(0, 2)) > limits.SUBMITTED_FILE_BYTES:
            raise too_large(self.name, "the file", limits.SUBMITTED_FILE_BYTES)
        if self._events:
            yield from self._events
            return
        try:
            events = []
            for event in self._interchanges(Buffer(self._file)):
                if size <= _SMALL_FILE_BYTES:
                    events.append(event)
                yield event
            self._events = events
        except UnicodeError as error:
            message = "is not the UTF-16 or UTF-32 text that its byte-order mark declares"
            raise InputError(
                Problem("encoding", message, "Get the file again, or save it as UTF-8.", self.name)
            ) from error

    def _interchanges(self, buffer: Buffer) -> Iterator[tuple[int, Event]]:
        buffer.skip(_FILLER)
        opening = self._open(buffer)
        if not opening and not _SIGNATURE.search(buffer.peek(_RUN_BYTES)):
            message = "is not X12 or EDIFACT: it does not begin with ISA, UNA or UNB" if buffer.fill(1) else "is empty"
            raise InputError(Problem("not-edi", message, "Check that this is the right file.", self.name))
        while buffer.fill(1):
            if opening := opening or self._open(buffer):
                yield buffer.offset, opening
                buffer.at += opening.length
                yield from self._segments(buffer, opening)
            else:
                yield buffer.offset, self._stray(buffer)
            opening = None
            buffer.skip(_FILLER)

    def _open(self, buffer: Buffer) -> Opening | None:
        head = buffer.peek(_HEAD_BYTES)
        if head and head.rstrip() in _OPENERS_CUT_SHORT:
            raise cut_short(self.name, "it ends inside an interchange header")
        try:
            return next(filter(None, (grammar.open(head) for grammar in GRAMMARS)), None)
        except UnreadableHeaderError as error:
            if len(head) < _HEAD_BYTES and not re.search(rb"IEA|UNZ|UNT", head):
                raise cut_short(self.name, "it ends inside its first segments") from None
            message = f"the interchange at byte {buffer.offset:,} cannot be read: {error}"
            raise InputError(Problem("bad-envelope", message, CORRECT_THE_FILE, self.name)) from None

    def _stray(self, buffer: Buffer) -> Stray:
        start, offset = buffer.peek(_HEAD_BYTES), buffer.offset
        buffer.at += 1
        while ahead := buffer.fill(_RUN_BYTES):
            if found := _SIGNATURE.search(buffer.data, buffer.at, buffer.at + ahead):
                buffer.at = found.start()
                break
            buffer.at += ahead if ahead < _RUN_BYTES else ahead - _HEAD_BYTES
        return Stray(start[: buffer.offset - offset].decode("utf-8", "replace").strip())

    def _segments(self, buffer: Buffer, opening: Opening) -> Iterator[tuple[int, Event]]:
        """Up to the end of the interchange."""
        grammar, delimiters = opening.grammar, opening.delimiters
        stops = _stops(grammar, delimiters)
        while True:
            buffer.skip(stops.indent)
            if not buffer.fill(_HEAD_BYTES):
                break
            offset, stop = buffer.offset, stops.here.match(buffer.data, buffer.at)
            if not stop:
                yield offset, self._run(buffer, delimiters, stops)
            elif stop.lastgroup == "binary":
                yield offset, self._binary(buffer, delimiters, stops)
            elif stop.lastgroup == "opener":
                break
            else:
                closing = stop.lastgroup == "closing"
                yield offset, self._boundary(buffer, delimiters, closing=closing)
                if closing:
                    return
        if opening.header:
            raise cut_short(self.name, f"an interchange has no {grammar.interchange.trailer}")

    def _run(self, buffer: Buffer, delimiters: FileDelimiters, stops: _Stops) -> str:
        offset = buffer.offset
        length, indented = self._long_runs.get(offset) or (self._run_length(buffer, delimiters, stops), True)
        written = delimiters.neutral(buffer.take(length))
        text = unindented(written) if indented else written
        if length > _RUN_BYTES // 4:
            self._long_runs[offset] = length, len(text) < len(written)
        return text if text.endswith(SEGMENT) else text + SEGMENT

    def _run_length(self, buffer: Buffer, delimiters: FileDelimiters, stops: _Stops) -> int:
        ahead = buffer.fill(_RUN_BYTES)
        data, start = buffer.data, buffer.at
        for stop in stops.next.finditer(data, start, start + ahead):
            if not delimiters.is_released(data, start, stop.start()):
                return stop.end() - start
        end = delimiters.last_end(data, start, start + ahead)
        return self._segment_length(buffer, delimiters)[1] if end is None else end - start

    def _segment_length(self, buffer: Buffer, delimiters: FileDelimiters) -> tuple[int, int]:
        """Without and with its terminator, which the file's last segment may lack."""
        size = _HEAD_BYTES
        while True:
            ahead = buffer.fill(size)
            if end := delimiters.first_end(buffer.data, buffer.at, buffer.at + ahead):
                return end.start() - buffer.at, end.end() - buffer.at
            if ahead < size:
                return ahead, ahead
            if size >= limits.SEGMENT_CHARACTERS:
                raise too_large(self.name, f"the segment at byte {buffer.offset:,}", limits.SEGMENT_CHARACTERS)
            size = min(size * 4, limits.SEGMENT_CHARACTERS)

    def _boundary(self, buffer: Buffer, delimiters: FileDelimiters, *, closing: bool) -> Boundary:
        if closing:
            # A file without its last terminator may have been joined to another.
            head = buffer.peek(_HEAD_BYTES)
            end = delimiters.first_end(head, 0, len(head))
            following = _SIGNATURE.search(head, 0, end.end() + 32 if end else len(head))
            if following and not (end and end.start() < following.start()):
                written = buffer.take(following.start()).removesuffix(b"\xef\xbb\xbf")
                return Boundary(delimiters.neutral(written.rstrip(b"\x00\x1a \t\r\n")), terminated=False)
        length, with_terminator = self._segment_length(buffer, delimiters)
        written = buffer.take(with_terminator)[:length]
        return Boundary(delimiters.neutral(written.rstrip(b"\x00\x1a \t\r\n")), length < with_terminator)

    def _binary(self, buffer: Buffer, delimiters: FileDelimiters, stops: _Stops) -> str:
        start = stops.payload.match(buffer.data, buffer.at)
        if start and (size := int(start["size"].translate(None, b"\r\n"))) < limits.SEGMENT_CHARACTERS:
            lead = len(start[0])
            buffer.fill(lead + size + _HEAD_BYTES)
            if end := stops.payload_end.match(buffer.data, min(buffer.at + lead + size, len(buffer.data))):
                text = delimiters.neutral(buffer.take(lead)) + binary.hold(buffer.take(size)) + SEGMENT
                buffer.at = end.end()
                return text
        length, with_terminator = self._segment_length(buffer, delimiters)
        return delimiters.neutral(buffer.take(with_terminator)[:length]) + BROKEN_PAYLOAD + SEGMENT


@lru_cache(maxsize=64)
def _stops(grammar: Grammar, delimiters: FileDelimiters) -> _Stops:
    wrap, separator = delimiters.wrap, delimiters.spelled(delimiters.element)

    def any_of(*tags: str) -> bytes:
        return b"(?:%b)%b" % (b"|".join(delimiters.spelled(tag.encode()) for tag in tags) or b"(?!)", wrap)

    openers = [opener.decode() for opener in grammar.openers]
    named = {
        b"closing": [grammar.interchange.trailer],
        b"group": [grammar.group.header, grammar.group.trailer],
        b"binary": list(grammar.binary_tags),
    }
    ends = b"(?:%b|%b)" % (separator, delimiters.terminator.pattern)
    here = [b"(?P<%b>%b%b)" % (name, any_of(*tags), ends) for name, tags in named.items()]
    here.append(rb"(?P<opener>(?:\xef\xbb\xbf)?%b[^\w\r\n ])" % any_of(*openers))
    tags = [*openers, *(tag for tags in named.values() for tag in tags)]
    lengths = [
        any_of(tag) + (separator + rb"[\w\r\n]*") * (element - 1) for tag, element in grammar.binary_tags.items()
    ]
    size = b"%b%b(?P<size>(?:[0-9]%b){1,15})%b" % (separator, wrap, wrap, separator)
    return _Stops(
        indent=re.compile(b"%b(?:%b)?" % (delimiters.indent, delimiters.terminator.pattern)),
        here=re.compile(b"|".join(here)),
        next=re.compile(rb"%b(?=%b+%b\W)" % (delimiters.terminator.pattern, delimiters.indent, any_of(*tags))),
        payload=re.compile(b"(?:%b)%b" % (b"|".join(lengths), size)),
        payload_end=re.compile(wrap + delimiters.terminator.pattern),
    )
