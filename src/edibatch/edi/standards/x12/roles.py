"""What X12's common segments are for."""

from edibatch.edi.standards.roles import SegmentRoles

_ABOUT_A_PARTY = ("N2", "N3", "N4", "REF", "PER")
_QUALIFIED = "AMT CUR DTM DTP G61 G62 MAN MEA N1 N9 NM1 NTE PER PID QTY REF SAC TXI"

ROLES = SegmentRoles(
    qualified=frozenset(_QUALIFIED.split()),
    first_pairs={"PO1": 6, "IT1": 6, "POC": 8, "LIN": 2, "ACK": 7, "SLN": 9, "PER": 3},
    distributions={"SDQ": 22},
    parties={"N1": _ABOUT_A_PARTY, "NM1": _ABOUT_A_PARTY},
    summary=frozenset(["CTT", "TDS"]),
    controls=frozenset(["CTT", "LS", "LE"]),
    whole_elements=True,
)
