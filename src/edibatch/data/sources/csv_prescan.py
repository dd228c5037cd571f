"""Counts the lines of delimited text before DuckDB reads it, and finds what DuckDB would read wrongly."""

from __future__ import annotations

import re
from collections.abc import Iterator, Sequence
from itertools import accumulate
from pathlib import Path
from typing import BinaryIO, NamedTuple

from edibatch.core import limits
from edibatch.data.sources.header import Header
from edibatch.data.sources.text import holds_reserved, is_ordinary

_BLOCK_BYTES = limits.MIB // 4


class NotPlain(Exception):
    """The file must be read by the csv module."""


class OtherLineEnds(NotPlain):
    """Its lines do not all end in LF, or all in CR LF, as when rows were added by another program."""


class Prescan(NamedTuple):
    lines: int
    """Below the header, without the blank ones at the end."""
    blanks: Sequence[int]
    """Those of the `lines` that hold only delimiters and spaces, counted from 1."""
    is_ordinary: bool

    @property
    def rows(self) -> int:
        return self.lines - len(self.blanks)


def prescan(path: Path, header: Header) -> Prescan:
    """Goes through a UTF-8 file once, a block at a time."""
    blank = b" \t\r" + header.delimiter.encode()[:1]
    before_blank_line = re.compile(rb"\n(?=[%b]*+\n)" % re.escape(blank))
    seen = count = 0
    blanks: list[int] = []
    ordinary = True
    with path.open("rb") as file:
        top = b"".join(file.readline(limits.SOURCE_ROW_BYTES) for _ in range(header.line))
        returns_per_line = int((top or file.peek()).partition(b"\n")[0].endswith(b"\r"))
        _count_lines(top, returns_per_line)
        for block in _blocks(file):
            *pieces, _ = before_blank_line.split(b"\n" + block)
            blanks += (seen + line for line in accumulate(piece.count(b"\n") + 1 for piece in pieces))
            seen += _count_lines(block, returns_per_line)
            if _would_be_misread(block, header):
                raise NotPlain
            ordinary = ordinary and is_ordinary(block, header.delimiter)
            if filled := len(block.rstrip(blank + b"\n")):
                count = seen - block.count(b"\n", filled) + 1
    return Prescan(count, [line for line in blanks if line < count], ordinary)


def _count_lines(text: bytes, returns_per_line: int) -> int:
    # Twice as fast as bytes.count, since it looks with memchr.
    lines, returns = (len(text) - len(text.replace(end, b"")) for end in (b"\n", b"\r"))
    if returns != lines * returns_per_line:
        raise OtherLineEnds
    return lines


def _blocks(file: BinaryIO) -> Iterator[bytes]:
    """Whole lines, some at a time."""
    while block := file.read(_BLOCK_BYTES):
        block += file.readline(limits.SOURCE_ROW_BYTES)
        if not block.endswith(b"\n") and file.read(1):
            raise NotPlain
        yield block


def _would_be_misread(block: bytes, header: Header) -> bool:
    # Decoding also finds what is not UTF-8, which DuckDB looks for only in the columns that it is asked for.
    if holds_reserved(block) or (not block.isascii() and "\ufeff" in block.decode()):
        return True
    if b'"' not in block or b' "' not in block:
        return False
    # DuckDB opens a quoted value after one space, and opens it again in `"12" "pipe"`.
    start = rb"\n" + re.escape(header.delimiter.encode())
    opens_after_space, opens_again = rb' "(?<![^%b] ")' % start, rb'"(?<=[^%b"]") +"' % start
    return header.padded or bool(re.search(opens_after_space, block) or re.search(opens_again, block))
