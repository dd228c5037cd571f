"""Maps are corrected and renamed, ports go and ledgers are restored, and no order is lost or taken twice."""

import json
import sqlite3
from contextlib import closing

from support.endpoints import endpoint
from support.supplier import order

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
