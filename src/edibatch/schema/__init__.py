"""Schemas, and the validation of documents against them."""

from edibatch.schema.settings import ElementSettings, SchemaSettings, SegmentSettings, SlotSettings

__all__ = ["ElementSettings", "SchemaSettings", "SegmentSettings", "SlotSettings"]
