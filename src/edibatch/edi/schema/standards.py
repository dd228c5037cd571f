"""What holds for every document of a standard, whatever its schema: tags, dates, levels and line counts."""

from __future__ import annotations

import re
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field
from typing import NamedTuple

from edibatch.core.documents import Standard
from edibatch.edi.schema.dates import DATE, TIME
from edibatch.edi.schema.model import Reference


class Dated(NamedTuple):
    """A value that is a date or a time. Its form is the one that the code at `code_at` stands for, or else fixed."""

    value_at: Reference
    forms: Mapping[str, str]
    code_at: Reference | None = None


class Levels(NamedTuple):
    """The segment whose first two elements are a level's id and its parent's."""

    tag: str
    numbered: bool
    """Whether the ids must run 1, 2, 3."""


class LineCount(NamedTuple):
    """The segment that says how many lines a document has."""

    start: str
    """All that comes before the number, in the neutral form."""
    tag: str
    value_at: Reference
    counted: Mapping[str, str]
    """By document type, the tag that makes a line."""


@dataclass(frozen=True)
class StandardRules:
    tag: str = r"[^\x00-\x04]*"
    tag_rule: str = ""
    envelope_tags: frozenset[str] = frozenset()
    binary_tags: frozenset[str] = frozenset()
    """Segments whose data may hold control characters."""
    free_form: bool = False
    """A custom format: it may have control characters, blank values and trailing empties, and has subcomponents."""
    dates: Mapping[str, Sequence[Dated]] = field(default_factory=dict)
    levels: Levels | None = None
    line_count: LineCount | None = None

    def is_tag(self, text: str) -> bool:
        return re.fullmatch(self.tag, text) is not None


_X12_FORMS = {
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
_X12_DATES = """
    ACK05 AT705 BAK04 BAK09 BCA06 BCH06 BEG05 BFR06 BFR07 BFR08 BGN03 BHT04 BIA04 BIG01 BIG03 BPR16 BRA02 BSN03 BSS03
    DTM02 G0101 G5002 G6202 ITD04 ITD06 N904 PLB02 PRF04 SCH06 W0603 W1702
"""
_X12_TIMES = "AT706 BGN04 BHT05 BIA05 BSN04 DTM03 G6204 N905"
_X12_CODED_DATES = {"DTP": 3, "DTM": 6, "DMG": 2}
"""The element that holds the date. The one before it gives the form."""

_EDIFACT_FORMS = {
    "2": "DDMMYY",
    "3": "MMDDYY",
    "4": "DDMMCCYY",
    "101": "YYMMDD",
    "102": "CCYYMMDD",
    "201": "YYMMDDHHMM",
    "202": "YYMMDDHHMMSS",
    "203": "CCYYMMDDHHMM",
    "204": "CCYYMMDDHHMMSS",
    "301": "YYMMDDHHMMZZZ",
    "302": "YYMMDDHHMMSSZZZ",
    "303": "CCYYMMDDHHMMZZZ",
    "304": "CCYYMMDDHHMMSSZZZ",
    "401": "HHMM",
    "402": "HHMMSS",
    "602": "CCYY",
    "609": "YYMM",
    "610": "CCYYMM",
    "615": "YYWW",
    "616": "CCYYWW",
    "713": "YYMMDDHHMM[-]YYMMDDHHMM",
    "717": "YYMMDD[-]YYMMDD",
    "718": "CCYYMMDD[-]CCYYMMDD",
    "719": "CCYYMMDDHHMM[-]CCYYMMDDHHMM",
}


def _x12_dates() -> dict[str, list[Dated]]:
    dates: dict[str, list[Dated]] = {}
    for names, form in ((_X12_DATES, DATE), (_X12_TIMES, TIME)):
        for name in names.split():
            dates.setdefault(name[:-2], []).append(Dated(Reference(int(name[-2:])), {"": form}))
    for tag, position in _X12_CODED_DATES.items():
        dates.setdefault(tag, []).append(Dated(Reference(position), _X12_FORMS, Reference(position - 1)))
    return dates


def _by_type(**types: str) -> dict[str, str]:
    return {type_: tag for tag, listed in types.items() for type_ in listed.split()}


STANDARDS: Mapping[Standard, StandardRules] = {
    "x12": StandardRules(
        tag="[A-Z][A-Z0-9]{1,2}",
        tag_rule="A tag is two or three capital letters and digits, a letter first.",
        envelope_tags=frozenset({"ISA", "IEA", "GS", "GE", "ST", "SE"}),
        binary_tags=frozenset({"BIN", "BDS"}),
        dates=_x12_dates(),
        levels=Levels("HL", numbered=True),
        line_count=LineCount(
            "CTT\x01",
            "CTT",
            Reference(1),
            _by_type(PO1="840 843 850 855", POC="860 865", IT1="810", HL="856", LIN="830 832 846 852 862", RCD="861"),
        ),
    ),
    "edifact": StandardRules(
        tag="[A-Z0-9]{3}",
        tag_rule="A tag is three capital letters or digits.",
        envelope_tags=frozenset({"UNA", "UNB", "UNZ", "UNG", "UNE", "UNH", "UNT"}),
        dates={"DTM": [Dated(Reference(1, 2), _EDIFACT_FORMS, Reference(1, 3))]},
        levels=Levels("CPS", numbered=False),
        line_count=LineCount(
            "CNT\x012\x02",
            "CNT",
            Reference(1, 2),
            _by_type(LIN="ORDERS ORDRSP ORDCHG DESADV RECADV INVOIC QUOTES REQOTE SLSRPT"),
        ),
    ),
    "custom": StandardRules(free_form=True),
}
