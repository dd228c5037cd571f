import pytest
from support.workspaces import x12

from edibatch import ConfigError


@pytest.fixture
def shop(local_shop):
    local_shop.settings["properties"] = ["region"]
    local_shop.acme["party_id"] = 5
    local_shop.settings["batches"] = {
        "invoices": {"partner": "acme", "filter": "type = '810'"},
        "orders": {"partner": "acme", "id": 1, "filter": "region = 'east'"},
        "rest": {"partner": "acme"},
    }
    local_shop.add_partner("bolt", id=2, filter="region in ('east', 'west') and isa06 = 'ERP'")
    return local_shop


def placed(shop):
    return [
        (each.partner, each.problems[0].code if each.problems else each.batch) for each in shop.workspace.documents()
    ]


@pytest.mark.parametrize(
    ("properties", "expected"),
    [
        ({"region": "east"}, [("acme", "orders"), ("bolt", "to-bolt")]),
        ({"region": "west"}, [("bolt", "to-bolt")]),
        ({}, [(None, "no-batch")]),
        ({"partner": "acme"}, [("acme", "rest")]),
        ({"partner": " ACME "}, [("acme", "rest")]),
        ({"partner": "5", "region": "east"}, [("acme", "orders")]),
        ({"partner": "acme bolt"}, [("acme", "rest"), ("bolt", "no-batch")]),
        ({"batch": "invoices 2"}, [("acme", "invoices"), ("bolt", "to-bolt")]),
        ({"batch": "rest orders"}, [("acme", "orders")]),
        ({"batch": "orders", "partner": "bolt"}, [(None, "conflicting-address")]),
        ({"partner": ""}, [(None, "empty-address")]),
        ({"partner": "acme nobody"}, [(None, "unknown-address")]),
        ({"EDI.BatchId": "1", "EDI.EncodingType": "0", "EDI.ToBeBatched": "true"}, [("acme", "orders")]),
        ({"EDI.BatchIds": "1 2", "EDI.ToBeRouted": "true"}, [("acme", "orders"), ("bolt", "to-bolt")]),
        ({"EDI.BatchId": "1", "EDI.BatchName": "rest"}, [(None, "conflicting-address")]),
        ({"EDI.DestinationPartyName": "acme"}, [("acme", "rest")]),
        ({"EDI.DestinationPartyId": "5", "EDI.EncodingType": "1"}, [(None, "conflicting-address")]),
    ],
)
def test_who_gets_a_copy(shop, properties, expected):
    shop.submit(x12("A"), **properties)
    assert placed(shop) == expected


def test_copies_are_checked_and_sent_independently(shop):
    shop.settings["partners"]["bolt"]["delimiters"] = {"element": "|"}
    shop.submit(x12("A|1", "B"), region="east")
    shop.flush()
    assert (shop.sent("acme"), shop.sent("bolt")) == ([["A", "B"]], [["B"]])
    assert [(each.partner, each.problems[0].element) for each in shop.workspace.documents("suspended")] == [
        ("bolt", "BEG03")
    ]


def test_a_filter_that_fails_on_a_document_suspends_it(shop):
    shop.settings["batches"] = {"orders": {"partner": "acme", "filter": "num(store) > 5"}}
    shop.add(1, store=9)
    shop.add(2, store="nine")
    shop.flush()
    assert shop.states() == [("1", "delivered"), ("2", "suspended")]


def test_filters_compare_a_maps_numbers_as_numbers(shop):
    shop.map["properties"]["units"] = "num(qty)"
    shop.batch["filter"] = "units > 9"
    shop.add(1, qty=10)
    shop.add(2, qty=9)
    shop.run()
    assert placed(shop) == [("acme", "orders"), ("acme", "rest")]


def test_an_edit_applies_to_waiting_and_suspended_copies_in_their_order(shop):
    for number, region in enumerate(["west", "north", "west"]):
        shop.submit(x12(f"P{number}", number=number + 1), region=region)
    shop.settings["batches"] = {"orders": {"partner": "acme", "filter": "region is not null"}}
    assert shop.flush().exit_status == 0
    assert list(shop.files()) == ["acme-1.edi"]
    assert shop.sent() == [["P0", "P1", "P2"]]


def test_new_delimiters_are_checked_against_what_waits(shop):
    shop.submit(x12("10:30"), partner="acme")
    shop.acme["delimiters"] = {"component": ":"}
    shop.flush()
    assert shop.sent() == []
    shop.acme["replace"] = {":": "h"}
    shop.flush()
    assert shop.sent() == [["10h30"]]


def test_what_has_gone_is_not_suspended_when_its_batch_is_removed(shop):
    shop.add(1)
    shop.flush()
    shop.add(2)
    shop.run()
    del shop.settings["partners"]["acme"]
    shop.settings["batches"] = {"to-bolt": {"partner": "bolt"}}
    shop.flush()
    assert shop.states() == [("1", "delivered"), ("2", "suspended")]


def test_partitions_are_never_mixed(shop):
    shop.settings["batches"]["rest"].update(partition_by="store", release={"documents": 2})
    for id_, store in enumerate(["A", "B", "", "B", "A", "A"]):
        shop.add(id_, store=store)
    shop.flush()
    assert shop.sent() == [["P0", "P4"], ["P1", "P3"], ["P2"], ["P5"]]


def test_an_unbatched_document_goes_at_once_and_alone(shop):
    shop.submit(x12("A"), partner="acme")
    shop.submit(x12("B", "C", number=2), **{"partner": "acme", "EDI.ToBeBatched": "false"})
    shop.run()
    assert shop.sent() == [["B"], ["C"]]


def test_a_variant_makes_its_partners_documents(shop):
    shop.settings["batches"]["to-bolt"] = {"partner": "bolt"}
    shop.map["segments"][1] = {"id": "line", "segments": [shop.map["segments"][1]]}
    shop.write("maps/bolt.yaml", "extends: order\npartner: bolt\nafter:\n  line:\n    - CTT*1\n")
    shop.add(1, partner="acme BOLT")
    shop.flush()
    assert ["CTT" in text for text in shop.files().values()] == [False, True]


def test_every_port_that_matches_delivers(shop):
    shop.settings["ports"] = {
        "a": {"to": "a", "filter": "EDI.DestinationPartyName = 'acme' and EDI.ToBeBatched = false and EDI.BatchId = 1"},
        "b": {"to": "b", "filter": "not test and standard = 'x12'"},
    }
    shop.submit(x12("A"), region="east")
    assert sorted((each.port, each.name) for each in shop.flush().delivered) == [
        ("a", "acme-1.edi"),
        ("b", "acme-1.edi"),
        ("b", "bolt-1.edi"),
    ]


@pytest.mark.parametrize(
    ("change", "said"),
    [
        (lambda shop: shop.batch.update(filter="regoin = 'x'"), "Did you mean region"),
        (lambda shop: shop.batch.update(filter="type = 850"), "edibatch.yaml:"),
        (lambda shop: shop.batch.update(filter="type = = 1"), "edibatch.yaml:"),
        (lambda shop: shop.batch.update(partition_by="stoer"), "Did you mean store"),
        (lambda shop: shop.settings["ports"]["out"].update(filter="partner = 'acme'"), "no-port"),
        (lambda shop: shop.settings["ports"]["out"].update(filter="region = 'east'"), "region"),
        (lambda shop: shop.map["properties"].update(type="store"), "reserved-property"),
    ],
)
def test_mistakes_in_filters_stop_a_run_before_it_starts(shop, change, said):
    change(shop)
    assert said in "".join(problem.describe() for problem in shop.workspace.check().problems)
    with pytest.raises(ConfigError, match=said):
        shop.run()
    assert not (shop.root / "ledger.id").exists()


@pytest.mark.parametrize(("test", "name"), [(True, "trial/acme-1-test.edi"), (False, "live/acme-1.edi")])
def test_an_interchange_keeps_to_the_ports_of_its_own_test_flag(shop, test, name):
    shop.settings["ports"] = {"trial": {"to": "trial", "filter": "test"}, "live": {"to": "live", "filter": "not test"}}
    shop.acme["test"] = test
    taken = shop.write(name, "not yet collected")
    shop.submit(x12("A"), partner="acme")
    assert shop.flush().delivered == []
    taken.unlink()
    shop.acme["test"] = not test
    shop.run()
    assert list(shop.root.glob("*/acme-*")) == [taken]
    taken.unlink()
    shop.workspace.resend(1)
    assert list(shop.root.glob("*/acme-*")) == [taken]
