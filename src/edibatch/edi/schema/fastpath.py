"""Passes good documents quickly, with one regular expression for the whole document.

A full schema would give an expression that is slow to compile, and spends its time trying segments that nobody
sends. So the expression is the schema cut down to what the walker has seen in good documents: the nodes they used, the
elements they filled and the codes they held. It passes nothing that the walker would not. What it does not pass goes
to the walker, and if that is good too, the next expression covers it.

Groups are atomic, as the walker's choices are final.
"""

from __future__ import annotations

import re
from collections import Counter
from collections.abc import Iterable, Sequence
from functools import cached_property
from itertools import compress, count
from operator import not_
from typing import TypeVar

from edibatch.core import limits
from edibatch.core.documents import SEGMENT
from edibatch.edi.schema.elements import Code
from edibatch.edi.schema.model import ElementDefinition, Node, Schema
from edibatch.edi.schema.segment_patterns import (
    TAG_END,
    Presence,
    SegmentPatterns,
    any_number,
    one_of,
    repeated,
    value_is,
)
from edibatch.edi.schema.settings import MANY
from edibatch.edi.schema.totals import Totals
from edibatch.edi.schema.walker import Step
from edibatch.edi.standards import STANDARDS

_REST = rf"(?={TAG_END})[^\x04]*+\x04"
_NOT_EMPTY = r"(?!\Z)"
Key = TypeVar("Key")


class Seen:
    """What good documents have held."""

    def __init__(self) -> None:
        self.nodes: dict[Node | str, Presence] = {}
        """A segment that an open schema does not know is here by its tag."""
        self.composites: dict[ElementDefinition, Presence] = {}
        self.tags: set[str] = set()
        self.codes: set[Code] = set()
        self.changes = 0

    def add(self, schema: Schema, steps: Iterable[Step]) -> None:
        for tag, node, present, found in steps:
            if node is None and (len(self.tags) > limits.SCHEMA_ELEMENTS or not _stands_anywhere(schema, tag)):
                continue
            self.tags.add(tag)
            self._note(self.nodes, node or tag, present)
            for composite, components in found.composites:
                self._note(self.composites, composite, components)
            if not found.codes <= self.codes:
                self.codes |= found.codes
                self.changes += 1

    def _note(self, seen: dict[Key, Presence], key: Key, present: int) -> None:
        before = seen.get(key)
        seen[key] = Presence(before.always & present, before.ever | present) if before else Presence(present, present)
        self.changes += seen[key] != before


def _stands_anywhere(schema: Schema, tag: str) -> bool:
    standard = STANDARDS[schema.standard].rules
    return schema.open and tag not in schema.places and standard.is_tag(tag) and tag not in standard.envelope_tags


class FastPath:
    """Tells which documents are certainly good. The others may be good too: only the walker can say."""

    def __init__(self, schema: Schema, totals: Totals, seen: Seen) -> None:
        expressions = _Expressions(schema, seen)
        self._document = re.compile(expressions.document())
        self._segment_patterns = {key: expressions.segment(key) for key in seen.nodes}
        self._totals = totals.concerning(seen.tags)
        self.size = len(self._document.pattern)

    @cached_property
    def _segments(self) -> dict[Node | str, re.Pattern[str]]:
        return {key: re.compile(pattern) for key, pattern in self._segment_patterns.items()}

    def failures(self, bodies: Sequence[str]) -> list[int]:
        """The indexes of the bodies that it does not pass, in order."""
        unmatched = compress(count(), map(not_, map(self._document.fullmatch, bodies)))
        return sorted(set(unmatched).union(*(total.failures(bodies) for total in self._totals)))

    def failing_segments(self, texts: Sequence[str], keys: Sequence[Node | str]) -> list[int]:
        """The same for one document's segments, each with its node or else its tag. Most of a bad one's are good."""
        patterns = map(self._segments.get, keys)
        return [
            index
            for index, (pattern, text) in enumerate(zip(patterns, texts, strict=True))
            if not (pattern and pattern.fullmatch(text + SEGMENT))
        ]


class _Expressions:
    """Writes the regular expressions for a schema, cut down to what has been seen."""

    def __init__(self, schema: Schema, seen: Seen) -> None:
        self._schema, self._seen = schema, seen
        self._patterns = SegmentPatterns(
            STANDARDS[schema.standard].rules, seen.codes, seen.composites, open=schema.open
        )
        self._takers = Counter(node.label for node in seen.nodes if isinstance(node, Node))
        self._unknown = [key for key in seen.nodes if isinstance(key, str)]
        self._past_unknown = repeated(one_of(self._unknown) + _REST) if self._unknown else ""

    def document(self) -> str:
        structure = self._past_unknown + self._pass(self._schema.root, outline=False)
        if not self._unknown:
            return _NOT_EMPTY + structure
        # Unknown segments may stand anywhere. To check them once, the whole document is read a second time.
        checked = [self.segment(tag) for tag in self._unknown]
        tags = self._seen.tags.intersection(self._schema.places)
        known = [one_of(tags) + _REST] if tags else []
        return _NOT_EMPTY + (rf"(?={structure}\Z)" if self._schema.places else "") + any_number([*known, *checked])

    def segment(self, key: Node | str, qualifier: str = "") -> str:
        tag, segment = (key.label, key.segment) if isinstance(key, Node) else (key, self._schema.segments.get(key))
        content = self._patterns.content(tag, segment, self._seen.nodes[key])
        return re.escape(tag) + qualifier + content

    def _pass(self, loop: Node, *, outline: bool) -> str:
        """An `outline` follows the same segments as the full expression, but checks nothing in them."""
        return "".join(
            self._single(run[0], outline=outline) if len(run) == 1 else self._any_order(run, outline=outline)
            for run in loop.runs
        )

    def _used(self, node: Node) -> bool:
        return node.usage != "unused" and (node in self._seen.nodes or any(map(self._used, node.nodes)))

    def _head(self, node: Node) -> str:
        """Matches if the next segment has the tag and qualifier for the node. Empty if no segment that passes can."""
        return "|".join(
            re.escape(start.label) + (value_is(start.qualifier_at, start.qualifiers) if start.qualifiers else TAG_END)
            for start in node.starts
            if start.label in self._seen.tags
        )

    def _once(self, node: Node, *, outline: bool) -> str:
        if not node.segment:
            entry = "" if node.nodes[0].least and len(node.runs[0]) == 1 else f"(?={self._head(node)})"
            return entry + self._pass(node, outline=outline)
        qualifier = f"(?={value_is(node.qualifier_at, node.qualifiers)})" if node.qualifiers else ""
        if outline:
            return re.escape(node.label) + qualifier + _REST + self._past_unknown
        return self.segment(node, qualifier) + self._past_unknown

    def _single(self, node: Node, *, outline: bool) -> str:
        head = self._head(node)
        # A segment that the walker would put here must not get past this node, if another could take it.
        not_next = f"(?!{head})" if head else ""
        if not self._used(node):
            return "(?!)" if node.least else not_next
        if all(start in self._seen.nodes and self._takers[start.label] == 1 for start in node.starts):
            not_next = ""
        once = self._once(node, outline=outline)
        if node.repeat == 1:
            return once if node.least else f"(?>{once}|{not_next})"
        return repeated(once, node.least, node.repeat) + not_next

    def _any_order(self, run: Sequence[Node], *, outline: bool) -> str:
        if any(node.least and not self._used(node) for node in run):
            return "(?!)"
        heads = {node: head for node in run if (head := self._head(node))}
        qualified = "|".join(head for node, head in heads.items() if node.starts[0].qualifiers)

        def once(node: Node, outline: bool) -> str:
            leftover = f"(?!{qualified})" if qualified and not node.starts[0].qualifiers else ""
            return leftover + self._once(node, outline=outline)

        used = [node for node in run if self._used(node)]
        counted = ""
        for node in () if outline else (node for node in used if node.least or node.repeat < MANY):
            others = any_number(once(other, True) for other in used if other is not node)
            up_to_next = others + once(node, True)
            counted += f"(?={repeated(up_to_next, node.least, node.repeat)}(?!{up_to_next}))"
        not_next = f"(?!{'|'.join(heads.values())})" if heads else ""
        return counted + any_number(once(node, outline) for node in used) + not_next
