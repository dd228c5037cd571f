"""Writes the query for some columns of a plan, as one chain of common table expressions for each frame."""

from __future__ import annotations

from collections.abc import Callable, Iterable, Mapping, Sequence
from typing import Any

from edibatch.data.expression.plan import Column, Frame, columns_in

_CARRIED = "/* carried */"


def select(frame: Frame, outputs: Sequence[str], tables: Callable[[Any], str], ending: str = "") -> str:
    """`outputs` and `ending` (WHERE, ORDER BY) are SQL in `frame`. `tables` gives the table for a frame's source."""
    requested = columns_in(" ".join([*outputs, ending]))
    query = _Query(frame.plan.columns, tables)
    last = query.provide(frame, requested)
    lines = [f"SELECT {', '.join(outputs)} FROM {last} {ending}"]
    later = set(requested)
    for name, carried, sql in reversed(query.steps):
        # A step carries on only what later ones use, or the time to plan would grow with the square of a map's size.
        sql = sql.replace(_CARRIED, "".join(f"a.{each}, " for each in sorted(carried & later)), 1)
        later.update(columns_in(sql))
        lines.append(f"{name} AS ({sql}){',' if len(lines) > 1 else ''}")
    return "WITH " + "\n".join(reversed(lines))


class _Query:
    """Providing a column may first need another column of the same frame, by way of a frame that it encloses.

    So `provide` is re-entered, and each step looks again at what is missing after it has asked other frames.
    """

    def __init__(self, columns: Mapping[str, Column], tables: Callable[[Any], str]) -> None:
        self.steps: list[tuple[str, set[str], str]] = []
        """Each one's name, the columns that it could carry on, and its SQL."""
        self._columns = columns
        self._tables = tables
        self._last: dict[Frame, str] = {}
        self._has: dict[Frame, set[str]] = {}

    def provide(self, frame: Frame, requested: Sequence[str]) -> str:
        """The name of a step that holds the frame's rows with these columns."""
        if frame not in self._last:
            missing = self._missing(frame, requested, set(frame.identity))
            if frame.rows:
                self._start_groups(frame, frame.rows, missing)
            else:
                self._start_rows(frame, missing)
        while missing := self._missing(frame, requested, self._has[frame]):
            ready = [name for name in missing if self._has[frame].issuperset(self._local_needs(frame, name))]
            joined = [name for name in ready if self._origin(frame, name)]
            if joined:
                origin = self._origin(frame, joined[0])
                self._join(frame, [name for name in joined if self._origin(frame, name) == origin])
            else:
                self._step(frame, f"SELECT {_CARRIED}{self._listed(ready)} FROM {self._last[frame]} a", ready)
        return self._last[frame]

    def _missing(self, frame: Frame, requested: Iterable[str], has: set[str]) -> list[str]:
        missing: dict[str, None] = {}
        pending = list(requested)
        while pending:
            if (name := pending.pop()) not in has and name not in missing:
                missing[name] = None
                pending += self._local_needs(frame, name)
        return list(missing)

    def _local_needs(self, frame: Frame, name: str) -> Sequence[str]:
        column = self._columns[name]
        if column.frame is not frame:
            return column.frame.identity
        if column.kind == "computed":
            return columns_in(column.sql)
        return [column.condition] if column.kind == "fetched" else []

    def _origin(self, frame: Frame, name: str) -> object:
        """Equal for columns that one join brings, and None for a column that needs no join."""
        column = self._columns[name]
        if column.frame is not frame:
            return column.frame
        return (column.over, column.condition) if column.over else None

    def _start_rows(self, frame: Frame, missing: list[str]) -> None:
        own = [name for name, column in self._columns.items() if column.frame is frame and column.kind == "stored"]
        sql = f"SELECT {self._listed(own)} FROM {self._tables(frame.source)}"
        if parent := frame.parent:
            inherited = [name for name in missing if self._columns[name].frame is parent]
            brought = list(dict.fromkeys([*parent.identity, *(theirs for _, theirs in frame.match), *inherited]))
            theirs = self.provide(parent, brought)
            condition = " AND ".join(f"{left} = {right}" for left, right in frame.match)
            sql = f"SELECT * FROM ({sql}) JOIN (SELECT {', '.join(brought)} FROM {theirs}) ON {condition}"
            own += brought
        if frame not in self._last:
            self._step(frame, sql, own)

    def _start_groups(self, frame: Frame, rows: Frame, missing: list[str]) -> None:
        rollups = [name for name in missing if self._origin(frame, name) == (rows, frame.condition)]
        sql = self._grouped(frame, rows, frame.condition, rollups)
        if frame not in self._last:
            self._step(frame, sql, [*frame.identity, *rollups])

    def _grouped(self, frame: Frame, over: Frame, condition: str, rollups: list[str]) -> str:
        aggregates = " ".join(self._columns[name].sql for name in rollups)
        rows = self.provide(over, [*frame.identity, *columns_in(f"{condition} {aggregates}")])
        keys = ", ".join(frame.identity)
        listed = ", ".join(filter(None, [keys, self._listed(rollups)]))
        return f"SELECT {listed} FROM {rows} WHERE {condition or 'true'} GROUP BY {keys}"

    def _join(self, frame: Frame, names: list[str]) -> None:
        theirs, condition = self._other_side(frame, names, self._columns[names[0]])
        if names := [name for name in names if name not in self._has[frame]]:
            listed = ", ".join(f"b.{name}" for name in names)
            sql = f"SELECT {_CARRIED}{listed} FROM {self._last[frame]} a LEFT JOIN {theirs} b ON {condition}"
            self._step(frame, sql, names)

    def _other_side(self, frame: Frame, names: list[str], first: Column) -> tuple[str, str]:
        if first.frame is not frame:
            theirs = self.provide(first.frame, names)
        elif isinstance(first.over, Frame):
            theirs = f"({self._grouped(frame, first.over, first.condition, names)})"
        else:
            return f"(SELECT key, {self._listed(names)} FROM {first.over})", f"a.{first.condition} = b.key"
        return theirs, " AND ".join(f"a.{name} IS NOT DISTINCT FROM b.{name}" for name in first.frame.identity)

    def _listed(self, names: Iterable[str]) -> str:
        return ", ".join(f"{self._columns[name].sql} AS {name}" for name in names)

    def _step(self, frame: Frame, sql: str, names: Iterable[str]) -> None:
        self._last[frame] = f"step{len(self.steps)}"
        has = self._has.get(frame, set())
        self._has[frame] = has.union(names)
        self.steps.append((self._last[frame], has, sql))
