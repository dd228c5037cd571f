"""A graph of columns in frames, from which queries are written.

A frame is a relation: the rows of a source, perhaps each joined to a pass of a parent frame, or groups of such rows.
Every column belongs to one frame and has a name that is unique in the plan. SQL in a frame may name the columns of the
frames that enclose it, and rolls up those of the frames it encloses. Nothing is computed until a query asks for it.
"""

from __future__ import annotations

import re
from collections.abc import Hashable, Iterable, Sequence
from dataclasses import dataclass, field, replace
from typing import Literal

from edibatch.core.problems import Problem

_NAMES = re.compile(r"'[^']*'|\b(_\d+)\b")


def columns_in(sql: str) -> tuple[str, ...]:
    return tuple(dict.fromkeys(filter(None, _NAMES.findall(sql))))


@dataclass(frozen=True, slots=True)
class Column:
    frame: Frame
    kind: Literal["stored", "computed", "rollup", "fetched"]
    sql: str
    """Over the source's table, the frame, the frame `over` (an aggregate), or the table `over` (one of its columns)."""
    over: Frame | str | None = None
    condition: str = ""
    """Which rows a rollup covers; the value that a fetched row's `key` equals."""


@dataclass(eq=False, slots=True)
class Frame:
    plan: Plan
    identity: tuple[str, ...] = ()
    """The columns that tell its rows apart. They begin with its parent's."""
    source: Hashable = None
    """Names the table of a frame of rows."""
    parent: Frame | None = None
    match: Sequence[tuple[str, str]] = ()
    """Pairs of a stored column and the parent's column that it equals."""
    rows: Frame | None = None
    """What a frame of groups is made of, and `condition` which of those rows count."""
    condition: str = ""

    def stored(self, sql: str) -> str:
        return self.plan.add(Column(self, "stored", sql))

    def bind(self, sql: str) -> str:
        """A name for `sql`, so that it is computed once. It is computed for every row, so it must never raise."""
        return sql if sql in self.plan.columns else self.plan.add(Column(self, "computed", sql))

    def declare(self) -> str:
        """A column that can be used before `Plan.define` says what it is."""
        return self.bind(f"NULL /* {len(self.plan.columns)} */")

    def rollup(self, over: Frame, aggregate: str) -> str:
        """An aggregate of the rows of `over` that belong to each row of this frame. Null where there are none."""
        return self.plan.add(Column(self, "rollup", aggregate, over, self.condition if over is self.rows else ""))

    def fetch(self, table: str, key: str, column: str) -> str:
        """A column of the row of `table` whose unique column `key` holds this key."""
        return self.plan.add(Column(self, "fetched", column, table, self.bind(key)))


@dataclass(slots=True)
class Plan:
    columns: dict[str, Column] = field(default_factory=dict)
    faults: dict[Problem, int] = field(default_factory=dict)
    """Every fault that its columns can report, numbered in order."""
    _names: dict[Column, str] = field(default_factory=dict)
    _frames: dict[Hashable, Frame] = field(default_factory=dict)

    def add(self, column: Column) -> str:
        name = self._names.setdefault(column, f"_{len(self.columns)}")
        self.columns.setdefault(name, column)
        return name

    def number(self, fault: Problem) -> int:
        """The number under which queries report a fault."""
        return self.faults.setdefault(fault, len(self.faults))

    def define(self, name: str, sql: str) -> None:
        self.columns[name] = replace(self.columns[name], sql=sql)

    def rows(
        self, source: Hashable, ordinal: str, parent: Frame | None = None, match: Sequence[tuple[str, str]] = ()
    ) -> Frame:
        """`ordinal` and the first of each pair in `match` are SQL over the source's table."""
        key = (source, parent, tuple(match))
        if key not in self._frames:
            frame = self._frames[key] = Frame(self, source=source, parent=parent)
            frame.identity = (*(parent.identity if parent else ()), frame.stored(ordinal))
            frame.match = [(frame.stored(own), theirs) for own, theirs in match]
        return self._frames[key]

    def groups(self, rows: Frame, parent: Frame | None, keys: Iterable[str], condition: str = "") -> Frame:
        identity = tuple(dict.fromkeys([*(parent.identity if parent else ()), *keys]))
        frame = Frame(self, identity, rows=rows, condition=condition)
        return self._frames.setdefault((rows, identity, condition), frame)

    def needs(self, name: str) -> tuple[str, ...]:
        """The columns, of any frame, that must be known before this one."""
        column = self.columns[name]
        frame = column.frame
        matched = [theirs for _, theirs in frame.match]
        if column.kind == "stored":
            return tuple(matched)
        own = column.sql if column.kind != "fetched" else ""
        over = column.over if isinstance(column.over, Frame) else frame
        conditions = f"{column.condition} {frame.condition} {over.condition}"
        return (*columns_in(f"{own} {conditions}"), *frame.identity, *over.identity, *matched)

    def closure(self, names: Iterable[str]) -> set[str]:
        found, pending = set[str](), list(names)
        while pending:
            if (name := pending.pop()) not in found:
                found.add(name)
                pending += self.needs(name)
        return found

    def depends(self, sql: str, name: str) -> bool:
        return name in self.closure(columns_in(sql))
