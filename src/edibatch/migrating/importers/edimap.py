"""Reads a Milyn/Smooks edimap, versions 1.0 to 1.7, with the files that it imports."""

from __future__ import annotations

import re
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, replace
from pathlib import Path

from edibatch.core.xmlfile import Node, parse
from edibatch.migrating.importers.model import Budget, Element, Segment, Slot, segments_of, unusable, whole_number

_DELIMITERS = {
    "field": "element",
    "segment": "segment",
    "component": "component",
    "sub-component": "subcomponent",
    "escape": "release",
}
_LEVELS = ("field", "component", "sub-component")
_TRUNCATABLE = ("truncatableSegments", "truncatableFields", "truncatableComponents")
_TYPES = {
    **dict.fromkeys(["", "String"], ""),
    **dict.fromkeys(["Short", "Integer", "Long", "BigInteger"], "N0"),
    **dict.fromkeys(["Numeric", "Float", "Double", "Decimal", "BigDecimal"], "R"),
}
_FORMATS = {"yyyyMMdd": ("DT", 8), "yyMMdd": ("DT", 6), "HHmm": ("TM", 4), "HHmmss": ("TM", 6)}
_TAG = re.compile(r"\^?(\w+)")


@dataclass(frozen=True, slots=True)
class Edimap:
    title: str
    """The xmltag of the whole message."""
    delimiters: Mapping[str, str]
    slots: tuple[Slot, ...]
    """A slot is named by its xmltag. A segment with segments inside it is a loop that starts with that segment."""
    truncate: bool
    notes: Sequence[str]


@dataclass(frozen=True, slots=True)
class _File:
    path: Path
    name: str
    root: Node

    def place(self, node: Node) -> str:
        return f"{self.name}:{node.line}"


def read_edimap(root: Node, path: Path) -> Edimap:
    file = _File(path, path.name, root)
    message, delimiters = root.first("segments"), root.first("delimiters")
    if message is None or delimiters is None:
        raise unusable("an edimap needs <delimiters> and <segments>", file.place(root))
    reader = _Reader(file, delimiters)
    if not (slots := reader.slots(message, file, {}, 0)):
        raise unusable("the edimap has no segments", file.place(message))
    truncate = reader.truncate()
    return Edimap(message.get("xmltag"), reader.needed_delimiters(slots), slots, truncate, list(reader.notes))


class _Reader:
    def __init__(self, file: _File, delimiters: Node) -> None:
        self._budget = Budget(file.name)
        self._files: dict[Path, _File] = {}
        self._segments: dict[Node, dict[str, Node]] = {}
        self._truncatable: dict[bool, dict[str, None]] = {True: {}, False: {}}
        self._used: set[str] = set()
        self._decimal_point = delimiters.get("decimalSeparator", ".") == "."
        self.notes: dict[str, None] = {}
        self.delimiters = {ours: text for theirs, ours in _DELIMITERS.items() if (text := delimiters.get(theirs))}
        if "element" not in self.delimiters or "segment" not in self.delimiters:
            raise unusable("<delimiters> needs `field` and `segment`", file.place(delimiters))
        # This suffix tells Smooks to pass over line breaks when it reads.
        self.delimiters["segment"] = self.delimiters["segment"].removesuffix("!$")
        if repeat := delimiters.get("fieldRepeat"):
            self._note(
                f"fieldRepeat was not converted: custom formats have no repeating fields. Each field is written once, "
                f"and a {repeat} in the data is not escaped."
            )

    def needed_delimiters(self, slots: Sequence[Slot]) -> dict[str, str]:
        """An edimap must name all four, so one that it never uses may be a copy of another, or the value of ISA16."""
        has_isa = any(segment.tag == "ISA" for segment in segments_of(slots))
        if has_isa and "component" in self._used:
            self._note("ISA16 holds the component delimiter, which is not allowed in data. Let edibatch write ISA.")
        texts = list(self.delimiters.values())
        unused = {"component", "subcomponent"} - self._used
        return {
            name: text
            for name, text in self.delimiters.items()
            if name not in unused or not (has_isa or texts.count(text) > 1)
        }

    def truncate(self) -> bool:
        """A map truncates everywhere or nowhere. A reader that allows truncation also takes the full form."""
        may, may_not = self._truncatable[True], self._truncatable[False]
        if may and may_not:
            self._note(
                f"Only some parts are truncatable, and a map truncates all or none. Trailing empty fields are kept "
                f"everywhere, as {next(iter(may_not))} needs, and so also in {next(iter(may))}."
            )
        return not may_not

    def slots(self, parent: Node, file: _File, overrides: Mapping[str, str], depth: int) -> tuple[Slot, ...]:
        slots = []
        for node in parent.children:
            self._budget.spend(depth)
            if node.name not in ("segment", "segmentGroup") or (occurs := _occurs(node, file)).most == 0:
                continue
            if node.name == "segment":
                slots.append(self._segment(node, occurs, file, overrides, depth + 1))
            elif inner := self.slots(node, file, overrides, depth + 1):
                slots.append(replace(occurs, name=node.get("xmltag") or inner[0].name, slots=inner))
        return tuple(slots)

    def _segment(self, node: Node, occurs: Slot, file: _File, overrides: Mapping[str, str], depth: int) -> Slot:
        tag = self._tag(node, file)
        fields: tuple[Element, ...] = ()
        inner: tuple[Slot, ...] = ()
        definitions = self._definitions(node, file, overrides, depth)
        settings = definitions[-1][2] if definitions else overrides
        for definition, where, nested in definitions:
            fields += self._parts(definition, where, 0, settings)
            inner += self.slots(definition, where, nested, depth)
        name = node.get("xmltag") or tag
        if unknown := not fields and bool(node.get("segref") or node.get("nodeTypeRef")):
            self._note(
                f"{file.place(node)}: the fields of {tag} are not known. The map writes one column there, and the "
                f"schema lets any pass. Supply the imported file and import again, or write the fields into the map."
            )
        self._count_truncatable(node, tag, len(fields), settings.get(_TRUNCATABLE[0]))
        slot = Slot(name, segment=Segment(tag, name, (Element(name),) if unknown else fields, open=unknown))
        return (
            replace(occurs, name=name, slots=(slot, *inner))
            if inner
            else replace(occurs, name=name, segment=slot.segment)
        )

    def _definitions(
        self, node: Node, file: _File, overrides: Mapping[str, str], depth: int
    ) -> list[tuple[Node, _File, Mapping[str, str]]]:
        """A segment and those it refers to, each with what the imports on the way say of truncation."""
        self._budget.spend(depth, len(file.root.children))
        found = [(node, file, overrides)]
        reference = node.get("nodeTypeRef") or node.get("segref")
        namespace, _, code = reference.partition(":")
        for source in file.root.all("import") if reference else ():
            if source.get("namespace") == namespace and (other := self._imported(source, file)):
                if (target := self._by_code(other.root).get(code)) is None:
                    raise unusable(f"{other.name} has no segment {code}", file.place(node))
                said = {key: source.get(key) for key in _TRUNCATABLE if source.get(key)}
                return found + self._definitions(target, other, {**said, **overrides}, depth + 1)
        return found

    def _by_code(self, root: Node) -> dict[str, Node]:
        if root not in self._segments:
            self._segments[root] = {node.get("segcode"): node for node in root.all("segments", "segment")}
        return self._segments[root]

    def _imported(self, source: Node, file: _File) -> _File | None:
        """Only ever a local file. For a URL or a path on Java's class path, one of its name beside the edimap."""
        resource = source.get("resource").replace("\\", "/")
        relative = resource.rpartition("/")[2] if resource.startswith("/") or ":" in resource else resource
        path = file.path.parent / relative
        try:
            if not path.is_file():
                self._note(f"{file.place(source)}: the imported file {relative} is not there.")
                return None
            if (path := path.resolve()) not in self._files:
                with path.open("rb") as stream:
                    self._files[path] = _File(path, relative, parse(stream, relative))
        except OSError as error:
            raise unusable(f"{relative[:200]} cannot be read: {error.strerror}", file.place(source)) from None
        return self._files[path]

    def _tag(self, node: Node, file: _File) -> str:
        code = node.get("segcode")
        if not (match := _TAG.match(code)):
            raise unusable(f'segcode "{code}" does not start with a segment\'s tag', file.place(node))
        if match[1] != code:
            self._note(
                f'{file.place(node)}: segcode "{code}" is a pattern. {match[1]} is written; the rest is unchecked.'
            )
        return match[1]

    def _parts(self, parent: Node, file: _File, level: int, overrides: Mapping[str, str]) -> tuple[Element, ...]:
        self._budget.spend(0, len(parent.children))
        parts = []
        for position, node in enumerate(parent.all(_LEVELS[level]), 1):
            name = node.get("xmltag") or f"{node.name}-{position}"
            inner = self._parts(node, file, level + 1, overrides) if level + 1 < len(_LEVELS) else ()
            if inner:
                self._used.add(delimiter := _DELIMITERS[_LEVELS[level + 1]])
                if delimiter not in self.delimiters:
                    raise unusable(f"<delimiters> needs `{_LEVELS[level + 1]}` for {name}", file.place(node))
                self._count_truncatable(node, name, len(inner), overrides.get(_TRUNCATABLE[level + 1]))
            part = Element(components=inner) if inner else self._value(node, file)
            parts.append(replace(part, name=name, required=_is_true(node.get("required"))))
        return tuple(parts)

    def _value(self, node: Node, file: _File) -> Element:
        least, most = (whole_number(node.get(key, "0"), key, file.place(node)) for key in ("minLength", "maxLength"))
        written = node.get("dataType") or node.get("type")
        parameters = node.get("dataTypeParameters") or node.get("typeParameters")
        if written in ("Date", "Time") and (known := _FORMATS.get(parameters.removeprefix("format=").rstrip(";"))):
            return Element(type=known[0], least=known[1], most=known[1])
        kind = _TYPES.get(written)
        if kind is None or parameters or (kind == "R" and not self._decimal_point):
            kind, described = "", f"{written} {parameters}".strip()
            self._note(f"The type {described} was not converted: such values are written as they come, unchecked.")
        return Element(type=kind, least=least or 1, most=most or None)

    def _count_truncatable(self, node: Node, name: str, parts: int, override: str | None) -> None:
        if parts > 1:
            self._truncatable[_is_true(override or node.get("truncatable"))][name] = None

    def _note(self, text: str) -> None:
        self.notes[text] = None


def _occurs(node: Node, file: _File) -> Slot:
    least, most = (node.get(key, "1").strip() for key in ("minOccurs", "maxOccurs"))
    return Slot(
        least=0 if least == "-1" else whole_number(least, "minOccurs", file.place(node)),
        most=None if most in ("-1", "unbounded") else whole_number(most, "maxOccurs", file.place(node)),
    )


def _is_true(text: str) -> bool:
    return text.strip().lower() in ("true", "1")
