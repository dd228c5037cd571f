"""Lays the settings of a schema, its definition files and what it extends over one another, to make a Schema."""

from __future__ import annotations

import re
from collections.abc import Mapping, Sequence
from dataclasses import replace
from typing import Any, NamedTuple, TypeVar

from edibatch.core import limits
from edibatch.core.problems import ConfigError, Problem, suggestion
from edibatch.core.yamlfile import KeyPath, YamlFile
from edibatch.edi.notation import ElementPosition
from edibatch.edi.schema.model import ElementDefinition, Node, Rule, Schema, SegmentDefinition
from edibatch.edi.schema.settings import (
    ChangeSettings,
    ElementSettings,
    NodeSettings,
    PlaceSettings,
    SchemaSettings,
    SegmentSettings,
    parse_rule,
    position_of,
)
from edibatch.edi.standards import STANDARDS
from edibatch.edi.standards.custom import CUSTOM

Defined = TypeVar("Defined", SegmentDefinition, Node)


class Layer(NamedTuple):
    """One file, read."""

    file: YamlFile
    settings: SchemaSettings


class _At(NamedTuple):
    """A place in a file. `at / key` is a place within it."""

    file: YamlFile
    path: KeyPath = ()

    def __truediv__(self, step: str | int) -> _At:
        return _At(self.file, (*self.path, step))

    def __str__(self) -> str:
        return self.file.place(*self.path)


def build(name: str, layers: Sequence[Layer], *, built_in: bool = False, thorough: bool = False) -> Schema:
    """Later layers lie over earlier ones. `thorough` also resolves the last layer's definitions that nothing uses."""
    builder = _Builder(layers)
    root = builder.root()
    if thorough:
        builder.resolve_all(layers[-1])
    tags = {node.label for node, _ in root.segments()}
    if builder.inherited("open"):
        tags.update(tag for layer in layers for tag in layer.settings.segments)
    segments = {tag: segment for tag in tags if (segment := builder.segment(tag))}
    if builder.problems:
        raise ConfigError(*dict.fromkeys(builder.problems))
    kind = builder.inherited("type") or "", builder.inherited("version") or ""
    is_open, numbered = bool(builder.inherited("open")), bool(builder.inherited("numbered_levels"))
    return Schema(name, builder.standard, *kind, is_open, built_in, root, segments, numbered)


def _with(base: Defined, **values: Any) -> Defined:
    """The base, with those of the values that are set."""
    return replace(base, **{key: value for key, value in values.items() if value is not None})


def _depth(element: ElementDefinition) -> int:
    return 1 + max(map(_depth, element.components.values())) if element.components else 0


class _Builder:
    def __init__(self, layers: Sequence[Layer]) -> None:
        self._layers = layers
        self._elements: dict[str, ElementDefinition] = {}
        self._segments: dict[str, SegmentDefinition | None] = {}
        self._resolving: list[str] = []
        self.problems: list[Problem] = []
        self.standard: str = self.inherited("standard") or CUSTOM.name
        self._standard_rules = STANDARDS[self.standard].rules

    def inherited(self, key: str) -> Any:
        values = (getattr(layer.settings, key) for layer in reversed(self._layers))
        return next((value for value in values if value is not None), None)

    def _mistake(self, at: _At, message: str, remedy: str | None = None) -> None:
        self.problems.append(Problem("bad-schema", message, remedy, str(at)))

    def resolve_all(self, layer: Layer) -> None:
        for key in layer.settings.elements:
            self._shared_element(key, _At(layer.file))
        for tag in layer.settings.segments:
            self.segment(tag)

    def _shared_element(self, key: str, used_at: _At) -> ElementDefinition:
        if key in self._elements:
            return self._elements[key]
        if key in self._resolving or len(self._resolving) > limits.SCHEMA_NESTING:
            self._mistake(used_at, f"the element {key} is defined by way of itself, or of too many others")
            return ElementDefinition()
        layers = [layer for layer in self._layers if key in layer.settings.elements]
        if not layers:
            known = {key for layer in self._layers for key in layer.settings.elements}
            hint = "The types are AN, ID, N0 to N9, R, DT, TM, B, a, n and an, as in M AN 1/30 or C an..35."
            remedy = f"{suggestion(key, known)} {hint}" if known else hint
            self._mistake(used_at, f"`{key}` is neither a type nor a key of `elements`", remedy)
            return ElementDefinition()
        self._resolving.append(key)
        element = ElementDefinition()
        for layer in layers:
            element = self._element(element, layer.settings.elements[key], _At(layer.file) / "elements" / key)
        self._elements[self._resolving.pop()] = element
        return element

    def _element(self, base: ElementDefinition, settings: ElementSettings, at: _At) -> ElementDefinition:
        usage = base.usage
        if settings.use:
            base = self._shared_element(settings.use, at)
            usage = usage if base.usage == "optional" else base.usage
        least, most = settings.length or (base.least, base.most)
        components = self._parts(base.components, settings.components, at / "components")
        element = ElementDefinition(
            id=settings.use or base.id,
            name=base.name if settings.name is None else settings.name,
            usage=settings.usage or usage,
            type=settings.type or base.type,
            least=least,
            most=most,
            codes=base.codes if settings.codes is None else frozenset(settings.codes),
            repeat=settings.repeat or base.repeat,
            components=components,
            rules=self._rules(base.rules, settings.rules, components, at / "rules"),
        )
        if components and element.constrains_value:
            self._mistake(at, "a composite has no type, length or codes of its own", "Set them under `components`.")
        if any(component.repeat > 1 for component in components.values()):
            self._mistake(at, "a component cannot repeat", "Set `repeat` on the whole element.")
        if _depth(element) > (2 if self._standard_rules.free_form else 1):
            self._mistake(at, "components are nested too deeply", "Only custom formats have subcomponents.")
            return ElementDefinition()
        return element

    def _parts(
        self, base: Mapping[int, ElementDefinition], settings: Mapping[str | int, ElementSettings] | None, at: _At
    ) -> Mapping[int, ElementDefinition]:
        if not settings:
            return base
        parts = dict(base)
        for key, part in settings.items():
            position = position_of(key)
            parts[position] = self._element(parts.get(position, ElementDefinition()), part, at / key)
        return dict(sorted(parts.items()))

    def _rules(
        self, base: tuple[Rule, ...], texts: Sequence[str] | None, parts: Mapping[int, ElementDefinition], at: _At
    ) -> tuple[Rule, ...]:
        if not texts:
            return base if texts is None else ()
        rules = [Rule(*parse_rule(text)) for text in texts]
        for text, rule in zip(texts, rules, strict=True):
            if (last := max(rule.positions)) > max(parts, default=0):
                self._mistake(at, f"the rule {text} names position {last:02}, which is not defined", "Define it.")
        return tuple(dict.fromkeys([*base, *rules]))

    def segment(self, tag: str) -> SegmentDefinition | None:
        if tag not in self._segments:
            segment = None
            for layer in self._layers:
                if settings := layer.settings.segments.get(tag):
                    at = _At(layer.file) / "segments" / tag
                    self._check_tag(tag, at)
                    segment = self._segment(segment or SegmentDefinition(tag), settings, at)
            self._segments[tag] = segment
        return self._segments[tag]

    def _segment(self, base: SegmentDefinition, settings: SegmentSettings, at: _At) -> SegmentDefinition:
        if settings.name is None and settings.elements is None and settings.rules is None:
            return base
        elements = self._parts(base.elements, settings.elements, at / "elements")
        rules = self._rules(base.rules, settings.rules, elements, at / "rules")
        return _with(base, name=settings.name, elements=elements, rules=rules)

    def _check_tag(self, tag: str, at: _At) -> None:
        standard = self._standard_rules
        if tag in standard.envelope_tags:
            self._mistake(at, f"{tag} belongs to the envelope, which a schema does not describe", "Leave it out.")
        elif not standard.is_tag(tag):
            self._mistake(at, f'"{tag}" is not a segment tag', standard.tag_rule)

    def root(self) -> Node:
        root = Node("")
        with_structure = [index for index, layer in enumerate(self._layers) if layer.settings.structure]
        for layer in self._layers[max(with_structure, default=0) :]:
            at = _At(layer.file)
            if layer.settings.structure:
                root = Node("", nodes=self._nodes(layer.settings.structure, at / "structure"))
            for path, change in layer.settings.change.items():
                root = self._change(root, path.split("/"), change, at / "change" / path)
        return root

    def _nodes(self, structure: Sequence[NodeSettings], at: _At) -> tuple[Node, ...]:
        return tuple(self._node(settings, at / index) for index, settings in enumerate(structure))

    def _node(self, settings: NodeSettings, at: _At) -> Node:
        node = self._placed(self._new_node(settings.segment or settings.loop or "", settings, at), settings, at)
        if settings.level and node.starts[0].label != "HL":
            self._mistake(at / "level", "only HL has a level", "Use `qualifier`.")
        if qualifiers := settings.qualifier or settings.level:
            return _qualified(node, qualifiers, settings.qualifier_at)
        return node

    def _new_node(self, label: str, settings: PlaceSettings, at: _At) -> Node:
        if settings.structure:
            return Node(label)
        self._check_tag(label, at)
        return Node(label, segment=self.segment(label) or SegmentDefinition(label))

    def _placed(self, node: Node, settings: PlaceSettings, at: _At) -> Node:
        """The node with what the settings say of it. A loop's `elements` and `rules` are its first segment's."""
        usage = settings.usage or ("required" if settings.at_least else None)
        node = _with(node, name=settings.name, usage=usage, repeat=settings.repeat, at_least=settings.at_least)
        if node.at_least > node.repeat:
            self._mistake(at, f"`at_least` is {node.at_least}, but `repeat` is only {node.repeat}")
        if node.segment:
            if settings.structure:
                self._mistake(at, f"{node.label} is a segment, and only a loop has a `structure`")
            return replace(node, segment=self._segment(node.segment, settings, at))
        if settings.structure:
            first, *others = self._nodes(settings.structure, at / "structure")
            if not self._standard_rules.free_form and first.segment:
                first = replace(first, usage="required", repeat=1, at_least=1)
            elif settings.structure[0].usage is None:
                first = replace(first, usage="required")
            if not first.starts[0].qualifiers and node.nodes:
                first = _qualified(first, node.starts[0].qualifiers, None)
            node = replace(node, nodes=(first, *others))
        if settings.elements is None and settings.rules is None:
            return node
        content = PlaceSettings.model_construct(elements=settings.elements, rules=settings.rules)
        return replace(node, nodes=(self._placed(node.nodes[0], content, at), *node.nodes[1:]))

    def _change(self, loop: Node, steps: Sequence[str], change: ChangeSettings, at: _At) -> Node:
        step, *deeper = (step.strip() for step in steps)
        nodes = list(loop.nodes)
        adding = change.after is not None and not deeper
        wanted = change.after if adding and change.after else step
        index = _find(nodes, wanted, split=not adding)
        if index is None:
            where = f"the loop {loop.label}" if loop.label else "the structure"
            remedy = f"{suggestion(wanted, (node.label for node in nodes))} To add a segment, say `after` which."
            self._mistake(at, f"{where} has no {wanted}", remedy)
        elif adding:
            label, qualifiers = _parse_step(step)
            added = self._placed(self._new_node(label, change, at), change, at)
            nodes.insert(index + 1, _qualified(added, qualifiers, None))
        elif deeper and nodes[index].segment:
            self._mistake(at, f"{step} is a segment, not a loop", "Set its elements under `elements`.")
        elif deeper:
            nodes[index] = self._change(nodes[index], deeper, change, at)
        else:
            nodes[index] = self._placed(nodes[index], change, at)
        return replace(loop, nodes=tuple(nodes))


def _parse_step(step: str) -> tuple[str, frozenset[str]]:
    label, *qualifiers = re.split(r"[*+,]", step.partition("#")[0])
    return label, frozenset(qualifiers)


def _find(nodes: list[Node], step: str, *, split: bool) -> int | None:
    """Which node a step of a path means. A qualifier without a node of its own gets a copy of the general one."""
    label, qualifiers = _parse_step(step)
    named = [index for index, node in enumerate(nodes) if label in (node.label, node.starts[0].label)]
    if "#" in step:
        named = [index for number, index in enumerate(named, 1) if str(number) == step.partition("#")[2]]
    exact = [index for index in named if nodes[index].starts[0].qualifiers == qualifiers]
    general = [index for index in named if not nodes[index].starts[0].qualifiers]
    if exact or not qualifiers:
        return next(iter(exact or named), None)
    if not general:
        return next((index for index in named if qualifiers <= nodes[index].starts[0].qualifiers), None)
    index = general[0]
    if split:
        original = nodes[index]
        # The qualified node may now be the only one used, so the general one cannot stay required.
        nodes[index : index + 1] = [_qualified(original, qualifiers, None), _relaxed(original)]
    return index


def _relaxed(node: Node) -> Node:
    return replace(node, usage="optional") if node.usage == "required" else node


def _qualified(node: Node, qualifiers: Sequence[str] | frozenset[str], position: str | None) -> Node:
    """A copy that takes only these qualifiers. It shares no node with the original, so that each has one place."""
    if node.nodes:
        first, *others = node.nodes
        copies = (_qualified(first, qualifiers, position), *map(_copied, others))
        return replace(node, nodes=copies)
    default = ElementPosition(3) if node.label == "HL" else ElementPosition(1)
    reference = ElementPosition(*map(int, position.split("-"))) if position else default
    return replace(node, qualifiers=frozenset(qualifiers), qualifier_at=reference)


def _copied(node: Node) -> Node:
    return replace(node, nodes=tuple(map(_copied, node.nodes)))
