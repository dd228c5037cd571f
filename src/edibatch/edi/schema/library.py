"""The user's schemas and the built-in profiles: finds the one for a document, and reads no more than it needs."""

from __future__ import annotations

import hashlib
import re
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from functools import cache, cached_property
from itertools import combinations
from pathlib import Path
from typing import NamedTuple

from edibatch.core import limits
from edibatch.core.documents import DocumentType
from edibatch.core.problems import ConfigError, Problem, suggestion
from edibatch.core.yamlfile import YamlFile, is_yaml, read_text
from edibatch.edi.schema.build import Layer, build
from edibatch.edi.schema.model import Schema
from edibatch.edi.schema.settings import HeadingSettings, SchemaSettings
from edibatch.edi.schema.validator import Validator
from edibatch.edi.schema.versions import across_versions
from edibatch.edi.standards import STANDARDS

_PROFILES = Path(__file__).with_name("profiles")
_TOP_LEVEL_LINE = re.compile(r"^([\w\"'{?][^:\n]*)(:.*|$)", re.MULTILINE)


@dataclass(frozen=True, eq=False)
class _File:
    path: Path
    label: str
    default_name: str
    built_in: bool

    @cached_property
    def text(self) -> str:
        """Read once, so that a library that is in use never sees a file that has been edited since."""
        return read_text(self.path, self.label)

    @cached_property
    def layer(self) -> Layer:
        file = YamlFile(self.text, self.label)
        return Layer(file, file.validate(SchemaSettings))

    @cached_property
    def heading(self) -> HeadingSettings:
        """What the file is for. Where its top-level lines say so plainly, the rest is not parsed."""
        try:
            lines = _TOP_LEVEL_LINE.findall(self.text)
            own = {key: rest for key, rest in lines if key in HeadingSettings.model_fields}
            plain = all(key in SchemaSettings.model_fields for key, _ in lines)
            if lines and plain and all(re.match(r": +[\w\"']", rest) for rest in own.values()):
                return YamlFile("\n".join(map("".join, own.items())), self.label).validate(HeadingSettings)
        except ConfigError:
            pass  # Reading the whole file says what is wrong, and on which line.
        return self.layer.settings

    @property
    def name(self) -> str:
        return self.default_name if self.built_in else self.heading.name or self.default_name

    def may_be_for(self, type_: str) -> bool:
        """A profile's name ends with its type, so the others need not be opened."""
        return not self.built_in or self.name.upper().endswith(f"-{type_}")


_shared_across_versions = cache(across_versions)
_BUILT_PROFILES: dict[_File, Schema] = {}
"""They never change, so they outlive a library, which an edit to the configuration replaces."""


class _Scope(NamedTuple):
    """The documents that a schema is for. The version has no colons, so that D96A and D:96A are one."""

    standard: str
    type: str
    version: str

    @classmethod
    def of(cls, standard: str, type_: str, version: str) -> _Scope:
        return cls(standard, type_.upper(), version.upper().replace(":", ""))

    def fits_type(self, document: _Scope) -> bool:
        return self.standard == document.standard and (not self.type or self.type == document.type)

    def closeness(self, document: _Scope) -> int:
        """How much of the document's version it spells out, or -1 if it is for another."""
        return len(self.version) if document.version.startswith(self.version) else -1


class Library:
    """`label` is how messages call the folder. A mistake in a schema that is needed raises ConfigError."""

    def __init__(self, folder: Path | None, label: str = "schemas") -> None:
        self._folder, self._label = folder, label
        self._schemas: dict[_File, Schema] = {}
        self._found: dict[tuple[DocumentType, tuple[str, ...]], Schema | None] = {}
        self._validators: dict[tuple[str, str, Schema | None], Validator] = {}

    @cached_property
    def _files(self) -> list[_File]:
        return [*_profiles(), *_files_in(self._folder, self._label)]

    @cached_property
    def _by_name(self) -> dict[str, _File]:
        files: dict[str, _File] = {}
        for file in self._files:
            if (other := files.setdefault(file.name.lower(), file)) is not file:
                raise ConfigError(_same_name(file, other))
        return files

    @cached_property
    def digest(self) -> str:
        """Changes when any schema does."""
        digest = hashlib.sha256()
        for file in self._files:
            try:
                digest.update(f"{file.default_name}\0{file.text}\0".encode())
            except ConfigError:
                continue  # It is reported when it is read as a schema.
        return digest.hexdigest()[:32]

    def get(self, name: str) -> Schema:
        return self._schema(self._named(name))

    def find(self, kind: DocumentType, preferred: Sequence[str] = ()) -> Schema | None:
        """One of `preferred` that is for the type; else the kind's own; else the user's that fits; else a profile."""
        key = kind._replace(group="", header="", layout=None), tuple(preferred)
        if key not in self._found:
            file = self._choose(kind, preferred)
            self._found[key] = self._schema(file) if file else self._across_versions(kind)
        return self._found[key]

    def versions(self, kind: DocumentType) -> list[str]:
        """The versions of a document's type for which there is a schema."""
        document = _Scope.of(kind.standard, kind.type, "")
        scopes = (self._scope(file) for file in self._files if file.may_be_for(document.type))
        return sorted({scope.version for scope in scopes if scope.type and scope.fits_type(document)})

    def validator(self, kind: DocumentType, preferred: Sequence[str] = ()) -> Validator:
        key = kind.standard, kind.type, self.find(kind, preferred)
        if key not in self._validators:
            self._validators[key] = Validator(*key)
        return self._validators[key]

    def check(self) -> list[Problem]:
        """Every mistake in every one of the user's files."""
        problems: list[Problem] = []
        readable = Library(self._folder, self._label)
        readable._files = list(self._readable(problems))
        sound = []
        for file in readable._files:
            try:
                if not file.built_in:
                    build(file.name, readable._layers(file), thorough=True)
                    sound.append(file)
            except ConfigError as error:
                problems += error.problems
        scopes = {file: readable._scope(file) for file in sound if _applies_unnamed(file)}
        problems += (
            _tie(*pair)
            for pair in combinations(scopes, 2)
            if scopes[pair[0]] == scopes[pair[1]] and scopes[pair[0]].type
        )
        return list(dict.fromkeys(problems))

    def _readable(self, problems: list[Problem]) -> Iterator[_File]:
        """The files that say what they are for, under a name that no earlier one has. The rest add to `problems`."""
        named: dict[str, _File] = {}
        for file in self._files:
            try:
                other = named.setdefault(file.name.lower(), file)
            except ConfigError as error:
                problems += error.problems
                continue
            if other is file:
                yield file
            else:
                problems.append(_same_name(file, other))

    def _choose(self, kind: DocumentType, preferred: Sequence[str]) -> _File | None:
        document = _Scope.of(kind.standard, kind.type, kind.version)
        fitting = [file for file in map(self._named, preferred) if self._scope(file).fits_type(document)]
        if fitting:
            return max(fitting, key=lambda file: self._scope(file).closeness(document))
        if kind.schema:
            file = self._named(kind.schema)
            if not (scope := self._scope(file)).fits_type(document._replace(type=document.type or scope.type)):
                message = (
                    f"the schema {file.name} is for {scope.standard} {scope.type}, not {kind.standard} {kind.type}"
                )
                raise ConfigError(Problem("wrong-schema", message, "Name another, or none.", file.label))
            return file
        own = self._closest(document, built_in=False)
        return own or self._closest(document, built_in=True) or self._only_guide(document)

    def _only_guide(self, document: _Scope) -> _File | None:
        """The user's one schema for a guide of the document's release. BizTalk's XML without ST names no guide."""
        guides = [
            file
            for file in self._by_name.values()
            if not file.built_in and _applies_unnamed(file) and (scope := self._scope(file)).type
            if scope.fits_type(document) and scope.version.startswith(document.version + "X")
        ]
        return guides[0] if len(guides) == 1 and document.version else None

    def _across_versions(self, kind: DocumentType) -> Schema | None:
        """For a version between a type's two profiles, or after them."""
        document, order = _Scope.of(kind.standard, kind.type, kind.version), STANDARDS[kind.standard].rules.release
        profiles = {
            release: file
            for file in _profiles()
            if file.may_be_for(document.type) and (scope := self._scope(file)).fits_type(document)
            if (release := order(scope.version))
        }
        own = order(document.version)
        if not own or len(profiles) < 2 or own < min(profiles):
            return None
        older, newer = (self._schema(profiles[release]) for release in (min(profiles), max(profiles)))
        return _shared_across_versions(older, newer, between=own < max(profiles))

    def _closest(self, document: _Scope, *, built_in: bool) -> _File | None:
        closeness = {
            file: scope.closeness(document)
            for file in self._by_name.values()
            if file.built_in == built_in and file.may_be_for(document.type) and _applies_unnamed(file)
            if (scope := self._scope(file)).type and scope.fits_type(document)
        }
        best = max(closeness.values(), default=-1)
        closest = [file for file in closeness if closeness[file] == best >= 0]
        if len(closest) > 1:
            raise ConfigError(_tie(*closest[:2]))
        return closest[0] if closest else None

    def _named(self, name: str, place: str | None = None) -> _File:
        """A file by its name, or by its path as a person may well write it."""
        path = re.sub(r"\.ya?ml$", "", name.replace("\\", "/").removeprefix(f"{self._label}/")).lower()
        by_path = (file for file in self._files if file.default_name.lower() == path)
        if file := self._by_name.get(name.lower()) or next(by_path, None):
            return file
        remedy = suggestion(name, (file.name for file in self._by_name.values()))
        raise ConfigError(Problem("unknown-schema", f"there is no schema {name}", remedy, place))

    def _scope(self, file: _File) -> _Scope:
        headings = [file.heading]
        if file.heading.extends and not (file.heading.standard and file.heading.type and file.heading.version):
            headings = [layer.settings for layer in reversed(self._layers(file))]
        values = ([getattr(heading, key) for heading in headings] for key in _Scope._fields)
        return _Scope.of(*(next(filter(None, inherited), "") for inherited in values))

    def _schema(self, file: _File) -> Schema:
        built = _BUILT_PROFILES if file.built_in else self._schemas
        if file not in built:
            layers = self._layers(file)
            if not any(layer.settings.structure for layer in layers):
                message = f"{file.name} holds only definitions, so no document can be checked against it"
                raise ConfigError(Problem("wrong-schema", message, "Give it a `structure`.", file.label))
            built[file] = build(file.name, layers, built_in=file.built_in)
        return built[file]

    def _layers(self, file: _File) -> list[Layer]:
        """The file and all that it rests on, each once, lowest first."""
        layers: dict[_File, Layer] = {}

        def add(file: _File, above: tuple[_File, ...]) -> None:
            yaml, settings = file.layer.file, file.layer.settings
            beneath = [("extends", settings.extends)] if settings.extends else []
            for key, name in [*beneath, *(("definitions", name) for name in settings.definitions)]:
                lower = self._named(name, yaml.place(key))
                if lower in (*above, file) or len(above) > limits.SCHEMA_NESTING:
                    message = f"{file.name} rests on itself, or on too many others, by way of {name}"
                    raise ConfigError(Problem("bad-schema", message, place=yaml.place(key)))
                if key == "definitions" and (lower.layer.settings.structure or lower.layer.settings.extends):
                    message = f"{name} is a whole schema, not only definitions"
                    raise ConfigError(Problem("bad-schema", message, "Use `extends`.", yaml.place(key)))
                if lower not in layers:
                    add(lower, (*above, file))
            layers[file] = file.layer

        add(file, ())
        return list(layers.values())


@cache
def _profiles() -> list[_File]:
    return list(_files_in(_PROFILES, "built-in", built_in=True))


def _files_in(folder: Path | None, label: str, *, built_in: bool = False) -> Iterator[_File]:
    for path in sorted(folder.rglob("*")) if folder else ():
        relative = path.relative_to(folder or "")
        if is_yaml(path) and not any(part.startswith(".") for part in relative.parts):
            yield _File(path, f"{label}/{relative.as_posix()}", relative.with_suffix("").as_posix(), built_in)


def _applies_unnamed(file: _File) -> bool:
    return not file.heading.extends if file.heading.default is None else file.heading.default


def _same_name(file: _File, other: _File) -> Problem:
    return Problem("repeated-schema", f"{other.label} is called {file.name} too", "Rename one.", file.label)


def _tie(one: _File, other: _File) -> Problem:
    remedy = "Give one of them `default: false`, and name it as the `schema` of the partner or map that needs it."
    message = f"{one.name} and {other.name} are for the same documents"
    return Problem("ambiguous-schema", message, remedy, other.layer.file.place("type"))
