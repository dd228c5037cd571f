"""What holds for every document of a standard, whatever its schema: tags, dates, levels and line counts."""

from __future__ import annotations

import re
from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass, field
from typing import NamedTuple

from edibatch.edi.notation import ElementPosition


class Dated(NamedTuple):
    """A value that is a date or a time. Its form is the one that the code at `code_at` stands for, or else fixed."""

    value_at: ElementPosition
    forms: Mapping[str, str]
    code_at: ElementPosition | None = None


class Hierarchy(NamedTuple):
    """The segment whose first two elements are a level's id and its parent's."""

    tag: str
    child_flag: bool
    """Whether its fourth element says if the level has children."""


class LineCount(NamedTuple):
    """The segment that says how many lines a document has."""

    start: str
    """All that comes before the number, in the neutral form."""
    tag: str
    value_at: ElementPosition
    counted: Mapping[str, str]
    """By document type, the tag that makes a line."""


@dataclass(frozen=True)
class StandardRules:
    tag: str = r"[^\x00-\x04]*"
    tag_rule: str = ""
    envelope_tags: tuple[str, ...] = ()
    binary_tags: frozenset[str] = frozenset()
    """Segments whose data may hold control characters."""
    free_form: bool = False
    """A custom format: it may have control characters, blank values and trailing empties, and has subcomponents."""
    dates: Mapping[str, Sequence[Dated]] = field(default_factory=dict)
    hierarchy: Hierarchy | None = None
    line_count: LineCount | None = None
    release: Callable[[str], int | None] = lambda version: None
    """Given a version without its colons, a number that is higher for each later release of the standard."""

    def is_tag(self, text: str) -> bool:
        return re.fullmatch(self.tag, text) is not None


def by_type(**types: str) -> dict[str, str]:
    """Turns `PO1="850 855"` into the tag for each document type."""
    return {type_: tag for tag, listed in types.items() for type_ in listed.split()}
