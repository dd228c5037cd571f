"""JSON Schemas with which editors complete and check a workspace's YAML files."""

from __future__ import annotations

import json
from collections.abc import Mapping
from typing import Any

from pydantic import TypeAdapter
from pydantic.json_schema import GenerateJsonSchema

from edibatch.config import WorkspaceSettings
from edibatch.mapping import MapSettings, VariantSettings
from edibatch.schema import SchemaSettings

FOLDER = ".schemas"

_MODELS: dict[str, Any] = {
    "edibatch": WorkspaceSettings,
    "map": MapSettings | VariantSettings,
    "schema": SchemaSettings,
}

# We read every scalar as text and convert it later. An editor sees 004010 and 850 as numbers and true as a boolean,
# but `yes`, "100" and ${LIMIT} as text.
_SEEN_AS = {
    "string": ["string", "number", "boolean"],
    "integer": ["integer", "string"],
    "number": ["number", "string"],
    "boolean": ["boolean", "string"],
}


class _WithoutTitles(GenerateJsonSchema):
    """A title that repeats the key only pushes its description down in the editor's hint."""

    def field_title_should_be_set(self, schema: Any) -> bool:
        return False


def schema_files() -> dict[str, bytes]:
    """By path within the workspace."""
    files = {}
    for name, model in _MODELS.items():
        schema = _as_editors_see(TypeAdapter(model).json_schema(schema_generator=_WithoutTitles))
        text = json.dumps({"$schema": GenerateJsonSchema.schema_dialect, **schema}, indent=2)
        files[f"{FOLDER}/{name}.json"] = f"{text}\n".encode()
    return files


def link(path: str) -> bytes:
    """The first line of a YAML file, which tells an editor its schema."""
    name = {"maps": "map", "schemas": "schema"}.get(path.partition("/")[0], "edibatch")
    return f"# yaml-language-server: $schema={'../' * path.count('/')}{FOLDER}/{name}.json\n".encode()


def _as_editors_see(schema: Any) -> Any:
    if not isinstance(schema, Mapping):
        return schema
    loose = dict(schema)
    for key, value in schema.items():
        if key in ("properties", "$defs"):
            loose[key] = {name: _as_editors_see(item) for name, item in value.items()}
        elif key in ("anyOf", "oneOf", "allOf", "prefixItems"):
            loose[key] = list(map(_as_editors_see, value))
        elif key in ("items", "additionalProperties"):
            loose[key] = _as_editors_see(value)
        elif key == "type":
            kinds = [value] if isinstance(value, str) else value
            loose[key] = list(dict.fromkeys(seen for kind in kinds for seen in _SEEN_AS.get(kind, [kind])))
        elif key == "enum":
            loose[key] = [*value, *(int(item) for item in value if isinstance(item, str) and item.isdecimal())]
    return loose
