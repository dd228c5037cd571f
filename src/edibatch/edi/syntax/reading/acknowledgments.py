"""Which documents are acknowledgments, and who reads each."""

from __future__ import annotations

from edibatch.core.documents import Chunk, DocumentType
from edibatch.edi.syntax.acknowledgment import Acknowledgment
from edibatch.edi.syntax.edifact.acknowledgments import read_control
from edibatch.edi.syntax.x12.acknowledgments import read_functional_acknowledgment, read_interchange_acknowledgment

_READERS = {
    ("x12", "TA1"): read_interchange_acknowledgment,
    ("x12", "997"): read_functional_acknowledgment,
    ("x12", "999"): read_functional_acknowledgment,
    ("edifact", "CONTRL"): read_control,
}

ACKNOWLEDGMENT_TYPES = tuple(document_type for _, document_type in _READERS)


def is_acknowledgment(kind: DocumentType) -> bool:
    return (kind.standard, kind.type) in _READERS


def read_acknowledgment(chunk: Chunk, index: int) -> Acknowledgment:
    """Raises UnreadableAcknowledgmentError if what it says is in any doubt."""
    kind = chunk.kinds[index]
    envelope = {name: value for name, column in chunk.properties.items() if (value := column.values[index])}
    return _READERS[kind.standard, kind.type](kind.type, chunk.bodies[index], envelope)
