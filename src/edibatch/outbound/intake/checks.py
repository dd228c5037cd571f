"""Holds documents against what their partner, their schema and their batch demand."""

from __future__ import annotations

from collections import defaultdict
from collections.abc import Sequence
from dataclasses import dataclass, field, replace
from itertools import islice

from edibatch.config import Configuration
from edibatch.core.columns import joined, pick, take
from edibatch.core.documents import Chunk, DocumentType
from edibatch.core.problems import Problem, new_faults
from edibatch.edi import ENVELOPE_FAULTS, Prepared, Writer
from edibatch.edi.tolerance import Tolerance
from edibatch.edi.writing.protocol import schema_kind
from edibatch.outbound.release import rules
from edibatch.outbound.routing.properties import source_of


@dataclass
class DocumentCheck:
    """Documents of one kind for one partner."""

    whole: Chunk
    positions: Sequence[int]
    """Which of `whole` they are."""
    writer: Writer
    schemas: Sequence[str] = ()
    room: rules.Room | None = None
    tolerance: Tolerance = field(default_factory=Tolerance)
    problems: defaultdict[int, list[Problem]] = field(default_factory=lambda: defaultdict(list))
    """By index among these documents."""
    notes: defaultdict[int, list[Problem]] = field(default_factory=lambda: defaultdict(list))
    """The faults that the partner tolerates."""
    documents: Chunk = field(init=False)
    kind: DocumentType = field(init=False)
    bare_kind: DocumentType = field(init=False)
    """Without the header, which matters only to the writer."""
    schema_kind: DocumentType = field(init=False)
    """With the guide that the partner's settings add to its version."""
    prepared: Prepared = field(init=False)

    def __post_init__(self) -> None:
        self.documents = take(self.whole, self.positions)
        self.kind = self.documents.kinds[0]
        self.bare_kind = self.kind._replace(header="") if self.kind.header else self.kind
        self.schema_kind = schema_kind(self.writer, self.kind)
        self.prepared = self.writer.prepare(self.kind, self.documents.bodies)


def find_faults(configuration: Configuration, checks: Sequence[DocumentCheck]) -> None:
    """Adds every fault to each one's problems, each with the user's own line where that can be known."""
    alike: defaultdict[tuple[DocumentType, Sequence[str]], list[DocumentCheck]] = defaultdict(list)
    for check in checks:
        for index, found in check.documents.problems.items():
            # A value that a map could not make is never tolerated, though its fault may have a schema's code.
            _add(check, index, [each for each in found if each.code not in ENVELOPE_FAULTS])
            _add_or_note(check, index, [each for each in found if _is_envelope_fault(check, each)])
        for index, found in check.prepared.problems.items():
            _add(check, index, found)
        alike[check.schema_kind, check.schemas].append(check)
        if check.room:
            for index, problem in check.room.misfits(check.kind, check.prepared.characters, check.prepared.bytes):
                check.problems[index].append(problem)
    # Together, since a call for each of a thousand partners would cost more than the checks.
    for (kind, schemas), same in alike.items():
        bodies = same[0].prepared.bodies if len(same) == 1 else joined(check.prepared.bodies for check in same)
        if faults := configuration.schemas.validator(kind, schemas).validate(bodies):
            owners = [(check, index) for check in same for index in range(len(check.positions))]
            for index, found in faults.items():
                _add_or_note(*owners[index], found)
    _locate(checks)


def _is_envelope_fault(check: DocumentCheck, problem: Problem) -> bool:
    """The functional id that a document came with is no matter if the partner's settings give their own."""
    if problem.code == "wrong-functional-id":
        return check.writer.group_key(check.kind) != check.writer.group_key(check.kind._replace(group=""))
    return problem.code in ENVELOPE_FAULTS


def _add_or_note(check: DocumentCheck, index: int, found: Sequence[Problem]) -> None:
    faults, notes = check.tolerance.split(found)
    _add(check, index, faults)
    if notes:
        check.notes[index] += notes


def _add(check: DocumentCheck, index: int, found: Sequence[Problem]) -> None:
    if found:
        check.problems[index] += new_faults(check.problems[index], found)


def _locate(checks: Sequence[DocumentCheck]) -> None:
    by_chunk: defaultdict[int, list[DocumentCheck]] = defaultdict(list)
    for check in checks:
        if check.problems:
            by_chunk[id(check.whole)].append(check)
    for same in by_chunk.values():
        whole = same[0].whole
        lost = {
            check.positions[index]
            for check in same
            for index, found in check.problems.items()
            if any(each.position and each.place is None for each in found)
        }
        wanted = sorted(lost)
        origins = dict(zip(wanted, whole.origins(wanted), strict=True)) if whole.origins and wanted else {}
        for check in same:
            for position, found in zip(
                pick(check.positions, list(check.problems)), check.problems.values(), strict=True
            ):
                for number, problem in enumerate(found):
                    segments = origins.get(position, ())
                    if problem.place is None and 0 <= (at := (problem.position or 0) - 2) < len(segments):
                        found[number] = replace(problem, **segments[at]._asdict())
                    elif problem.source is None:
                        found[number] = replace(problem, source=source_of(whole, position), row=whole.rows[position])
        _advise(whole, [found for check in same for found in check.problems.values()])


def _advise(chunk: Chunk, documents: Sequence[list[Problem]]) -> None:
    """Adds to each document's problems what their rows suggest, in one call for them all."""
    if chunk.advice:
        advised = iter(chunk.advice(joined(documents)))
        for found in documents:
            found[:] = islice(advised, len(found))
