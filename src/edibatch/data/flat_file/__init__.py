"""Flat files, parsed to XML by their BizTalk schema."""

from edibatch.data.flat_file.model import FlatFileSchema
from edibatch.data.flat_file.parser import read_messages
from edibatch.data.flat_file.xsd import load_schema

__all__ = ["FlatFileSchema", "load_schema", "read_messages"]
