"""How our documents differ from those in a file that another system wrote. Envelopes are left out of it."""

from __future__ import annotations

import re
from collections import defaultdict
from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass
from difflib import SequenceMatcher
from itertools import zip_longest
from typing import BinaryIO, NamedTuple

from edibatch.core.documents import ELEMENT, SEGMENT, Chunk, DocumentType, Layout
from edibatch.edi.delimiters import SEPARATORS
from edibatch.edi.notation import (
    FIRST_POSITION,
    Value,
    printable,
    quoted,
    segment_texts,
    split_segment,
)
from edibatch.edi.reading.documents import read
from edibatch.edi.standards import usual_notation
from edibatch.edi.standards.custom import read_custom

_VALUE = re.compile(f"[^{SEPARATORS}]+")
_ALIGNED_SEGMENTS = 2000
"""Aligning takes time with the square of the length. Longer stretches that differ are compared place by place."""


@dataclass(frozen=True, slots=True)
class Difference:
    """Without a segment it is about a whole document, and without an element, a whole segment."""

    key: str
    """Of our document. For one that only they have, its number in their file, as `#7`."""
    ours: str | None
    theirs: str | None
    """None where that side lacks the document or segment. A document is shown by its first segment."""
    segment: str | None = None
    position: int | None = None
    """In our document; for a segment that only they have, in theirs."""
    element: str | None = None

    def describe(self) -> str:
        where = f"{self.key}: segment {self.position}" if self.position else f"{self.key}:"
        if self.ours is None or self.theirs is None:
            side, text = ("theirs", self.theirs or "") if self.ours is None else ("ours", self.ours)
            return printable(f"{where} {'' if self.segment else 'the document '}is only in {side}: {text}")
        return printable(f"{where} {self.element} is {quoted(self.ours)} in ours and {quoted(self.theirs)} in theirs")


class _Document(NamedTuple):
    key: str
    kind: DocumentType
    body: str


def differences(ours: Iterable[Chunk], theirs: BinaryIO, name: str) -> list[Difference]:
    """Pairs the documents by their content, in whatever order they are. Both sides are held in memory."""
    our_documents = [
        _Document(*each) for chunk in ours for each in zip(chunk.keys, chunk.kinds, chunk.bodies, strict=True)
    ]
    layout = our_documents[0].kind.layout if our_documents else None
    their_documents = list(_read_theirs(theirs, name, layout, our_documents))
    our_types = {document.kind.type for document in our_documents}
    # A file may mix types, of which one map makes one.
    their_documents = [each for each in their_documents if each.kind.type in our_types] or their_documents
    pairs = _pair(our_documents, their_documents)
    found: list[Difference] = []
    for index, document in enumerate(our_documents):
        if index in pairs:
            found += _compare(document, their_documents[pairs[index]])
        else:
            found.append(Difference(document.key, _first_segment(document), None))
    paired = set(pairs.values())
    unpaired = (document for index, document in enumerate(their_documents) if index not in paired)
    return found + [Difference(document.key, None, _first_segment(document)) for document in unpaired]


def _read_theirs(file: BinaryIO, name: str, layout: Layout | None, ours: Sequence[_Document]) -> Iterator[_Document]:
    if layout:
        first_tags = {_tag(document.body.partition(SEGMENT)[0]) for document in ours}
        for number, body in enumerate(read_custom(file, name, layout, first_tags), 1):
            yield _Document(f"#{number}", ours[0].kind, body)
        return
    for chunk in read(file, name):
        for row, kind, body in zip(chunk.rows, chunk.kinds, chunk.bodies, strict=True):
            yield _Document(f"#{row}", kind, body)


def _pair(ours: Sequence[_Document], theirs: Sequence[_Document]) -> dict[int, int]:
    """Equal documents first. Of the rest, those that share the most values which no other document has."""
    by_content: defaultdict[tuple[str, str], list[int]] = defaultdict(list)
    for index in reversed(range(len(theirs))):
        by_content[theirs[index].kind.type, theirs[index].body].append(index)
    pairs = {
        index: equal.pop()
        for index, document in enumerate(ours)
        if (equal := by_content.get((document.kind.type, document.body)))
    }
    taken = set(pairs.values())
    our_values, their_values = _telling_values(ours), _telling_values(theirs)
    votes: defaultdict[tuple[int, int], float] = defaultdict(float)
    for value, (index, weight) in our_values.items():
        if index not in pairs and value in their_values:
            votes[index, their_values[value][0]] += weight
    for index, other in sorted(votes, key=votes.__getitem__, reverse=True):
        if index not in pairs and other not in taken:
            pairs[index] = other
            taken.add(other)
    return pairs


def _telling_values(documents: Sequence[_Document]) -> dict[tuple[str, str, str], tuple[int, float]]:
    """Each value that only one document has, with that document and a weight: its own number comes near the top."""
    found: dict[tuple[str, str, str], tuple[int, float] | None] = {}
    for index, document in enumerate(documents):
        for place, text in enumerate(segment_texts(document.body), 1):
            tag, *values = _VALUE.findall(text) or [""]
            for value in values:
                owner = found.setdefault((document.kind.type, tag, value), (index, 1 / place**2))
                if owner and owner[0] != index:
                    found[document.kind.type, tag, value] = None
    return {value: owner for value, owner in found.items() if owner}


def _compare(ours: _Document, theirs: _Document) -> Iterator[Difference]:
    if theirs.kind.version and ours.kind.version != theirs.kind.version:
        yield Difference(ours.key, ours.kind.version, theirs.kind.version, element="version")
    if ours.body == theirs.body:
        return
    our_texts, their_texts = segment_texts(ours.body), segment_texts(theirs.body)
    for mine, other in _align(our_texts, their_texts):
        if mine is not None and other is not None:
            yield from _compare_values(ours.key, our_texts[mine], their_texts[other], mine + FIRST_POSITION)
        elif mine is not None:
            text = our_texts[mine]
            yield Difference(ours.key, _shown(ours.kind, text), None, _tag(text), mine + FIRST_POSITION)
        elif other is not None:
            text = their_texts[other]
            yield Difference(ours.key, None, _shown(ours.kind, text), _tag(text), other + FIRST_POSITION)


def _align(ours: Sequence[str], theirs: Sequence[str]) -> Iterator[tuple[int | None, int | None]]:
    """The indexes of segments that differ, side by side where they have the same tag."""
    for equal, mine, others in _stretches(ours, theirs, range(len(ours)), range(len(theirs))):
        if equal:
            continue
        tags = [_tag(ours[index]) for index in mine], [_tag(theirs[index]) for index in others]
        for same_tags, left, right in _stretches(*tags, mine, others):
            if same_tags:
                yield from zip(left, right, strict=True)
            else:
                yield from [*zip_longest(left, ()), *zip_longest((), right)]


def _stretches(
    ours: Sequence[str], theirs: Sequence[str], mine: range, others: range
) -> Iterator[tuple[bool, range, range]]:
    """Runs that are equal or not, as slices of the indexes that stand for each side."""
    start = _common_length(ours, theirs)
    end = _common_length(ours[start:][::-1], theirs[start:][::-1])
    middle = slice(start, -end or None)
    yield True, mine[:start], others[:start]
    left, right = ours[middle], theirs[middle]
    if len(left) * len(right) > _ALIGNED_SEGMENTS**2:
        yield False, mine[middle], others[middle]
    else:
        for action, a, b, c, d in SequenceMatcher(None, left, right, autojunk=False).get_opcodes():
            yield action == "equal", mine[middle][a:b], others[middle][c:d]
    yield True, mine[len(mine) - end :], others[len(others) - end :]


def _common_length(ours: Sequence[str], theirs: Sequence[str]) -> int:
    unequal = (index for index, (mine, other) in enumerate(zip(ours, theirs, strict=False)) if mine != other)
    return next(unequal, min(len(ours), len(theirs)))


def _compare_values(key: str, ours: str, theirs: str, position: int) -> Iterator[Difference]:
    if ours == theirs:
        return
    mine, others = _values(ours), _values(theirs)
    for place in sorted(mine.keys() | others.keys()):
        pair = mine.get(place), others.get(place)
        our_text, their_text = (value.text if value else "" for value in pair)
        if our_text != their_text:
            name = max((value.name for value in pair if value), key=len)
            yield Difference(key, our_text, their_text, _tag(ours), position, name)


def _values(text: str) -> dict[tuple[int, int, int], Value]:
    return {(value.element, value.repetition, value.component): value for value in split_segment(text, 0).values}


def _tag(text: str) -> str:
    return text.partition(ELEMENT)[0]


def _shown(kind: DocumentType, text: str) -> str:
    return "".join(usual_notation(kind, text + SEGMENT))


def _first_segment(document: _Document) -> str:
    return _shown(document.kind, document.body.partition(SEGMENT)[0])
