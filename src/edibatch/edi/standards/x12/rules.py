"""What holds for every X12 transaction set, whatever its schema."""

from __future__ import annotations

from edibatch.edi.dates import DATE, TIME
from edibatch.edi.notation import ElementPosition
from edibatch.edi.standards.rules import Dated, Hierarchy, LineCount, StandardRules, by_type
from edibatch.edi.standards.x12.versions import RELEASE

_FORMS = {
    "D8": "CCYYMMDD",
    "D6": "YYMMDD",
    "DB": "MMDDCCYY",
    "DT": "CCYYMMDDHHMM",
    "CM": "CCYYMM",
    "CY": "CCYY",
    "TM": "HHMM",
    "TS": "HHMMSS",
    "RD8": "CCYYMMDD-CCYYMMDD",
    "RD6": "YYMMDD-YYMMDD",
    "RDT": "CCYYMMDDHHMM-CCYYMMDDHHMM",
}
_DATES = """
    ACK05 AT705 BAK04 BAK09 BCA06 BCH06 BEG05 BFR06 BFR07 BFR08 BGN03 BHT04 BIA04 BIG01 BIG03 BPR16 BRA02 BSN03 BSS03
    DTM02 G0101 G5002 G6202 ITD04 ITD06 N904 PLB02 PRF04 SCH06 W0603 W1702
"""
_TIMES = "AT706 BGN04 BHT05 BIA05 BSN04 DTM03 G6204 N905"
_CODED_DATES = {"DTP": 3, "DTM": 6, "DMG": 2}
"""The element that holds the date. The one before it gives the form."""


def _dates() -> dict[str, list[Dated]]:
    dates: dict[str, list[Dated]] = {}
    for names, form in ((_DATES, DATE), (_TIMES, TIME)):
        for name in names.split():
            dates.setdefault(name[:-2], []).append(Dated(ElementPosition(int(name[-2:])), {"": form}))
    for tag, position in _CODED_DATES.items():
        dates.setdefault(tag, []).append(Dated(ElementPosition(position), _FORMS, ElementPosition(position - 1)))
    return dates


def _release(version: str) -> int | None:
    return int(match[0]) if (match := RELEASE.match(version)) else None


RULES = StandardRules(
    release=_release,
    tag="[A-Z][A-Z0-9]{1,2}",
    tag_rule="A tag is two or three capital letters and digits, a letter first.",
    envelope_tags=("ISA", "GS", "ST", "SE", "GE", "IEA"),
    binary_tags=frozenset({"BIN", "BDS"}),
    dates=_dates(),
    hierarchy=Hierarchy("HL", child_flag=True),
    line_count=LineCount(
        "CTT\x01",
        "CTT",
        ElementPosition(1),
        by_type(PO1="840 843 850 855", POC="860 865", IT1="810", HL="856", LIN="830 832 846 852 862", RCD="861"),
    ),
)
