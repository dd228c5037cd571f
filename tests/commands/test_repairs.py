import pytest
from support.workspaces import x12

from edibatch import UsageError


def reject(shop, group=1, document="0001"):
    """acme's 997, which rejects one document and leaves the others accepted."""
    body = f"AK1*PO*{group}~AK2*850*{document}~AK5*R*5~AK9*P*2*2*1~"
    return shop.submit(
        x12(("997", "FA", body)).replace("ERP ", "ACME").replace("HUB ", "MYCO").replace("ERP*HUB", "ACME*MYCO")
    )


@pytest.fixture
def changed(shop):
    shop.add(1, 2)
    shop.add(3, store="B")
    shop.flush()
    for row in shop.rows.values():
        row["qty"] = 2
    shop.add(4, qty="x")
    shop.run()
    return shop


@pytest.mark.parametrize(
    ("choice", "keys"),
    [
        ({"filter": "store = 'B'"}, ["3"]),
        ({"filter": "code = 'changed-after-release' and key <> '1' and partner = 'acme'"}, ["2", "3"]),
        ({"code": "changed-after-release"}, ["1", "2", "3"]),
        ({"all": True}, ["1", "2", "3", "4"]),
    ],
)
def test_discard_chooses(changed, choice, keys):
    assert [each.key for each in changed.workspace.discard(**choice).documents] == keys
    assert [each.key for each in changed.workspace.documents("discarded")] == keys


def test_resume_never_lets_a_fault_through(changed):
    result = changed.workspace.resume(all=True)
    assert [each.state for each in result.documents] == ["waiting", "waiting", "waiting", "suspended"]
    assert result.exit_status == 1


@pytest.mark.parametrize(
    ("arguments", "options", "said"),
    [((), {}, "say which"), (("9",), {}, "no document 9"), ((), {"filter": "stoer = 'A'"}, "Did you mean store")],
)
def test_a_repair_that_names_nothing_changes_nothing(changed, arguments, options, said):
    with pytest.raises(UsageError, match=said):
        changed.workspace.discard(*arguments, **options)
    assert changed.workspace.documents("discarded") == []


def test_a_key_of_two_maps_needs_the_map(shop):
    shop.add(1)
    shop.save()
    shop.write("maps/other.yaml", (shop.root / "maps/order.yaml").read_text().replace("name: order", "name: other"))
    shop.run()
    with pytest.raises(UsageError, match="--map"):
        shop.workspace.discard("1")
    assert len(shop.workspace.discard("1", map="other").documents) == 1


def test_a_discard_can_be_undone_and_both_are_on_the_timeline(shop):
    shop.add(1)
    shop.run()
    shop.workspace.discard("1")
    shop.workspace.acting_as("night shift").resume("1", discarded=True)
    shop.flush()
    steps = shop.workspace.trace("1")[0].timeline
    assert [step.what for step in steps] == ["received", "discard", "resume", "released", "delivered"]
    assert steps[2].detail.endswith("by night shift")


def test_resend_the_same_bytes(shop):
    shop.add(1)
    shop.flush()
    before = shop.files()
    (shop.root / "out/acme-1.edi").unlink()
    shop.wait(days=1)
    shop.settings["ports"] = {"renamed": shop.settings["ports"]["out"]}
    shop.workspace.resend("000000001")
    assert shop.files() == before


def test_resend_under_new_numbers_takes_nothing_else_along(shop):
    shop.acme["acknowledge_within"] = "1h"
    shop.add(1, 2)
    shop.flush()
    shop.add(3)
    shop.wait(hours=2)
    assert [each.code for each in shop.run().attention] == ["acknowledgment-overdue"]
    shop.workspace.resend(1, renumber=True)
    assert shop.sent() == [["P1", "P2"], ["P1", "P2"]]
    assert shop.flush().exit_status == 0
    assert shop.sent()[2:] == [["P3"]]
    with pytest.raises(UsageError, match="later copy"):
        shop.workspace.resend(1, renumber=True)


@pytest.mark.parametrize("ran_between", [False, True])
def test_a_rejected_document_is_rebuilt_from_its_corrected_row(shop, ran_between):
    shop.add(1, 2)
    shop.flush()
    assert reject(shop).exit_status == 1
    assert shop.states() == [("1", "rejected"), ("2", "accepted")]
    shop.add(1, po="RIGHT")
    if ran_between:
        shop.run()
    shop.workspace.resend(1, rebuild=True, rejected=True)
    assert shop.flush().exit_status == 0
    assert shop.sent() == [["P1", "P2"], ["RIGHT"]]


def test_rebuilding_takes_a_corrected_map(shop):
    shop.add(1)
    shop.flush()
    shop.map["segments"].append("CTT*1")
    shop.workspace.resend(keys=["1"], rebuild=True)
    assert "CTT*1~" in shop.files()["acme-2.edi"]


def test_a_rebuild_waits_for_rows_that_are_gone(shop):
    shop.add(1, 2)
    shop.flush()
    del shop.rows[1]
    assert shop.workspace.resend(keys=["1"], rebuild=True).exit_status == 1
    assert shop.codes() == {"1": ["awaiting-rebuild"]}
    shop.add(1)
    shop.flush()
    assert shop.sent()[1:] == [["P1"]]


def test_discarding_a_rejection_does_not_forget_that_it_went(shop):
    shop.add(1, 2)
    shop.flush()
    reject(shop)
    assert shop.run().exit_status == 1
    shop.workspace.discard("1")
    assert shop.run().exit_status == 0
    shop.add(1, qty=3)
    shop.flush()
    assert shop.codes() == {"1": ["changed-after-release"]}


def test_numbers_go_back_only_by_force(shop):
    [numbers] = shop.workspace.numbers("acme", interchange=500, group=40)
    assert (numbers.interchange, numbers.group, numbers.document) == (500, 40, None)
    with pytest.raises(UsageError, match="--force"):
        shop.workspace.numbers("acme", interchange=499)
    shop.workspace.numbers("acme", interchange=499, force=True)
    shop.add(1)
    shop.flush()
    assert shop.files()["acme-499.edi"].endswith("GE*1*40~IEA*1*000000499~")


@pytest.mark.parametrize(("still_takes_it", "sent"), [(True, [["A"], ["A"]]), (False, [["A"]])])
def test_a_resend_goes_to_no_other_partner(shop, still_takes_it, sent):
    shop.batch["filter"] = "type = '850'"
    shop.submit(x12("A"))
    shop.flush()
    shop.add_partner("bolt", filter="type = '850'")
    if not still_takes_it:
        shop.batch["filter"] = "type = '810'"
    assert shop.workspace.resend(1, renumber=True).exit_status == (0 if still_takes_it else 1)
    shop.flush()
    assert (shop.sent("acme"), shop.sent("bolt")) == (sent, [])


def test_what_went_for_test_is_not_resent_to_production_without_a_word(shop):
    shop.acme["test"] = True
    shop.submit(x12("A"), partner="acme")
    shop.flush()
    shop.acme["test"] = False
    assert shop.workspace.resend(1, renumber=True).exit_status == 1
    assert list(shop.codes().values()) == [["partner-changed"]]
    shop.workspace.resume(all=True)
    shop.flush()
    assert shop.files().keys() == {"acme-1-test.edi", "acme-1.edi"}
