"""Flat files, parsed to XML by their BizTalk schema."""

from edibatch.data.flat_file.model import FlatFileSchema, local_name
from edibatch.data.flat_file.parser import read_messages
from edibatch.data.flat_file.xsd import load_schema

__all__ = ["FlatFileSchema", "load_schema", "local_name", "read_messages"]
