"""Many documents in one transaction set."""

import re
import shutil
from datetime import timedelta

import pytest
from support.claims import CASE, Claims, pyx12_answer
from support.serving import acknowledgment
from support.workspaces import partner, x12


@pytest.fixture
def claims(tmp_path, store):
    made = Claims(tmp_path, store)
    with made.workspace:
        yield made


@pytest.fixture
def local_claims(tmp_path):
    made = Claims(tmp_path)
    with made.workspace:
        yield made


def outline(text):
    return re.findall(r"^(?:HL\*.*|NM1\*85.*)(?=~)|^CLM\*\w+", text, re.MULTILINE)


def problems(claims, state):
    return {each.key: each.problems for each in claims.workspace.documents(state)}


def test_the_golden_case(claims):
    assert claims.workspace.check().problems == []
    claims.workspace.run()
    claims.now += timedelta(hours=1)
    claims.workspace.run(flush=True)
    assert outline(claims.sent(1)) == (CASE / "expected/outline.txt").read_text().splitlines()
    assert "BHT*0019*00*1*20270104*1630*CH~" in claims.sent(1)
    assert pyx12_answer(claims.sent(1)).endswith("IK5*A~AK9*A*1*1*1~")
    assert claims.states() == dict.fromkeys(["C1", "C2", "C4", "C5"], "delivered") | {"C3": "suspended"}
    assert claims.workspace.verify().exit_status == 0


def test_sets_are_filled_in_order_and_a_level_starts_again_at_the_repeat_limit(local_claims):
    local_claims.edit("maps/claim.yaml", "combine: 5000", "combine: 110")
    local_claims.fill(230, members=1)
    local_claims.workspace.run(flush=True)
    text = local_claims.sent(1)
    assert [each[0] for each in local_claims.sets(1)] == ["C1", "C111", "C221"]
    assert [level.count("CLM*") for level in text.split("*22*0~")[1:]] == [100, 10, 100, 10, 10]
    assert re.findall(r"BHT\*0019\*00\*(\d+)", text) == ["1", "2", "3"]
    assert pyx12_answer(text).endswith("AK9*A*3*3*3~")
    [trace] = local_claims.workspace.trace("C221")
    assert "document 0003 (a set of 10 numbered 3)" in trace.timeline[1].detail
    assert trace.properties == {"map": "claim"}


def test_12000_claims_make_three_sets_that_pyx12_accepts(local_claims):
    local_claims.fill(12_000, members=700)
    assert local_claims.workspace.run(flush=True).exit_status == 0
    sets = local_claims.sets(1)
    assert list(map(len, sets)) == [5000, 5000, 2000]
    assert sorted(int(claim[1:]) for each in sets for claim in each) == list(range(1, 12_001))
    assert pyx12_answer(local_claims.sent(1)).count("IK5*A~") == 3


def test_a_999_puts_each_fault_on_its_claim_and_the_whole_set_goes_again(claims):
    claims.edit("data/claims.csv", "2027-02-30", "2027-01-02")
    claims.edit("maps/claim.yaml", "combine: 5000", "combine: 4")
    claims.workspace.run(flush=True)
    assert claims.sets(1) == [["C1", "C3", "C4", "C2"], ["C5"]]
    # pyx12 answers for a payer that got one claim's date damaged, and the last segment of another not at all.
    damaged = claims.sent(1).replace("D8*20270102", "D8*20270133", 1).replace("DTP*472*D8*20270103~\n", "", 1)
    claims.answer("999", pyx12_answer(re.sub(r"SE\*(\d+)\*0001", lambda m: f"SE*{int(m[1]) - 1}*0001", damaged)))
    assert claims.states() == dict.fromkeys(["C1", "C2", "C3", "C4"], "rejected") | {"C5": "accepted"}
    found = problems(claims, "rejected")
    assert [(each.segment, each.position) for each in found["C4"] if each.segment] == [("DTP", 22)]
    assert [(each.element, each.position) for each in found["C1"] if each.element] == [("DTP03", 22)]
    assert "another document in its transaction set" in found["C2"][0].message
    claims.edit("data/claims.csv", "FOUR,60", "FOUR,66")
    claims.workspace.resend(rejected=True, rebuild=True)
    assert claims.sets(2) == [["C1", "C3", "C4", "C2"]]
    assert "CLM*C4*66" in claims.sent(2)
    assert "BHT*0019*00*3*" in claims.sent(2)
    claims.answer("999", pyx12_answer(claims.sent(2)))
    assert set(claims.states().values()) == {"accepted"}
    assert claims.workspace.verify().exit_status == 0


@pytest.mark.parametrize(
    ("fault", "holders"),
    [
        ("IK3*SV1*26**8~IK4*2**6~", {"C5": 21}),
        ("IK3*NM1*13**8~IK4*9**7~", {"C1": 13, "C5": 13}),
        ("IK3*N4*9**8~", {"C1": 9, "C4": 9, "C5": 9}),
        ("IK3*CLM*35**8~", {"C4": 18}),
        ("IK3*AMT*57**3~", {"C2": 23}),
        ("IK3*SE*57**8~", {}),
    ],
)
def test_a_fault_is_at_its_place_in_each_claim_that_holds_the_segment(local_claims, fault, holders):
    local_claims.workspace.run(flush=True)
    local_claims.answer("999", f"AK1*HC*1*005010X222A1~AK2*837*0001*005010X222A1~{fault}IK5*R*5~AK9*R*1*1*0~")
    found = problems(local_claims, "rejected")
    assert len(found) == 4
    assert {key: each.position for key in found for each in found[key] if each.position} == holders


def test_a_277ca_rejects_one_claim_which_then_goes_again_alone(claims):
    claims.edit("maps/claim.yaml", "combine: 5000", "combine: 3")
    claims.workspace.run(flush=True)
    assert claims.sets(1) == [["C1", "C4", "C2"], ["C5"]]
    claims.answer("999", pyx12_answer(claims.sent(1)))
    claims.answer(
        "277",
        "BHT*0085*08*A1*20270104*1530*TH~HL*1**20*1~NM1*PR*2*PLAN*****PI*PAYER01~TRN*1*1~"
        "HL*2*1*21*1~NM1*41*2*EXAMPLE BILLING~TRN*2*1~STC*A1:20*20270104*WQ*265~"
        "HL*3*2*19*1~NM1*85*2*NORTH CLINIC*****XX*1234567893~"
        "HL*4*3*PT~NM1*QC*1*SAMPLE*FOUR****MI*M4~TRN*2*C4~STC*A7:21*20270104*U*60~",
    )
    assert list(problems(claims, "rejected")) == ["C4"]
    claims.edit("data/claims.csv", "FOUR,60", "FOUR,66")
    claims.workspace.resend(rejected=True, rebuild=True)
    assert (claims.sets(2), claims.sent(2).count("CLM*C4*66*")) == ([["C4"]], 1)
    assert pyx12_answer(claims.sent(2)).endswith("AK9*A*1*1*1~")


def test_render_shows_the_sets_that_a_release_makes(local_claims):
    local_claims.edit("maps/claim.yaml", "combine: 5000", "combine: 3")
    rendering = local_claims.workspace.render("claim", partner="payer")
    local_claims.workspace.run(flush=True)
    text = local_claims.sent(1)
    assert rendering.content.decode() == text[text.index("ST*837") : text.index("GE*2")]
    assert (rendering.documents, [each.key for each in rendering.faulty]) == (4, ["C3"])
    assert local_claims.workspace.render("claim", against=local_claims.root / "out/payer-1.edi").differences == []


def test_a_restored_ledger_gives_no_set_id_again(local_claims):
    backup = local_claims.root / "backup.db"
    local_claims.workspace.run()
    local_claims.workspace.backup(backup)
    local_claims.workspace.close()
    shutil.rmtree(local_claims.root / ".edibatch")
    local_claims.workspace.restore(backup)
    local_claims.workspace.start("claims")
    local_claims.workspace.run(flush=True)
    assert "BHT*0019*00*1000001*" in local_claims.sent(1)


def test_a_note_is_only_on_its_own_claim(local_claims):
    local_claims.workspace.run(flush=True)
    local_claims.answer("999", "AK1*HC*1*005010X222A1~AK2*837*0001*005010X222A1~IK3*HI*36**8~IK5*E*5~AK9*E*1*1*1~")
    assert [key for key, found in problems(local_claims, "accepted").items() if found] == ["C4"]


def test_a_patient_has_a_level_after_the_subscriber_s_own_claims(local_claims):
    text = (local_claims.root / "maps/claim.yaml").read_text()
    own = text[text.index("          - own: true") :]
    patient = "          - when: charge = '125'\n            level: 23\n            segments:\n"
    patient += "".join(f"              - {each}\n" for each in ("PAT*19", "NM1*QC*1*SAMPLE*KID", "N3*1 TEST STREET"))
    patient += "              - N4*DAYTON*OH*45402\n              - DMG*D8*20150412*F\n" + re.sub(
        "(?m)^ ", " " * 5, own
    )
    local_claims.edit("maps/claim.yaml", own, own.replace("true", "true\n            when: charge <> '125'") + patient)
    local_claims.edit("maps/claim.yaml", "charge <> '125'", "charge not in ('125', '80')")
    local_claims.workspace.run(flush=True)
    assert outline(local_claims.sent(1))[2:] == [
        "HL*2*1*22*1",
        "CLM*C5",
        "HL*3*2*23*0",
        "CLM*C1",
        "HL*4*1*22*0",
        "CLM*C4",
    ]
    assert [each.code for each in problems(local_claims, "suspended")["C2"]] == ["own-block"]


@pytest.fixture
def stock(local_shop):
    """An 846 with a document for each item."""
    line = {"own": True, "segments": ["LIN**VN*{po}", "QTY*33*{num(qty)}*EA"]}
    head = ["BIA*00*MB*{set_id}*{ccyymmdd(now)}", "N1*WH*{store}"]
    local_shop.map |= {"type": "846", "combine": 100, "segments": [*head, line, "CTT*{count(*)}"]}
    return local_shop


def bodies(shop):
    return re.findall(r"~ST\*\d+\*\d+~(.*?)~SE\*", "".join(shop.files().values()))


def test_documents_share_a_set_only_if_all_around_them_is_equal_and_lines_are_counted_again(stock):
    stock.add(1, 2, 3)
    stock.add(2, store="B")
    stock.flush()
    assert bodies(stock) == [
        "BIA*00*MB*1*20270104~N1*WH*A~LIN**VN*P1~QTY*33*1*EA~LIN**VN*P3~QTY*33*1*EA~CTT*2",
        "BIA*00*MB*2*20270104~N1*WH*B~LIN**VN*P2~QTY*33*1*EA~CTT*1",
    ]
    assert "GE*2*1~" in stock.files()["acme-1.edi"]


def test_values_of_the_release_follow_the_map_s_names_and_the_partner_s_replacements(stock):
    stock.settings["timezone"] = "Asia/Tokyo"
    stock.acme["replace"] = {"_": "--"}
    stock.map["values"] = {"number": "'S_' || lpad(set_id::text, 4, '0')"}
    stock.map["segments"][0] = "BIA*00*MB*{number}/{store}*{ccyymmdd(current_date)}"
    stock.add(1, 2, store="A_B", po="P_")
    stock.flush()
    assert bodies(stock)[0].startswith("BIA*00*MB*S--0001/A--B*20270105~N1*WH*A--B~LIN**VN*P--~QTY*33*1*EA~LIN")


def test_an_own_block_may_have_levels_of_its_own(local_shop):
    order = {"own": True, "level": "O", "segments": ["PRF*{po}", {"level": "I", "segments": ["LIN**VN*X"]}]}
    segments = ["BSN*00*S{set_id}*{ccyymmdd(now)}*1200", {"level": "S", "segments": ["REF*BM*1", order]}]
    local_shop.map |= {"type": "856", "combine": 9, "segments": [*segments, "CTT*{level_count}"]}
    local_shop.add(1, 2)
    local_shop.flush()
    found = re.findall(r"(?:HL|CTT)\*[^~]*", bodies(local_shop)[0])
    assert found == ["HL*1**S", "HL*2*1*O", "HL*3*2*I", "HL*4*1*O", "HL*5*4*I", "CTT*5"]


def test_edifact_counts_lines_again_and_adds_up_other_totals(local_shop):
    local_shop.settings["partners"]["acme"] = partner(standard="edifact")
    line = {"own": True, "segments": ["LIN+1", "QTY+21:{qty}"]}
    segments = ["BGM+220+{set_id}", "DTM+137:{ccyymmdd(now)}:102", line, "UNS+S", "CNT+1:{sum(num(qty))}", "CNT+2:1"]
    local_shop.map |= {
        "standard": "edifact",
        "type": "ORDERS",
        "version": "D:96A:UN",
        "segments": segments,
        "combine": 9,
    }
    local_shop.add(1, qty="1.5")
    local_shop.add(2, qty="2")
    local_shop.flush()
    assert "UNS+S'CNT+1:3.5'CNT+2:2'UNT+11+" in local_shop.files()["acme-1.edi"]


def test_a_set_that_would_not_be_valid_is_split(stock):
    stock.map["segments"][2]["segments"].append(stock.map["segments"].pop())
    stock.add(1, 2, 3)
    stock.flush()
    assert [body.count("LIN") for body in bodies(stock)] == [1, 1, 1]
    assert stock.workspace.verify().exit_status == 0


def test_a_document_that_the_release_s_values_spoil_is_suspended(stock):
    stock.map |= {
        "combine": 1,
        "segments": ["BIA*00*MB*{repeat('X', set_id * 20 + 1)}*20270104", *stock.map["segments"][1:]],
    }
    stock.add(1, 2)
    stock.flush()
    assert (len(bodies(stock)), stock.codes()) == (1, {"2": ["too-long"]})
    assert stock.workspace.verify().exit_status == 0


def test_a_size_limit_holds_for_the_sets_as_they_are_written(stock):
    stock.map["segments"][0] = "BIA*00*MB*{case when set_id > 0 then repeat('X', 30) else 'X' end}*20270104"
    stock.map["combine"], stock.batch["at_most"] = 1, {"characters": 180}
    stock.add(1, 2, 3)
    stock.flush()
    assert [text.count("~ST*") for text in stock.files().values()] == [1, 1, 1]


def test_each_partner_s_values_and_variant_are_combined_apart(stock):
    stock.add_partner("bolt")
    stock.add_partner("core")
    for name, settings in stock.settings["partners"].items():
        settings["values"] = {"vendor": name.upper()}
    stock.map["segments"][1] = {"id": "place", "segment": "N1*WH*{partner_value('vendor')}"}
    stock.write("maps/core.yaml", "{extends: order, partner: core, after: {place: ['N3*{hhmm(now)}', 'N4*DAYTON']}}")
    stock.add(1, 2, partner="acme bolt core")
    stock.flush()
    lines = "LIN**VN*P1~QTY*33*1*EA~LIN**VN*P2~QTY*33*1*EA~CTT*2"
    heads = ["ACME", "BOLT", "CORE~N3*1530~N4*DAYTON"]
    assert [body.partition("N1*WH*")[2] for body in bodies(stock)] == [f"{head}~{lines}" for head in heads]


def test_what_goes_again_after_an_edit_is_combined_as_it_was_made_beside_other_documents(stock):
    stock.add(1, 2, 3)
    stock.flush()
    stock.map["segments"].insert(1, "REF*IA*1")
    stock.workspace.stop("orders", hold=True)
    stock.submit(x12(("846", "IB", "BIA*00*MB*F*20270104~LIN**VN*F~")), partner="acme")
    stock.add(4, 5)
    stock.run()
    stock.workspace.resend(keys=["1", "3"], renumber=True)
    stock.workspace.start("orders")
    stock.flush()
    outlines = [re.findall(r"REF|VN\*(?:P\d|F)", body) for body in bodies(stock)[1:]]
    assert outlines == [["VN*P1", "VN*P3"], ["VN*F"], ["REF", "VN*P4", "VN*P5"]]
    stock.submit(acknowledgment("A", "R", group=3, type_="846", functional_id="IB"))
    assert [each.key for each in stock.workspace.documents("rejected")] == ["4", "5"]
    assert stock.workspace.verify().exit_status == 0


def test_a_batch_that_is_held_draws_no_set_ids(stock):
    stock.acme["numbers"] = {"interchange": {"end": 1}}
    for id_ in (1, 2, 3):
        stock.add(id_)
        stock.flush()
    del stock.acme["numbers"]
    stock.flush()
    assert [body.split("*")[3] for body in bodies(stock)] == ["1", "2"]


def test_a_fault_that_the_partner_tolerates_does_not_split_a_set(stock):
    stock.acme["tolerate"] = ["too-long LIN03"]
    stock.add(1, 2, po="X" * 60)
    stock.flush()
    assert [body.count("LIN") for body in bodies(stock)] == [2]
