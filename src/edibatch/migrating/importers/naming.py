"""Names for what an import makes: its files, partners, sources and columns."""

from __future__ import annotations

import re
from collections.abc import Container
from functools import cache
from itertools import chain, count

from edibatch.data.expression.connection import ask

_WINDOWS_DEVICE = re.compile(r"con|prn|aux|nul|com\d|lpt\d", re.IGNORECASE)


def safe_name(text: str, fallback: str) -> str:
    """A name that stays in its folder, and is a file's name on every system."""
    name = re.sub(r"[^\w-]+", "-", text).strip("-_")[:60] or fallback
    return f"{name}-{fallback}" if _WINDOWS_DEVICE.fullmatch(name) else name


def unused_name(name: str, taken: Container[str], separator: str = "-") -> str:
    """The name, with a number if it is taken. `taken` is in small letters, since file systems may ignore case."""
    numbered = (f"{name}{separator}{number}" for number in count(2))
    return next(each for each in chain([name], numbered) if each.lower() not in taken)


@cache
def sql_keywords() -> frozenset[str]:
    """The words that a map cannot use as a bare name."""
    keywords = ask("SELECT keyword_name FROM duckdb_keywords() WHERE keyword_category <> 'unreserved'")
    return frozenset(word for (word,) in keywords)
