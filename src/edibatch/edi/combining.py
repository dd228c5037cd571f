"""Puts many documents of one map into few transaction sets.

A document is cut into layers: what stands before and after its own block at the top, and then in each level around that
block. Documents share a layer, which is then written once, as far down as their layers are equal.
"""

from __future__ import annotations

import re
from collections import Counter
from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass, field
from decimal import Decimal
from functools import lru_cache
from itertools import accumulate
from typing import NamedTuple

from edibatch.core.documents import COMPONENT, ELEMENT, SEGMENT, DocumentType
from edibatch.edi.marks import MARK, load_combine
from edibatch.edi.notation import segment_texts
from edibatch.edi.schema.model import Node, Schema
from edibatch.edi.schema.order import Order
from edibatch.edi.spans import Span
from edibatch.edi.standards import STANDARDS

_CUT = MARK + "/"
_TOTAL = MARK + "."
_TAG = re.compile(f"[^{ELEMENT}{SEGMENT}]*")


class _Document(NamedTuple):
    number: int
    layers: Sequence[tuple[str, str]]
    """The marked text before and after the own block, outermost first."""
    own: str
    totals: Sequence[Decimal]
    """The numbers that were taken out of its CTT or CNT segments."""
    loops: Sequence[Node | None]
    """The schema's loop for each layer after the first, and then for the own block."""


@dataclass(slots=True)
class _Layer:
    before: str
    after: str
    documents: list[_Document] = field(default_factory=list)
    """Those whose own blocks stand directly in it."""
    inner: list[_Layer] = field(default_factory=list)
    latest: dict[tuple[str, str], _Layer] = field(default_factory=dict)
    """Of the inner layers that have the same text, the one that may still have room."""
    passes: Counter[Node] = field(default_factory=Counter)

    def add(self, document: _Document, depth: int) -> bool:
        """False if a repeat limit leaves no room for the document here."""
        loop = document.loops[depth]
        if depth + 1 == len(document.layers):
            if has_room := self._take(loop, _passes(document.own, loop) if loop else 1):
                self.documents.append(document)
            return has_room
        texts = document.layers[depth + 1]
        if texts in self.latest and self.latest[texts].add(document, depth + 1):
            return True
        if not self._take(loop, 1):
            return False
        self.latest[texts] = _Layer(*texts)
        self.inner.append(self.latest[texts])
        return self.latest[texts].add(document, depth + 1)

    def _take(self, loop: Node | None, passes: int) -> bool:
        if loop is not None:
            if self.passes[loop] and self.passes[loop] + passes > loop.repeat:
                return False
            self.passes[loop] += passes
        return True


class CombinedSet:
    """A transaction set whose levels are yet to be numbered, and whose values are yet to be given."""

    def __init__(self, kind: DocumentType, top: _Layer) -> None:
        self._kind, self._marks = kind, load_combine(kind.combine).marks
        self._documents: list[_Document] = []
        self._pieces: list[tuple[str, list[int]]] = []
        self._gather(top)
        self.members = [document.number for document in self._documents]
        """Its documents, in the order written."""
        self.spans = [
            Span(text.count(SEGMENT), _first_tag(text) or self._marks.tag, first, end)
            for text, (first, end) in self._pieces
            if text
        ]

    def body(self, values: Mapping[str, str]) -> str:
        """`values` has the text for each value's mark, by name."""
        marked, *rest = "".join(text for text, _ in self._pieces).split(_TOTAL)
        for number, text in enumerate(rest):
            marked += self._total(marked, sum(document.totals[number] for document in self._documents)) + text
        return self._marks.fill(marked, values)

    def _gather(self, layer: _Layer) -> None:
        shared = [len(self._documents), 0]
        self._pieces.append((layer.before, shared))
        for document in layer.documents:
            self._pieces.append((document.own, [len(self._documents), len(self._documents) + 1]))
            self._documents.append(document)
        for inner in layer.inner:
            self._gather(inner)
        shared[1] = len(self._documents)
        self._pieces.append((layer.after, shared))

    def _total(self, before: str, total: Decimal | int) -> str:
        """The number of lines where the standard says what a line is. Otherwise the sum of the documents' numbers."""
        rule = STANDARDS[self._kind.standard].rules.line_count
        assert rule
        if not (before.endswith(rule.start) and (line := rule.counted.get(self._kind.type))):
            return f"{Decimal(total):f}"
        return str(sum((_first_tag(text) or self._marks.tag) == line for text in segment_texts(before)))


def combine(kind: DocumentType, schema: Schema | None, documents: Iterable[tuple[int, str, str]]) -> list[CombinedSet]:
    """Arranges documents of one type, each an index with its body and outline, in sets. They are filled in order."""
    most, cutter = load_combine(kind.combine).most, _Cutter(kind, schema)
    tops: list[_Layer] = []
    latest: dict[tuple[str, str], tuple[_Layer, int]] = {}
    for index, body, outline in documents:
        document = cutter.cut(index, body, outline)
        top, count = latest.get(document.layers[0], (None, most))
        if top is None or count == most or not top.add(document, 0):
            top, count = _Layer(*document.layers[0]), 0
            top.add(document, 0)
            tops.append(top)
        latest[document.layers[0]] = top, count + 1
    return [CombinedSet(kind, top) for top in tops]


class _Cutter:
    """Cuts documents into their layers."""

    def __init__(self, kind: DocumentType, schema: Schema | None) -> None:
        self._marks, self._schema = load_combine(kind.combine).marks, schema
        self._order = Order(schema) if schema else None
        self._loops: dict[tuple[str, str], Sequence[Node | None]] = {}
        self._totals = None
        if rule := STANDARDS[kind.standard].rules.line_count:
            qualifier = f"[^{ELEMENT}{COMPONENT}{SEGMENT}]*{COMPONENT}" if rule.value_at.component else ""
            self._totals = re.compile(rf"((?:^|{SEGMENT}){rule.tag}{ELEMENT}{qualifier})(-?[0-9]*\.?[0-9]+)")
        self._with_cuts = lru_cache(maxsize=1024)(self._place_cuts)
        self._without_totals = lru_cache(maxsize=1024)(self._take_totals)

    def cut(self, index: int, body: str, outline: str) -> _Document:
        names, *lengths = outline.split(" ")
        offsets = list(accumulate(map(int, lengths), initial=0))
        parts = [""] * len(lengths)
        parts[::2] = map(body.__getitem__, map(slice, offsets[::2], offsets[1::2]))
        parts[1::2] = self._with_cuts(names)
        texts = "".join(parts).split(_CUT)
        texts[-1], totals = self._without_totals(texts[-1])
        depth = len(texts) // 2
        own = texts[depth]
        if (loops := self._loops.get((names, own[:3]))) is None:
            loops = self._loops[names, own[:3]] = self._find_loops(body, texts[:depth])
        return _Document(index, list(zip(texts[:depth], reversed(texts), strict=False)), own, totals, loops)

    def _place_cuts(self, names: str) -> list[str]:
        """The marks again, with a cut at each end of the own block and of each level that is around it."""
        roles = [self._marks.by_name[name].role for name in names]
        texts = [
            MARK + name if role in ("level", "outer level", "value") else ""
            for name, role in zip(names, roles, strict=True)
        ]
        own, started = roles.index("own"), []
        for index, role in enumerate(roles):
            if role in ("outer level", "own"):
                started.append(index)
            elif role in ("outer end", "own end") and (start := started.pop()) <= own < index:
                texts[start], texts[index] = _CUT + texts[start], _CUT
        return texts

    def _take_totals(self, text: str) -> tuple[str, list[Decimal]]:
        if not self._totals:
            return text, []
        return self._totals.sub(lambda found: found[1] + _TOTAL, text), [
            Decimal(n) for _, n in self._totals.findall(text)
        ]

    def _find_loops(self, body: str, befores: Sequence[str]) -> list[Node | None]:
        """What repeats, by the schema, when what follows each of these texts is written again."""
        if not (self._schema and self._order):
            return [None] * len(befores)
        nodes = self._order.place([text.split(ELEMENT) for text in segment_texts(body)]).nodes
        found: list[Node | None] = []
        for start in accumulate(text.count(SEGMENT) for text in befores):
            node = nodes[start]
            loops = next(loops for each, loops in self._schema.places[node.label] if each is node) if node else ()
            found.append(loops[-1] if loops and node in loops[-1].starts else node)
        return found


def _first_tag(text: str) -> str:
    """Empty for a level's mark."""
    found = _TAG.match(text)
    return found[0] if found and not text.startswith(MARK) else ""


def _passes(own: str, loop: Node) -> int:
    """How often an own block starts its loop."""
    return 1 + own.count(f"{SEGMENT}{loop.starts[0].label}{ELEMENT}")
