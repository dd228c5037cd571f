"""The files in maps/, sorted by what they hold."""

from __future__ import annotations

import hashlib
import json
from collections.abc import Callable
from dataclasses import dataclass, field
from pathlib import Path
from typing import Protocol, TypeVar

from edibatch.core.problems import ConfigError, Problem
from edibatch.core.yamlfile import YamlFile, is_yaml


class _Named(Protocol):
    @property
    def name(self) -> str: ...
    @property
    def place(self) -> str: ...


AnyMap = TypeVar("AnyMap", bound=_Named)


@dataclass
class MapFiles:
    """Those of one direction."""

    maps: list[YamlFile] = field(default_factory=list)
    variants: list[YamlFile] = field(default_factory=list)
    unreadable: dict[str, tuple[Problem, ...]] = field(default_factory=dict)
    """The files of either direction that are no YAML, each by its name without the extension."""

    def load(
        self, load_map: Callable[[YamlFile], AnyMap], add_variant: Callable[[dict[str, AnyMap], YamlFile], None]
    ) -> dict[str, AnyMap]:
        """Raises a ConfigError with the mistakes of them all. A variant of a map that has one is passed over."""
        maps: dict[str, AnyMap] = {}
        problems = [problem for found in self.unreadable.values() for problem in found]
        broken = set(self.unreadable)
        for file in self.maps:
            try:
                loaded = load_map(file)
            except ConfigError as error:
                problems += error.problems
                broken.add(key_of(file, "name"))
                continue
            if (first := maps.setdefault(loaded.name, loaded)) is not loaded:
                problems.append(same_name(first, loaded))
        for file in self.variants:
            try:
                if key_of(file, "extends") in maps or key_of(file, "extends") not in broken:
                    add_variant(maps, file)
            except ConfigError as error:
                problems += error.problems
        if problems:
            raise ConfigError(*sorted(problems, key=lambda problem: (problem.place or "").partition(":")[0]))
        return maps


def same_name(first: _Named, second: _Named) -> Problem:
    return Problem(
        "bad-map", f"the map at {first.place} is named {second.name} too", "Rename or remove one.", second.place
    )


def read_map_files(root: Path) -> tuple[MapFiles, MapFiles]:
    """The outbound files and the inbound ones. A variant has the direction of the map that it extends."""
    files = []
    unreadable = {}
    for path in sorted(filter(is_yaml, (root / "maps").glob("*"))):
        try:
            files.append(YamlFile.read(path, f"maps/{path.name}"))
        except ConfigError as error:
            unreadable[path.stem] = error.problems
    inbound_names = {key_of(file, "name") for file in files if _says_inbound(file) and not key_of(file, "extends")}
    outbound, inbound = MapFiles(unreadable=unreadable), MapFiles(unreadable=unreadable)
    for file in files:
        base = key_of(file, "extends")
        direction = inbound if _says_inbound(file) or (base and base in inbound_names) else outbound
        (direction.variants if base else direction.maps).append(file)
    return outbound, inbound


def key_of(file: YamlFile, key: str) -> str:
    """A top-level value, before the file is validated."""
    return str(file.data.get(key) or "") if isinstance(file.data, dict) else ""


def _says_inbound(file: YamlFile) -> bool:
    """One with `into` is taken for inbound too, so that it is told what it lacks."""
    return key_of(file, "direction") == "inbound" or bool(key_of(file, "into"))


def file_digest(before: str, file: YamlFile) -> str:
    """Of the text, since problems name its lines, and of the data, which has the environment's values."""
    return hashlib.sha256(json.dumps([before, file.name, file.text, file.data]).encode()).hexdigest()[:32]
