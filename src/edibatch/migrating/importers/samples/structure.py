"""Finds the loops and levels of a sample document: from its schema where there is one, and else from its repeats."""

from __future__ import annotations

from collections.abc import Sequence
from dataclasses import dataclass, field
from itertools import groupby

from edibatch.core import limits
from edibatch.core.documents import ELEMENT
from edibatch.edi.notation import Fields, segment_texts, split_segment
from edibatch.edi.schema.model import Node, Schema
from edibatch.edi.schema.order import Order
from edibatch.edi.standards.rules import Hierarchy
from edibatch.migrating.importers.samples.vocabulary import Vocabulary
from edibatch.migrating.loops import continuing

_LONGEST_REPEAT = 30
"""The most segments in one pass of a loop that only its repeats show."""
_DEEPEST_LEVEL = limits.MAP_NESTING // 2

Place = tuple[int, int, int]
"""An element, its repetition and its component, each from 1."""


@dataclass(frozen=True, eq=False)
class SampleSegment:
    fields: Fields
    qualifier: str
    values: dict[Place, str]
    """Those that are not empty."""
    loops: tuple[Node, ...] | None
    """The schema's loops around it, but for levels. None if the schema does not place it."""
    node: Node | None = None
    in_level: bool = False
    rank: int = 0
    """Its place in the order of the schema."""

    @property
    def tag(self) -> str:
        return self.fields[0]

    @property
    def label(self) -> tuple[str, ...]:
        return self.tag, self.qualifier


@dataclass(eq=False)
class Pass:
    """A document, a level, or one pass of a loop."""

    parts: list[Part] = field(default_factory=list)
    level: str | None = None
    """Its code, where it is a level whose HL or CPS the map can number. That segment is then not among the parts."""

    @property
    def first(self) -> SampleSegment | None:
        part = self.parts[0] if self.parts and self.level is None else None
        return part.first if isinstance(part, Pass) else part

    @property
    def label(self) -> tuple[str, ...]:
        return ("loop", *self.first.label) if self.first else ("level", self.level or "")


Part = SampleSegment | Pass


class Outliner:
    """Outlines the documents of one type."""

    def __init__(
        self, bodies: Sequence[str], schema: Schema | None, hierarchy: Hierarchy | None, words: Vocabulary
    ) -> None:
        self._schema, self._hierarchy, self._words = schema, hierarchy, words
        self._order = Order(schema) if schema else None
        self._loops = dict(schema.root.segments()) if schema else {}
        self._ranks = {node: rank for rank, node in enumerate(self._loops)}
        self._documents = [self._segments(body) for body in bodies]
        levels = [[each for each in segments if self._is_level(each.tag)] for segments in self._documents]
        self.has_child_flag = any(len(level.fields) > 4 for each in levels for level in each)
        self.numbers_levels = all(self._are_numbered_as_maps_do(each) for each in levels)

    def documents(self) -> list[Pass]:
        return [self._document(segments) for segments in self._documents]

    def _segments(self, body: str) -> list[SampleSegment]:
        texts = segment_texts(body)
        split = [text.split(ELEMENT) for text in texts]
        nodes = self._order.place(split).nodes if self._order else [None] * len(texts)
        return [self._segment(*each) for each in zip(texts, split, nodes, strict=True)]

    def _segment(self, text: str, fields: Fields, node: Node | None) -> SampleSegment:
        values = {
            (each.element, each.repetition, each.component): each.text
            for each in split_segment(text, 0).values
            if each.text
        }
        selector = self._words.selector(fields[0])
        qualifier = selector.value(fields) if selector else ""
        qualifier = qualifier if qualifier.isalnum() else ""
        if node is None:
            return SampleSegment(fields, qualifier, values, None)
        around = self._loops[node]
        loops = tuple(loop for loop in around if not self._is_level(loop.starts[0].label))
        return SampleSegment(fields, qualifier, values, loops, node, len(loops) < len(around), self._ranks[node])

    def _is_level(self, tag: str) -> bool:
        return self._hierarchy is not None and tag == self._hierarchy.tag

    def _are_numbered_as_maps_do(self, levels: Sequence[SampleSegment]) -> bool:
        """Whether they count from 1, each under one that is still open, with every child flag there and true."""
        has_flag = self._hierarchy is not None and self._hierarchy.child_flag
        values = [[*level.fields[1:], "", "", "", "", ""] for level in levels]
        parents = {each[1] for each in values}
        open_levels = [""]
        for number, (own, parent, code, flag, more, *_) in enumerate(values, 1):
            right_flag = str(int(own in parents)) if self.has_child_flag and has_flag else ""
            is_code = (code.isalnum() and code == code.upper() and len(code) <= 3) or not (code or has_flag)
            if own != str(number) or parent not in open_levels or flag != right_flag or more or not is_code:
                return False
            open_levels[open_levels.index(parent) + 1 :] = [own]
            if len(open_levels) > _DEEPEST_LEVEL:
                return False
        return True

    def _document(self, segments: Sequence[SampleSegment]) -> Pass:
        starts = [index for index, each in enumerate(segments) if self._is_level(each.tag)]
        if not starts:
            return Pass(self._grouped(segments))
        after = range(starts[-1] + 1, len(segments))
        end = next((index for index in after if self._ends_levels(segments[index])), len(segments))
        document = Pass(self._grouped(segments[: starts[0]]))
        by_number = {"": document}
        for start, stop in zip(starts, [*starts[1:], end], strict=True):
            head, parts = segments[start], self._grouped(segments[start + 1 : stop])
            if self.numbers_levels:
                own, parent, code = [*head.fields[1:], "", ""][:3]
                by_number[own] = Pass(parts, level=code)
                by_number[parent].parts.append(by_number[own])
            else:
                document.parts.append(Pass([head, *parts]))
        document.parts += self._grouped(segments[end:])
        return document

    def _ends_levels(self, segment: SampleSegment) -> bool:
        return not segment.in_level if segment.loops is not None else segment.tag in self._words.trailers.split()

    def _grouped(self, segments: Sequence[SampleSegment]) -> list[Part]:
        if any(each.loops is not None for each in segments):
            return _with_repeats(_by_schema(segments))
        return _with_repeats(self._by_tags(segments, frozenset()))

    def _by_tags(self, segments: Sequence[SampleSegment], outer: frozenset[str]) -> list[Part]:
        """Without a schema, the tags that usually start a loop are taken to start one. `outer` are those open."""
        parts: list[Part] = []
        index = 0
        while index < len(segments):
            head = segments[index]
            end = index + 1
            if head.tag in self._words.lines and head.tag not in outer:
                ends = {head.tag, *self._words.trailers.split()}
                while end < len(segments) and segments[end].tag not in ends:
                    end += 1
                parts.append(Pass([head, *self._by_tags(segments[index + 1 : end], outer | {head.tag})]))
            elif members := self._words.blocks.get(head.tag, "").split():
                while end < len(segments) and segments[end].tag in members:
                    end += 1
                parts.append(Pass(list(segments[index:end])))
            else:
                parts.append(head)
            index = end
        return parts


def _by_schema(segments: Sequence[SampleSegment]) -> list[Part]:
    """A segment that the schema does not place stays in the pass that it follows."""
    top = Pass()
    open_passes: list[tuple[Node, Pass]] = []
    for segment in segments:
        if segment.node and segment.loops is not None:
            kept = continuing([loop for loop, _ in open_passes], segment.loops, segment.node)
            del open_passes[kept:]
            for loop in segment.loops[kept:]:
                started = Pass()
                (open_passes[-1][1] if open_passes else top).parts.append(started)
                open_passes.append((loop, started))
        (open_passes[-1][1] if open_passes else top).parts.append(segment)
    return top.parts


def _with_repeats(parts: Sequence[Part], *, is_pass: bool = False) -> list[Part]:
    """Makes passes of parts that come again in the same order. The segment that starts a pass starts no other."""
    for part in parts:
        if isinstance(part, Pass):
            part.parts = _with_repeats(part.parts, is_pass=True)
    runs = [list(run) for _, run in groupby(parts, key=lambda part: part.label)]
    labels = [run[0].label for run in runs]
    found: list[Part] = []
    index = 0
    while index < len(runs):
        length = 0 if is_pass and index == 0 else _repeat_length(labels, index)
        if not length:
            found += runs[index]
            index += 1
            continue
        pattern = labels[index : index + length]
        while labels[index : index + length] == pattern:
            *alone, first = runs[index]
            found += (Pass([part]) for part in alone)
            found.append(Pass([first, *(part for run in runs[index + 1 : index + length] for part in run)]))
            index += length
    return found


def _repeat_length(labels: Sequence[tuple[str, ...]], start: int) -> int:
    """How many labels from `start` come again straight after themselves, or 0."""
    for length in range(2, _LONGEST_REPEAT + 1):
        middle = start + length
        if labels[middle : middle + 1] == [labels[start]] and labels[start:middle] == labels[middle : middle + length]:
            return length
    return 0
