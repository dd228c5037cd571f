"""An 824, a 277CA or an APERAK decides the document that it names."""

import io

import pytest
from support.answers import aperak, application_advice, claim_acknowledgment, functional_acknowledgment
from support.health_documents import HEALTH_DOCUMENTS, PROFESSIONAL
from support.workspaces import x12

from edibatch import edi

REJECTION = "OTI*TR*IV*I1~TED*010*Total is 12.00, lines are 10.00~"


def invoices(shop, *numbers):
    shop.map.update(type="810", segments=["BIG*20270104*I{id}**{po}", "TDS*100"])
    shop.add(*numbers, po="PO-1")
    shop.flush()
    return shop


def states(shop):
    return [each.state for each in shop.workspace.documents(map="order")]


def reasons(shop, index=0):
    return [problem.message for problem in list(shop.workspace.documents(map="order"))[index].problems]


def codes(outcome):
    return [problem.code for file in outcome.files for problem in file.notices]


@pytest.mark.parametrize("order", [1, -1])
def test_a_rejection_outranks_a_997_whichever_comes_first(shop, order):
    invoices(shop, 1, 2)
    outcomes = [
        shop.submit(text) for text in [functional_acknowledgment("IN", 1, 2), application_advice(REJECTION)][::order]
    ]
    assert states(shop) == ["rejected", "accepted"]
    assert [code for each in outcomes for code in codes(each)] == ["partner-rejected"]
    assert reasons(shop) == [
        "the partner reports: a total does not balance; Total is 12.00, lines are 10.00 (824 TED code 010)"
    ]
    assert shop.workspace.verify().problems == ()


@pytest.mark.parametrize("order", [1, -1])
def test_so_does_an_acceptance(local_shop, order):
    shop = invoices(local_shop, 1)
    for text in [functional_acknowledgment("IN", 1, verdict="R"), application_advice("OTI*TA*IV*I1~")][::order]:
        shop.submit(text)
    assert (states(shop), reasons(shop)) == (["accepted"], [])


@pytest.mark.parametrize(
    ("body", "expected"),
    [
        ("OTI*IR*IV*i2~", ["delivered", "rejected"]),
        ("OTI*TR*TN*NA***20270104*1530*1*2*810~", ["delivered", "rejected"]),
        ("OTI*TR*IV*I2*****0001*0002~", ["delivered", "rejected"]),
        ("OTI*TR*PO*PO-1*****1*0002~", ["delivered", "rejected"]),
        ("OTI*GR*TN*1*****1~", ["rejected", "rejected"]),
        ("OTI*TE*IV*I1~TED*024*See http://example.com~OTI*IE*IV*I2~", ["accepted", "accepted"]),
        ("OTI*IR*IV*I1~OTI*TA*IV*I1~OTI*TR*IV*I9~", ["rejected", "delivered"]),
    ],
)
def test_an_824_names_documents_by_number_or_by_control_numbers(local_shop, body, expected):
    shop = invoices(local_shop, 1, 2)
    shop.submit(application_advice(body))
    assert states(shop) == expected
    assert "TE" not in body[4:6] or reasons(shop) == ["the partner reports: See http://example.com (824 TED code 024)"]


@pytest.mark.parametrize(
    ("body", "sender", "code"),
    [
        ("OTI*TR*PO*PO-1~", "ACME", "acknowledgment-unmatched"),
        ("OTI*TR*IV*I9~", "ACME", "acknowledgment-unmatched"),
        ("OTI*TR*IV*PO-1~", "ACME", "acknowledgment-unmatched"),
        ("OTI*TR*IV*I1*****1*0002~", "ACME", "acknowledgment-unmatched"),
        ("OTI*TR*IV*I9*****1*0002~", "ACME", "acknowledgment-unmatched"),
        ("OTI*TR*ZZ*I1*******856~", "ACME", "acknowledgment-unmatched"),
        (REJECTION, "BOLT", "acknowledgment-unmatched"),
        ("OTI*XX*IV*I1~", "ACME", "acknowledgment-unreadable"),
    ],
)
def test_a_match_in_doubt_changes_nothing(local_shop, body, sender, code):
    local_shop.add_partner("bolt")
    shop = invoices(local_shop, 1, 2)
    assert codes(shop.submit(application_advice(body, sender=sender))) == [code]
    assert states(shop) == ["delivered", "delivered"]


def test_after_a_resend_the_answer_is_about_the_new_copy_and_the_same_file_changes_nothing(local_shop):
    shop, rejection = invoices(local_shop, 1), application_advice(REJECTION)
    shop.submit(rejection)
    shop.workspace.resend(keys="1", renumber=True)
    shop.flush()
    shop.submit(rejection)
    assert states(shop) == ["rejected", "delivered"]
    shop.submit(application_advice("OTI*TA*IV*I1~"))
    assert states(shop) == ["rejected", "accepted"]


def test_it_is_a_received_document_that_gets_its_997_and_shows_in_the_trace(local_shop):
    local_shop.acme["acknowledge"] = True
    shop = invoices(local_shop, 1, 2)
    shop.submit(application_advice(REJECTION))
    shop.run()
    assert "AK2*824*0001~AK5*A~" in list(shop.files().values())[-1]
    [received] = shop.workspace.documents(direction="inbound")
    assert (received.type, received.state, received.problems) == ("824", "received", ())
    first, second = ([step.detail for step in shop.workspace.trace(key)[0].timeline] for key in "12")
    assert f"rejected in the 824 ({shop.root / 'submitted.edi'})" in first
    assert not any("824" in each for each in second)


def test_an_824_that_we_send_is_routed(local_shop):
    local_shop.submit(x12(("824", "AG", f"BGN*11*A1*20270104~{REJECTION}")), partner="acme")
    assert [state for _, state in local_shop.states()] == ["waiting"]


def claim(number, status):
    return f"HL*{number}*3*PT~NM1*QC*1*SAMPLE~TRN*2*C{number - 3}~STC*{status}~"


PROVIDER = "HL*3*2*19*1~NM1*85*2*CLINIC*****XX*1234567893~"
RECEIVED, ACCEPTED = "A1:19*20270104*WQ*1", "A2:20*20270104*WQ*1"


def claims(shop, *, combine):
    """Three claims of which the first two have one billing provider. Returns the BHT03 of the first."""
    start, end = HEALTH_DOCUMENTS[PROFESSIONAL].replace("\n    ", "").split("CLM*C1")
    start = start.replace("*B1*", "*{set_id}*" if combine else "*B{id}*").replace("1234567893", "{store}")
    heading, provider, subscriber, patient = (part.split("~")[1:-1] for part in ("~" + start).split("HL*"))
    own = f"CLM*C{{id}}{end}".split("~")[:-1]
    inner = {"level": 23, "segments": [*patient, *([{"own": True, "segments": own}] if combine else own)]}
    levels = {"level": 20, "segments": [*provider, {"level": 22, "segments": [*subscriber, inner]}]}
    shop.map.update(type="837", version=PROFESSIONAL.version, child_flag=True, segments=[*heading, levels])
    shop.map.update({"combine": 10} if combine else {})
    shop.add(1, 2, store="1234567893")
    shop.add(3, store="1245319599")
    shop.flush()
    return shop.files()["acme-1.edi"].partition("BHT*0019*00*")[2].partition("*")[0]


@pytest.mark.parametrize(
    ("status", "levels", "expected"),
    [
        (
            RECEIVED,
            PROVIDER + claim(4, ACCEPTED) + claim(5, "A7:562:85*20270104*U*1"),
            ["accepted", "rejected", "delivered"],
        ),
        (RECEIVED, PROVIDER + "STC*A3:24:85*20270104*U*1~", ["rejected", "rejected", "delivered"]),
        ("A3:24:41*20270104*U*1", "", ["rejected"] * 3),
        (RECEIVED, "", ["delivered"] * 3),
    ],
)
def test_a_277ca_lands_on_the_right_claims_of_a_combined_set(local_shop, status, levels, expected):
    batch = claims(local_shop, combine=True)
    assert "acknowledgment-unmatched" not in codes(local_shop.submit(claim_acknowledgment(batch, status, levels)))
    assert states(local_shop) == expected
    assert [each.key for each in local_shop.workspace.documents(reference=batch, direction="outbound")] == list("123")
    assert local_shop.workspace.documents(reference="0") == []


def test_a_277ca_needs_both_the_set_and_the_claim(shop):
    claims(shop, combine=False)
    rejection = PROVIDER + claim(5, "A7:562:85*20270104*U*1")
    assert codes(shop.submit(claim_acknowledgment("B1", RECEIVED, rejection))) == ["acknowledgment-unmatched"]
    shop.submit(claim_acknowledgment("B2", RECEIVED, rejection))
    assert states(shop) == ["delivered", "rejected", "delivered"]
    assert reasons(shop, 1) == [
        'the partner reports: claim "C2": it was rejected for invalid information; '
        "billing provider: the National Provider Identifier (277CA STC A7:562:85)"
    ]


@pytest.mark.parametrize(
    ("body", "expected", "said"),
    [
        ("BGM++1'RFF+ON:P1'", "accepted", None),
        ("BGM+312+1+9'RFF+ACW:P1'", "accepted", None),
        ("BGM++1+27'RFF+ACW:P1'", "rejected", "no reason is given (APERAK)"),
        ("BGM++1'RFF+ON:P1'ERC+12'FTX+AAO+++Unknown:item'", "rejected", "Unknown item (APERAK ERC code 12)"),
        ("BGM+313+1'RFF+ACE:1'ERC+Z10'FTX+AAO+++No'RFF+ACW:1'RFF+AGO:P1'", "rejected", "No (APERAK ERC code Z10)"),
        ("BGM++1+30'RFF+ON:P1'ERC+5'FTX+AAO+++Price changed'", "accepted", "Price changed (APERAK ERC code 5)"),
        ("BGM++1+27'RFF+IV:I7'RFF+ON:P1'", "delivered", None),
    ],
)
def test_aperak(local_shop, body, expected, said):
    shop = local_shop
    shop.acme["standard"] = "edifact"
    shop.map.update(
        standard="edifact", type="ORDERS", version="D:96A:UN", segments=["BGM+220+{po}", "DTM+137", "UNS+S"]
    )
    shop.add(1, 2)
    shop.flush()
    shop.submit(aperak(body))
    assert states(shop) == [expected, "delivered"]
    assert reasons(shop) == ([f"the partner reports: {said}"] if said else [])


def test_other_programs_answers_are_read(shared):
    def decisions(name):
        [chunk] = edi.read(io.BytesIO((shared / "corpus/answers" / name).read_bytes()), name)
        return [(str(each.subject), each.accepted) for each in edi.read_business_answer(chunk, 0).decisions]

    assert decisions("824-FromCnSpec.txt") == [('number "006394" in set "408600001" in group "40860"', True)]
    assert decisions("APERAK-dutchic_aperak1.edi") == [('number "T0000000015"', True)]
    assert decisions("APERAK-pid_29002.edi") == [('number "MSG-REF-002"', True)]
    assert decisions("277-277CA-receiver-rejected.edi") == [('number "200203207890"', False)]
    verdicts = [accepted for _, accepted in decisions("277-X214-payer-response-multiple-responders.edi")]
    assert verdicts == [True, False, False, True, True, False]


def test_an_answer_that_is_a_test_changes_no_production_document(local_shop):
    shop = invoices(local_shop, 1)
    outcome = shop.submit(application_advice(REJECTION).replace("*P*:~", "*T*:~"))
    assert (states(shop), codes(outcome)) == (["delivered"], ["acknowledgment-unmatched"])


def test_a_rejection_that_comes_again_is_not_applied_to_the_correction(shop):
    invoices(shop, 1)
    shop.submit(application_advice(REJECTION))
    assert codes(shop.submit(application_advice(REJECTION))) == []
    shop.rows[1]["po"] = "PO-2"
    shop.run()
    shop.workspace.resume("1")
    shop.flush()
    assert codes(shop.submit(application_advice(REJECTION))) == ["acknowledgment-unmatched"]
    assert sorted(states(shop)) == ["delivered", "rejected"]
    shop.submit(application_advice(REJECTION.replace("12.00", "11.00")))
    assert states(shop) == ["rejected", "rejected"]


def test_a_rejection_that_was_discarded_in_the_wrong_inbox_is_never_applied(local_shop):
    shop = invoices(local_shop, 1, 2)
    shop.add_partner("bolt")
    shop.settings["inboxes"] = {"edi": {"from": "in", "partners": ["bolt"]}}
    shop.write("in/a.edi", application_advice(REJECTION) + application_advice(REJECTION.replace("I1", "I2")))
    shop.run()
    shop.workspace.discard(ids=[min(each.id for each in shop.workspace.documents("suspended"))])
    shop.settings["inboxes"]["edi"]["partners"] = ["acme"]
    shop.run()
    assert states(shop) == ["delivered", "rejected"]
