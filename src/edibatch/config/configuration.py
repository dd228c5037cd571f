"""A workspace's configuration, maps and schemas, loaded together."""

from __future__ import annotations

import hashlib
import json
from collections.abc import Mapping
from dataclasses import dataclass
from datetime import UTC, datetime
from functools import cached_property
from pathlib import Path
from typing import TYPE_CHECKING, Any
from zoneinfo import ZoneInfo

from edibatch.config.references import find_mistakes
from edibatch.config.settings import WorkspaceSettings
from edibatch.core.problems import ConfigError, Problem, UsageError, suggestion
from edibatch.core.yamlfile import YamlFile, is_yaml
from edibatch.data.mapping import Map, load_maps
from edibatch.data.sources import Catalog
from edibatch.edi.syntax.protocol import Writer

if TYPE_CHECKING:
    from edibatch.edi.schema import Library

FILE = "edibatch.yaml"

Signature = tuple[tuple[str, int, int, int], ...]


def signature(root: Path) -> Signature:
    """Changes when any of the files does, without reading them. Only its folder tells when a file was removed."""
    files = [root / FILE, *filter(is_yaml, [*root.glob("maps/*"), *root.glob("schemas/**/*")])]
    found = []
    for path in sorted([*files, root / "maps", *root.glob("schemas/**/")]):
        try:
            status = path.stat()
        except OSError:
            continue
        found.append((str(path), status.st_size, status.st_mtime_ns, status.st_ctime_ns))
    return tuple(found)


@dataclass(frozen=True)
class Configuration:
    root: Path
    file: YamlFile
    settings: WorkspaceSettings
    maps: Mapping[str, Map]
    signature: Signature

    @classmethod
    def load(cls, root: Path) -> Configuration:
        """Raises a ConfigError with every mistake that shows without opening a source or parsing SQL."""
        if not (root / FILE).is_file():
            remedy = "Go to a workspace, name one with -C, or make one with `edibatch init DIR`."
            raise ConfigError(Problem("no-workspace", f"there is no {FILE} in {root}", remedy))
        before = signature(root)
        problems: list[Problem] = []
        try:
            file = YamlFile.read(root / FILE, FILE)
            settings = file.validate(WorkspaceSettings)
        except ConfigError as error:
            problems += error.problems
        try:
            maps = load_maps(root)
        except ConfigError as error:
            if not problems:
                problems += find_mistakes(root, file, settings, None)
            problems += error.problems
        if problems := problems or find_mistakes(root, file, settings, maps):
            raise ConfigError(*problems)
        return cls(root, file, settings, maps, before)

    @cached_property
    def schemas(self) -> Library:
        from edibatch.edi.schema import Library  # The reporting commands never need it.

        return Library(self.root / "schemas")

    @cached_property
    def writers(self) -> dict[str, Writer]:
        return {name: partner.writer() for name, partner in self.settings.partners.items()}

    @cached_property
    def digest(self) -> str:
        """Of all that decides what a document becomes and where it goes. Addresses and secrets are left out."""
        data = self.file.data
        parts = {
            "partners": data.get("partners"),
            "batches": data.get("batches"),
            "inboxes": {name: inbox.properties for name, inbox in self.settings.inboxes.items()},
            "timezone": self.settings.timezone,
            "ports": {name: [port.filter, port.name] for name, port in self.settings.ports.items()},
            "maps": {name: each.digest for name, each in self.maps.items()},
            "schemas": self.schemas.digest,
        }
        return hashlib.sha256(json.dumps(parts).encode()).hexdigest()

    @property
    def edited_at(self) -> datetime:
        return datetime.fromtimestamp(max(max(entry[2:]) for entry in self.signature) / 1e9, UTC)

    @cached_property
    def awaited(self) -> set[str]:
        """The sources that inboxes feed."""
        return {inbox.source for inbox in self.settings.inboxes.values() if inbox.source}

    def zone(self, batch: str | None = None) -> ZoneInfo:
        return ZoneInfo((batch and self.settings.batches[batch].timezone) or self.settings.timezone)

    def catalog(self, **options: Any) -> Catalog:
        places = {name: self.file.place("sources", name) for name in self.settings.sources}
        return Catalog(
            self.root,
            self.settings.sources,
            places=places,
            awaited=self.awaited,
            timezone=self.settings.timezone,
            **options,
        )

    def require(self, what: str, name: str, known: Mapping[str, Any]) -> str:
        """For a name given in a command."""
        if name not in known:
            raise UsageError(Problem("not-found", f"there is no {what} named {name}", suggestion(name, known)))
        return name
