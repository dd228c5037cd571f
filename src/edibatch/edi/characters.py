"""Which characters a partner can read, and the nearest spelling of those it cannot."""

from __future__ import annotations

import string
import unicodedata
from dataclasses import dataclass

LINE_BREAKS = "\n\r\v\f\x85\u2028\u2029"
CAPITALS_AND_DIGITS = string.ascii_uppercase + string.digits


@dataclass(frozen=True, slots=True)
class CharacterSet:
    name: str
    """As messages call it."""
    codec: str
    repertoire: str | None = None
    """Every character that is allowed. None allows all that the codec can write, but for control characters."""
    controls: str = ""
    """The control characters that are allowed all the same."""

    def holds(self, character: str) -> bool:
        if self.repertoire is not None:
            return character in self.repertoire
        if character in LINE_BREAKS or unicodedata.category(character) == "Cc":
            return character in self.controls
        return can_encode(character, self.codec)

    def transliterate(self, character: str) -> str:
        """The character itself if it has no faithful spelling here: it is then refused, never dropped."""
        # Control and private-use characters have no spelling, and 1½ must not become 11/2.
        if unicodedata.category(character) in ("Cc", "Co", "No") or character in LINE_BREAKS:
            return character
        from anyascii import anyascii

        spelled = anyascii(character)
        is_emoji_name = len(spelled) > 2 and spelled[0] == spelled[-1] == ":"
        for candidate in (spelled, spelled.upper()):
            if candidate and not is_emoji_name and self._holds_all(candidate):
                return candidate
        return character

    def _holds_all(self, text: str) -> bool:
        return all(map(self.holds, text))


def can_encode(text: str, codec: str) -> bool:
    """Some codecs write a look-alike in place of a character they lack, so the text must also read back."""
    try:
        return text.encode(codec).decode(codec) == text
    except UnicodeError:
        return False


def name_of(character: str) -> str:
    """As a message shows a character."""
    code = f"U+{ord(character):04X}"
    if not character.isprintable() or unicodedata.combining(character):
        return code
    return f'"{character}"' if character.isascii() else f'"{character}" ({code})'
