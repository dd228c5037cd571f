"""A flat-file schema: records that hold fields, groups and other records."""

from __future__ import annotations

from collections.abc import Iterator
from dataclasses import dataclass
from typing import Literal

LINE_BREAK = "\n"
"""Stands in a delimiter for any line break, since files pass through systems that change them."""

ChildOrder = Literal["prefix", "infix", "postfix"]


@dataclass(frozen=True, slots=True, eq=False)
class Field:
    """One value of a record. Here and below, `least` and `most` are the XSD's minOccurs and maxOccurs."""

    name: str
    """As ElementTree spells it: `{namespace}name`, or just the name."""
    least: int
    most: float
    is_attribute: bool
    offset: int
    """In a positional record, the characters to skip before the field."""
    length: int
    padding: str
    padded_on_left: bool
    quote: str
    date_form: str
    """How a date or time is written, for `strptime`. Empty for any other field."""
    xsd_type: str


@dataclass(frozen=True, slots=True, eq=False)
class Group:
    """An xs:sequence or xs:choice, which makes no element of its own."""

    least: int
    most: float
    is_choice: bool
    children: tuple[Part, ...]


@dataclass(frozen=True, slots=True, eq=False)
class Record:
    name: str
    least: int
    most: float
    is_positional: bool
    tag: str
    tag_offset: int
    delimiter: str
    child_order: ChildOrder
    repeat_delimiter: str
    """Stands between the occurrences of one child, if it is not `delimiter` that does."""
    escape: str
    may_end_early: bool
    children: tuple[Part, ...]


Part = Field | Group | Record


@dataclass(frozen=True, slots=True)
class FlatFileSchema:
    file: str
    root: Record
    encoding: str
    counts_bytes: bool
    """Whether positions and lengths count bytes, and not characters."""
    keeps_empty_fields: bool


def records_in(part: Part) -> Iterator[Record]:
    """The part itself, if it is a record, and every record within it."""
    if isinstance(part, Record):
        yield part
    if not isinstance(part, Field):
        for child in part.children:
            yield from records_in(child)


def local_name(name: str) -> str:
    """An element's or attribute's name without its `{namespace}`."""
    return name.rpartition("}")[2]
