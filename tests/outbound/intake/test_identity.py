"""Each row of the identity table, through whole passes."""

import pytest
from support.workspaces import partner, x12

from edibatch import ConfigError, InputError


def test_running_twice_sends_nothing_twice(shop):
    shop.add(1, 2)
    assert shop.flush().documents.accepted == 2
    shop.add(3)
    again = shop.flush()
    assert (again.documents.accepted, again.documents.skipped) == (1, 2)
    assert shop.flush().documents.total == 0
    assert shop.sent() == [["P1", "P2"], ["P3"]]


def test_correcting_a_row_sends_that_document_alone(shop):
    shop.add(1, 2, 3)
    shop.add(2, date="2027-02-30")
    outcome = shop.flush()
    [problem] = outcome.documents.suspensions[0].problems
    assert (outcome.exit_status, problem.source, problem.row, problem.element) == (1, "orders.csv", 3, "BEG05")
    assert shop.flush().exit_status == 1
    shop.add(2)
    assert shop.flush().exit_status == 0
    assert shop.sent() == [["P1", "P3"], ["P2"]]


def test_a_waiting_copy_is_rebuilt_and_keeps_its_place(shop):
    shop.add(1, 2)
    shop.run()
    shop.add(1, po="NEW")
    shop.run()
    shop.map["segments"].append("CTT*1")
    shop.flush()
    assert shop.sent() == [["NEW", "P2"]]
    assert shop.files()["acme-1.edi"].count("CTT*1~") == 2


def test_a_change_after_release_goes_only_on_resume(shop):
    shop.add(1)
    shop.flush()
    shop.add(1, qty=5)
    shop.flush()
    assert shop.codes() == {"1": ["changed-after-release"]}
    shop.batch["release"] = {"documents": 1}
    shop.flush()
    assert shop.sent() == [["P1"]]
    assert shop.workspace.resume("1").exit_status == 0
    shop.flush()
    shop.add(2)
    shop.flush()
    assert shop.sent() == [["P1"], ["P1"], ["P2"]]
    assert "PO1*1*5*" in shop.files()["acme-2.edi"]


@pytest.mark.parametrize("resumed", [False, True])
def test_a_change_that_is_undone_sends_nothing(shop, resumed):
    shop.add(1)
    shop.flush()
    shop.add(1, qty=5)
    shop.run()
    if resumed:
        shop.workspace.resume("1")
    shop.add(1)
    assert shop.flush().exit_status == 0
    assert shop.states() == [("1", "delivered")]


def test_released_copies_ignore_the_map_unused_columns_row_order_and_the_date(shop):
    shop.map["segments"].insert(1, "DTM*002*{ccyymmdd(now)}")
    shop.add(1, 2)
    shop.flush()
    shop.wait(days=3)
    shop.rows = {id_: {**shop.rows[id_], "note": "new"} for id_ in (2, 1)}
    shop.flush()
    shop.map["segments"].insert(1, "REF*ZZ*{note}")
    shop.flush()
    shop.add(1, note="newer")
    assert shop.flush().exit_status == 0
    assert shop.sent() == [["P1", "P2"]]


def test_a_column_that_the_map_no_longer_reads_still_counts_for_what_it_sent(shop):
    shop.add(1)
    shop.flush()
    shop.map["segments"][1] = "PO1*1*7*EA*1"
    shop.add(1, qty=7)
    shop.flush()
    assert shop.codes() == {"1": ["changed-after-release"]}


def test_changes_are_still_noticed_after_a_column_is_renamed(shop):
    shop.add(1)
    shop.flush()
    shop.map["segments"][1] = "PO1*1*{num(quantity)}*EA*1"
    shop.rows[1]["quantity"] = shop.rows[1].pop("qty")
    assert shop.flush().exit_status == 0
    shop.rows[1]["quantity"] = 2
    shop.flush()
    assert shop.codes() == {"1": ["changed-after-release"]}


def test_going_live_suspends_what_was_made_for_test(shop):
    shop.acme["test"] = True
    shop.add(1)
    shop.flush()
    shop.add(2)
    shop.run()
    shop.acme["test"] = False
    shop.add(3)
    shop.flush()
    assert shop.codes() == {"1": ["partner-changed"], "2": ["partner-changed"]}
    shop.workspace.discard("1")
    shop.workspace.resume("2")
    assert shop.flush().exit_status == 0
    assert dict(zip(shop.files(), shop.sent(), strict=True)) == {
        "acme-1-test.edi": ["P1"],
        "acme-1.edi": ["P3"],
        "acme-2.edi": ["P2"],
    }


def test_a_receiver_id_that_is_changed_back_lifts_the_suspension(shop):
    shop.add(1)
    shop.flush()
    shop.add(2)
    shop.run()
    shop.settings["partners"]["acme"] = partner("TYPO")
    shop.flush()
    assert shop.codes() == {"2": ["partner-changed"]}
    shop.settings["partners"]["acme"] = partner()
    assert shop.flush().exit_status == 0
    assert shop.sent() == [["P1"], ["P2"]]


def test_an_edited_map_brings_no_discarded_copy_back(shop):
    shop.add(1, qty="x")
    shop.run()
    shop.workspace.discard("1")
    shop.map["segments"].append("CTT*1")
    assert shop.flush().exit_status == 0
    assert shop.states() == [("1", "discarded")]


def test_a_document_discarded_before_it_had_a_partner_stays_discarded(shop):
    shop.add(1, partner="bolt")
    shop.run()
    shop.workspace.discard("1")
    shop.add_partner("bolt")
    shop.flush()
    assert shop.sent() == []


@pytest.mark.parametrize("in_the_data_too", [False, True])
def test_renaming_a_partner_and_its_batch_sends_nothing_twice_and_strands_nothing(shop, in_the_data_too):
    shop.add(1)
    shop.flush()
    shop.add(2)
    shop.submit(x12("FILED"), partner="acme")
    shop.run()
    shop.settings["partners"] = {"acme-corp": partner()}
    shop.settings["batches"] = {"purchases": {"partner": "acme-corp"}}
    if in_the_data_too:
        shop.add(1, 2, partner="acme-corp")
    assert shop.flush().exit_status == 0
    assert shop.files().keys() == {"acme-1.edi", "acme-corp-2.edi"}
    assert shop.sent("acme-corp") == [["FILED", "P2"]]


def test_batches_renamed_together_keep_their_state_and_their_documents(shop):
    shop.settings["batches"] = {"acme-rush": {"partner": "acme"}, "acme-stock": {"partner": "acme"}}
    shop.workspace.stop("acme-stock")
    shop.submit(x12("RUSH"), batch="acme-rush")
    shop.submit(x12("STOCK", number=2), batch="acme-stock")
    shop.settings["batches"] = {name: {"partner": "acme"} for name in ("new", "corp-stock", "corp-rush")}
    for kind in ("stock", "rush"):
        shop.settings["batches"][f"corp-{kind}"]["renamed_from"] = f"acme-{kind}"
    assert [each.batch for each in shop.flush().sealed] == ["corp-rush"]
    assert [each.batch for each in shop.workspace.documents("waiting")] == ["corp-stock"]


def test_partners_that_swap_names_keep_their_counters(shop):
    shop.add_partner("bolt")
    shop.add(1)
    shop.flush()
    shop.settings["partners"] = {"acme": partner("BOLT"), "bolt": partner("ACME")}
    assert [each.interchange for each in shop.workspace.numbers()] == [1, 2]


def test_a_renamed_map_is_refused_until_it_says_so(shop):
    shop.add(1)
    shop.flush()
    shop.map["name"] = "purchase"
    shop.add(2)
    with pytest.raises(ConfigError, match="renamed_from: order"):
        shop.flush()
    shop.map["renamed_from"] = "order"
    shop.flush()
    del shop.map["renamed_from"]
    shop.flush()
    assert shop.sent() == [["P1"], ["P2"]]


def test_a_changed_key_is_refused_until_a_baseline(shop):
    shop.add(1)
    shop.flush()
    shop.map["key"] = "po"
    with pytest.raises(ConfigError, match="key-changed"):
        shop.flush()
    shop.run(baseline=True)
    shop.add(2)
    shop.flush()
    assert shop.sent() == [["P1"], ["P2"]]


def test_a_baseline_cuts_over_from_another_system(shop):
    shop.add(1)
    shop.add(2, date="bad")
    shop.add(3, partner="bolt")
    assert shop.run(baseline=True).exit_status == 0
    assert sorted(shop.states()) == [("1", "skipped"), ("2", "skipped"), ("3", "skipped")]
    shop.add_partner("bolt")
    shop.add(4)
    assert shop.flush().exit_status == 0
    shop.add(1, qty=2)
    shop.add(3, partner="bolt", qty=2)
    shop.flush()
    assert shop.sent() == [["P4"]]
    assert shop.codes() == {"1": ["changed-after-release"], "3": ["changed-after-release"]}


def test_a_baseline_that_was_cut_short_is_not_taken_for_whole(shop):
    shop.add(1)
    shop.settings["sources"]["orders"] = "absent.csv"
    with pytest.raises(InputError):
        shop.run(baseline=True)
    shop.settings["sources"]["orders"] = "orders.csv"
    with pytest.raises(ConfigError, match="baseline-unfinished"):
        shop.flush()


def test_a_file_submitted_twice_goes_once(shop):
    for _ in range(2):
        shop.submit(x12("A", "A"), partner="acme")
        shop.flush()
    shop.submit(x12("A", number=2) * 2, partner="acme")
    shop.flush()
    assert shop.sent() == [["A", "A"], ["A"]]


def test_submitting_again_adds_a_partner_or_corrects_a_property(shop):
    shop.add_partner("bolt")
    assert shop.submit(x12("A"), partner="acne").exit_status == 1
    shop.submit(x12("A"), partner="acme")
    shop.submit(x12("A"), partner="bolt")
    assert shop.flush().exit_status == 0
    assert shop.sent() == [["A"], ["A"]]


def test_a_row_number_is_no_identity(local_shop):
    local_shop.map["key"] = "_row"
    local_shop.add(1)
    assert local_shop.workspace.render("order").documents == 1
    with pytest.raises(ConfigError, match="unstable-key"):
        local_shop.run()


def test_a_mistyped_second_partner_is_not_passed_over(shop):
    shop.add_partner("bolt")
    shop.submit(x12("A"), partner="acme")
    assert shop.submit(x12("A"), partner="blot").exit_status == 1
    assert shop.submit(x12("A"), partner="bolt").exit_status == 0
    assert shop.flush().exit_status == 0
    assert shop.sent() == [["A"], ["A"]]


def test_a_file_discarded_for_want_of_an_address_can_be_submitted_with_one(shop):
    shop.submit(x12("A"))
    shop.workspace.discard(all=True)
    assert shop.submit(x12("A")).documents.skipped == 1
    shop.submit(x12("A"), partner="acme")
    shop.flush()
    assert shop.sent() == [["A"]]


def test_a_partner_renamed_together_with_our_own_id_gets_nothing_twice(shop):
    shop.add(1)
    shop.flush()
    shop.settings["partners"] = {"acme-corp": partner(sender={"qualifier": "ZZ", "id": "NEWCO"})}
    shop.batch["partner"] = "acme-corp"
    shop.add(1, 2, partner="acme-corp")
    shop.flush()
    assert shop.sent() == [["P1"], ["P2"]]
