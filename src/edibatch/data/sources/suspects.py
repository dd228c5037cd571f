"""Finds the few lines of delimited text that might be no data: blank ones, the header again, and totals."""

from __future__ import annotations

import re
from collections.abc import Callable, Iterator
from functools import lru_cache

from pydantic_core import SchemaValidator, core_schema

from edibatch.data.sources.header import Header
from edibatch.data.sources.text import BLANK
from edibatch.data.sources.totals import LABEL_HINTS


class Suspects:
    def __init__(self, header: Header, *, totals: bool) -> None:
        # A line break within quotes has been folded into a NUL.
        filler = f'{BLANK}{header.delimiter}"'.replace("\n", "\0")
        self._blank_lines = re.compile(rb"\n([%b]*)(?=\n)" % re.escape(filler.encode()))
        self._has_blank_line = searcher(rf"\n[{escaped(filler)}]*\n")
        heading = max(re.split('["\r\n]', "\n".join(header.cells)), key=len)
        hints = LABEL_HINTS if totals else ()
        self._words = [word.encode().lower() for word in (heading, *hints) if word]
        self._has_word = searcher("|".join([escaped(heading), *(f"(?i-u:{hint})" for hint in hints)]))

    def among(self, text: bytes) -> set[bytes]:
        """`text` is whole lines of UTF-8."""
        found = {text[: text.index(b"\n")]}
        if self._has_blank_line(text):
            found.update(self._blank_lines.findall(text))
        if self._has_word(text):
            found.update(self._lines_with_words(text))
        return found

    def _lines_with_words(self, text: bytes) -> Iterator[bytes]:
        lowered = text.lower()
        for word in self._words:
            end = 0
            while (place := lowered.find(word, end)) >= 0:
                end = text.index(b"\n", place)
                yield text[text.rfind(b"\n", 0, place) + 1 : end]


@lru_cache(maxsize=64)
def searcher(pattern: str) -> Callable[[bytes], bool]:
    """Whether the pattern is anywhere in a text. Pydantic's engine, Rust's, finds words faster even than PCRE2."""
    return SchemaValidator(core_schema.str_schema(pattern=pattern)).isinstance_python


def escaped(text: str) -> str:
    return "".join(rf"\x{{{ord(character):x}}}" for character in text)
