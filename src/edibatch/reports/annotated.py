"""A document's segments with their names, and each fault at the element that it is about."""

from __future__ import annotations

from collections import defaultdict
from collections.abc import Iterator, Sequence
from contextlib import suppress
from dataclasses import dataclass
from itertools import islice

from sqlalchemy import Connection, select

from edibatch import edi
from edibatch.config import Configuration
from edibatch.core.documents import DocumentType
from edibatch.core.problems import ConfigError, Problem
from edibatch.edi import binary, usual_delimiters
from edibatch.edi.delimiters import Delimiters
from edibatch.edi.notation import FIRST_POSITION, printable, segment_texts, split_segment
from edibatch.edi.schema import Schema
from edibatch.ledger.packs import read_packs
from edibatch.ledger.received.documents import read_pack
from edibatch.ledger.received_tables import received_documents
from edibatch.ledger.tables import copies
from edibatch.reports.documents import INBOUND, Document

SEGMENTS_AT_ONCE = 250
_BEFORE_A_FAULT = 20


@dataclass(frozen=True, slots=True)
class Cell:
    """An element or component, and the delimiter that is written before it."""

    delimiter: str
    reference: str
    name: str
    text: str
    faulty: bool


@dataclass(frozen=True, slots=True)
class Line:
    position: int
    tag: str
    name: str
    cells: tuple[Cell, ...]
    problems: tuple[Problem, ...]


@dataclass(frozen=True, slots=True)
class Annotated:
    """Some of a document's segments. It has none once it is purged, or if a baseline recorded it."""

    lines: tuple[Line, ...] = ()
    start: int = 0
    """How many segments come before these."""
    segments: int = 0
    schema: str | None = None

    @property
    def earlier(self) -> int:
        """The `start` of the lines before these."""
        return max(0, self.start - SEGMENTS_AT_ONCE)


def annotate(connection: Connection, configuration: Configuration, document: Document, start: int | None) -> Annotated:
    """Returns a page of a document's segments, from `start`, or else the page that holds its first fault."""
    table = received_documents if document.direction == INBOUND else copies
    copy = connection.execute(select(table.c.pack_id, table.c.slot).where(table.c.id == document.id)).first()
    if copy is None:
        return Annotated()
    pack = (
        read_packs(connection, [copy.pack_id]).get(copy.pack_id)
        if table is copies
        else read_pack(connection, copy.pack_id)
    )
    if not pack:
        return Annotated()
    kind, texts = pack.kinds[copy.slot], segment_texts(pack.bodies[copy.slot])
    faults = defaultdict(list)
    for problem in document.problems:
        faults[problem.position].append(problem)
    if start is None:
        first = min(filter(None, faults), default=0) - FIRST_POSITION
        start = 0 if first < SEGMENTS_AT_ONCE else first - _BEFORE_A_FAULT
    schema, delimiters = _schema(configuration, kind, document.partner), usual_delimiters(kind)
    lines = tuple(
        _line(split_segment(binary.described(text), position), faults[position], schema, delimiters)
        for position, text in islice(enumerate(texts, FIRST_POSITION), start, start + SEGMENTS_AT_ONCE)
    )
    return Annotated(lines, start, len(texts), schema.name or None)


def _schema(configuration: Configuration, kind: DocumentType, partner: str | None) -> Schema:
    settings = configuration.settings.partners.get(partner or "")
    with suppress(ConfigError):  # A schema that has since been removed costs only the names.
        if found := configuration.schemas.find(kind, settings.schemas if settings else ()):
            return found
    return Schema("", kind.standard)


def _line(segment: edi.SplitSegment, problems: Sequence[Problem], schema: Schema, delimiters: Delimiters) -> Line:
    named = {each.element for each in problems if each.element and each.element.startswith(segment.tag)}
    cells, previous = [], edi.Value("", "", 0)
    for value in (*segment.values, *_absent(segment, named)):
        if value.element != previous.element:
            delimiter = delimiters.element * (value.element - previous.element)
        else:
            delimiter = delimiters.component if value.repetition == previous.repetition else delimiters.repetition
        name = schema.element_name(segment.tag, value.name)
        faulty = any(_covers(reference, value) for reference in named)
        cells.append(Cell(delimiter, value.name, name, printable(value.text), faulty))
        previous = value
    tag = printable(segment.tag)
    return Line(segment.position, tag, schema.segment_name(segment.tag), tuple(cells), tuple(problems))


def _covers(reference: str, value: edi.Value) -> bool:
    """Whether a fault marks a value. A composite's fault marks all its components, and a component's its element."""
    return reference == value.name or value.name.startswith(f"{reference}-") or reference.startswith(f"{value.name}-")


def _absent(segment: edi.SplitSegment, named: set[str]) -> Iterator[edi.Value]:
    """An empty value for each element that a fault names past the segment's end, so that there is one to mark."""
    last = segment.values[-1].element if segment.values else 0
    for reference in sorted(named):
        number = reference.removeprefix(segment.tag).partition("-")[0]
        if number.isdecimal() and int(number) > last:
            yield edi.Value(reference, "", last := int(number))
