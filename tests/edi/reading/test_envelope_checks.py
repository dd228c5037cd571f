"""Envelopes that can be read, and that a TA1, 997 or CONTRL would refuse."""

import io

import pytest
from support.interchanges import isa

from edibatch import edi

GS = "GS*PO*MYCO*ACME*20270104*1530*1*X*004010~"
SETS = "ST*850*0001~BEG*00~SE*3*0001~ST*850*0002~BEG*00~SE*3*0002~"
X12 = f"{isa()}{GS}{SETS}GE*2*1~IEA*1*000000001~"
EDIFACT = (
    "UNB+UNOA:3+MYCO:14+ACME:14+270104:1530+7'"
    "UNH+1+ORDERS:D:96A:UN'FTX+AAI+++A?+B'UNT+3+1'UNH+2+ORDERS:D:96A:UN'FTX+AAI+++TWO'UNT+3+2'UNZ+2+7'"
)


def problems(text, strict=True):
    [chunk] = edi.read(io.BytesIO(text.encode()), "in.edi", strict=strict)
    return [list(chunk.problems.get(index, ())) for index in range(len(chunk))]


def faults(text, strict=True):
    return [[f"{each.code} {each.element}" for each in found] for found in problems(text, strict)]


@pytest.mark.parametrize("text", [X12, EDIFACT, X12 + X12, EDIFACT.replace("UNOA:3", "UNOC:4").replace("+27", "+2027")])
def test_sound_envelopes_have_no_faults(text):
    assert not any(faults(text))


@pytest.mark.parametrize(
    ("text", "old", "new", "expected"),
    [
        (X12, "*270104*1530", "*270229*2400", ["not-a-date ISA09", "not-a-time ISA10"]),
        (X12, "*20270104*1530", "*20271301*1560", ["not-a-date GS04", "not-a-time GS05"]),
        (X12, "*20270104*", "*270104*", ["not-a-date GS04"]),
        (X12, f"{'MYCO':15}", "MYCO", ["too-short ISA06"]),
        (X12, f"{'ACME':15}", "A" * 16, ["too-long ISA08"]),
        (X12, f"ZZ*{'MYCO':15}", f"  *{'':15}", ["missing-element ISA05", "missing-element ISA06"]),
        (X12, "*000000001", "*1", ["too-short ISA13"]),
        (X12, "*U*00401", "*>*00501", ["unknown-code ISA11"]),
        (X12, "*0*P*", "*2*X*", ["unknown-code ISA14", "unknown-code ISA15"]),
        (X12, "PO*MYCO*ACME", "PO**A", ["missing-element GS02", "too-short GS03"]),
        (EDIFACT, "270104:1530", "270231:2515", ["not-a-date UNB04-1", "not-a-time UNB04-2"]),
        (EDIFACT, "UNOA:3", "UNOA:4", ["not-a-date UNB04-1"]),
        (EDIFACT, "UNOA:3", "UNOQ:", ["unknown-code UNB01-1", "missing-element UNB01-2"]),
        (EDIFACT, "MYCO:14+ACME:14", "+:14", ["missing-element UNB02-1", "missing-element UNB03-1"]),
        (EDIFACT, ":D:96A:UN", ":D:96A", ["missing-element UNH02-4"]),
    ],
)
def test_a_fault_in_a_header_is_on_all_within_it_and_only_when_strict(text, old, new, expected):
    assert faults(text.replace(old, new)) == [expected, expected]
    assert faults(text.replace(old, new), strict=False) == [[], []]


@pytest.mark.parametrize(
    ("text", "expected"),
    [
        (X12.replace("*0002", "*0001"), "repeated-number ST02"),
        (X12.replace("*0002", "*2"), "too-short ST02"),
        (X12.replace("*0002", "*0000000002"), "too-long ST02"),
        (EDIFACT.replace("UNH+2", "UNH+1").replace("UNT+3+2", "UNT+3+1"), "repeated-number UNH01"),
        (EDIFACT.replace("TWO", "Two"), "outside-character-set FTX04"),
        (
            EDIFACT.replace("UNOA", "UNOC").replace("TWO", "Łódź").replace("A?+B", "Malmö"),
            "outside-character-set FTX04",
        ),
    ],
)
def test_a_fault_in_one_document_is_on_it_alone(text, expected):
    assert faults(text) == [[], [expected]]


def test_numbers_start_again_in_each_group_but_a_group_may_not_repeat_its_own():
    def two_groups(number):
        return X12.replace("IEA*1", f"{GS.replace('*1*X', f'*{number}*X')}{SETS}GE*2*{number}~IEA*2")

    assert not any(faults(two_groups(2)))
    assert faults(two_groups(1)) == [[], [], ["repeated-number GS06"], ["repeated-number GS06"]]


def test_a_number_is_remembered_across_a_long_group():
    sets = "".join(f"ST*850*{n:04}~MSG*{'X' * 200}~SE*3*{n:04}~" for n in [*range(1, 3000), 1])
    found = faults(f"{isa()}{GS}{sets}GE*3000*1~IEA*1*000000001~")
    assert [(index, each) for index, each in enumerate(found) if each] == [(2999, ["repeated-number ST02"])]


def test_a_password_is_never_shown():
    [problem] = problems(X12.replace(f"*00*{'':10}*ZZ", "*01*SESAME*ZZ"))[0]
    assert (problem.message, problem.value) == ("ISA04 must have exactly 10 characters, and has 6", None)


def test_a_set_in_the_wrong_kind_of_group_is_at_fault_even_when_not_strict():
    assert faults(X12.replace("GS*PO", "GS*IN"), strict=False) == [["wrong-functional-id GS01"]] * 2
    for group, type_ in [("FH", "218"), ("TP", "485"), ("TO", "486"), ("TS", "602"), ("IR", "980"), ("ZZ", "001")]:
        assert not any(faults(X12.replace("GS*PO", f"GS*{group}").replace("ST*850", f"ST*{type_}")))
