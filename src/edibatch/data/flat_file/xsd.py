"""Reads the flat-file annotations of a BizTalk XSD."""

from __future__ import annotations

import codecs
import math
import re
from collections.abc import Mapping
from pathlib import Path
from typing import cast, get_args

from edibatch.core import limits, xmlfile
from edibatch.core.problems import ConfigError, InputError, Problem
from edibatch.core.xmlfile import Node
from edibatch.data.flat_file.model import LINE_BREAK, ChildOrder, Field, FlatFileSchema, Group, Part, Record

_GROUPS = ("sequence", "choice", "all")
_CODE_PAGES = {"65001": "utf-8", "1200": "utf-16-le", "1201": "utf-16-be", "20127": "ascii", "37": "cp037"}
_ISO_8859_CODE_PAGES = 28590
_DATE_TYPES = ("date", "dateTime", "time")
_DATE_DIRECTIVES = {
    "yyyy": "%Y",
    "yy": "%y",
    "MMMM": "%B",
    "MMM": "%b",
    "MM": "%m",
    "M": "%m",
    "dd": "%d",
    "d": "%d",
    "HH": "%H",
    "H": "%H",
    "hh": "%I",
    "h": "%I",
    "mm": "%M",
    "m": "%M",
    "ss": "%S",
    "s": "%S",
    "fff": "%f",
    "ff": "%f",
    "f": "%f",
    "tt": "%p",
    "zzz": "%z",
    "%": "%%",
    "'": "",
}


def load_schema(path: Path, name: str) -> FlatFileSchema:
    """Raises ConfigError for a file that is no usable flat-file schema. `name` is how messages call it."""
    try:
        with path.open("rb") as file:
            root = xmlfile.parse(file, name)
    except OSError as error:
        remedy = "Correct the path, which starts at the workspace."
        raise ConfigError(Problem("unreadable", f"cannot be read: {error.strerror}", remedy, name)) from None
    except InputError as error:
        raise ConfigError(*error.problems) from None
    return _Reader(root, name).schema()


def is_flat_file_schema(root: Node) -> bool:
    return root.name == "schema" and _annotation(root, "schemaInfo").get("standard") == "Flat File"


def _annotation(node: Node, name: str) -> dict[str, str]:
    found = node.all("annotation", "appinfo", name)
    return {key: value for info in found for key, value in info.attributes.items()}


def _unprefixed(name: str) -> str:
    return name.rpartition(":")[2]


class _Reader:
    def __init__(self, root: Node, file: str) -> None:
        self._root = root
        self._file = file
        self._info = _annotation(root, "schemaInfo")
        self._globals = {(node.name, node.get("name")): node for node in root.children}
        self._parts = 0

    def schema(self) -> FlatFileSchema:
        elements = self._root.all("element")
        if not (elements and is_flat_file_schema(self._root)):
            remedy = 'Give the XSD that the flat file disassembler uses. Its schemaInfo has standard="Flat File".'
            raise self._error(self._root, "is not a flat-file schema", remedy)
        name = self._info.get("root_reference")
        root = self._element(self._global("element", name, self._root) if name else elements[0], depth=0)
        if not isinstance(root, Record):
            raise self._error(self._root, "its root is a field, not a record")
        return FlatFileSchema(
            self._file,
            root,
            self._encoding(),
            counts_bytes=self._info.get("count_positions_by_byte") == "true",
            keeps_empty_fields=self._info.get("suppress_empty_nodes") != "true",
        )

    def _encoding(self) -> str:
        page = self._info.get("codepage") or "65001"
        name = _CODE_PAGES.get(page, f"cp{page}")
        if page.isdecimal() and 0 < int(page) - _ISO_8859_CODE_PAGES <= 16:
            name = f"iso8859-{int(page) - _ISO_8859_CODE_PAGES}"
        try:
            return codecs.lookup(name).name
        except LookupError:
            raise self._error(self._root, f"the code page {page} is not known") from None

    def _element(self, use: Node, depth: int, *, positional: bool = False) -> Field | Record:
        """An xs:element or xs:attribute. `positional` says whether it lies in a positional record."""
        self._parts += 1
        if depth > limits.SCHEMA_NESTING or self._parts > limits.IMPORTED_PARTS:
            message = f"has more than {limits.SCHEMA_NESTING} levels or {limits.IMPORTED_PARTS:,} parts"
            raise self._error(use, message, "Check for a record that holds itself.")
        definition = self._global(use.name, use.get("ref"), use) if use.get("ref") else use
        content = definition.first("complexType") or self._globals.get(
            ("complexType", _unprefixed(definition.get("type")))
        )
        if content:
            return self._record(use, definition, content, depth, positional=positional)
        if _annotation(use, "recordInfo") and definition.get("type"):
            self._global("complexType", definition.get("type"), use)
        return self._field(use, definition, positional=positional)

    def _record(self, use: Node, definition: Node, content: Node, depth: int, *, positional: bool) -> Record:
        info = _annotation(definition, "recordInfo") | _annotation(use, "recordInfo")
        positional = positional or info.get("structure") == "positional"
        tag = info.get("tag_name", "")
        orders = [info.get("child_order"), self._info.get("default_child_order"), "prefix" if tag else "infix"]
        order = next(each for each in orders if each in get_args(ChildOrder))
        early = ("allow_early_termination", "early_terminate_optional_fields")
        return Record(
            self._name(definition),
            *self._occurrences(use),
            is_positional=positional,
            tag=tag,
            tag_offset=self._number(info, "tag_offset", use) if positional else 0,
            delimiter="" if positional else self._characters(info, "child_delimiter", use),
            child_order=cast(ChildOrder, order),
            repeat_delimiter=self._characters(info, "repeating_delimiter", use),
            escape=self._characters(info, "escape_char", use),
            may_end_early=(
                any(self._info.get(key) == "true" for key in early)
                if positional
                else info.get("suppress_trailing_delimiters") == "true"
            ),
            children=self._children(content, depth + 1, positional=positional),
        )

    def _children(self, content: Node, depth: int, *, positional: bool) -> tuple[Part, ...]:
        """In the order of the file, in which attributes stand among the elements by their `sequence_number`."""
        parts: list[Part] = []
        attributes = []
        for node in content.children:
            if node.name == "attribute":
                attributes.append((self._number(_annotation(node, "fieldInfo"), "sequence_number", node), node))
            elif node.name == "element":
                parts.append(self._element(node, depth, positional=positional))
            elif node.name in _GROUPS or node.name == "group":
                parts += self._group(node, depth, positional=positional)
            elif node.name != "annotation":
                raise self._error(node, f"xs:{node.name} cannot be read in a flat-file schema", "Write its parts out.")
        for number, node in sorted(attributes, key=lambda pair: pair[0] or math.inf):
            parts.insert(number - 1 if number else len(parts), self._element(node, depth, positional=positional))
        return tuple(parts)

    def _group(self, node: Node, depth: int, *, positional: bool) -> tuple[Part, ...]:
        """A sequence that occurs just once is only its parts."""
        if depth > limits.SCHEMA_NESTING:
            raise self._error(node, f"has more than {limits.SCHEMA_NESTING} levels")
        least, most = self._occurrences(node)
        if node.name == "group":
            children = self._children(self._global("group", node.get("ref"), node), depth + 1, positional=positional)
        else:
            children = self._children(node, depth, positional=positional)
        if node.name != "choice" and (least, most) == (1, 1):
            return children
        return (Group(least, most, node.name == "choice", children),)

    def _field(self, use: Node, definition: Node, *, positional: bool) -> Field:
        info = _annotation(definition, "fieldInfo") | _annotation(use, "fieldInfo")
        length = self._number(info, "pos_length", use)
        if positional and not length:
            raise self._error(use, f"{definition.get('name')} lies in a positional record, and has no pos_length")
        is_attribute = use.name == "attribute"
        least, most = (int(use.get("use") == "required"), 1.0) if is_attribute else self._occurrences(use)
        xsd_type = _unprefixed(definition.get("type"))
        date_form = info.get("datetime_format", "") if xsd_type in _DATE_TYPES else ""
        return Field(
            self._name(definition),
            least,
            most,
            is_attribute,
            offset=self._number(info, "pos_offset", use),
            length=length,
            padding=self._characters({"pad_char_type": "default"} | info, "pad_char", use) or " " * positional,
            padded_on_left=info.get("justification") == "right",
            quote=self._characters(info, "wrap_char", use),
            date_form=re.sub("|".join(_DATE_DIRECTIVES), lambda match: _DATE_DIRECTIVES[match[0]], date_form),
            xsd_type=xsd_type,
        )

    def _characters(self, info: Mapping[str, str], key: str, node: Node) -> str:
        """A delimiter or the like, which is given as text, in hex, or as the schema's default."""
        kind = info.get(f"{key}_type", "char" if key in info else "none")
        text = info.get(key, "")
        if kind == "default" or (key == "child_delimiter" and key not in info and f"{key}_type" not in info):
            kind = self._info.get(f"{key}_type", "char")
            text = self._info.get(f"default_{key}", "")
        if kind == "hex":
            try:
                text = "".join(chr(int(code, 16)) for code in text.split())
            except (ValueError, OverflowError):
                raise self._error(node, f'{key} "{text}" is not hex, such as 0x0D 0x0A') from None
        return "" if kind == "none" else re.sub("\r\n?", LINE_BREAK, text)

    def _name(self, definition: Node) -> str:
        form = definition.get("form") or self._root.get(f"{definition.name}FormDefault")
        is_global = self._globals.get((definition.name, definition.get("name"))) is definition
        namespace = self._root.get("targetNamespace") if is_global or form == "qualified" else ""
        return f"{{{namespace}}}{definition.get('name')}" if namespace else definition.get("name")

    def _occurrences(self, node: Node) -> tuple[int, float]:
        least = self._number(node.attributes, "minOccurs", node, default=1)
        if node.get("maxOccurs") == "unbounded":
            return least, math.inf
        return least, self._number(node.attributes, "maxOccurs", node, default=1)

    def _number(self, values: Mapping[str, str], key: str, node: Node, default: int = 0) -> int:
        text = values.get(key, "").strip()
        if text and not re.fullmatch("[0-9]{1,9}", text):
            raise self._error(node, f'{key} "{text[:20]}" is not a whole number')
        return int(text or default)

    def _global(self, kind: str, name: str, user: Node) -> Node:
        if found := self._globals.get((kind, _unprefixed(name))):
            return found
        remedy = "If another XSD defines it, copy the definition into this one."
        raise self._error(user, f"the {kind} {name} is not defined here", remedy)

    def _error(self, node: Node, message: str, remedy: str = "Correct the XSD.") -> ConfigError:
        return ConfigError(Problem("bad-flat-file-schema", message, remedy, f"{self._file}:{node.line}"))
