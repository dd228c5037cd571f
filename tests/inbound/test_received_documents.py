"""The commands that show, repair and look after received documents."""

from datetime import date
from decimal import Decimal

import pytest
from support.serving import served
from support.supplier import interchange, order

from edibatch.core.problems import UsageError

BAD = order("P2", "PO1*1*2*EA") + "CTT*9~"


def test_documents_and_trace_know_both_directions(supplier):
    supplier.add(1)
    supplier.drop(text := interchange(order("1"), BAD, number=7))
    supplier.flush()
    workspace = supplier.workspace
    listed = [(each.id, each.key, each.direction, each.state) for each in workspace.documents()]
    assert listed == [
        (1, "1", "outbound", "delivered"),
        (2, "1", "inbound", "delivered"),
        (3, "P2", "inbound", "rejected"),
    ]
    for narrowed in ({"direction": "inbound"}, {"map": "customer-order"}, {"control_number": "000000007"}):
        assert [each.id for each in workspace.documents(**narrowed)] == [2, 3]
    _, received = workspace.trace("1")
    assert [step.what for step in received.timeline] == [
        "received",
        "acknowledged",
        "delivered",
        "delivered",
        "delivered",
    ]
    assert (received.segments[0], received.rows["lines"][0]["sku"]) == ("BEG*00*SA*1**20270104", "MUG")
    assert workspace.download_received(2).content == text.encode()
    assert workspace.verify().problems == ()


def test_a_rejection_needs_attention_until_it_is_corrected_accepted_or_discarded(supplier):
    supplier.receive(BAD, BAD.replace("P2", "P3"), BAD.replace("P2", "P4"))
    supplier.receive("P2")
    assert supplier.workspace.status().inbound[0].rejected == 2
    (accepted,) = supplier.workspace.resume("P3", accept=True).documents
    assert (accepted.state, [each.code for each in accepted.problems]) == ("received", ["wrong-line-count"])
    supplier.workspace.discard("P4")
    assert (supplier.run().exit_status, supplier.taken(), len(supplier.replies())) == (0, ["P2", "P3"], 2)
    assert [each.state for each in supplier.workspace.resume("P4", discarded=True).documents] == ["rejected"]


def test_accepting_what_has_been_corrected_meanwhile_gives_a_duplicate(local_supplier):
    local_supplier.receive(BAD)
    local_supplier.receive("P2")
    local_supplier.workspace.resume("P2", accept=True)
    assert local_supplier.codes() == {"P2": ["duplicate", "wrong-line-count"]}


def test_a_duplicate_is_taken_only_when_it_is_named(supplier):
    supplier.receive("P1", "P2")
    supplier.receive("P1", "P2")
    assert supplier.workspace.resume(all=True).exit_status == 1
    supplier.inbound["ignore"] = ["CTT"]
    supplier.workspace.resume("P1")
    supplier.workspace.discard(filter="st02 = '0002'")
    assert (supplier.run().exit_status, supplier.taken()) == (0, ["P1", "P2", "P1"])


def test_discarding_a_duplicate_leaves_the_original_whose_rows_still_wait(local_supplier):
    local_supplier.workspace.stop("erp")
    local_supplier.receive("P1", "P1", "P2")
    local_supplier.workspace.discard("P1")
    local_supplier.workspace.discard("P2", state="received")
    assert local_supplier.workspace.start("erp").exit_status == 0
    assert local_supplier.taken() == ["P1"]


def test_an_unread_segment_is_one_warning_until_the_map_reads_it(local_supplier):
    for po in ("P1", "P2"):
        local_supplier.receive(order(po, "REF*DP*38", "PO1*1*1*EA"))
    status = local_supplier.workspace.status()
    assert (status.exit_status, [each.code for each in status.warnings]) == (0, ["unread-segment"])
    local_supplier.inbound["segments"].insert(1, "REF*DP*{department}")
    assert local_supplier.workspace.status().warnings == ()


def test_a_program_gets_arrow_tables(local_supplier):
    assert local_supplier.workspace.received("orders").num_rows == 0
    local_supplier.receive("P1", order("P2", "PO1*1*12.25*EA"))
    local_supplier.receive("T1", isa15="T")
    assert local_supplier.workspace.received("orders")["ordered"].to_pylist() == [date(2027, 1, 4)] * 2
    lines = local_supplier.workspace.received("lines").select(["document_id", "qty", "sku"])
    assert [tuple(row.values()) for row in lines.to_pylist()] == [(1, 2, "MUG"), (2, Decimal("12.25"), None)]


def test_purge_removes_what_is_done_with_and_still_finds_duplicates(supplier):
    supplier.receive(order("P1", "PO1*1*1*EA***VP*SECRET"), number=7)
    supplier.receive(BAD)
    supplier.wait(days=10)
    purged = supplier.workspace.purge("5d")
    assert (purged.received_files, purged.received_files_kept, supplier.workspace.verify().problems) == (1, 1, ())
    (trace,) = supplier.workspace.trace("P1")
    assert (trace.document.state, trace.segments, trace.rows) == ("delivered", (), {})
    for refused in (
        lambda: supplier.workspace.download_received(1),
        lambda: supplier.workspace.resend(keys="P1", rows=True),
    ):
        with pytest.raises(UsageError, match="purged"):
            refused()
    supplier.receive("P1")
    assert supplier.codes() == {"P1": ["duplicate"]}


@pytest.mark.parametrize(
    ("damage", "code"),
    [
        ("delete from received_documents where key = 'P2'", "count-wrong"),
        ("delete from row_sets", "document-lost"),
        ("delete from received_packs", "content-lost"),
        ("update received_file_parts set content = x'00'", "content-lost"),
        ("delete from deliveries where row_file_id is not null", "delivery-lost"),
        ("update replies set sealed_id = 99", "interchange-lost"),
    ],
)
def test_verify_finds_what_is_lost(local_supplier, damage, code):
    local_supplier.receive("P1", "P2")
    with local_supplier.workspace.runtime.ledger().write() as connection:
        connection.exec_driver_sql(damage)
    assert [each.code for each in local_supplier.workspace.verify().problems] == [code]


def test_a_restored_ledger_holds_rows_and_acknowledgments_until_they_are_started(local_supplier):
    supplier = local_supplier
    supplier.receive("P1")
    backup = supplier.workspace.backup(supplier.root / "backup.db").to
    supplier.lose_ledger()
    assert supplier.workspace.restore(backup).held == ("acknowledgments", "erp")
    assert {each.code for each in supplier.receive("P2").attention} == {"held"}
    assert (supplier.taken(), len(supplier.replies())) == (["P1"], 1)
    supplier.workspace.numbers("acme", interchange=50)
    supplier.workspace.start("acknowledgments")
    supplier.workspace.start("erp")
    assert (supplier.taken(), list(supplier.files())) == (["P1", "P2"], ["acme-1.edi", "acme-50.edi"])


def test_a_ledger_moves_to_postgresql_with_what_it_received(local_supplier, postgresql_server):
    local_supplier.receive("P1", BAD)
    url = postgresql_server.new_database()
    assert local_supplier.workspace.move(url).verification.problems == ()
    local_supplier.settings["store"] = url
    local_supplier.receive("P1", "P3")
    assert (local_supplier.taken(), local_supplier.codes()) == (["P1", "P3"], {"P1": ["duplicate"]})


def test_the_api_and_the_metrics_know_received_documents(local_supplier):
    text = interchange(order("P1"), order("P1"), BAD)
    with served(local_supplier.workspace) as client:
        assert client.post("/api/documents", content=text).is_success
        found = client.get("/api/documents", params={"direction": "inbound", "limit": 2}).json()
        assert ([each["state"] for each in found["items"]], found["next"]) == (["rejected", "suspended"], 2)
        assert client.get("/api/documents/1/download").text == text
        assert (
            client.post("/api/resume", json={"keys": ["P2"], "accept": True}).json()["documents"][0]["state"]
            == "received"
        )
        metrics = client.get("/metrics").text
    assert 'edibatch_received_documents_total{partner="acme"} 3' in metrics
    assert 'edibatch_suspended_documents{cause="duplicate"} 1' in metrics
