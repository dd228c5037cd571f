"""The checks that take a whole document: its hierarchy of levels, and its line count. No expression can count."""

from __future__ import annotations

import re
from collections.abc import Container, Sequence
from functools import lru_cache
from itertools import compress, count, repeat
from operator import lt
from typing import Protocol

from edibatch.core.documents import ELEMENT, SEGMENT
from edibatch.core.problems import Problem
from edibatch.edi.notation import FIRST_POSITION, ElementPosition, Fields
from edibatch.edi.schema.elements import Fault, shown
from edibatch.edi.schema.model import Schema
from edibatch.edi.schema.pcre import UNREAD, Digest, Joined
from edibatch.edi.standards import STANDARDS
from edibatch.edi.standards.rules import Hierarchy, LineCount

_ID, _PARENT, _HAS_CHILDREN = ElementPosition(1), ElementPosition(2), ElementPosition(4)
_REST = r"[^\x00\x04]*+"
_VALUE = r"[^\x00-\x02\x04]*+"
_REMEMBERED_OUTLINES = 2000
_REMEMBERED_CHARACTERS = 2000


class Total(Protocol):
    tag: str
    """Only a document with this segment can be at fault."""

    def faults(self, segments: Sequence[Fields]) -> list[Problem]: ...

    def outlines(self) -> Digest:
        """Cuts bodies down to what this total reads."""

    def passes(self, outline: str) -> bool:
        """The quick answer, which may be no for an unusual document that has no fault."""


class Totals:
    """The whole-document checks for one document type."""

    def __init__(self, schema: Schema, type_: str) -> None:
        standard = STANDARDS[schema.standard].rules
        self._totals: list[Total] = [_Hierarchy(standard.hierarchy)] if standard.hierarchy else []
        if (lines := standard.line_count) and type_ in lines.counted:
            self._totals.append(_Lines(lines, lines.counted[type_]))

    def concerning(self, tags: Container[str]) -> list[Total]:
        return [total for total in self._totals if total.tag in tags]


class OutlineTest:
    """One total's quick answer for many documents. Most share their outline with others, and it is judged once."""

    def __init__(self, total: Total) -> None:
        self._outlines, self._passes = total.outlines(), total.passes
        self._remembered = lru_cache(maxsize=_REMEMBERED_OUTLINES)(total.passes)

    def doubts(self, joined: Joined) -> list[int]:
        outlines = self._outlines.of(joined)
        doubted = {outline for outline in set(outlines) if not self._is_passed(outline)}
        return [index for index, outline in enumerate(outlines) if outline in doubted] if doubted else []

    def _is_passed(self, outline: str) -> bool:
        passes = self._remembered if len(outline) <= _REMEMBERED_CHARACTERS else self._passes
        return outline != UNREAD and passes(outline)


def _number(text: str) -> str:
    """A whole number without its padding. It stays text, since a value can be longer than `int` accepts."""
    match = re.fullmatch(r"([0-9]+)(?:[.,]0*)?", text)
    return match[1].lstrip("0") or "0" if match else text


class _Lines:
    def __init__(self, rule: LineCount, line_tag: str) -> None:
        self.tag = rule.tag
        self._rule, self._line_tag = rule, line_tag

    def faults(self, segments: Sequence[Fields]) -> list[Problem]:
        lines = str(sum(fields[0] == self._line_tag for fields in segments))
        name, faults = self._rule.value_at.name(self.tag), []
        for position, fields in enumerate(segments, FIRST_POSITION):
            if fields[0] == self.tag and ELEMENT.join(fields).startswith(self._rule.start):
                value = self._rule.value_at.value(fields)
                if value and _number(value) != lines:
                    counted = f"{lines} {self._line_tag} segment{'' if lines == '1' else 's'}"
                    message = f"{name} is {shown(value)}, but the document has {counted}"
                    remedy = f"In this type of document, {name} is the number of {self._line_tag} segments."
                    faults.append(Fault("wrong-line-count", name, message, value, remedy).at(self.tag, position))
        return faults

    def outlines(self) -> Digest:
        """Each line's tag, and each count's segment up to the number."""
        read = rf"{self._line_tag}(?=[\x01\x04])|{self._rule.start}{_VALUE}"
        return Digest(rf"(?:(?!{read}){_REST}\x04)*+({read}|){_REST}([\x00\x04])", "$1$2")

    def passes(self, outline: str) -> bool:
        segments = outline.split(SEGMENT)
        lines = str(segments.count(self._line_tag))
        counts = set(segments) - {self._line_tag, ""}
        return all(_number(text.removeprefix(self._rule.start)) == lines for text in counts)


class _Hierarchy:
    def __init__(self, levels: Hierarchy) -> None:
        self.tag = levels.tag
        self._numbered = levels.numbered

    def faults(self, segments: Sequence[Fields]) -> list[Problem]:
        faults: list[Problem] = []
        childless: dict[str, bool] = {}
        previous = ""
        levels = (
            (position, fields) for position, fields in enumerate(segments, FIRST_POSITION) if fields[0] == self.tag
        )
        for number, (position, fields) in enumerate(levels, 1):
            own, parent = self._id(_ID.value(fields)), self._id(_PARENT.value(fields))
            # One level too many or too few puts all the later ones out. That is one fault, where it starts.
            follows = (
                previous.isascii() and previous.isdecimal() and len(previous) < 18 and own == str(int(previous) + 1)
            )
            if self._numbered and own != str(number) and not follows:
                faults.append(self._fault("level-number", fields, position, _ID, f"should be {number}"))
            elif not self._numbered and own in childless:
                faults.append(self._fault("level-number", fields, position, _ID, "is an earlier level's id too"))
            if parent and parent not in childless:
                faults.append(self._fault("level-parent", fields, position, _PARENT, "is not an earlier level's id"))
            elif parent and childless[parent]:
                reason = f"is a level whose {_HAS_CHILDREN.name(self.tag)} says that it has no children"
                faults.append(self._fault("level-parent", fields, position, _PARENT, reason))
            childless[own] = self._numbered and _HAS_CHILDREN.value(fields) == "0"
            previous = own
        return faults

    def _id(self, value: str) -> str:
        return value.lstrip("0") or value if self._numbered else value

    def _fault(self, code: str, fields: Fields, position: int, at: ElementPosition, reason: str) -> Problem:
        name, value = at.name(self.tag), at.value(fields)
        remedy = "In a map, `level:` numbers the levels and finds their parents."
        return Fault(code, name, f"{name} {shown(value)} {reason}", value, remedy).at(self.tag, position)

    def outlines(self) -> Digest:
        """Three fields for each level: its id, its parent's, and a 0 if it says that it has no children."""
        start, other = rf"{self.tag}(?=[\x01\x04])", r"[^\x00\x01\x04]*+"
        id_ = rf"\x01?+{'(?:0++(?=[1-9]))?+' if self._numbered else ''}({_VALUE}){other}"
        level = start + id_ + id_ + (rf"\x01?+{other}\x01?+(0?+)" if self._numbered else "()")
        return Digest(rf"(?:(?!{start}){_REST}\x04)*+(?:{level}|){_REST}(?:\x04|(\x00))", "$1\x01$2\x01$3\x01$4")

    def passes(self, outline: str) -> bool:
        # The end of the body has left three empty fields too, and one follows the last separator.
        fields = outline.split(ELEMENT)[:-4]
        ids, parents, childless = fields[0::3], fields[1::3], fields[2::3]
        if self._numbered and ids != [f"{number}" for number in range(1, len(ids) + 1)]:
            return False
        places = dict(zip(["", *ids], count()))
        parents_are_earlier = all(map(lt, map(places.get, parents, repeat(len(places))), count(1)))
        return len(places) > len(ids) and parents_are_earlier and set(compress(ids, childless)).isdisjoint(parents)
