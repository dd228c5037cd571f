"""The scope of a map's top or of one of its loops: a frame with a row for each pass, and the names that it can use."""

from __future__ import annotations

from collections.abc import Iterator, Sequence
from contextlib import suppress
from dataclasses import replace
from functools import cached_property

from edibatch.core.problems import ConfigError, Problem, suggestion
from edibatch.data.expression import aggregates, faults, parsing
from edibatch.data.expression.compiler import compile_condition, compile_order, compile_value, compile_where
from edibatch.data.expression.conversions import text
from edibatch.data.expression.plan import Frame
from edibatch.data.expression.values import NULL, Context, Rows, Scope, Site, Value, moment
from edibatch.data.mapping.cells import agreed, read_cell, row_of
from edibatch.data.mapping.column_usage import match_of, split_name
from edibatch.data.mapping.compilation import Compilation
from edibatch.data.mapping.fingerprint import Link, SourceJoin
from edibatch.data.mapping.model import Block, Code, Item, Loop, walk
from edibatch.data.mapping.sending import SEND_NUMBER
from edibatch.data.mapping.tables import INDEX
from edibatch.data.sources import BLOCK, ORDINAL, Column, fold
from edibatch.data.sources.received import NAME_THE_SENDER, RECIPIENT, SENDER, unknown_recipient

POSITIONS = ("position", "document_position")
CIRCLE = Problem(
    "bad-map",
    "what this loop writes depends on a total or a counter that depends on what it writes",
    "Take that out of `where` or `order_by`. To write only some passes, put `when: position <= 3` within the loop.",
)


class _MapScope(Scope):
    loop_scope: LoopScope

    def lookup(self, source: str, keys: Sequence[str], column: str, values: Sequence[Value], context: Context) -> Value:
        is_any_senders = fold(column) == "partner" or not NAME_THE_SENDER.isdisjoint(map(fold, keys))
        if self.loop_scope.shared.catalog.is_received(source) and not is_any_senders:
            if RECIPIENT not in self.loop_scope.top.loop.values:
                raise ConfigError(unknown_recipient())
            keys, values = [*keys, SENDER], [*values, self.resolve([RECIPIENT], context)]
        return self.loop_scope.shared.lookups.find(source, keys, column, values, context)

    def partner_value(self, name: str, context: Context) -> Value:
        top = self.loop_scope.top
        return top.shared.partner_values.find(name, top.partner_word(context.scope.frame), context)

    def resolve(self, name: Sequence[str], context: Context) -> Value:
        """Outward from here: in each scope, its values and its loops' totals, and then its columns."""
        whole = fold(".".join(name))
        if value := self.loop_scope.built_in(whole):
            return value
        if not self.loop_scope.owner_of_source(name):
            for loop_scope in self.loop_scope.outward():
                if value := loop_scope.named(whole, self._scope_for(loop_scope), context.site):
                    return value
                if loop_scope.loop.source and loop_scope.table.column(whole):
                    break
        if whole == SEND_NUMBER and not any(each.table.column(whole) for each in self.loop_scope.outward()):
            # A chunk is made as first copies. Each later number is a query of its own, with this variable set.
            return Value(
                f"coalesce(CAST(getvariable('{SEND_NUMBER}') AS BIGINT), 1)", "BIGINT", nullable=False, name=whole
            )
        loop_scope, column = self.loop_scope.find_column(name)
        self.loop_scope.shared.reading.columns[loop_scope.join].add(fold(column.name))
        return self._scope_for(loop_scope).cell(column, context.site)

    def _scope_for(self, loop_scope: LoopScope) -> _MapScope:
        """A loop that groups its parent's rows reads their columns in its own, smaller groups."""
        if loop_scope.records is self.loop_scope.records:
            return self
        return next(each for each in self.loop_scope.outward() if each.records is loop_scope.records)

    def cell(self, column: Column, site: Site, sql: str | None = None) -> Value:
        raise NotImplementedError


class _RowScope(_MapScope):
    """One row at a time, within an aggregate or a grouping loop's `where`."""

    def __init__(self, loop_scope: LoopScope) -> None:
        self.loop_scope, self.frame = loop_scope, loop_scope.records
        self.in_loop = loop_scope.in_loop
        self.row = row_of(loop_scope.table, loop_scope.records, loop_scope.records)

    def cell(self, column: Column, site: Site, sql: str | None = None) -> Value:
        return read_cell(self.loop_scope.table, column, self.frame, Context(self, site), sql)


class _TotalScope(Scope):
    """The enclosing scope's names, but aggregates cover a loop's written passes."""

    def __init__(self, enclosing: LoopScope, inner: LoopScope, guard: str) -> None:
        self.frame, self.row = enclosing.frame, enclosing.row
        self._enclosing, self._inner, self._guard = enclosing, inner, guard

    def resolve(self, name: Sequence[str], context: Context) -> Value:
        return self._enclosing.resolve(name, context)

    def lookup(self, source: str, keys: Sequence[str], column: str, values: Sequence[Value], context: Context) -> Value:
        return self._enclosing.lookup(source, keys, column, values, context)

    def partner_value(self, name: str, context: Context) -> Value:
        return self._enclosing.partner_value(name, context)

    def rows(self) -> Rows:
        def rollup(call: str, condition: str) -> str:
            condition = " AND ".join(filter(None, [self._inner.written, condition]))
            total = self.frame.rollup(self._inner.frame, f"{call} FILTER (WHERE {condition})")
            return self.frame.bind(f"CASE WHEN {self._guard} THEN {total} END") if self._guard else total

        return Rows(self._inner, self._inner.order[0], rollup)


class LoopScope(_MapScope):
    def __init__(
        self,
        shared: Compilation,
        loop: Loop,
        join: SourceJoin,
        records: Frame,
        keys: Sequence[str],
        parent: LoopScope | None = None,
        blocks: Sequence[Block] = (),
    ) -> None:
        """`records` are the rows that its passes are made of, one each if there are no `keys`."""
        self.loop_scope, self.shared, self.loop, self.parent = self, shared, loop, parent
        self.join, self.records, self.table = join, records, shared.tables[join.source]
        self.in_loop = parent is not None
        self.blocks = blocks
        """Those of the parent that have a `when` and lie around this loop."""
        self.fault_sql: str | None = None
        """The faults in deciding which passes there are."""
        self.match_faults: dict[Loop, str | None] = {}
        """The faults of the values that each of its loops matches."""
        self.declared: dict[str, str] = {}
        """The columns of the built-in names that were used. They are defined once the loop's items are known."""
        shared.reading.columns.setdefault(join, set())
        self._inner = dict(_loops_within(loop.items, ()))
        self._children: dict[Loop, LoopScope | None] = {}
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
        condition, fault_sql = inherited, None
        if self._filters_rows:
            own, fault_sql = self._where(self._row_scope)
            condition = self.records.bind(f"{inherited or 'true'} AND {own}")
        self.frame = self.shared.plan.groups(self.records, self.parent.frame if self.parent else None, keys, condition)
        self.row = row_of(self.table, self.records, self.frame)
        self.fault_sql = fault_sql and self.frame.rollup(self.records, f"string_agg({fault_sql}, '')")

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
        test = self.shared.compile(self.loop.where.text, Context(scope, Site(self.loop.where.place)), compile_where)
        faulty = f" OR {test.fault_sql} IS NOT NULL" if test.fault_sql else ""
        return scope.frame.bind(f"({test.sql}) IS TRUE{faulty}"), test.fault_sql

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
        keys, fault_sql = "", None
        for code in self.loop.order_by:
            with self.shared.noting(code.place):
                more, faulty = compile_order(parsing.parse_order(code.text), Context(self, Site(code.place)))
                keys, fault_sql = keys + more, faults.together(fault_sql, faulty)
        return keys + self.first, fault_sql

    def outward(self) -> Iterator[LoopScope]:
        yield self
        if self.parent:
            yield from self.parent.outward()

    def inward(self) -> Iterator[LoopScope]:
        """The scopes of the loops within this one that have been compiled, each before its own."""
        for inner in filter(None, self._children.values()):
            yield inner
            yield from inner.inward()

    @property
    def top(self) -> LoopScope:
        """The scope of the whole document."""
        return self.parent.top if self.parent else self

    def partner_word(self, frame: Frame) -> str:
        """Of the top scope: the column, for use in `frame`, that holds the name or id of the document's partner."""

        def compile(code: Code) -> str:
            context = Context(self._row_scope, Site(code.place))
            return self.shared.compile(code.text, context, lambda tree, at: text(compile_value(tree, at), at)).sql

        word = self.shared.partner_values.word(self.records, compile)
        return word if self.records in (frame, self.frame) else self.frame.rollup(self.records, f"min({word})")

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

    def owner_of_source(self, name: Sequence[str]) -> LoopScope | None:
        """The scope whose source qualifies this name."""
        enclosing = (each for each in self.outward() if len(name) > 1 and fold(each.join.source) == fold(name[0]))
        return next(enclosing, None)

    def find_column(self, name: Sequence[str]) -> tuple[LoopScope, Column]:
        if loop_scope := self.owner_of_source(name):
            return loop_scope, loop_scope.table.require(".".join(name[1:]))
        whole, enclosing = ".".join(name), list(self.outward())
        for loop_scope in enclosing:
            if column := loop_scope.table.column(whole):
                return loop_scope, column
        known = [
            name for loop_scope in enclosing for name in (*loop_scope.table.table.header, *loop_scope._definitions)
        ]
        remedy = suggestion(whole, known)
        if any(isinstance(item, Loop) and fold(whole) in item.totals for item in walk([enclosing[-1].loop])):
            remedy = "A total is known only within the level that encloses its loop. Sum it in that level's `totals`."
        sources = " or ".join(dict.fromkeys(loop_scope.table.table.label for loop_scope in enclosing))
        raise ConfigError(Problem("missing-column", f"there is no column {whole} in {sources}", remedy))

    def built_in(self, name: str) -> Value | None:
        if name == "now":
            return moment(self.shared.now)
        if name == "level_count":
            owner = self.top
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

    def child(self, loop: Loop) -> LoopScope | None:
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

    def _child(self, loop: Loop) -> LoopScope:
        join, records = self._join(loop, loop.source) if loop.source else (self.join, self.records)
        table, keys = self.shared.tables[join.source], []
        for code in loop.key:
            with self.shared.noting(code.place):
                keys.append(records.stored(table.tidy(table.require(code.text))))
                self.shared.reading.columns.setdefault(join, set()).add(fold(code.text))
        inner = LoopScope(self.shared, loop, join, records, keys, self, self._inner[loop])
        for link in join.links if loop.source else ():
            if fault_sql := inner._row_scope.cell(table.require(link.column), Site(loop.place)).fault_sql:
                gathered = self.frame.rollup(records, f"string_agg({fault_sql}, '')")
                self.match_faults[loop] = faults.together(self.match_faults.get(loop), gathered)
        return inner

    def _join(self, loop: Loop, source: Code) -> tuple[SourceJoin, Frame]:
        table = self.shared.tables[source.text]
        match = match_of(loop, self.join.source, self.shared.catalog)
        if loop.separated:
            match = ((Code(BLOCK, loop.place), Code(INDEX, loop.place)),)
        elif not match:
            remedy = "Name the column that it shares with its parent, as in `match: order_id`."
            raise ConfigError(Problem("bad-map", "a loop over a source needs `match` or `separated_by`", remedy))
        if loop.items and not table.table.ordered and not loop.order_by:
            message = f"{source.text} is a query, whose rows have no order of their own"
            self.shared.problems.append(Problem("bad-map", message, "Add `order_by` to the loop.", loop.place))
        links: dict[Link, tuple[LoopScope, Column, Site]] = {}
        for own, theirs in match:
            try:
                table.require(own.text)
                loop_scope, column = self.find_column(
                    split_name(theirs.text, [each.source for each in self.join.lineage])
                )
            except ConfigError as error:
                raise ConfigError(*(replace(problem, place=own.place) for problem in error.problems)) from None
            links[Link(fold(own.text), len(loop_scope.join.lineage) - 1, fold(column.name))] = (
                loop_scope,
                column,
                Site(own.place),
            )
        join, pairs = SourceJoin(source.text, self.join, tuple(sorted(links))), []
        for link in join.links:
            loop_scope, column, site = links[link]
            own_side, other_side = join.sides(link, self.shared.tables)
            value = loop_scope.cell(column, site, other_side)
            pairs.append((own_side, value.sql))
            self.match_faults[loop] = faults.together(self.match_faults.get(loop), value.fault_sql)
        return join, self.shared.plan.rows(join, ORDINAL, self.frame, pairs)


def _loops_within(items: Sequence[Item], blocks: tuple[Block, ...]) -> Iterator[tuple[Loop, tuple[Block, ...]]]:
    for item in items:
        if isinstance(item, Loop):
            yield item, blocks
        elif isinstance(item, Block):
            yield from _loops_within(item.items, (*blocks, item) if item.when else blocks)
