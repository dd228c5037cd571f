"""Counts the lines of delimited text before DuckDB reads it, and finds what DuckDB would read wrongly."""

from __future__ import annotations

import re
from collections.abc import Iterator
from pathlib import Path
from typing import BinaryIO

from edibatch.core import limits
from edibatch.data.sources.header import Header
from edibatch.data.sources.text import holds_reserved

_BLOCK_BYTES = limits.MIB // 4


class NotPlain(Exception):
    """The file must be read by the csv module."""


def count_lines(path: Path, header: Header) -> int:
    """The lines of a UTF-8 file below its header, without the blank ones at its end."""
    blank = b" \t\r\n" + header.delimiter.encode()[:1]
    seen = count = 0
    with path.open("rb") as file:
        top = b"".join(file.readline(limits.SOURCE_ROW_BYTES) for _ in range(header.line))
        if b"\r" in top.replace(b"\r\n", b""):
            raise NotPlain
        for block in _blocks(file):
            if _would_be_misread(block, header):
                raise NotPlain
            # Twice as fast as bytes.count, since it looks with memchr.
            seen += len(block) - len(block.replace(b"\n", b""))
            if filled := len(block.rstrip(blank)):
                count = seen - block.count(b"\n", filled) + 1
    return count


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
