"""A document's references: its own number, and the numbers of the documents that it refers to.

They are found for many documents at once, and travel as one short text for each, since a million documents would
otherwise make millions of objects.
"""

from __future__ import annotations

import re
from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass
from functools import cached_property
from itertools import chain
from operator import add

from edibatch.core.documents import COMPONENT, ELEMENT, SEGMENT

REFERENCE = "edibatch.reference."
"""How the hidden properties begin that hold a map's `references`."""
LONGEST = 100
"""A longer value is no document number."""

_DOCUMENTS_AT_ONCE = 500
"""Few enough for their text to stay in the processor's cache."""
_VALUE = rf" *+([^\x00-\x04]{{1,{LONGEST}}}+)(?=[\x01-\x04])"
_NOT_CONTROL = dict.fromkeys(range(5), " ")


@dataclass(frozen=True, slots=True)
class Reference:
    name: str
    """Where it stands, as `BIG04` or `RFF+ON`, or what the map calls it."""
    value: str


def reference_text(references: Iterable[Reference]) -> str:
    """One document's references as they travel. Such texts can be joined."""
    parts = ((each.name.translate(_NOT_CONTROL), each.value.translate(_NOT_CONTROL).strip()) for each in references)
    return "".join(f"{name}{COMPONENT}{value}{ELEMENT}" for name, value in parts if 0 < len(value) <= LONGEST)


def with_references(texts: Sequence[str], added: Mapping[str, Sequence[str | None]]) -> Sequence[str]:
    """Documents' texts with more references: by name, the value of each document."""
    for name, values in added.items():
        texts = [
            text + reference_text([Reference(name, value or "")]) for text, value in zip(texts, values, strict=True)
        ]
    return texts


def parse_references(text: str) -> list[Reference]:
    return [Reference(*entry.split(COMPONENT)) for entry in dict.fromkeys(text.split(ELEMENT)[:-1])]


@dataclass(frozen=True)
class ReferenceRule:
    """Where one kind of reference stands."""

    tag: str
    name: str
    """With qualifiers, the qualifier is added to it."""
    before: str
    """A pattern for what lies between the tag's separator and the value. It may capture a qualifier."""
    after: str = ""
    """A pattern for what follows the value."""
    own: bool = False
    """The value is the document's own number."""
    once: bool = False
    """It is in the segment that begins the document."""

    @classmethod
    def at(cls, name: str, *, own: bool = False, once: bool = False) -> ReferenceRule:
        """For an element such as `BEG03`."""
        return cls(name[:-2], name, r"[^\x01\x04]*+\x01" * (int(name[-2:]) - 1), own=own, once=once)

    @cached_property
    def _pattern(self) -> re.Pattern[str]:
        # It looks behind after the tag, since a search for a literal is quick.
        start = self.tag + ELEMENT
        return re.compile(rf"{start}(?<![^\x04]{start}){self.before}{_VALUE}{self.after}")

    def occurs_in(self, text: str) -> bool:
        return self._pattern.search(text) is not None

    def texts(self, bodies: Sequence[str]) -> list[str]:
        """For each body, the text of the references that this rule finds."""
        name = self.name
        if self.once:
            matches = map(self._pattern.search, bodies)
            return [f"{name}{COMPONENT}{found[1].rstrip()}{ELEMENT}" if found else "" for found in matches]
        every = map(self._pattern.findall, bodies)
        if self._pattern.groups == 1:
            return ["".join({f"{name}{COMPONENT}{value.rstrip()}{ELEMENT}": 0 for value in found}) for found in every]
        return [
            "".join({f"{name}{code}{COMPONENT}{value.rstrip()}{ELEMENT}": 0 for code, value in found}) if found else ""
            for found in every
        ]


def find_references(rules: Sequence[ReferenceRule], bodies: Sequence[str]) -> list[str]:
    """For each body, the text of its references."""
    pieces = (bodies[start : start + _DOCUMENTS_AT_ONCE] for start in range(0, len(bodies), _DOCUMENTS_AT_ONCE))
    return list(chain.from_iterable(_find(rules, piece) for piece in pieces))


def _find(rules: Sequence[ReferenceRule], bodies: Sequence[str]) -> list[str]:
    """Most rules find nothing, which one search of all the bodies tells."""
    texts: list[str] = []
    joined = SEGMENT.join(bodies)
    for rule in rules:
        if rule.once or rule.occurs_in(joined):
            found = rule.texts(bodies)
            texts = list(map(add, texts, found)) if texts else found
    return texts or [""] * len(bodies)
