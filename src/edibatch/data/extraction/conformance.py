"""Holds an inbound map against its schema, before any document comes."""

from __future__ import annotations

from collections.abc import Iterator

from edibatch.core.documents import DocumentType
from edibatch.core.problems import Problem
from edibatch.data.extraction.model import Field, InboundVariant, Pattern, Position
from edibatch.data.extraction.structure import Structure
from edibatch.edi.schema import ElementDefinition, Library, Schema
from edibatch.edi.schema.elements import value_fault

_FITTING_TYPES = {"DT": ("text", "date"), "TM": ("text", "time")}


def schemas_for(variant: InboundVariant, library: Library, preferred: list[tuple[str, ...]]) -> list[Schema]:
    """Those that its documents may come under. `preferred` has each partner's own schemas.

    A map without a version is held against every version of its type that has a schema.
    """
    kind: DocumentType = variant.kind
    versions = [kind.version] if kind.version else library.versions(kind) or [""]
    found = (library.find(kind._replace(version=version), own) for own in preferred or [()] for version in versions)
    return [schema for schema in dict.fromkeys(found) if schema]


def check_variant(variant: InboundVariant, schemas: list[Schema]) -> list[Problem]:
    """The mistakes that it has under every one of the schemas."""
    found = [{(each.code, each.place, each.element): each for each in _mistakes(variant, one)} for one in schemas]
    return [problem for key, problem in found[0].items() if all(key in other for other in found)] if found else []


def _mistakes(variant: InboundVariant, schema: Schema) -> Iterator[Problem]:
    yield from Structure(variant, schema).mistakes
    for pattern in variant.patterns:
        for position, text in pattern.literals.items():
            yield from _at_every_place(pattern, position, text, schema)
        for field in pattern.fields:
            yield from _at_every_place(pattern, field.position, field, schema)


def _at_every_place(pattern: Pattern, position: Position, value: str | Field, schema: Schema) -> list[Problem]:
    """A guide may define a tag differently in each place. Only what fits none of them is a mistake."""
    definitions = [node.segment for node, _ in schema.places.get(pattern.tag, ())] or [schema.segment(pattern.tag)]
    name, found = position.name(pattern.tag), []
    for definition in definitions:
        if not (definition and definition.elements):
            return []
        element = definition.elements.get(position.element)
        if element and element.components:
            element = element.components.get(position.component or 1)
        if element is None:
            mistake = None if schema.open else ("unused-element", f"the schema {schema.name} has no {name}")
        else:
            mistake = _mistake(element, value, name)
        if not mistake:
            return []
        found.append(Problem(*mistake, place=pattern.place, segment=pattern.tag, element=name))
    return found[:1]


def _mistake(element: ElementDefinition, value: str | Field, name: str) -> tuple[str, str] | None:
    """A code and a message."""
    if element.usage == "unused":
        return "unused-element", f"{name} is always empty in this guide"
    if isinstance(value, str):
        fault = value_fault(element, value, name)
        return (fault.code, f"no valid document can match: {fault.message}") if fault else None
    function, places = value.conversion
    if value.conversion.type not in _FITTING_TYPES.get(element.type, (value.conversion.type,)):
        return "bad-template", f"{name} is a {_FITTING_TYPES[element.type][1]}, which {function} cannot read"
    implied = int(element.type[1:]) if element.type[:1] == "N" and element.type[1:].isdecimal() else 0
    if implied and function and (function, places) != ("implied", implied):
        return "bad-template", f"{name} has {implied} implied decimal places: write implied({value.column}, {implied})"
    return None
