"""Maps are corrected and renamed, ports go and ledgers are restored, and no order is lost or taken twice."""

import json
import sqlite3
from contextlib import closing

import pytest
from support.endpoints import endpoint
from support.supplier import interchange, order

from edibatch import ConfigError, UsageError
from edibatch.runtime.outcome import PartlyDone

LINES = "create table lines (line, qty, price, sku)"


def in_erp(supplier, *statements):
    with closing(sqlite3.connect(supplier.root / "erp.db", isolation_level=None)) as erp:
        return [erp.execute(statement).fetchall() for statement in statements][-1]


def add_table_port(supplier, orders):
    supplier.settings["ports"]["db"] = {"map": "customer-order", "to": "sqlite:///erp.db"}
    in_erp(supplier, f"create table orders ({orders})", LINES)


def rename(supplier, **more):
    supplier.inbound.update(name="purchase-order", **more)
    supplier.erp["map"] = "purchase-order"


def codes(outcome):
    return [each.code for each in outcome.attention]


def test_rows_that_wait_for_a_column_are_read_again_once_the_map_is_corrected(supplier):
    add_table_port(supplier, "po, order_date")
    supplier.receive("P1", order("BAD", date="20270230"), "P2")
    assert "missing-column" in codes(supplier.receive("P3"))
    supplier.inbound["segments"][0] = "BEG*00*SA*{po}**{ccyymmdd(order_date)}"
    assert codes(supplier.run()) == ["documents-rejected"]
    assert in_erp(supplier, "select * from orders") == [(po, "2027-01-04") for po in ("P1", "P2", "P3")]
    assert supplier.taken() == ["P1", "P2", "P3"]
    assert supplier.workspace.verify().problems == ()


def test_rows_that_were_asked_for_again_and_refused_are_inserted_after_resume(local_supplier):
    supplier = local_supplier
    add_table_port(supplier, "po unique, ordered")
    supplier.receive("P1")
    supplier.workspace.resend(keys="P1", rows=True, port="db")
    assert supplier.codes() == {"P1": ["row-refused"]}
    assert supplier.workspace.trace("P1")[0].deliveries[-1].port == "out"
    in_erp(supplier, "delete from orders")
    supplier.workspace.resume("P1")
    supplier.run()
    assert in_erp(supplier, "select po from orders") == [("P1",)]


def test_refused_rows_go_to_the_successor_of_their_port_and_to_no_other_again(supplier):
    add_table_port(supplier, "po check (po = ''), ordered")
    supplier.receive("P1", "P2", "P3")
    del supplier.settings["ports"]["db"]
    supplier.save()
    supplier.workspace.resume("P1")
    supplier.run()
    supplier.settings["ports"]["new"] = {"map": "customer-order", "to": "new"}
    supplier.save()
    for key in ("P2", "P3"):
        supplier.workspace.resume(key)
        supplier.run()
    assert (supplier.taken(), supplier.taken("new")) == (["P1", "P2", "P3"], ["P2", "P3"])
    assert supplier.workspace.verify().problems == ()


def test_a_renamed_map_takes_no_order_twice(local_supplier):
    local_supplier.receive("P1", "P2")
    rename(local_supplier)
    outcome = local_supplier.receive("P1", order("P2", "PO1*1*9*EA*1"), "P3")
    assert (outcome.inbound.suspended, local_supplier.taken()) == (2, ["P1", "P2", "P3"])


def test_renamed_from_brings_along_the_rows_that_wait(supplier):
    supplier.run()
    supplier.workspace.stop("erp")
    supplier.receive("P1")
    rename(supplier)
    (problem,) = supplier.run().attention[1:]
    assert (problem.code, "`renamed_from: customer-order`" in problem.remedy) == ("no-port", True)
    rename(supplier, renamed_from="customer-order")
    supplier.save()
    supplier.workspace.start("erp")
    assert (supplier.run().exit_status, supplier.taken()) == (0, ["P1"])
    assert [each.key for each in supplier.workspace.documents(map="purchase-order")] == ["P1"]


def test_orders_that_no_port_takes_need_attention_unless_their_map_never_had_one(local_supplier):
    supplier, port = local_supplier, local_supplier.settings["ports"].pop("erp")
    assert codes(supplier.receive("P1")) == []
    supplier.settings["ports"]["erp"] = port | {"filter": "partner = 'bolt'"}
    assert codes(supplier.run()) == ["no-port"]
    supplier.settings["ports"]["erp"] = port
    assert codes(supplier.run()) == []
    del supplier.settings["ports"]["erp"]
    with endpoint() as webhook:
        supplier.settings["alarms"] = {"webhook": webhook.url}
        assert codes(supplier.receive("P2")) == codes(supplier.receive("P3")) == ["no-port"]
    (post,) = webhook.posts
    assert json.loads(post.body)["text"] == "no port takes the rows of 1 document from partner acme"


def test_after_a_restore_no_file_name_or_document_id_is_used_twice(local_supplier):
    supplier = local_supplier
    supplier.receive("P1")
    supplier.workspace.backup(backup := supplier.root / "backup.db")
    supplier.receive("P2")
    supplier.lose_ledger()
    supplier.workspace.restore(backup)
    supplier.receive("P3")
    supplier.workspace.start("erp")
    assert supplier.taken() == ["P1", "P2", "P3"]
    assert len({row["document_id"] for row in supplier.table()}) == 3
    assert supplier.workspace.verify().problems == ()


def test_starting_one_port_says_that_another_still_holds_its_rows(local_supplier):
    supplier = local_supplier
    supplier.settings["ports"]["copy"] = {"map": "customer-order", "to": "copy"}
    supplier.run()
    for port in ("erp", "copy"):
        supplier.workspace.stop(port)
    supplier.receive("P1")
    assert "copy is still held" in supplier.workspace.start("erp").attention[0].message
    assert (supplier.workspace.start("copy").exit_status, supplier.taken()) == (0, ["P1"])


CHANGED = "PO1*1*9*EA*1"


@pytest.mark.parametrize(
    ("before", "after"), [("po", ["po", "ordered"]), (["po", "ordered"], "po"), (["po", "ordered"], [])]
)
def test_a_new_key_takes_no_earlier_order_twice(supplier, before, after):
    supplier.inbound["key"] = before
    supplier.receive("P1", "P2")
    supplier.receive(order("P1", CHANGED))
    supplier.wait(hours=1)
    supplier.inbound["key"] = after
    outcome = supplier.receive(order("P2", CHANGED), "P3")
    assert "which was then the key" in outcome.inbound.not_taken[0].problems[0].message
    assert supplier.taken() == ["P1", "P2", "P3"]


def test_orders_that_came_under_a_new_key_are_compared_by_it_alone(local_supplier):
    supplier = local_supplier
    supplier.receive("P1")
    supplier.wait(hours=1)
    supplier.inbound["key"] = ["po", "ordered"]
    supplier.receive("P2")
    assert supplier.receive(order("P2", date="20270105")).exit_status == 0
    assert supplier.taken() == ["P1", "P2", "P2"]


@pytest.mark.parametrize("key", ["po", ["po", "ordered"]])
def test_a_partner_that_gets_a_map_of_its_own_keeps_its_earlier_orders(local_supplier, key):
    supplier = local_supplier
    supplier.receive("P1", "P2")
    supplier.write("maps/own.yaml", json.dumps(supplier.inbound | {"name": "own", "partner": "acme", "key": key}))
    supplier.settings["ports"]["own"] = {"map": "own", "to": "erp"}
    assert supplier.receive("P1", order("P2", CHANGED), "P3").inbound.suspended == 2
    assert supplier.taken() == ["P1", "P2", "P3"]


def test_of_a_duplicate_that_came_several_times_resume_takes_the_last(supplier):
    supplier.receive("P1")
    for quantity in (7, 8, 8):
        supplier.receive(order("P1", f"PO1*1*{quantity}*EA*1"))
    assert [each.state for each in supplier.workspace.resume("P1").documents] == ["suspended", "suspended", "received"]
    supplier.run()
    assert [row["qty"] for row in supplier.table("lines")] == ["2", "8"]


def test_a_key_never_reaches_the_orders_of_two_partners(supplier):
    supplier.add_partner("bolt")
    for sender in ("ACME", "BOLT", "ACME", "BOLT"):
        supplier.receive("P1", sender=sender)
    with pytest.raises(UsageError, match="acme and bolt each sent a document P1"):
        supplier.workspace.discard("P1", state="delivered")
    with pytest.raises(UsageError, match="acme and bolt each sent a document P1"):
        supplier.workspace.resume("P1")
    (discarded,) = supplier.workspace.discard("P1", state="delivered", partner="acme").documents
    assert (discarded.partner, discarded.state) == ("acme", "discarded")


def test_of_two_delivered_versions_a_person_chooses_the_one_to_discard(local_supplier):
    supplier = local_supplier
    supplier.receive("P1", number=1)
    supplier.receive(order("P1", CHANGED), number=2)
    supplier.workspace.resume("P1")
    supplier.run()
    with pytest.raises(UsageError, match="2 delivered documents have the key P1"):
        supplier.workspace.discard("P1", state="delivered")
    supplier.workspace.discard("P1", state="delivered", filter="isa13 = '000000001'")
    assert [each.state for each in supplier.workspace.documents()] == ["discarded", "delivered"]


def test_what_was_discarded_while_its_sender_was_unknown_stays_so(supplier):
    texts = [interchange(order("P1"), order("P2"), sender="ACME2"), interchange(order("P3"), number=2, sender="ACME2")]
    supplier.drop("".join([*texts, interchange(order("P1"), number=3, sender="ACME2")]))
    supplier.run()
    supplier.workspace.discard("P1", "P3", filter="isa13 < '000000003'")
    supplier.acme["also_from"] = ["ACME2"]
    assert supplier.run().exit_status == 0
    assert (supplier.taken(), len(supplier.replies())) == (["P2", "P1"], 3)
    assert supplier.states() == [("P1", "discarded"), ("P2", "delivered"), ("P3", "discarded"), ("P1", "delivered")]
    supplier.workspace.resume("P3", discarded=True)
    supplier.run()
    assert (supplier.taken(), supplier.workspace.verify().problems) == (["P2", "P1", "P3"], ())


def test_what_was_discarded_while_its_sender_was_unknown_is_not_forwarded(local_supplier):
    supplier = local_supplier
    supplier.receive("P1", "P2", sender="ACME2")
    supplier.workspace.discard("P1")
    supplier.batch["filter"] = "type = '850'"
    supplier.settings["inboxes"]["edi"]["forward"] = True
    supplier.flush()
    supplier.flush()
    assert supplier.sent() == [["P2"]]


@pytest.mark.parametrize("to", ["erp", "elsewhere"])
def test_a_paused_port_stays_paused_under_another_name(supplier, to):
    supplier.run()
    supplier.workspace.stop("erp")
    supplier.receive("P1")
    supplier.settings["ports"]["orders"] = supplier.settings["ports"].pop("erp") | {"to": to}
    assert [each.message for each in supplier.run().attention] == ["the rows for port orders are held"]
    assert supplier.taken(to) == []
    assert (supplier.workspace.start("orders").exit_status, supplier.taken(to)) == (0, ["P1"])


def test_an_order_whose_resend_is_cancelled_still_makes_duplicates(local_supplier):
    supplier = local_supplier
    supplier.receive("P1")
    supplier.workspace.stop("erp")
    supplier.workspace.resend(keys="P1", rows=True)
    supplier.workspace.discard("P1", state="received")
    supplier.workspace.start("erp")
    assert (supplier.receive("P1").inbound.suspended, supplier.taken()) == (1, ["P1"])


def test_a_rejection_from_before_the_map_is_cleared_by_its_correction(local_supplier):
    supplier, inbound, port = local_supplier, local_supplier.inbound, local_supplier.settings["ports"].pop("erp")
    supplier.inbound = None
    assert codes(supplier.receive(order("P1", date="20270230"))) == ["documents-rejected"]
    supplier.inbound, supplier.settings["ports"]["erp"] = inbound, port
    assert codes(supplier.receive("P1")) == []


def test_a_purged_document_cannot_be_brought_back_and_says_so(local_supplier):
    local_supplier.receive("P1")
    local_supplier.workspace.discard("P1", state="delivered")
    local_supplier.wait(days=2)
    local_supplier.workspace.purge("1d")
    with pytest.raises(UsageError, match="P1 is discarded, but has been purged"):
        local_supplier.workspace.resume("P1", discarded=True)


def test_a_partner_whose_files_cannot_be_made_holds_up_no_other(local_supplier):
    supplier, port = local_supplier, local_supplier.settings["ports"].pop("erp")
    for name in ("bolt", "crane"):
        supplier.add_partner(name)
    supplier.write("schemas/own.yaml", "{standard: x12, structure: [BEG M, PO1 M 9]}")
    supplier.settings["partners"]["bolt"]["schema"] = "own"
    for sender in ("ACME", "BOLT", "CRANE"):
        supplier.receive(f"P{sender}", sender=sender)
    xml = {"map": "customer-order", "to": "xml", "format": "biztalk-xml", "filter": "partner = 'bolt'"}
    supplier.settings["ports"] |= {"erp": port, "xml": xml}
    supplier.write("schemas/own.yaml", "{standard: x12, structure: [BEG M, PO1 M nonsense]}")
    with pytest.raises(PartlyDone, match=r"own\.yaml"):
        supplier.run()
    assert supplier.taken() == ["PACME", "PCRANE"]


def test_a_discarded_order_that_one_table_refused_still_makes_duplicates(local_supplier):
    add_table_port(local_supplier, "po check (po = ''), ordered")
    local_supplier.receive("P1")
    local_supplier.workspace.discard("P1")
    local_supplier.receive("P1")
    assert (local_supplier.codes(), local_supplier.taken()) == ({"P1": ["duplicate"]}, ["P1"])


def test_resuming_all_duplicates_takes_no_version_after_its_replacement(local_supplier):
    supplier = local_supplier
    for quantity in (2, 7, 8):
        supplier.receive(order("P1", f"PO1*1*{quantity}*EA*1"))
    supplier.workspace.resume("P1")
    supplier.receive("P2", order("P2", CHANGED))
    supplier.workspace.resume(code="duplicate")
    supplier.run()
    assert [row["qty"] for row in supplier.table("lines")] == ["2", "8", "2", "9"]


def test_resume_shows_what_became_of_an_order_whose_sender_is_now_known(local_supplier):
    local_supplier.receive("P1", sender="ACME2")
    local_supplier.acme["also_from"] = ["ACME2"]
    assert [(each.key, each.state) for each in local_supplier.workspace.resume("P1").documents] == [("P1", "received")]


def restored(supplier, meanwhile):
    supplier.run()
    supplier.workspace.backup(backup := supplier.root / "backup.db")
    meanwhile()
    supplier.lose_ledger()
    supplier.workspace.restore(backup)


def test_an_order_that_is_discarded_after_a_restore_still_makes_duplicates(local_supplier):
    supplier = local_supplier
    restored(supplier, lambda: supplier.receive("P1", number=5))
    supplier.receive("P1", number=5)
    supplier.workspace.discard("P1", state="received")
    supplier.workspace.start("erp")
    assert (supplier.receive("P1", number=6).inbound.suspended, supplier.taken()) == (1, ["P1"])


def test_a_database_knows_an_order_after_a_restore_that_numbers_partners_anew(local_supplier):
    supplier = local_supplier
    del supplier.settings["ports"]["erp"]
    add_table_port(supplier, "po, ordered")

    def add_partners_and_receive():
        for name in ("crane", "bolt"):
            supplier.add_partner(name)
            supplier.run()
        supplier.receive("P1", sender="BOLT", number=5)
        supplier.settings["partners"] = dict(sorted(supplier.settings["partners"].items()))

    restored(supplier, add_partners_and_receive)
    supplier.receive("P1", sender="BOLT", number=5)
    assert supplier.workspace.start("db").delivered
    assert in_erp(supplier, "select po from orders") == [("P1",)]


def test_rows_that_are_asked_for_again_after_a_restore_are_inserted(local_supplier):
    supplier = local_supplier
    del supplier.settings["ports"]["erp"]
    add_table_port(supplier, "po, ordered")
    supplier.receive("P1")
    restored(supplier, lambda: supplier.workspace.resend(keys="P1", rows=True))
    supplier.workspace.start("db")
    in_erp(supplier, "delete from orders")
    supplier.workspace.resend(keys="P1", rows=True)
    assert in_erp(supplier, "select po from orders") == [("P1",)]


def test_submit_reads_no_order_with_a_map_that_is_half_saved(local_supplier):
    local_supplier.run()
    del local_supplier.inbound["segments"][1]
    workspace, path = local_supplier.workspace, local_supplier.write("order.edi", interchange(order("P1")))
    with (local_supplier.root / "maps/customer-order.yaml").open("a"), pytest.raises(ConfigError, match="open for"):
        workspace.submit(path)
    assert local_supplier.states() == []
