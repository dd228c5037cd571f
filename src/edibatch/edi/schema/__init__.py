"""Schemas, and the validation of documents against them."""

from edibatch.edi.schema.library import Library
from edibatch.edi.schema.model import Element, Schema, Segment, Slot
from edibatch.edi.schema.settings import ElementSettings, SchemaSettings, SegmentSettings, SlotSettings
from edibatch.edi.schema.validator import Validator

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
