"""Numbers HL and CPS segments. Queries leave a sign for each, since numbering in SQL would walk the tree twice more."""

from __future__ import annotations

import re

from edibatch.core.documents import ELEMENT, SEGMENT

_SIGN = "\0"
_FIRST = ord("0")
"""A sign is followed by one character that says which level it is. Those before this one are kept for faults."""
_CODE = re.compile("[A-Z0-9]{1,3}")


class Hierarchy:
    def __init__(self, tag: str, *, child_flag: bool) -> None:
        self._start = tag + ELEMENT
        self._child_flag = child_flag
        self._levels: dict[str, tuple[int, str]] = {}

    def __bool__(self) -> bool:
        return bool(self._levels)

    def sign(self, depth: int, code: str) -> str:
        """What stands for a level's segment. A word that is no code is only a label, and is not written."""
        tail = ELEMENT * (1 if depth else 2) + code if _CODE.fullmatch(code) else ""
        name = chr(_FIRST + len(self._levels))
        self._levels[name] = (depth, tail)
        return _SIGN + name + SEGMENT

    def number(self, body: str) -> str:
        pieces, levels, start = body.split(_SIGN), self._levels, self._start
        parents = [""] * (len(levels) + 1)
        for number in range(1, len(pieces)):
            piece = pieces[number]
            depth, tail = levels[piece[0]]
            if self._child_flag:
                has_child = number + 1 < len(pieces) and levels[pieces[number + 1][0]][0] > depth
                tail += f"{ELEMENT}{has_child:d}"
            parents[depth + 1] = f"{ELEMENT}{number}"
            pieces[number] = f"{start}{number}{parents[depth]}{tail}{piece[1:]}"
        return "".join(pieces)
