"""Schemas, and the validation of documents against them."""

from edibatch.schema.library import Library
from edibatch.schema.model import Element, Schema, Segment, Slot
from edibatch.schema.settings import ElementSettings, SchemaSettings, SegmentSettings, SlotSettings
from edibatch.schema.validator import Validator

__all__ = [
    "Element",
    "ElementSettings",
    "Library",
    "Schema",
    "SchemaSettings",
    "Segment",
    "SegmentSettings",
    "Slot",
    "SlotSettings",
    "Validator",
]
