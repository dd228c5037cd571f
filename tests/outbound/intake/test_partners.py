"""No partner gets a document that may not be meant for it."""

import pytest
from support.workspaces import partner, x12

from edibatch import ConfigError


def held(shop):
    documents = shop.workspace.documents("suspended")
    return [(each.key, each.partner, *(problem.code for problem in each.problems)) for each in documents]


def by_filter(shop):
    del shop.map["properties"]["partner"]
    shop.batch["filter"] = "type = '850'"


def test_a_sent_document_whose_partner_changes_is_suspended_naming_who_has_it(shop):
    shop.add_partner("bolt")
    shop.add(1, 2)
    shop.flush()
    shop.add(1, 2, partner="bolt")
    shop.flush()
    assert held(shop) == [(key, "bolt", "changed-after-release") for key in "12"]
    assert "sent to acme" in next(iter(shop.workspace.documents("suspended"))).problems[0].message
    shop.add(1)
    shop.workspace.resume("2")
    assert shop.flush().exit_status == 0
    assert shop.sent("bolt") == [["P2"]]


def test_a_sent_document_that_changes_to_an_unknown_partner_is_suspended(local_shop):
    local_shop.add(1)
    local_shop.flush()
    local_shop.add(1, partner="bolt")
    local_shop.flush()
    assert held(local_shop) == [("1", None, "unknown-address")]
    local_shop.add_partner("bolt")
    local_shop.flush()
    assert held(local_shop) == [("1", "bolt", "changed-after-release")]
    local_shop.add(1)
    assert local_shop.flush().exit_status == 0


def test_a_waiting_document_follows_its_partner_under_a_new_id(shop):
    shop.add_partner("bolt")
    shop.add(1)
    shop.run()
    [before] = shop.workspace.documents()
    shop.add(1, partner="bolt")
    shop.flush()
    [after] = shop.workspace.documents()
    assert (after.partner, after.state, after.id > before.id) == ("bolt", "delivered", True)


def test_the_id_of_a_copy_that_was_taken_back_is_not_used_again(shop):
    shop.add(1)
    shop.flush()
    shop.add(1, qty=2)
    shop.run()
    [changed] = shop.workspace.documents("suspended")
    shop.add(1)
    shop.run()
    shop.add(2, qty="x")
    shop.run()
    assert shop.workspace.discard(ids=[changed.id]).documents == ()


def test_a_new_partner_gets_no_history_until_it_is_resumed(shop):
    shop.add(1, 2, partner="bolt")
    shop.run()
    shop.workspace.resume(all=True)
    shop.add_partner("bolt")
    shop.add(3, partner="bolt")
    shop.flush()
    assert held(shop) == [(key, "bolt", "older-than-partner") for key in "12"]
    shop.add(1, partner="bolt", qty=5)
    shop.flush()
    assert shop.sent() == [["P3"]]
    shop.workspace.resume(code="older-than-partner", partner="bolt")
    assert shop.flush().exit_status == 0
    assert shop.sent() == [["P3"], ["P1", "P2"]]


def test_a_wider_filter_gets_nothing_that_has_gone_to_another(shop):
    by_filter(shop)
    shop.map["broadcast"] = True
    shop.add_partner("bolt", filter="store = 'B'")
    shop.add(1)
    shop.flush()
    shop.settings["batches"]["to-bolt"]["filter"] = "true"
    shop.add(2)
    shop.flush()
    assert held(shop) == [("1", "bolt", "older-than-partner")]
    shop.workspace.discard(code="older-than-partner")
    assert shop.flush().exit_status == 0
    assert (shop.sent("acme"), shop.sent("bolt")) == ([["P1"], ["P2"]], [["P2"]])


def test_a_document_that_two_filters_take_goes_only_with_broadcast(shop):
    by_filter(shop)
    shop.add_partner("bolt", filter="type = '850'")
    shop.add(1)
    shop.submit(x12("FILED"))
    shop.run()
    shop.workspace.resume(all=True)
    shop.flush()
    assert held(shop) == [("1", name, "several-partners") for name in ("acme", "bolt")]
    shop.map["broadcast"] = True
    assert shop.flush().exit_status == 0
    assert shop.sent() == [["FILED"], ["P1"]] * 2


def test_new_ids_hold_only_what_is_unsent_and_use_no_file_name_twice(shop):
    shop.add(1)
    shop.flush()
    shop.add(2)
    shop.run()
    shop.settings["partners"]["acme"] = partner("ACM2")
    shop.flush()
    assert held(shop) == [("2", "acme", "partner-changed")]
    shop.workspace.resume(code="partner-changed")
    assert shop.flush().exit_status == 0
    assert sorted(shop.sent()) == [["P1"], ["P2"]]


@pytest.mark.parametrize("said", [False, True])
def test_a_partner_with_a_new_name_and_new_ids_is_new_unless_it_says_otherwise(local_shop, said):
    local_shop.add(1)
    local_shop.flush()
    local_shop.settings["partners"] = {"acm": partner("ACM2", **({"renamed_from": "acme"} if said else {}))}
    local_shop.batch["partner"] = "acm"
    local_shop.add(1, partner="acm")
    local_shop.flush()
    assert held(local_shop) == ([] if said else [("1", "acm", "older-than-partner")])
    assert local_shop.sent() == [["P1"]]


def test_two_partners_have_the_same_ids_only_if_one_says_so(shop):
    shop.add_partner("bolt")
    shop.settings["partners"]["bolt"] = partner()
    [problem] = shop.workspace.check().problems
    assert (problem.code, problem.place.partition(":")[0]) == ("shared-ids", "edibatch.yaml")
    with pytest.raises(ConfigError, match="shares_ids_with: acme"):
        shop.run()
    shop.settings["partners"]["bolt"]["shares_ids_with"] = "acme"
    shop.add(1)
    shop.add(2, partner="bolt")
    shop.flush()
    assert shop.files().keys() == {"acme-1.edi", "bolt-2.edi"}


@pytest.mark.parametrize("said", [False, True])
def test_a_batch_in_place_of_another_is_new_unless_it_says_otherwise(shop, said):
    shop.add(1)
    shop.flush()
    shop.workspace.stop("orders", hold=True)
    shop.settings["batches"] = {"invoices": {"partner": "acme", **({"renamed_from": "orders"} if said else {})}}
    shop.add(2)
    shop.flush()
    expected = [("invoices", "delivered"), ("invoices", "waiting")]
    expected = expected if said else [("orders", "delivered"), ("invoices", "delivered")]
    assert [(each.batch, each.state) for each in shop.workspace.documents()] == expected


def test_a_test_file_goes_to_a_production_partner_only_when_resumed(shop):
    shop.add_partner("bolt")
    shop.settings["partners"]["bolt"]["test"] = True
    assert shop.submit(x12("A").replace("*0*P*", "*0*T*"), partner="acme bolt").exit_status == 1
    shop.flush()
    assert ([each[1:] for each in held(shop)], shop.sent("acme")) == ([("acme", "test-document")], [])
    shop.workspace.resume(code="test-document")
    shop.flush()
    assert shop.sent() == [["A"], ["A"]]


@pytest.mark.parametrize("address", [{"EDI.DestinationPartyId": "1"}, {"EDI.DestinationPartyName": "acme"}])
def test_no_filter_stops_a_document_that_is_addressed_as_in_biztalk(shop, address):
    shop.acme["party_id"] = "1"
    shop.batch["filter"] = "type = '810'"
    shop.settings["batches"]["second"] = {"partner": "acme", "filter": "gs06 = '2'"}
    shop.submit(x12("A", "B"), **address)
    assert [each.batch for each in shop.workspace.documents("waiting")] == ["orders", "second"]


def test_the_encoding_of_a_batch_is_a_word(shop):
    shop.settings["ports"]["out"]["filter"] = "EDI.BatchEncodingType = 'X12' and EDI.EncodingType = 0"
    shop.batch["filter"] = "EDI.BatchEncodingType = 'X12'"
    shop.submit(x12("A"), **{"EDI.BatchEncodingType": "X12"})
    shop.flush()
    assert shop.sent() == [["A"]]
    shop.settings["ports"]["out"]["filter"] = "EDI.BatchEncodingType = 0"
    assert shop.workspace.check().exit_status == 2
