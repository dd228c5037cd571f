"""Faults that lie between two stages, where each stage's own tests would pass."""

import re

import pytest
from support.workspaces import partner

LONGEST_ORDER_NUMBER = 35


@pytest.fixture
def orders(local_shop):
    local_shop.settings["partners"]["acme"] = partner(standard="edifact", syntax="UNOA:3")
    segments = ["BGM+220+{po}", "DTM+137:{ccyymmdd(date)}:102", "UNS+S"]
    local_shop.map |= {"standard": "edifact", "type": "ORDERS", "version": "D:96A:UN", "segments": segments}
    return local_shop


def test_release_characters_do_not_count_toward_a_length(orders):
    orders.add(1, po="?" * LONGEST_ORDER_NUMBER)
    orders.add(2, po="?" * (LONGEST_ORDER_NUMBER + 1))
    orders.flush()
    (text,) = orders.files().values()
    assert f"BGM+220+{'??' * LONGEST_ORDER_NUMBER}'" in text
    assert orders.codes() == {"2": ["too-long"]}


def test_a_length_is_checked_after_transliteration(orders):
    orders.acme["transliterate"] = True
    orders.add(1, po="Æ".ljust(LONGEST_ORDER_NUMBER - 1, "X"))
    orders.add(2, po="Æ".ljust(LONGEST_ORDER_NUMBER, "X"))
    orders.flush()
    (text,) = orders.files().values()
    assert f"BGM+220+{'AE'.ljust(LONGEST_ORDER_NUMBER, 'X')}'" in text
    assert orders.codes() == {"2": ["too-long"]}


def test_two_releases_in_one_second_make_two_files(local_shop):
    for id_ in (1, 2):
        local_shop.add(id_)
        local_shop.flush()
    assert local_shop.sent() == [["P1"], ["P2"]]


def test_levels_start_again_in_each_document_of_a_file(local_shop):
    levels = [{"level": "O", "segments": ["PRF*{po}", {"level": "S", "segments": ["REF*BM*{id}"]}]}]
    local_shop.map |= {"type": "856", "segments": ["BSN*00*{po}*{ccyymmdd(date)}*1200", *levels, "CTT*{level_count}"]}
    local_shop.add(1, 2)
    local_shop.flush()
    (text,) = local_shop.files().values()
    assert re.findall(r"HL\*[^~]*", text) == ["HL*1**O", "HL*2*1*S"] * 2


def test_a_bare_date_or_number_is_told_its_function(local_shop):
    local_shop.map["segments"] = ["BEG*00*SA*{po}**{date}", "PO1*1*{qty}*EA*1"]
    local_shop.add(1, qty="+1")
    local_shop.run()
    (document,) = local_shop.workspace.documents("suspended")
    date, number = document.problems
    assert "ccyymmdd(x)" in date.remedy
    assert "num(x)" in number.remedy
