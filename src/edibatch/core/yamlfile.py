"""Reads a YAML file as text scalars, remembers every line, and refuses what YAML would silently swallow."""

from __future__ import annotations

import json
import os
import re
from collections.abc import Sequence
from pathlib import Path
from typing import Any, TypeVar

import yaml
from pydantic import BaseModel, ValidationError
from pydantic_core import ErrorDetails

from edibatch.core import limits
from edibatch.core.problems import ConfigError, Problem

KeyPath = tuple[str | int, ...]
Model = TypeVar("Model", bound=BaseModel)

_Loader = getattr(yaml, "CBaseLoader", yaml.BaseLoader)
_VARIABLE = re.compile(r"\$(\$?)\{([A-Za-z_]\w*)\}")
_LEAD = re.compile(r"\s*(?:-\s+)*(?:[\w.-]+:(?:\s+|$))?")
_EXPECTED = {
    "string_type": "text",
    "int_parsing": "a whole number",
    "int_type": "a whole number",
    "bool_parsing": "true or false",
    "bool_type": "true or false",
    "dict_type": "keys with values",
    "model_type": "keys with values",
    "model_attributes_type": "keys with values",
    "list_type": "a list",
    "tuple_type": "a list",
}


def is_yaml(path: Path) -> bool:
    """Whether a file in maps/ or schemas/ is read. Editors keep their hidden working copies there too."""
    return path.suffix.lower() in (".yaml", ".yml") and not path.name.startswith(".")


class YamlFile:
    """`data` holds dicts, lists, text, and None for a value that was left empty."""

    def __init__(self, text: str, name: str) -> None:
        self.name = name
        self.text = text
        self._source = re.split(r"\r\n|[\n\r\x85\u2028\u2029]", text)
        self._lines: dict[KeyPath, int] = {(): 1}
        self._problems: list[Problem] = []
        root = self._compose()
        self.data: Any = (self._convert(root, ()) if root else None) or {}
        if self._problems:
            raise ConfigError(*self._problems)

    @classmethod
    def read(cls, path: Path, name: str) -> YamlFile:
        """`name` is how messages call the file: its path within the workspace."""
        try:
            if path.stat().st_size > limits.YAML_FILE_BYTES:
                raise _too_large(name, f"{limits.YAML_FILE_BYTES // limits.MIB} MiB")
            return cls(path.read_text(encoding="utf-8-sig"), name)
        except OSError as error:
            raise ConfigError(Problem("unreadable", f"cannot be read: {error.strerror}", place=name)) from None
        except UnicodeDecodeError as error:
            line = error.object.count(b"\n", 0, error.start) + 1
            problem = Problem("encoding", "is not UTF-8 text", "Save the file as UTF-8.", f"{name}:{line}")
            raise ConfigError(problem) from None

    def place(self, *path: str | int) -> str:
        """`file:line` of a value, or of the nearest thing around it that the file has."""
        return f"{self.name}:{self._lines[self._existing(path)]}"

    def validate(self, model: type[Model], context: Any = None) -> Model:
        """The data as a model, or a ConfigError with every mistake in it."""
        try:
            return model.model_validate(self.data, context=context)
        except ValidationError as error:
            details = error.errors(include_url=False)
        # A misspelled key is one mistake, though it also leaves the right key missing.
        meant = {(d["loc"][:-1], d["msg"]) for d in details if d["type"] == "unknown_key"}
        details = [
            d
            for d in details
            if d["type"] != "missing" or (d["loc"][:-1], f"Did you mean {d['loc'][-1]}?") not in meant
        ]
        details.sort(key=lambda detail: self._lines[self._existing(detail["loc"])])
        raise ConfigError(*dict.fromkeys(map(self._explain, details)))

    def _existing(self, path: Sequence[str | int]) -> KeyPath:
        """Pydantic's locations also hold the tags of unions, which the file does not."""
        found: KeyPath = ()
        for step in path:
            if (*found, step) in self._lines:
                found = (*found, step)
        return found

    def _explain(self, detail: ErrorDetails) -> Problem:
        path = self._existing(detail["loc"])
        line, place = self._lines[path], self.place(*path)
        name = ".".join(step for step in path[-3:] if isinstance(step, str)) or "the file"
        if detail["type"] == "missing":
            return Problem("missing-key", f"{name} needs `{detail['loc'][-1]}`", "Add it.", place)
        if detail["type"] == "unknown_key":
            key = str(detail["loc"][-1])
            if re.search(r"[*+|{]", key):
                return self._quote_it(line, "YAML takes the `: ` in this text for a key", whole_item=True)
            return Problem("unknown-key", f"unknown key `{key}`", detail["msg"], place)
        if expected := _EXPECTED.get(detail["type"]):
            if expected == "text" and isinstance(detail["input"], dict) and _LEAD.sub("", self._source[line - 1], 1):
                return self._quote_it(line, f"{name} must be text, but YAML takes it for keys with values")
            return Problem("bad-setting", f"{name} must be {expected}", place=place)
        message = detail["msg"].removeprefix("Value error, ").replace("Input should", "should")
        return Problem("bad-setting", f"{name}: {message}", place=place)

    def _compose(self) -> yaml.Node | None:
        try:
            # The C composer recurses, so depth is checked on the flat stream of events first.
            depth = 0
            for event in yaml.parse(self.text, _Loader):
                depth += isinstance(event, yaml.CollectionStartEvent) - isinstance(event, yaml.CollectionEndEvent)
                if depth > limits.YAML_NESTING:
                    raise _too_large(self.name, f"{limits.YAML_NESTING} levels")
            root: yaml.Node | None = yaml.compose(self.text, _Loader)
        except yaml.MarkedYAMLError as error:
            raise ConfigError(self._syntax_error(error)) from None
        except yaml.YAMLError:
            message = "holds a control character"
            raise ConfigError(Problem("yaml-syntax", message, 'Write it as "\\x1d", in quotes.', self.name)) from None
        return root

    def _syntax_error(self, error: yaml.MarkedYAMLError) -> Problem:
        unclosed = error.context_mark and re.search("flow|quoted|simple key", error.context or "")
        mark = error.context_mark if unclosed else error.problem_mark
        line = min(mark.line + 1 if mark else 1, len(self._source))
        text, message = self._source[line - 1], f"not valid YAML: {error.problem}"
        lead = _lead(text)
        if "\t" in lead:
            return Problem("yaml-syntax", "the line is indented with a tab", "Use spaces.", f"{self.name}:{line}")
        # YAML may stumble only on a later line.
        if pasted := [n for n, each in enumerate(self._source[:line], 1) if re.match(r"[ -]*([\w.-]+:)?\xa0", each)]:
            message = "the line holds a no-break space, as text copied from a web page does"
            return Problem("yaml-syntax", message, "Type its spaces again.", f"{self.name}:{pasted[0]}")
        if re.search(r"^[^\w\s\"]|: |^\"(?!.*\"\s*(#.*)?$)", text[len(lead) :]):
            return self._quote_it(line, message, whole_item="*" in lead)
        return Problem("yaml-syntax", message, "Check the indentation and the quotes.", f"{self.name}:{line}")

    def _quote_it(self, line: int, message: str, *, whole_item: bool = False) -> Problem:
        text = self._source[line - 1].rstrip()
        lead = text[: len(text) - len(text.lstrip(" -"))] if whole_item else _lead(text)
        value = text[len(lead) :]
        if flow := re.fullmatch(r"\{(\s*[\w.]+: .*)\}(\s+#.*)?", value):
            pairs = [pair.strip().partition(": ") for pair in re.split(r",(?=\s*[\w.]+: )", flow[1])]
            value = "{" + ", ".join(f"{key}: {_quoted(item.strip())}" for key, _, item in pairs) + "}"
        else:
            value = _quoted(value)
        return Problem("yaml-quoting", message, f"Quote it: {lead.lstrip()}{value}", f"{self.name}:{line}")

    def _convert(self, node: yaml.Node, path: KeyPath) -> Any:
        # Aliases can nest and multiply far beyond the size of the file.
        if len(path) > limits.YAML_NESTING or len(self._lines) > limits.YAML_VALUES:
            raise _too_large(self.name, f"{limits.YAML_NESTING} levels or {limits.YAML_VALUES:,} values")
        self._lines.setdefault(path, node.start_mark.line + 1)
        if isinstance(node, yaml.MappingNode):
            return self._mapping(node, path)
        if isinstance(node, yaml.SequenceNode):
            return [self._convert(item, (*path, index)) for index, item in enumerate(node.value)]
        assert isinstance(node, yaml.ScalarNode)
        return self._scalar(node, path)

    def _mapping(self, node: yaml.MappingNode, path: KeyPath) -> dict[str, Any]:
        values: dict[str, Any] = {}
        for key, value in node.value:
            line = key.start_mark.line + 1
            bare = isinstance(value, yaml.ScalarNode) and not value.value and not value.style
            if not isinstance(key, yaml.ScalarNode) or (node.flow_style and bare):
                self._problems.append(self._quote_it(line, "YAML takes a comma or brace in this text for its own"))
                break
            if key.value in values:
                message = f"`{key.value}` is already set on line {self._lines[*path, key.value]}"
                self._problems.append(Problem("repeated-key", message, "Keep one.", f"{self.name}:{line}"))
                continue
            self._lines[*path, key.value] = line
            values[key.value] = self._convert(value, (*path, key.value))
        return values

    def _scalar(self, node: yaml.ScalarNode, path: KeyPath) -> str | None:
        line = node.start_mark.line + 1
        if swallowed := self._swallowed(node, path):
            self._problems.append(self._quote_it(line, swallowed))
        if not node.value and not node.style:
            return None

        def expand(match: re.Match[str]) -> str:
            if match[1]:
                return match[0][1:]
            if match[2] not in os.environ:
                message = f"the environment variable {match[2]} is not set"
                remedy = f"Set it, or write ${match[0]} to mean the text itself."
                self._problems.append(Problem("missing-variable", message, remedy, f"{self.name}:{line}"))
            return os.environ.get(match[2], "")

        return _VARIABLE.sub(expand, node.value)

    def _swallowed(self, node: yaml.ScalarNode, path: KeyPath) -> str | None:
        start, end = node.start_mark, node.end_mark
        if start.line >= len(self._source):
            return None
        written = self._source[start.line][start.column :]
        if node.style in (">", "|") and not node.value:
            return f"YAML takes a bare {node.style} for the start of a text block"
        if node.style:
            return None
        if written.startswith("!"):
            return "YAML takes text that starts with ! for a tag"
        rest = self._source[end.line][end.column :].rstrip()
        if "#" not in rest:
            return None
        template = (
            bool(path) and (isinstance(path[-1], int) or path[-1] == "optional") and re.search("[*+|{]", node.value)
        )
        # Two spaces before a # make it a comment. After one, it may as well be `Store #4`.
        if re.match(r" #(\S|$)", rest) or (template and re.match(r" #| +#\S", rest)):
            return "YAML takes the text from # on for a comment (a real comment needs two spaces before it, one after)"
        return None


def _lead(line: str) -> str:
    """The indentation, dashes and key before a line's value."""
    match = _LEAD.match(line)
    assert match
    return match[0]


def _quoted(value: str) -> str:
    return value if re.fullmatch(r"[\w.]+|\".*\"|'.*'", value) else json.dumps(value, ensure_ascii=False)


def _too_large(name: str, limit: str) -> ConfigError:
    return ConfigError(Problem("too-large", f"is past the limit of {limit}", "Split the file.", name))
