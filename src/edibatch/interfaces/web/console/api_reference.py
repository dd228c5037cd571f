"""The API's OpenAPI description, arranged for a page."""

from __future__ import annotations

from collections.abc import Iterator
from dataclasses import dataclass
from typing import Any


@dataclass(frozen=True, slots=True)
class Field:
    name: str
    place: str
    type: str
    required: bool
    description: str


@dataclass(frozen=True, slots=True)
class Operation:
    method: str
    path: str
    description: str
    fields: tuple[Field, ...]


def operations(openapi: dict[str, Any]) -> list[Operation]:
    schemas = openapi["components"]["schemas"]
    return [
        Operation(method.upper(), path, operation.get("description", ""), tuple(_fields(operation, schemas)))
        for path, methods in sorted(openapi["paths"].items())
        for method, operation in methods.items()
    ]


def _fields(operation: dict[str, Any], schemas: dict[str, Any]) -> Iterator[Field]:
    for each in operation.get("parameters", ()):
        type_ = _type(each["schema"], schemas)
        yield Field(each["name"], each["in"], type_, each.get("required", False), each.get("description", ""))
    for media_type, content in operation.get("requestBody", {}).get("content", {}).items():
        body = _resolved(content["schema"], schemas)
        if media_type != "application/json" or "properties" not in body:
            yield Field(media_type, "body", "rows" if media_type == "application/json" else "file", False, "")
            continue
        for name, field in body["properties"].items():
            required = name in body.get("required", ())
            yield Field(name, "JSON body", _type(field, schemas), required, field.get("description", ""))


def _resolved(schema: dict[str, Any], schemas: dict[str, Any]) -> dict[str, Any]:
    """Follows a reference, and of several alternatives takes the first, since the other is null."""
    if "anyOf" in schema:
        return _resolved(schema["anyOf"][0], schemas)
    return schemas[schema["$ref"].rpartition("/")[2]] if "$ref" in schema else schema


def _type(schema: dict[str, Any], schemas: dict[str, Any]) -> str:
    schema = _resolved(schema, schemas)
    if "enum" in schema:
        return ", ".join(schema["enum"])
    if "items" in schema:
        return f"list of {_type(schema['items'], schemas)}s"
    return str(schema.get("format") or schema.get("type", ""))
