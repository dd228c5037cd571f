"""What the common segments hold, in the words that a person would give to columns.

A standard's file lists a segment's elements in order, with `/` between components and `-` for one that has no word:

    name            a column. `_` is one that is named by the segment's qualifier alone
    name:code       a code, which is a literal where the sample has only one
    name:number     also `cents`, `date`, `time`, and `position` for a line's number
    table:selects   the qualifier that tells this segment from others of its tag, and that table of words for it
    table:qualifies the qualifier of the next element
    table:pairs     the same, again and again to the end of the segment
"""

from __future__ import annotations

from collections.abc import Mapping
from dataclasses import dataclass, field
from functools import cache
from pathlib import Path
from typing import NamedTuple

import yaml

from edibatch.edi.notation import ElementPosition


class Word(NamedTuple):
    name: str = ""
    role: str = ""


@dataclass(frozen=True)
class Vocabulary:
    documents: Mapping[str, str] = field(default_factory=dict)
    """What one document of each type is called."""
    lines: Mapping[str, str] = field(default_factory=dict)
    """The tags that start a loop of lines, and what one pass is called."""
    blocks: Mapping[str, str] = field(default_factory=dict)
    """The tags that start a short loop, and the tags that belong to it."""
    trailers: str = ""
    """The tags that end the lines."""
    totals: Mapping[str, list[str]] = field(default_factory=dict)
    """By element, or by tag and qualifier, the aggregates over the lines that it may be."""
    segments: Mapping[str, str] = field(default_factory=dict)
    qualifiers: Mapping[str, Mapping[str, str]] = field(default_factory=dict)

    def word(self, tag: str, element: int, component: int) -> Word:
        elements = self.segments.get(tag, "").split()
        if elements and elements[-1].endswith(":pairs") and element >= len(elements) and component == 1:
            table = elements[-1].partition(":")[0]
            return Word("item") if (element - len(elements)) % 2 else Word(table, "qualifies")
        components = elements[element - 1].split("/") if element <= len(elements) else []
        if component > len(components) or components[component - 1] == "-":
            return Word()
        return Word(*components[component - 1].split(":"))

    def selector(self, tag: str) -> ElementPosition | None:
        """Where the segment has the qualifier that tells it from others of its tag."""
        return ElementPosition(1, 1) if self.word(tag, 1, 1).role == "selects" else None

    def meaning(self, table: str, code: str) -> str | None:
        return self.qualifiers.get(table, {}).get(code)


@cache
def vocabulary_of(standard: str) -> Vocabulary:
    path = Path(__file__).with_name("words") / f"{standard}.yaml"
    return Vocabulary(**yaml.load(path.read_text("utf-8"), yaml.BaseLoader)) if path.exists() else Vocabulary()
