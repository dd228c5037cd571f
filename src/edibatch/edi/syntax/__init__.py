"""Reading, encoding and enveloping. Pure: no clock, ledger or network."""

from edibatch.edi.syntax.acknowledgment import Acknowledgment, Answer, Finding, Report, UnreadableAcknowledgmentError
from edibatch.edi.syntax.comparison import Difference, differences
from edibatch.edi.syntax.custom import CustomSettings
from edibatch.edi.syntax.defaults import default_writer
from edibatch.edi.syntax.edifact.settings import EdifactSettings
from edibatch.edi.syntax.notation import Segment, Value, quoted, segments, usual_notation
from edibatch.edi.syntax.protocol import Address, Group, GroupShape, Numbering, Prepared, Writer
from edibatch.edi.syntax.reading.acknowledgments import ACKNOWLEDGMENT_TYPES, is_acknowledgment, read_acknowledgment
from edibatch.edi.syntax.reading.documents import ENVELOPE_PROPERTIES, read
from edibatch.edi.syntax.reading.envelope_scan import DOUBTS
from edibatch.edi.syntax.reading.grammar import plain_number
from edibatch.edi.syntax.reading.show import show
from edibatch.edi.syntax.settings import PartnerSettings
from edibatch.edi.syntax.x12.functional_ids import FUNCTIONAL_IDS
from edibatch.edi.syntax.x12.settings import X12Settings

__all__ = [
    "ACKNOWLEDGMENT_TYPES",
    "DOUBTS",
    "ENVELOPE_PROPERTIES",
    "FUNCTIONAL_IDS",
    "Acknowledgment",
    "Address",
    "Answer",
    "CustomSettings",
    "Difference",
    "EdifactSettings",
    "Finding",
    "Group",
    "GroupShape",
    "Numbering",
    "PartnerSettings",
    "Prepared",
    "Report",
    "Segment",
    "UnreadableAcknowledgmentError",
    "Value",
    "Writer",
    "X12Settings",
    "default_writer",
    "differences",
    "is_acknowledgment",
    "plain_number",
    "quoted",
    "read",
    "read_acknowledgment",
    "segments",
    "show",
    "usual_notation",
]
