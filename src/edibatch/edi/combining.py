"""Puts many documents of one map into few transaction sets.

A document is cut into layers: what stands before and after its own block at the top, and then in each level around that
block. Documents share a layer, which is then written once, as far down as their layers are equal.
"""

from __future__ import annotations

import json
import re
from collections.abc import Iterable, Iterator, Mapping, Sequence
from decimal import Decimal
from itertools import accumulate, compress, repeat
from operator import getitem, itemgetter
from typing import TYPE_CHECKING, NamedTuple

from edibatch.core.columns import group_indexes, pick
from edibatch.core.documents import COMPONENT, ELEMENT, SEGMENT, DocumentType
from edibatch.edi.marks import MARK, load_combine
from edibatch.edi.notation import segment_texts

if TYPE_CHECKING:
    from edibatch.edi.schema.model import Node, Schema
from edibatch.edi.spans import START_CHARACTERS, Spans
from edibatch.edi.standards import STANDARDS

_TOTAL = "."
"""The name of the mark for a number of CTT or CNT."""


class _Document(NamedTuple):
    number: int
    layers: Sequence[tuple[str, str]]
    """The marked text before and after the own block, outermost first."""
    own: str
    totals: Sequence[Decimal]
    """The numbers that were taken out of its CTT or CNT segments."""
    loops: Sequence[Node | None]
    """The schema's loop for each layer after the first, and then for the own block."""


class _Layer:
    __slots__ = ("documents", "inner", "latest", "passes", "texts")

    def __init__(self, texts: tuple[str, str]) -> None:
        self.texts = texts
        self.documents: list[_Document] = []
        """Those whose own blocks stand directly in it."""
        self.inner: list[_Layer] = []
        self.latest: dict[tuple[str, str], _Layer] = {}
        """Of the inner layers that have the same texts, the one that may still have room."""
        self.passes: dict[Node | None, int] = {}

    def add(self, document: _Document, depth: int) -> bool:
        """False if a repeat limit leaves no room for the document here."""
        loop, is_innermost = document.loops[depth], depth + 1 == len(document.layers)
        if not is_innermost:
            inner = self.latest.get(texts := document.layers[depth + 1])
            if inner and inner.add(document, depth + 1):
                return True
        so_far, passes = self.passes.get(loop, 0), 1
        if loop and is_innermost:
            passes += document.own.count(f"{SEGMENT}{loop.starts[0].label}{ELEMENT}")
        if loop and so_far and so_far + passes > loop.repeat:
            return False
        self.passes[loop] = so_far + passes
        if is_innermost:
            self.documents.append(document)
            return True
        inner = self.latest[texts] = _Layer(texts)
        self.inner.append(inner)
        return inner.add(document, depth + 1)


class CombinedSet:
    """A transaction set whose levels are yet to be numbered, and whose values are yet to be given."""

    def __init__(self, kind: DocumentType, top: _Layer) -> None:
        self._kind, self._marks = kind, load_combine(kind.combine).marks
        self._documents: list[_Document] = []
        self._texts, self._firsts, self._ends = list[str](), list[int](), list[int]()
        self._gather(top)
        self.members = [document.number for document in self._documents]
        """Its documents, in the order written."""

    @property
    def spans(self) -> Spans:
        texts, level = list(filter(None, self._texts)), self._marks.tag + ELEMENT
        return Spans(
            list(map(str.count, texts, repeat(SEGMENT))),
            [level if text[0] == MARK else text[:START_CHARACTERS] for text in texts],
            list(compress(self._firsts, self._texts)),
            list(compress(self._ends, self._texts)),
        )

    def body(self, values: Mapping[str, str]) -> str:
        """`values` has the text for each value's mark, by name."""
        body, *rest = self._marks.fill("".join(self._texts), {**values, _TOTAL: MARK}).split(MARK)
        for number, text in enumerate(rest):
            body += self._total(body, (document.totals[number] for document in self._documents)) + text
        return body

    def _gather(self, layer: _Layer) -> None:
        (before, after), first, opening = layer.texts, len(self._documents), len(self._texts)
        self._documents += layer.documents
        self._texts += [before, *[document.own for document in layer.documents]]
        self._firsts += [first, *range(first, len(self._documents))]
        self._ends += range(first, len(self._documents) + 1)
        for inner in layer.inner:
            self._gather(inner)
        self._ends[opening] = len(self._documents)
        if after:
            self._texts.append(after)
            self._firsts.append(first)
            self._ends.append(len(self._documents))

    def _total(self, before: str, numbers: Iterable[Decimal]) -> str:
        """The number of lines, where the standard says what a line is. Otherwise the sum of the documents' numbers."""
        rule = STANDARDS[self._kind.standard].rules.line_count
        if rule and before.endswith(rule.start) and (line := rule.counted.get(self._kind.type)):
            return str(len(re.findall(f"{SEGMENT}{line}(?=[{ELEMENT}{SEGMENT}])", SEGMENT + before)))
        return f"{sum(numbers):f}"


def combine(
    kind: DocumentType, schema: Schema | None, numbers: Sequence[int], bodies: Sequence[str], outlines: Sequence[str]
) -> list[CombinedSet]:
    """Arranges documents of one type in sets, which are filled in the order of the documents' `numbers`."""
    most, cutter = load_combine(kind.combine).most, _Cutter(kind, schema)
    names, _, offsets = zip(*map(str.partition, outlines, repeat(" ")), strict=True)
    documents: list[_Document] = []
    for same, at in group_indexes(names).items():
        documents += cutter.cut(same, pick(numbers, at), pick(bodies, at), pick(offsets, at))
    tops: list[_Layer] = []
    latest: dict[tuple[str, str], tuple[_Layer, int]] = {}
    for document in sorted(documents, key=itemgetter(0)):
        top, count = latest.get(document.layers[0], (None, most))
        if top is None or count == most or not top.add(document, 0):
            top, count = _Layer(document.layers[0]), 0
            top.add(document, 0)
            tops.append(top)
        latest[document.layers[0]] = top, count + 1
    return [CombinedSet(kind, top) for top in tops]


class _Cutter:
    """Cuts documents into their layers."""

    def __init__(self, kind: DocumentType, schema: Schema | None) -> None:
        self._marks, self._schema = load_combine(kind.combine).marks, schema
        self._totals = None
        if rule := STANDARDS[kind.standard].rules.line_count:
            qualifier = f"[^{ELEMENT}{COMPONENT}{SEGMENT}]*{COMPONENT}" if rule.value_at.component else ""
            self._totals = re.compile(rf"((?:^|{SEGMENT}){rule.tag}{ELEMENT}{qualifier})(-?[0-9]*\.?[0-9]+)")

    def cut(
        self, names: str, numbers: Sequence[int], bodies: Sequence[str], offsets: Sequence[str]
    ) -> Iterator[_Document]:
        """Cuts documents that have the same marks, all at once, as columns."""
        columns = self._marked_columns(names, bodies, offsets)
        depth = len(columns) // 2
        taken = {text: self._take_totals(text) for text in set(columns[-1])}
        columns[-1], totals = zip(*map(taken.__getitem__, columns[-1]), strict=True)
        layers = zip(*map(zip, columns[:depth], reversed(columns)), strict=True)
        starts = [own[:START_CHARACTERS] for own in columns[depth]]
        loops = {
            start: self._find_loops(bodies[at[0]], [column[at[0]] for column in columns[:depth]])
            for start, at in group_indexes(starts).items()
        }
        return map(_Document, numbers, layers, columns[depth], totals, map(loops.__getitem__, starts))

    def _marked_columns(self, names: str, bodies: Sequence[str], offsets: Sequence[str]) -> list[Sequence[str]]:
        """The texts between the cuts, with marks again in place of the level numbers and the values."""
        edges = list(zip(*json.loads(f"[{','.join(offsets)}]"), strict=True))
        cuts, pieces = self._cuts(names), list[list[Iterable[str]]]([[]])
        for index, (starts, ends) in enumerate(zip(edges[::2], edges[1::2], strict=True)):
            if starts != ends:
                pieces[-1].append(map(getitem, bodies, map(slice, starts, ends)))
            if index in cuts:
                pieces.append([])
            if index < len(names) and self._marks.by_name[names[index]].role in ("level", "outer level", "value"):
                pieces[-1].append([MARK + names[index]] * len(bodies))
        return [list(map("".join, zip(*each, strict=True))) or [""] * len(bodies) for each in pieces]

    def _cuts(self, names: str) -> set[int]:
        """Which marks start or end the own block, or a level that is around it."""
        roles = [self._marks.by_name[name].role for name in names]
        own, started, cuts = roles.index("own"), list[int](), set[int]()
        for index, role in enumerate(roles):
            if role in ("outer level", "own"):
                started.append(index)
            elif role in ("outer end", "own end") and (start := started.pop()) <= own < index:
                cuts |= {start, index}
        return cuts

    def _take_totals(self, text: str) -> tuple[str, list[Decimal]]:
        if not self._totals:
            return text, []
        numbers = [Decimal(number) for _, number in self._totals.findall(text)]
        return self._totals.sub(lambda found: found[1] + MARK + _TOTAL, text), numbers

    def _find_loops(self, body: str, befores: Sequence[str]) -> list[Node | None]:
        """What repeats, by the schema, when what follows each of these texts is written again."""
        from edibatch.edi.schema.order import Order  # The reporting commands never need the schemas.

        if not self._schema:
            return [None] * len(befores)
        nodes = Order(self._schema).place([text.split(ELEMENT) for text in segment_texts(body)]).nodes
        found: list[Node | None] = []
        for start in accumulate(text.count(SEGMENT) for text in befores):
            node = nodes[start]
            loops = next(loops for each, loops in self._schema.places[node.label] if each is node) if node else ()
            found.append(loops[-1] if loops and node in loops[-1].starts else node)
        return found
