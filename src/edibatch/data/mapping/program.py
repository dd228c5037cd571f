"""Compiles a map and its variants, against the sources as they were loaded, to the columns of its documents."""

from __future__ import annotations

from collections.abc import Mapping
from dataclasses import dataclass, replace
from datetime import datetime
from typing import TYPE_CHECKING

from edibatch.core.documents import DocumentType, ValueType
from edibatch.core.problems import ConfigError, Problem
from edibatch.data.expression import faults, parsing
from edibatch.data.expression.compiler import compile_value
from edibatch.data.expression.connection import concat
from edibatch.data.expression.conversions import element
from edibatch.data.expression.values import NULL, Context, Site, Value
from edibatch.data.mapping import keys
from edibatch.data.mapping.bodies import BodyWriter
from edibatch.data.mapping.column_usage import ColumnUsage
from edibatch.data.mapping.compilation import Compilation
from edibatch.data.mapping.fingerprint import JoinedRows, Reading, SourceJoin
from edibatch.data.mapping.lookups import Lookups
from edibatch.data.mapping.model import Loop, Map
from edibatch.data.mapping.partner_values import PartnerValues
from edibatch.data.mapping.scopes import LoopScope
from edibatch.data.mapping.tables import Loaded
from edibatch.data.mapping.template import notation_of
from edibatch.data.sources import ORDINAL, Catalog, fold
from edibatch.data.sources.received import FIRST_NAME
from edibatch.edi.marks import Combine, Marks

if TYPE_CHECKING:
    from duckdb import DuckDBPyConnection


@dataclass(frozen=True, slots=True)
class Body:
    """What the map, or one variant, writes."""

    kind: DocumentType
    text: str
    trace: str
    lines: list[tuple[str, str]]
    marks: Marks
    scope: LoopScope
    unique: str | None
    """Its uses of `unique`, if it has any."""


class Program:
    """All its SQL is in the frame of `root`. Raises ConfigError with every mistake that it finds."""

    def __init__(
        self,
        map: Map,
        usage: ColumnUsage,
        tables: Mapping[str, Loaded],
        catalog: Catalog,
        connection: DuckDBPyConnection,
        now: datetime,
    ) -> None:
        self.map, self.tables = map, tables
        self.charges: dict[str, None] = {}
        """The tables that `charge` was given."""
        self.lookups = Lookups(connection, tables)
        self.reading = Reading(tuple(fold(name) for name in map.key))
        self._shared = shared = Compilation(
            tables, catalog, self.lookups, PartnerValues(connection, map), now, self.reading
        )
        self._table, self._columns = tables[map.for_each], []
        for code in map.root.key:
            with shared.noting(code.place):
                self._columns.append(self._table.require(code.text))
        in_key = self._columns or [self._table.require("_row")]
        if catalog.is_received(map.for_each) and (first_name := self._table.column(FIRST_NAME)):
            in_key = [first_name if fold(each.name) == "partner" else each for each in in_key]
        key = keys.key_of(in_key, self._table, usage.names(map.for_each))
        self.key_sql = key.sql
        """Over the table of the map's own source."""
        self._one_row_each = self._table.answer(f"count(DISTINCT hash({key.sql})) = count(*)")
        self.root = self._scope(map.root)
        self.key = self.root.records.stored(key.sql)
        self.property_types: dict[str, ValueType] = {}
        properties = {name: self._property(name) for name in map.properties}
        self.properties = {name: value.sql for name, value in properties.items()}
        self.condition, kept_faults = self.root.kept
        deciding = " ".join([self.root.frame.condition, self.condition or "", *self.properties.values()])
        shared.partner_values.restrict_if_used(deciding, shared.plan)
        site = Site(map.root.key[0].place)
        key_cells = [self.root.cell(column, site) for column in self._columns]
        self._fault_sql = faults.together(
            Context(self.root, site).fault_if(f"prefix({self.key}, '{keys.UNUSABLE}')", key.fault, Value("NULL", NULL)),
            *(faults.together(cell.fault_sql, cell.unwritable_sql) for cell in key_cells),
            self.root.fault_sql,
            kept_faults,
            *(value.fault_sql for value in properties.values()),
        )
        self.body = self._body(map.kind, self.root)
        bodies = {each.root: self._body(each.kind, self._scope(each.root)) for each in map.variants.values()}
        self.variants = {partner: bodies[variant.root] for partner, variant in map.variants.items()}
        if map.unique_place and not shared.problems and not any(each.unique for each in (self.body, *bodies.values())):
            message = "unique counts the values that are written, and no segment writes this one"
            shared.problems.append(Problem("bad-map", message, "Put the call in a segment.", map.unique_place))
        if shared.problems:
            raise ConfigError(*dict.fromkeys(shared.problems))

    def fingerprint(self, reading: Reading) -> str:
        """It covers the rows that `where` leaves out too, since the map read them."""
        records = document = self.root.records
        if not self._one_row_each:
            document = records.plan.groups(records, None, [self.key])
        respelled = [document.fetch(table, self.key, "respelled") for table in self.charges if reading.respelled]
        return document.bind(JoinedRows(reading, self.tables, records, document).fingerprint(respelled))

    @property
    def loop_scopes(self) -> list[LoopScope]:
        """Those of the loops over a source, in the map and in its variants."""
        tops = dict.fromkeys(body.scope for body in (self.body, *self.variants.values()))
        return [scope for top in tops for scope in top.inward() if scope.loop.source]

    def charge(self, scope: LoopScope, table: str) -> None:
        """Adds to each document that has this loop the `faults` in the table's row with its `key`."""
        frame = scope.top.frame

        def charged(body: Body) -> Body:
            if body.scope is not scope.top:
                return body
            return replace(body, text=frame.bind(concat([frame.fetch(table, self.key, "faults"), body.text])))

        self.charges[table] = None
        self.body = charged(self.body)
        self.variants = {partner: charged(body) for partner, body in self.variants.items()}

    def _scope(self, loop: Loop) -> LoopScope:
        join = SourceJoin(self.map.for_each)
        records = self._shared.plan.rows(join, ORDINAL)
        return LoopScope(
            self._shared, loop, join, records, [] if self._one_row_each else [records.stored(self.key_sql)]
        )

    def _property(self, name: str) -> Value:
        def compile(tree: parsing.Node, context: Context) -> Value:
            value = compile_value(tree, context)
            if value.family:
                self.property_types[name] = value.family
            return element(value, context)

        code = self.map.properties[name]
        return self._shared.compile(code.text, Context(self.root, Site(code.place)), compile)

    def _body(self, kind: DocumentType, scope: LoopScope) -> Body:
        marks = Marks(notation_of(kind).level_tag, child_flag=self.map.child_flag)
        writer = BodyWriter(marks, truncate=self.map.truncate)
        piece = writer.document(scope)
        text, trace = scope.frame.bind(concat([self._fault_sql, *piece.text])), scope.frame.bind(concat(piece.trace))
        if self.map.combine:
            kind = kind._replace(combine=Combine(self.map.name, self.map.combine, marks).dumps())
        unique = scope.frame.bind(concat(piece.unique)) if piece.unique else None
        return Body(kind, text, trace, writer.lines, marks, scope, unique)
