"""Tells a text's encoding from its byte-order mark."""

from __future__ import annotations

import codecs

# The mark of little-endian UTF-32 begins with that of UTF-16, so it is tried first.
_ENCODINGS = {
    codecs.BOM_UTF32_LE: "utf-32",
    codecs.BOM_UTF32_BE: "utf-32",
    codecs.BOM_UTF16_LE: "utf-16",
    codecs.BOM_UTF16_BE: "utf-16",
    codecs.BOM_UTF8: "utf-8-sig",
}


def marked_encoding(start: bytes) -> str | None:
    """The codec that decodes a text with this start and drops its mark, or None if it has no mark."""
    return next((encoding for mark, encoding in _ENCODINGS.items() if start.startswith(mark)), None)
