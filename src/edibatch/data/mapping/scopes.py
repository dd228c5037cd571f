"""A level is a map's top or one of its loops: a frame with a row for each pass, and the names that it can use."""

from __future__ import annotations

from collections.abc import Callable, Iterator, Mapping, Sequence
from contextlib import contextmanager, suppress
from dataclasses import dataclass, field, replace
from datetime import datetime
from functools import cached_property

from edibatch.core.problems import ConfigError, Problem, suggestion
from edibatch.data.expression import aggregates, faults, parsing
from edibatch.data.expression.compiler import compile_condition, compile_order, compile_value
from edibatch.data.expression.plan import Frame, Plan
from edibatch.data.expression.values import NULL, Context, Rows, Scope, Site, Value
from edibatch.data.mapping.cells import agreed, read_cell, row_of
from edibatch.data.mapping.column_usage import match_of, split_name
from edibatch.data.mapping.fingerprint import Attachment, Link, Reading
from edibatch.data.mapping.lookups import Lookups
from edibatch.data.mapping.model import Block, Code, Item, Loop, walk
from edibatch.data.mapping.tables import INDEX, Loaded
from edibatch.data.sources import BLOCK, ORDINAL, Catalog, Column, fold

POSITIONS = ("position", "document_position")
CIRCLE = Problem(
    "bad-map",
    "what this loop writes depends on a total or a counter that depends on what it writes",
    "Take that out of `where` or `order_by`. To write only some passes, put `when: position <= 3` within the loop.",
)


@dataclass(slots=True)
class Compilation:
    """What all the levels of a map and its variants share."""

    tables: Mapping[str, Loaded]
    catalog: Catalog
    lookups: Lookups
    now: datetime
    reading: Reading
    plan: Plan = field(default_factory=Plan)
    problems: list[Problem] = field(default_factory=list)

    @contextmanager
    def noting(self, place: str) -> Iterator[None]:
        """A mistake ends this step alone, so that one compilation finds them all."""
        try:
            yield
        except ConfigError as error:
            self.problems += [replace(problem, place=problem.place or place) for problem in error.problems]
        except RecursionError:
            self.problems.append(Problem("too-large", "too many names are defined by one another", "Simplify.", place))

    def compile(
        self, text: str, context: Context, how: Callable[[parsing.Node, Context], Value] = compile_value
    ) -> Value:
        with self.noting(context.site.place):
            return how(parsing.parse(text), context)
        return Value("NULL", NULL)


class _MapScope(Scope):
    level: Level

    def lookup(self, source: str, key: str, column: str, value: Value, context: Context) -> Value:
        return self.level.shared.lookups.find(source, key, column, value, context)

    def resolve(self, name: Sequence[str], context: Context) -> Value:
        """Outward from here: on each level, its values and its loops' totals, and then its columns."""
        whole = fold(".".join(name))
        if value := self.level.built_in(whole):
            return value
        if not self.level.owner_of_source(name):
            for level in self.level.outward():
                if value := level.named(whole, self._scope_for(level), context.site):
                    return value
                if level.loop.source and level.table.column(whole):
                    break
        level, column = self.level.find_column(name)
        self.level.shared.reading.columns[level.attachment].add(fold(column.name))
        return self._scope_for(level).cell(column, context.site)

    def _scope_for(self, level: Level) -> _MapScope:
        """A loop that groups its parent's rows reads their columns in its own, smaller groups."""
        if level.records is self.level.records:
            return self
        return next(each for each in self.level.outward() if each.records is level.records)

    def cell(self, column: Column, site: Site, sql: str | None = None) -> Value:
        raise NotImplementedError


class _RowScope(_MapScope):
    """One row at a time, within an aggregate or a grouping loop's `where`."""

    def __init__(self, level: Level) -> None:
        self.level, self.frame = level, level.records
        self.row = row_of(level.table, level.records, level.records)

    def cell(self, column: Column, site: Site, sql: str | None = None) -> Value:
        return read_cell(self.level.table, column, self.frame, Context(self, site), sql)


class _TotalScope(Scope):
    """The enclosing level's names, but aggregates cover a loop's written passes."""

    def __init__(self, enclosing: Level, inner: Level, guard: str) -> None:
        self.frame, self.row = enclosing.frame, enclosing.row
        self._enclosing, self._inner, self._guard = enclosing, inner, guard

    def resolve(self, name: Sequence[str], context: Context) -> Value:
        return self._enclosing.resolve(name, context)

    def lookup(self, source: str, key: str, column: str, value: Value, context: Context) -> Value:
        return self._enclosing.lookup(source, key, column, value, context)

    def rows(self) -> Rows:
        def rollup(call: str, condition: str) -> str:
            condition = " AND ".join(filter(None, [self._inner.written, condition]))
            total = self.frame.rollup(self._inner.frame, f"{call} FILTER (WHERE {condition})")
            return self.frame.bind(f"CASE WHEN {self._guard} THEN {total} END") if self._guard else total

        return Rows(self._inner, self._inner.order[0], rollup)


class Level(_MapScope):
    def __init__(
        self,
        shared: Compilation,
        loop: Loop,
        attachment: Attachment,
        records: Frame,
        keys: Sequence[str],
        parent: Level | None = None,
        blocks: Sequence[Block] = (),
    ) -> None:
        """`records` are the rows that its passes are made of, one each if there are no `keys`."""
        self.level, self.shared, self.loop, self.parent = self, shared, loop, parent
        self.attachment, self.records, self.table = attachment, records, shared.tables[attachment.source]
        self.blocks = blocks
        """Those of the parent that have a `when` and lie around this loop."""
        self.marks: str | None = None
        """The faults in deciding which passes there are."""
        self.match_marks: dict[Loop, str | None] = {}
        """The faults of the values that each of its loops matches."""
        self.declared: dict[str, str] = {}
        """The columns of the built-in names that were used. They are defined once the level's items are known."""
        shared.reading.columns.setdefault(attachment, set())
        self._inner = dict(_loops_within(loop.items, ()))
        self._children: dict[Loop, Level | None] = {}
        self._conditions: dict[Block, Value | None] = {}
        self._named: dict[tuple[str, object], Value] = {}
        self._open: set[str] = set()
        self._starting: set[Loop] = set()
        self._row_scope = _RowScope(self)
        self.frame, self.row = records, self._row_scope.row
        self._filters_rows = bool(keys and loop.where and not self._needs_group(loop.where.text))
        if keys:
            self._group(keys)
        self.written = self.frame.declare()
        """Whether a pass meets `where` and writes something."""

    def _group(self, keys: Sequence[str]) -> None:
        inherited = self.parent.frame.condition if self.parent and self.parent.records is self.records else ""
        condition, marks = inherited, None
        if self._filters_rows:
            own, marks = self._where(self._row_scope)
            condition = self.records.bind(f"{inherited or 'true'} AND {own}")
        self.frame = self.shared.plan.groups(self.records, self.parent.frame if self.parent else None, keys, condition)
        self.row = row_of(self.table, self.records, self.frame)
        self.marks = marks and self.frame.rollup(self.records, f"string_agg({marks}, '')")

    def _needs_group(self, text: str, seen: tuple[str, ...] = ()) -> bool:
        """Whether an expression has an aggregate, a total or a counter in it, itself or through `values`."""
        with suppress(ConfigError):
            tree = parsing.parse(text)
            names = {fold(".".join(name)) for name in parsing.names(tree)}
            values = (names & self.loop.values.keys()) - set(seen)
            return (
                aggregates.holds_aggregate(tree)
                or not names.isdisjoint([*POSITIONS, "level_count"] if self.parent else ["level_count"])
                or any(names & loop.totals.keys() for loop in self._inner)
                or any(self._needs_group(self.loop.values[name].text, (*seen, *values)) for name in values)
            )
        return False

    def _where(self, scope: Scope) -> tuple[str, str | None]:
        """A row on which the condition fails is kept, so that it is seen."""
        assert self.loop.where
        test = self.shared.compile(self.loop.where.text, Context(scope, Site(self.loop.where.place)), compile_condition)
        faulty = f" OR {test.marks} IS NOT NULL" if test.marks else ""
        return scope.frame.bind(f"({test.sql}) IS TRUE{faulty}"), test.marks

    @cached_property
    def kept(self) -> tuple[str | None, str | None]:
        """The condition on passes, if there is one, and its faults."""
        return self._where(self) if self.loop.where and not self._filters_rows else (None, None)

    @cached_property
    def first(self) -> str:
        """The ordinal of a pass's first row."""
        ordinal = self.records.stored(ORDINAL)
        return ordinal if self.frame is self.records else self.frame.rollup(self.records, f"min({ordinal})")

    @cached_property
    def order(self) -> tuple[str, str | None]:
        """What follows ORDER BY for its passes, and its faults."""
        keys, marks = "", None
        for code in self.loop.order_by:
            with self.shared.noting(code.place):
                more, faulty = compile_order(parsing.parse_order(code.text), Context(self, Site(code.place)))
                keys, marks = keys + more, faults.together(marks, faulty)
        return keys + self.first, marks

    def outward(self) -> Iterator[Level]:
        yield self
        if self.parent:
            yield from self.parent.outward()

    def rows(self) -> Rows:
        def rollup(call: str, condition: str) -> str:
            return self.frame.rollup(self.records, f"{call} FILTER (WHERE {condition})" if condition else call)

        return Rows(self._row_scope, self.records.stored(ORDINAL), rollup)

    def cell(self, column: Column, site: Site, sql: str | None = None) -> Value:
        value = self._row_scope.cell(column, site, sql)
        if self.frame is self.records:
            return value
        keys = [code.text for each in self.outward() if each.records is self.records for code in each.loop.key]
        return agreed(value, self.records, Context(self, site), is_key=fold(column.name) in map(fold, keys))

    def owner_of_source(self, name: Sequence[str]) -> Level | None:
        """The level whose source qualifies this name."""
        levels = (each for each in self.outward() if len(name) > 1 and fold(each.attachment.source) == fold(name[0]))
        return next(levels, None)

    def find_column(self, name: Sequence[str]) -> tuple[Level, Column]:
        if level := self.owner_of_source(name):
            return level, level.table.require(".".join(name[1:]))
        whole, levels = ".".join(name), list(self.outward())
        for level in levels:
            if column := level.table.column(whole):
                return level, column
        known = [name for level in levels for name in (*level.table.table.header, *level._definitions)]
        remedy = suggestion(whole, known)
        if any(isinstance(item, Loop) and fold(whole) in item.totals for item in walk([levels[-1].loop])):
            remedy = "A total is known only within the level that encloses its loop. Sum it in that level's `totals`."
        sources = " or ".join(dict.fromkeys(level.table.table.label for level in levels))
        raise ConfigError(Problem("missing-column", f"there is no column {whole} in {sources}", remedy))

    def built_in(self, name: str) -> Value | None:
        if name == "now":
            return Value(f"TIMESTAMP '{self.shared.now:%Y-%m-%d %H:%M:%S}'", "TIMESTAMP", nullable=False)
        if name == "level_count":
            *_, owner = self.outward()
        elif name in POSITIONS and self.parent:
            owner = self
        else:
            return None
        if name not in owner.declared:
            owner.declared[name] = owner.frame.declare()
        return Value(owner.declared[name], "BIGINT", nullable=False, name=name)

    @cached_property
    def _definitions(self) -> dict[str, tuple[Code, Loop | None]]:
        totals = {name: (code, loop) for loop in self._inner for name, code in loop.totals.items()}
        return {**totals, **{name: (code, None) for name, code in self.loop.values.items()}}

    def named(self, name: str, scope: Scope, site: Site) -> Value | None:
        """One of its values, or its loops' totals. Within its own definition, the name means what it would without."""
        if name not in self._definitions or name in self._open:
            return None
        code, loop = self._definitions[name]
        use: tuple[str, object]
        if loop:
            if not (inner := self.child(loop)):
                return Value("NULL", NULL)
            guard = inner.guard()
            scope, site, use = _TotalScope(self, inner, guard), Site(code.place), (name, guard)
        else:
            scope, site = self if self._needs_group(code.text) else scope, site._replace(place=code.place)
            use = (name, (scope, site))
        if use not in self._named:
            self._open.add(name)
            value = self.shared.compile(code.text, Context(scope, site))
            self._open.remove(name)
            self._named[use] = replace(value, name=value.name or name)
        return self._named[use]

    def check_definitions(self) -> None:
        for name, (code, _) in self._definitions.items():
            if not any(used == name for used, _ in self._named):
                self.named(name, self, Site(code.place))

    def condition(self, block: Block) -> Value | None:
        """A block's `when`. None while that is being compiled: it may use a total of a loop within the block."""
        if block.when and block not in self._conditions:
            self._conditions[block] = None
            test = self.shared.compile(block.when.text, Context(self, Site(block.when.place)), compile_condition)
            self._conditions[block] = replace(test, sql=self.frame.bind(f"({test.sql}) IS TRUE"))
        return self._conditions.get(block)

    def guard(self) -> str:
        """The condition, on the parent, under which this loop is reached at all."""
        tests = [self.parent.condition(block) for block in self.blocks if self.parent]
        return " AND ".join(test.sql for test in tests if test)

    def child(self, loop: Loop) -> Level | None:
        """None if the loop has a mistake, which is noted."""
        if loop in self._starting:
            raise ConfigError(CIRCLE)
        if loop not in self._children:
            self._starting.add(loop)
            with self.shared.noting(loop.place):
                self._children[loop] = self._child(loop)
            self._starting.remove(loop)
            self._children.setdefault(loop, None)
        return self._children[loop]

    def _child(self, loop: Loop) -> Level:
        attachment, records = self._attach(loop, loop.source) if loop.source else (self.attachment, self.records)
        table, keys = self.shared.tables[attachment.source], []
        for code in loop.key:
            with self.shared.noting(code.place):
                keys.append(records.stored(table.tidy(table.require(code.text))))
                self.shared.reading.columns.setdefault(attachment, set()).add(fold(code.text))
        inner = Level(self.shared, loop, attachment, records, keys, self, self._inner[loop])
        for link in attachment.links if loop.source else ():
            if marks := inner._row_scope.cell(table.require(link.column), Site(loop.place)).marks:
                gathered = self.frame.rollup(records, f"string_agg({marks}, '')")
                self.match_marks[loop] = faults.together(self.match_marks.get(loop), gathered)
        return inner

    def _attach(self, loop: Loop, source: Code) -> tuple[Attachment, Frame]:
        table = self.shared.tables[source.text]
        match = match_of(loop, self.attachment.source, self.shared.catalog)
        if loop.separated:
            match = ((Code(BLOCK, loop.place), Code(INDEX, loop.place)),)
        elif not match:
            remedy = "Name the column that it shares with its parent, as in `match: order_id`."
            raise ConfigError(Problem("bad-map", "a loop over a source needs `match` or `separated_by`", remedy))
        if loop.items and not table.table.ordered and not loop.order_by:
            message = f"{source.text} is a query, whose rows have no order of their own"
            self.shared.problems.append(Problem("bad-map", message, "Add `order_by` to the loop.", loop.place))
        links: dict[Link, tuple[Level, Column, Site]] = {}
        for own, theirs in match:
            try:
                table.require(own.text)
                level, column = self.find_column(
                    split_name(theirs.text, [each.source for each in self.attachment.lineage])
                )
            except ConfigError as error:
                raise ConfigError(*(replace(problem, place=own.place) for problem in error.problems)) from None
            links[Link(fold(own.text), len(level.attachment.lineage) - 1, fold(column.name))] = (
                level,
                column,
                Site(own.place),
            )
        attachment, pairs = Attachment(source.text, self.attachment, tuple(sorted(links))), []
        for link in attachment.links:
            level, column, site = links[link]
            own_side, other_side = attachment.sides(link, self.shared.tables)
            value = level.cell(column, site, other_side)
            pairs.append((own_side, value.sql))
            self.match_marks[loop] = faults.together(self.match_marks.get(loop), value.marks)
        return attachment, self.shared.plan.rows(attachment, ORDINAL, self.frame, pairs)


def _loops_within(items: Sequence[Item], blocks: tuple[Block, ...]) -> Iterator[tuple[Loop, tuple[Block, ...]]]:
    for item in items:
        if isinstance(item, Loop):
            yield item, blocks
        elif isinstance(item, Block):
            yield from _loops_within(item.items, (*blocks, item) if item.when else blocks)
