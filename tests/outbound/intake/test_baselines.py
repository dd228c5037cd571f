"""Baselines, and documents that are brought back."""

import pytest
from support.serving import acknowledgment


@pytest.fixture
def new_partner(shop):
    """Order 1 waits for acme, and bolt has just been added with its history."""
    shop.add(1)
    shop.run()
    shop.add_partner("bolt")
    shop.add(2, partner="bolt")
    shop.add(3)
    return shop


def test_a_baseline_leaves_waiting_copies_alone_and_says_how_many(new_partner):
    outcome = new_partner.run(baseline=True)
    assert (outcome.documents.skipped, outcome.waiting) == (2, 1)
    new_partner.flush()
    assert new_partner.sent() == [["P1"]]


def test_a_baseline_takes_waiting_copies_when_told_to(new_partner):
    new_partner.run(baseline=True, waiting=True)
    new_partner.flush()
    assert {state for _, state in new_partner.states()} == {"skipped"}


def test_a_baseline_for_one_partner_takes_nothing_from_another(new_partner):
    new_partner.run(baseline=True, partner="bolt", waiting=True)
    new_partner.flush()
    assert new_partner.sent() == [["P1", "P3"]]


def test_resuming_what_was_skipped_undoes_a_baseline(shop):
    shop.add(1, 2)
    shop.add(3, partner="bolt")
    shop.run(baseline=True)
    shop.add_partner("bolt")
    shop.add(1, po="NEW")
    assert [each.state for each in shop.workspace.resume("1", "3", skipped=True).documents] == ["waiting"] * 2
    assert shop.flush().exit_status == 0
    assert shop.sent() == [["NEW"], ["P3"]]


def test_a_discarded_document_whose_values_change_comes_back_suspended(shop):
    shop.add(1)
    shop.run()
    shop.workspace.discard("1")
    for qty in (2, 3):
        shop.add(1, qty=qty)
        shop.flush()
        assert shop.codes() == {"1": ["changed-after-discard"]}
    shop.workspace.resume("1")
    shop.flush()
    assert "PO1*1*3*" in shop.files()["acme-1.edi"]


def test_a_discarded_document_does_not_go_to_another_partner_unasked(local_shop):
    local_shop.add_partner("bolt")
    local_shop.add(1)
    local_shop.run()
    local_shop.workspace.discard("1")
    local_shop.add(1, partner="bolt")
    local_shop.flush()
    assert local_shop.codes() == {"1": ["changed-after-discard"]}


def test_what_is_brought_back_is_made_from_todays_rows_and_map(shop):
    shop.add(1, 2)
    shop.run()
    shop.workspace.discard("1", "2")
    shop.map["segments"].append("CTT*1")
    del shop.rows[2]
    shop.run()
    shop.workspace.resume(all=True, discarded=True)
    shop.workspace.release("orders")
    assert "CTT*1~" in shop.files()["acme-1.edi"]
    assert shop.codes() == {"2": ["row-missing"]}


@pytest.mark.parametrize("edited", [False, True])
def test_given_rows_come_back_as_they_were_only_if_the_map_is_as_it_was(local_shop, edited):
    local_shop.add(1)
    given, local_shop.rows = list(local_shop.rows.values()), {}
    local_shop.run(tables={"orders": given})
    local_shop.workspace.discard("1")
    local_shop.map["segments"] += ["CTT*1"] * edited
    local_shop.workspace.resume("1", discarded=True)
    assert local_shop.codes() == ({"1": ["awaiting-rebuild"]} if edited else {})
    local_shop.run(tables={"orders": given}, flush=True)
    assert local_shop.sent() == [["P1"]]


def test_a_rejected_document_that_was_discarded_can_be_brought_back_and_resent(shop):
    shop.add(1)
    shop.flush()
    shop.submit(acknowledgment("R"))
    shop.workspace.discard("1")
    assert [each.state for each in shop.workspace.resume("1", discarded=True).documents] == ["rejected"]
    shop.workspace.resend(rejected=True, rebuild=True)
    assert shop.sent() == [["P1"], ["P1"]]
