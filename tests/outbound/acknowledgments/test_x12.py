from datetime import timedelta

import pytest
from mockedi import ack, validate, x12
from support.interchanges import NOW, ORDER, body, isa, x12_partner

from edibatch.ledger import tables
from edibatch.outbound import acknowledgments
from edibatch.reports.acknowledgments import unmatched

ACME = x12_partner()
DAY = timedelta(days=1)


def answer(segments, number=1, type="997", usage="P", sender="ACME", head="AK1*PO*1~"):
    segments = head + segments
    return (
        f"{isa(number, sender, 'MYCO', usage)}GS*FA*{sender}*MYCO*20270104*1530*{number}*X*004010~"
        f"ST*{type}*0001~{segments}SE*{segments.count('~') + 2}*0001~GE*1*{number}~IEA*1*{number:09}~"
    )


def ta1(verdict, number=9):
    return f"{isa(number, 'ACME', 'MYCO')}TA1*000000001*270104*1530*{verdict}~IEA*0*{number:09}~"


def codes(problems):
    return [problem.code for problem in problems]


def overdue(sent, now=NOW + 2 * DAY, **options):
    with sent.ledger.read() as connection:
        return acknowledgments.overdue(connection, {1: DAY, 2: DAY}, now, **options)


def test_what_each_kind_of_997_means(sent):
    cases = [
        ("AK9*A*3*3*3~", "AAA", []),
        ("AK9*E*3*3*3~", "AAA", []),
        ("AK9*A~", "AAA", []),
        ("AK9*R*3*3*0*2~", "RRR", ["partner-rejected"]),
        ("AK2*850*0001~AK5*A~AK9*R*3*3*1*4~", "RRR", ["partner-rejected"]),
        ("AK2*850*0002~AK5*R*5~AK9*P*3*3*2~", "ARA", ["partner-rejected"]),
        ("AK2*850*2~AK5*R*5~AK9*P*3*3*2~", "ARA", ["partner-rejected"]),
        ("AK2*850*0002~AK5*A~AK9*P*3*3*1~", "RAR", ["partner-rejected"]),
        ("AK2*850*0002~AK5*A~AK2*850*0002~AK5*R~AK9*P*3*3*2~", "ARA", ["partner-rejected"]),
        ("AK2*850*0002~AK5*R~AK9*A*3*3*3~", "-R-", ["partner-rejected", "acknowledgment-unclear"]),
        ("AK2*850*0001~AK5*A~AK9*A*1*1*1~", "A--", ["acknowledgment-unclear"]),
        ("AK9*A*3*2*2~", "---", ["acknowledgment-unclear"]),
        ("AK9*P*3*3*2~", "---", ["acknowledgment-unclear"]),
        ("AK9*P~", "---", ["acknowledgment-unclear"]),
        ("AK2*850*0009~AK5*R~AK9*P*3*3*2~", "---", ["acknowledgment-unclear"] * 2),
        ("AK2*850*0002~AK9*A*3*3*3~", "---", ["acknowledgment-unreadable"]),
        ("AK2*850*0002~AK2*850*0003~AK5*A~AK9*A*3*3*3~", "---", ["acknowledgment-unreadable"]),
        ("AK5*R~AK9*A*3*3*3~", "---", ["acknowledgment-unreadable"]),
        ("AK2*850*0001~AK5*A~", "---", ["acknowledgment-unreadable"]),
        ("AK9*Q*3*3*3~", "---", ["acknowledgment-unreadable"]),
    ]
    for number, (segments, states, problems) in enumerate(cases, 1):
        sent.send(ACME, 3, number=number)
        recorded = sent.receive(answer(segments, number, head=f"AK1*PO*{number:04}~"))
        assert (sent.states()[-3:], codes(recorded)) == (states, problems), segments
        counts = [sent.column(tables.interchanges.c[name])[-1] for name in ("accepted", "rejected")]
        assert counts == [states.count("A"), states.count("R")]
        assert (sent.column(tables.interchanges.c.acknowledged_at)[-1] is None) == ("-" in states)


@pytest.mark.parametrize(("type", "letter"), [("997", "A"), ("999", "I")])
def test_errors_are_in_plain_words_at_their_element(sent, type, letter):
    sent.send(ACME, 3)
    segments = (
        "AK2*850*0001~#K3*PO1*3**8~CTX*X~#K4*2*380*5*12~#K4*3>2**77~#K3*CTT*4**3~#K5*R*5~"
        "AK2*850*0002~#K3*BEG*2**2~#K5*E~AK9*P*3*3*2~"
    )
    sent.receive(answer(segments.replace("#", letter), type=type))
    rejected, noted, clean = sent.problems()
    assert [(each["code"], each["segment"], each["position"], each.get("element")) for each in rejected] == [
        ("partner-rejected", "PO1", 3, "PO102"),
        ("partner-rejected", "PO1", 3, "PO103-2"),
        ("partner-rejected", "CTT", 4, None),
    ]
    assert rejected[0]["message"] == f'the partner reports: PO102 "12" in segment 3: it is too long ({letter}K4 code 5)'
    assert "only the partner can explain" in rejected[1]["message"]
    assert (sent.states(), noted[0]["code"], clean) == ("RAA", "partner-noted", None)


def test_a_999_gives_the_loop_and_the_claim(sent):
    sent.send(ACME, 1)
    segments = "IK3*NM1*4*2310*3~CTX*CLM01>C2~CTX*SITUATIONAL TRIGGER*CLM*2~IK3*PO1*3*2400*8~CTX*CLM01>C3~IK4*2**5~"
    sent.receive(answer(f"AK2*850*0001~{segments}IK5*R*5~AK9*R*1*1*0~", type="999"))
    [(first, second)] = sent.problems()
    assert 'NM1 in segment 4 (loop 2310, CLM01 "C2"): it is mandatory, and missing' in first["message"]
    assert (second["element"], second["loop"], 'CLM01 "C3"' in second["message"]) == ("PO102", "2400", True)


def test_a_fault_of_its_own_headers_or_text_does_not_make_it_unreadable(sent):
    sent.send(ACME, 1)
    sent.receive(answer("AK2*850*0001~AK3*MSG*3**8~AK4*1**6*A> B~AK5*R~AK9*R*1*1*0~").replace("GS*FA", "GS*PO"))
    assert sent.states() == "R"


def test_the_same_answer_twice_changes_nothing(sent):
    interchange_id = sent.send(ACME, 2)
    assert sent.receive(answer("AK9*A*2*2*2~")) == []
    assert sent.receive(answer("AK9*A*2*2*2~")) == []
    assert sent.receive(answer("AK9*A*2*2*2~", number=2)) == []
    with sent.ledger.read() as connection:
        kept = acknowledgments.answers_to(connection, interchange_id)
    assert [each.summary for each in kept] == ["2 accepted, 0 rejected", "nothing new"]


def test_a_later_answer_overturns_an_earlier_and_a_replay_does_not(sent):
    sent.send(ACME, 1)
    sent.receive(answer("AK9*R*1*1*0*2~"))
    assert codes(sent.receive(answer("AK9*A*1*1*1~", number=2))) == ["acknowledgment-contradicts"]
    sent.receive(answer("AK9*R*1*1*0*2~"))
    assert (sent.states(), sent.problems()) == ("A", [None])
    sent.receive(answer("AK9*R*1*1*0*2~", number=3))
    assert sent.states() == "R"
    assert sent.column(tables.events.c.copy_id).count(1) == 2


def test_a_ta1_rejects_all_but_accepts_nothing(sent):
    sent.send(ACME, 1, 2)
    assert sent.receive(ta1("A*000")) == []
    assert sent.states() == "---"
    sent.receive(ta1("R*013", number=10))
    assert sent.states() == "RRR"
    assert "the password, ISA04, is wrong" in sent.problems()[2][0]["message"]


def test_refusing_a_duplicate_leaves_the_original_accepted(sent):
    sent.send(ACME, 1)
    sent.receive(answer("AK9*A*1*1*1~"))
    assert sent.receive(ta1("R*025")) == []
    assert sent.states() == "A"


def test_each_group_is_answered_by_itself(sent):
    sent.send(ACME, 1, 2)
    sent.receive(answer("AK9*A*2*2*2~", head="AK1*PO*2~"))
    assert (sent.states(), len(overdue(sent))) == ("-AA", 1)
    sent.receive(answer("AK9*A*1*1*1~", number=2))
    assert (sent.states(), overdue(sent)) == ("AAA", [])


def test_the_same_numbers_elsewhere_are_left_alone(sent):
    sent.send(ACME, 1)
    sent.send(x12_partner(test="true"), 1)
    sent.send(x12_partner(receiver={"qualifier": "01", "id": "OTHER"}), 1)
    sent.receive(answer("AK9*A*1*1*1~", usage="T"))
    assert sent.states() == "-A-"
    sent.receive(answer("AK9*A*1*1*1~", sender="OTHER"))
    assert sent.states() == "-AA"


def test_after_a_wrap_the_latest_that_was_delivered_is_meant(sent):
    for delivered_at in (NOW, NOW, None):
        sent.send(ACME, 1, delivered_at=delivered_at)
    sent.receive(answer("AK9*A*1*1*1~"))
    assert sent.states() == "-A-"


def test_the_functional_id_must_be_the_one_that_was_sent(sent):
    sent.send(x12_partner(group={"functional_id": "OG"}), 1)
    assert codes(sent.receive(answer("AK9*A*1*1*1~", head="AK1*IN*1~"))) == ["acknowledgment-unmatched"]
    assert (sent.receive(answer("AK9*A*1*1*1~", head="AK1*OG*1~")), sent.states()) == ([], "A")


def test_what_matches_nothing_is_kept_once_and_can_match_later(sent):
    text = answer("AK9*A*1*1*1~")
    for _ in range(2):
        assert codes(sent.receive(text)) == ["acknowledgment-unmatched"]
    with sent.ledger.read() as connection:
        [kept] = unmatched(connection)
    assert kept.problem.source == "answer.edi"
    assert 'production traffic from "ZZ:MYCO" to "ZZ:ACME"' in kept.problem.message
    sent.send(ACME, 1)
    assert (sent.receive(text), sent.states()) == ([], "A")
    with sent.ledger.read() as connection:
        assert unmatched(connection) == []


def test_a_damaged_answer_changes_nothing_but_a_damaged_envelope_is_only_named(sent):
    sent.send(ACME, 1)
    text = answer("AK9*A*1*1*1~")
    assert (codes(sent.receive(text.replace("SE*4", "SE*6"))), sent.states()) == (["acknowledgment-unreadable"], "-")
    assert (codes(sent.receive(text.replace("GE*1", "GE*2"))), sent.states()) == (["wrong-count"], "A")


def test_silence_is_overdue_until_a_late_answer_comes(sent):
    sent.send(ACME, 1, number=2, delivered_at=NOW + DAY / 2)
    sent.send(ACME, 2)
    sent.send(ACME, 1, number=3, delivered_at=None)
    sent.send(ACME, number=4)
    sent.send(ACME, 1, number=5, kind=ORDER._replace(type="997"))
    assert overdue(sent, NOW + DAY) == []
    assert [(each.control_number, each.documents, each.due_at) for each in overdue(sent)] == [
        ("1", 2, NOW + DAY),
        ("2", 1, NOW + 1.5 * DAY),
    ]
    assert [each.control_number for each in overdue(sent, limit=1)] == ["1"]
    sent.receive(answer("AK9*A*2*2*2~"))
    assert [each.control_number for each in overdue(sent)] == ["2"]


def test_the_997_that_another_program_writes(sent):
    sent.send(ACME, 1, text=body("BEG|00|SA|PO-1||20270231", "PO1|1|12|EA|9.90||UP|012345678905", "CTT|1"))
    report = validate.validate(x12.parse(sent.content.decode()))
    segments = ack.functional_acknowledgment("PO", "1", "004010", report.messages)
    sent.receive(x12.render(x12.wrap([x12.message("997", "0001", segments)], "ACME", "MYCO", "7", "7", "FA")))
    [[problem]] = sent.problems()
    assert (problem["element"], problem["value"]) == ("BEG05", "20270231")
    assert "it is not a date" in problem["message"]


def test_the_test_flag_is_overlooked_only_while_there_is_one_kind_of_traffic(sent):
    sent.send(x12_partner(test="true"), 1)
    sent.receive(answer("AK9*A*1*1*1~"))
    assert sent.states().count("A") == 1
    sent.send(ACME, 1)
    sent.receive(answer("AK9*R*1*1*0~"))
    assert sent.states() == "AR"
