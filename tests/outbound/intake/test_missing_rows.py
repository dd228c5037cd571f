"""A document goes only if its rows, as they are now, would make it."""

import sqlite3
from contextlib import closing

import pytest
import yaml

from edibatch.ledger.tables import packs


def cancel(shop, id_, how):
    if how == "deleted":
        del shop.rows[id_]
    else:
        shop.add(id_, note="cancelled")


@pytest.fixture
def orders(shop):
    shop.map["where"] = "note is distinct from 'cancelled'"
    shop.add(1, 2)
    shop.run()
    return shop


@pytest.mark.parametrize("how", ["deleted", "left out by where"])
def test_a_waiting_document_is_suspended_until_its_row_is_back(orders, how):
    cancel(orders, 1, how)
    assert orders.flush().documents.suspended == 1
    assert orders.workspace.resume("1").exit_status == 1
    assert (orders.flush().exit_status, orders.codes(), orders.sent()) == (1, {"1": ["row-missing"]}, [["P2"]])
    orders.add(1)
    assert orders.flush().exit_status == 0
    assert orders.sent() == [["P2"], ["P1"]]


def test_withdraw_cancels_it_until_its_row_is_back(orders):
    orders.map["missing_rows"] = "withdraw"
    cancel(orders, 1, "deleted")
    outcome = orders.flush()
    assert (outcome.exit_status, outcome.documents.withdrawn) == (0, 1)
    assert orders.states() == [("1", "withdrawn"), ("2", "delivered")]
    orders.add(1)
    orders.flush()
    assert orders.sent() == [["P2"], ["P1"]]


def test_send_lets_it_go_even_once_it_is_suspended(orders):
    cancel(orders, 1, "deleted")
    orders.run()
    orders.map["missing_rows"] = "send"
    cancel(orders, 2, "deleted")
    assert orders.flush().exit_status == 0
    assert orders.sent() == [["P1", "P2"]]


def test_an_edit_to_the_configuration_does_not_lift_it(orders):
    cancel(orders, 1, "deleted")
    orders.run()
    orders.batch["release"] = {"documents": 1}
    orders.workspace.release("orders")
    assert orders.sent() == [["P2"]]


def test_a_trigger_sends_only_what_the_rows_still_make(orders):
    cancel(orders, 1, "deleted")
    orders.add(2, po="NEW")
    orders.add(3)
    orders.workspace.release("orders")
    assert orders.sent() == [["NEW"]]


def test_a_run_of_another_map_sends_only_what_the_rows_still_make(orders):
    orders.write("maps/other.yaml", yaml.safe_dump({**orders.map, "name": "other", "where": "false"}))
    cancel(orders, 1, "deleted")
    orders.workspace.run("other", flush=True)
    assert orders.sent() == [["P2"]]


def test_a_map_that_writes_the_time_does_not_fill_the_ledger_while_its_documents_wait(local_shop):
    local_shop.map["segments"].insert(1, "DTM*002*{ccyymmdd(now)}*{hhmm(now)}")
    local_shop.add(1, 2)
    for _ in range(3):
        local_shop.wait(minutes=1)
        assert local_shop.run().documents.accepted == 2
    with local_shop.workspace.runtime.ledger().read() as connection:
        assert len(connection.execute(packs.select()).all()) == 1


def test_rows_that_a_program_gives_are_never_missed_but_can_be_cancelled(local_shop):
    local_shop.map["where"] = "note is distinct from 'cancelled'"
    local_shop.add(1, 2)
    given, local_shop.rows = list(local_shop.rows.values()), {}
    local_shop.run(tables={"orders": given})
    local_shop.run(tables={"orders": [{**given[1], "note": "cancelled"}]})
    local_shop.flush()
    assert (local_shop.sent(), local_shop.codes()) == ([["P1"]], {"2": ["row-missing"]})


def test_the_documents_of_a_deleted_map_wait_for_a_person(local_shop):
    local_shop.add(1, 2)
    local_shop.run()
    workspace = local_shop.workspace
    (local_shop.root / "maps/order.yaml").unlink()
    workspace.run(flush=True)
    assert [each.problems[0].code for each in workspace.documents("suspended")] == ["map-missing"] * 2
    workspace.resume("2")
    workspace.run(flush=True)
    assert local_shop.sent() == [["P2"]]


def test_a_row_without_a_key_leaves_nothing_behind_once_it_is_corrected(local_shop):
    local_shop.add(1, id="")
    assert local_shop.run().exit_status == 1
    local_shop.add(1)
    assert local_shop.flush().exit_status == 0


def test_a_map_that_reads_the_clock_runs_though_no_file_changed(shop):
    shop.map["where"] = "cast(date as date) <= current_date"
    shop.map["segments"].insert(1, "DTM*002*{ccyymmdd(now)}")
    shop.add(1, date="2027-01-04")
    shop.add(2, date="2027-01-05")
    shop.run()
    shop.wait(days=3)
    shop.flush()
    assert shop.sent() == [["P1", "P2"]]
    assert shop.files()["acme-1.edi"].count("DTM*002*20270107") == 2


def test_correcting_a_lookup_lifts_the_suspension_however_the_call_is_written(local_shop):
    local_shop.settings["sources"]["units"] = local_shop.write("units.csv", "a,b\nZ,EA\n").name
    local_shop.map["segments"][1] = "PO1*1*1*{lookup(/* ERP to X12 */ 'units', 'a', 'b', store)}*1"
    local_shop.add(1)
    assert local_shop.flush().exit_status == 1
    local_shop.write("units.csv", "a,b\nA,EA\n")
    assert local_shop.flush().exit_status == 0


def test_a_suspended_document_names_its_row_as_it_is_now(shop):
    shop.add(1)
    shop.add(2, qty="x")
    shop.flush()
    del shop.rows[1]
    shop.run()
    [document] = shop.workspace.documents("suspended")
    assert document.problems[0].row == 2
    shop.add(3)
    assert shop.run().documents.suspended == 0, "a fault is told once"


@pytest.mark.parametrize(("sent", "respelled"), [("0041", "41"), ("41", "0041"), ("po-7", "PO-007")])
def test_a_respelled_key_is_suspended_until_the_file_is_restored(shop, sent, respelled):
    shop.add(sent, po="P1")
    shop.flush()
    shop.rows = {}
    shop.add(respelled, po="P1")
    shop.flush()
    assert shop.codes() == {respelled: ["key-respelled"]}
    shop.rows = {}
    shop.add(sent, po="P1")
    assert shop.flush().exit_status == 0
    assert shop.sent() == [["P1"]]


def test_a_like_key_goes_if_both_are_in_the_source_or_it_is_resumed(local_shop):
    local_shop.add("01", "02")
    local_shop.flush()
    del local_shop.rows["02"]
    local_shop.add("1", "2")
    local_shop.flush()
    local_shop.workspace.resume("2")
    assert local_shop.flush().exit_status == 0
    assert local_shop.sent() == [["P01", "P02"], ["P1"], ["P2"]]


def test_a_key_that_was_respelled_while_it_waited_goes_once(local_shop):
    local_shop.add("01")
    local_shop.run()
    before, local_shop.rows = local_shop.rows, {}
    local_shop.add("1")
    local_shop.flush()
    local_shop.rows = before
    local_shop.flush()
    assert (local_shop.sent(), local_shop.codes()) == ([["P1"]], {"01": ["key-respelled"]})


class TestSince:
    @pytest.fixture
    def erp(self, shop):
        query = "select * from orders"
        shop.settings["sources"]["orders"] = {
            "database": "sqlite:///erp.db",
            "query": query,
            "since": "n",
            "overlap": 0,
        }
        with closing(sqlite3.connect(shop.root / "erp.db", isolation_level=None)) as database:
            database.execute("create table orders (n integer, id text, partner, po, date, qty, store)")

            def add(n, id_, qty="1"):
                database.execute(
                    "insert into orders values (?, ?, 'acme', ?, '2027-01-02', ?, 'A')", (n, id_, f"P{n}", qty)
                )

            yield add, database.execute

    def test_waiting_keys_are_fetched_again(self, shop, erp):
        add, execute = erp
        for n in (1, 2, 3, 4):
            add(n, str(n))
        shop.run()
        execute("delete from orders where n = 1")
        execute("update orders set po = 'NEW' where n = 2")
        shop.flush()
        assert (shop.sent(), shop.codes()) == ([["NEW", "P3", "P4"]], {"1": ["row-missing"]})

    def test_a_suspended_document_does_not_make_it_read_all_rows(self, shop, erp):
        add, execute = erp
        for n in range(1, 9):
            add(n, str(n), "x" if n == 1 else "1")
        shop.flush()
        assert shop.run().documents.total == 2
        execute("update orders set qty = '1' where n = 1")
        assert shop.flush().exit_status == 0

    def test_a_like_key_goes_if_the_other_is_still_in_the_table(self, shop, erp):
        add, _ = erp
        add(1, "07")
        add(2, "8")
        shop.flush()
        add(3, "7")
        assert shop.flush().exit_status == 0

    def test_an_old_row_goes_when_its_date_comes(self, shop, erp):
        add, execute = erp
        shop.map["where"] = "cast(date as date) <= current_date"
        add(1, "1")
        add(2, "2")
        execute("update orders set date = '2027-01-06' where n = 1")
        shop.flush()
        shop.wait(days=2)
        shop.flush()
        assert shop.sent() == [["P2"], ["P1"]]


def test_a_release_sees_a_cancellation_though_the_map_has_just_been_renamed(orders):
    orders.map |= {"name": "purchase-order", "renamed_from": "order"}
    cancel(orders, 1, "deleted")
    orders.workspace.release("orders")
    assert (orders.sent(), orders.codes()) == ([["P2"]], {"1": ["row-missing"]})
