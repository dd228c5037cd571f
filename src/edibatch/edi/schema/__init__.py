"""Schemas, and the validation of documents against them."""

from edibatch.edi.schema.library import Library
from edibatch.edi.schema.model import ElementDefinition, Node, Schema, SegmentDefinition
from edibatch.edi.schema.settings import ElementSettings, NodeSettings, SchemaSettings, SegmentSettings
from edibatch.edi.schema.validator import Validator

__all__ = [
    "ElementDefinition",
    "ElementSettings",
    "Library",
    "Node",
    "NodeSettings",
    "Schema",
    "SchemaSettings",
    "SegmentDefinition",
    "SegmentSettings",
    "Validator",
]
