"""What holds for every EDIFACT message, whatever its schema."""

from __future__ import annotations

import re

from edibatch.edi.notation import ElementPosition
from edibatch.edi.standards.rules import Dated, Hierarchy, LineCount, StandardRules, by_type

_FORMS = {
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


def _release(version: str) -> int | None:
    """A directory is named for its year and a letter, and the first was of 1988."""
    match = re.match("D([0-9]{2})([A-C])", version)
    return (int(match[1]) - 80) % 100 * 100 + ord(match[2]) if match else None


RULES = StandardRules(
    release=_release,
    tag="[A-Z0-9]{3}",
    tag_rule="A tag is three capital letters or digits.",
    envelope_tags=("UNA", "UNB", "UNG", "UNH", "UNT", "UNE", "UNZ"),
    dates={"DTM": [Dated(ElementPosition(1, 2), _FORMS, ElementPosition(1, 3))]},
    hierarchy=Hierarchy("CPS", child_flag=False),
    line_count=LineCount(
        "CNT\x012\x02",
        "CNT",
        ElementPosition(1, 2),
        by_type(LIN="ORDERS ORDRSP ORDCHG DESADV RECADV INVOIC QUOTES REQOTE SLSRPT"),
    ),
)
