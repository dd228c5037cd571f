"""Reads a YAML file as text scalars, remembers every line, and refuses what YAML would silently swallow."""

from __future__ import annotations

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
from edibatch.core.yamlnodes import Line, Node

KeyPath = tuple[str | int, ...]
Model = TypeVar("Model", bound=BaseModel)

_Loader = getattr(yaml, "CBaseLoader", yaml.BaseLoader)
_VARIABLE = re.compile(r"\$(\$?)\{([A-Za-z_]\w*)\}")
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


def is_yaml(path: Path | str) -> bool:
    """Whether a file in maps/ or schemas/ is read. Editors keep their hidden working copies there too."""
    name = path if isinstance(path, str) else path.name
    return name.lower().endswith((".yaml", ".yml")) and not name.startswith(".")


class YamlData:
    """The values of one file, or of several that were merged.

    `data` holds dicts, lists, text, and None for a value that was left empty. Each `${NAME}` in it is filled in.
    """

    def __init__(self, root: Node) -> None:
        self._root = root
        missing: list[Problem] = []
        self.data: Any = _plain(root, missing) or {}
        if missing:
            raise ConfigError(*dict.fromkeys(missing))

    def place(self, *path: str | int) -> str:
        """`file:line` of a value, or of the nearest thing around it that the file has."""
        return self._find(path)[1].place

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
        # So is a mistake in an anchor or a default, however many entries use it.
        distinct: dict[tuple[Line, KeyPath, str], ErrorDetails] = {}
        for detail in sorted(details, key=lambda detail: self._find(detail["loc"])[1]):
            distinct.setdefault((self._find(detail["loc"])[1], detail["loc"][-1:], detail["msg"]), detail)
        raise ConfigError(*dict.fromkeys(map(self._explain, distinct.values())))

    def _find(self, path: Sequence[str | int]) -> tuple[KeyPath, Line]:
        """The steps of a path that exist, and the line they lead to. Pydantic's paths also hold the tags of unions."""
        found: KeyPath = ()
        node = self._root
        for step in path:
            if child := node.child(step):
                found, node = (*found, step), child
        return found, node.line

    def _explain(self, detail: ErrorDetails) -> Problem:
        path, line = self._find(detail["loc"])
        name = ".".join(step for step in path[-3:] if isinstance(step, str)) or "the file"
        if detail["type"] == "missing":
            return Problem("missing-key", f"{name} needs `{detail['loc'][-1]}`", "Add it.", line.place)
        if detail["type"] == "unknown_key":
            key = str(detail["loc"][-1])
            if re.search(r"[*+|{@]|://", key):
                return line.needs_quotes("YAML takes the `: ` in this text for a key", whole_item=True)
            return Problem("unknown-key", f"unknown key `{key}`", detail["msg"], line.place)
        if expected := _EXPECTED.get(detail["type"]):
            if expected == "text" and isinstance(detail["input"], dict) and line.text != line.lead:
                return line.needs_quotes(f"{name} must be text, but YAML takes it for keys with values")
            return Problem("bad-setting", f"{name} must be {expected}", place=line.place)
        message = detail["msg"].removeprefix("Value error, ").replace("Input should", "should")
        return Problem("bad-setting", f"{name}: {message}", place=line.place)


class YamlFile(YamlData):
    """One file. `name` is what messages call it: its path within the workspace."""

    def __init__(self, text: str, name: str) -> None:
        self.name, self.text = name, text
        super().__init__(_Parser(text, name).parse())

    @classmethod
    def read(cls, path: Path, name: str) -> YamlFile:
        return cls(read_text(path, name), name)


def read_nodes(path: Path, name: str) -> Node:
    """A file's values before variables are filled in, for merging with those of other files."""
    return _Parser(read_text(path, name), name).parse()


def fill_variables(text: str) -> str:
    """Replaces each `${NAME}` with its environment variable. One that is not set stays as it is written."""
    return _VARIABLE.sub(lambda match: match[0][1:] if match[1] else os.environ.get(match[2], match[0]), text)


def read_text(path: Path, name: str) -> str:
    """A file's text, or a ConfigError that says why it cannot be had."""
    try:
        if path.stat().st_size > limits.YAML_FILE_BYTES:
            raise _too_large(name, f"{limits.YAML_FILE_BYTES // limits.MIB} MiB")
        return path.read_text(encoding="utf-8-sig")
    except OSError as error:
        raise ConfigError(Problem("unreadable", f"cannot be read: {error.strerror}", place=name)) from None
    except UnicodeDecodeError as error:
        line = error.object.count(b"\n", 0, error.start) + 1
        problem = Problem("encoding", "is not UTF-8 text", "Save the file as UTF-8.", f"{name}:{line}")
        raise ConfigError(problem) from None


def _plain(node: Node, missing: list[Problem]) -> Any:
    """The node as plain Python values. Adds to `missing` each variable that is not set."""
    if isinstance(node.value, dict):
        return {key: _plain(child, missing) for key, child in node.value.items()}
    if isinstance(node.value, list):
        return [_plain(child, missing) for child in node.value]
    if node.value is None or "${" not in node.value:
        return node.value
    for escaped, variable in _VARIABLE.findall(node.value):
        if not escaped and variable not in os.environ:
            message = f"the environment variable {variable} is not set"
            remedy = f"Set it, or write $${{{variable}}} to mean the text itself."
            missing.append(Problem("missing-variable", message, remedy, node.line.place))
    return fill_variables(node.value)


class _Parser:
    def __init__(self, text: str, name: str) -> None:
        self._text, self._name = text, name
        source = re.split(r"\r\n|[\n\r\x85\u2028\u2029]", text)
        self._lines = [Line(name, number, each) for number, each in enumerate(source, 1)]
        self._values = 0
        self._problems: list[Problem] = []

    def parse(self) -> Node:
        composed = self._compose()
        root = self._convert(composed, (), self._lines[0]) if composed else Node(None, self._lines[0])
        if self._problems:
            raise ConfigError(*dict.fromkeys(self._problems))
        return root

    def _line(self, mark: yaml.Mark | None) -> Line:
        return self._lines[min(mark.line if mark else 0, len(self._lines) - 1)]

    def _compose(self) -> yaml.Node | None:
        try:
            # The C composer recurses, so depth is checked on the flat stream of events first.
            depth = 0
            for event in yaml.parse(self._text, _Loader):
                depth += isinstance(event, yaml.CollectionStartEvent) - isinstance(event, yaml.CollectionEndEvent)
                if depth > limits.YAML_NESTING:
                    raise _too_large(self._name, f"{limits.YAML_NESTING} levels")
            root: yaml.Node | None = yaml.compose(self._text, _Loader)
        except yaml.MarkedYAMLError as error:
            raise ConfigError(self._syntax_error(error)) from None
        except yaml.YAMLError:
            message = "holds a control character"
            raise ConfigError(Problem("yaml-syntax", message, 'Write it as "\\x1d", in quotes.', self._name)) from None
        return root

    def _syntax_error(self, error: yaml.MarkedYAMLError) -> Problem:
        unclosed = error.context_mark and re.search("flow|quoted|simple key", error.context or "")
        line = self._line(error.context_mark if unclosed else error.problem_mark)
        message = f"not valid YAML: {error.problem}"
        if "undefined alias" in message:
            message = "a value that starts with * refers to an anchor, and no line above has that anchor"
            remedy = "Mark the value to repeat with &name, higher up in the same file. If this is text, quote it."
            return Problem("yaml-syntax", message, remedy, line.place)
        if "\t" in line.lead:
            return Problem("yaml-syntax", "the line is indented with a tab", "Use spaces.", line.place)
        # YAML may stumble only on a later line.
        if pasted := [each for each in self._lines[: line.number] if re.match(r"[ -]*([\w.-]+:)?\xa0", each.text)]:
            message = "the line holds a no-break space, as text copied from a web page does"
            return Problem("yaml-syntax", message, "Type its spaces again.", pasted[0].place)
        if re.search(r"^[^\w\s\"]|: |^\"(?!.*\"\s*(#.*)?$)", line.text[len(line.lead) :]):
            return line.needs_quotes(message, whole_item="*" in line.lead)
        return Problem("yaml-syntax", message, "Check the indentation and the quotes.", line.place)

    def _convert(self, node: yaml.Node, path: KeyPath, line: Line) -> Node:
        # Aliases can nest and multiply far beyond the size of the file.
        self._values += 1
        if len(path) > limits.YAML_NESTING or self._values > limits.YAML_VALUES:
            raise _too_large(self._name, f"{limits.YAML_NESTING} levels or {limits.YAML_VALUES:,} values")
        if isinstance(node, yaml.MappingNode):
            return Node(self._mapping(node, path), line)
        if isinstance(node, yaml.SequenceNode):
            items = enumerate(node.value)
            return Node([self._convert(item, (*path, n), self._line(item.start_mark)) for n, item in items], line)
        assert isinstance(node, yaml.ScalarNode)
        if swallowed := self._swallowed(node, path):
            self._problems.append(self._line(node.start_mark).needs_quotes(swallowed))
        return Node(node.value if node.value or node.style else None, line)

    def _mapping(self, node: yaml.MappingNode, path: KeyPath) -> dict[str, Node]:
        values: dict[str, Node] = {}
        for key, value in node.value:
            line = self._line(key.start_mark)
            bare = isinstance(value, yaml.ScalarNode) and not value.value and not value.style
            if not isinstance(key, yaml.ScalarNode) or (node.flow_style and bare):
                self._problems.append(line.needs_quotes("YAML takes a comma or brace in this text for its own"))
                break
            if key.value in values:
                message = f"`{key.value}` is already set on line {values[key.value].line.number}"
                remedy = "Merge several as `<<: [*first, *second]`." if key.value == "<<" else "Keep one."
                self._problems.append(Problem("repeated-key", message, remedy, line.place))
                continue
            values[key.value] = self._convert(value, (*path, key.value), line)
        if merge := values.pop("<<", None):
            return {**self._merged(merge), **values}
        return values

    def _merged(self, merge: Node) -> dict[str, Node]:
        """The keys that `<<` brings in. Of several mappings, the first that has a key gives its value."""
        merged: dict[str, Node] = {}
        for each in merge.value if isinstance(merge.value, list) else [merge]:
            if not isinstance(each.value, dict):
                remedy = "Write `<<: *name`, where &name marks keys with values."
                self._problems.append(Problem("bad-setting", "`<<` merges only keys", remedy, merge.line.place))
            for key, node in each.entries.items():
                merged.setdefault(key, node)
        return merged

    def _swallowed(self, node: yaml.ScalarNode, path: KeyPath) -> str | None:
        """Why YAML has read less of a scalar than was probably meant, if it has."""
        start, end = node.start_mark, node.end_mark
        if start.line >= len(self._lines):
            return None
        written = self._lines[start.line].text[start.column :]
        if node.style in (">", "|") and not node.value:
            return f"YAML takes a bare {node.style} for the start of a text block"
        if node.style:
            return None
        if written.startswith("!"):
            return "YAML takes text that starts with ! for a tag"
        rest = self._lines[end.line].text[end.column :].rstrip()
        if "#" not in rest:
            return None
        template = (
            bool(path) and (isinstance(path[-1], int) or path[-1] == "optional") and re.search("[*+|{]", node.value)
        )
        # Two spaces before a # make it a comment. After one, it may as well be `Store #4`.
        if re.match(r" #(\S|$)", rest) or (template and re.match(r" #| +#\S", rest)):
            return "YAML takes the text from # on for a comment (a real comment needs two spaces before it, one after)"
        return None


def _too_large(name: str, limit: str) -> ConfigError:
    return ConfigError(Problem("too-large", f"is past the limit of {limit}", "Split the file.", name))
