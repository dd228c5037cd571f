"""What every importer makes of its file, before any of it is YAML."""

from __future__ import annotations

from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass, field, fields
from typing import Any

from edibatch.core import limits
from edibatch.core.problems import InputError, Problem


@dataclass(frozen=True, slots=True)
class Element:
    """An element, a component or a subcomponent. Here and below, None is "no limit"."""

    name: str = ""
    id: str = ""
    """The standard's own, as 3035 or C082."""
    required: bool = False
    type: str = ""
    least: int = 1
    most: int | None = None
    codes: tuple[str, ...] = ()
    repeat: int | None = 1
    components: tuple[Element, ...] = ()
    rules: tuple[str, ...] = ()


@dataclass(frozen=True, slots=True)
class Segment:
    tag: str
    name: str = ""
    elements: tuple[Element, ...] = ()
    rules: tuple[str, ...] = ()
    open: bool = False
    """Its true elements are not known, so any pass."""


@dataclass(frozen=True, slots=True)
class Slot:
    """A place in a document's structure: for a segment, or for a loop of further slots."""

    name: str = ""
    least: int = 1
    most: int | None = 1
    segment: Segment | None = None
    slots: tuple[Slot, ...] = ()
    qualifier: tuple[str, ...] = ()
    """The values of the segment's first element, or HL's levels, that tell it from others of its tag."""


def segments_of(slots: Sequence[Slot]) -> Iterator[Segment]:
    for slot in slots:
        if slot.segment:
            yield slot.segment
        yield from segments_of(slot.slots)


@dataclass(frozen=True, slots=True)
class Conversion:
    """Schemas and maps as YAML data, by the name that each file gets."""

    schemas: Mapping[str, Mapping[str, Any]]
    maps: Mapping[str, Mapping[str, Any]] = field(default_factory=dict)
    notes: Sequence[str] = ()
    sources: Mapping[str, Sequence[str]] = field(default_factory=dict)
    """The columns of each source that the maps read, and that the user is to declare."""
    included: Mapping[str, Mapping[str, Any]] = field(default_factory=dict)
    """Files for edibatch.yaml to include, by their path without the extension."""
    comments: Mapping[str, Sequence[str]] = field(default_factory=dict)
    """The notes to keep at the top of each of those."""
    tables: Mapping[str, str] = field(default_factory=dict)
    """The text of CSV files, by path."""

    def merged_with(self, other: Conversion) -> Conversion:
        merged = {
            each.name: {**getattr(self, each.name), **getattr(other, each.name)}
            for each in fields(self)
            if each.name != "notes"
        }
        return Conversion(**merged, notes=list(dict.fromkeys([*self.notes, *other.notes])))


class Budget:
    """Limits the parts and levels of an import, since references let a small file describe an endless structure."""

    def __init__(self, name: str) -> None:
        self._name = name
        self._left = limits.IMPORTED_PARTS

    def spend(self, depth: int, parts: int = 1) -> None:
        self._left -= parts
        if self._left < 0 or depth > limits.MAP_NESTING:
            message = f"expands past the limit of {limits.IMPORTED_PARTS:,} parts or {limits.MAP_NESTING} levels"
            raise InputError(Problem("too-large", message, "Look for a definition that contains itself.", self._name))


def readable(name: str) -> str:
    """A name in ordinary letters. The standards print those of segments and composites in capitals."""
    name = " ".join(name.split())
    return name.capitalize() if name.isupper() else name


def whole_number(text: str, what: str, place: str) -> int:
    text = text.strip()
    if not (text.isascii() and text.isdecimal() and len(text) <= 18):
        raise unusable(f'{what} "{text[:40]}" is not a whole number', place)
    return int(text)


def unusable(message: str, place: str, remedy: str = "Correct the file and import it again.") -> InputError:
    return InputError(Problem("bad-import", message, remedy, place))
