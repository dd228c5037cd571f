"""Versions between and after the profiles', and what the profiles say of codes and places."""

import pytest
from support.schemas import body, faults
from support.valid_documents import VALID

from edibatch.core.documents import DocumentType
from edibatch.edi.schema import Library

PROFILES = Library(None)
ORDER = "BEG*00*SA*1**20270104~"
LATER = {"x12": ["004030", "004060VICS", "006020"], "edifact": ["D:97A:UN", "D:00B:UN", "D:10A:UN"]}


def x12(type_, version, text):
    return faults(PROFILES.validator(DocumentType("x12", type_, version)), text)


def test_what_either_profile_passes_is_good_in_the_versions_beside_it():
    for kind, text in VALID.items():
        for version in LATER[kind.standard] if PROFILES.find(kind._replace(version=kind.version[:6])) else ():
            validator = PROFILES.validator(kind._replace(version=version))
            assert validator.schema.name.endswith("across versions")
            assert faults(validator, text) == []


@pytest.mark.parametrize("version", LATER["x12"])
def test_what_holds_in_every_version_is_checked(version):
    assert x12("850", version, "BEG*00*SA***20270104~N1*ST~PO1*1*x*ea~") == [
        ("missing-element", 2, "BEG03"),
        ("required-rule", 3, "N102"),
        ("not-a-number", 4, "PO102"),
        ("unknown-code", 4, "PO103"),
    ]
    assert x12("810", version, "BIG*20270104*1~IT1*1~") == [("missing-segment", 4, "TDS")]


def test_lengths_are_the_longer_profiles_and_are_open_after_it():
    def reference(version, length):
        return x12("850", version, f"{ORDER}REF*DP*{'X' * length}~PO1*1~")

    assert (reference("004030", 50), reference("004030", 51)) == ([], [("too-long", 3, "REF02")])
    assert reference("006020", 80) == []


def test_order_is_judged_only_where_both_profiles_have_the_same():
    text = f"{ORDER}PO1*1~CTT*1~CUR*BY*USD~"
    assert x12("850", "004030", text) == [("segment-out-of-order", 5, "CUR")]
    assert x12("850", "006020", text) == []


def test_an_earlier_version_has_no_schema():
    assert PROFILES.find(DocumentType("x12", "850", "003040")) is None
    assert PROFILES.find(DocumentType("edifact", "ORDERS", "D:93A:UN")) is None


def test_codes_are_in_capitals_but_postal_codes_and_languages_need_not_be():
    assert x12("850", "004010", f"{ORDER}N1*ST*a~N4*Ottawa*on*k1a 0b1~PO1*1~") == [("unknown-code", 4, "N402")]
    validator = PROFILES.validator(DocumentType("edifact", "ORDERS", "D:96A:UN"))
    text = "BGM+220+1~DTM+137~FTX+AAI+++a+en~LIN+1~QTY+21:1:pce~UNS+S~"
    assert faults(validator, text) == [("unknown-code", 6, "QTY01-3")]


def test_a_status_needs_no_reason_and_a_unit_no_weight():
    assert x12("214", "005010", "B10*1**ABCD~LX*1~AT7*X1~") == []
    assert x12("214", "005010", "B10*1**ABCD~LX*1~AT7**NS~") == [("conditional-rule", 4, "AT701")]
    assert x12("945", "004010", "W06*F~N1*ST*A~W03*1**LB~") == []
    assert x12("945", "004010", "W06*F~N1*ST*A~W03*1*5~") == [("conditional-rule", 4, "W0303")]


def test_a_misplaced_segment_is_told_its_place_by_a_neighbour_that_has_only_one():
    validator = PROFILES.validator(DocumentType("x12", "810", "004010"))
    [problem] = validator.validate([body("BIG*20270104*1~IT1*1~SAC*A*I410~ISS*1*EA~TDS*1~")])[0]
    assert problem.remedy == "In x12-004010-810 it comes after TDS and before CTT."


def test_a_fault_names_its_loop():
    validator = PROFILES.validator(DocumentType("x12", "850", "004010"))
    problems = validator.validate([body("BEG*00*SA*1~N1*ST*A~N4*X~")])[0]
    assert [(each.segment, each.loop) for each in problems] == [("BEG", None), ("N4", "N1"), ("PO1", "PO1")]
