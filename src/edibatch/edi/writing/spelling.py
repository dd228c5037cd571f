"""Takes the bodies back out of an interchange that we wrote in ASCII: the exact inverse of writing them.

Unlike the reader it guesses nothing and forgives nothing. Ledgers depend on it, so what it gives may never change.
"""

from __future__ import annotations

import re
from dataclasses import dataclass

from edibatch.core.documents import ELEMENT, SEGMENT
from edibatch.edi.delimiters import Delimiters


@dataclass(frozen=True, slots=True)
class Spelling:
    delimiters: Delimiters
    header: str
    """The tag before each body."""
    trailer: str

    def bodies(self, interchange: bytes) -> list[str]:
        text, release = interchange.decode("ascii"), self.delimiters.release
        parts = re.split(f"{re.escape(release)}(.)", text, flags=re.DOTALL) if release else [text]
        parts[::2] = map(self._neutral, parts[::2])
        documents = "".join(parts).split(f"{SEGMENT}{self.header}{ELEMENT}")[1:]
        end = f"{SEGMENT}{self.trailer}{ELEMENT}"
        return [each[each.index(SEGMENT) + 1 : each.rindex(end) + 1] for each in documents]

    def _neutral(self, text: str) -> str:
        # The terminator comes first, since its suffix is not among the characters that the others must differ from.
        for separator, written in reversed(self.delimiters.written.items()):
            text = text.replace(written, separator) if written else text
        return text
