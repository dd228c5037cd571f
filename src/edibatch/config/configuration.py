"""A workspace's configuration, maps and schemas, loaded together."""

from __future__ import annotations

import hashlib
import json
import time
from collections.abc import Mapping
from dataclasses import dataclass, replace
from datetime import UTC, datetime
from functools import cached_property
from pathlib import Path
from typing import TYPE_CHECKING, Any
from zoneinfo import ZoneInfo

from edibatch.config import environments
from edibatch.config.inbound_mistakes import find_inbound_mistakes
from edibatch.config.layers import FILE, merge_files
from edibatch.config.mistakes import find_mistakes
from edibatch.config.received_sources import kept_to_partner, received_tables
from edibatch.config.settings import WorkspaceSettings
from edibatch.config.versions import Versions, versions
from edibatch.core.problems import ConfigError, Problem, UsageError, suggestion
from edibatch.core.yamlfile import YamlData
from edibatch.data.extraction import InboundMap, load_inbound_maps
from edibatch.data.mapping import Map
from edibatch.data.mapping.files import read_map_files
from edibatch.data.mapping.loader import load_outbound_maps
from edibatch.data.mapping.model import Partner
from edibatch.data.sources import Catalog
from edibatch.data.sources.received import ReceivedSources
from edibatch.edi.writing.protocol import Writer

if TYPE_CHECKING:
    from edibatch.edi.schema import Library


@dataclass(frozen=True)
class Configuration:
    root: Path
    environment: str | None
    file: YamlData
    """edibatch.yaml, merged with its included files, its defaults and the environment's file."""
    settings: WorkspaceSettings
    maps: Mapping[str, Map]
    """The outbound ones."""
    inbound_maps: Mapping[str, InboundMap]
    received: ReceivedSources
    """The sources that are tables of inbound maps. Whoever opens the ledger gives them their `rows`."""
    versions: Versions
    """Of its files, from just before they were read."""

    @classmethod
    def load(cls, root: Path, environment: str | None = None) -> Configuration:
        """Reads the files. Raises a ConfigError with all that shows without opening a source or parsing SQL."""
        if not (root / FILE).is_file():
            remedy = "Go to a workspace, name one with -C, or make one with `edibatch init DIR`."
            raise ConfigError(Problem("no-workspace", f"there is no {FILE} in {root}", remedy))
        if environment:
            environments.require(root, environment)
        before = versions(root, environment)
        problems: list[Problem] = []
        try:
            merged = merge_files(root, environment)
            file = YamlData(merged)
            settings = file.validate(WorkspaceSettings)
        except ConfigError as error:
            problems += error.problems
        try:
            maps, inbound_maps = _load_maps(root)
        except ConfigError as error:
            if not problems:
                problems += find_mistakes(root, file, settings, None)
            problems += error.problems
        if not problems:
            problems += find_mistakes(root, file, settings, maps)
            problems += find_inbound_mistakes(file, settings, maps, inbound_maps)
            problems += environments.find_sharing(root, environment, merged) if environment else []
        if problems:
            raise ConfigError(*problems)
        received = ReceivedSources(received_tables(file, settings, inbound_maps))
        maps = {name: kept_to_partner(each, received.tables, settings) for name, each in maps.items()}
        maps = {name: _with_partners(each, settings) for name, each in maps.items()}
        return cls(root, environment, file, settings, maps, inbound_maps, received, before)

    def is_current(self) -> bool:
        """False once any of its files has been edited, added or removed."""
        return self.versions == versions(self.root, self.environment)

    @property
    def store(self) -> str:
        """The ledger's URL."""
        return self.settings.store or environments.embedded_store(self.environment)

    @property
    def id_file(self) -> str:
        """The name of the file that says which ledger is this workspace's."""
        return environments.id_file(self.environment)

    @cached_property
    def schemas(self) -> Library:
        from edibatch.edi.schema import Library  # The reporting commands never need it.

        return Library(self.root / "schemas")

    @cached_property
    def writers(self) -> dict[str, Writer]:
        return {name: partner.writer() for name, partner in self.settings.partners.items()}

    @cached_property
    def digest(self) -> str:
        """A hash of all that decides what a document becomes and where it goes. It starts with the `routing_digest`."""
        digests = {name: each.digest for name, each in self.maps.items()}
        return self.routing_digest + _digest(digests | {name: each.digest for name, each in self.inbound_maps.items()})

    @cached_property
    def routing_digest(self) -> str:
        """A hash of all that decides how a finished document is checked and routed, without addresses and secrets."""
        data = self.file.data
        parts = {
            "partners": data.get("partners"),
            "batches": data.get("batches"),
            "inboxes": {name: inbox.properties for name, inbox in self.settings.inboxes.items()},
            "timezone": self.settings.timezone,
            "ports": {name: [port.filter, port.name] for name, port in self.settings.ports.items()},
            "schemas": self.schemas.digest,
        }
        return _digest(parts)

    @property
    def edited_at(self) -> datetime:
        """When a file last changed. A time in the future is ignored, or no later edit could replace this one."""
        now = time.time_ns()
        times = [moment for _, each in self.versions for moment in (each.modified, each.changed) if moment <= now]
        return datetime.fromtimestamp(max(times, default=now) / 1e9, UTC)

    @cached_property
    def awaited(self) -> set[str]:
        """The sources that inboxes feed."""
        return {inbox.source for inbox in self.settings.inboxes.values() if inbox.source}

    @cached_property
    def _source_places(self) -> dict[str, str]:
        return {name: self.file.place("sources", name) for name in self.settings.sources}

    def reads_received(self, map: Map) -> bool:
        return bool(self.received.tables) and not map.all_sources.isdisjoint(self.received.tables)

    def zone(self, batch: str | None = None) -> ZoneInfo:
        return ZoneInfo((batch and self.settings.batches[batch].timezone) or self.settings.timezone)

    def catalog(self, **options: Any) -> Catalog:
        return Catalog(
            self.root,
            self.settings.sources,
            places=self._source_places,
            awaited=self.awaited,
            timezone=self.settings.timezone,
            received=self.received,
            **options,
        )

    def require(self, what: str, name: str, known: Mapping[str, Any]) -> str:
        """Returns a name that a command was given, or raises a UsageError if it is not among the `known`."""
        if name not in known:
            raise UsageError(Problem("not-found", f"there is no {what} named {name}", suggestion(name, known)))
        return name


def _with_partners(each: Map, settings: WorkspaceSettings) -> Map:
    """Gives a map that uses `partner_value` the partners' values. An edit to those is then an edit to the map."""
    if not (names := each.partner_value_places):
        return each
    partners = {}
    for name, partner in settings.partners.items():
        if partner.standard == each.kind.standard:
            values = {key.lower(): value or "" for key, value in partner.values.items() if key.lower() in names}
            partners[name] = Partner(values, partner.party_id)
    return replace(each, partners=partners, digest=_digest({"map": each.digest, "partners": partners}))


def _load_maps(root: Path) -> tuple[dict[str, Map], dict[str, InboundMap]]:
    """Loads the outbound and the inbound maps. Raises a ConfigError with the mistakes of both."""
    outbound_files, inbound_files = read_map_files(root)
    problems: list[Problem] = []
    try:
        outbound = load_outbound_maps(outbound_files)
    except ConfigError as error:
        problems += error.problems
    try:
        inbound = load_inbound_maps(inbound_files)
    except ConfigError as error:
        problems += error.problems
    if problems:
        raise ConfigError(*dict.fromkeys(problems))
    return outbound, inbound


def _digest(parts: object) -> str:
    return hashlib.sha256(json.dumps(parts).encode()).hexdigest()[:32]
