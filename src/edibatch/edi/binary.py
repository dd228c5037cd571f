"""The payload of X12's BIN and BDS segments in the neutral form.

Each byte is held as one private-use character, so that no delimiter, replacement or codec can touch it.
"""

from __future__ import annotations

import re

from edibatch.core.documents import ELEMENT, SEGMENT

_FIRST = 0xF700
_HOLD = {byte: _FIRST + byte for byte in range(256)}
_RESTORE = {_FIRST + byte: byte for byte in range(256)}

HELD = re.compile(f"([{chr(_FIRST)}-{chr(_FIRST + 255)}]+)")
_SEGMENT = re.compile(
    f"((?:^|{SEGMENT})(?:BIN|BDS{ELEMENT}[^{ELEMENT}{SEGMENT}]*){ELEMENT}0*([0-9]+){ELEMENT}){HELD.pattern}(?={SEGMENT})"
)


def hold(payload: bytes) -> str:
    return payload.decode("latin-1").translate(_HOLD)


def may_hold(text: str) -> bool:
    """A quick first look: in UTF-8, every held byte begins alike."""
    return not text.isascii() and b"\xef" in text.encode("utf-8", "surrogatepass")


def encode(text: str, codec: str) -> bytes:
    """Text in a codec, with each payload as the bytes it came as."""
    parts = HELD.split(text)
    return b"".join(
        part.translate(_RESTORE).encode("latin-1") if index % 2 else part.encode(codec)
        for index, part in enumerate(parts)
    )


def without_payloads(body: str) -> str:
    """Held bytes that are left stand outside a payload of the declared length, and must not be written."""
    return _SEGMENT.sub(lambda match: match[1] if match[2] == str(len(match[3])) else match[0], body)


def described(text: str) -> str:
    """For display."""
    return text if text.isascii() else HELD.sub(lambda match: f"<{len(match[0])} bytes>", text)
