import pytest
from support.schemas import body, faults, validator_for

GUIDE = """
    standard: x12
    structure:
      - BSN M
      - REF*DP M
      - REF*IA O 2
      - REF O
      - CUR unused
      - {segment: MEA, qualifier: WT, qualifier_at: 02, repeat: 3, at_least: 2}
      - loop: shipment
        level: S
        usage: required
        structure:
          - HL
          - {loop: N1, qualifier: ST, usage: M, structure: [N1, N4 M]}
          - {loop: N1, qualifier: SF, structure: [N1, N4]}
          - {loop: item, level: I, repeat: 2, structure: [HL, {segment: LIN, usage: M, elements: [N0]}]}
"""
START, MEASURES, SHIPMENT = "BSN~REF*DP~", "MEA**WT~MEA**WT~", "HL*1**S~N1*ST~N4~"
GOOD = START + MEASURES + SHIPMENT


@pytest.mark.parametrize(
    ("text", "expected"),
    [
        (GOOD, []),
        (f"BSN~REF*IA~REF*ZZ~REF*DP~REF*IA~{MEASURES}HL*1**S~N1*SF~N1*ST~N4~HL*2*1*I~LIN*1~", []),
        (f"BSN~REF*IA~{MEASURES}{SHIPMENT}", [("missing-segment", 4, "REF")]),
        (f"{START}REF*DP~{MEASURES}{SHIPMENT}", [("too-many-segments", 4, "REF")]),
        (f"{START}CUR~{MEASURES}{SHIPMENT}", [("unused-segment", 4, "CUR")]),
        (f"{START}MEA**WT~{SHIPMENT}", [("missing-segment", 5, "MEA")]),
        (f"{START}{MEASURES}HL*1**S~N1*ST~N1*SF~N4~", [("missing-segment", 8, "N4")]),
        (f"{GOOD}N1*BT~", [("unknown-qualifier", 9, "N101")]),
        (f"{GOOD}HL*2*1*P~", [("unknown-qualifier", 9, "HL03")]),
        (f"{GOOD}HL*2*1*I~LIN*x~", [("not-a-number", 10, "LIN01")]),
        (f"{GOOD}HL*2*1*I~LIN*1~HL*3*1*I~LIN*1~HL*4*1*I~LIN*1~", [("too-many-segments", 13, "HL")]),
        (f"{GOOD}PID~", [("unknown-segment", 9, "PID")]),
    ],
)
def test_a_partners_guide(tmp_path, text, expected):
    assert faults(validator_for(tmp_path, GUIDE), text) == expected


def test_documents_with_the_same_tags_and_other_qualifiers_are_judged_apart(tmp_path):
    documents = [body(GOOD), body(GOOD.replace("DP", "IA")), body(GOOD)]
    assert list(validator_for(tmp_path, GUIDE).validate(documents)) == [1]


def test_a_misplaced_segment_is_told_where_it_belongs(tmp_path):
    [problem] = validator_for(tmp_path, GUIDE).validate([body(f"{GOOD}LIN*1~")])[0]
    assert problem.message == "LIN cannot come after N4"
    assert problem.remedy == "In only it comes after HL in the item loop."


def test_a_full_node_leaves_the_segment_to_the_next(tmp_path):
    validator = validator_for(tmp_path, "{standard: x12, structure: [AA O 2, {segment: AA, elements: [N0]}]}")
    assert faults(validator, "AA*x~AA*x~AA*x~") == [("not-a-number", 4, "AA01")]


@pytest.mark.parametrize("limit", [49, 50, 51, 200])
def test_a_limit_is_exact_however_high(tmp_path, limit):
    text = f"{{standard: x12, structure: [{{loop: line, repeat: {limit}, structure: [AA, BB O {limit}]}}]}}"
    validator = validator_for(tmp_path, text)
    assert faults(validator, "AA~BB~BB~" * limit) == faults(validator, "AA~" + "BB~" * limit) == []
    assert faults(validator, "AA~" * (limit + 1)) == [("too-many-segments", limit + 2, "AA")]
    assert faults(validator, "AA~" + "BB~" * (limit + 1)) == [("too-many-segments", limit + 3, "BB")]


def test_a_first_segment_that_may_come_in_any_order_starts_no_count_afresh(tmp_path):
    validator = validator_for(tmp_path, "{standard: x12, structure: [REF*DP M, REF*IA O 60]}")
    assert faults(validator, "REF*IA~" * 40 + "REF*DP~" + "REF*IA~" * 21) == [("too-many-segments", 63, "REF")]


def test_a_loop_of_a_custom_format_can_start_after_its_optional_segments(tmp_path):
    text = "{standard: custom, structure: [{loop: group, repeat: 2, structure: [note O 2, line M, end]}]}"
    validator = validator_for(tmp_path, text)
    assert faults(validator, "line~note~note~line~end~") == []
    assert faults(validator, "note~end~") == [("missing-segment", 3, "line")]
