"""The numbers by which a document is found."""

import pytest
from support.schemas import body

from edibatch import edi
from edibatch.core.documents import DocumentType
from edibatch.edi.references import Reference, parse_references, reference_text


def references(type_, *texts):
    kind = DocumentType("x12" if type_.isdigit() else "edifact", type_)
    found = map(parse_references, edi.reference_texts(kind, list(map(body, texts))))
    return [[f"{each.name}={each.value}{'!' * edi.is_own_number(kind, each)}" for each in one] for one in found]


@pytest.mark.parametrize(
    ("type_", "text", "expected"),
    [
        ("850", "BEG*00*SA*PO-1**20270104~REF*DP*7~REF*CO*C 1 ~N9*VN*V1~", ["BEG03=PO-1!", "REF*CO=C 1", "N9*VN=V1"]),
        ("855", "BAK*00*AD*PO-1*20270104~", ["BAK03=PO-1!"]),
        ("810", "BIG*20270104*I1**PO-1~REF*BM*B1~REF*BM*B1~", ["BIG02=I1!", "BIG04=PO-1", "REF*BM=B1"]),
        ("856", "BSN*00*S1~PRF*PO-1~PRF*PO-2***20270104~PRF*PO-1~", ["BSN02=S1!", "PRF01=PO-1", "PRF01=PO-2"]),
        ("837", "BHT*0019*00*B1~CLM*C1*10~CLM*C2*20~", ["BHT03=B1!", "CLM01=C1!", "CLM01=C2!"]),
        ("214", "B10*PRO1**ABCD~L11*PO-1*PO~L11*X*ZZ~", ["B1001=PRO1!", "L1101=PO-1"]),
        ("INVOIC", "BGM+380+I1:2+9~RFF+ON:PO-1:5~RFF+VA:DE1~RFF+DQ:D1~", ["BGM02=I1!", "RFF+ON=PO-1", "RFF+DQ=D1"]),
        ("850", f"MSG*BEG*00*SA*NO~BEG*00*SA**X~REF*PO*{'9' * 101}~REF*PO* ~XREF*PO*1~", []),
    ],
)
def test_own_numbers_and_those_referred_to(type_, text, expected):
    assert references(type_, "", text, "ZZZ*1~") == [[], expected, []]


def test_a_maps_value_cannot_break_the_text():
    given = [Reference("order", " A\x01B\x04 "), Reference("none", "")]
    assert parse_references(reference_text(given)) == [Reference("order", "A B")]
