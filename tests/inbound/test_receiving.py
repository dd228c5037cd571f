"""Which documents are a partner's, and what becomes of them."""

import re
from random import Random

import pytest
from support.supplier import interchange, order
from support.workspaces import control_message, partner, x12

from edibatch.runtime.outcome import PartlyDone

ACCEPTED = "AK1*PO*{}~AK2*850*0001~AK5*A~AK9*A*1*1*1"


def held(outcome):
    return [(each.key, each.problems[0].code) for each in outcome.inbound.not_taken]


def test_an_order_becomes_rows_and_is_acknowledged_and_no_filter_sends_it_back(supplier):
    supplier.batch["filter"] = "type = '850'"
    outcome = supplier.receive("P1", number=7)
    assert (outcome.exit_status, outcome.inbound.received) == (0, 1)
    supplier.flush()
    assert supplier.replies() == [ACCEPTED.format(7)]
    assert supplier.sent() == [[]]
    (row,) = supplier.table("lines")
    assert list(row.values())[1:] == ["acme", "2", "1", "1", "2", "3.5", "MUG"]


def test_a_bad_document_is_rejected_alone_and_its_correction_is_no_duplicate(supplier):
    outcome = supplier.receive("P1", order("P2", date="20270230"), "P3")
    assert (outcome.exit_status, held(outcome)) == (1, [("P2", "not-a-date")])
    supplier.receive("P2")
    assert supplier.taken() == ["P1", "P3", "P2"]
    assert supplier.replies()[0].endswith("AK9*P*3*3*2")


def test_the_very_same_interchange_adds_nothing(supplier):
    text = interchange(order("P1"))
    supplier.drop(text + text)
    supplier.run()
    supplier.drop(text.replace("~", "~\r\n"))
    outcome = supplier.run()
    assert (outcome.exit_status, outcome.inbound.repeated) == (0, 1)
    assert (supplier.taken(), len(supplier.replies())) == (["P1"], 1)


def test_the_same_content_or_key_in_another_interchange_is_a_duplicate(supplier):
    supplier.receive("P1", "P2")
    outcome = supplier.receive("P1", order("P2", "PO1*1*9*EA*1"), "P3", "P3")
    assert held(outcome) == [("P1", "duplicate"), ("P2", "duplicate"), ("P3", "duplicate")]
    assert supplier.taken() == ["P1", "P2", "P3"]
    assert supplier.replies()[1].endswith("AK9*A*4*4*4")


def test_a_map_without_a_key_finds_duplicates_by_content(local_supplier):
    del local_supplier.inbound["key"]
    local_supplier.receive("P1")
    outcome = local_supplier.receive("P1", order("P1", "PO1*1*9*EA*1"))
    assert [code for _, code in held(outcome)] == ["duplicate"]
    assert local_supplier.taken() == ["P1", "P1"]


def test_duplicates_are_judged_for_each_partner_and_test_flag_within_a_time(local_supplier):
    supplier = local_supplier
    supplier.add_partner("bolt")
    supplier.settings["ports"]["trial"] = {"map": "customer-order", "to": "trial", "test": True}
    supplier.receive("P1", isa15="T")
    supplier.receive("P1")
    supplier.receive("P1", sender="BOLT")
    supplier.wait(days=91)
    assert supplier.receive("P1").exit_status == 0
    assert [row["partner"] for row in supplier.table()] == ["acme", "bolt", "acme"]
    assert supplier.taken("trial") == ["P1"]
    assert "*0*T*>~" in supplier.files()["acme-1-test.edi"]


def test_what_only_the_map_cannot_read_is_accepted_and_read_again_after_an_edit(supplier):
    outcome = supplier.receive(order("P1", purpose="05"), number=7)
    assert (held(outcome)[0][1], supplier.replies()) == ("segment-not-found", [ACCEPTED.format(7)])
    supplier.inbound["segments"][0] = "BEG*{purpose}*SA*{po}"
    assert supplier.run().inbound.received == 1
    assert (supplier.taken(), len(supplier.replies())) == (["P1"], 1)


def test_a_corrected_lookup_frees_its_documents(local_supplier):
    supplier = local_supplier
    supplier.settings["sources"]["items"] = "items.csv"
    supplier.inbound["segments"][1]["values"] = {"item": "lookup('items', 'sku', 'item', sku)"}
    supplier.write("items.csv", "sku,item\nTEA,1\n")
    assert held(supplier.receive("P1")) == [("P1", "lookup-no-match")]
    supplier.write("items.csv", "sku,item\nTEA,1\nMUG,2\n")
    supplier.run()
    assert [row["item"] for row in supplier.table("lines")] == ["2"]


def test_without_a_map_documents_are_kept_and_not_acknowledged_unless_the_partner_says_so(local_supplier):
    supplier, inbound, port = local_supplier, local_supplier.inbound, local_supplier.settings["ports"].pop("erp")
    supplier.inbound = None
    assert [code for _, code in held(supplier.receive("P1"))] == ["no-map"]
    assert supplier.replies() == []
    supplier.acme["acknowledge"] = True
    supplier.receive("P1", "P2")
    supplier.inbound, supplier.settings["ports"]["erp"], supplier.acme["acknowledge"] = inbound, port, False
    supplier.receive("P3")
    assert (sorted(supplier.taken()), len(supplier.replies())) == (["P1", "P2", "P3"], 1)


def test_tolerated_faults_are_accepted_with_their_errors_noted(local_supplier):
    local_supplier.acme["tolerate"] = ["wrong-line-count"]
    assert local_supplier.receive(order("P1") + "CTT*2~", number=7).exit_status == 0
    assert local_supplier.taken() == ["P1"]
    assert local_supplier.replies() == ["AK1*PO*7~AK2*850*0001~AK3*CTT*4**8~AK4*1**7*2~AK5*E*5~AK9*E*1*1*1"]


@pytest.mark.parametrize("ids", [{"sender": "OTHER"}, {"receiver": "OTHER"}, {"sender": "acme", "receiver": "myco"}])
def test_where_only_one_id_fits_nothing_is_acknowledged_or_sent(local_supplier, ids):
    local_supplier.batch["filter"] = "true"
    assert [code for _, code in held(local_supplier.receive("P1", **ids))] == ["unknown-party"]
    local_supplier.flush()
    assert (local_supplier.files(), local_supplier.taken()) == ({}, [])


def test_an_id_that_is_added_later_takes_its_documents_in_and_is_mirrored(supplier):
    supplier.receive("P1", sender="ACME2", number=7)
    supplier.acme["also_from"] = ["ACME2"]
    assert supplier.run().exit_status == 0
    assert (supplier.taken(), supplier.replies()) == (["P1"], [ACCEPTED.format(7)])
    assert "*ZZ*MYCO           *ZZ*ACME2          *" in supplier.files()["acme-1.edi"]


@pytest.mark.parametrize("keys", [{"forward": True}, {"properties": {"partner": "acme"}}])
def test_forward_or_a_partner_property_sends_a_partners_document_on(local_supplier, keys):
    local_supplier.batch["filter"] = "type = '850'"
    local_supplier.settings["inboxes"]["edi"] |= keys
    local_supplier.receive("P1")
    local_supplier.flush()
    assert (local_supplier.sent(), local_supplier.taken()) == ([["P1"]], [])


def test_an_inbox_with_partners_takes_nothing_else(local_supplier):
    supplier = local_supplier
    supplier.settings["partners"]["bolt"] = partner("BOLT")
    supplier.settings["inboxes"]["edi"]["partners"] = ["acme"]
    supplier.batch["filter"] = "true"
    supplier.drop(interchange(order("P1"), sender="BOLT") + x12("P2") + interchange(order("P3"), number=2))
    supplier.drop(interchange("AK1*PO*1~AK9*R*1*1*0~", sender="BOLT", type="997", group="FA"))
    outcome = supplier.flush()
    assert [code for _, code in held(outcome)] == ["unknown-party"] * 3
    assert (supplier.taken(), list(supplier.files())) == (["P3"], ["acme-1.edi"])
    supplier.drop(control_message(BatchName="orders"))
    with pytest.raises(PartlyDone, match="is a control message"):
        supplier.run()


def test_one_file_may_hold_both_directions_and_nothing_acknowledges_a_997(local_supplier):
    supplier = local_supplier
    supplier.batch["filter"] = "type = '850'"
    supplier.drop(x12("OURS") + interchange(order("THEIRS")))
    supplier.flush()
    supplier.receive("AK1*PO*2~AK9*A*1*1*1~", type="997", group="FA", isa14=1)
    assert (supplier.sent(), supplier.taken()) == ([[], ["OURS"]], ["THEIRS"])
    assert ("accepted" in dict(supplier.states()).values(), len(supplier.replies())) == (True, 1)


def test_a_file_that_is_cut_short_is_rejected_and_its_whole_form_is_taken(supplier):
    text = interchange(order("P1"), order("P2"), isa14=1)
    supplier.drop(text[:-60])
    with pytest.raises(PartlyDone, match="cut short"):
        supplier.run()
    assert supplier.replies() == ["TA1*000000001*270104*0900*R*023", "AK1*PO*1~AK9*R*0*0*0*3"]
    supplier.drop(text)
    supplier.run()
    assert supplier.taken() == ["P1", "P2"]


def test_every_group_of_an_interchange_that_is_cut_short_is_rejected(local_supplier):
    whole, second = interchange(order("P1")), interchange(order("P2"), number=2)
    local_supplier.drop(whole[: whole.index("IEA")] + second[second.index("GS*") : second.index("SE*")])
    with pytest.raises(PartlyDone, match="cut short"):
        local_supplier.run()
    assert local_supplier.replies() == ["AK1*PO*1~AK9*R*0*0*0", "AK1*PO*2~AK9*R*0*0*0*3"]


@pytest.mark.parametrize("left", ["", order("P1")], ids=["nothing", "segments without ST"])
def test_a_group_that_has_lost_its_transaction_sets_is_rejected(local_supplier, left):
    text = interchange(order("P1"), isa14=1)
    local_supplier.drop(text[: text.index("ST*")] + left + text[text.index("GE*") :])
    local_supplier.run()
    assert local_supplier.replies() == ["TA1*000000001*270104*0900*A*000", "AK1*PO*1~AK9*R*1*0*0*5"]


def test_acknowledgments_wait_for_a_port_and_say_so(local_supplier):
    supplier = local_supplier
    supplier.settings["batches"], port = {}, supplier.settings["ports"].pop("out")
    outcome = supplier.receive("P1")
    assert ([each.code for each in outcome.attention], supplier.taken()) == (["no-port"], ["P1"])
    supplier.settings["ports"]["out"] = port
    assert (supplier.run().exit_status, len(supplier.replies())) == (0, 1)


def test_a_large_interchange_has_one_acknowledgment(local_supplier):
    numbers = [f"P{number}" for number in range(12_000)]
    local_supplier.receive(*numbers, "P5")
    assert local_supplier.taken() == numbers
    (reply,) = local_supplier.replies()
    assert (reply.count("AK2*"), reply.rpartition("~")[2]) == (12_001, "AK9*A*12001*12001*12001")


def test_groups_that_are_read_together_keep_their_order_their_fields_and_their_own_997s(local_supplier):
    local_supplier.inbound["values"] = {"group_number": "gs06"}
    bad, change = order("P3", date="20270230"), "BCH*04*SA*P1***20270104~"
    groups = [[order("P1")], [order("P2"), bad], [change], [order("P4")], [order("P1")]]
    files = [
        interchange(*bodies, number=number, **({"type": "860", "group": "PC"} if bodies == [change] else {}))
        for number, bodies in enumerate(groups, 1)
    ]
    inner = "".join(text[text.index("GS*") : text.index("IEA*")] for text in files)
    local_supplier.drop(f"{files[0][: files[0].index('GS*')]}{inner}IEA*5*000000001~")
    local_supplier.run()
    rows = [(row["document_id"], row["po"], row["group_number"]) for row in local_supplier.table()]
    assert rows == [("1", "P1", "1"), ("2", "P2", "2"), ("5", "P4", "4")]
    verdicts = [(reply[:8], reply[reply.index("AK9") :]) for reply in local_supplier.replies()]
    assert verdicts == [
        ("AK1*PO*1", "AK9*A*1*1*1"),
        ("AK1*PO*2", "AK9*P*2*2*1"),
        ("AK1*PC*3", "AK9*A*1*1*1"),
        ("AK1*PO*4", "AK9*A*1*1*1"),
        ("AK1*PO*5", "AK9*A*1*1*1"),
    ]
    assert "AK2*850*0002~AK3*BEG" in local_supplier.replies()[1]


@pytest.mark.parametrize("other_type", ["850", "875"])
def test_a_large_interchange_is_known_again_however_its_lines_are_broken(local_supplier, monkeypatch, other_type):
    monkeypatch.setattr("edibatch.edi.reading.chunks._CHUNK_DOCUMENTS", 10)
    monkeypatch.setattr("edibatch.edi.reading.scanner._RUN_BYTES", 2048)
    large = interchange(*(order(f"P{number}") for number in range(200)))
    large = re.sub(r"ST\*850(?=\*\d{3}[37])", f"ST*{other_type}", large)
    local_supplier.drop(large)
    local_supplier.run()
    local_supplier.drop(large.replace("~", "~\r\n"))
    assert local_supplier.run().inbound.repeated == 200


def test_a_key_of_any_length_is_stored(supplier):
    supplier.receive(Random(1).randbytes(4000).hex(), "P2")
    assert [state for _, state in supplier.states()] == ["rejected", "delivered"]


@pytest.mark.parametrize("seconds", [0, 60], ids=["a transaction each", "one for all"])
def test_each_partners_rows_get_files_of_their_own(supplier, monkeypatch, seconds):
    monkeypatch.setattr("edibatch.ledger.pacing._SHARED_SECONDS", seconds)
    monkeypatch.setattr("edibatch.inbound.exporting._ROWS_AT_ONCE", 3)
    supplier.add_partner("bolt")
    for number, sender in enumerate(["ACME", "BOLT", "ACME", "ACME"], 1):
        supplier.drop(interchange(order(f"P{number}"), number=number, sender=sender))
    supplier.run()
    rows = [(row["partner"], row["po"]) for row in supplier.table()]
    assert rows == [("acme", "P1"), ("acme", "P3"), ("acme", "P4"), ("bolt", "P2")]
    assert len(list(supplier.root.glob("erp/orders-*.csv"))) == 3
