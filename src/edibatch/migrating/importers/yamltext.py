"""Writes YAML as a person would: no needless quotes, lists indented, a blank line between the long parts."""

from __future__ import annotations

import re
import textwrap
from collections.abc import Iterable, Mapping
from typing import Any, ClassVar

import yaml

from edibatch.edi.notation import printable

_VARIABLE = re.compile(r"\$\{[A-Za-z_]\w*\}")
_WIDTH = 110
_UNLIMITED = 1 << 30
_ONE_LINE = 80
_ON_A_LINE_OF_THEIR_OWN = ("optional", "segment", "filter")


class _Dumper(yaml.SafeDumper):
    # Every scalar is read back as text, so 004010 and NO need no quotes.
    yaml_implicit_resolvers: ClassVar[dict[Any, Any]] = {}  # type: ignore[misc]

    def increase_indent(self, flow: bool = False, indentless: bool = False) -> None:
        super().increase_indent(flow, False)


def yaml_text(data: Mapping[str, Any], *, wrap: bool) -> str:
    """With `wrap`, long text such as a code list runs on over several lines."""
    parts = []
    for key, value in data.items():
        width = _WIDTH if wrap else _UNLIMITED
        text: str = yaml.serialize(_block({key: value}), Dumper=_Dumper, width=width, allow_unicode=True)
        parts.append(f"\n{text}" if text.count("\n") > 1 else text)
    return "".join(parts)


def comment_text(notes: Iterable[str]) -> str:
    """A comment for each note. No character of a note can end it."""
    lines = (line for note in notes for line in textwrap.wrap(printable(note), _WIDTH, subsequent_indent="  "))
    return "".join(f"# {line}\n" for line in lines)


def _block(data: Mapping[str, Any]) -> yaml.MappingNode:
    return yaml.MappingNode("tag:yaml.org,2002:map", [(_node(key), _node(value)) for key, value in data.items()])


def _node(value: Any) -> yaml.Node:
    if isinstance(value, Mapping):
        node = _block(value)
        flat = all(isinstance(item, str | int) for item in value.values())
        by_name = not any(key.isdecimal() or key in _ON_A_LINE_OF_THEIR_OWN for key in value)
        node.flow_style = flat and by_name and sum(len(f"{key}{item}") + 4 for key, item in value.items()) <= _ONE_LINE
        return node
    if isinstance(value, list):
        are_names = all(isinstance(item, str) and item.isidentifier() and item.islower() for item in value)
        return yaml.SequenceNode("tag:yaml.org,2002:seq", [_node(item) for item in value], flow_style=are_names)
    text = _VARIABLE.sub(r"$\g<0>", str(value).lower() if isinstance(value, bool) else str(value))
    quoted = not text.isprintable() or not any(map(str.isalnum, text))
    return yaml.ScalarNode("tag:yaml.org,2002:str", text, style='"' if quoted else None)
