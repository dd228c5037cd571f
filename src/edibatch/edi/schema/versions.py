"""Makes a schema for a version that has no profile, from what the profiles on either side of it agree on."""

from __future__ import annotations

from collections.abc import Mapping
from dataclasses import replace

from edibatch.edi.schema.model import ElementDefinition, Node, Schema, SegmentDefinition
from edibatch.edi.schema.settings import MANY


def across_versions(older: Schema, newer: Schema, *, between: bool) -> Schema:
    """Demands only what both profiles do. Past the newer one, values may have grown and segments moved."""
    segments = {
        tag: _segment(older.segments.get(tag), segment, between=between) for tag, segment in newer.segments.items()
    }
    required = {node.label for _, node in older.root.required}
    nodes = [node if node.label in required else replace(node, usage="optional") for node in newer.root.nodes]
    return replace(
        newer,
        name=f"{newer.standard}-{newer.type.lower()} across versions",
        version="",
        root=_with_segments(replace(newer.root, nodes=tuple(nodes)), segments),
        segments=segments,
        ordered=between and _outline(older.root) == _outline(newer.root),
    )


def _outline(node: Node) -> tuple[object, ...]:
    return node.label, node.usage, node.repeat, *map(_outline, node.nodes)


def _with_segments(node: Node, segments: Mapping[str, SegmentDefinition]) -> Node:
    if node.segment:
        return replace(node, segment=segments.get(node.label, SegmentDefinition(node.label)))
    return replace(node, nodes=tuple(_with_segments(inner, segments) for inner in node.nodes))


def _segment(older: SegmentDefinition | None, newer: SegmentDefinition, *, between: bool) -> SegmentDefinition:
    older = older or SegmentDefinition(newer.tag)
    rules = tuple(rule for rule in newer.rules if rule in older.rules)
    return replace(newer, elements=_parts(older.elements, newer.elements, between=between), rules=rules)


def _parts(
    older: Mapping[int, ElementDefinition], newer: Mapping[int, ElementDefinition], *, between: bool
) -> dict[int, ElementDefinition]:
    return {at: _element(older.get(at, ElementDefinition()), part, between=between) for at, part in newer.items()}


def _element(older: ElementDefinition, newer: ElementDefinition, *, between: bool) -> ElementDefinition:
    free = ElementDefinition(newer.id, newer.name, newer.usage if newer.usage == older.usage else "optional")
    if bool(older.components) != bool(newer.components) or older.type != newer.type:
        return free
    return replace(
        free,
        type=newer.type,
        least=min(older.least, newer.least),
        most=max(older.most, newer.most) if between else MANY,
        repeat=max(older.repeat, newer.repeat) if between or not newer.components else MANY,
        components=_parts(older.components, newer.components, between=between),
    )
