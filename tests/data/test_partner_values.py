import io
import re

import pytest


def with_vendors(shop, expression="partner_value('Vendor')"):
    shop.add_partner("globex")
    shop.acme["values"] = {"vendor": "0104"}
    shop.settings["partners"]["globex"] |= {"values": {"VENDOR": "G-7"}, "party_id": "77"}
    shop.map["segments"].insert(1, {"optional": f"REF*IA*{{{expression}}}"})


def vendors(shop):
    """Each sent document's partner, PO number and vendor number."""
    return sorted(
        (name.partition("-")[0], *found)
        for name, text in shop.files().items()
        for found in re.findall(r"BEG\*00\*SA\*(\w+)[^~]*~(?:REF\*IA\*([^~]*))?", text)
    )


def test_each_copy_has_its_own_partners_value_however_the_partner_is_named(shop):
    with_vendors(shop)
    for key, named in enumerate(["ACME", "77", "acme globex"], 1):
        shop.add(key, partner=named)
    assert shop.flush().exit_status == 0
    assert vendors(shop) == [
        ("acme", "P1", "0104"),
        ("acme", "P3", "0104"),
        ("globex", "P2", "G-7"),
        ("globex", "P3", "G-7"),
    ]


def test_a_document_that_filters_route_has_each_partners_value(local_shop):
    with_vendors(shop := local_shop)
    del shop.map["properties"]["partner"]
    shop.map["broadcast"] = True
    shop.batch["filter"] = shop.settings["batches"]["to-globex"]["filter"] = "type = '850'"
    shop.add(1)
    shop.workspace.render("order", output=(output := io.BytesIO()), partner="globex")
    assert b"REF*IA*G-7" in output.getvalue()
    assert shop.flush().exit_status == 0
    assert vendors(shop) == [("acme", "P1", "0104"), ("globex", "P1", "G-7")]


def test_an_edited_value_reaches_what_waits_and_not_what_has_gone(shop):
    with_vendors(shop)
    shop.add(1)
    shop.flush()
    shop.add(2)
    shop.batch["release"] = {"documents": 100}
    shop.run()
    shop.acme["values"]["vendor"] = "NEW"
    assert shop.flush().exit_status == 0
    assert vendors(shop) == [("acme", "P1", "0104"), ("acme", "P2", "NEW")]


def test_a_partner_without_the_value_is_named_by_check_and_gets_nothing(local_shop):
    with_vendors(shop := local_shop)
    shop.settings["partners"]["globex"]["values"] = {}
    [problem] = shop.workspace.check().problems
    assert (problem.code, problem.place.partition(":")[0]) == ("missing-partner-value", "edibatch.yaml")
    assert "partner globex has no value vendor, which map order needs at maps/order.yaml:" in problem.message
    shop.add(1)
    shop.add(2, partner="globex")
    shop.flush()
    assert (shop.codes(), vendors(shop)) == ({"2": ["missing-partner-value"]}, [("acme", "P1", "0104")])


@pytest.mark.parametrize("reason", ["empty", "try", "addressed", "filtered", "variant"])
def test_check_does_not_ask_for_a_value_that_is_not_needed(local_shop, reason):
    with_vendors(shop := local_shop, "try(partner_value('vendor'))" if reason == "try" else "partner_value('vendor')")
    shop.settings["partners"]["globex"]["values"] = {"vendor": ""} if reason == "empty" else {}
    if reason == "addressed":
        shop.map["properties"]["partner"] = "'acme'"
    elif reason == "filtered":
        shop.settings["batches"]["to-globex"]["filter"] = "type = '856'"
    elif reason == "variant":
        shop.map["segments"][1]["id"] = "vendor"
        shop.write("maps/globex.yaml", "{extends: order, partner: globex, remove: vendor}")
    assert shop.workspace.check().problems == []


def test_where_can_use_it_only_for_a_document_with_one_partner(local_shop):
    with_vendors(shop := local_shop)
    shop.map["where"] = "partner_value('vendor') = 'G-7'"
    shop.map["segments"][2] = {"key": "qty", "segments": ["PO1*1*{qty}*EA*1**VP*{first(partner_value('vendor'))}"]}
    for key, named in enumerate(["acme", "globex", "acme globex", "globex"], 1):
        shop.add(key, partner=named)
    shop.rows[4] |= {"id": 2, "po": "P2"}
    shop.flush()
    assert (shop.codes(), vendors(shop)) == ({"3": ["unclear-partner"] * 2}, [("globex", "P2", "G-7")])
    assert "VP*G-7" in "".join(shop.files().values())


def test_the_partner_property_cannot_depend_on_it(local_shop):
    local_shop.acme["values"] = {"name": "acme"}
    local_shop.map["properties"]["partner"] = "partner_value('name')"
    assert [problem.code for problem in local_shop.workspace.check().problems] == ["bad-expression"]
