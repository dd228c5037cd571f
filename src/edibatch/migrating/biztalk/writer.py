"""Writes a document as the XML that BizTalk's EDI disassembler gives to applications."""

from __future__ import annotations

import re
from collections import Counter
from collections.abc import Mapping
from decimal import Decimal
from xml.sax.saxutils import escape

from edibatch.core.documents import COMPONENT, ELEMENT, REPETITION, DocumentType
from edibatch.edi.notation import Fields, segment_texts
from edibatch.edi.schema.model import Node, Schema
from edibatch.edi.schema.order import Order
from edibatch.migrating.biztalk import names
from edibatch.migrating.biztalk.layouts import NO_LAYOUT, SegmentLayout, layouts_of
from edibatch.migrating.loops import continuing

_WHOLE_NUMBER = re.compile("-?[0-9]+")
_AS_REFERENCES = {"\r": "&#13;"}


class InstanceWriter:
    """For documents of one kind. An XSD numbers each further use of a name, as REF_2, so names follow the schema."""

    def __init__(self, kind: DocumentType, schema: Schema | None) -> None:
        self._kind = kind
        self._form = names.INSTANCE_FORMS[kind.standard]
        self._layouts = layouts_of(kind, schema)
        self._order = Order(schema) if schema else None
        self._loops = dict(schema.root.segments()) if schema else {}
        self._names: dict[Node, str] = {}
        self._composite_names: dict[Node, dict[int, str]] = {}
        if schema:
            self._name_nodes(schema.root, Counter())

    def write(self, body: str, control_number: str) -> bytes:
        segments = [text.split(ELEMENT) for text in segment_texts(body)]
        nodes = self._order.place(segments).nodes if self._order else [None] * len(segments)
        root = names.root_name(self._kind)
        lines = [f'<ns0:{root} xmlns:ns0="{self._form.namespace}">', self._header(control_number)]
        open_loops: list[Node] = []
        for fields, node in zip(segments, nodes, strict=True):
            if node:
                kept = continuing(open_loops, self._loops[node], node)
                lines += (f"</ns0:{self._names[loop]}>" for loop in reversed(open_loops[kept:]))
                open_loops = list(self._loops[node])
                lines += (f"<ns0:{self._names[loop]}>" for loop in open_loops[kept:])
            lines.append(self._segment(fields, node))
        lines += (f"</ns0:{self._names[loop]}>" for loop in reversed(open_loops))
        lines.append(self._service_segment(self._form.trailer, [str(len(segments) + 2), control_number]))
        return "\n".join([*lines, f"</ns0:{root}>\n"]).encode()

    def _name_nodes(self, loop: Node, uses: Counter[str]) -> None:
        def numbered(name: str) -> str:
            uses[name] += 1
            return f"{name}_{uses[name]}" if uses[name] > 1 else name

        for node in loop.nodes:
            if node.segment:
                self._names[node] = numbered(node.label)
                composites = _composites(self._layouts.get(node.label, NO_LAYOUT))
                self._composite_names[node] = {position: numbered(name) for position, name in composites.items()}
            else:
                name = f"{node.starts[0].label}Loop"
                uses[name] += 1
                self._names[node] = f"{name}{uses[name]}"
                self._name_nodes(node, uses)

    def _header(self, control_number: str) -> str:
        kind = self._kind
        identifier = COMPONENT.join([kind.type, *kind.version.split(":")])
        first = [control_number, identifier] if self._form.has_version_in_header else [kind.type, control_number]
        return self._service_segment(self._form.header, [*first, *kind.header.split(ELEMENT)])

    def _service_segment(self, tag: str, elements: Fields) -> str:
        """These have no namespace, and EDIFACT's number their elements in another way."""
        parts = []
        for position, text in enumerate(elements, 1):
            name = f"{tag}{position}" if self._form.has_version_in_header else f"{tag}{position:02}"
            components = enumerate(text.split(COMPONENT), 1)
            nested = "".join(_element(f"{name}.{at}", escape(each)) for at, each in components)
            parts.append(_element(name, nested if COMPONENT in text else escape(text)))
        return _element(tag, "".join(parts))

    def _segment(self, fields: Fields, node: Node | None) -> str:
        tag = fields[0]
        layout = self._layouts.get(tag, NO_LAYOUT)
        composites = self._composite_names[node] if node else _composites(layout)
        parts = []
        for position, element in enumerate(fields[1:], 1):
            simple = f"{tag}{position:02}"
            for text in element.split(REPETITION):
                if position not in composites and COMPONENT not in text:
                    parts.append(_element(simple, _value(text, layout.decimals.get((position, 0)))))
                    continue
                name = f"ns0:{composites[position]}" if position in composites else simple
                stem = composites[position][:4] if position in composites else f"{simple}."
                components = (
                    _element(f"{stem}{at:02}", _value(each, layout.decimals.get((position, at))))
                    for at, each in enumerate(text.split(COMPONENT), 1)
                )
                parts.append(_element(name, "".join(components)))
        name = f"ns0:{self._names[node] if node else tag}"
        return f"<{name}>{''.join(parts)}</{name}>"


def _composites(layout: SegmentLayout) -> Mapping[int, str]:
    """By position, in order."""
    return dict(sorted((position, name) for name, positions in layout.composites.items() for position in positions))


def _element(name: str, content: str) -> str:
    return f"<{name}>{content}</{name}>" if content else ""


def _value(text: str, implied_decimals: int | None) -> str:
    """In the XML a number has its decimal point."""
    if implied_decimals and _WHOLE_NUMBER.fullmatch(text):
        return format(Decimal(f"{text}e-{implied_decimals}"), "f")
    return escape(text, _AS_REFERENCES)
