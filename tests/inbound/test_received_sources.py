"""Outbound maps that read what partners have sent."""

import re
import shutil

import pytest
from support.supplier import interchange, order

from edibatch import Workspace
from edibatch.core.problems import ConfigError
from edibatch.data.sources import loading

LINES = {"for_each": "po_lines", "match": "po", "segments": ["PO1*{line}*{num(po_lines.qty)}*EA*1**VP*{sku}"]}


@pytest.fixture
def two_buyers(local_supplier):
    """acme and bolt have each sent an order P1. The lines carry their order's number."""
    supplier = local_supplier
    supplier.add_partner("bolt")
    supplier.settings["partners"]["bolt"]["party_id"] = "77"
    supplier.settings["sources"] |= {"pos": {"received": "orders"}, "po_lines": {"received": "customer-order.lines"}}
    supplier.inbound["segments"][1]["values"] = {"order_no": "po"}
    supplier.map["segments"][1] = {**LINES, "match": {"order_no": "po"}}
    supplier.receive(order("P1", "PO1*1*2*EA***VP*MUG", "PO1*2*3*EA***VP*TEA"))
    supplier.receive(order("P1", "PO1*1*9*EA***VP*NAIL", date="20270105"), sender="BOLT")
    supplier.receive(order("P1", "PO1*1*1*EA***VP*TRIAL"), isa15="T")
    return supplier


def skus(supplier, partner):
    found = (re.findall(r"VP\*(\w+)", text) for name, text in supplier.files().items() if name.startswith(partner))
    return [each for each in found if each]


def test_a_partners_rows_join_only_its_own_documents(two_buyers):
    two_buyers.add(1, partner="ACME")
    two_buyers.add(2, partner="77", po="P1")
    assert two_buyers.workspace.check().problems == []
    assert b"VP*TEA" in two_buyers.workspace.render("order").content
    assert two_buyers.flush().exit_status == 0
    assert (skus(two_buyers, "acme"), skus(two_buyers, "bolt")) == ([["MUG", "TEA"]], [["NAIL"]])


def test_a_lookup_finds_only_that_partners_row(two_buyers):
    two_buyers.map["segments"] = ["BEG*00*SA*{po}**{ccyymmdd(lookup('pos', 'po', 'ordered', po))}", "PO1*1*1*EA"]
    two_buyers.add(1, partner="bolt")
    assert b"P1**20270105" in two_buyers.workspace.render("order").content


def test_a_document_waits_for_its_order_and_is_not_changed_by_later_ones_or_a_purge(two_buyers):
    two_buyers.add(2)
    two_buyers.flush()
    assert two_buyers.codes()["2"][0] == "empty-loop"
    two_buyers.receive("P2")
    two_buyers.flush()
    two_buyers.receive(order("P2", "PO1*1*9*EA***VP*NAIL"), sender="BOLT")
    two_buyers.wait(days=2)
    two_buyers.workspace.discard(state="received", filter="isa15 = 'T'")
    two_buyers.workspace.purge("1d")
    assert (two_buyers.flush().exit_status, skus(two_buyers, "acme")) == (0, [["MUG"]])


def test_a_map_over_received_orders_answers_each_to_its_sender_in_the_same_pass(two_buyers):
    two_buyers.map |= {"name": "answer", "for_each": "pos", "key": "document_id", "properties": {}}
    two_buyers.map["segments"] = ["BEG*00*SA*{po}**{ccyymmdd(ordered)}", {**LINES, "match": "document_id"}]
    two_buyers.workspace.run(baseline=True)
    two_buyers.batch["release"] = {"documents": 1}
    two_buyers.receive(order("P2", "PO1*1*9*EA***VP*CUP"))
    assert (skus(two_buyers, "acme"), skus(two_buyers, "bolt")) == ([["CUP"]], [])


def test_an_order_that_comes_while_the_tables_are_read_is_in_none_of_them(two_buyers, monkeypatch):
    two_buyers.map |= {"name": "answer", "for_each": "pos", "key": "document_id", "properties": {}}
    two_buyers.map["segments"] = ["BEG*00*SA*{po}**{ccyymmdd(ordered)}", {**LINES, "match": "document_id"}]
    late = [two_buyers.write("late.edi", interchange(order("P2", "PO1*1*9*EA***VP*CUP"), number=9))]
    load_received, rows = loading.load_received, {}

    def load_and_receive(request, *others):
        table = load_received(request, *others)
        if not request.sample:
            rows[request.name] = table.rows
            while late:
                with Workspace(two_buyers.root, lambda: two_buyers.now) as other:
                    assert other.submit(late.pop()).inbound.total == 1
        return table

    monkeypatch.setattr(loading, "load_received", load_and_receive)
    assert (two_buyers.flush().exit_status, rows) == (0, {"pos": 2, "po_lines": 3})
    assert (two_buyers.flush().exit_status, skus(two_buyers, "acme")) == (0, [["MUG", "TEA"], ["CUP"]])


def test_no_order_is_answered_again_when_its_partner_is_renamed_and_the_name_is_reused(two_buyers):
    supplier = two_buyers
    supplier.map |= {"name": "answer", "for_each": "pos", "key": ["partner", "po"], "properties": {}}
    supplier.map["segments"] = ["BEG*00*SA*{po}**{ccyymmdd(ordered)}", {**LINES, "match": "document_id"}]
    supplier.flush()
    supplier.settings["partners"]["acmecorp"] = supplier.settings["partners"].pop("acme")
    supplier.batch["partner"] = "acmecorp"
    supplier.receive(order("P2", "PO1*1*9*EA***VP*CUP"))
    assert (supplier.flush().exit_status, skus(supplier, "acmecorp")) == (0, [["CUP"]])
    shutil.rmtree(supplier.root / "out")
    supplier.add_partner("acme")
    supplier.acme["receiver"]["id"] = "OTHER"
    supplier.receive(order("P1", "PO1*1*9*EA***VP*PIN"), sender="OTHER")
    assert (supplier.flush().exit_status, skus(supplier, "acme")) == (0, [["PIN"]])


def test_a_map_that_does_not_name_its_partner_is_refused(two_buyers):
    del two_buyers.map["properties"]["partner"]
    with pytest.raises(ConfigError, match="does not say which partner"):
        two_buyers.run()


def test_an_unknown_table_is_refused(two_buyers):
    two_buyers.settings["sources"]["pos"] = {"received": "order"}
    with pytest.raises(ConfigError, match="Did you mean orders"):
        two_buyers.run()


def test_a_lookup_that_finds_no_order_says_whose_it_looked_for(two_buyers):
    two_buyers.map["segments"] = ["BEG*00*SA*{po}**{ccyymmdd(lookup('pos', 'po', 'ordered', po))}", "PO1*1*1*EA"]
    two_buyers.add(9, po="P404")
    two_buyers.run()
    (held,) = two_buyers.workspace.documents(key="9")
    assert held.problems[0].message == 'BEG05 "P404" is not in po of pos, as received from this partner'


def test_a_duplicate_can_replace_an_order_that_was_delivered(two_buyers):
    two_buyers.workspace.discard("P1", partner="acme", state="delivered")
    two_buyers.receive(order("P1", "PO1*1*5*EA***VP*POT"))
    assert two_buyers.codes()["P1"] == ["duplicate"]
    two_buyers.workspace.resume("P1")
    two_buyers.add(1)
    assert (two_buyers.flush().exit_status, skus(two_buyers, "acme")) == (0, [["POT"]])


def test_a_delivered_order_that_is_brought_back_is_read_again_but_not_delivered_again(two_buyers):
    taken = two_buyers.taken()
    two_buyers.workspace.discard("P1", partner="acme", state="delivered")
    two_buyers.add(1)
    two_buyers.flush()
    assert two_buyers.codes()["1"][0] == "empty-loop"
    assert [each.state for each in two_buyers.workspace.resume("P1", discarded=True).documents] == ["delivered"]
    assert (two_buyers.flush().exit_status, skus(two_buyers, "acme")) == (0, [["MUG", "TEA"]])
    assert (two_buyers.taken(), two_buyers.workspace.verify().problems) == (taken, ())
