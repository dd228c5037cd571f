"""Collects a source's rows in one DuckDB relation, converting typed columns on the way in."""

from __future__ import annotations

from collections import defaultdict
from dataclasses import dataclass, field, replace
from uuid import uuid4

from duckdb import DuckDBPyConnection

from edibatch.data.expression.connection import literal
from edibatch.data.expression.spill import drop_materialized, materialize
from edibatch.data.sources.conversion import AS_IT_IS, Conversion, conversion, untyped_numbers
from edibatch.data.sources.protocol import UNUSABLE, RawColumn, Request, Rows
from edibatch.data.sources.settings import Declared
from edibatch.data.sources.tables import BLANKS, BLOCK, FILE, ORDINAL, ROW, Column, ColumnType, Table, common_type, fold


@dataclass(slots=True)
class _Stored:
    name: str
    sql: str
    types: set[ColumnType] = field(default_factory=set)
    conversion: Conversion | None = None


def drop(connection: DuckDBPyConnection, view: str) -> None:
    connection.execute(f"DROP VIEW IF EXISTS {view}")
    drop_materialized(connection, f"{view}_rows")


class StagingTable:
    """Takes one source's rows, a file at a time, and gives a view with the columns that `Table` describes."""

    def __init__(self, request: Request, *, many_files: bool = False) -> None:
        self.view = f"source_{uuid4().hex[:12]}"
        self._table = f"{self.view}_rows"
        self._request = request
        self._execute = request.connection.execute
        self._many_files = many_files
        self._columns: dict[str, _Stored] = {}
        self._header: dict[str, str] = {}
        self._created: set[str] = set()
        self._row = ROW
        self._count = 0
        self._size = 0
        self._clean = self._is_ordinary = True
        self._is_sheet = False
        self._found_in: dict[str, set[str]] = {}

    def append(self, rows: Rows, label: str, *, exactly: bool = False) -> bool:
        """Adds one file's rows. With `exactly`, if they are not as many as their `count`, adds none and says so."""
        select, names = self._select(rows, label)
        if not self._created:
            # Only what is in memory can be added to.
            size = rows.size if self._is_whole(rows) else 0
            added = materialize(self._request.connection, self._table, select, size, rows.count)
        else:
            if self._request.requested.blocks:
                self._end_block()
            for name in sorted(names - self._created):
                self._execute(f"ALTER TABLE {self._table} ADD COLUMN {name} VARCHAR")
                self._created.add(name)
            added = self._number(f"INSERT INTO {self._table} BY NAME {select}")
        if exactly and added != rows.count:
            if self._created:
                self._execute(f"DELETE FROM {self._table} WHERE {FILE} = {literal(label)}")
            else:
                drop_materialized(self._request.connection, self._table)
            return False
        self._created |= names
        self._count += added
        self._size += rows.size
        self._clean &= rows.clean
        self._is_ordinary &= rows.is_ordinary
        self._is_sheet |= rows.is_sheet
        if not rows.sparse:
            self._found_in[label] = {fold(column.name) for column in rows.columns}
        self._header |= {fold(name): name.strip() for name in rows.header if name.strip()}
        return True

    def finish(self, *, ordered: bool = True) -> Table:
        for label, found in self._found_in.items():
            if absent := [stored.name for name, stored in self._columns.items() if name not in found]:
                message = f"has no column `{absent[0]}`, which other files of {self._request.label} have"
                raise replace(self._request, label=label).error("missing-column", message, "Export it again.")
        blanks = self._number_blocks() if self._request.requested.blocks else 0
        columns = tuple(map(self._column, self._columns.values()))
        shown = [f"rowid AS {ORDINAL}", f"CAST({self._row} AS BIGINT) AS {ROW}", *sorted(self._created - {ROW})]
        self._execute(f"CREATE VIEW {self.view} AS SELECT {', '.join(shown)} FROM {self._table}")
        header = tuple(self._header.values())
        return Table(
            self.view,
            self._request.label,
            columns,
            header,
            self._count,
            ordered,
            self._many_files,
            blanks,
            self._size if self._clean else None,
            is_sheet=self._is_sheet,
            is_ordinary=self._is_ordinary,
            nulls=self._request.nulls,
        )

    def _column(self, stored: _Stored) -> Column:
        bad_cells, sql = None, f"{stored.sql}_bad"
        if stored.conversion and self._number(f"SELECT count({sql}) FROM {self._table}"):
            bad_cells = stored.conversion.bad_cells(sql)
        elif stored.conversion:
            self._created.remove(sql)
        verbatim = self._request.settings.declared(stored.name) == Declared("text")
        return Column(stored.name, stored.sql, common_type(stored.types), bad_cells, verbatim)

    def _number(self, sql: str) -> int:
        return int(self._execute(sql).fetchall()[0][0] or 0)

    def _select(self, rows: Rows, label: str) -> tuple[str, set[str]]:
        """The query for the table's columns, and their names."""
        read = self._bookkeeping(rows, label)
        results = {name: name for name in read}
        # Each step of a conversion is a subquery of its own, so that the next can use its result many times.
        layers: dict[int, dict[str, str]] = defaultdict(dict)
        for raw in rows.columns:
            stored = self._columns.setdefault(fold(raw.name), _Stored(raw.name.strip(), f"c{len(self._columns)}"))
            name = stored.sql
            read[name] = self._text(raw)
            results[name] = name
            if converted := self._conversion(raw, stored):
                steps = [f"CASE WHEN NOT prefix({name}, '{UNUSABLE}') THEN {name} END" if raw.has_unusable else name]
                steps += [step(f"{name}_{depth}") for depth, step in enumerate(converted.steps)]
                for depth, step in enumerate(steps):
                    layers[depth][f"{name}_{depth}"] = step
                results[name] = f"{name}_{len(steps) - 1}"
                bad_cell = f"nullif(trim({name}, ' \t{UNUSABLE}'), '')"
                results[f"{name}_bad"] = f"CASE WHEN {results[name]} IS NULL THEN {bad_cell} END"
        query = f"SELECT {_listed(read)} FROM {rows.relation}"
        for layer in layers.values():
            query = f"SELECT *, {_listed(layer)} FROM ({query})"
        return f"SELECT {_listed(results)} FROM ({query})", set(results)

    def _text(self, raw: RawColumn) -> str:
        """Many systems store a space where they have no value, and to its reader such a cell is empty."""
        if raw.type != "text":
            return raw.sql
        if self._request.settings.declared(raw.name):
            return f"nullif({raw.sql}, '')"
        # Nested, so that the usual cell is not trimmed.
        filled = f"CASE WHEN trim({raw.sql}, ' ') <> '' THEN {raw.sql} END"
        return f"CASE WHEN {raw.sql} < '!' THEN {filled} ELSE {raw.sql} END"

    def _is_whole(self, rows: Rows) -> bool:
        """Whether these are all of the table's rows, and will keep their positions."""
        return not self._request.requested.blocks and (rows.file is not None or not self._many_files)

    def _bookkeeping(self, rows: Rows, label: str) -> dict[str, str]:
        # Counting rows as they are read would take one thread, so where it can the view counts them.
        if rows.row or not rows.columns or not self._is_whole(rows):
            self._row, read = ROW, {ROW: rows.row or f"row_number() OVER () - 1 + {rows.offset}"}
        elif isinstance(rows.offset, int):
            self._row, read = f"rowid + {rows.offset}", {}
        else:
            self._row, read = f"rowid + {ROW}", {ROW: rows.offset}
        if self._many_files:
            read[FILE] = rows.file or literal(label)
        if self._request.requested.blocks:
            read["blank"] = rows.blank
        return read

    def _end_block(self) -> None:
        """The end of a file ends a block, as a blank row does."""
        if self._number(f"SELECT NOT arg_max(blank, rowid) FROM {self._table}"):
            self._execute(f"INSERT INTO {self._table} (blank) VALUES (true)")
            self._count += 1

    def _number_blocks(self) -> int:
        """Takes the blank rows out, and returns how many there were."""
        blanks = self._number(f"SELECT count_if(blank) FROM {self._table}")
        before = "sum(blank::INTEGER) OVER (ORDER BY rowid)::BIGINT"
        counted = f"SELECT *, rowid AS place, {before} AS {BLANKS} FROM {self._table}"
        self._execute(
            f"CREATE OR REPLACE TABLE {self._table} AS SELECT * EXCLUDE (place, blank), "
            f"dense_rank() OVER (ORDER BY {BLANKS}) AS {BLOCK} FROM ({counted}) WHERE NOT blank ORDER BY place"
        )
        self._created = self._created - {"blank"} | {BLANKS, BLOCK}
        self._count -= blanks
        return blanks

    def _conversion(self, raw: RawColumn, stored: _Stored) -> Conversion | None:
        declared = self._request.settings.declared(raw.name)
        mark = self._request.decimal if raw.type == "text" else None
        stored.types.add(declared.type if declared else raw.type)
        if declared and declared.type != "text":
            found = conversion(declared, mark)
        elif not raw.plain:
            found = conversion(Declared(raw.type), None)
        elif mark and not declared:
            found = untyped_numbers(mark)
        elif raw.has_unusable:
            found = AS_IT_IS
        else:
            return None
        stored.conversion = found
        return found


def _listed(expressions: dict[str, str]) -> str:
    return ", ".join(f"{sql} AS {name}" for name, sql in expressions.items())
