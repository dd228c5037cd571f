"""`at_most`, control numbers that wrap, and a clock that jumps."""

import pytest
from support.serving import acknowledgment


def codes(problems):
    return [each.code for each in problems]


def test_at_most_caps_an_interchange_and_waits_for_the_schedule(shop):
    shop.batch.update(release={"schedule": "0 18 * * *"}, at_most={"documents": 1})
    shop.add(1, 2, 3)
    assert shop.run().sealed == []
    shop.wait(hours=3)
    assert [each.reason for each in shop.run().sealed] == ["schedule"] * 3
    assert shop.sent() == [["P1"], ["P2"], ["P3"]]


@pytest.mark.parametrize(
    ("release", "sizes"), [({"documents": 5}, [2, 2, 1]), ({"age": "0s"}, [2, 2, 2, 1]), ({"documents": 1}, [1] * 7)]
)
def test_what_a_rule_releases_goes_whole_in_capped_interchanges(local_shop, release, sizes):
    local_shop.batch.update(release=release, at_most={"documents": 2})
    local_shop.add(*range(7))
    local_shop.run()
    assert list(map(len, local_shop.sent())) == sizes


def test_at_most_caps_bytes_and_suspends_what_cannot_fit(local_shop):
    local_shop.batch["at_most"] = {"bytes": 300}
    local_shop.map["segments"].insert(1, {"optional": "REF*ZZ*1*{note}"})
    local_shop.add(1, 2, 3, 4)
    local_shop.add(1, note="x" * 80)
    assert local_shop.run().sealed == []
    local_shop.flush()
    assert (local_shop.sent(), local_shop.codes()) == ([["P2", "P3"], ["P4"]], {"1": ["too-large-for-batch"]})


@pytest.mark.parametrize("series", ["interchange", "group"])
def test_a_number_is_not_used_again_before_its_interchange_is_acknowledged(shop, series):
    shop.acme.update(acknowledge_within="1h", numbers={series: {"end": 2, "wrap": True}})
    shop.settings["ports"]["out"]["name"] = "{partner}-{control_number}.edi"
    shop.batch["release"] = {"documents": 1}
    shop.add(1, 2, 3)
    assert codes(shop.run().attention) == codes(shop.workspace.status().attention) == ["number-unanswered"]
    shop.wait(hours=2)
    assert "number-unanswered" in codes(shop.flush().attention)
    assert shop.sent() == [["P1"], ["P2"]]
    (shop.root / "out/acme-1.edi").unlink()
    shop.submit(acknowledgment("A"))
    assert len(shop.run().sealed) == 1
    assert shop.states() == [("1", "accepted"), ("2", "delivered"), ("3", "delivered")]


@pytest.mark.parametrize("looks_first", [True, False])
def test_a_schedule_fires_at_its_next_slot_after_the_clock_was_a_year_ahead(shop, looks_first):
    shop.batch["release"] = {"schedule": "0 17 * * *"}
    shop.run()
    for days in (365, 1):
        shop.wait(days=days)
        shop.run()
    shop.wait(days=-366)
    shop.add(1)
    if looks_first:
        assert shop.run().sealed == []
    shop.wait(hours=2)
    assert [each.reason for each in shop.run().sealed] == ["schedule"]
    assert codes(shop.workspace.status().attention) == ["clock-jumped"]


def test_what_came_under_a_clock_that_was_ahead_is_due_by_age(local_shop):
    local_shop.batch["release"] = {"age": "15m"}
    local_shop.wait(days=365)
    local_shop.add(1)
    local_shop.run()
    local_shop.wait(days=-365)
    assert [each.reason for each in local_shop.run().sealed] == ["age"]


def test_a_range_that_ended_under_a_wrong_clock_ends_again(local_shop):
    local_shop.batch["active"] = {"until": "2027-01-05"}
    for days in (0, 365, -365):
        local_shop.wait(days=days)
        local_shop.run()
    local_shop.add(1)
    local_shop.run()
    local_shop.wait(days=2)
    assert [each.reason for each in local_shop.run().sealed] == ["end of range"]
