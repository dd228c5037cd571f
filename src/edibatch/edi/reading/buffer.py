"""A buffer that moves through a file's bytes."""

from __future__ import annotations

import codecs
import re
from collections.abc import Iterator
from functools import partial
from typing import BinaryIO

from edibatch.core.byte_order_marks import marked_encoding

_BLOCK_BYTES = 1 << 20


class Buffer:
    """`data[at:]` is what has been read and not yet taken. A file in UTF-16 or UTF-32 is seen as UTF-8."""

    def __init__(self, file: BinaryIO) -> None:
        self.data = b""
        self.at = 0
        self._dropped = 0
        self._at_end = False
        self._blocks = _blocks(file)

    @property
    def offset(self) -> int:
        return self._dropped + self.at

    def fill(self, size: int) -> int:
        """Reads until `size` bytes lie ahead or the file ends, and returns how many of them do. May move `at`."""
        ahead = len(self.data) - self.at
        if ahead < size and not self._at_end:
            parts = []
            while ahead < size and (block := next(self._blocks, None)) is not None:
                parts.append(block)
                ahead += len(block)
            self._at_end = ahead < size
            if parts:
                self._dropped += self.at
                self.data, self.at = b"".join([self.data[self.at :], *parts]), 0
        return ahead if ahead < size else size

    def peek(self, size: int) -> bytes:
        self.fill(size)
        return self.data[self.at : self.at + size]

    def take(self, size: int) -> bytes:
        taken = self.peek(size)
        self.at += len(taken)
        return taken

    def skip(self, pattern: re.Pattern[bytes]) -> None:
        """Passes over any amount of what a pattern matches."""
        while self.fill(16) and (match := pattern.match(self.data, self.at)) and match.end() > self.at:
            self.at = match.end()


def _blocks(file: BinaryIO) -> Iterator[bytes]:
    file.seek(0)
    start = file.read(4)
    file.seek(0)
    blocks = iter(partial(file.read, _BLOCK_BYTES), b"")
    if (codec := marked_encoding(start)) and codec != "utf-8-sig":
        return (text.encode() for text in codecs.iterdecode(blocks, codec))
    return blocks
