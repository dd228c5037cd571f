"""The checks of a whole document that a regular expression cannot make: its hierarchy of levels and its line count."""

from __future__ import annotations

import re
from collections.abc import Container, Iterator, Sequence
from functools import lru_cache
from itertools import compress, count, repeat
from operator import lt
from typing import Protocol

from edibatch.core.documents import ELEMENT, SEGMENT
from edibatch.core.problems import Problem
from edibatch.edi.notation import FIRST_POSITION, ElementPosition, Fields
from edibatch.edi.schema.elements import Fault, shown
from edibatch.edi.schema.model import Schema
from edibatch.edi.standards import STANDARDS
from edibatch.edi.standards.rules import Hierarchy, LineCount

_ID, _PARENT, _HAS_CHILDREN = ElementPosition(1), ElementPosition(2), ElementPosition(4)
_VALUE = r"[^\x01\x02\x04]*+"
_REMEMBERED_OUTLINES = 2000
_REMEMBERED_LEVELS = 100


class Total(Protocol):
    tag: str
    """Only a document with this segment can be at fault."""

    def faults(self, segments: Sequence[Fields]) -> Iterator[Problem]:
        """One document's faults, in the order of its segments."""

    def failures(self, bodies: Sequence[str]) -> Iterator[int]:
        """A quick test, for bodies that the fast path matched: the indexes of all at fault, and maybe of others."""


class Totals:
    """The whole-document checks for one document type."""

    def __init__(self, schema: Schema, type_: str) -> None:
        standard = STANDARDS[schema.standard].rules
        self._totals: list[Total] = (
            [_Hierarchy(standard.hierarchy, numbered=schema.numbered_levels)] if standard.hierarchy else []
        )
        if (lines := standard.line_count) and type_ in lines.counted:
            self._totals.append(_Lines(lines, lines.counted[type_]))

    def concerning(self, tags: Container[str]) -> list[Total]:
        return [total for total in self._totals if total.tag in tags]


def _segment_start(text: str) -> str:
    """A pattern for text that begins a segment. It looks behind afterwards, since a search for a literal is quick."""
    return rf"{text}(?<![^\x04]{text})"


def _level_id(value: str) -> str:
    return value.lstrip("0") or value


def _number(text: str) -> str:
    """A whole number without its padding. It stays text, since a value can be longer than `int` accepts."""
    match = re.fullmatch(r"([0-9]+)(?:[.,]0*)?", text)
    return match[1].lstrip("0") or "0" if match else text


class _Lines:
    """Checks a stated line count, such as CTT01, against the segments that it counts."""

    def __init__(self, rule: LineCount, line_tag: str) -> None:
        self.tag = rule.tag
        self._rule, self._line_tag = rule, line_tag
        self._declared = re.compile(f"{_segment_start(rule.start)}(?:0++(?=[1-9]))?({_VALUE})")

    def faults(self, segments: Sequence[Fields]) -> Iterator[Problem]:
        lines = str(sum(fields[0] == self._line_tag for fields in segments))
        name = self._rule.value_at.name(self.tag)
        for position, fields in enumerate(segments, FIRST_POSITION):
            if fields[0] == self.tag and ELEMENT.join(fields).startswith(self._rule.start):
                value = self._rule.value_at.value(fields)
                if value and _number(value) != lines:
                    counted = f"{lines} {self._line_tag} segment{'' if lines == '1' else 's'}"
                    message = f"{name} is {shown(value)}, but the document has {counted}"
                    remedy = (
                        f"Count the {self._line_tag} segments. If the partner counts otherwise, let it `tolerate` this."
                    )
                    yield Fault("wrong-line-count", name, message, value, remedy).at(self.tag, position)

    def failures(self, bodies: Sequence[str]) -> Iterator[int]:
        line = SEGMENT + self._line_tag + ELEMENT
        for index, declared in enumerate(map(self._declared.findall, bodies)):
            if declared and declared != [str((SEGMENT + bodies[index]).count(line))]:
                yield index


class _Hierarchy:
    """Checks that each level, such as an HL, has its own id, and a parent that came earlier and may have children."""

    def __init__(self, rule: Hierarchy, *, numbered: bool) -> None:
        self.tag = rule.tag
        self._numbered, self._has_child_flag = numbered, rule.child_flag
        self._levels = re.compile(_segment_start(rule.tag + ELEMENT) + r"[^\x04]*+")
        element = r"[^\x01\x04]*+"
        id_ = rf"\x01?+(?>0++(?=[^\x01\x02\x04]))?+({_VALUE}){element}"
        childless = rf"\x01?+{element}\x01?+(0?+)" if rule.child_flag else "()"
        self._fields = re.compile(rf"{rule.tag}{id_}{id_}{childless}[^\x04]*+")
        self._remembered = lru_cache(maxsize=_REMEMBERED_OUTLINES)(self._passes)

    def faults(self, segments: Sequence[Fields]) -> Iterator[Problem]:
        childless: dict[str, bool] = {}
        previous = ""
        levels = (
            (position, fields) for position, fields in enumerate(segments, FIRST_POSITION) if fields[0] == self.tag
        )
        for number, (position, fields) in enumerate(levels, 1):
            own, parent = _level_id(_ID.value(fields)), _level_id(_PARENT.value(fields))
            # One level too many or too few puts all the later ones out. That is one fault, where it starts.
            follows = (
                previous.isascii() and previous.isdecimal() and len(previous) < 18 and own == str(int(previous) + 1)
            )
            if self._numbered and own != str(number) and not follows:
                yield self._fault("level-number", fields, position, _ID, f"should be {number}")
            elif not self._numbered and own in childless:
                yield self._fault("level-number", fields, position, _ID, "is an earlier level's id too")
            if parent and parent not in childless:
                yield self._fault("level-parent", fields, position, _PARENT, "is not an earlier level's id")
            elif parent and childless[parent]:
                reason = f"is a level whose {_HAS_CHILDREN.name(self.tag)} says that it has no children"
                yield self._fault("level-parent", fields, position, _PARENT, reason)
            childless[own] = self._has_child_flag and _HAS_CHILDREN.value(fields) == "0"
            previous = own

    def _fault(self, code: str, fields: Fields, position: int, at: ElementPosition, reason: str) -> Problem:
        name, value = at.name(self.tag), at.value(fields)
        remedy = "In a map, `level:` numbers the levels and finds their parents."
        return Fault(code, name, f"{name} {shown(value)} {reason}", value, remedy).at(self.tag, position)

    def failures(self, bodies: Sequence[str]) -> Iterator[int]:
        """Many documents have the same levels, and those are judged once."""
        for index, levels in enumerate(map(self._levels.findall, bodies)):
            passes = self._remembered if len(levels) <= _REMEMBERED_LEVELS else self._passes
            if levels and not passes(SEGMENT.join(levels)):
                yield index

    def _passes(self, levels: str) -> bool:
        ids, parents, childless = zip(*self._fields.findall(levels), strict=True)
        if self._numbered and ids != tuple(map(str, range(1, len(ids) + 1))):
            return False
        places = dict(zip(["", *ids], count()))
        parents_are_earlier = all(map(lt, map(places.get, parents, repeat(len(places))), count(1)))
        return len(places) > len(ids) and parents_are_earlier and set(compress(ids, childless)).isdisjoint(parents)
