"""YAML values that remember the file and line they were written on, also once several files have been merged."""

from __future__ import annotations

import json
import re
from collections.abc import Mapping
from typing import NamedTuple

from edibatch.core.problems import Problem

_LEAD = re.compile(r"\s*(?:-\s+)*(?:[\w.-]+:(?:\s+|$))?")
_MAY_HOLD_A_SECRET = re.compile(r"://|@|pass|pwd|secret|token|auth|bearer|[-_i]key|headers", re.IGNORECASE)


class Line(NamedTuple):
    file: str
    number: int
    text: str

    @property
    def place(self) -> str:
        return f"{self.file}:{self.number}"

    @property
    def lead(self) -> str:
        """The indentation, dashes and key before the value."""
        match = _LEAD.match(self.text)
        assert match
        return match[0]

    def needs_quotes(self, message: str, *, whole_item: bool = False) -> Problem:
        """A problem whose remedy is this line with its value quoted. A line that may hold a secret is not repeated."""
        if _MAY_HOLD_A_SECRET.search(self.text):
            return Problem("yaml-quoting", message, "Put the whole value between a pair of quotes.", self.place)
        text = self.text.rstrip()
        lead = text[: len(text) - len(text.lstrip(" -"))] if whole_item else self.lead
        value = text[len(lead) :]
        if flow := re.fullmatch(r"\{(\s*[\w.]+: .*)\}(\s+#.*)?", value):
            pairs = [pair.strip().partition(": ") for pair in re.split(r",(?=\s*[\w.]+: )", flow[1])]
            value = "{" + ", ".join(f"{key}: {_quoted(item.strip())}" for key, _, item in pairs) + "}"
        else:
            value = _quoted(value)
        return Problem("yaml-quoting", message, f"Quote it: {lead.lstrip()}{value}", self.place)


class Node(NamedTuple):
    value: dict[str, Node] | list[Node] | str | None
    """None where the value was left empty."""
    line: Line
    """The line of its key, if it has one."""

    @property
    def entries(self) -> Mapping[str, Node]:
        """Its keys and their values. Empty for a list or text."""
        return self.value if isinstance(self.value, dict) else {}

    def child(self, step: str | int) -> Node | None:
        if isinstance(step, str):
            return self.entries.get(step)
        return self.value[step] if isinstance(self.value, list) and step < len(self.value) else None


def overlay(bottom: Node | None, top: Node) -> Node:
    """Merges two mappings key by key, at every depth. In `top`, text or a list replaces, and an empty value removes."""
    if bottom is None or not isinstance(bottom.value, dict) or not isinstance(top.value, dict):
        return top
    merged = dict(bottom.value)
    for key, node in top.value.items():
        if node.value is None and key in merged:
            del merged[key]
        else:
            merged[key] = overlay(merged.get(key), node)
    return Node(merged, top.line)


def _quoted(value: str) -> str:
    return value if re.fullmatch(r"[\w.]+|\".*\"|'.*'", value) else json.dumps(value, ensure_ascii=False)
