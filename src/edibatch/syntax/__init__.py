"""Reading, encoding and enveloping. Pure: no clock, ledger or network."""

from edibatch.syntax.acknowledgment import Acknowledgment, Answer, Finding, Report, UnreadableAcknowledgmentError
from edibatch.syntax.comparison import Difference, differences
from edibatch.syntax.custom import CustomSettings
from edibatch.syntax.defaults import default_writer
from edibatch.syntax.edifact.settings import EdifactSettings
from edibatch.syntax.notation import Segment, Value, quoted, segments, usual_notation
from edibatch.syntax.protocol import Address, Group, GroupShape, Numbering, Prepared, Writer
from edibatch.syntax.reading.acknowledgments import ACKNOWLEDGMENT_TYPES, is_acknowledgment, read_acknowledgment
from edibatch.syntax.reading.documents import ENVELOPE_PROPERTIES, read
from edibatch.syntax.reading.grammar import plain_number
from edibatch.syntax.reading.show import show
from edibatch.syntax.reading.survey import DOUBTS
from edibatch.syntax.settings import PartnerSettings
from edibatch.syntax.x12.functional_ids import FUNCTIONAL_IDS
from edibatch.syntax.x12.settings import X12Settings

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
