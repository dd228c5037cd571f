"""A map's `after`, `hold_for`, `on_change` and `repeat`."""

import re

import pytest
import yaml
from support.serving import acknowledgment

PURPOSE = "BEG*00*SA*{po}*{send_number}*{ccyymmdd(date)}"


def send_numbers(shop, partner="acme"):
    texts = [text for name, text in shop.files().items() if name.startswith(partner)]
    return [int(number) for text in texts for number in re.findall(r"BEG\*00\*SA\*\w+\*(\d+)", text)]


def with_notices(shop, rows="S1,acme,1\n", **after):
    """Order 1 comes after notice S1, which is made from notices.csv."""
    shop.settings["sources"]["notices"] = shop.write("notices.csv", f"shipment,partner,n\n{rows}").name
    notice = {
        **shop.map,
        "name": "notice",
        "for_each": "notices",
        "key": "shipment",
        "properties": {"partner": "partner"},
    }
    notice["segments"] = ["BEG*00*SA*{shipment}**20270102", "PO1*1*{num(n)}*EA*1"]
    shop.write("maps/z.yaml", yaml.safe_dump(notice))
    shop.map["after"] = {"map": "notice", "key": "note", **after}
    shop.add(1, note="S1")


class TestAfter:
    def test_one_pass_sends_both_in_their_order(self, shop):
        with_notices(shop)
        assert shop.flush().exit_status == 0
        assert shop.sent() == [["S1"], ["P1"]]

    def test_status_says_what_it_waits_for_and_after_a_day_it_needs_attention(self, shop):
        with_notices(shop, "S2,acme,1\n")
        outcome = shop.flush()
        assert (outcome.exit_status, outcome.waiting, shop.states()[0]) == (0, 1, ("1", "waiting"))
        [batch] = shop.workspace.status().batches
        assert (batch.waiting, batch.waits_for) == (1, ("notice S1 to be delivered",))
        shop.wait(hours=25)
        [problem] = shop.workspace.status().attention
        assert (problem.code, "S1" in problem.message) == ("waiting-too-long", True)

    def test_a_suspended_one_or_another_partners_does_not_count_and_a_baselined_one_does(self, local_shop):
        local_shop.add_partner("bolt")
        with_notices(local_shop, "S1,acme,x\nS2,bolt,1\n")
        local_shop.add(2, note="S2")
        local_shop.flush()
        assert local_shop.sent("acme") == []
        local_shop.workspace.run("notice", baseline=True)
        local_shop.flush()
        assert local_shop.sent("acme") == [["P1"]]

    def test_accepted_waits_for_the_acknowledgment(self, shop):
        with_notices(shop, state="accepted")
        shop.flush()
        assert shop.sent() == [["S1"]]
        shop.submit(acknowledgment("A"))
        shop.flush()
        assert shop.sent() == [["S1"], ["P1"]]

    def test_a_rejection_takes_it_out_of_its_batch_again(self, shop):
        with_notices(shop)
        shop.run()
        shop.workspace.release("orders")
        shop.run()
        shop.submit(acknowledgment("R"))
        shop.flush()
        assert shop.sent() == [["S1"]]
        shop.workspace.resend(rejected=True, rebuild=True)
        shop.flush()
        assert shop.sent() == [["S1"], ["S1"], ["P1"]]

    def test_what_went_before_the_map_had_it_can_be_resent(self, local_shop):
        local_shop.add(1, note="S1")
        local_shop.flush()
        with_notices(local_shop, "")
        local_shop.workspace.resend(keys=["1"], renumber=True)
        assert local_shop.sent() == [["P1"], ["P1"]]

    def test_an_empty_key_suspends_it(self, local_shop):
        with_notices(local_shop)
        local_shop.add(1, note="")
        local_shop.run()
        assert local_shop.codes() == {"1": ["missing-value"]}


@pytest.mark.parametrize(
    ("keys", "code"),
    [
        ({"after": {"map": "order"}}, "circular-after"),
        ({"after": {"map": "nothing"}}, "unknown-name"),
        ({"after": {"map": "order", "key": ["id", "po"]}}, "bad-map"),
        ({"on_change": "send"}, "bad-map"),
        ({"repeat": "daily"}, "bad-setting"),
    ],
)
def test_check_names_the_line_of_a_mistake(local_shop, keys, code):
    local_shop.map.update(keys)
    [problem] = local_shop.workspace.check().problems
    lines = (local_shop.root / "maps/order.yaml").read_text().splitlines()
    line = next(number for number, text in enumerate(lines, 1) if text.startswith(*keys))
    assert (problem.code, problem.place) == (code, f"maps/order.yaml:{line}")


def test_hold_for_waits_until_the_values_have_been_unchanged_that_long(shop):
    shop.map["hold_for"] = "10m"
    shop.add(1, 2)
    shop.flush()
    shop.wait(minutes=6)
    shop.add(2, qty=2)
    shop.map["segments"].append("CTT*1")
    shop.flush()
    assert "unchanged" in shop.workspace.status().batches[0].waits_for[0]
    for expected in ([["P1"]], [["P1"], ["P2"]]):
        shop.wait(minutes=5)
        assert shop.flush().exit_status == 0
        assert shop.sent() == expected


class TestOnChange:
    @pytest.fixture
    def sent(self, shop):
        shop.map["on_change"] = "send"
        shop.map["segments"][0] = PURPOSE
        shop.add(1)
        shop.flush()
        return shop

    def test_each_change_goes_with_the_next_send_number(self, sent):
        for qty in (2, "2.0", 3):
            sent.add(1, qty=qty)
            assert sent.flush().exit_status == 0
        assert send_numbers(sent) == [1, 2, 3]
        assert sent.workspace.verify().exit_status == 0

    @pytest.mark.parametrize("changed_first", [False, True])
    def test_a_rejected_copy_is_not_counted(self, sent, changed_first):
        sent.add(1, qty=2)
        if changed_first:
            sent.run()
        sent.submit(acknowledgment("R"))
        assert sent.flush().exit_status == 0
        assert send_numbers(sent) == [1, 1]

    def test_each_partner_has_its_own_count_and_a_new_one_is_still_asked_about(self, sent):
        sent.add_partner("bolt")
        sent.add(1, partner="acme bolt", qty=2)
        sent.flush()
        sent.workspace.resume("1")
        sent.flush()
        assert (send_numbers(sent), send_numbers(sent, "bolt")) == ([1, 2], [1])


def test_send_number_also_marks_what_a_person_sends_again(local_shop):
    local_shop.map["segments"][0] = PURPOSE
    local_shop.add(1)
    local_shop.flush()
    local_shop.add(1, qty=2)
    local_shop.run()
    local_shop.workspace.resume("1")
    local_shop.flush()
    local_shop.workspace.resend(keys=["1"], rebuild=True)
    assert send_numbers(local_shop) == [1, 2, 3]


def test_repeat_makes_every_document_once_in_each_slot(shop):
    shop.map["repeat"] = "0 6 * * *"
    shop.add(1)
    for hours, qty, files in [(0, 1, 1), (1, 2, 1), (14, 2, 2), (1, 2, 2), (24, 2, 3), (72, 3, 4), (1, 3, 4)]:
        shop.wait(hours=hours)
        shop.add(1, qty=qty)
        assert (shop.flush().exit_status, len(shop.files())) == (0, files)
    assert "PO1*1*3*" in shop.files()["acme-4.edi"]
    assert shop.workspace.verify().exit_status == 0


def test_a_snapshot_that_still_waits_or_was_discarded_gives_way_to_the_next(local_shop):
    local_shop.map["repeat"] = "0 6 * * *"
    local_shop.add(1, 2)
    local_shop.run()
    local_shop.workspace.discard("2")
    local_shop.wait(days=1)
    local_shop.flush()
    local_shop.add(3)
    local_shop.batch["release"] = {"documents": 9}
    assert local_shop.flush().exit_status == 0
    assert local_shop.sent() == [["P1", "P2"], ["P3"]]
