"""Turns the schemas and configurations that users already own into the workspace's schemas and maps."""

from __future__ import annotations

from collections.abc import Collection, Mapping, Sequence
from dataclasses import dataclass, replace
from pathlib import Path
from tempfile import TemporaryDirectory

from edibatch.core import xmlfile
from edibatch.core.documents import DocumentType
from edibatch.core.problems import ConfigError, InputError, Problem, UsageError
from edibatch.data.mapping import load_maps
from edibatch.edi.schema import Library
from edibatch.migrating.importers.directory import convert_directory
from edibatch.migrating.importers.edimap import read_edimap
from edibatch.migrating.importers.files import safe_name, write_files
from edibatch.migrating.importers.maps import convert_edimap
from edibatch.migrating.importers.model import Conversion, unusable
from edibatch.migrating.importers.xsd import convert_xsd
from edibatch.migrating.importers.yamltext import yaml_text

__all__ = ["Imported", "import_file"]


@dataclass(frozen=True, slots=True)
class Imported:
    files: tuple[str, ...]
    """Those written, relative to the workspace."""
    unchanged: tuple[str, ...]
    """Those that were there already, just as they would have been written."""
    notes: tuple[str, ...]
    """What could not be converted, and what to look at."""
    sources: str
    """For a new map, the YAML to add to edibatch.yaml. Otherwise empty."""


def import_file(path: Path, root: Path, types: Collection[str] = ()) -> Imported:
    """Imports a BizTalk XSD, a UN directory zip or an edimap. Of a directory, `types` picks some messages."""
    conversion = _giving_way(_convert(path, types), Library(root / "schemas"))
    texts = {
        **{f"maps/{name}.yaml": yaml_text(data, wrap=False) for name, data in conversion.maps.items()},
        **{f"schemas/{name}.yaml": yaml_text(data, wrap=True) for name, data in conversion.schemas.items()},
    }
    _check(texts, path.name)
    written = write_files(root, texts, path.name)
    unchanged = tuple(name for name in texts if name not in written)
    return Imported(tuple(written), unchanged, tuple(conversion.notes), _sources(conversion.sources))


def _convert(path: Path, types: Collection[str]) -> Conversion:
    try:
        with path.open("rb") as file:
            head = file.peek(1024)
            if head.startswith(b"PK"):
                return convert_directory(file, path.name, types)
            root = xmlfile.parse(file, path.name) if xmlfile.is_xml(head) else None
    except OSError as error:
        raise InputError(Problem("unreadable", f"cannot be read: {error.strerror}", place=str(path))) from None
    if root is None or root.name not in ("schema", "edimap"):
        message = "is not a BizTalk EDI XSD, a UN/EDIFACT directory zip or an edimap"
        raise InputError(Problem("unknown-import", message, "To take in documents, use `edibatch submit`.", path.name))
    if types:
        message = "holds one document type, so there are none to choose from"
        raise UsageError(Problem("unknown-message", message, "Name types only for a UN directory.", path.name))
    name = safe_name(path.stem, "imported")
    return (
        convert_xsd(root, path.name, name) if root.name == "schema" else convert_edimap(read_edimap(root, path), name)
    )


def _giving_way(conversion: Conversion, library: Library) -> Conversion:
    """Two schemas for the same documents would stop every run, so the one that was there stays the default."""
    schemas, notes = dict(conversion.schemas), list(conversion.notes)
    for name, data in conversion.schemas.items():
        if "type" in data and (
            rival := _rival(name, DocumentType(data["standard"], data["type"], data["version"]), library)
        ):
            schemas[name] = {"default": False, **data}
            notes.append(f"{rival} is for the same documents, so {name} applies only as a map's or partner's `schema`.")
    return replace(conversion, schemas=schemas, notes=notes)


def _rival(name: str, kind: DocumentType, library: Library) -> str | None:
    try:
        there = library.find(kind)
    except ConfigError:
        return None  # That is for `check` to report. This import may be the very repair.
    if not there or there.built_in or there.name.lower() == name.lower():
        return None
    return there.name if there.version.upper().replace(":", "") == kind.version.replace(":", "") else None


def _check(texts: Mapping[str, str], origin: str) -> None:
    """A file can ask for the impossible, such as a least length above the most, or a letter as a delimiter."""
    with TemporaryDirectory() as folder:
        trial = Path(folder)
        write_files(trial, texts, origin)
        problems = Library(trial / "schemas").check()
        try:
            load_maps(trial)
        except ConfigError as error:
            problems += error.problems
    if problems:
        raise unusable(f"would not give a valid schema or map: {problems[0].message}", origin)


def _sources(sources: Mapping[str, Sequence[str]]) -> str:
    lines = [f"  {name}: data/{name}.csv  # {', '.join(columns)}\n" for name, columns in sources.items()]
    return "sources:\n" + "".join(lines) if lines else ""
