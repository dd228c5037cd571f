"""The characters that stand, in a file, for the neutral form's separators."""

from __future__ import annotations

import re
from dataclasses import dataclass
from functools import cached_property

from edibatch.core.documents import COMPONENT, ELEMENT, REPETITION, SEGMENT

SEPARATORS = ELEMENT + COMPONENT + REPETITION + SEGMENT
ROLES = {
    ELEMENT: "element separator",
    COMPONENT: "component separator",
    REPETITION: "repetition separator",
    SEGMENT: "segment terminator",
}

_TRAILING = [
    (COMPONENT, ELEMENT),
    (COMPONENT, REPETITION),
    (COMPONENT, SEGMENT),
    (REPETITION, ELEMENT),
    (REPETITION, SEGMENT),
    (ELEMENT, SEGMENT),
]
"""Each separator that is dropped before another, in the order of dropping."""
_ANY_TRAILING = {
    SEGMENT: re.compile(f"{SEGMENT}(?<=[{ELEMENT}{COMPONENT}{REPETITION}]{SEGMENT})"),
    COMPONENT: re.compile(f"{COMPONENT}[{ELEMENT}{REPETITION}]"),
    REPETITION: re.compile(REPETITION + ELEMENT),
}
"""By the character that each starts with. It is rarer than the element separator, which makes the search quick."""


@dataclass(frozen=True)
class Delimiters:
    """One that the syntax does not have is empty. Only a custom format's are longer than one character."""

    element: str
    component: str
    repetition: str
    segment: str
    release: str = ""
    suffix: str = ""
    also_released: str = ""

    @cached_property
    def written(self) -> dict[str, str]:
        """What is written for each separator of the neutral form."""
        return {
            ELEMENT: self.element,
            COMPONENT: self.component,
            REPETITION: self.repetition,
            SEGMENT: self.segment + self.suffix,
        }

    @cached_property
    def special(self) -> dict[str, str]:
        """The role of each character that data cannot hold as it is. A long delimiter is known by its first."""
        roles = {self.release[0]: "release character"} if self.release else {}
        roles |= dict.fromkeys(self.also_released, "released character")
        return roles | {text[0]: ROLES[separator] for separator, text in self.written.items() if text}

    def write(self, text: str) -> str:
        """Neutral text under these delimiters. Where there is no release character, the data must hold none of them."""
        if len(self.release) > 1:
            text = text.translate({ord(character): self.release + character for character in self.special})
        try:
            return self._write(text, "latin-1")
        except UnicodeError:
            return self._write(text, "utf-8")

    def _write(self, text: str, codec: str) -> str:
        """By way of bytes, whose `replace` and `translate` are several times as quick. Latin-1 is a mere copy."""
        data = text.encode(codec, "surrogatepass")
        # The release character comes first in `special`, so those added here are not released again.
        for character in self.special if len(self.release) == 1 else ():
            data = data.replace(character.encode(codec), (self.release + character).encode(codec))
        data = data.translate(self._table)
        for separator, written in self.written.items():
            data = data.replace(separator.encode(), written.encode(codec))
        return data.decode(codec, "surrogatepass")

    @cached_property
    def _table(self) -> bytes:
        """Writes in one pass the delimiters that are one ASCII character."""
        short = {separator: text for separator, text in self.written.items() if len(text) == 1 and text.isascii()}
        return bytes.maketrans("".join(short).encode(), "".join(short.values()).encode())


def trim(text: str) -> str:
    """Neutral text without its trailing empty components, repetitions and elements."""
    if any(start in text and pattern.search(text) for start, pattern in _ANY_TRAILING.items()):
        for separator, end in _TRAILING:
            text = end.join([part.rstrip(separator) for part in text.split(end)]) if separator + end in text else text
    return text
