"""What our 997, 999, TA1 and CONTRL say, and what other implementations make of it."""

import io
import re
from itertools import count

import pytest
from pyx12.params import params
from pyx12.x12n_document import x12n_document
from support.claims import pyx12_answer
from support.endpoints import mock_edi
from support.health_documents import HEALTH_DOCUMENTS, PROFESSIONAL
from support.serving import connect
from support.supplier import interchange, order

ORDER = order("P1", "N1*ST*Depot", "PO1*1*2*EA*3.5**VP*WIDGET-001", "CTT*1")
ORDERS = "BGM+220+P1+9'DTM+137:20270104:102'LIN+1++WIDGET-001:SA'QTY+21:2'UNS+S'"
NUMBERS = count(1)


def edifact(*bodies, number=1, unb="++++1", ung=False):
    """From EURODIS to MOCKEDI. By default it asks for a CONTRL."""
    text = "".join(
        f"UNH+{at}+ORDERS:D:96A:UN'{body}UNT+{body.count(chr(39)) + 2}+{at}'" for at, body in enumerate(bodies, 1)
    )
    if ung:
        text = f"UNG+ORDERS+BUY+SELL+270104:0900+7+UN+D:96A'{text}UNE+{len(bodies)}+7'"
    head = f"UNB+UNOC:3+EURODIS:14+MOCKEDI:ZZ+270104:0900+{number}{unb}'"
    return f"{head}{text}UNZ+{1 if ung else len(bodies)}+{number}'"


@pytest.fixture
def seller(local_supplier):
    """It has the id of mock-edi, and two of its customers."""
    us = {"qualifier": "ZZ", "id": "MOCKEDI"}
    local_supplier.acme.update(sender=us)
    eurodis = {"standard": "edifact", "sender": us, "receiver": {"qualifier": "14", "id": "EURODIS"}}
    local_supplier.settings["partners"]["eurodis"] = eurodis
    return local_supplier


@pytest.fixture(scope="module")
def mock():
    with mock_edi() as url, connect(url) as client:
        for name in ("ACME", "EURODIS"):
            client.patch(f"/_mock/partners/{name}", json={"behaviour": "strict"}).raise_for_status()
        yield client


def answers(supplier, text):
    supplier.drop(text)
    supplier.run()
    return "".join(supplier.files().values())


def their_answers(mock, text, partner):
    mock.post("/edi", content=text)
    letters = mock.get("/_mock/mailbox", params={"partner": partner}).json()
    return "".join(each["payload"] for each in letters if each["code"] in ("997", "CONTRL", "TA1"))


def said(text, tags):
    return re.findall(rf"(?<=[~'])(?:{tags})[*+][^~']*", text.replace("\n", ""))


def x12_verdict(text):
    """Without what is optional: AK303, AK402 and AK404."""
    kept = {"AK3": (0, 1, 2, 4), "AK4": (0, 1, 3)}
    segments = [each.split("*") for each in said(text, "AK[1-59]")]
    return [[each[at] for at in kept.get(each[0], range(3 if each[0] == "AK2" else len(each)))] for each in segments]


@pytest.mark.parametrize(
    ("old", "new"),
    [
        ("", ""),
        ("**20270104", "**20270230"),
        ("*P1*", "**"),
        ("*P1*", f"*{'P' * 23}*"),
        ("*1*2*EA", "*1*two*EA"),
        ("SE*6*0001", "SE*7*0001"),
        ("SE*6*0001", "SE*6*0009"),
        ("GE*2*", "GE*3*"),
        ("GE*2*", "GE*2*9"),
    ],
)
def test_mock_edi_gives_the_same_997(seller, mock, old, new):
    number = next(NUMBERS)
    text = interchange(ORDER, ORDER.replace("P1", "P2"), number=number, receiver="MOCKEDI").replace(old, new, 1)
    text = text.replace("*P1*", f"*P1-{number}*").replace("*P2*", f"*P2-{number}*")
    assert x12_verdict(answers(seller, text)) == x12_verdict(their_answers(mock, text, "ACME")) != []


@pytest.mark.parametrize(("old", "new"), [("", ""), ("IEA*1*", "IEA*2*"), ("IEA*1*0", "IEA*1*9")])
def test_mock_edi_gives_the_same_ta1(seller, mock, old, new):
    text = interchange(ORDER, number=next(NUMBERS), receiver="MOCKEDI", isa14=1).replace(old, new)
    assert said(answers(seller, text), "TA1") == said(their_answers(mock, text, "ACME"), "TA1") != []


@pytest.mark.parametrize(
    ("old", "new"),
    [("", ""), ("QTY+21:2", "QTY+21:two"), ("QTY+21:2", "QTY+21"), ("UNT+7+1", "UNT+8+1"), ("UNZ+2", "UNZ+3")],
)
def test_mock_edi_gives_the_same_contrl(seller, mock, old, new):
    def verdict(text):
        """Each level's action, and the places of the faults."""
        kept = {"UCI": (1, 4), "UCM": (1, 3), "UCS": (1,), "UCD": (2,)}
        return [[each.split("+")[at] for at in kept[each[:3]]] for each in said(text, "UC[IMSD]")]

    number = next(NUMBERS)
    text = edifact(ORDERS.replace("P1", f"A{number}"), ORDERS.replace("P1", f"B{number}"), number=number)
    text = text.replace(old, new, 1)
    assert verdict(answers(seller, text)) == verdict(their_answers(mock, text, "EURODIS")) != []


def test_a_contrl_is_sent_only_if_asked_for_and_answers_each_group(seller):
    assert answers(seller, edifact(ORDERS, unb="")) == ""
    text = answers(seller, edifact(ORDERS.replace("21:2", "21:x"), ORDERS, number=2, ung=True))
    assert said(text, "UC[IFMSD]") == [
        "UCI+2+EURODIS:14+MOCKEDI:ZZ+7",
        "UCF+7+BUY+SELL+7",
        "UCM+1+ORDERS:D:96A:UN+4",
        "UCS+5",
        "UCD+37+2:2",
        "UCM+2+ORDERS:D:96A:UN+7",
    ]
    assert "UNB+UNOC:3+MOCKEDI:ZZ+EURODIS:14+" in text
    assert seller.workspace.validate(*seller.root.glob("out/*.edi")).exit_status == 0


@pytest.mark.parametrize(
    ("old", "new", "verdict"),
    [("", "", "A"), ("*CH~", "*ZZ~", "R"), ("BHT*0019*00*B1", "BHT*0019*00*", "R"), ("*20270104*", "*20271304*", "R")],
)
def test_pyx12_accepts_our_999_and_finds_the_same_faults(local_supplier, old, new, verdict):
    body = re.sub(r"~\s+", "~", HEALTH_DOCUMENTS[PROFESSIONAL]).replace(old, new, 1)
    text = interchange(body, type="837", group="HC", version=PROFESSIONAL.version).replace("*>~", "*:~", 1)
    ours = answers(local_supplier, text)
    assert x12n_document(params(), io.StringIO(ours), None, None)
    assert said(ours, "IK5|AK9")[0].split("*")[1] == verdict

    def places(answer):
        return [each.split("*")[: 3 if each < "IK4" else 2] for each in said(answer, "IK[345]|AK[129]")]

    assert places(ours) == places("~" + pyx12_answer(text))


@pytest.mark.parametrize(
    ("old", "new", "shown"),
    [
        ("*0001~", "*é001~", "AK2*850*X001~"),
        ("GS*PO*ACME", "GS*PO*ACMÉ", "GS*FA*MYCO*ACMX*"),
        ("*004010~", "*004010é~", "*004010~"),
    ],
)
def test_what_cannot_be_sent_back_does_not_stop_the_reply(local_supplier, old, new, shown):
    local_supplier.acme["transliterate"] = True
    assert shown in answers(local_supplier, interchange(ORDER).replace(old, new))


def test_a_number_never_breaks_the_reply_with_a_delimiter(local_supplier):
    assert "AK2*850*AX01~" in answers(local_supplier, interchange(ORDER).replace("*", "|").replace("|0001~", "|A*01~"))


def test_replies_that_are_sealed_together_each_mirror_their_own_envelope(local_supplier):
    local_supplier.drop(interchange(order("P1"), number=1))
    local_supplier.drop(interchange(order("P2"), number=2, isa15="T"))
    local_supplier.drop(interchange(order("P3"), number=3).replace("GS*PO*ACME*MYCO", "GS*PO*WEST*SALES"))
    local_supplier.drop(interchange(order("P4"), number=4, version="005010"))
    local_supplier.run()
    envelope = r"\*(\d{5})\*\d{9}\*0\*([PT])\*.~\s*GS\*FA\*(\w+)\*(\w+).*AK1\*PO\*(\d)"
    assert {re.search(envelope, text, re.DOTALL).groups() for text in local_supplier.files().values()} == {
        ("00401", "P", "MYCO", "ACME", "1"),
        ("00401", "T", "MYCO", "ACME", "2"),
        ("00401", "P", "SALES", "WEST", "3"),
        ("00501", "P", "MYCO", "ACME", "4"),
    }
