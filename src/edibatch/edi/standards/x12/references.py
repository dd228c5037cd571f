"""Where X12's transaction sets have their own number, and the numbers that they refer to."""

from __future__ import annotations

from functools import cache

from edibatch.edi.references import ReferenceRule

_HEADINGS = {
    "204": "B204",
    "210": "B302 B303",
    "214": "B1001 B1002",
    "810": "BIG02 BIG04",
    "812": "BCD02 BCD07 BCD10",
    "820": "TRN02",
    "824": "BGN02",
    "830": "BFR02 BFR11",
    "832": "BCT02",
    "834": "BGN02",
    "835": "TRN02",
    "840": "BQT02",
    "843": "BQR02",
    "846": "BIA03",
    "850": "BEG03",
    "855": "BAK03 BAK08",
    "856": "BSN02",
    "860": "BCH03",
    "861": "BRA01",
    "862": "BSS02 BSS10",
    "865": "BCA03",
    "870": "BSR03",
    "875": "G5003",
    "880": "G0102 G0104",
    "940": "W0502 W0503",
    "943": "W0602 W0604 W0606",
    "944": "W1703 W1704 W1705",
    "945": "W0602 W0604 W0606",
    "990": "B102",
    **dict.fromkeys(["270", "271", "276", "277", "278", "837"], "BHT03"),
}
"""The elements that a set has once. The first is its own number."""
_DETAILS = {
    "277": "TRN02",
    "820": "RMR02",
    "824": "OTI03",
    "835": "CLP01",
    "837": "CLM01",
    **dict.fromkeys(["856", "861", "870"], "PRF01"),
}
_FREIGHT = ("204", "210", "214", "990")
_QUALIFIERS = "PO|IV|BM|CN|CO|ON|SI|VN"
"""Purchase order, invoice, bill of lading, carrier's number, customer's order, dealer's order, shipment, vendor's."""


@cache
def reference_rules(document_type: str) -> list[ReferenceRule]:
    headings = enumerate(_HEADINGS.get(document_type, "").split())
    rules = [ReferenceRule.at(name, own=not index, once=True) for index, name in headings]
    rules += [ReferenceRule.at(name, own=name == "CLM01") for name in _DETAILS.get(document_type, "").split()]
    rules += [ReferenceRule(tag, f"{tag}*", rf"({_QUALIFIERS})\x01") for tag in ("REF", "N9")]
    if document_type in _FREIGHT:
        rules.append(ReferenceRule("L11", "L1101", "", after=rf"\x01(?:{_QUALIFIERS})[\x01\x04]"))
    return rules
