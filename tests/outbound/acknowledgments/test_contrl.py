from mockedi import ack, edifact, validate
from support.interchanges import ORDERS, body, edifact_partner

NORDIC, GROUPED = edifact_partner(), edifact_partner(ung="true")


def contrl(action, *segments, interchange=1, test=""):
    text = "".join(segment + "'" for segment in [f"UCI+{interchange}+MYCO:ZZ+ACME:ZZ+{action}", *segments])
    return (
        f"UNB+UNOC:3+ACME:ZZ+MYCO:ZZ+270104:1530+9++++++{test}'"
        f"UNH+1+CONTRL:D:3:UN'{text}UNT+{len(segments) + 3}+1'UNZ+1+9'"
    )


def test_what_each_kind_of_contrl_means(sent):
    cases = [
        (["7"], "AAA"),
        (["4+23"], "RRR"),
        (["8"], "---"),
        (["7", "UCM+2+ORDERS:D:96A:UN+4+29"], "ARA"),
        (["7", "UCM+002+ORDERS:D:96A:UN+4", "UCM+3+ORDERS:D:96A:UN+7"], "ARA"),
        (["8", "UCM+2+ORDERS:D:96A:UN+7"], "-A-"),
        (["3", "UCM+2+ORDERS:D:96A:UN+4"], "ARA"),
        (["3"], "---"),
        (["7", "UCM+9+ORDERS:D:96A:UN+4"], "---"),
        (["7", "UCM+2+ORDERS:D:96A:UN+X"], "---"),
        (["7", "UCM+2+ORDERS:D:96A:UN+8"], "---"),
    ]
    for number, (segments, states) in enumerate(cases, 1):
        sent.send(NORDIC, 3, kind=ORDERS, number=number)
        sent.receive(contrl(*segments, interchange=number))
        assert sent.states()[-3:] == states, segments


def test_groups(sent):
    cases = [
        (["7"], "AAAA"),
        (["7", "UCF+2+MYCO+ACME+4+29"], "AARR"),
        (["3", "UCF+2+MYCO+ACME+7", "UCM+1+ORDERS:D:96A:UN+4"], "AARA"),
        (["4", "UCF+2+MYCO+ACME+7"], "RRRR"),
        (["7", "UCM+1+ORDERS:D:96A:UN+4"], "-A-A"),
        (["7", "UCF+77+MYCO+ACME+4"], "----"),
    ]
    for segments, states in cases:
        sent.send(GROUPED, 2, 2, kind=ORDERS)
        sent.receive(contrl(*segments))
        assert sent.states()[-4:] == states, segments


def test_a_receipt_is_matched_and_needs_no_attention(sent):
    sent.send(NORDIC, 1, kind=ORDERS)
    assert sent.receive(contrl("8")) == []


def test_prefixed_numbers_and_test_traffic(sent):
    numbers = {"interchange": {"prefix": "00"}, "document": {"prefix": "M"}}
    sent.send(edifact_partner(numbers=numbers, test="true"), 2, kind=ORDERS)
    rejection = "UCM+M2+ORDERS:D:96A:UN+4"
    sent.receive(contrl("7", rejection, interchange="001", test="1"))
    assert sent.states() == "AR"


def test_the_contrl_that_another_program_writes_is_placed_in_the_document_that_was_sent(sent):
    text = body("BGM|220|1|9", "DTM|137¦20270231¦102", "LIN|1||4006381333931¦EN", "QTY|21¦4¦PCE", "UNS|S", "CNT|2¦1")
    sent.send(NORDIC, 1, kind=ORDERS, text=text)
    interchange = edifact.parse(sent.content.decode())
    report = validate.validate(interchange, strict=True)
    message = edifact.message("CONTRL", "1", ack.syntax_report(interchange, report, report.messages))
    sent.receive(edifact.render(edifact.wrap([message], "ACME", "MYCO", "7")))
    problem = sent.problems()[0][0]
    assert sent.states() == "R"
    assert (problem["segment"], problem["position"], problem["element"], problem["value"]) == (
        "DTM",
        3,
        "DTM01-2",
        "20270231",
    )
