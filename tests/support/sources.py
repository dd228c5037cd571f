"""Loads sources and reads the tables back as plain Python."""

from dataclasses import dataclass
from pathlib import Path

import pytest
from duckdb import DuckDBPyConnection

from edibatch.core.problems import InputError
from edibatch.data.sources import ORDINAL, Catalog, RequestedColumns, SourceSettings, Table


@dataclass(frozen=True)
class Loaded:
    table: Table
    connection: DuckDBPyConnection

    def select(self, *names):
        """Rows in source order. A name is a source's column, or one of the table's own such as ROW."""
        columns = [column.sql if (column := self.table.column(name)) else name for name in names]
        return self.connection.sql(f"select {', '.join(columns)} from {self.table.sql} order by {ORDINAL}").fetchall()

    def values(self, name):
        return [value for (value,) in self.select(name)]

    def bad_cells(self, name):
        bad_cells = self.table.column(name).bad_cells
        return self.values(bad_cells.sql) if bad_cells else None

    @property
    def types(self):
        return {column.name: column.type for column in self.table.columns}


@dataclass(frozen=True)
class Loader:
    root: Path
    connection: DuckDBPyConnection

    def write(self, name, content):
        path = self.root / name
        path.parent.mkdir(parents=True, exist_ok=True)
        path.write_bytes(content.encode() if isinstance(content, str) else content)
        return path

    def catalog(self, settings, **options):
        parsed = {name: SourceSettings.model_validate(value) for name, value in settings.items()}
        return Catalog(self.root, parsed, **options)

    def load_all(self, catalog, **requested):
        tables = catalog.load(self.connection, {name: _requested(columns) for name, columns in requested.items()})
        return {name: Loaded(table, self.connection) for name, table in tables.items()}

    def load(self, settings, columns, **options):
        """One source, named `rows`."""
        return self.load_all(self.catalog({"rows": settings}, **options), rows=columns)["rows"]

    def read(self, content, columns, /, file="rows.csv", **settings):
        self.write(file, content)
        return self.load({"file": file, **settings}, columns)


def _requested(columns):
    return RequestedColumns(columns.split()) if isinstance(columns, str) else columns


def refusal(action, *arguments, **options):
    """The first problem of the InputError that the call must raise."""
    with pytest.raises(InputError) as caught:
        action(*arguments, **options)
    return caught.value.problems[0]
