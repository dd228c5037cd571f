"""Which of a document's values decide how a map reads it.

Segments with the same tag and separators have one `Form`, which says where their decisive values stand. Those that
also agree on these values have one `SegmentShape`, and are read alike.
"""

from __future__ import annotations

from collections import defaultdict
from collections.abc import Callable, Hashable, Iterator, Sequence
from functools import lru_cache
from operator import attrgetter, call, itemgetter
from typing import Any, NamedTuple

from edibatch.data.extraction.model import FIRST_ELEMENT, Field, InboundVariant, Pattern, Position
from edibatch.data.extraction.segments import EMPTY, SegmentShape, picker
from edibatch.data.extraction.structure import LEVEL_CODE, LEVEL_ID, LEVEL_PARENT, Structure
from edibatch.data.mapping.template import notation_of
from edibatch.edi.standards.roles import SegmentRoles

KeyMaker = Callable[[Sequence[str]], Hashable]

REMEMBERED_SHAPES = 4096


class Form:
    """The segments that have one tag and the same separators, and the offsets of the values that tell them apart."""

    def __init__(self, tag: str, separators: str, decisive: set[int], present: set[int], ids: set[int]) -> None:
        """Of the values that are `present` it only matters if they are empty. `ids` tie a level to its parent."""
        self.tag, self.separators = tag, separators
        self.decisive, self.present = sorted(decisive - {EMPTY}), sorted(present)
        self.in_document = sorted((decisive | ids) - {EMPTY})
        """What decides the plan of a whole document: how its levels lie does too."""
        self.key = _key_maker([0, *self.decisive], self.present)


class FormSequence(NamedTuple):
    """The documents that have the same skeleton and tags."""

    forms: Sequence[Form]
    starts: Sequence[int]

    def key_maker(self) -> KeyMaker:
        """Gives the same key for the values of those documents that are read alike."""
        segments = list(zip(self.forms, self.starts, strict=False))
        return _key_maker(
            [start + offset for form, start in segments for offset in form.in_document],
            [start + offset for form, start in segments for offset in form.present],
        )


class Selectors:
    """Of one variant under one schema."""

    def __init__(self, variant: InboundVariant, structure: Structure) -> None:
        self._roles, self._level_tag = structure.roles, notation_of(variant.kind).level_tag
        self._patterns: dict[str, list[Pattern]] = defaultdict(list)
        self._positions: dict[str, set[Position]] = defaultdict(set)
        for pattern in (*variant.patterns, *variant.ignore):
            self._patterns[pattern.tag].append(pattern)
            self._positions[pattern.tag].update(pattern.literals)
        for tag in self._roles.qualified:
            self._positions[tag].add(FIRST_ELEMENT)
        self._positions[self._level_tag].add(LEVEL_CODE)
        for tag, places in structure.schema.places.items() if structure.schema else ():
            self._positions[tag].update(Position(*node.qualifier_at) for node, _ in places if node.qualifiers)
        self.form = lru_cache(REMEMBERED_SHAPES)(self._form)
        self._shape = lru_cache(REMEMBERED_SHAPES)(_shape)

    def shapes(self, sequence: FormSequence, values: Sequence[str]) -> list[SegmentShape]:
        """Of each segment of a document."""
        forms, starts = sequence
        segments = map(values.__getitem__, map(slice, starts, starts[1:]))
        return list(map(self._shape, forms, map(call, map(attrgetter("key"), forms), segments)))

    def _form(self, tag: str, separators: str) -> Form:
        blank, patterns = SegmentShape(tag, separators, {}), self._patterns.get(tag, ())
        positions = set(self._positions.get(tag, ()))
        for pattern in patterns:
            for each in (each for each in pattern.fields if each.qualifier):
                positions.update(at for at, _ in pair_places(self._roles, pattern, each, blank))
        present = range(1, len(separators) + 1) if any(pattern.pairs_from for pattern in patterns) else ()
        ids = (LEVEL_ID, LEVEL_PARENT) if tag == self._level_tag else ()
        return Form(tag, separators, set(map(blank.offset_of, positions)), set(present), set(map(blank.offset_of, ids)))


def pair_places(
    roles: SegmentRoles, pattern: Pattern, value: Field, segment: SegmentShape
) -> Iterator[tuple[Position, Position]]:
    """Each place in the segment where the qualifier of a field may stand, with the place of its value."""
    assert value.qualifier
    code_at, value_at = value.qualifier.position, value.position
    stride = 1 if code_at.element == value_at.element else 2
    in_template = min(each.qualifier.position.element for each in pattern.fields if each.qualifier)
    first = min(in_template, roles.first_pairs.get(pattern.tag, in_template))
    taken = {*pattern.literals, *(each.position for each in pattern.fields if not each.qualifier)}
    for element in range(first + (code_at.element - first) % stride, segment.elements + 1, stride):
        shift = element - code_at.element
        places = code_at._replace(element=element), value_at._replace(element=value_at.element + shift)
        if taken.isdisjoint(places):
            yield places


def _key_maker(decisive: Sequence[int], present: Sequence[int]) -> KeyMaker:
    """The key has the decisive values, and then for each of the others a stand-in that is empty if it is."""
    pick, pick_present = picker(decisive), picker(present)
    if not present:
        return itemgetter(*decisive) if decisive else pick
    return lambda values: (*pick(values), *[value.strip(" ") and "X" for value in pick_present(values)])


def _shape(form: Form, key: Any) -> SegmentShape:
    _, *texts = key if isinstance(key, tuple) else [key]  # A tag alone does not come as a tuple.
    decisive = zip(form.decisive, texts, strict=False)
    present = zip(form.present, texts[len(form.decisive) :], strict=True)
    return SegmentShape(form.tag, form.separators, dict(present) | dict(decisive))
