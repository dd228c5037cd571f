"""The delimiters of one incoming interchange, as bytes, and the way from those bytes to neutral text.

The text is *raw*: each character below 256 stands for one byte, to be decoded a document at a time.
"""

from __future__ import annotations

import re
from collections.abc import Callable
from functools import lru_cache

from edibatch.core.documents import COMPONENT, ELEMENT, REPETITION, RESERVED, SEGMENT
from edibatch.edi.delimiters import Delimiters

LINE_BREAKS = b"\r\n"
NEWLINE = b"\n"
"""As a segment terminator, any line break."""
WRAP = rb"[\r\n]*"
PICTURES = {character: chr(0x2400 + ord(character)) for character in RESERVED}
"""What stands for a reserved character that a file holds as data."""

_ONE_CHARACTER = re.compile(rb"[\xc2-\xdf][\x80-\xbf]|[\xe0-\xef][\x80-\xbf]{2}|.", re.DOTALL)
_AS_DATA = {bytes([byte]): PICTURES.get(chr(byte), chr(byte)) for byte in range(256)}
_BLANK = re.compile(f"{SEGMENT}[ \t{SEGMENT}]+")


def characters(data: bytes) -> list[bytes]:
    """Split so that a delimiter in UTF-8 stays whole."""
    return _ONE_CHARACTER.findall(data)


def wrapped(text: bytes) -> bytes:
    """A pattern for text that a line break may cut anywhere."""
    return WRAP.join(re.escape(bytes([byte])) for byte in text)


class FileDelimiters:
    """One that the interchange lacks is empty."""

    def __init__(self, element: bytes, component: bytes, repetition: bytes, segment: bytes, release: bytes) -> None:
        self.element, self.segment, self.release = element, segment, release
        self.by_line = segment == NEWLINE
        self.as_text = Delimiters(*map(_shown, (element, component, repetition, segment, release)))
        pairs = {element: ELEMENT, component: COMPONENT, repetition: REPETITION, segment: SEGMENT}
        if self.by_line:
            pairs[b"\r"] = SEGMENT
        separators = {delimiter: separator.encode() for delimiter, separator in pairs.items() if delimiter}
        single = {delimiter: separator for delimiter, separator in separators.items() if len(delimiter) == 1}
        self._long = {delimiter: separator for delimiter, separator in separators.items() if len(delimiter) > 1}
        self._table = bytes.maketrans(b"".join(single), b"".join(single.values()))
        self._reserved = [
            delimiter for delimiter in characters(RESERVED.encode()) if delimiter not in (*separators, release)
        ]
        self._literal = re.compile(re.escape(release) + rb"(.)", re.DOTALL)
        self._reserved_data = re.compile(b"(%b)" % b"|".join(map(re.escape, self._reserved)))
        self.wrap = b"" if self.by_line else WRAP
        self.terminator = re.compile(rb"[\r\n]" if self.by_line else wrapped(segment))
        self.indent = b"[%b]*" % b" \t\r\n".translate(None, b"".join(single))

    def spelled(self, text: bytes) -> bytes:
        """A pattern for text in this interchange."""
        return re.escape(text) if self.by_line else wrapped(text)

    def is_released(self, data: bytes, start: int, index: int) -> bool:
        """Whether the terminator at `index` is data. `start` is the beginning of some earlier segment."""
        released = False
        while self.release and index > start:
            if data.endswith(self.release, start, index):
                released, index = not released, index - len(self.release)
            elif data[index - 1] in LINE_BREAKS and not self.by_line:
                index -= 1
            else:
                break
        return released

    def first_end(self, data: bytes, start: int, end: int) -> re.Match[bytes] | None:
        """The first terminator in a range that begins with a segment."""
        ends = self.terminator.finditer(data, start, end)
        return next((match for match in ends if not self.is_released(data, start, match.start())), None)

    def last_end(self, data: bytes, start: int, end: int) -> int | None:
        """The place after the last terminator in such a range."""
        while True:
            end = max(data.rfind(self.segment, start, end), data.rfind(b"\r", start, end) if self.by_line else -1)
            if end < 0:
                return None
            if not self.is_released(data, start, end):
                return end + len(self.segment)

    def neutral(self, data: bytes) -> str:
        """Whole segments as raw neutral text. Line breaks that end no segment are those of a wrapped file."""
        if b"\r" in data:
            data = data.replace(b"\r\n", NEWLINE) if self.by_line else data.replace(b"\r", b"")
        if not self.by_line and NEWLINE in data:
            data = data.replace(NEWLINE, b"")
        separate = self._around_reserved if any(delimiter in data for delimiter in self._reserved) else self._separated
        if self.release and self.release in data:
            return _apart(self._literal.split(data), separate)
        return separate(data)

    def _around_reserved(self, data: bytes) -> str:
        return _apart(self._reserved_data.split(data), self._separated)

    def _separated(self, data: bytes) -> str:
        data = data.translate(self._table)
        for delimiter, separator in self._long.items():
            data = data.replace(delimiter.translate(self._table), separator)
        return data.decode("latin-1")


def _apart(parts: list[bytes], separate: Callable[[bytes], str]) -> str:
    """Every second part is one byte of data, whatever it would otherwise mean."""
    texts = [""] * len(parts)
    texts[::2] = map(separate, parts[::2])
    texts[1::2] = map(_AS_DATA.__getitem__, parts[1::2])
    return "".join(texts)


@lru_cache(maxsize=64)
def file_delimiters(
    element: bytes, component: bytes, repetition: bytes, segment: bytes, release: bytes = b""
) -> FileDelimiters:
    return FileDelimiters(element, component, repetition, segment, release)


def unindented(text: str) -> str:
    """Without indentation and empty segments. The text starts with a segment's tag."""
    return _BLANK.sub(SEGMENT, text)


def is_delimiter(delimiter: bytes) -> bool:
    return bool(delimiter) and not delimiter.isalnum() and delimiter != b" "


def _shown(delimiter: bytes) -> str:
    return delimiter.decode("latin-1") if len(delimiter) < 2 else delimiter.decode("utf-8", "replace")
