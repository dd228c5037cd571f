"""Tells whether any file of a workspace's configuration has been edited, added or removed."""

from __future__ import annotations

import os
from functools import lru_cache
from pathlib import Path

from edibatch.config.layers import FILE, environment_file, matching_files, patterns, read_layer
from edibatch.core.file_version import FileVersion, file_version
from edibatch.core.problems import ConfigError
from edibatch.core.yamlfile import is_yaml, read_text

Versions = tuple[tuple[str, FileVersion], ...]
"""By path within the workspace. Folders are listed too, since only a folder's time tells when a file was removed."""


def versions(root: Path, environment: str | None = None) -> Versions:
    layers = [FILE, environment_file(environment)] if environment else [FILE]
    names = [*layers]
    for layer in layers:
        for pattern in _include_patterns(root, layer, file_version(root / layer)):
            included = matching_files(root, pattern)
            names += [*included, *{name.rpartition("/")[0] for name in included} - {""}]
    for top in ("maps", "schemas"):
        for folder, _, files in os.walk(root / top):
            within = Path(folder).relative_to(root).as_posix()
            names += [within, *(f"{within}/{name}" for name in files if is_yaml(name))]
    found = ((name, file_version(os.path.join(root, name))) for name in sorted(names))  # noqa: PTH118 (it is quicker)
    return tuple((name, version) for name, version in found if version)


@lru_cache(maxsize=64)
def _include_patterns(root: Path, layer: str, _version: FileVersion | None) -> list[str]:
    try:
        if "include" not in read_text(root / layer, layer):  # A file of a thousand partners is slow to parse.
            return []
        include = read_layer(root, layer).entries.get("include")
    except ConfigError:
        return []
    return [each.value for each in patterns(include) if isinstance(each.value, str)]
