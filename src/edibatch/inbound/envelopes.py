"""Tells where the interchanges and groups of a file's documents begin, and whose a damaged file is."""

from __future__ import annotations

from collections.abc import Iterator, Sequence
from contextlib import suppress
from dataclasses import dataclass, field
from itertools import compress, count, pairwise
from operator import ne
from typing import BinaryIO, NamedTuple

from edibatch.core.columns import is_constant
from edibatch.core.documents import Chunk
from edibatch.core.problems import InputError
from edibatch.edi.notation import Elements
from edibatch.edi.reading.documents import header_fields
from edibatch.edi.reading.scanner import Boundary, Scanner
from edibatch.edi.standards import STANDARDS
from edibatch.edi.standards.grammar import Opening

_REPLIERS = [standard.replier for standard in STANDARDS.values() if standard.replier]
_INTERCHANGE = tuple(each.interchange_prefix for each in _REPLIERS)
_GROUP = tuple(each.group_prefix for each in _REPLIERS)
_POSITION_IN_KEY = slice(-19, -16)
"""A key ends with the document's position in its interchange, between slashes, and 16 digits of a digest."""


class EnvelopeRun(NamedTuple):
    """Consecutive documents of one group, or of one interchange outside its groups."""

    indexes: range
    fields: dict[str, str]
    """Of the interchange's header and the group's."""
    starts_interchange: bool


def envelope_runs(chunk: Chunk) -> Iterator[EnvelopeRun]:
    columns = {name: each.values for name, each in chunk.properties.items() if _is_field(name, _INTERCHANGE + _GROUP)}
    firsts = {index for index, key in enumerate(chunk.keys) if key[_POSITION_IN_KEY] == "/1/"}
    changes = {index for values in columns.values() for index in _changes(values)}
    for start, end in pairwise(sorted({0, len(chunk), *firsts, *changes})):
        fields = {name: value for name, values in columns.items() if (value := values[start])}
        yield EnvelopeRun(range(start, end), fields, start in firsts)


def interchange_fields(fields: dict[str, str]) -> dict[str, str]:
    return {name: value for name, value in fields.items() if _is_field(name, _INTERCHANGE)}


@dataclass
class LastInterchange:
    """The one that is open where a file breaks off. Each group is given by the fields of its header."""

    standard: str
    fields: dict[str, str]
    closed_groups: list[dict[str, str]] = field(default_factory=list)
    open_group: dict[str, str] | None = None


def last_interchange(file: BinaryIO, name: str) -> LastInterchange | None:
    opening: Opening | None = None
    found: LastInterchange | None = None
    file.seek(0)
    with suppress(InputError):
        for _, event in Scanner(file, name).scan():
            if isinstance(event, Opening):
                opening, found = event, LastInterchange(event.grammar.standard, header_fields(event, event.header))
            elif opening and found and isinstance(event, Boundary):
                found.closed_groups += [found.open_group] if found.open_group else []
                is_header = event.terminated and Elements(event.text).tag == opening.grammar.group.header
                found.open_group = header_fields(opening, event.text) if is_header else None
    return found if found and found.fields else None


def _is_field(name: str, prefixes: tuple[str, ...]) -> bool:
    return name.startswith(prefixes) and name.lstrip("abcdefghijklmnopqrstuvwxyz")[:1].isdecimal()


def _changes(values: Sequence[str | None]) -> Iterator[int]:
    return iter(()) if is_constant(values) else compress(count(1), map(ne, values, values[1:]))
