"""How many of a queue's documents fit in one interchange. Pure: no clock, file or database."""

from __future__ import annotations

from bisect import bisect_left
from collections import Counter
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass
from typing import NamedTuple

from edibatch.core import limits as stated
from edibatch.core.columns import is_constant
from edibatch.core.documents import DocumentType
from edibatch.core.problems import Problem
from edibatch.edi.writing.protocol import GroupShape, Numbering, Writer

Limits = Mapping[str, int]
"""By the name of the release rule."""

RULES = ("documents", "documents_per_group", "groups", "characters", "bytes")
_ALWAYS = {"documents": stated.INTERCHANGE_DOCUMENTS, "bytes": stated.INTERCHANGE_BYTES}


class Numbers(NamedTuple):
    """The next of each series."""

    interchange: int
    group: int
    document: int

    @classmethod
    def first(cls, writer: Writer) -> Numbers:
        return cls(*(each.start if each else 0 for each in series(writer)))


def series(writer: Writer) -> tuple[Numbering, Numbering | None, Numbering | None]:
    return writer.interchange_numbers, writer.group_numbers, writer.document_numbers


class PlannedGroup(NamedTuple):
    key: str
    number: int
    first_document: int
    documents: int


@dataclass(frozen=True, slots=True)
class Front:
    """The documents at the front of a queue."""

    groups: Sequence[str]
    """The group key of each."""
    characters: Sequence[int]
    bytes: Sequence[int]
    kinds: Mapping[str, DocumentType]
    """For each group key, a kind that has it."""


class Fill(NamedTuple):
    documents: int
    """0 if the first cannot fit alone."""
    rule: str | None
    """The limit that is reached, or that the next document would pass. None while there is room."""


def plan(counts: Mapping[str, int], writer: Writer, numbers: Numbers) -> tuple[list[PlannedGroup], Numbers]:
    """The groups, given how many documents each key has, and the numbers that are next after them."""
    interchanges, groups, documents = series(writer)
    group, document = numbers.group, numbers.document
    planned = []
    for key, count in counts.items():
        planned.append(PlannedGroup(key, group, document, count))
        group = groups.step(group) if groups else group
        document = documents.step(document, count) if documents and documents.run_on else document
    return planned, Numbers(interchanges.step(numbers.interchange), group, document)


def measure(front: Front, count: int, writer: Writer, numbers: Numbers) -> dict[str, int]:
    """What an interchange of the first `count` documents comes to, by each rule."""
    characters, size = sum(front.characters[:count]), sum(front.bytes[:count])
    return measure_totals(count_groups(front.groups[:count]), front.kinds, characters, size, writer, numbers)


def measure_totals(
    counts: Mapping[str, int],
    kinds: Mapping[str, DocumentType],
    characters: int,
    size: int,
    writer: Writer,
    numbers: Numbers,
) -> dict[str, int]:
    groups, _ = plan(counts, writer, numbers)
    numbering = writer.document_numbers
    control = 2 * sum(_width(numbering, each.first_document, each.documents) for each in groups) if numbering else 0
    shapes = [GroupShape(each.number, kinds[each.key], each.documents) for each in groups]
    return {
        "documents": sum(counts.values()),
        "documents_per_group": max(counts.values(), default=0),
        "groups": len(groups),
        "characters": characters + control,
        "bytes": size + control + writer.envelope_bytes(numbers.interchange, shapes),
    }


def count_groups(keys: Sequence[str]) -> Mapping[str, int]:
    """In order of first appearance."""
    return {keys[0]: len(keys)} if is_constant(keys) else Counter(keys)


def ceilings(limits: Limits, writer: Writer) -> Limits:
    """The batch's limits, tightened by what the standard can count and by numbers that may not repeat in a file."""
    found = [*limits.items(), *_ALWAYS.items()]
    if numbering := writer.document_numbers:
        found.append(("documents" if numbering.run_on else "documents_per_group", numbering.end - numbering.start + 1))
    if numbering := writer.group_numbers:
        found.append(("groups", numbering.end - numbering.start + 1))
    return dict(sorted(found, key=lambda pair: -pair[1]))


def fill(front: Front, limits: Limits, writer: Writer, numbers: Numbers) -> Fill:
    """As many documents from the front as stay within every limit."""

    def passed(count: int) -> str | None:
        size = measure(front, count, writer, numbers)
        return next((rule for rule in RULES if rule in limits and size[rule] > limits[rule]), None)

    count = min(len(front.groups), limits["documents"])
    if passed(count):
        count = bisect_left(range(1, count + 1), True, key=lambda each: passed(each) is not None)
        return Fill(count, passed(count + 1))
    size = measure(front, count, writer, numbers)
    return Fill(count, next((rule for rule in RULES if size[rule] == limits.get(rule)), None))


def too_large(
    kind: DocumentType, characters: int, size: int, limits: Limits, writer: Writer, numbers: Numbers
) -> Problem | None:
    """Why a document cannot fit in an interchange of its own."""
    return past_limit(measure_totals({"": 1}, {"": kind}, characters, size, writer, numbers), limits)


def past_limit(alone: Mapping[str, int], limits: Limits) -> Problem | None:
    """The problem of a document that measures this much in an interchange of its own."""
    for rule in ("characters", "bytes"):
        if rule in limits and alone[rule] > limits[rule]:
            message = f"alone it comes to {alone[rule]:,} {rule}, and its batch allows {limits[rule]:,}"
            return Problem("too-large-for-batch", message, f"Raise the batch's `{rule}`, or split the document.")
    return None


class Room:
    """What one document may take up in a batch."""

    def __init__(self, limits: Limits, writer: Writer) -> None:
        self._limits, self._writer, self._numbers = ceilings(limits, writer), writer, Numbers.first(writer)
        self._fitting: dict[DocumentType, int] = {}
        """A size that is known to fit."""

    def misfits(
        self, kind: DocumentType, characters: Sequence[int], sizes: Sequence[int]
    ) -> Iterator[tuple[int, Problem]]:
        """By index, the documents that are too large."""
        largest, bare = max(sizes), kind._replace(header="")  # No character takes less than a byte.
        if largest <= self._fitting.get(bare, 0):
            return
        # With some to spare, so that the next chunk need not be measured.
        for size in (4 * largest, largest):
            if not too_large(kind, size, size, self._limits, self._writer, self._numbers):
                self._fitting[bare] = size
                return
        for index, (length, size) in enumerate(zip(characters, sizes, strict=True)):
            if problem := too_large(kind, length, size, self._limits, self._writer, self._numbers):
                yield index, problem


def _width(numbering: Numbering, first: int, count: int) -> int:
    """The characters in `count` consecutive control numbers."""
    total = 0
    while count:
        last = 10 ** max(numbering.digits, len(str(first))) - 1
        same = min(count, (min(last, numbering.end) if first <= numbering.end else last) - first + 1)
        total += same * len(numbering.text(first))
        first, count = numbering.step(first, same), count - same
    return total
