"""From rows to a partner that we did not write, and back."""

import json
from urllib.request import urlopen

import pytest
from support.endpoints import mock_edi
from support.outbox import files_in
from support.sshd import openssh

ORDERS = {
    "x12": {
        "type": "850",
        "version": "004010",
        "segments": ["BEG*00*SA*{po}**{ccyymmdd(date)}", "PO1*1*{num(qty)}*EA*1**VP*WIDGET-001", "CTT*1"],
    },
    "edifact": {
        "type": "ORDERS",
        "version": "D:96A:UN",
        "segments": [
            "BGM+220+{po}+9",
            "DTM+137:{ccyymmdd(date)}:102",
            "LIN+1++WIDGET-001:VP",
            "QTY+21:{num(qty)}",
            "UNS+S",
        ],
    },
}


@pytest.fixture(scope="module")
def partner_url():
    with mock_edi() as url:
        yield url


@pytest.mark.parametrize(("standard", "sender", "qualifier"), [("x12", "ACME", "ZZ"), ("edifact", "EURODIS", "14")])
def test_mock_edi_takes_our_orders_over_as2_and_its_answer_marks_them_accepted(
    local_shop, partner_url, standard, sender, qualifier
):
    shop = local_shop
    ids = {"sender": {"qualifier": qualifier, "id": sender}, "receiver": {"qualifier": "ZZ", "id": "MOCKEDI"}}
    shop.acme.update(standard=standard, test=True, **ids)  # mock-edi answers all its partners as test traffic.
    shop.map.update(standard=standard, **ORDERS[standard])
    as2 = {"sender": sender, "receiver": "MOCKEDI", "sign": "none", "encrypt": "none", "receipt": "unsigned"}
    shop.settings["ports"] = {"out": {"to": f"as2+{partner_url}/as2", "as2": as2}}
    shop.add(1, 2)
    shop.flush()
    assert shop.states() == [("1", "delivered"), ("2", "delivered")]
    with urlopen(f"{partner_url}/_mock/mailbox?partner={sender}") as mailbox:
        (answer,) = (each["payload"] for each in json.load(mailbox) if each["code"] in ("997", "CONTRL"))
    shop.submit(answer)
    assert shop.states() == [("1", "accepted"), ("2", "accepted")]


def test_orders_go_by_sftp_and_their_acknowledgment_is_fetched_by_sftp(local_shop, tmp_path_factory):
    shop, theirs, ours = local_shop, tmp_path_factory.mktemp("theirs"), tmp_path_factory.mktemp("ours")
    with openssh() as sshd:
        shop.settings["ports"] = {"out": {"to": sshd.url(theirs), **sshd.login}}
        shop.settings["inboxes"] = {"answers": {"from": sshd.url(ours), **sshd.login}}
        shop.add(1)
        shop.flush()
        assert b"BEG*00*SA*P1*" in files_in(theirs)["acme-1.edi"]
        (ours / "answer.997").write_text(
            f"ISA*00*{'':10}*00*{'':10}*ZZ*{'ACME':15}*ZZ*{'MYCO':15}*270104*1531*U*00401*000000009*0*P*>~"
            "GS*FA*ACME*MYCO*20270104*1531*9*X*004010~ST*997*0001~AK1*PO*1~AK9*A*1*1*1~SE*4*0001~GE*1*9~IEA*1*000000009~"
        )
        shop.run()
    assert shop.states() == [("1", "accepted")]
    assert (list(files_in(ours)), list(files_in(ours / "done"))) == ([], ["answer.997"])
