"""`validate`: checks any EDI file. It needs no workspace, ledger or partner."""

from __future__ import annotations

from collections.abc import Iterator, Sequence
from dataclasses import dataclass, field
from pathlib import Path
from typing import Annotated

from edibatch.commands.base import Argument, Command, Option
from edibatch.commands.context import Context
from edibatch.core.columns import group_indexes, pick
from edibatch.core.documents import Chunk
from edibatch.core.json_output import counted
from edibatch.core.problems import InputError, Problem, new_faults
from edibatch.core.progress import Progress
from edibatch.edi.schema import Library
from edibatch.outbound.intake.reading import opened, read_file


@dataclass(frozen=True, slots=True)
class Invalid:
    number: int
    """Its place among the file's documents, from 1."""
    key: str
    type: str
    problems: tuple[Problem, ...]


@dataclass
class FileReport:
    file: str
    documents: int = 0
    invalid: list[Invalid] = field(default_factory=list)
    schemas: dict[str, str | None] = field(default_factory=dict)
    """By type and version, what they were checked against. None means only the checks that need no schema."""
    refusal: tuple[Problem, ...] = ()
    """Why the file could not be read."""


@dataclass(frozen=True, slots=True)
class Validation:
    files: tuple[FileReport, ...]

    @property
    def exit_status(self) -> int:
        return max((2 if each.refusal else 1 if each.invalid else 0 for each in self.files), default=0)


@dataclass(frozen=True)
class Validate(Command[Validation]):
    example = "validate orders.edi --schema acme-850"

    files: Annotated[Sequence[Path | tuple[str, bytes]], Argument(metavar="FILE...", type=Sequence[Path])]
    """Paths, or the names and contents of files that came in a request."""
    schema: Annotated[str | None, Option("A schema's name in schemas/, or its file.", "NAME")] = None

    def run(self, context: Context) -> Validation:
        library, schema = Library(context.root / "schemas"), self.schema
        if schema and (path := Path(schema).resolve()).is_file():
            folder = next((parent for parent in path.parents if parent.name == "schemas"), path.parent)
            library, schema = Library(folder, folder.name), path.relative_to(folder).as_posix()
        if schema:
            library.get(schema)
        reports = []
        for file in self.files:
            name, content = file if isinstance(file, tuple) else (str(file), file)
            reports.append(_validate_file(name, content, library, [schema] if schema else [], context.progress))
        return Validation(tuple(reports))

    def describe(self, result: Validation) -> Iterator[str]:
        for file in result.files:
            for each in file.invalid:
                subject = f"{file.file}: {each.type or 'text'} at document {each.number}"
                for problem in each.problems:
                    at = f"{subject}, segment {problem.position}" if problem.position else subject
                    yield Problem(problem.code, problem.message, problem.remedy).describe(at)
            yield from (problem.describe() for problem in file.refusal)
            if file.documents:
                unchecked = [kind for kind, schema in file.schemas.items() if schema is None]
                note = f" There is no schema for {', '.join(unchecked)}." if unchecked else ""
                verdict = f"{len(file.invalid):,} with faults" if file.invalid else "no faults"
                yield f"{file.file}: {counted(file.documents, 'document')}, {verdict}.{note}"
            elif not file.refusal:
                yield f"{file.file}: no documents."


def _validate_file(
    name: str, content: Path | bytes, library: Library, preferred: list[str], progress: Progress
) -> FileReport:
    report = FileReport(name)
    try:
        with opened(content) as file:
            for chunk in read_file(file, report.file, library, strict=True):
                if isinstance(chunk, Chunk):
                    _validate_chunk(chunk, library, preferred, report)
                    progress(report.file, len(chunk))
    except InputError as error:
        report.refusal = error.problems
    if preferred and report.schemas and library.get(preferred[0]).name not in report.schemas.values():
        message = f"the schema {preferred[0]} is for none of its documents ({', '.join(report.schemas)})"
        report.refusal += (Problem("wrong-schema", message, "Name another, or none.", report.file),)
    return report


def _validate_chunk(chunk: Chunk, library: Library, preferred: list[str], report: FileReport) -> None:
    faults = {index: list(found) for index, found in chunk.problems.items()}
    for kind, indexes in group_indexes(chunk.kinds).items():
        if not kind.type:
            continue
        schema = library.find(kind, preferred)
        report.schemas[f"{kind.type} {kind.version}".strip()] = schema.name if schema else None
        for at, found in library.validator(kind, preferred).validate(pick(chunk.bodies, indexes)).items():
            known = faults.setdefault(indexes[at], [])
            known += new_faults(known, found)
    report.documents += len(chunk)
    report.invalid += (
        Invalid(chunk.rows[index], chunk.keys[index], chunk.kinds[index].type, tuple(faults[index]))
        for index in sorted(faults)
    )
