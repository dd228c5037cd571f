"""A partner's `tolerate` lets documents go, and keeps their faults as notes."""

import io

from support.answers import functional_acknowledgment
from support.workspaces import x12

SHIP_NOTICE = ("856", "SH", "BSN*00*S1*20270104*1200~HL*1**S~HL*2*1*I~LIN**VN*A~CTT*1~")


def notes(shop):
    return [(each.state, [problem.code for problem in each.problems]) for each in shop.workspace.documents()]


def test_a_suspended_document_goes_once_its_fault_is_tolerated_and_keeps_the_note(shop):
    shop.submit(x12(SHIP_NOTICE), partner="acme")
    assert notes(shop) == [("suspended", ["wrong-line-count"])]
    shop.acme["tolerate"] = ["wrong-line-count"]
    assert shop.flush().exit_status == 0
    assert "~CTT*1~" in shop.files()["acme-1.edi"]
    assert notes(shop) == [("delivered", ["wrong-line-count"])]
    shop.submit(functional_acknowledgment("SH", 1))
    assert notes(shop) == [("accepted", ["wrong-line-count"])]


def test_only_the_partner_and_the_element_that_are_named_are_covered(local_shop):
    shop = local_shop
    shop.add_partner("bolt")
    shop.acme["tolerate"] = "too-long BEG03"
    shop.add(1, po="X" * 30)
    shop.add(2, po="X" * 30, partner="bolt")
    shop.add(3, po="X" * 30, qty="1" * 20)
    shop.flush()
    assert shop.sent() == [["X" * 30]]
    assert shop.codes() == {"2": ["too-long"], "3": ["too-long"]}


def test_a_value_that_the_map_cannot_make_is_never_tolerated(local_shop):
    local_shop.acme["tolerate"] = ["not-a-number", "not-a-date", "missing-element"]
    local_shop.add(1, qty="many")
    local_shop.add(2, date="2027-02-31")
    local_shop.flush()
    assert local_shop.codes() == {"1": ["not-a-number"], "2": ["not-a-date"]}


def test_check_and_render_heed_it_too(local_shop):
    local_shop.map["segments"][1] = "PO1*1*1*EACH*1"
    local_shop.add(1)
    assert [each.code for each in local_shop.workspace.check().problems] == ["too-long"]
    local_shop.acme["tolerate"] = "too-long PO1"
    assert local_shop.workspace.check().problems == []
    output = io.BytesIO()
    local_shop.workspace.render("order", partner="acme", output=output)
    assert b"*EACH*" in output.getvalue()
