"""JSON Schemas with which editors complete and check a workspace's YAML files."""

from __future__ import annotations

import ast
import inspect
import json
from collections.abc import Iterator, Mapping
from functools import cache
from itertools import pairwise
from types import ModuleType
from typing import Any

from pydantic import TypeAdapter
from pydantic.json_schema import GenerateJsonSchema, JsonSchemaValue
from pydantic_core.core_schema import ModelSchema

from edibatch.config import WorkspaceSettings
from edibatch.core.settings import Settings
from edibatch.data.extraction.settings import InboundMapSettings, InboundVariantSettings
from edibatch.data.mapping import MapSettings, VariantSettings
from edibatch.edi.schema import SchemaSettings

FOLDER = ".schemas"

_MODELS: dict[str, Any] = {
    "edibatch": WorkspaceSettings,
    "map": MapSettings | VariantSettings | InboundMapSettings | InboundVariantSettings,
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


class _WithHints(GenerateJsonSchema):
    def field_title_should_be_set(self, schema: Any) -> bool:
        """A title that repeats the key only pushes its description down in the editor's hint."""
        return False

    def model_schema(self, schema: ModelSchema) -> JsonSchemaValue:
        """Describes each key by its field's docstring.

        Pydantic's `use_attribute_docstrings` would parse every model's source whenever any command starts.
        """
        described, model = super().model_schema(schema), schema["cls"]
        docstrings = {name: text for base in reversed(model.__mro__) for name, text in _field_docstrings(base)}
        for name, field in model.model_fields.items():
            if name in docstrings:
                described["properties"][field.alias or name]["description"] = docstrings[name]
        return described


def _field_docstrings(model: type) -> Iterator[tuple[str, str]]:
    if issubclass(model, Settings):
        for pair in pairwise(_classes(inspect.getmodule(model))[model.__name__].body):
            match pair:
                case ast.AnnAssign(target=ast.Name(name)), ast.Expr(ast.Constant(str(text))):
                    yield name, inspect.cleandoc(text)


@cache
def _classes(module: ModuleType) -> dict[str, ast.ClassDef]:
    return {node.name: node for node in ast.parse(inspect.getsource(module)).body if isinstance(node, ast.ClassDef)}


def schema_files() -> dict[str, bytes]:
    """The schemas' contents, by path within the workspace."""
    files = {}
    for name, model in _MODELS.items():
        schema = _as_editors_see(TypeAdapter(model).json_schema(schema_generator=_WithHints))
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
