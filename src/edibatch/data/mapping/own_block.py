"""The rules for a map with `combine`: where its own block may stand, and what may stand outside it.

What stands outside is shared by many documents, so it cannot hold one document's total. Its `now` and `set_id` are
those of the release, and their placeholders are set apart here.
"""

from __future__ import annotations

from collections.abc import Iterator, Mapping, Sequence
from dataclasses import replace

from edibatch.core.documents import DocumentType
from edibatch.core.problems import Problem
from edibatch.data.expression import parsing
from edibatch.data.mapping.model import Block, Code, Item, Loop, Segment, holds_own, walk
from edibatch.data.mapping.template import Placeholder
from edibatch.edi import STANDARDS

SET_ID = "set_id"
_TOTALS = {"sum", "avg", "hash_total", "count", "count_star", "count_if", "countif", "string_agg", "listagg"}
"""The aggregates whose result for several documents is not that of each, even where each has the same."""
_NEEDS_ROWS = {"lookup", "partner_value", "unique", "min", "max", "first", "last", "any_value"}


def without_combine(root: Loop) -> Iterator[Problem]:
    """The mistakes of a map that has no `combine`."""
    for item in walk(root.items):
        if isinstance(item, Block) and item.own:
            yield Problem(
                "bad-map", "`own` is for a map with `combine`", "Add, for example, combine: 5000.", item.place
            )


class OwnBlockRules:
    def __init__(self, kind: DocumentType, place: str) -> None:
        """`place` is that of `combine`."""
        self.problems: list[Problem] = []
        self._place, self._rules = place, STANDARDS[kind.standard].rules
        self._totals: set[str] = set()

    def apply(self, root: Loop) -> Loop:
        """Adds the map's mistakes to `problems`, and returns it with the release's placeholders set apart."""
        if not holds_own(root):
            remedy = "Give `own: true` to the block that each document writes for itself, such as the claim."
            self._refuse("a map with `combine` needs an own block", remedy, self._place)
        if self._rules.hierarchy:
            for item in walk(root.items):
                if isinstance(item, Segment) and item.template.tag == self._rules.hierarchy.tag:
                    message = f"{item.template.tag} segments are numbered when documents are combined"
                    self._refuse(message, "Write `level:` in its place.", item.place)
        self._totals = {
            "level_count",
            *(name for item in walk([root]) if isinstance(item, Loop) for name in item.totals),
        }
        return self._loop(root, {})

    def _loop(self, loop: Loop, outer: Mapping[str, Code]) -> Loop:
        values = {**outer, **loop.values}
        items = self._items(loop.items, values)
        kept = {name: code for name, code in loop.values.items() if SET_ID not in _Uses(code, values).names}
        return replace(loop, items=items, values=kept)

    def _items(self, items: Sequence[Item], values: Mapping[str, Code]) -> tuple[Item, ...]:
        found: list[Item] = []
        for item in items:
            if isinstance(item, Segment):
                parts = tuple(
                    self._placeholder(part, item, values) if isinstance(part, Placeholder) else part
                    for part in item.template.parts
                )
                found.append(replace(item, template=replace(item.template, parts=parts)))
            elif isinstance(item, Loop):
                found.append(self._loop(item, values))
            elif item.own:
                self._check_own(item, values)
                found.append(item)
            else:
                found.append(replace(item, items=self._items(item.items, values)))
        return tuple(found)

    def _check_own(self, own: Block, values: Mapping[str, Code]) -> None:
        for item in walk(own.items):
            if isinstance(item, Block) and item.own:
                self._refuse("this own block lies within another", "Keep `own: true` on one of them.", item.place)
            elif isinstance(item, Segment):
                codes = (Code(each.expression, item.place) for each in item.template.placeholders)
                if any(SET_ID in _Uses(code, values).names for code in codes):
                    message = "`set_id` is known only outside the own block"
                    self._refuse(message, "Use the document's key here.", item.place)

    def _placeholder(self, placeholder: Placeholder, segment: Segment, values: Mapping[str, Code]) -> Placeholder:
        if placeholder.at_release is not None:
            return placeholder
        uses, rule = _Uses(Code(placeholder.expression, segment.place), values), self._rules.line_count
        is_total = uses.names & self._totals or uses.functions & _TOTALS
        if is_total and not (rule and placeholder.element == rule.value_at.name(rule.tag)):
            message = f"{placeholder.element} is a total of one document, but stands outside the own block"
            remedy = (
                "Move the segment into the own block, or leave the total out. Only CTT01 and CNT are counted again."
            )
            self._refuse(message, remedy, segment.place)
        if not (uses.reads_clock or SET_ID in uses.names):
            return placeholder
        if others := sorted((uses.names - {"now", SET_ID, *parsing.CLOCK_NAMES}) | (uses.functions & _NEEDS_ROWS)):
            message = f"{placeholder.element} mixes {others[0]} with `now` or `set_id`, which are known only at release"
            self._refuse(message, "Give each a placeholder of its own, as in {clinic}{set_id}.", segment.place)
        return placeholder._replace(at_release=tuple(uses.definitions.items()))

    def _refuse(self, message: str, remedy: str, place: str) -> None:
        self.problems.append(Problem("bad-map", message, remedy, place))


class _Uses:
    """What an expression uses, itself or through the map's `values`."""

    def __init__(self, code: Code, values: Mapping[str, Code]) -> None:
        self.names: set[str] = set()
        self.functions: set[str] = set()
        self.definitions: dict[str, str] = {}
        self.reads_clock = False
        self._add(code, values)

    def _add(self, code: Code, values: Mapping[str, Code]) -> None:
        for tree in code.trees():
            self.functions.update(map(parsing.function_name, parsing.walk(tree)))
            self.reads_clock |= any(map(parsing.reads_clock, parsing.walk(tree)))
            for name in (".".join(parts).lower() for parts in parsing.names(tree)):
                if name in values:
                    self.definitions[name] = values[name].text
                    # Within its own definition, a name means what it would without.
                    self._add(values[name], {other: each for other, each in values.items() if other != name})
                else:
                    self.names.add(name)
