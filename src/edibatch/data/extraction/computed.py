"""The columns of an inbound map's `values`: SQL over a row, its ancestors and the envelope."""

from __future__ import annotations

import json
from bisect import bisect_right
from collections import defaultdict
from collections.abc import Mapping, Sequence
from contextlib import ExitStack
from dataclasses import replace
from datetime import datetime
from itertools import accumulate

from edibatch.core.documents import Property
from edibatch.core.problems import ConfigError, Problem, suggestion
from edibatch.data.expression import faults, parsing
from edibatch.data.expression.compiler import compile_value
from edibatch.data.expression.connection import connected, literal, tune
from edibatch.data.expression.conversions import element
from edibatch.data.expression.plan import Plan
from edibatch.data.expression.query import select
from edibatch.data.expression.values import INTEGERS, TEXT, Context, Scope, Site, Value
from edibatch.data.extraction.model import InboundVariant
from edibatch.data.extraction.rows import DocumentRows, RowTable, TableShape
from edibatch.data.mapping.cells import MEANINGS
from edibatch.data.mapping.lookups import Lookups
from edibatch.data.mapping.model import Code, lookup_call
from edibatch.data.mapping.tables import profile
from edibatch.data.sources import Catalog, ColumnType, RequestedColumns
from edibatch.edi import ENVELOPE_PROPERTIES

_TABLE = "\0table"
_OF_DOCUMENT = ENVELOPE_PROPERTIES | {"partner"}
_TYPES: dict[str, ColumnType] = {"BOOLEAN": "boolean", "DATE": "date", "TIME": "time", "TIMESTAMP": "timestamp"}


def lookup_columns(variant: InboundVariant) -> dict[str, tuple[str, set[str]]]:
    """The sources that a variant looks up: for each, the first place where it does, and the columns."""
    found: dict[str, tuple[str, set[str]]] = {}
    for code in (code for loop in variant.loops for code in loop.values.values()):
        for call in filter(None, (lookup_call(node) for tree in code.trees() for node in parsing.walk(tree))):
            found.setdefault(call.source, (code.place, set()))[1].update([*call.keys, call.result])
    return found


class ComputedColumns:
    """Holds the lookup sources as they were when it was made, until `stack` closes.

    Making it raises ConfigError for a mistake in the SQL, and InputError for a source that cannot be read.
    """

    def __init__(
        self,
        variant: InboundVariant,
        shapes: Sequence[TableShape],
        catalog: Catalog,
        now: datetime,
        stack: ExitStack,
    ) -> None:
        self._connection = stack.enter_context(connected())
        lookups = self._load(variant, catalog)
        tune(self._connection)
        codes: dict[str | None, dict[str, Code]] = defaultdict(dict)
        for loop in variant.loops:
            codes[loop.into].update(loop.values)
        self._scopes: dict[str, _RowScope] = {}
        for shape in shapes:
            parents = [scope for scope in self._scopes.values() if shape.name in scope.shape.children]
            self._scopes[shape.name] = _RowScope(shape, codes[shape.name], parents, lookups, now)

    def _load(self, variant: InboundVariant, catalog: Catalog) -> Lookups:
        requested = {}
        for name, (place, columns) in lookup_columns(variant).items():
            if name not in catalog.names:
                remedy = suggestion(name, catalog.names)
                raise ConfigError(Problem("unknown-source", f"there is no source `{name}`", remedy, place))
            requested[name] = RequestedColumns(sorted(columns))
        tables = catalog.load(self._connection, requested) if requested else {}
        return Lookups(self._connection, {name: profile(self._connection, table) for name, table in tables.items()})

    def fill(
        self, rows: DocumentRows, properties: Mapping[str, Property], problems: dict[int, list[Problem]]
    ) -> DocumentRows:
        """`properties` are the documents' envelope fields and `partner`. Faults are added to `problems`."""
        tables: list[RowTable] = []
        for table in rows.tables:
            scope = self._scopes[table.shape.name]
            tables.append(replace(table, shape=scope.shape))
            if scope.outputs and len(table):
                inputs = [_input(name, tables, properties) for name in scope.inputs]
                computed = self._compute(scope, table, inputs, problems)
                tables[-1] = RowTable.of_cells(scope.shape, table.counts, {**table.cells, **computed})
        return DocumentRows(tables)

    def _compute(
        self,
        scope: _RowScope,
        table: RowTable,
        inputs: Sequence[Sequence[str | None]],
        problems: dict[int, list[Problem]],
    ) -> dict[str, Sequence[str]]:
        cells = literal(json.dumps(list(zip(*inputs, strict=True)) if inputs else [[]] * len(table)))
        source = f"unnest(from_json({cells}, '[[\"VARCHAR\"]]')) WITH ORDINALITY documents(cells, ordinal)"
        found_faults, *columns = zip(
            *self._connection.execute(scope.query.replace(_TABLE, source)).fetchall(), strict=True
        )
        if any(found_faults):
            starts, known = [0, *accumulate(table.counts)], list(scope.frame.plan.faults)
            for row, text in enumerate(found_faults):
                if text:
                    own = problems.setdefault(bisect_right(starts, row) - 1, [])
                    own += [problem for problem in faults.extract(text, known)[1] if problem not in own[-20:]]
        return dict(zip(scope.outputs, columns, strict=True))


def _input(name: str, tables: Sequence[RowTable], properties: Mapping[str, Property]) -> Sequence[str | None]:
    """A name's value in each row of the last table: its own, its nearest ancestor's, or its document's."""
    if cells := _column(tables[-1], name):
        return cells
    documents = range(len(tables[-1].counts))
    of_documents = properties[name].values if name in properties else [None] * len(documents)
    known: dict[tuple[int, str], str | None] = {(document, ""): of_documents[document] for document in documents}
    for table in tables:
        owners, own = table.for_each_row(documents), _column(table, name)
        values: list[str | None] = []
        for row, (document, parent) in enumerate(zip(owners, table.cells["parent_row_id"], strict=True)):
            values.append(own[row] if own else known.get((document, parent)))
            known[document, table.cells["row_id"][row]] = values[-1]
    return values


def _column(table: RowTable, name: str) -> Sequence[str] | None:
    return next((cells for column, cells in table.cells.items() if column.lower() == name), None)


class _RowScope(Scope):
    """The names that one table's `values` can use."""

    def __init__(
        self,
        shape: TableShape,
        codes: Mapping[str, Code],
        parents: Sequence[_RowScope],
        lookups: Lookups,
        now: datetime,
    ) -> None:
        self.frame = Plan().rows("documents", "ordinal")
        self.inputs: list[str] = []
        """The names that the query reads, in the order of its cells."""
        self._lookups, self._now = lookups, now
        self._codes = {name.lower(): code for name, code in codes.items()}
        self._compiled: dict[str, Value | None] = {}
        self.types: dict[str, ColumnType] = dict.fromkeys(_OF_DOCUMENT, "text")
        for parent in parents:
            self.types |= parent.types
        self.types |= {name.lower(): type_ for name, type_ in shape.columns.items()}
        self.types["row_id"] = "integer"
        values = {name: self._value(name.lower()) for name in codes}
        computed_types = {name: _column_type(value) for name, value in values.items()}
        self.types |= {name.lower(): type_ for name, type_ in computed_types.items()}
        self.shape = replace(shape, columns={**shape.columns, **computed_types})
        self.outputs = list(values)
        texts = [element(value, Context(self, Site(codes[name].place))) for name, value in values.items()]
        all_faults = faults.together(*(each.fault_sql for each in texts)) or "NULL"
        selected = [all_faults, *(f"coalesce({each.sql}, '')" for each in texts)]
        self.query = select(self.frame, selected, lambda _: _TABLE, f"ORDER BY {self.frame.identity[0]}")

    def _value(self, name: str) -> Value:
        code = self._codes[name]
        try:
            if name not in self._compiled:
                self._compiled[name] = None
                self._compiled[name] = compile_value(parsing.parse(code.text), Context(self, Site(code.place)))
            if not (value := self._compiled[name]):
                raise ConfigError(Problem("bad-expression", f"{name} depends on itself"))
        except ConfigError as error:
            raise ConfigError(*(replace(each, place=each.place or code.place) for each in error.problems)) from None
        return value

    def resolve(self, name: Sequence[str], context: Context) -> Value:
        spelled = ".".join(name).lower()
        if spelled in self._codes:
            return self._value(spelled)
        if spelled == "now" and spelled not in self.types:
            return Value(f"TIMESTAMP '{self._now:%Y-%m-%d %H:%M:%S}'", "TIMESTAMP", nullable=False)
        if spelled not in self.types:
            message = f"neither this row, nor one around it, nor the envelope has a column {spelled}"
            raise ConfigError(Problem("missing-column", message, suggestion(spelled, self.types)))
        if spelled not in self.inputs:
            self.inputs.append(spelled)
        sql = self.frame.stored(f"nullif(cells[{self.inputs.index(spelled) + 1}], '')")
        return Value(sql, TEXT, means=MEANINGS[self.types[spelled]], name=spelled)

    def lookup(self, source: str, keys: Sequence[str], column: str, values: Sequence[Value], context: Context) -> Value:
        return self._lookups.find(source, keys, column, values, context)


def _column_type(value: Value) -> ColumnType:
    type_ = value.means or value.type
    if value.family == "number":
        return "integer" if type_ in INTEGERS else "decimal"
    return _TYPES.get(type_, "text")
