"""The rules for rows and cells, through a workspace on each store: no line is dropped, and no wrong value is sent."""

import re

import pytest

HEADER = "id,sku,qty\n"


def with_lines(shop, rows, **loop):
    """Gives the shop's orders their lines from a file of their own."""
    shop.settings["sources"].setdefault("lines", {"file": "lines.csv"})
    shop.write("lines.csv", HEADER + rows)
    segments = ["PO1*{position}*{num(coalesce(qty, 0))}*EA*1**VP*{sku}"]
    shop.map["segments"][1] = {"for_each": "lines", "match": "id", "segments": segments, **loop}


def skus(shop):
    """By PO number, the items that have been sent."""
    sets = re.findall(r"BEG\*00\*SA\*(\w+)(.*?)~SE\*", "".join(shop.files().values()))
    assert len(dict(sets)) == len(sets)
    return {number: re.findall(r"VP\*([^~]*)", rest) for number, rest in sets}


def problems(shop):
    return [problem for each in shop.workspace.documents("suspended") for problem in each.problems]


def test_a_line_whose_key_lost_its_zeros_suspends_its_own_order_until_it_is_corrected(shop):
    shop.add("0041", "0042", "0043")
    with_lines(shop, "0042,A,1\n0041,B,1\n42,C,1\n0043,D,1\n", unmatched="ignore")
    assert shop.flush().exit_status == 1
    assert shop.codes() == {"0042": ["unmatched-row"]}
    assert [(each.source, each.row, each.value) for each in problems(shop)] == [("lines.csv", 4, "42")]
    with_lines(shop, "0042,A,1\n0041,B,1\n0042,C,1\n0043,D,1\n")
    assert shop.flush().exit_status == 0
    assert skus(shop) == {"P0041": ["B"], "P0043": ["D"], "P0042": ["A", "C"]}


def test_such_a_line_is_not_lost_when_it_comes_after_its_order_has_gone(shop):
    shop.add("0042")
    with_lines(shop, "0042,A,1\n")
    shop.flush()
    with_lines(shop, "0042,A,1\n42,C,1\n")
    shop.flush()
    assert "unmatched-row" in shop.codes()["0042"]
    with_lines(shop, "0042,A,1\n")
    shop.flush()
    assert (shop.codes(), skus(shop)) == ({}, {"P0042": ["A"]})


@pytest.mark.parametrize("cure", ["corrected", "ignored", "parent added"])
def test_a_line_without_a_parent_suspends_the_waiting_orders_on_each_side(shop, cure):
    shop.add(1, 2, 3)
    with_lines(shop, "1,A,1\n2,B,1\n3,C,1\n")
    shop.batch["release"] = {"documents": 100}
    shop.run()
    with_lines(shop, "1,A,1\n9,X,1\n2,B,1\n3,C,1\n")
    shop.flush()
    assert (shop.codes(), skus(shop)) == ({"1": ["unmatched-row"], "2": ["unmatched-row"]}, {"P3": ["C"]})
    if cure == "corrected":
        with_lines(shop, "1,A,1\n2,B,1\n3,C,1\n")
    elif cure == "ignored":
        shop.map["segments"][1]["unmatched"] = "ignore"
    else:
        shop.add(9, store="closed")
        shop.map["where"] = "store <> 'closed'"
    assert shop.flush().exit_status == 0
    assert skus(shop) == {"P1": ["A"], "P2": ["B"], "P3": ["C"]}


@pytest.mark.parametrize("neighbours", ["sent", "left out"])
def test_a_line_without_a_parent_needs_attention_though_no_order_is_left_to_suspend(shop, neighbours):
    shop.add(1, 2)
    shop.map["where"] = "store = 'A'" if neighbours == "sent" else "store = 'B'"
    with_lines(shop, "1,A,1\n2,B,1\n")
    shop.flush()
    with_lines(shop, "1,A,1\n9,X,1\n9,Y,1\n2,B,1\n")
    for outcome in (shop.flush(), shop.flush(), shop.workspace.status()):
        assert [(each.code, each.row, each.value) for each in outcome.attention] == [("unmatched-row", 4, "9")]
    assert shop.codes() == {}

    shop.workspace.dismiss(all=True)
    with_lines(shop, "1,A,1\n2,B,1\n9,X,1\n")
    assert shop.flush().exit_status == 0
    assert [each.value for each in shop.workspace.status().warnings] == ["9"]
    with_lines(shop, "1,A,1\n2,B,1\n9,X,1\n8,Z,1\n")
    assert [each.value for each in shop.flush().attention] == ["8", "9"]
    with_lines(shop, "1,A,1\n2,B,1\n")
    assert (shop.flush().exit_status, shop.workspace.status().warnings) == (0, ())


def test_many_such_lines_stay_dismissed(local_shop):
    local_shop.add(1)
    with_lines(local_shop, "1,A,1\n")
    local_shop.flush()
    rows = "1,A,1\n" + "".join(f"{id_},X,1\n" for id_ in range(20, 50))
    with_lines(local_shop, rows)
    assert len(local_shop.flush().attention) == 10
    local_shop.workspace.dismiss(all=True)
    with_lines(local_shop, rows + "\n")
    assert local_shop.flush().exit_status == 0


def test_such_a_line_in_a_file_from_an_inbox_needs_attention_too(shop):
    shop.add(1)
    with_lines(shop, "")
    del shop.settings["sources"]["lines"]
    shop.settings["inboxes"] = {"erp": {"from": "in", "source": "lines"}}
    shop.write("in/a.csv", HEADER + "1,A,1\n")
    shop.flush()
    shop.write("in/b.csv", HEADER + "1,A,1\n9,X,1\n")
    for _ in range(2):
        assert [(each.source, each.value) for each in shop.flush().attention] == [("in/b.csv", "9")]


def test_the_lines_of_a_sent_order_may_stay_when_its_own_row_is_archived(shop):
    shop.add(1, 2)
    with_lines(shop, "1,A,1\n2,B,1\n")
    shop.flush()
    del shop.rows[1]
    assert (shop.flush().exit_status, shop.workspace.status().warnings) == (0, ())


def test_lines_without_a_parent_that_a_baseline_found_are_only_noted(shop):
    shop.add(1)
    with_lines(shop, "1,A,1\n9,X,1\n")
    shop.run(baseline=True)
    assert shop.flush().exit_status == 0
    assert [each.value for each in shop.workspace.status().warnings] == ["9"]


def test_lines_may_lack_their_parents_where_those_are_only_this_runs(shop):
    shop.add(1)
    with_lines(shop, "1,A,1\n9,X,1\n")
    assert shop.run(flush=True, tables={"orders": list(shop.rows.values())}).exit_status == 0
    assert skus(shop) == {"P1": ["A"]}


def test_an_empty_cell_that_leaves_where_undecided_suspends_its_document(shop):
    shop.add(1, 2, note="Y")
    shop.add(3, store="", note="Y")
    shop.add(4, store="")
    shop.map["where"] = "store <> 'closed' and note = 'Y'"
    with_lines(shop, "1,A,1\n1,B,0\n2,C,1\n2,D,\n3,E,1\n4,F,1\n", where="qty > 0")
    shop.flush()
    assert (shop.codes(), skus(shop)) == ({"2": ["missing-value"], "3": ["missing-value"]}, {"P1": ["A"]})


@pytest.mark.parametrize("cure", ["footer", "where"])
def test_a_row_of_totals_is_data_and_its_problem_says_how_to_leave_it_out(shop, cure):
    shop.add(1, 2)
    with_lines(shop, "1,Total,1\n2,B,2\nTotal,,3\n")
    shop.flush()
    assert (shop.codes(), skus(shop)) == ({"2": ["unmatched-row"]}, {"P1": ["Total"]})
    assert all("`footer:`" in each.remedy and "`where:`" in each.remedy for each in problems(shop))
    if cure == "footer":
        shop.settings["sources"]["lines"]["footer"] = 1
    else:
        shop.map["segments"][1]["where"] = "id <> 'Total'"
    assert shop.flush().exit_status == 0
    assert skus(shop) == {"P1": ["Total"], "P2": ["B"]}


def test_a_row_of_totals_among_the_orders_gets_the_same_advice_whatever_its_problem(shop):
    shop.add(1, date="soon")
    shop.add("Total", partner="", po="", date="", store="")
    shop.flush()
    advised = {each.row: "`footer:`" in each.remedy and "`where:`" in each.remedy for each in problems(shop)}
    assert advised == {2: False, 3: True}
    assert all("`footer:`" in each.remedy for each in problems(shop) if each.row == 3)
    shop.settings["sources"]["orders"] = {"file": "orders.csv", "footer": 1}
    shop.flush()
    assert shop.states() == [("1", "suspended")]


@pytest.mark.parametrize("cure", ["nulls", "text"])
def test_what_a_spreadsheet_left_in_place_of_a_value_is_not_sent(shop, cure):
    shop.add(1, 2, 3, 4)
    with_lines(shop, "1,#N/A,1\n2,NULL,1\n3,1.23457E+11,1\n4,#12,1.5E+3\n")
    shop.map["segments"][1]["segments"] = ["PO1*1*{num(qty)}*EA*1**{qualifier('VP', sku)}*{sku}"]
    shop.flush()
    assert (shop.codes(), skus(shop)) == ({key: ["unusable-cell"] for key in "123"}, {"P4": ["#12"]})
    if cure == "nulls":
        shop.settings["sources"]["lines"]["nulls"] = ["#N/A", "NULL"]
        expected = {"P1": [], "P2": []}
    else:
        shop.settings["sources"]["lines"]["types"] = {"sku": "text"}
        expected = {"P1": ["#N/A"], "P2": ["NULL"], "P3": ["1.23457E+11"]}
    shop.flush()
    assert skus(shop) == {"P4": ["#12"], **expected}


def test_spaces_around_a_cell_are_dropped_and_what_went_with_them_stays_sent(shop):
    shop.add(" 1")
    shop.rows[" 1"]["po"] = "P1"
    with_lines(shop, "1 , A,1\n1,NULL,1\n")
    shop.settings["sources"]["lines"]["types"] = {"sku": "text"}
    shop.flush()
    del shop.settings["sources"]["lines"]["types"]
    shop.add(2, po=" P2 ", partner="acme ")
    with_lines(shop, "1 , A,1\n1,NULL,1\n2,\u00a0B \t, 1\n")
    assert shop.flush().exit_status == 0
    assert skus(shop) == {"P1": [" A", "NULL"], "P2": ["B"]}
