import shutil
import sys

import pytest
from support.databases import free_port
from support.workspaces import x12

from edibatch import InputError, LedgerError, UsageError, Workspace


@pytest.mark.parametrize(
    ("source", "said"),
    [
        ("absent.csv", "absent.csv"),
        ("ragged.csv", "ragged.csv:3"),
        ("narrow.csv", "qty"),
        ({"database": f"postgresql://erp:hunter2@127.0.0.1:{free_port()}/erp", "query": "select 1"}, "edibatch.yaml:"),
    ],
    ids=["absent", "ragged", "narrow", "down"],
)
def test_a_source_that_cannot_be_read_is_named_and_stops_no_other_map(local_shop, source, said):
    shop = local_shop
    shop.settings["sources"]["other"] = source
    shop.add(1)
    shop.save()
    text = (shop.root / "maps/order.yaml").read_text()
    shop.write("maps/first.yaml", text.replace("name: order", "name: first").replace(": orders", ": other"))
    shop.write("ragged.csv", (shop.root / "orders.csv").read_text() + "2,acme\n")
    shop.write("narrow.csv", "id,partner,po,date,store\n1,acme,P,2027-01-02,A\n")
    with pytest.raises(InputError, match=said) as caught:
        shop.flush()
    assert "hunter2" not in str(caught.value)
    assert (caught.value.outcome.exit_status, shop.sent()) == (2, [["P1"]])


def test_tables_stand_in_for_sources(shop):
    shop.add(1)
    rows = [{**shop.rows[1], "id": 7, "po": "T7"}]
    for _ in range(2):
        shop.run(flush=True, tables={"orders": rows})
    shop.flush()
    assert shop.sent() == [["T7"], ["P1"]]
    with pytest.raises(UsageError, match="Did you mean orders"):
        shop.run(tables={"order": rows})


def test_naming_a_map_runs_that_one_alone(local_shop):
    local_shop.settings["inboxes"] = {"erp": {"from": "in", "properties": {"partner": "acme"}}}
    local_shop.write("in/a.edi", x12("A"))
    local_shop.add(1)
    local_shop.workspace.run("order", flush=True)
    assert local_shop.sent() == [["P1"]]


def test_a_file_changed_within_the_same_second_and_size_is_read(shop):
    shop.add(1)
    shop.run()
    shop.add(1, po="Q1")
    shop.flush()
    assert shop.sent() == [["Q1"]]


def test_a_lost_ledger_is_refused(local_shop):
    local_shop.add(1)
    local_shop.flush()
    if sys.platform == "win32":  # It lets nobody delete a ledger that is open.
        local_shop.workspace.close()
    shutil.rmtree(local_shop.root / ".edibatch")
    for command in (Workspace.run, Workspace.status):
        with pytest.raises(LedgerError, match="ledger-missing"):
            command(local_shop.workspace)
    assert not (local_shop.root / ".edibatch").exists()


def test_custom_files_are_batched_and_numbered_through_a_renaming(shop):
    shop.settings["partners"]["acme"] = {"standard": "custom"}
    shop.map = {key: shop.map[key] for key in ("name", "for_each", "key", "properties")}
    shop.map.update(standard="custom", delimiters={"element": "|", "segment": "\n"}, segments=["H|{po}"])
    shop.add(1, 2)
    shop.flush()
    shop.settings["partners"] = {"depot": {"standard": "custom"}}
    shop.batch["partner"] = "depot"
    shop.add(3)
    shop.flush()
    assert shop.files() == {"acme-1.edi": "H|P1\nH|P2\n", "depot-2.edi": "H|P3\n"}


def test_a_validators_fault_names_the_maps_line_and_the_source_row(local_shop):
    local_shop.add(1)
    local_shop.add(2, po="P" * 23)
    [problem] = local_shop.run().documents.suspensions[0].problems
    file, line = problem.place.split(":")
    assert "BEG*" in (local_shop.root / file).read_text().splitlines()[int(line) - 1]
    assert (problem.element, problem.value, problem.source, problem.row) == ("BEG03", "P" * 23, "orders.csv", 3)


def test_a_fixed_file_name_is_filled_each_time_the_partner_takes_it(shop):
    shop.settings["ports"]["out"]["name"] = "orders.edi"
    shop.batch["release"] = {"documents": 1}
    shop.add(1, 2, 3)
    for number in (1, 2, 3):
        for _ in range(2):
            assert shop.run().exit_status == (number < 3)
        assert shop.sent() == [[f"P{number}"]]
        (shop.root / "out/orders.edi").unlink()


def test_removing_a_map_is_an_edit_like_any_other(shop):
    shop.add(1)
    shop.run()
    text = (shop.root / "maps/order.yaml").read_text()
    trial = shop.write("maps/trial.yaml", text.replace("name: order", "name: trial"))
    shop.workspace.run("order")
    trial.unlink()
    shop.flush()
    assert shop.sent() == [["P1"]]
