"""Merges edibatch.yaml, the files that it includes, an environment's file and the defaults into one set of values."""

from __future__ import annotations

import glob
import os
import re
from collections.abc import Iterator
from pathlib import Path

from edibatch.core.problems import ConfigError, Problem, suggestion
from edibatch.core.settings import keys_of
from edibatch.core.yamlfile import fill_variables, read_nodes
from edibatch.core.yamlnodes import Node, overlay
from edibatch.edi import STANDARDS
from edibatch.transports.registry import keys_of_other_ports

FILE = "edibatch.yaml"

SECTIONS = {"partners": "partner", "batches": "batch", "ports": "port", "inboxes": "inbox", "sources": "source"}
"""The keys that hold named entries, each with what one entry is called. Included files may have only these."""


def environment_file(environment: str) -> str:
    return f"edibatch.{environment}.yaml"


def merge_files(root: Path, environment: str | None) -> Node:
    """The workspace's settings. Each value keeps the file and line that it came from."""
    base = read_layer(root, FILE)
    top = read_layer(root, environment_file(environment)) if environment else Node({}, base.line)
    whole = overlay(base, Node({key: node for key, node in top.entries.items() if key not in SECTIONS}, base.line))
    problems: list[Problem] = []
    sections = _gather(root, base, whole.entries.get("include"), problems)
    defaults = _entries(whole, "defaults", problems)
    merged = dict(whole.entries)
    for section, kind in SECTIONS.items():
        entries = {name: _with_default(defaults.get(kind), node) for name, node in sections[section].items()}
        for name, node in _entries(top, section, problems).items():
            if node.value is None and name in entries:
                del entries[name]
            elif name in entries:
                entries[name] = overlay(entries[name], node)
            else:
                entries[name] = _with_default(defaults.get(kind), node)
        if default := defaults.get(kind):
            entries = {name: _without_unsuited(default, kind, node) for name, node in entries.items()}
        if entries or section in merged:
            merged[section] = Node(entries or None, base.entries.get(section, base).line)
    if problems:
        raise ConfigError(*problems)
    return Node(merged, base.line)


def read_layer(root: Path, name: str) -> Node:
    """One file's keys, without those that start with `x-`, which only hold anchors."""
    node = read_nodes(root / name, name)
    if not isinstance(node.value, dict | None):
        raise ConfigError(Problem("bad-setting", "the file must be keys with values", place=node.line.place))
    return Node({key: each for key, each in node.entries.items() if not key.startswith("x-")}, node.line)


def patterns(include: Node | None) -> list[Node]:
    """The items of an `include`, which is one pattern or a list of them."""
    if include is None or include.value is None:
        return []
    return include.value if isinstance(include.value, list) else [include]


def matching_files(root: Path, pattern: str) -> list[str]:
    """The files that a pattern includes, by name. Hidden files and the workspace's own are left out."""
    names = glob.glob(fill_variables(pattern), root_dir=root, recursive=True)  # noqa: PTH207 (it may be absolute)
    names = [os.path.normpath(name).replace(os.sep, "/") for name in names]
    return sorted(name for name in names if not re.fullmatch(r"edibatch(\.[\w-]+)?\.yaml", name))


def _gather(root: Path, base: Node, include: Node | None, problems: list[Problem]) -> dict[str, dict[str, Node]]:
    """The entries of each section, from edibatch.yaml and then from each included file."""
    sections: dict[str, dict[str, Node]] = {section: {} for section in SECTIONS}
    for file in (base, *_included(root, include, problems)):
        for section, kind in SECTIONS.items():
            for name, node in _entries(file, section, problems).items():
                if (first := sections[section].setdefault(name, node)) is not node:
                    message = f"{kind} {name} is already defined at {first.line.place}"
                    problems.append(Problem("repeated-key", message, "Rename or remove one.", node.line.place))
    return sections


def _included(root: Path, include: Node | None, problems: list[Problem]) -> Iterator[Node]:
    names: list[str] = []
    for pattern in patterns(include):
        if not isinstance(pattern.value, str):
            message = "`include` must be a list of files, as in [partners/*.yaml]"
            problems.append(Problem("bad-setting", message, place=pattern.line.place))
        elif found := matching_files(root, pattern.value):
            names += found
        elif not _is_pattern_in_a_folder(root, pattern.value):
            message = f"there is no {pattern.value} to include"
            problems.append(Problem("unreadable", message, "Correct the path, or remove it.", pattern.line.place))
    for name in dict.fromkeys(names):
        try:
            file = read_layer(root, name)
        except ConfigError as error:
            problems += error.problems
            continue
        for key in file.entries.keys() - SECTIONS.keys():
            remedy = f"{suggestion(key, SECTIONS)} Other keys belong in {FILE}."
            place = file.entries[key].line.place
            problems.append(Problem("unknown-key", f"an included file cannot have `{key}`", remedy, place))
        yield file


def _is_pattern_in_a_folder(root: Path, pattern: str) -> bool:
    """Whether this has wildcards and its folder exists. An empty folder is no mistake, but a missing one is."""
    before, *wildcards = re.split(r"[*?\[]", fill_variables(pattern))
    return bool(wildcards) and (root / f"{before}_").parent.is_dir()


def _entries(file: Node, key: str, problems: list[Problem]) -> dict[str, Node]:
    node = file.entries.get(key)
    if node and not isinstance(node.value, dict | None):
        problems.append(Problem("bad-setting", f"{key} must be keys with values", place=node.line.place))
    return dict(node.entries) if node else {}


def _with_default(default: Node | None, entry: Node) -> Node:
    if default and default.entries and entry.value is None:
        return Node(default.value, entry.line)
    return overlay(default, entry)


def _without_unsuited(default: Node, kind: str, entry: Node) -> Node:
    """Leaves out the defaults that are for another standard or transport, as `key_file` is for a folder."""
    unsuited: set[str] = set()
    if kind == "partner" and (standard := STANDARDS.get(text_at(entry, "standard").lower())):
        unsuited = {key for each in STANDARDS.values() for key in keys_of(each.partner)} - {*keys_of(standard.partner)}
    elif kind == "port":
        unsuited = keys_of_other_ports(text_at(entry, "to"))
        unsuited |= {"name"} if text_at(entry, "map") else {"format", "test"}
    inherited = {key for key in unsuited & entry.entries.keys() if entry.entries[key] is default.entries.get(key)}
    if not inherited:
        return entry
    return Node({key: node for key, node in entry.entries.items() if key not in inherited}, entry.line)


def text_at(node: Node, *path: str) -> str:
    """The text under some keys, with the variables that are set filled in. Empty if there is none."""
    for key in path:
        node = node.entries.get(key, Node(None, node.line))
    return fill_variables(node.value) if isinstance(node.value, str) else ""
