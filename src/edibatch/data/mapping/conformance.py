"""Holds a map's literals, order and mandatory parts against its schema, before any data flows.

It writes sample documents, with a stand-in for each placeholder, and validates them. Of their faults it keeps those
that no data could mend.
"""

from __future__ import annotations

from collections.abc import Collection, Iterator, Mapping, Sequence
from dataclasses import replace
from typing import NamedTuple

from edibatch.core.documents import ELEMENT, SEGMENT, DocumentType
from edibatch.core.names import Names
from edibatch.core.problems import Problem
from edibatch.data.mapping.model import Block, Item, Loop, Map, Segment, walk
from edibatch.data.mapping.template import Placeholder, Separator, Template, notation_of
from edibatch.edi.marks import Mark, Marks
from edibatch.edi.notation import FIRST_POSITION
from edibatch.edi.schema import Library, Node, Schema, Validator

_DATA = "\ue000"
"""Stands for whatever a placeholder gives."""
_DEPEND_ON_ROWS = {"wrong-line-count", "level-number", "level-parent"}
_WHATEVER_THE_VALUE = {"unused-element", "too-many-elements", "too-many-components"}


class _Written(NamedTuple):
    text: str
    item: Item


def check_map(
    map: Map, library: Library, partners: Mapping[str, Sequence[str]], names: Names | None = None
) -> list[Problem]:
    """`partners` gives each partner's own schemas, by its name. `names` knows their ids too.

    Which partners get the map's documents may depend on the data. A fault then counts only if each would find it.
    """
    addressed = (names or Names("partner", dict.fromkeys(partners))).named(map.constant_partner)
    receivers = [name for name in partners if name not in map.variants]
    receivers = [name for name in receivers if name in addressed] or receivers
    schemas = dict.fromkeys(library.find(map.kind, partners[name]) for name in receivers) or [library.find(map.kind)]
    first, *others = (_Sampler(map, map.kind, map.root, schema).problems() for schema in schemas)
    problems = [problem for key, problem in first.items() if all(key in other for other in others)]
    for name, variant in map.variants.items():
        schema = library.find(variant.kind, partners.get(name, ()))
        problems += _Sampler(map, variant.kind, variant.root, schema).problems().values()
    return list(dict.fromkeys(problems))


class _Sampler:
    def __init__(self, map: Map, kind: DocumentType, root: Loop, schema: Schema | None) -> None:
        self._root = root
        self._marks = Marks(notation_of(kind).level_tag, child_flag=map.child_flag)
        self._level_marks: dict[Block, str] = {}
        self._conditions = [item for item in walk(root.items) if isinstance(item, Block) and item.when]
        self._whole = list(self._write(root.items, self._conditions, optional=True))
        if schema and any(_chosen_by_data(schema, written.text) for written in self._whole):
            schema = replace(schema, root=Node(""), open=True)
        self._schema = schema
        self._validator = Validator(kind.standard, kind.type, schema)

    def problems(self) -> dict[object, Problem]:
        """Two `when` blocks may exclude each other, or one need another, and so may two optional segments.

        So a fault must show both with every part written, and with as few as possible beside the one at fault.
        """
        faults = self._faults(self._whole)
        confirmed: set[object] = set()
        for chosen in [[], *map(self._around, self._conditions)] if faults else ():
            bare, fuller = (
                self._faults(list(self._write(self._root.items, chosen, optional=on))) for on in (False, True)
            )
            confirmed.update(bare, (key for key in fuller if fuller[key].code != "too-many-segments"))
        return {key: problem for key, problem in faults.items() if key in confirmed}

    def _around(self, block: Block) -> list[Block]:
        return [outer for outer in self._conditions if any(item is block for item in walk([outer]))]

    def _write(
        self, items: Sequence[Item], chosen: Collection[Block], *, optional: bool, depth: int = 0
    ) -> Iterator[_Written]:
        """One pass of each loop, with only the chosen `when` blocks."""
        for item in items:
            if isinstance(item, Block):
                if item.when and item not in chosen:
                    continue
                if item.level is not None:
                    yield _Written(self._level_mark(item, depth), item)
                yield from self._write(item.items, chosen, optional=optional, depth=depth + (item.level is not None))
            elif item.optional and not optional:
                continue
            elif isinstance(item, Segment):
                yield _Written(_filled(item.template), item)
            else:
                yield from self._write(item.items, chosen, optional=optional, depth=depth)

    def _level_mark(self, block: Block, depth: int) -> str:
        if block not in self._level_marks:
            self._level_marks[block] = self._marks.add(Mark("level", depth, block.level or "")).removesuffix(SEGMENT)
        return self._level_marks[block]

    def _faults(self, sample: Sequence[_Written]) -> dict[object, Problem]:
        """By a key that is the same for the same fault in another sample."""
        body = self._marks.alone("".join(written.text + SEGMENT for written in sample))
        faults: dict[object, Problem] = {}
        for problem in self._validator.validate([body]).get(0, ()):
            index = (problem.position or 0) - FIRST_POSITION
            written = sample[index] if 0 <= index < len(sample) else _Written("", self._root)
            if self._is_certain(problem, written.text):
                item = None if problem.code == "missing-segment" else written.item
                key = problem.code, problem.segment, problem.element, item
                message = problem.message.replace(_DATA, "{...}")
                faults[key] = replace(problem, message=message, place=written.item.place, position=None, value=None)
        return faults

    def _is_certain(self, problem: Problem, text: str) -> bool:
        if problem.code == "missing-segment":
            # A sample has one pass of each loop, where real data may have enough.
            places = self._schema.places[problem.segment or ""] if self._schema else ()
            return all(each.at_least == 1 for node, loops in places for each in (node, *loops))
        if problem.code == "exclusion-rule":
            return _DATA not in text
        if _DATA in (problem.value or ""):
            return problem.code in _WHATEVER_THE_VALUE
        return problem.code not in _DEPEND_ON_ROWS


def _filled(template: Template) -> str:
    return "".join(
        _DATA if isinstance(part, Placeholder) else part.character if isinstance(part, Separator) else part
        for part in template.parts
    )


def _chosen_by_data(schema: Schema, text: str) -> bool:
    """Whether a placeholder gives the qualifier that picks the segment's node, so that its place cannot be told."""
    fields = text.split(ELEMENT)
    nodes = (node for node, _ in schema.places.get(fields[0], ()) if node.qualifiers)
    return any(_DATA in node.qualifier_at.value(fields) for node in nodes)
