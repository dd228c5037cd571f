"""Adds a pattern to the `include` of edibatch.yaml, and leaves the rest of the file as its author wrote it."""

from __future__ import annotations

from collections.abc import Iterable
from fnmatch import fnmatchcase
from pathlib import Path

import yaml

from edibatch.core.byte_order_marks import marked_encoding
from edibatch.core.problems import Problem, UsageError

FILE = "edibatch.yaml"


def included_in(root: Path, folders: Iterable[str]) -> dict[str, bytes]:
    """What edibatch.yaml must hold to include these folders, by its name. Nothing if it does so already."""
    path = root / FILE
    content = path.read_bytes() if path.is_file() else b""
    encoding = marked_encoding(content) or "utf-8"
    text = edited = content.decode(encoding, "surrogateescape")
    for folder in folders:
        edited = with_include(edited, folder)
    return {FILE: edited.encode(encoding, "surrogateescape")} if edited != text else {}


def with_include(text: str, folder: str) -> str:
    """The text of edibatch.yaml, including every YAML file in the folder."""
    pattern, newline = f"{folder}/*.yaml", "\r\n" if "\r\n" in text else "\n"
    try:
        before = _include(text)
        if any(fnmatchcase(f"{folder}/any-name.yaml", each.value.removeprefix("./")) for each in _items(before)):
            return text
        edited = _edited(text, before, pattern, newline)
        if pattern in [each.value for each in _items(_include(edited))]:
            return edited
    except yaml.YAMLError:
        pass
    message = f"{pattern} cannot be added to its `include`"
    raise UsageError(Problem("unwritable", message, "Add it by hand, and import again.", FILE))


def _include(text: str) -> yaml.Node | None:
    root = yaml.compose(text, yaml.BaseLoader)
    pairs = root.value if isinstance(root, yaml.MappingNode) else []
    return next((value for key, value in pairs if key.value == "include"), None)


def _items(include: yaml.Node | None) -> list[yaml.ScalarNode]:
    nodes = include.value if isinstance(include, yaml.SequenceNode) else [include]
    return [node for node in nodes if isinstance(node, yaml.ScalarNode) and node.value]


def _edited(text: str, include: yaml.Node | None, pattern: str, newline: str) -> str:
    if include is None:
        kept = "" if text.strip() == "{}" else text.rstrip()
        return f"{kept}{newline * 2 if kept else ''}include: [{pattern}]{newline}"
    start, end = include.start_mark.index, include.end_mark.index
    items = _items(include)
    if isinstance(include, yaml.SequenceNode) and not include.flow_style:
        return f"{text[:start]}- {pattern}{newline}{' ' * include.start_mark.column}{text[start:]}"
    if isinstance(include, yaml.SequenceNode) and items:
        last = items[-1].end_mark.index
        return f"{text[:last]}, {pattern}{text[last:]}"
    earlier = f"{text[start:end]}, " if items else ""
    return f"{text[:start].rstrip(' ')} [{earlier}{pattern}]{text[end:]}"
