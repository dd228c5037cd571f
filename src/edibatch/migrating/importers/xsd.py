"""BizTalk's EDI schemas, X12 and EDIFACT, as Microsoft ships them or as they were edited for a partner."""

from __future__ import annotations

import re
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import replace
from typing import NamedTuple

from edibatch.core.documents import DocumentType
from edibatch.core.xmlfile import Node
from edibatch.migrating.biztalk import names
from edibatch.migrating.importers.model import (
    Budget,
    Conversion,
    Element,
    Segment,
    Slot,
    readable,
    segments_of,
    unusable,
    whole_number,
)
from edibatch.migrating.importers.schemas import whole_schema

_TYPE = re.compile(r"X12_(AN|ID|R|DT|TM|B|N[0-9]?)|EDIFACT_(AN|A|N|ID)")
_CODE_LIST = re.compile(r"(?:X12|EDIFACT)_ID_([0-9]+)")
_NOTES = re.compile(r"(.*?)(?:_([0-9]+))?", re.DOTALL)
_RULES = {"paired": "P", "required": "R", "exclusion": "E", "conditional": "C", "listconditional": "L"}
_MOST_QUALIFIERS = 40
"""A longer list is the standard's own, and not a guide's way to tell slots apart."""


class _Child(NamedTuple):
    """An element of the XSD at one place, with the global element that it refers to, if any."""

    use: Node
    definition: Node
    least: int
    most: int | None

    @property
    def name(self) -> str:
        return self.definition.get("name")

    def annotations(self) -> list[Node]:
        nodes = [info for node in (self.definition, self.use) for info in node.all("annotation", "appinfo")]
        return [child for node in nodes for child in node.children]

    def notes(self) -> tuple[str, str]:
        """What people call it, and its number in the standard."""
        match = _NOTES.fullmatch(next(filter(None, (node.get("notes") for node in self.annotations())), ""))
        assert match
        return readable(match[1]), match[2] or ""


def convert_xsd(root: Node, file: str, name: str) -> Conversion:
    reader = _Reader(root, file)
    document, kind = reader.document()
    slots = reader.slots(document, 0)
    if not slots:
        raise unusable(f"{document.name} has no segments", f"{file}:{document.use.line}")
    slots = _with_qualifiers(slots, _qualified_tags(slots))
    schema = whole_schema(slots, kind.standard, type=kind.type, version=reader.version(document, kind))
    return Conversion({name: schema}, notes=list(reader.notes))


class _Reader:
    def __init__(self, root: Node, file: str) -> None:
        self._file = file
        self._root = root
        self._named = {(node.name, node.get("name")): node for node in root.children}
        self._types: dict[Node, Element] = {}
        self._budget = Budget(file)
        self.notes: dict[str, None] = {}
        self._has_rules = all(node.get("X12ConditionDesignator_Check") != "No" for node in root.walk())

    def note(self, text: str) -> None:
        self.notes[text] = None

    def document(self) -> tuple[_Child, DocumentType]:
        found = [(node, kind) for node in self._root.all("element") if (kind := names.root_kind(node.get("name")))]
        if not found:
            remedy = "A BizTalk EDI schema has a root such as X12_00401_850 or EFACT_D96A_INVOIC."
            raise unusable("is an XSD, but not of a BizTalk EDI document", self._file, remedy)
        for other, _ in found[1:]:
            self.note(f"Only the first root was imported, not {other.get('name')}.")
        node, kind = found[0]
        return _Child(node, node, 1, 1), kind

    def version(self, document: _Child, kind: DocumentType) -> str:
        """HIPAA's guides for one type differ by ST03. Their errata (A1, A2) share a schema."""
        if kind.standard == "edifact":
            return kind.version.removesuffix(":UN")
        for child in self._children(document.definition, 0):
            if names.segment_tag(child.name) == "ST":
                third = self._segment(child, "ST", 1).elements[2:3]
                if len(guides := {code[:10] for element in third for code in element.codes}) == 1:
                    return next((guide for guide in guides if guide.startswith(kind.version)), kind.version)
        return kind.version

    def slots(self, parent: _Child, depth: int) -> tuple[Slot, ...]:
        slots: list[Slot] = []
        for child in self._children(parent.definition, depth):
            tag = names.segment_tag(child.name)
            if tag in names.HEADERS + names.TRAILERS or child.most == 0:
                continue
            if tag:
                slots.append(Slot(child.name, child.least, child.most, self._segment(child, tag, depth + 1)))
            elif not (inner := self.slots(child, depth + 1)):
                self.note(f"{child.name} is neither a segment nor a loop of segments, and was left out.")
            elif _is_wrapper(child, inner):
                slots += [replace(slot, least=slot.least if child.least else 0) for slot in inner]
            else:
                slots.append(Slot(child.name, child.least, child.most, slots=inner))
        return tuple(slots)

    def _segment(self, child: _Child, tag: str, depth: int) -> Segment:
        return Segment(tag, child.notes()[0], *self._parts(child, tag, depth))

    def _parts(self, parent: _Child, tag: str | None, depth: int) -> tuple[tuple[Element, ...], tuple[str, ...]]:
        """The elements of a segment or, without a tag, the components of a composite. And the rules between them."""
        parts: list[Element] = []
        positions = {}
        for child in self._children(parent.definition, depth):
            stated = names.element_position(tag, child.name) if tag else names.component_position(child.name)
            # People delete the elements that a partner does not use, and the others keep their places.
            parts += [Element()] * ((stated or 0) - len(parts) - 1)
            parts.append(self._element(child, depth + 1, may_be_composite=tag is not None))
            positions[child.name] = len(parts)
        rules = (self._rule(rule, positions) for node in parent.annotations() for rule in node.all("Rule"))
        return tuple(parts), tuple(dict.fromkeys(filter(None, rules)))

    def _element(self, child: _Child, depth: int, *, may_be_composite: bool) -> Element:
        name, number = child.notes()
        if self._complex_type(child.definition) is None:
            element = self._simple_type(child.definition, "type", depth)
            self._budget.spend(depth, len(element.codes) // 100)
            element = replace(element, id=element.id or number)
        elif may_be_composite:
            components, rules = self._parts(child, None, depth)
            composite = names.composite_id(child.name)
            element = Element(id=composite[0] if composite else "", components=components, rules=rules)
        else:
            raise unusable(f"the component {child.name} has components of its own", self._place(child.use))
        repeat = child.most if may_be_composite and child.most != 0 else 1
        return replace(element, name=name, required=child.least > 0, repeat=repeat)

    def _simple_type(self, user: Node, attribute: str, depth: int) -> Element:
        """The type that an element has, or that a restriction narrows."""
        self._budget.spend(depth)
        name = _local(user.get(attribute))
        if match := _TYPE.fullmatch(name):
            return Element(type=match[1] or match[2].lower().replace("id", "an"))
        node = user.first("simpleType") or self._named.get(("simpleType", name))
        if node is None or (restriction := node.first("restriction")) is None:
            if name != "string" and (name or node):
                self.note(f"The type {name or user.get('name')} was not converted, so any text passes for it.")
            return Element()
        if node not in self._types:
            element = self._restricted(self._simple_type(restriction, "base", depth + 1), restriction)
            if code_list := _CODE_LIST.match(name):
                element = replace(element, id=code_list[1], type="ID" if name.startswith("X12") else "an")
            self._types[node] = element
        return self._types[node]

    def _restricted(self, base: Element, restriction: Node) -> Element:
        least, most, codes = base.least, base.most, []
        for facet in restriction.children:
            if facet.name == "enumeration":
                codes.append(facet.get("value"))
            elif facet.name in ("length", "minLength", "maxLength"):
                length = max(whole_number(facet.get("value"), facet.name, self._place(facet)), 1)
                least = least if facet.name == "maxLength" else length
                most = most if facet.name == "minLength" else length
            elif facet.name not in ("annotation", "simpleType", "whiteSpace"):
                self.note(f"xs:{facet.name} has no counterpart, and is not checked.")
        return replace(base, least=least, most=most, codes=tuple(dict.fromkeys(filter(None, codes))) or base.codes)

    def _rule(self, rule: Node, positions: Mapping[str, int]) -> str | None:
        if not self._has_rules:
            self.note('The relational rules were left out, since the XSD has X12ConditionDesignator_Check="No".')
            return None
        kind = rule.get("subjects").removeprefix("X12ConditionDesignatorX_")
        subjects = [rule.get("qualifier"), *(subject.get("name") for subject in rule.all("Subject"))]
        subjects = list(dict.fromkeys(filter(None, subjects)))
        letter = _RULES.get(kind.replace(" ", "").lower())
        if letter and len(subjects) > 1 and all(subject in positions for subject in subjects):
            return letter + "".join(f"{positions[subject]:02}" for subject in subjects)
        self.note(f"The rule {kind} on {', '.join(subjects)} was left out: its kind or an element of it is unknown.")
        return None

    def _children(self, element: Node, depth: int) -> Iterator[_Child]:
        if complex_type := self._complex_type(element):
            yield from self._particles(complex_type, depth, optional=False)

    def _particles(self, group: Node, depth: int, *, optional: bool) -> Iterator[_Child]:
        for node in group.children:
            self._budget.spend(depth)
            if node.name == "element":
                least, most = self._occurs(node)
                definition = self._global(node) if node.get("ref") else node
                yield _Child(node, definition, 0 if optional else least, most)
            elif node.name in ("sequence", "all", "choice"):
                least, most = self._occurs(node)
                if node.name == "choice" or most != 1:
                    self.note(f"{self._place(node)}: the {node.name} became its parts, in order and once through.")
                yield from self._particles(node, depth, optional=optional or node.name == "choice" or not least)
            elif node.name not in ("annotation", "attribute"):
                self.note(f"{self._place(node)}: xs:{node.name} has no counterpart, and was left out.")

    def _global(self, use: Node) -> Node:
        if definition := self._named.get(("element", _local(use.get("ref")))):
            return definition
        remedy = "Other XSDs are not opened. Copy the definition into this one."
        raise unusable(f"{use.get('ref')} is not defined in this file", self._place(use), remedy)

    def _complex_type(self, element: Node) -> Node | None:
        return element.first("complexType") or self._named.get(("complexType", _local(element.get("type"))))

    def _occurs(self, node: Node) -> tuple[int, int | None]:
        least, most = (
            whole_number(node.get("minOccurs", "1"), "minOccurs", self._place(node)),
            node.get("maxOccurs", "1"),
        )
        return least, None if most in ("unbounded", "*") else whole_number(most, "maxOccurs", self._place(node))

    def _place(self, node: Node) -> str:
        return f"{self._file}:{node.line}"


def _is_wrapper(child: _Child, inner: Sequence[Slot]) -> bool:
    """HIPAA's schemas wrap neighbours that share a tag. The wrapper is no loop, so its first member may repeat."""
    if "_SubLoop" in child.name:
        return True
    tags = {next(segments_of([slot])).tag for slot in inner}
    is_several = len(inner) > 1 or inner[0].most != 1
    return "_Loop" in child.name and child.most == 1 and len(tags) == 1 and is_several


def _local(name: str) -> str:
    return name.rpartition(":")[2]


def _qualifiers(segment: Segment) -> tuple[str, ...]:
    at = 2 if segment.tag == "HL" else 0
    element = segment.elements[at] if len(segment.elements) > at else Element()
    first = element.components[0] if element.components else element
    return first.codes if element.required and first.required and len(first.codes) <= _MOST_QUALIFIERS else ()


def _qualified_tags(slots: Sequence[Slot]) -> set[str]:
    """The tags whose slots take different qualifiers, as NM1, REF and HL do in HIPAA's guides."""
    lists: dict[str, set[tuple[str, ...]]] = {}
    for segment in segments_of(slots):
        lists.setdefault(segment.tag, set()).add(_qualifiers(segment))
    return {tag for tag, codes in lists.items() if len(codes) > 1}


def _with_qualifiers(slots: Sequence[Slot], tags: set[str]) -> tuple[Slot, ...]:
    return tuple(
        replace(
            slot,
            slots=_with_qualifiers(slot.slots, tags),
            qualifier=_qualifiers(slot.segment) if slot.segment and slot.segment.tag in tags else (),
        )
        for slot in slots
    )
