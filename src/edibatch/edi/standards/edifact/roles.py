"""What EDIFACT's common segments are for."""

from edibatch.edi.standards.edifact.decimals import with_points
from edibatch.edi.standards.roles import SegmentRoles

_QUALIFIED = "ALC CNT CTA DTM FTX GIN IMD LOC MEA MOA NAD PCD PIA PRI QTY RFF TAX"

ROLES = SegmentRoles(
    qualified=frozenset(_QUALIFIED.split()),
    first_pairs={"PIA": 2},
    parties={"NAD": ("LOC", "FII", "RFF", "CTA", "COM")},
    summary=frozenset(["UNS", "CNT"]),
    controls=frozenset(["UNS", "CNT"]),
    with_points=with_points,
)
