"""Documents in the neutral form, and the chunks in which they move between stages.

A body is text without ST/SE or UNH/UNT. Every segment ends with SEGMENT, nothing is released, trailing empty elements
and components are gone (but for custom formats with `truncate: false`), and numbers have a decimal point.
The separators are not among those that `str.strip` and `str.splitlines` take for space.
"""

from __future__ import annotations

from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass, field
from typing import Literal, NamedTuple

from edibatch.core.problems import Problem

ELEMENT = "\x01"
COMPONENT = "\x02"
REPETITION = "\x03"
"""Custom formats have no repetition, and use this for the subcomponent."""
SEGMENT = "\x04"
BETWEEN = "\x00"
"""Joins bodies, so that one call can work on many."""
RESERVED = BETWEEN + ELEMENT + COMPONENT + REPETITION + SEGMENT
"""Data that holds one of these is refused."""

ValueType = Literal["text", "number", "boolean", "date"]


class Layout(NamedTuple):
    """How a custom format is written. Its map declares this; X12 and EDIFACT take theirs from the partner."""

    element: str
    segment: str
    component: str = ""
    subcomponent: str = ""
    release: str = ""
    encoding: str = "utf-8"


class DocumentType(NamedTuple):
    """What the envelope and the validator must know of a document beside its body."""

    standard: str
    type: str = ""
    version: str = ""
    """GS08, or for EDIFACT the rest of UNH02, as `D:96A:UN:EAN008`."""
    group: str = ""
    """The GS01 or UNG01 that the document came with or its map sets. When empty it follows from the type."""
    header: str = ""
    """The elements after ST02 or UNH02 that the document came with, in the neutral form."""
    schema: str = ""
    """The schema that the map names."""
    layout: Layout | None = None
    group_sender: str = ""
    group_receiver: str = ""
    """GS02 and GS03, or the ids in UNG02 and UNG03, where the map's `envelope` sets them."""
    combine: str = ""
    """For a map with `combine`, how its documents are put together. See edi/marks.py."""


class Origin(NamedTuple):
    """Where one segment came from."""

    place: str
    source: str
    row: int


@dataclass(frozen=True, slots=True)
class Property:
    """One property of every document in a chunk. Values are text whatever the type, which says how filters compare."""

    values: Sequence[str | None]
    type: ValueType = "text"


class UniqueValues(NamedTuple):
    """What a map's documents passed through `unique`, by their keys."""

    digests: Mapping[str, Sequence[int]]
    """One for each use, of its name and its value."""
    describe: Callable[[str], Sequence[Problem]]
    """For each of a document's digests, the start of a problem that says which value it is, and where."""


@dataclass(frozen=True, slots=True)
class Chunk:
    """Some thousands of documents, in the order they came, as parallel lists."""

    keys: Sequence[str]
    kinds: Sequence[DocumentType]
    bodies: Sequence[str]
    source: str
    rows: Sequence[int]
    """Each document's first row in `source`; in an EDI file, its position among the file's documents."""
    properties: Mapping[str, Property] = field(default_factory=dict)
    """The map's own properties or the incoming envelope's fields, by lower-case name."""
    problems: Mapping[int, Sequence[Problem]] = field(default_factory=dict)
    """By index, the faults found while making or reading a document. Its body is then only fit for showing."""
    fingerprints: Mapping[str, Sequence[int]] = field(default_factory=dict)
    """For each reading (a record of which columns a map reads), a signed 64-bit digest of those values."""
    variants: Mapping[str, Chunk] = field(default_factory=dict)
    """By partner name, what a map's variant made of some of these keys."""
    origins: Callable[[Sequence[int]], Sequence[Sequence[Origin]]] | None = None
    """Given indexes, the origin of each segment of those documents. Costly, and valid until the next chunk is taken."""
    advice: Callable[[Sequence[Problem]], Sequence[Problem]] | None = None
    """Given problems that name their rows, the same with any remedy that those rows suggest. Valid as long."""
    remake: Callable[[Sequence[str], int], Chunk] | None = None
    """Given some of its keys, a map's documents for them with another `send_number`. Valid for as long as `origins`."""
    unique_values: UniqueValues | None = None

    def __len__(self) -> int:
        return len(self.keys)
