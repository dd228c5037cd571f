"""The checks that take a whole document: its hierarchy of levels, and its line count. No expression can count."""

from __future__ import annotations

import re
from collections.abc import Container, Sequence
from typing import Protocol

from edibatch.core.documents import ELEMENT, SEGMENT
from edibatch.core.problems import Problem
from edibatch.schema.elements import Fault, shown
from edibatch.schema.model import Fields, Reference, Schema
from edibatch.schema.standards import STANDARDS, Levels, LineCount

_ID, _PARENT, _HAS_CHILDREN = Reference(1), Reference(2), Reference(4)


class Total(Protocol):
    tag: str
    """Only a document with this segment can be at fault."""

    def faults(self, segments: Sequence[Fields]) -> list[Problem]: ...

    def passes(self, body: str) -> bool:
        """The quick answer, which may be no for an unusual document that has no fault.

        It is asked only of a document in which no segment is a bare tag.
        """


class Totals:
    """The whole-document checks for one document type."""

    def __init__(self, schema: Schema, type_: str) -> None:
        standard = STANDARDS[schema.standard]
        self._totals: list[Total] = [_Hierarchy(standard.levels)] if standard.levels else []
        if (count := standard.line_count) and type_ in count.counted:
            self._totals.append(_Lines(count, count.counted[type_]))

    def concerning(self, tags: Container[str]) -> list[Total]:
        return [total for total in self._totals if total.tag in tags]


def _number(text: str) -> str:
    """A whole number without its padding. It stays text, since a value can be longer than `int` accepts."""
    match = re.fullmatch(r"([0-9]+)(?:[.,]0*)?", text)
    return match[1].lstrip("0") or "0" if match else text


class _Lines:
    def __init__(self, count: LineCount, line_tag: str) -> None:
        self.tag = count.tag
        self._count, self._line_tag = count, line_tag
        self._line = SEGMENT + line_tag + ELEMENT
        self._stated = re.compile(rf"{SEGMENT}{count.start}([^\x01-\x04]*)").findall

    def faults(self, segments: Sequence[Fields]) -> list[Problem]:
        lines = str(sum(fields[0] == self._line_tag for fields in segments))
        name, faults = self._count.value_at.name(self.tag), []
        for position, fields in enumerate(segments, 2):
            if fields[0] == self.tag and ELEMENT.join(fields).startswith(self._count.start):
                value = self._count.value_at.value(fields)
                if value and _number(value) != lines:
                    counted = f"{lines} {self._line_tag} segment{'' if lines == '1' else 's'}"
                    message = f"{name} is {shown(value)}, but the document has {counted}"
                    remedy = f"In this type of document, {name} is the number of {self._line_tag} segments."
                    faults.append(Fault("wrong-line-count", name, message, value, remedy).at(self.tag, position))
        return faults

    def passes(self, body: str) -> bool:
        body = SEGMENT + body
        lines = body.count(self._line)
        stated = self._stated(body)
        return stated == [f"{lines}"] or all(_number(value) == str(lines) for value in stated)


class _Hierarchy:
    def __init__(self, levels: Levels) -> None:
        self.tag = levels.tag
        self._numbered = levels.numbered
        value = r"\x01?([^\x01\x04]*)"
        self._levels = re.compile(rf"{SEGMENT}{levels.tag}(?=\x01){value}{value}\x01?[^\x01\x04]*{value}").findall

    def faults(self, segments: Sequence[Fields]) -> list[Problem]:
        faults: list[Problem] = []
        childless: dict[str, bool] = {}
        previous = ""
        levels = ((position, fields) for position, fields in enumerate(segments, 2) if fields[0] == self.tag)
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

    def _fault(self, code: str, fields: Fields, position: int, at: Reference, reason: str) -> Problem:
        name, value = at.name(self.tag), at.value(fields)
        remedy = "In a map, `level:` numbers the levels and finds their parents."
        return Fault(code, name, f"{name} {shown(value)} {reason}", value, remedy).at(self.tag, position)

    def passes(self, body: str) -> bool:
        parents = {""}
        for number, (own, parent, has_children) in enumerate(self._levels(SEGMENT + body), 1):
            if own.lstrip("0") != str(number) or parent not in parents:
                return False
            if has_children in ("", "1"):
                parents.add(own)
        return True
