"""While a map's source cannot be read, nothing shows that its waiting documents are still meant to go."""

import pytest

from edibatch import InputError

COMMANDS = {"run": lambda shop: shop.flush(), "release": lambda shop: shop.workspace.release("orders")}


@pytest.fixture
def orders(shop):
    """Two orders wait, and then their file breaks."""
    shop.settings["sources"]["orders"] = "export.csv"
    export(shop, 1, 2)
    shop.run()
    shop.write("export.csv", "id,partner,po,date,qty,store\n2,acme,P2,2027-01-02,1,A,too many\n")
    return shop


def export(shop, *ids):
    rows = "".join(f"{id_},acme,P{id_},2027-01-02,1,A\n" for id_ in ids)
    shop.write("export.csv", "id,partner,po,date,qty,store\n" + rows)


@pytest.mark.parametrize("command", COMMANDS)
def test_its_documents_wait_until_it_can_be_read_and_hold_up_no_others(orders, command):
    with pytest.raises(InputError, match="ragged-row"):
        COMMANDS[command](orders)
    assert [each.code for each in orders.workspace.status().attention] == ["ragged-row"]
    orders.add(3)
    orders.run(flush=True, tables={"orders": list(orders.rows.values())})
    assert orders.sent() == [["P3"]]
    [batch] = orders.workspace.status().batches
    assert batch.waiting == 2
    assert "the sources of map order to be read" in batch.waits_for[0]

    export(orders, 2)
    COMMANDS[command](orders)
    assert (orders.sent(), orders.codes()) == ([["P3"], ["P2"]], {"1": ["row-missing"]})


@pytest.mark.parametrize("way", ["dismissed", "missing_rows"])
def test_they_go_as_they_were_made_if_a_person_or_the_map_says_so(orders, way):
    with pytest.raises(InputError):
        orders.flush()
    if way == "dismissed":
        orders.workspace.dismiss(all=True)
    else:
        orders.map["missing_rows"] = "send"
    with pytest.raises(InputError):
        orders.flush()
    assert orders.sent() == [["P1", "P2"]]
