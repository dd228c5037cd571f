"""Former names, until their importers have moved."""

# ruff: noqa
# fmt: off
from edibatch.edi import *
from edibatch.edi import binary as binary, EnvelopeAddress, OutgoingGroup, DocumentResponse, GroupResponse, ENVELOPE_FAULTS
Address = EnvelopeAddress
Group = OutgoingGroup
Answer = DocumentResponse
Report = GroupResponse
DOUBTS = ENVELOPE_FAULTS
