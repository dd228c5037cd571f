from datetime import timedelta

from support.workspaces import START


def test_it_says_what_waits_what_for_and_when(shop):
    shop.batch["release"] = {"documents": 10, "bytes": 5000, "age": "3h", "schedule": "0 17 * * *"}
    shop.add_partner("bolt")
    shop.add(1, 2)
    shop.run()
    status = shop.workspace.status()
    orders, idle = status.batches
    assert (status.exit_status, orders.waiting, orders.next_release) == (0, 2, START + timedelta(minutes=90))
    assert orders.waits_for[0] == "10 documents (has 2)"
    assert (idle.waiting, idle.waits_for, idle.next_release) == (0, ("a trigger",), None)
    shop.flush()
    assert [gauge.value for gauge in orders.gauges] == [2, len(shop.files()["acme-1.edi"])]


def test_a_stopped_batch_waits_to_be_started(shop):
    shop.batch["release"] = {"age": "1m"}
    shop.workspace.stop("orders")
    shop.add(1)
    shop.run()
    [batch] = shop.workspace.status().batches
    assert (batch.state, batch.waits_for, batch.next_release) == ("stopped", ("`edibatch start`",), None)


def test_an_idle_batch_names_the_one_thing_that_it_waits_for(local_shop):
    local_shop.batch.update(release={"documents": 5}, active={"from": "2030-01-01"})
    local_shop.add_partner("bolt", release={"age": "1m"})
    workspace = local_shop.workspace
    assert [each.waits_for for each in workspace.status().batches] == [("the start of its range",), ("a document",)]
    assert workspace.documents(partner="acme") == []


def test_it_follows_a_renaming_before_the_next_pass(shop):
    shop.add(1)
    shop.run()
    shop.settings["batches"] = {"purchases": {**shop.batch, "renamed_from": "orders"}}
    assert [(each.name, each.waiting) for each in shop.workspace.status().batches] == [("purchases", 1)]


def test_a_name_that_is_taken_holds_the_delivery(shop):
    shop.write("out/acme-1.edi", "someone else's")
    shop.add(1)
    assert shop.flush().exit_status == 1
    assert [each.state for each in shop.workspace.status().deliveries] == ["held"]
    assert shop.states() == [("1", "released")]
    shop.settings["ports"] = {"renamed": {"to": "out", "name": "po-{control_number}.edi"}}
    assert shop.run().exit_status == 0
    assert shop.sent() == [[], ["P1"]]


def test_trace_goes_from_the_row_to_the_file(shop):
    shop.add(1, 2)
    shop.flush()
    [trace] = shop.workspace.trace("2")
    assert (trace.source, trace.row, trace.group_number, trace.document_number) == ("orders.csv", 3, "1", "0002")
    assert trace.segments[0] == "BEG*00*SA*P2**20270102"
    assert [each.name for each in trace.deliveries] == ["acme-1.edi"]
