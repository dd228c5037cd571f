"""Counts the lines of delimited text before DuckDB reads it, and finds what DuckDB would read wrongly."""

from __future__ import annotations

import re
from collections.abc import Iterator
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
    is_ordinary: bool


def prescan(path: Path, header: Header) -> Prescan:
    """Goes through a UTF-8 file once, a block at a time."""
    blank = b" \t\r\n" + header.delimiter.encode()[:1]
    seen = count = 0
    ordinary = True
    with path.open("rb") as file:
        top = b"".join(file.readline(limits.SOURCE_ROW_BYTES) for _ in range(header.line))
        returns_per_line = int((top or file.peek()).partition(b"\n")[0].endswith(b"\r"))
        _count_lines(top, returns_per_line)
        for block in _blocks(file):
            seen += _count_lines(block, returns_per_line)
            if _would_be_misread(block, header):
                raise NotPlain
            ordinary = ordinary and is_ordinary(block, header.delimiter)
            if filled := len(block.rstrip(blank)):
                count = seen - block.count(b"\n", filled) + 1
    return Prescan(count, ordinary)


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
