"""Marks: places in a body that are filled in once the whole transaction set is known.

A map's query leaves a mark for each HL or CPS segment, since numbering them in SQL would walk the tree twice more.
A map with `combine` also marks its own block, the ends of the levels around that, and the values that are known only
at release.
"""

from __future__ import annotations

import json
import re
from collections.abc import Mapping, Sequence
from functools import lru_cache
from itertools import accumulate
from typing import Literal, NamedTuple

from edibatch.core.documents import ELEMENT, SEGMENT, Chunk

MARK = "\0"
"""It is followed by one character, the mark's name."""
OUTLINE = "edibatch.outline"
"""The property that says where a document's marks were, so that it can be combined with others."""

_FIRST_NAME = ord("0")
"""The characters before this one are kept for faults, and for combining."""
_MARKS = re.compile(f"{MARK}(.)", re.DOTALL)
_CODE = re.compile("[A-Z0-9]{1,3}")
_REMEMBERED_MARKS = 200


class Mark(NamedTuple):
    role: Literal["level", "outer level", "outer end", "own", "own end", "value"]
    """An outer level is one that may hold the own block."""
    depth: int = 0
    text: str = ""
    """A level's code, or a value's expression."""
    definitions: Sequence[tuple[str, str]] = ()
    """The name and expression of each of the map's `values` that the expression uses."""


class Marks:
    """The marks of one map."""

    def __init__(self, tag: str, *, child_flag: bool, marks: Sequence[Mark] = ()) -> None:
        """`tag` is that of a level's segment."""
        self.tag, self.child_flag = tag, child_flag
        self.by_name: dict[str, Mark] = {}
        self.values: dict[str, str] = {}
        """By name, what a document that stands alone has for each value."""
        self._tails: dict[str, str] = {}
        self._owns: set[str] = set()
        self._remembered = lru_cache(maxsize=1024)(lambda names: self._texts(names, self.values))
        for mark in marks:
            self.add(mark)

    def __bool__(self) -> bool:
        return bool(self.by_name)

    def add(self, mark: Mark) -> str:
        """Returns what stands for it in a body. A level's word that is no code is only a label, and is not written."""
        name = chr(_FIRST_NAME + len(self.by_name))
        self.by_name[name] = mark
        if mark.role == "own":
            self._owns.add(name)
        if mark.role not in ("level", "outer level"):
            return MARK + name
        self._tails[name] = ELEMENT * (1 if mark.depth else 2) + mark.text if _CODE.fullmatch(mark.text) else ""
        return MARK + name + SEGMENT

    def fill(self, marked: str, values: Mapping[str, str]) -> str:
        """A set's body, with its levels numbered and with these values."""
        parts = _MARKS.split(marked)
        parts[1::2] = self._texts(parts[1::2], values)
        return "".join(parts)

    def alone(self, marked: str) -> str:
        """A document's body as a set of its own."""
        return "".join(self._parts(marked)[1])

    def alone_with_outline(self, marked: str) -> tuple[str, str | None]:
        """Also its outline: the names of its marks, a space, and the offsets at which each mark starts and ends.

        It has none unless it writes one own block, with something in it.
        """
        names, parts = self._parts(marked)
        owns = [index for index, name in enumerate(names) if name in self._owns]
        # The text that follows a mark is two parts on from the text before it.
        is_sound = len(owns) == 1 and (parts[2 * owns[0] + 2] or self.by_name[names[owns[0] + 1]].role != "own end")
        return "".join(parts), f"{names} {list(accumulate(map(len, parts), initial=0))}" if is_sound else None

    def _parts(self, marked: str) -> tuple[str, list[str]]:
        parts = _MARKS.split(marked)
        names = "".join(parts[1::2])
        parts[1::2] = self._remembered(names) if len(names) <= _REMEMBERED_MARKS else self._texts(names, self.values)
        return names, parts

    def _texts(self, names: Sequence[str], values: Mapping[str, str]) -> list[str]:
        """What is written for each of a body's marks."""
        texts = [values.get(name, "") for name in names]
        levels = [(index, name, self.by_name[name].depth) for index, name in enumerate(names) if name in self._tails]
        parents = [""] * (len(self._tails) + 1)
        for number, (index, name, depth) in enumerate(levels, 1):
            texts[index] = f"{self.tag}{ELEMENT}{number}{parents[depth]}{self._tails[name]}"
            if self.child_flag:
                has_child = number < len(levels) and levels[number][2] > depth
                texts[index] += f"{ELEMENT}{has_child:d}"
            parents[depth + 1] = f"{ELEMENT}{number}"
        return texts


class Combine(NamedTuple):
    """All that it takes to combine a map's documents, even after the map is edited. Their type carries it as text."""

    map: str
    most: int
    marks: Marks

    def dumps(self) -> str:
        return json.dumps([self.map, self.most, self.marks.tag, self.marks.child_flag, [*self.marks.by_name.values()]])


def outlines_of(documents: Chunk) -> Sequence[str]:
    """Empty text for each that is not to be combined."""
    outlines = documents.properties.get(OUTLINE)
    return [each or "" for each in outlines.values] if outlines else [""] * len(documents)


@lru_cache(maxsize=64)
def load_combine(text: str) -> Combine:
    name, most, tag, child_flag, marks = json.loads(text)
    return Combine(name, most, Marks(tag, child_flag=child_flag, marks=[Mark(*each) for each in marks]))
