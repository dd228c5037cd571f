"""The checks that every document gets."""

import pytest
from support.schemas import body, faults, validator_for

from edibatch.core import limits
from edibatch.core.documents import DocumentType
from edibatch.edi.schema import Library

PROFILES = Library(None)


def validator(type_):
    found = PROFILES.validator(
        DocumentType("x12", type_, "003040") if type_.isdigit() else DocumentType("edifact", type_, "D:93A:UN")
    )
    assert found.schema is None
    return found


@pytest.mark.parametrize(
    ("type_", "text", "expected"),
    [
        (
            "204",
            "B2*1~n1*x~ABCD*1~~SE*1~",
            [("bad-tag", 3, "n1"), ("bad-tag", 4, "ABCD"), ("bad-tag", 5, ""), ("envelope-segment", 6, "SE")],
        ),
        ("IFTMIN", "BGM+1~N1+x~", [("bad-tag", 3, "N1")]),
        ("204", "", [("empty-document", None, None)]),
        ("204", "N3*a*b\r\nc~", [("control-character", 2, "N302")]),
        ("275", "BIN*3*a\nb~", []),
        ("837", "DTP*472*RD8*20270101-20270231~DTP*472*D8*20270228~DTP*1*UN*x~", [("not-a-date", 2, "DTP03")]),
        ("837", "BHT*0019*00*1*20271301*2460~", [("not-a-date", 2, "BHT04"), ("not-a-time", 2, "BHT05")]),
        ("204", "DTM*002*270228~DTM*002****D8*20270229~", [("not-a-date", 3, "DTM06")]),
        (
            "IFTMIN",
            "DTM+1:20270229:102~DTM+1:202701042400:203~",
            [("not-a-date", 2, "DTM01-2"), ("not-a-date", 3, "DTM01-2")],
        ),
        ("IFTMIN", "DTM+1:2027010420270105:718~DTM+1:202701041530CET:303~DTM+1:x:999~DTM+1:x~DTM+1::102~", []),
        ("850", "PO1*1~PO1~PID*F~CTT*002~", []),
        ("850", "PO1*1~CTT*2~", [("wrong-line-count", 3, "CTT01")]),
        ("810", "IT1*1~PO1*1~CTT*2~", [("wrong-line-count", 4, "CTT01")]),
        ("856", "HL*1**S~HL*2*1*I~LIN*1~CTT*1~", [("wrong-line-count", 5, "CTT01")]),
        ("846", f"LIN*1~CTT*{'9' * 5000}~", [("wrong-line-count", 3, "CTT01")]),
        ("204", "CTT*7~", []),
        ("ORDERS", "LIN+1~CNT+1:40~CNT+2:1~CNT+27:3~", []),
        ("ORDERS", "LIN+1~CNT+2:2~", [("wrong-line-count", 3, "CNT01-2")]),
        ("837", "HL*1**20*1~HL*2*1*22*0~HL*3**20*1~HL*04*3*22~", []),
        ("837", "HL*1**S~HL*3*1*O~HL*4*3*I~", []),
        ("856", "HL*S1**S~HL*10*S1*O~HL*7*10*I~", []),
        ("837", "HL*1**S~HL*1*1*O~HL*3*1*I~", [("level-number", 3, "HL01")]),
        ("837", "HL*1**S~HL*2*2*O~HL*3*9*I~", [("level-parent", 3, "HL02"), ("level-parent", 4, "HL02")]),
        ("837", "HL*1**S*0~HL*2*1*O~", [("level-parent", 3, "HL02")]),
        ("DESADV", "CPS+A~CPS+7+A~", []),
        ("DESADV", "CPS+1~CPS+1~CPS+3+2~", [("level-number", 3, "CPS01"), ("level-parent", 4, "CPS02")]),
    ],
    ids=lambda value: str(value)[:40],
)
def test_checks(type_, text, expected):
    assert faults(validator(type_), text) == expected


def test_a_schema_may_demand_that_levels_count_up(tmp_path):
    strict = validator_for(tmp_path, "{standard: x12, open: true, numbered_levels: true, structure: [HL M many]}")
    assert faults(strict, "HL*1**S~HL*2*1*O~") == []
    assert faults(strict, "HL*1**S~HL*3*1*O~HL*4*3*I~") == [("level-number", 3, "HL01")]


def test_a_custom_format_without_a_schema_has_no_rules():
    assert faults(PROFILES.validator(DocumentType("custom")), "order line*a\tb~SE~") == []


def test_a_document_of_100_000_segments():
    members = "".join(f"HL*{number}*1*I~LIN**UP*1~" for number in range(2, 50_001))
    good = body(f"BSN*00*01*20270104*1530~HL*1**S~{members}CTT*50000~")
    found = (
        Library(None)
        .validator(DocumentType("x12", "856", "004010"))
        .validate([good, good, good.replace("50000", "5", 1)])
    )
    assert {index: [(p.code, p.position) for p in problems] for index, problems in found.items()} == {
        2: [("level-number", 100_000)]
    }


def test_faults_past_the_limit_are_counted():
    problems = validator("204").validate([body("x~" * (limits.FAULTS_PER_DOCUMENT + 5))])[0]
    assert len(problems) == limits.FAULTS_PER_DOCUMENT + 1
    assert problems[-1].message == "and 5 more faults"
