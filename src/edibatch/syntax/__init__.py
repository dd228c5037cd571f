"""Reading, encoding and enveloping. Pure: no clock, ledger or network."""

from edibatch.syntax.custom import CustomSettings
from edibatch.syntax.defaults import default_writer
from edibatch.syntax.edifact.settings import EdifactSettings
from edibatch.syntax.notation import Segment, Value, segments, usual_notation
from edibatch.syntax.protocol import Address, Group, GroupShape, Numbering, Prepared, Writer
from edibatch.syntax.reading.documents import ENVELOPE_PROPERTIES, read
from edibatch.syntax.reading.show import show
from edibatch.syntax.settings import PartnerSettings
from edibatch.syntax.x12.settings import X12Settings

__all__ = [
    "ENVELOPE_PROPERTIES",
    "Address",
    "CustomSettings",
    "EdifactSettings",
    "Group",
    "GroupShape",
    "Numbering",
    "PartnerSettings",
    "Prepared",
    "Segment",
    "Value",
    "Writer",
    "X12Settings",
    "default_writer",
    "read",
    "segments",
    "show",
    "usual_notation",
]
