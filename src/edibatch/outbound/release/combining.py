"""Writes the transaction sets of a functional group in which some documents are of a map with `combine`."""

from __future__ import annotations

from collections.abc import Iterator, Sequence
from dataclasses import replace
from datetime import datetime
from typing import TYPE_CHECKING, NamedTuple

from edibatch.config import Configuration
from edibatch.core.columns import group_indexes, pick
from edibatch.core.documents import DocumentType
from edibatch.core.problems import Problem
from edibatch.edi import Writer
from edibatch.edi.combining import CombinedSet, combine
from edibatch.edi.marks import load_combine
from edibatch.edi.schema import Validator
from edibatch.edi.spans import Spans
from edibatch.edi.writing.protocol import schema_kind

if TYPE_CHECKING:
    from edibatch.data.mapping.release_values import SetValues

_VALUES_AT_ONCE = 100


class WrittenSet(NamedTuple):
    members: Sequence[int]
    """The indexes of its documents, in the order written."""
    kind: DocumentType
    body: str
    characters: int
    bytes: int
    spans: Spans | None = None
    problems: Sequence[Problem] = ()
    """If it has any, it has one document, which cannot be sent."""


class Combiner:
    """Combines documents for one partner, or for none. `next_set_id` counts on as sets are written."""

    def __init__(self, configuration: Configuration, partner: str | None, writer: Writer, now: datetime) -> None:
        self._settings = configuration.settings.partners[partner] if partner else None
        self._library, self._writer, self._now = configuration.schemas, writer, now.astimezone(configuration.zone())
        self.next_set_id = 1
        self._values: dict[tuple[str, int], SetValues] = {}

    def write(self, kinds: Sequence[DocumentType], bodies: Sequence[str], outlines: Sequence[str]) -> list[WrittenSet]:
        """The sets, in the order of their first documents. A document that is not to be combined is a set by itself.

        The bodies are as the documents came, before the partner's replacements.
        """
        written: list[WrittenSet] = []
        for kind, indexes in group_indexes(kinds).items():
            if kind.combine:
                written += self._write(kind, indexes, bodies, outlines)
            else:
                alone = self._writer.prepare(kind, pick(bodies, indexes))
                columns = zip(indexes, alone.bodies, alone.characters, alone.bytes, strict=True)
                written += (
                    WrittenSet([index], kind, body, characters, size) for index, body, characters, size in columns
                )
        return sorted(written, key=lambda each: min(each.members))

    def _write(
        self, kind: DocumentType, indexes: Sequence[int], bodies: Sequence[str], outlines: Sequence[str]
    ) -> Iterator[WrittenSet]:
        """A set that is not valid, though each of its documents is alone, is halved until the halves are."""
        validator = self._library.validator(
            schema_kind(self._writer, kind), self._settings.schemas if self._settings else ()
        )
        for combined in combine(kind, validator.schema, indexes, pick(bodies, indexes), pick(outlines, indexes)):
            written = self._check(kind, combined, validator)
            if written.problems and len(members := sorted(combined.members)) > 1:
                for half in (members[: len(members) // 2], members[len(members) // 2 :]):
                    yield from self._write(kind, half, bodies, outlines)
            else:
                self.next_set_id += not written.problems
                yield written

    def _check(self, kind: DocumentType, combined: CombinedSet, validator: Validator) -> WrittenSet:
        values = self._next_values(kind)
        prepared = self._writer.prepare(kind, [combined.body(values.texts)])
        problems = values.problems or [*prepared.problems.get(0, ()), *validator.validate(prepared.bodies).get(0, ())]
        if self._settings:
            problems, _ = self._settings.tolerance.split(problems)
        problems = [
            replace(each, message=f"with the `now` and `set_id` of its release, {each.message}") for each in problems
        ]
        return WrittenSet(
            combined.members,
            kind,
            prepared.bodies[0],
            prepared.characters[0],
            prepared.bytes[0],
            combined.spans,
            problems,
        )

    def _next_values(self, kind: DocumentType) -> SetValues:
        from edibatch.data.mapping.release_values import evaluate  # Few releases need the compiler.

        if (kind.combine, self.next_set_id) not in self._values:
            set_ids = range(self.next_set_id, self.next_set_id + _VALUES_AT_ONCE)
            found = evaluate(load_combine(kind.combine).marks.by_name, self._now, set_ids)
            self._values |= {(kind.combine, set_id): each for set_id, each in zip(set_ids, found, strict=True)}
        return self._values[kind.combine, self.next_set_id]
