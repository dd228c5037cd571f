"""`validate`: checks any EDI file. It needs no workspace, ledger or partner."""

from __future__ import annotations

from collections.abc import Iterable
from dataclasses import dataclass, field
from pathlib import Path

from edibatch.core.columns import group_indexes, pick
from edibatch.core.documents import Chunk
from edibatch.core.problems import InputError, Problem
from edibatch.core.progress import Progress, silent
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


def validate(paths: Iterable[Path], root: Path, schema: str | None, progress: Progress) -> Validation:
    """`schema` is the name of one in the workspace's schemas/, or the path of a schema file."""
    library = Library(root / "schemas")
    if schema and (path := Path(schema).resolve()).is_file():
        folder = next((parent for parent in path.parents if parent.name == "schemas"), path.parent)
        library, schema = Library(folder, folder.name), path.relative_to(folder).as_posix()
    if schema:
        library.get(schema)
    return Validation(tuple(_validate_file(path, library, [schema] if schema else [], progress) for path in paths))


def validate_bytes(files: Iterable[tuple[str, bytes]], library: Library) -> Validation:
    """For files that came in a request, each with its name."""
    return Validation(tuple(_validate_file(content, library, [], silent, name) for name, content in files))


def _validate_file(
    content: Path | bytes, library: Library, preferred: list[str], progress: Progress, name: str = ""
) -> FileReport:
    report = FileReport(name or str(content))
    try:
        with opened(content) as file:
            for chunk in read_file(file, report.file, library):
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
            faults.setdefault(indexes[at], []).extend(found)
    report.documents += len(chunk)
    report.invalid += (
        Invalid(chunk.rows[index], chunk.keys[index], chunk.kinds[index].type, tuple(faults[index]))
        for index in sorted(faults)
    )
