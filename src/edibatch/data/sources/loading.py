"""Runs the right reader for each source, and stores what it gives."""

from __future__ import annotations

from collections.abc import Collection, Iterable, Iterator, Mapping, Sequence
from contextlib import contextmanager
from dataclasses import replace
from pathlib import Path
from typing import Any

import duckdb

from edibatch.core import limits
from edibatch.core.scratch import TemporaryFolderFull
from edibatch.data.expression.connection import is_out_of_room
from edibatch.data.sources import files
from edibatch.data.sources.columnar import read_frame, read_parquet
from edibatch.data.sources.delimited import load_delimited, load_together
from edibatch.data.sources.flat_files import load_records
from edibatch.data.sources.json_records import read_json, read_json_lines, read_objects
from edibatch.data.sources.protocol import RawColumn, Request, Rows
from edibatch.data.sources.received import FIRST_NAME, SENDER, ReceivedRows, ReceivedTable
from edibatch.data.sources.settings import Format
from edibatch.data.sources.staging import StagingTable, drop
from edibatch.data.sources.tables import ID, PARENT, Table, fold
from edibatch.data.sources.temp_csv import Batch, to_temp_csv


@contextmanager
def _staging(request: Request, *, many_files: bool = False) -> Iterator[StagingTable]:
    staging = StagingTable(request, many_files=many_files)
    try:
        with _explained(request):
            yield staging
    except BaseException:
        drop(request.connection, staging.view)
        raise


@contextmanager
def _explained(request: Request) -> Iterator[None]:
    try:
        yield
    except OSError as error:
        if is_out_of_room(error):
            raise TemporaryFolderFull from None
        remedy = "Check the file's permissions, and that no other program holds it."
        raise request.error("unreadable", f"cannot be read: {error.strerror or error}", remedy) from None
    except duckdb.Error as error:
        if is_out_of_room(error):
            raise TemporaryFolderFull from None
        if "Maximum line size" in str(error):
            message = f"a row is past the limit of {limits.SOURCE_ROW_BYTES // limits.MIB} MiB"
            raise request.error("too-large", message, "Leave the large column out of the map.") from None
        reason = str(error).partition("\n")[0]
        raise request.error("unreadable", f"cannot be read: {reason}", "Export it again.") from None


def load_files(request: Request, paths: Mapping[str, Path], *, pattern: bool) -> Table:
    """`paths` are by label."""
    if not paths:
        remedy = "Correct the pattern. For files that come and go, use an inbox."
        raise request.error("missing-file", "no file matches", remedy)
    with _staging(request, many_files=pattern) as staging:
        if len(paths) > 1 and _are_delimited(paths.values(), request) and load_together(paths, request, staging):
            return staging.finish()
        for part, (label, path) in enumerate(paths.items()):
            one = replace(request, label=label, part=part)
            with _explained(one):
                _load_file(path, one, staging)
        return staging.finish()


def _kind(path: Path, request: Request) -> Format:
    settings = request.file_settings
    return "xml" if settings.flat_file else settings.format or files.format_of(path)


def _are_delimited(paths: Iterable[Path], request: Request) -> bool:
    """With a header, and no key that would be refused."""
    settings, kinds = request.settings, {_kind(path, request) for path in paths}
    return kinds == {"csv"} and not (settings.columns or settings.array or settings.sheet)


def _load_file(path: Path, request: Request, staging: StagingTable) -> None:
    if not path.is_file():
        raise request.error("missing-file", "there is no such file", "Correct the path, which starts at the workspace.")
    kind = _kind(path, request)
    _check_keys(request, kind)
    if kind != "csv":
        staging.append(_READERS[kind](path, request), request.label)
    elif request.settings.columns:
        load_records(path, request, staging)
    else:
        load_delimited(path, request, staging)


def _check_keys(request: Request, kind: str) -> None:
    """Only now is it known what kind of file an inbox was given."""
    fitting = {
        "array": ("json", "jsonl", "xml", "list"),
        "columns": ("csv",),
        "footer": ("csv", "xlsx"),
        "sheet": ("xlsx",),
    }
    for key, kinds in fitting.items():
        if getattr(request.settings, key) and kind not in kinds:
            raise request.error("bad-source", f"`{key}` has no meaning for {kind}", "Remove it, or set `format:`.")


def _read_excel(path: Path, request: Request) -> Rows:
    from edibatch.data.sources.excel import read_excel

    return read_excel(path, request)


def _read_xml(path: Path, request: Request) -> Rows:
    from edibatch.data.sources.xml_records import read_xml

    return read_xml(path, request)


_READERS = {"xlsx": _read_excel, "xml": _read_xml, "parquet": read_parquet, "json": read_json, "jsonl": read_json_lines}


def load_table(request: Request, table: Any) -> Table:
    with _staging(request) as staging:
        if isinstance(table, list | tuple):
            if request.settings.record:
                _check_keys(request, "list")
            # The list is the rows themselves, wherever a file would have had them.
            lineage = [request.file_settings.model_copy(update={"array": None}), *request.lineage[1:]]
            staging.append(read_objects(table, replace(request, lineage=lineage)), request.label)
        else:
            if request.settings.within:
                _check_keys(request, "a frame")
            with read_frame(table, request) as rows:
                staging.append(rows, request.label)
        return staging.finish()


def load_received(request: Request, table: ReceivedTable, received: ReceivedRows | None) -> Table:
    """A sample has the columns and no rows, so that checking a map needs no ledger."""
    requested = replace(request.requested, optional=[*request.requested.optional, SENDER, FIRST_NAME])
    request, header = replace(request, requested=requested), [*table.columns, SENDER, FIRST_NAME]
    names = [header[index] for index in request.select(header)]

    def batches() -> Iterator[Batch]:
        first = 1
        for columns in table.batches(received, names) if received else ():
            yield range(first, first := first + len(columns[0])), columns

    with _staging(request) as staging:
        rows = to_temp_csv(request, header, names, batches(), as_text=True)
        staging.append(replace(rows, is_sheet=False), request.label)
        return staging.finish()


def load_nothing(request: Request) -> Table:
    """For checking a map whose source has not arrived: it may have any column, unless they are declared."""
    header: Sequence[str] = list(request.names.values())
    if request.settings.columns:
        inherited = [name for settings in request.lineage for name in settings.columns or ()]
        header = list({fold(name): name for name in (*inherited, ID, PARENT)}.values())
        request.select(header)
    columns = [RawColumn(name, "NULL::VARCHAR", "unknown") for name in header if fold(name) in request.names]
    with _staging(request) as staging:
        staging.append(Rows("range(0)", header, columns), request.label)
        return staging.finish()


def load_queries(
    root: Path,
    requests: Mapping[str, Request],
    since: Mapping[str, str],
    also_keys: Collection[str],
    tables: dict[str, Table],
) -> dict[str, str]:
    """Adds to `tables` the results of queries on one database, and returns the new watermarks."""
    from edibatch.data.sources.database import snapshot
    from edibatch.data.sources.incremental import Window

    locking = any(request.settings.isolation == "serializable" for request in requests.values())
    timeout = max(request.settings.timeout for request in requests.values())
    with snapshot(root, next(iter(requests.values())), "serializable" if locking else "snapshot", timeout) as database:
        window = Window(database, requests, since, also_keys)
        fetched = {}
        for name, request in requests.items():
            with _explained(request):
                fetched[name] = database.read(window.queries[name], request)
    # The snapshot is given up first, since it may be holding writers back.
    for name, request in requests.items():
        with _staging(request) as staging:
            staging.append(fetched[name], request.label)
            tables[name] = staging.finish(ordered=False)
    return window.watermarks
