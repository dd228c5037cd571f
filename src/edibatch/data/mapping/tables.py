"""A loaded source, with what one scan of it tells the compiler."""

from __future__ import annotations

from dataclasses import dataclass, field
from itertools import compress
from typing import TYPE_CHECKING

from edibatch.core.problems import ConfigError, Problem, suggestion
from edibatch.data.expression.faults import holds_reserved
from edibatch.data.mapping import cleaning
from edibatch.data.sources import BLOCK, FILE, ID, PARENT, ROW, Column, Table, fold

if TYPE_CHECKING:
    from duckdb import DuckDBPyConnection

INDEX = "_index"
"""Counts a source's rows from 1. `separated_by` matches it with the children's BLOCK."""
POSITIONAL = frozenset({INDEX, BLOCK, ID, PARENT})
"""Columns that follow from the order of rows, and are no data."""
PROVIDED = frozenset({INDEX, BLOCK, ROW, FILE})
"""Names that a map can use, though no source has to have them."""


@dataclass(frozen=True, slots=True)
class Loaded:
    table: Table
    provided: frozenset[str]
    """Those of PROVIDED that it has."""
    full: frozenset[str]
    """The SQL names of the columns that hold no null."""
    clean: bool
    """No cell holds a reserved character, so none is checked again."""
    width: int
    """The bytes of an average row."""
    padded: frozenset[str]
    """The SQL names of the columns in which some cell has padding that is to be dropped."""
    marked: frozenset[str]
    """Likewise for those in which some cell holds a marker, such as #N/A, that must not be written."""
    connection: DuckDBPyConnection
    _answers: dict[str, bool] = field(default_factory=dict)

    def answer(self, aggregate: str) -> bool:
        """Asks once about all rows, so that no chunk has to prepare for what no row holds."""
        if aggregate not in self._answers:
            found = self.connection.execute(f"SELECT {aggregate} FROM {self.table.sql}").fetchall()[0][0]
            self._answers[aggregate] = bool(found)
        return self._answers[aggregate]

    def value(self, column: Column) -> str:
        """SQL for a cell as a map reads it."""
        text = cleaning.unpadded(column.sql) if column.sql in self.padded else column.sql
        return cleaning.without(text, self.table.nulls)

    def bad_text(self, column: Column) -> str:
        """SQL for the text of a cell that does not fit its column's type, which is null for any other."""
        return cleaning.without(column.bad_cells.sql, self.table.nulls) if column.bad_cells else "NULL::VARCHAR"

    def tidy(self, column: Column) -> str:
        """SQL for a cell as keys and matches compare it."""
        text = cleaning.without(cell(column), self.table.nulls)
        return tidy(text) if self.answer(f"bool_or({_untidy(text)})") else text

    def comparable(self, column: Column, other: Column) -> str:
        """SQL for a column that is matched with another."""
        text, types = self.tidy(column), {column.type, other.type}
        return as_number(text) if "decimal" in types or types == {"integer", "text"} else text

    def column(self, name: str) -> Column | None:
        name = fold(name)
        if name in self.provided:
            return Column(name, f"CAST({name} AS VARCHAR)", "text" if name == FILE else "integer")
        return self.table.column(name)

    def require(self, name: str) -> Column:
        if column := self.column(name):
            return column
        message = f"{self.table.label} has no column {name}"
        raise ConfigError(Problem("missing-column", message, suggestion(name, self.table.header)))


def profile(connection: DuckDBPyConnection, table: Table) -> Loaded:
    names = [column.sql for column in table.columns]
    counts = "".join(f", count({name})" for name in names)
    rows = f"SELECT *, concat({', '.join(map(cell, table.columns)) or 'NULL'}) AS cells FROM {table.sql}"
    query = f"SELECT bool_or({holds_reserved('cells')}), avg(strlen(cells)){counts} FROM ({rows})"
    if table.clean_bytes:
        query = f"SELECT false, {table.clean_bytes} // greatest(count(*), 1){counts} FROM {table.sql}"
    reserved, width, *filled = connection.execute(query).fetchall()[0]
    full = frozenset(name for name, count in zip(names, filled, strict=True) if count == table.rows)
    provided = PROVIDED.intersection(connection.table(table.sql).columns)
    return Loaded(table, provided, full, not reserved, int(width or 0), *_to_clean(connection, table), connection)


def _to_clean(connection: DuckDBPyConnection, table: Table) -> tuple[frozenset[str], frozenset[str]]:
    """The columns that have padding to drop, and those that hold markers."""
    names = [each.sql for each in table.columns if each.type == "text" and not each.verbatim]
    if table.is_ordinary or not names:
        return frozenset(), frozenset()
    padded = [cleaning.is_padded(name) if table.is_sheet else "false" for name in names]
    tests = ", ".join(f"bool_or({test})" for test in (*padded, *map(cleaning.is_marker, names)))
    [found] = connection.execute(f"SELECT {tests} FROM {table.sql}").fetchall()
    return frozenset(compress(names, found)), frozenset(compress(names, found[len(names) :]))


def cell(column: Column) -> str:
    """Its text, whether or not that fits the column's type."""
    return f"coalesce({column.sql}, {column.bad_cells.sql})" if column.bad_cells else column.sql


def tidy(text: str) -> str:
    """A value as keys, matches and lookups compare it: a database's padding and the `.0` of a float do not count."""
    tidied = rf"nullif(regexp_replace(trim({text}, ' '), '^(-?\d+)\.0+$', '\1'), '')"
    return f"CASE WHEN {_untidy(text)} THEN {tidied} ELSE {text} END"


def _untidy(text: str) -> str:
    return f"contains({text}, '.') OR suffix({text}, ' ') OR prefix({text}, ' ')"


def as_number(text: str) -> str:
    """Tidy text as it is compared with a column of numbers: 007 is 7, and 1.50 is 1.5."""
    return rf"regexp_replace({text}, '^(-?)0*(\d+(\.\d*[1-9]|\.0)?)0*$', '\1\2')"
