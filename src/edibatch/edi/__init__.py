"""Reads, writes and validates EDI. It touches no clock, ledger or network. Schemas are in `edi.schema`."""

from edibatch.edi.acknowledgment import (
    Acknowledgment,
    DocumentResponse,
    Finding,
    GroupResponse,
    UnreadableAcknowledgmentError,
)
from edibatch.edi.notation import SplitSegment, Value, quoted, segments
from edibatch.edi.reading.comparison import Difference, differences
from edibatch.edi.reading.documents import ENVELOPE_PROPERTIES, read
from edibatch.edi.reading.envelope_checks import is_damage
from edibatch.edi.reading.envelope_scan import ENVELOPE_FAULTS
from edibatch.edi.reading.show import show
from edibatch.edi.standards import (
    ACKNOWLEDGMENT_TYPES,
    STANDARDS,
    AnyPartner,
    StandardName,
    default_writer,
    is_acknowledgment,
    is_business_answer,
    is_own_number,
    read_acknowledgment,
    read_business_answer,
    reference_texts,
    usual_delimiters,
    usual_notation,
)
from edibatch.edi.standards.custom import CustomSettings
from edibatch.edi.standards.edifact.partner import EdifactSettings
from edibatch.edi.standards.grammar import plain_number
from edibatch.edi.standards.standard import Standard
from edibatch.edi.standards.x12.functional_ids import FUNCTIONAL_IDS
from edibatch.edi.standards.x12.partner import X12Settings
from edibatch.edi.writing.protocol import EnvelopeAddress, GroupShape, Numbering, OutgoingGroup, Prepared, Writer
from edibatch.edi.writing.settings import PartnerSettings

__all__ = [
    "ACKNOWLEDGMENT_TYPES",
    "ENVELOPE_FAULTS",
    "ENVELOPE_PROPERTIES",
    "FUNCTIONAL_IDS",
    "STANDARDS",
    "Acknowledgment",
    "AnyPartner",
    "CustomSettings",
    "Difference",
    "DocumentResponse",
    "EdifactSettings",
    "EnvelopeAddress",
    "Finding",
    "GroupResponse",
    "GroupShape",
    "Numbering",
    "OutgoingGroup",
    "PartnerSettings",
    "Prepared",
    "SplitSegment",
    "Standard",
    "StandardName",
    "UnreadableAcknowledgmentError",
    "Value",
    "Writer",
    "X12Settings",
    "default_writer",
    "differences",
    "is_acknowledgment",
    "is_business_answer",
    "is_damage",
    "is_own_number",
    "plain_number",
    "quoted",
    "read",
    "read_acknowledgment",
    "read_business_answer",
    "reference_texts",
    "segments",
    "show",
    "usual_delimiters",
    "usual_notation",
]
