"""The files in maps/, sorted by what they hold."""

from __future__ import annotations

import hashlib
import json
from dataclasses import dataclass, field
from pathlib import Path

from edibatch.core.problems import ConfigError, Problem
from edibatch.core.yamlfile import YamlFile, is_yaml


@dataclass
class MapFiles:
    """Those of one direction."""

    maps: list[YamlFile] = field(default_factory=list)
    variants: list[YamlFile] = field(default_factory=list)
    unreadable: dict[str, tuple[Problem, ...]] = field(default_factory=dict)
    """The files of either direction that are no YAML, each by its name without the extension."""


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
