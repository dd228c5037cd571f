"""Regular expressions as machine code, for those that read every document. They are some six times as quick as `re`."""

from __future__ import annotations

from contextlib import suppress

import pcre2


def compiled(pattern: str | bytes) -> pcre2.Pattern:
    """Its `match` and `fullmatch` do not use the machine code: `search` and `sub` do."""
    expression = pcre2.compile(pattern, jit=False)
    # Where the system allows no executable memory, the expression is interpreted.
    with suppress(pcre2.LibraryError):
        expression.jit_compile()
    return expression


def searchable(text: str) -> bytes:
    """Text for an expression of bytes. PCRE2 takes no text with a lone surrogate, which a caller's data may hold."""
    return text.encode("utf-8", "surrogatepass")
