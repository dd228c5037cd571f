"""A map's `envelope`: the ids of the functional group, for each document."""

import re

import pytest
from support.serving import acknowledgment
from support.workspaces import partner


@pytest.mark.parametrize("key", ["group_receiver", "EdiOverride.GS03", "gs03"])
def test_each_receiver_gets_a_group_of_its_own(local_shop, key):
    shop = local_shop
    shop.map["envelope"] = {key: "store", "group_sender": "'SALES'"}
    shop.acme["group"] = {"receiver": "CENTRAL"}
    for id_, store in enumerate(["EAST", "WEST", "EAST", "", "X", "A*B"], 1):
        shop.add(id_, store=store)
    shop.flush()
    [text] = shop.files().values()
    assert re.findall(r"GS\*PO\*SALES\*(\w+)", text) == ["EAST", "WEST", "CENTRAL"]
    assert shop.sent() == [["P1", "P3", "P2", "P4"]]
    faults = {
        each.key: [problem.element for problem in each.problems] for each in shop.workspace.documents("suspended")
    }
    assert faults == {"5": ["GS03"], "6": ["GS03"]}
    shop.submit(acknowledgment("R", group=2))
    shop.workspace.resend(rejected=True, renumber=True)
    assert re.findall(r"GS\*PO\*SALES\*(\w+)", shop.files()["acme-2.edi"]) == ["WEST"]


def test_in_edifact_it_sets_the_ids_of_ung(local_shop):
    local_shop.settings["partners"]["acme"] = partner(standard="edifact", ung=True)
    segments = ["BGM+220+{po}", "DTM+137:{ccyymmdd(date)}:102", "UNS+S"]
    local_shop.map |= {"standard": "edifact", "type": "ORDERS", "version": "D:96A:UN", "segments": segments}
    local_shop.map["envelope"] = {"EdiOverride.UNG3_1": "store"}
    local_shop.add(1, store="A+1")
    local_shop.add(2, store="B")
    local_shop.flush()
    assert re.findall(r"UNG\+ORDERS\+MYCO:ZZ\+(.+?):ZZ", local_shop.files()["acme-1.edi"]) == ["A?+1", "B"]
