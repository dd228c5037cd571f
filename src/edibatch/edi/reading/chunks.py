"""Gathers a file's documents into chunks, with their envelopes' fields as properties."""

from __future__ import annotations

from collections.abc import Mapping, Sequence
from dataclasses import replace

from edibatch.core.documents import Chunk, DocumentType, Property
from edibatch.core.problems import Problem

_CHUNK_DOCUMENTS = 5000
_CHUNK_CHARACTERS = 8 << 20


class Gatherer:
    def __init__(self, name: str) -> None:
        self._name = name
        self._handed_on = 0
        self._begin()

    def _begin(self) -> None:
        self._keys: list[str] = []
        self._kinds: list[DocumentType] = []
        self._bodies: list[str] = []
        self._columns: dict[str, list[str | None]] = {}
        self._problems: dict[int, list[Problem]] = {}
        self._characters = 0

    @property
    def is_full(self) -> bool:
        return len(self._keys) >= _CHUNK_DOCUMENTS or self._characters >= _CHUNK_CHARACTERS

    def __len__(self) -> int:
        return len(self._keys)

    def add(
        self,
        kind: DocumentType,
        keys: Sequence[str],
        bodies: Sequence[str],
        shared: Mapping[str, str],
        own: Mapping[str, Sequence[str]],
        problems: Mapping[int, Sequence[Problem]],
    ) -> None:
        """Documents of one kind. They have the `shared` properties in common, and each its value of the `own`."""
        start, count = len(self._keys), len(keys)
        self._keys += keys
        self._kinds += [kind] * count
        self._bodies += bodies
        self._characters += sum(map(len, bodies))
        if start:
            for name, value in shared.items():
                self._column(name, start).extend([value] * count)
        else:
            self._columns = {name: [value] * count for name, value in shared.items()}
        for name, values in own.items():
            self._column(name, start).extend(values)
        for index, found in problems.items():
            row = self._handed_on + start + index + 1
            self._problems[start + index] = [replace(problem, source=self._name, row=row) for problem in found]

    def take(self) -> Chunk:
        count = len(self._keys)
        rows = range(self._handed_on + 1, self._handed_on + count + 1)
        properties = {
            name: Property(column if len(column) == count else self._column(name, count))
            for name, column in self._columns.items()
        }
        chunk = Chunk(self._keys, self._kinds, self._bodies, self._name, rows, properties, self._problems)
        self._handed_on += count
        self._begin()
        return chunk

    def _column(self, name: str, length: int) -> list[str | None]:
        """Made up to a length with nulls, for the documents that lacked the property."""
        column = self._columns.setdefault(name, [])
        if len(column) < length:
            column += [None] * (length - len(column))
        return column
