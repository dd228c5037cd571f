"""Turns the schemas, configurations and samples that users already own into the workspace's files."""

from __future__ import annotations

from collections.abc import Collection, Mapping, Sequence
from dataclasses import dataclass, replace
from io import BufferedReader
from pathlib import Path
from tempfile import TemporaryDirectory

from edibatch.core import xmlfile
from edibatch.core.documents import DocumentType
from edibatch.core.problems import ConfigError, InputError, Problem, UsageError
from edibatch.data.flat_file.xsd import is_flat_file_schema
from edibatch.data.mapping import load_maps
from edibatch.edi.schema import Library
from edibatch.migrating.importers.agreements import convert_application, read_agreements, read_bindings
from edibatch.migrating.importers.directory import convert_directory
from edibatch.migrating.importers.edimap import read_edimap
from edibatch.migrating.importers.files import write_files
from edibatch.migrating.importers.including import FILE, included_in
from edibatch.migrating.importers.maps import convert_edimap
from edibatch.migrating.importers.model import Conversion, unusable
from edibatch.migrating.importers.naming import safe_name
from edibatch.migrating.importers.samples import convert_sample
from edibatch.migrating.importers.xsd import convert_xsd
from edibatch.migrating.importers.yamltext import comment_text, yaml_text

__all__ = ["Imported", "PlannedImport", "plan_import"]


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


@dataclass(frozen=True, slots=True)
class PlannedImport:
    """What an import would write."""

    origin: str
    texts: Mapping[str, str]
    """By path within the workspace."""
    edits: Mapping[str, bytes]
    """edibatch.yaml, if it has more to include."""
    conversion: Conversion

    def write(self, root: Path) -> Imported:
        written = write_files(root, self.texts, self.origin, self.edits)
        unchanged = tuple(name for name in self.texts if name not in written)
        return Imported(tuple(written), unchanged, tuple(self.conversion.notes), _sources(self.conversion.sources))


def plan_import(path: Path, root: Path, types: Collection[str] = (), *, inbound: bool = False) -> PlannedImport:
    """Converts a file, and writes nothing. Of a UN directory, `types` picks some messages."""
    library = Library(root / "schemas")
    try:
        with path.open("rb") as file:
            conversion = _keeping_defaults(_convert(file, path, library, types, inbound=inbound), library)
    except OSError as error:
        raise InputError(Problem("unreadable", f"cannot be read: {error.strerror}", place=str(path))) from None
    texts = {
        **{f"maps/{name}.yaml": yaml_text(data, wrap=False) for name, data in conversion.maps.items()},
        **{f"schemas/{name}.yaml": yaml_text(data, wrap=True) for name, data in conversion.schemas.items()},
    }
    _check(texts, path.name)
    for name, data in conversion.included.items():
        texts[f"{name}.yaml"] = comment_text(conversion.comments.get(name, ())) + yaml_text(data, wrap=False)
    folders = dict.fromkeys(name.partition("/")[0] for name in conversion.included)
    edits = included_in(root, folders)
    if inbound and not (edits or (root / FILE).exists()):
        edits = {FILE: b"{}\n"}
    return PlannedImport(path.name, {**conversion.tables, **texts}, edits, conversion)


def _convert(
    file: BufferedReader, path: Path, library: Library, types: Collection[str], *, inbound: bool
) -> Conversion:
    head, name = file.peek(1024), safe_name(path.stem, "imported")
    is_zip, is_json = head.startswith(b"PK"), head.lstrip(xmlfile.BEFORE_TEXT)[:1] in (b"{", b"[")
    if types and not is_zip:
        message = "is no UN directory, so there are no messages to choose from"
        raise UsageError(Problem("unknown-message", message, "Name types only for a UN directory.", path.name))
    if not (is_zip or is_json or xmlfile.is_xml(head)):
        return _convert_sample(file, path, name, library, inbound=inbound)
    if inbound:
        raise UsageError(Problem("unknown-import", "is no EDI file", "--inbound is only for a sample.", path.name))
    if is_zip:
        return convert_directory(file, path.name, types)
    if is_json:
        return convert_application(read_agreements(file, path.name, name), name)
    return _convert_xml(xmlfile.parse(file, path.name), path, name)


def _convert_sample(file: BufferedReader, path: Path, name: str, library: Library, *, inbound: bool) -> Conversion:
    try:
        return convert_sample(file, path, name, library, inbound=inbound)
    except InputError as error:
        if error.problems[0].code != "not-edi":
            raise
    message = "is not an EDI file, bindings, an agreement, a BizTalk EDI XSD, a UN directory zip or an edimap"
    raise InputError(Problem("unknown-import", message, "Check that this is the right file.", path.name))


def _convert_xml(root: xmlfile.Node, path: Path, name: str) -> Conversion:
    if root.name == "BindingInfo":
        return convert_application(read_bindings(root, path.name), name)
    if root.name == "edimap":
        return convert_edimap(read_edimap(root, path), name)
    if root.name == "schema" and not is_flat_file_schema(root):
        return convert_xsd(root, path.name, name)
    remedies = {
        "schema": "A flat-file schema is used as it is: name it as `flat_file:` of a source or an inbox.",
        "stylesheet": "A map's XSLT is used as it is: name it as an inbox's `transform:`.",
        "mapsource": "Name the .btm.cs that a build leaves beside it as an inbox's `transform:`.",
    }
    remedy = remedies.get(root.name, "To take in documents, use `edibatch submit`.")
    raise InputError(Problem("unknown-import", "is not a BizTalk EDI XSD, bindings or an edimap", remedy, path.name))


def _keeping_defaults(conversion: Conversion, library: Library) -> Conversion:
    """Gives `default: false` to each schema whose documents already have one. Two defaults would stop every run."""
    schemas, notes = dict(conversion.schemas), list(conversion.notes)
    for name, data in conversion.schemas.items():
        if "type" in data and (
            existing := _existing_default(name, DocumentType(data["standard"], data["type"], data["version"]), library)
        ):
            schemas[name] = {"default": False, **data}
            notes.append(
                f"{existing} is for the same documents, so {name} applies only as a map's or partner's `schema`."
            )
    return replace(conversion, schemas=schemas, notes=notes)


def _existing_default(name: str, kind: DocumentType, library: Library) -> str | None:
    try:
        there = library.find(kind)
    except ConfigError:
        return None  # That is for `check` to report. This import may be the very repair.
    if not there or there.built_in or there.name.lower() == name.lower():
        return None
    return there.name if there.version.upper().replace(":", "") == kind.version.replace(":", "") else None


def _check(texts: Mapping[str, str], origin: str) -> None:
    """Loads the schemas and maps in a temporary folder, and refuses the import if they are not valid."""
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
