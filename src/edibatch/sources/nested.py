"""JSON, JSON Lines and lists of dicts: records whose fields may be missing, or hold more records."""

from __future__ import annotations

import json
from collections import Counter
from collections.abc import Iterable, Iterator, Mapping, Sequence
from dataclasses import replace
from decimal import Decimal, InvalidOperation
from functools import lru_cache
from itertools import islice
from pathlib import Path
from typing import Any

from edibatch.core import limits
from edibatch.core.problems import suggestion
from edibatch.sources.reading import Request, Rows
from edibatch.sources.spool import Numbered, spool
from edibatch.sources.tables import ID, PARENT, fold
from edibatch.sources.text import BLANK, open_text

Fields = dict[str, Any]
"""A record's values by folded name, with nested objects flattened: `ship_to: {city}` is `ship_to_city`."""

_fold = lru_cache(maxsize=4096)(fold)


def read_json(path: Path, request: Request) -> Rows:
    if path.stat().st_size > limits.JSON_FILE_BYTES:
        message = f"is past the limit of {limits.JSON_FILE_BYTES // limits.MIB} MiB for JSON"
        raise request.error("too-large", message, "Export it as JSON Lines, which may be of any size.")
    with open_text(path, request) as file:
        return read_objects(_decode(file.read(), request), request)


def read_json_lines(path: Path, request: Request) -> Rows:
    def records() -> Iterator[tuple[int, Any]]:
        with open_text(path, request) as file:
            for number, line in islice(enumerate(file, 1), request.file_settings.skip, None):
                for record in _top_level(_decode(line, request, number), request) if line.strip(BLANK) else [None]:
                    yield number, record

    return _Walk(request).rows(records())


def read_objects(data: Any, request: Request) -> Rows:
    return _Walk(request).rows(enumerate(_top_level(data, request), 1))


def _unique(pairs: list[tuple[str, Any]]) -> dict[str, Any]:
    if len(fields := dict(pairs)) < len(pairs):
        [(name, _)] = Counter(name for name, _ in pairs).most_common(1)
        raise ValueError(f'an object has the field "{name}" twice')
    return fields


DECODING: dict[str, Any] = {"parse_float": Decimal, "parse_constant": Decimal, "object_pairs_hook": _unique}
"""For any JSON that holds rows: numbers keep every digit, and a repeated field is refused."""
_DECODER = json.JSONDecoder(**DECODING)


def _decode(text: str, request: Request, line: int | None = None) -> Any:
    try:
        return _DECODER.decode(text)
    except json.JSONDecodeError as error:
        lines = line is None and error.msg == "Extra data"
        remedy = "For one record on each line, set `format: jsonl`." if lines else "Correct the file."
        message = f"not valid JSON at column {error.colno}: {error.msg}"
        raise request.error("bad-json", message, remedy, line or error.lineno) from None
    except ValueError as error:
        raise request.error("bad-json", str(error), "Correct the file.", line) from None
    except (RecursionError, InvalidOperation):
        raise request.error(
            "too-large", "is nested too deeply, or has an endless number", "Correct the file.", line
        ) from None


def _top_level(data: Any, request: Request) -> Sequence[Any]:
    for step in request.file_settings.array.split(".") if request.file_settings.array else ():
        fields = {fold(str(name)): value for name, value in data.items()} if isinstance(data, Mapping) else {}
        if fold(step) not in fields:
            raise request.error("missing-column", f"has no field `{step}`", "Correct the source's `array`.")
        data = fields[fold(step)]
    return _listed(data)


def _listed(value: Any) -> Sequence[Any]:
    """Converters from XML write a list of one as the one itself."""
    return value if isinstance(value, list | tuple) else () if value is None else [value]


class _Walk:
    """Goes down to the request's own records, and learns on the way which fields there are."""

    def __init__(self, request: Request) -> None:
        self._request = request
        self._arrays = [fold(settings.array or "").replace(".", "_") for settings in request.lineage[1:]]
        self._wanted = request.names
        self._spelled: dict[str, str] = {ID: ID, PARENT: PARENT}
        self._seen: list[set[str]] = [set() for _ in request.lineage]
        # A record has its parents' fields too, so that `match` can name one. Which level has a field is known only at
        # the end, so each level's is kept.
        own = len(self._arrays)
        self._slots = [(own, name) for name in self._wanted]
        self._slots += [(level, fold(name)) for level in reversed(range(own)) for name in request.wanted.required]

    def rows(self, records: Iterable[tuple[int, Any]]) -> Rows:
        request = self._request
        # A field may first appear late, so a sample of the records would not do.
        rows = spool(replace(request, sample=False), (), [name for _, name in self._slots], self._values(records))
        self._check_arrays()
        own = self._seen[-1]
        present = own | set(map(fold, request.settings.types)) if own else set(self._wanted)
        columns = {}
        for (level, name), column in zip(self._slots, rows.columns, strict=True):
            if name not in columns and name in (present if level == len(self._arrays) else self._seen[level]):
                columns[name] = replace(column, name=self._spelled.get(name, self._wanted[name]))
        header = [self._spelled.get(name, name) for name in sorted(present | columns.keys())]
        if own:
            advice = "List a field that may be absent under `types`. If the rows are in a field, name it with `array`."
            request.select([name for name in header if name not in (ID, PARENT) or name in self._wanted], advice=advice)
        return replace(rows, header=header, columns=list(columns.values()), sparse=True)

    def _check_arrays(self) -> None:
        """A misspelled `array` must not pass for records that have no children."""
        for array, seen, parent in zip(self._arrays, self._seen, self._request.lineage, strict=False):
            if seen and array not in seen and not parent.declared(array):
                remedy = f"{suggestion(array, seen)} If it may be absent, list it under its parent's `types` as text."
                raise self._request.error("missing-column", f"no record has the field `{array}`", remedy)

    def _values(self, records: Iterable[tuple[int, Any]]) -> Iterator[Numbered]:
        for count, (number, record) in enumerate(records):
            if record is None or record == {}:
                yield None, [None] * len(self._slots)
                continue
            if not isinstance(record, Mapping):
                message = f"row {number} is not an object with named fields"
                raise self._request.error("bad-json", message, 'Write each row as in {"order_id": 1}.')
            for levels in self._descend([], record, f"{self._request.part}.{count}", number):
                yield number, [levels[level].get(name) for level, name in self._slots]

    def _descend(self, parents: list[Fields], record: Any, identity: str, number: int) -> Iterator[list[Fields]]:
        fields: Fields = {}
        self._flatten(record if isinstance(record, Mapping) else {"value": record}, "", fields, number)
        fields |= {ID: identity, PARENT: parents[-1][ID] if parents else None}
        self._seen[len(parents)].update(fields)
        levels = [*parents, fields]
        if len(parents) == len(self._arrays):
            yield levels
            return
        for index, child in enumerate(_listed(fields.get(self._arrays[len(parents)]))):
            if child is not None:
                yield from self._descend(levels, child, f"{identity}.{index}", number)

    def _flatten(self, record: Mapping[Any, Any], prefix: str, fields: Fields, number: int, depth: int = 0) -> None:
        for key, value in record.items():
            name = f"{prefix}{key}"
            if (folded := _fold(name)) in fields and folded in self._wanted:
                message = f"row {number} has two fields that are both the column `{name}`"
                raise self._request.error("repeated-column", message, "Rename one.")
            fields[folded] = value
            self._spelled.setdefault(folded, name)
            if isinstance(value, dict) and depth < limits.MAP_NESTING:
                self._flatten(value, f"{name.strip()}_", fields, number, depth + 1)
