"""Schemas, and the validation of documents against them."""

from edibatch.schema.library import Library
from edibatch.schema.model import Element, Schema, Segment, Slot
from edibatch.schema.order import FIRST_POSITION
from edibatch.schema.settings import ElementSettings, SchemaSettings, SegmentSettings, SlotSettings
from edibatch.schema.validator import Validator

__all__ = [
    "FIRST_POSITION",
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
