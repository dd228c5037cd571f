"""Reads the XML that BizTalk applications already write: EDI documents and batch control messages."""

from __future__ import annotations

from typing import BinaryIO

from edibatch.core.documents import Chunk
from edibatch.core.xmlfile import is_xml, parse
from edibatch.edi.schema import Library
from edibatch.migrating.biztalk.control import ControlMessage, control_messages
from edibatch.migrating.biztalk.instances import documents

__all__ = ["ControlMessage", "is_xml", "read_xml"]


def read_xml(file: BinaryIO, name: str, schemas: Library | None = None) -> list[ControlMessage] | Chunk:
    """Raises InputError for a file that cannot be read. A fault in one document is among the chunk's problems."""
    root = parse(file, name)
    if root.name.lower() == "controlmessage":
        return control_messages(root, name)
    return documents(root, name, schemas or Library(None))
