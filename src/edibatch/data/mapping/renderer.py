"""Makes a map's documents from its sources."""

from __future__ import annotations

import hashlib
from collections.abc import Collection, Generator, Iterable, Iterator, Mapping, Sequence
from contextlib import ExitStack, contextmanager
from dataclasses import replace
from datetime import datetime
from functools import cached_property, partial
from pathlib import Path
from typing import TYPE_CHECKING, Self

from edibatch.core.documents import Chunk, ValueType
from edibatch.core.names import Names
from edibatch.core.problems import ConfigError, EdibatchError, InputError, Problem, suggestion
from edibatch.core.scratch import TemporaryFolderFull
from edibatch.data.expression.connection import (
    complaint,
    connected,
    fetch_with_room,
    is_out_of_room,
    prepare_for_chunks,
    tune,
)
from edibatch.data.mapping.blank_row_groups import in_runs, indexed
from edibatch.data.mapping.chunks import Choice, ChunkMaker, listed
from edibatch.data.mapping.column_usage import ColumnUsage
from edibatch.data.mapping.document_rows import DocumentRows
from edibatch.data.mapping.fingerprint import Reading
from edibatch.data.mapping.keyless_rows import with_keyless_rows_flagged
from edibatch.data.mapping.model import Map
from edibatch.data.mapping.multiplied_rows import refuse_multiplied_rows
from edibatch.data.mapping.partition import Selection, partition
from edibatch.data.mapping.prefetch import prefetched
from edibatch.data.mapping.program import Program
from edibatch.data.mapping.tables import Loaded, profile
from edibatch.data.mapping.unmatched_rows import charge_unmatched_rows, unmatched_rows
from edibatch.data.sources import Catalog, RequestedColumns, Table

if TYPE_CHECKING:
    from duckdb import DuckDBPyConnection


class Renderer:
    """One pass of one map. `now` is in the workspace's zone."""

    def __init__(self, map: Map, catalog: Catalog, now: datetime) -> None:
        self._map, self._catalog, self._now = map, catalog, now
        self._stack = ExitStack()
        self._program: Program | None = None
        self._partitioned: tuple[ChunkMaker, Sequence[Selection]] | None = None
        self._rows: DocumentRows
        self.property_types: dict[str, ValueType] = {}
        """After `check` or `load`. A property whose type cannot be told yet is missing."""

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *_: object) -> None:
        self._stack.close()
        self.__dict__.pop("_connection", None)

    @cached_property
    def _connection(self) -> DuckDBPyConnection:
        return self._stack.enter_context(connected())

    @cached_property
    def _usage(self) -> ColumnUsage:
        return ColumnUsage(self._map, self._catalog)

    @property
    def reading(self) -> str:
        """Which columns of which rows the map reads. It takes the sources to tell, so they are loaded."""
        return self._loaded().reading.dumps()

    @cached_property
    def lookups_digest(self) -> str:
        """Of all that decides what the documents are, beside their own rows and the map's text."""
        program = self._loaded()
        parts = [program.lookups.digest(), self._catalog.value_settings(self._map.all_sources)]
        parts += filter(None, [self._catalog.received_stamp(self._map.sources)])
        for table in program.charges:
            [(digest,)] = self._connection.execute(
                f"SELECT sum(md5_number_lower(key || faults)) FROM {table}"
            ).fetchall()
            parts += [digest] if digest else []
        return hashlib.sha256(repr(parts).encode()).hexdigest()

    def check(self) -> list[Problem]:
        """Every mistake that the first rows of the sources can show."""
        problems = self._unknown_sources()
        tables: dict[str, Table] = {}
        lenient = self._usage.requested(lenient=True)
        for name, requested in self._usage.requested().items():
            try:
                tables[name] = self._describe(name, requested, lenient[name])
            except InputError as error:
                problems += error.problems if name in self._catalog.names else ()
                tables[name] = self._stand_in(name, lenient[name])
        try:
            self._compile(tables, ())
        except ConfigError as error:
            problems += error.problems
        return list(dict.fromkeys(problems))

    def _describe(self, name: str, requested: RequestedColumns, lenient: RequestedColumns) -> Table:
        try:
            return self._catalog.describe(self._connection, {name: requested})[name]
        except InputError as error:
            if not _only_missing_columns(error):
                raise
            table = self._catalog.describe(self._connection, {name: lenient})[name]
            # With none of several columns, it is the file that is misread, and its reader has the better advice.
            if all(map(table.column, requested.required)) or (not table.columns and len(requested.optional) > 1):
                raise
            return table

    def _stand_in(self, name: str, requested: RequestedColumns) -> Table:
        """A table that has every column and no rows, so that the rest of the map can be checked."""
        catalog = Catalog(Path(), {}, awaited=[name])
        return catalog.describe(self._connection, {name: requested})[name]

    def load(self, readings: Iterable[str] = ()) -> None:
        """Reads the sources, with the columns that it takes to evaluate earlier `readings` too."""
        if problems := self._unknown_sources():
            raise ConfigError(*problems)
        earlier = [each for each in self._parsed(readings).values() if self._can_load(each)]
        try:
            with self._working():
                tables = self._catalog.load(self._connection, self._usage.requested(earlier))
                for (name, parent), place in self._usage.separations.items():
                    tables[name] = in_runs(self._connection, tables[name], tables[parent], place)
                for (name, column), required in self._usage.document_keys.items():
                    if required and name not in self._map.lookups:
                        tables[name] = with_keyless_rows_flagged(self._connection, tables[name], column)
                program = self._compile(tables, earlier)
                self._rows = DocumentRows(self._connection, program, program.reading.joins)
                refuse_multiplied_rows(self._connection, program)
                charge_unmatched_rows(self._connection, program, self._rows)
                self._program = program
        except InputError as error:
            if _only_missing_columns(error):
                raise InputError(*self.check() or error.problems) from None
            raise
        except ConfigError as error:
            raise (InputError if _only_missing_columns(error) else ConfigError)(*error.problems) from None

    def _can_load(self, reading: Reading) -> bool:
        """A source that the map no longer reads must not stop it."""
        others = {each.source for each in reading.columns} - self._map.all_sources
        try:
            self._catalog.describe(self._connection, dict.fromkeys(others, RequestedColumns()))
        except InputError:
            return False
        return all(map(self._catalog.available, others))

    def chunks(
        self,
        readings: Iterable[str] = (),
        partner_names: Names | None = None,
        *,
        only: Collection[str] | None = None,
        without: Collection[str] = (),
        choose: Choice | None = None,
    ) -> Iterator[Chunk]:
        """In source order, `only` the documents with some keys, or those `without` them. See `make_chosen`.

        The next chunk is made while the caller works on this one. A second call must have the same readings and names.
        """
        with self._working():
            self._partitioned = self._partitioned or self._partition(
                list(readings), partner_names or self._map.partner_names
            )
            maker, selections = self._partitioned
            if only is not None:
                selections = maker.narrowed(selections, only, "IN")
            elif without:
                selections = maker.narrowed(selections, without, "NOT IN")
            make = partial(maker.make_chosen, choose=choose) if choose else maker.make
            yield from filter(None, prefetched(make, selections, self._stack))

    def keys(self, among: Collection[str] | None = None) -> set[str]:
        """The keys, or those `among` some, that a row of the map's own source has, whatever `where` says of it."""
        program = self._loaded()
        query = f"SELECT DISTINCT {program.key_sql} FROM {program.tables[self._map.for_each].table.sql}"
        if among is not None:
            query += f" WHERE {program.key_sql} IN ({listed(among)})"
        with self._working():
            return {key for (key,) in fetch_with_room(self._connection, query)}

    def unmatched_rows(self) -> Generator[list[Problem]]:
        """The rows of its loops that match no parent and are not expected to, in parts."""
        with self._working():
            yield from unmatched_rows(self._connection, self._loaded())

    def _partition(self, readings: Sequence[str], partner_names: Names) -> tuple[ChunkMaker, Sequence[Selection]]:
        program = self._loaded(readings)
        evaluable = {
            text: reading
            for text, reading in self._parsed([*readings, self.reading]).items()
            if all(
                name in program.tables and program.tables[name].column(column) for name, column in reading.all_columns()
            )
        }
        fingerprints = {text: program.fingerprint(reading) for text, reading in evaluable.items()}
        joins = list(dict.fromkeys(each for reading in evaluable.values() for each in reading.columns))
        # An earlier reading may have joins that the map no longer has.
        rows = self._rows if set(joins) == self._rows.spans.keys() else DocumentRows(self._connection, program, joins)
        selections = partition(self._connection, program, rows)
        prepare_for_chunks(self._connection)
        return ChunkMaker(self._connection, program, fingerprints, partner_names), selections

    def _loaded(self, readings: Iterable[str] = ()) -> Program:
        if not self._program:
            self.load(readings)
        assert self._program
        return self._program

    def _parsed(self, readings: Iterable[str]) -> dict[str, Reading]:
        return {text: reading for text in readings if (reading := Reading.loads(text, self._map.for_each))}

    def _compile(self, tables: Mapping[str, Table], earlier: Iterable[Reading]) -> Program:
        # As with a lookup, neither a later order nor a purge is a change to a document that has been sent.
        joined = {name for name in tables if self._catalog.is_received(name) and name != self._map.for_each}
        tables = {**tables, **{name: replace(tables[name], unhashed_rows="true") for name in joined}}
        parents = {parent for _, parent in self._usage.separations}
        parents |= {
            each.parent.source for reading in earlier for each in reading.columns if each.parent and each.separated
        }
        loaded: dict[str, Loaded] = {
            name: profile(self._connection, indexed(self._connection, table) if name in parents else table)
            for name, table in tables.items()
        }
        tune(self._connection)
        program = Program(self._map, self._usage, loaded, self._catalog, self._connection, self._now)
        self.property_types = program.property_types
        return program

    def _unknown_sources(self) -> list[Problem]:
        places = {
            loop.source.text: loop.source.place for loop in self._map.loops if loop.source
        } | self._map.lookup_places
        return [
            Problem("unknown-source", f"there is no source `{name}`", suggestion(name, self._catalog.names), place)
            for name, place in places.items()
            if name not in self._catalog.names
        ]

    @contextmanager
    def _working(self) -> Iterator[None]:
        import duckdb

        try:
            yield
        except duckdb.Error as error:
            if is_out_of_room(error):
                raise TemporaryFolderFull from None
            remedy = "Check the free memory."
            raise InputError(
                Problem("map-failed", f"cannot be run: {complaint(error)}", remedy, self._map.place)
            ) from error


def _only_missing_columns(error: EdibatchError) -> bool:
    return all(problem.code == "missing-column" for problem in error.problems)
