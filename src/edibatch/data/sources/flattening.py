"""Makes rows of records whose fields may be missing, or hold objects and more records.

The work is done a column at a time, on some hundreds of records, so that it takes few calls for each value.
"""

from __future__ import annotations

from collections import defaultdict
from collections.abc import Collection, Iterable, Iterator, Mapping, Sequence
from dataclasses import dataclass, replace
from itertools import chain, islice, repeat
from typing import Any

from edibatch.core import limits
from edibatch.core.problems import suggestion
from edibatch.data.sources.protocol import Request, Rows
from edibatch.data.sources.tables import ID, PARENT, fold
from edibatch.data.sources.temp_csv import BATCH_ROWS, Batch, to_temp_csv

Record = Mapping[Any, Any]
Columns = Mapping[str, Sequence[Any]]
"""By folded name. A nested object's fields are among them: `ship_to: {city}` is `ship_to_city`."""
_Field = tuple[Sequence[Record], Any]
"""Where a column's values are: one object for each record, and the key to look up in it."""
_Fields = dict[str, list[_Field]]
_RECORD = (dict, Mapping)
"""`dict` is a Mapping too, but is quicker to test for."""
_LIST = (list, tuple)


@dataclass(frozen=True, slots=True)
class _Records:
    """Some records of one source, as parallel lists."""

    records: Sequence[Record]
    numbers: Sequence[int | None]
    """Of the outermost record. None if that is blank."""
    identities: Sequence[str]
    """Each one's ID. Empty unless ID or PARENT is requested."""
    ancestors: Sequence[Columns] = ()
    """For each enclosing level, the columns of the record that each of these lies in."""


def flatten(records: Iterable[tuple[int, Any]], request: Request) -> Rows:
    """The rows of the requested source. `records` are the file's outermost ones, each with its number."""
    return _Walk(request).rows(records)


def listed(value: Any) -> Sequence[Any]:
    """The value as a list. Converters from XML to JSON write a list of one item as the bare item."""
    return value if isinstance(value, _LIST) else () if value is None else [value]


class _Walk:
    """Goes down to the request's own records, and learns on the way which fields there are."""

    def __init__(self, request: Request) -> None:
        self._request = request
        self._arrays = [fold(settings.array or "").replace(".", "_") for settings in request.lineage[1:]]
        self._requested = request.names
        self._needs_identities = ID in self._requested or PARENT in self._requested
        self._inherited = set(map(fold, request.requested.required))
        self._spelled: dict[str, str] = {ID: ID, PARENT: PARENT}
        self._seen: list[set[str]] = [set() for _ in request.lineage]
        # A record has its parents' fields too, so that `match` can name one. Which level has a field is known only at
        # the end, so the scratch file has a column, a slot, for each level and name.
        own = len(self._arrays)
        self._slots = [(own, name) for name in self._requested]
        self._slots += [(depth, name) for depth in reversed(range(own)) for name in sorted(self._inherited)]

    def rows(self, records: Iterable[tuple[int, Any]]) -> Rows:
        request = self._request
        # A field may first appear late, so a sample of the records would not do.
        names = [name for _, name in self._slots]
        rows = to_temp_csv(replace(request, sample=False), (), names, self._batches(iter(records)))
        self._check_arrays()
        own = self._seen[-1]
        present = own | set(map(fold, request.settings.types)) if own else set(self._requested)
        columns = {}
        for (depth, name), column in zip(self._slots, rows.columns, strict=True):
            if name not in columns and name in (present if depth == len(self._arrays) else self._seen[depth]):
                columns[name] = replace(column, name=self._spelled.get(name, self._requested[name]))
        header = [self._spelled.get(name, name) for name in sorted(present | columns.keys())]
        if own:
            advice = "List a field that may be absent under `types`. If the rows are in a field, name it with `array`."
            request.select(
                [name for name in header if name not in (ID, PARENT) or name in self._requested], advice=advice
            )
        return replace(rows, header=header, columns=list(columns.values()), sparse=True)

    def _check_arrays(self) -> None:
        """A misspelled `array` must not pass for records that have no children."""
        for array, seen, parent in zip(self._arrays, self._seen, self._request.lineage, strict=False):
            if seen and array not in seen and not parent.declared(array):
                remedy = f"{suggestion(array, seen)} If it may be absent, list it under its parent's `types` as text."
                raise self._request.error("missing-column", f"no record has the field `{array}`", remedy)

    def _batches(self, records: Iterator[tuple[int, Any]]) -> Iterator[Batch]:
        start = 0
        while batch := list(islice(records, BATCH_ROWS)):
            part = self._outermost(batch, start)
            start += len(batch)
            for array in self._arrays:
                part = self._within(part, array)
            if part.records:
                columns, nulls = [*part.ancestors, self._columns(part, self._requested)], [None] * len(part.records)
                yield part.numbers, [columns[depth].get(name, nulls) for depth, name in self._slots]

    def _outermost(self, batch: Sequence[tuple[int, Any]], start: int) -> _Records:
        """Checks that the records are objects. Empty ones are blank rows, kept only if blocks are requested."""
        records, identities = [], []
        numbers: list[int | None] = []
        keeps_blanks = self._request.requested.blocks
        for position, (number, record) in enumerate(batch, start):
            if record is not None and not isinstance(record, _RECORD):
                message = f"row {number} is not an object with named fields"
                raise self._request.error("bad-json", message, 'Write each row as in {"order_id": 1}.')
            if record or keeps_blanks:
                records.append(record or {})
                numbers.append(number if record else None)
                if self._needs_identities:
                    identities.append(f"{self._request.part}.{position}")
        return _Records(records, numbers, identities)

    def _within(self, part: _Records, array: str) -> _Records:
        """The records in the field `array` of these records."""
        columns = self._columns(part, self._inherited | {array})
        records, parents, identities = [], [], []
        for parent, children in enumerate(columns.get(array, repeat(None, len(part.records)))):
            # A blank row ends a block at every level.
            for index, child in enumerate(listed(children) if part.numbers[parent] else [{}]):
                if child is not None:
                    records.append(child if isinstance(child, _RECORD) else {"value": child})
                    parents.append(parent)
                    if self._needs_identities:
                        identities.append(f"{part.identities[parent]}.{index}")
        ancestors = [
            {name: _picked(values, parents) for name, values in each.items() if name in self._inherited or name == ID}
            for each in (*part.ancestors, columns)
        ]
        return _Records(records, _picked(part.numbers, parents), identities, ancestors)

    def _columns(self, part: _Records, names: Collection[str]) -> Columns:
        """Those of `names` that any of the records has, and ID and PARENT if they are needed."""
        fields: _Fields = defaultdict(list)
        self._find_fields(part.records, "", names, fields, 0)
        if any(part.numbers):
            self._seen[len(part.ancestors)].update(fields, (ID, PARENT))
        columns = {name: self._values(name, fields[name], part) for name in names if name in fields}
        if not self._needs_identities:
            return columns
        parents = part.ancestors[-1][ID] if part.ancestors else [None] * len(part.records)
        return columns | {ID: part.identities, PARENT: parents}

    def _find_fields(
        self,
        objects: Sequence[Record],
        prefix: str,
        names: Collection[str],
        fields: _Fields,
        depth: int,
    ) -> None:
        """Adds to `fields` the keys of the objects, and those of any nested object that may hold one of `names`."""
        for key in dict.fromkeys(chain.from_iterable(objects)):
            name = f"{prefix}{key}"
            fields[folded := fold(name)].append((objects, key))
            self._spelled.setdefault(folded, name)
            # The first record's objects are looked into even when they hold nothing requested, for suggestions.
            leads_on = isinstance(objects[0].get(key), dict) or any(each.startswith(f"{folded}_") for each in names)
            if leads_on and depth < limits.MAP_NESTING:
                inner = [value if isinstance(value := each.get(key), dict) else {} for each in objects]
                self._find_fields(inner, f"{name.strip()}_", names, fields, depth + 1)

    def _values(self, name: str, fields: Sequence[_Field], part: _Records) -> list[Any]:
        """One column's values. Records may spell its name differently, but none may have it twice."""
        if len(fields) == 1:
            [(objects, key)] = fields
            return [each.get(key) for each in objects]
        values = []
        for index, number in enumerate(part.numbers):
            found = [objects[index][key] for objects, key in fields if key in objects[index]]
            if len(found) > 1:
                message = f"row {number} has two fields that are both the column `{self._spelled[name]}`"
                raise self._request.error("repeated-column", message, "Rename one.")
            values.append(found[0] if found else None)
        return values


def _picked(values: Sequence[Any], indexes: Iterable[int]) -> list[Any]:
    return [values[index] for index in indexes]
