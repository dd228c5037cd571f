import re
from datetime import UTC, datetime, timedelta

import pytest
from support.workspaces import partner, x12

TEXT = ("864", "TX", "BMG*00~")
ADVICE = ("824", "AG", "BGN*00*1*20270104~")


def sizes(shop):
    return [len(each) for each in shop.sent()]


def test_documents(shop):
    shop.batch["release"] = {"documents": 2}
    shop.add(*range(5))
    assert shop.run().waiting == 1
    shop.add(5)
    shop.run()
    assert shop.sent() == [["P0", "P1"], ["P2", "P3"], ["P4", "P5"]]


def test_one_group_for_each_functional_id_and_version(shop):
    shop.submit(x12("A", TEXT, "B"), partner="acme")
    shop.submit(x12("C", number=2, version="005010"), partner="acme")
    shop.submit(x12("D", number=3, version="004010VICS"), partner="acme")
    shop.flush()
    first, second = shop.files().values()
    assert re.findall(r"~GS\*(\w+).*?\*(\d+)\*X\*(\w+)~", first) == [
        ("PO", "1", "004010"),
        ("TX", "2", "004010"),
        ("PO", "3", "004010VICS"),
    ]
    assert re.findall(r"~ST\*\d+\*(\d+)", first) == ["0001", "0002", "0001", "0001"]
    assert (first[84:89], second[84:89]) == ("00401", "00501")


@pytest.mark.parametrize(
    ("release", "groups"),
    [({"groups": 2}, [["2", "1"], ["1", "2"]]), ({"documents_per_group": 2}, [["2", "1", "1"], ["2"]])],
)
def test_group_limits(shop, release, groups):
    shop.batch["release"] = release
    shop.submit(x12("A", TEXT, "B", ADVICE, "C", "D"), partner="acme")
    shop.run()
    assert [re.findall(r"~GE\*(\d+)", text) for text in shop.files().values()] == groups


@pytest.mark.parametrize("rule", ["characters", "bytes"])
@pytest.mark.parametrize(("slack", "expected"), [(0, [3, 3, 3]), (-1, [3, 2, 2, 2])])
def test_size_limits_are_exact(local_shop, rule, slack, expected):
    shop = local_shop
    shop.acme["delimiters"] = {"suffix": "\n"}
    shop.add(1, 2, 3)
    shop.flush()
    text = shop.files()["acme-1.edi"]
    shop.batch["release"] = {
        rule: slack + len(text if rule == "bytes" else text[text.index("ST*") : text.index("GE*")])
    }
    shop.add(*range(4, 10))
    shop.flush()
    assert sizes(shop) == expected


def test_a_document_that_cannot_fit_alone_is_suspended(shop):
    shop.batch["release"] = {"characters": 140}
    shop.map["segments"].insert(1, {"optional": "REF*ZZ*1*{note}"})
    shop.add(1, 2, 3)
    shop.add(2, note="x" * 80)
    shop.flush()
    assert (shop.sent(), shop.codes()) == ([["P1", "P3"]], {"2": ["too-large-for-batch"]})
    shop.batch["release"] = {}
    shop.flush()
    assert shop.sent()[1:] == [["P2"]]


def test_a_limit_holds_when_control_numbers_grow(shop):
    shop.acme["numbers"] = {"group": {"start": 9}}
    shop.add(1)
    shop.flush()
    shop.batch["release"] = {"bytes": len(shop.files()["acme-1.edi"])}
    shop.add(2)
    shop.flush()
    assert shop.codes() == {"2": ["too-large-for-batch"]}


def test_age_counts_from_the_oldest_and_survives_an_edit(shop):
    shop.batch["release"] = {"age": "15m"}
    shop.add(1)
    shop.run()
    shop.wait(minutes=14)
    shop.add(2)
    shop.batch["filter"] = "true"
    assert shop.run().sealed == []
    shop.wait(minutes=1)
    assert [each.reason for each in shop.run().sealed] == ["age"]
    assert shop.sent() == [["P1", "P2"]]


def test_a_slot_fires_once_and_missed_slots_catch_up_once(shop):
    shop.batch["release"] = {"schedule": "0 17 * * *", "send_empty": True}
    shop.add(1)
    for wait in (0, 90, 0, 1, 5000, 0):
        shop.wait(minutes=wait)
        shop.run()
    assert shop.sent() == [["P1"], []]
    assert shop.files()["acme-2.edi"].endswith(">~IEA*0*000000002~")


@pytest.mark.parametrize("day", [datetime(2027, 3, 14, 4, tzinfo=UTC), datetime(2027, 11, 7, 4, tzinfo=UTC)])
@pytest.mark.parametrize(
    "schedule", ["30 1 * * *", "30 2 * * *", "every day from 2027-01-01 01:30", "every 1d from 2027-01-01 02:30"]
)
def test_a_daily_slot_fires_once_when_the_clocks_change(local_shop, day, schedule):
    local_shop.batch.update(timezone="America/New_York", release={"schedule": schedule, "send_empty": True})
    for step in range(18):
        local_shop.now = day + timedelta(minutes=20 * step)
        local_shop.run()
    assert local_shop.sent() == [[]]


def test_a_clock_set_back_fires_no_slot_twice(shop):
    shop.batch["release"] = {"schedule": "0 17 * * *", "send_empty": True}
    shop.run()
    shop.wait(hours=2)
    shop.run()
    shop.wait(hours=-1)
    assert [each.code for each in shop.run().attention] == ["clock-behind"]
    shop.wait(hours=1)
    assert shop.run().exit_status == 0
    assert shop.sent() == [[]]


def test_the_active_range(shop):
    shop.settings["timezone"] = "America/Chicago"
    shop.batch.update(release={"documents": 2}, active={"from": "2027-01-04 10:00", "until": "2027-01-04"})
    shop.add(1, 2, 3)
    assert shop.flush().sealed == []
    shop.wait(minutes=30)
    shop.run()
    assert shop.sent() == [["P1", "P2"]]
    shop.wait(hours=14)
    shop.add(4, 5)
    shop.flush()
    assert shop.sent() == [["P1", "P2"], ["P3"]]
    assert [each.code for each in shop.workspace.release("orders").attention] == ["batch-held"]


@pytest.mark.parametrize("release", [{}, {"schedule": "every 1h"}])
def test_the_end_of_the_range_releases_once_and_holds_what_is_repaired_later(shop, release):
    shop.batch.update(release=release, active={"until": "2027-01-04 18:00"})
    shop.add(1, qty="x")
    shop.add(2)
    shop.run()
    shop.wait(days=1)
    assert [each.reason for each in shop.run().sealed] == ["end of range"]
    shop.add(1)
    assert shop.flush().sealed == []
    shop.batch["active"]["until"] = "9999-12-31"
    shop.flush()
    assert shop.sent() == [["P2"], ["P1"]]


def test_an_empty_slot_counts_as_a_release(shop):
    shop.batch.update(release={"schedule": "every 1h"}, active={"releases": 2})
    for ids in ([], [], [1], [2]):
        shop.add(*ids)
        shop.run()
        shop.wait(hours=1)
    assert shop.sent() == [["P1"]]
    assert shop.workspace.status().batches[0].state == "used up"


def test_no_more_releases_than_the_range_allows(shop):
    shop.batch.update(release={"documents": 2}, active={"releases": 2})
    shop.add(*range(7))
    shop.flush()
    assert sizes(shop) == [2, 2]


def test_stop_releases_first_and_hold_does_not(shop):
    shop.add(1)
    shop.run()
    shop.workspace.stop("orders")
    shop.add(2)
    shop.flush()
    assert shop.workspace.start("orders").sealed == []
    shop.workspace.stop("orders", hold=True)
    shop.settings["batches"] = {"renamed": {"partner": "acme", "renamed_from": "orders"}}
    shop.flush()
    assert shop.sent() == [["P1"]]
    shop.workspace.start("renamed")
    shop.workspace.release("renamed")
    assert shop.sent() == [["P1"], ["P2"]]


def test_partners_with_the_same_ids_share_counters_and_test_traffic_has_its_own(shop):
    shop.settings["partners"].update(
        twin=partner(shares_ids_with="acme"), trial=partner(test=True, shares_ids_with="acme")
    )
    shop.settings["batches"].update(twin={"partner": "twin"}, trial={"partner": "trial"})
    shop.add(1, partner="acme twin trial")
    shop.flush()
    assert list(shop.files()) == ["acme-1.edi", "trial-1-test.edi", "twin-2.edi"]


def test_at_the_upper_limit_the_batch_holds_unless_it_wraps(shop):
    shop.acme["numbers"] = {"interchange": {"start": 7, "end": 8}}
    shop.settings["ports"]["out"]["name"] = "{partner}-{control_number}.edi"
    shop.batch["release"] = {"documents": 1}
    shop.add(1, 2, 3)
    assert [each.code for each in shop.run().attention] == ["numbers-used-up"]
    assert [each.code for each in shop.workspace.status().attention] == ["numbers-used-up"]
    (shop.root / "out/acme-7.edi").unlink()
    shop.acme["numbers"]["interchange"]["wrap"] = True
    assert [each.control_number for each in shop.run().sealed] == ["7"]


def test_document_numbers_can_run_on(shop):
    shop.acme["numbers"] = {"document": {"run_on": True, "start": 9999, "prefix": "A"}}
    shop.batch["release"] = {"documents": 2}
    shop.add(1, 2, 3)
    shop.flush()
    assert re.findall(r"~ST\*850\*(\w+)", "".join(shop.files().values())) == ["A9999", "A10000", "A10001"]
    assert shop.workspace.trace("3")[0].document_number == "A10001"


def test_a_queue_longer_than_a_page(shop):
    shop.batch["release"] = {"documents": 1700}
    shop.add(*range(3500))
    shop.flush()
    assert sizes(shop) == [1700, 1700, 100]
    assert [po for each in shop.sent() for po in each] == [f"P{id_}" for id_ in range(3500)]


def test_a_trigger_is_forgotten_once_its_documents_have_gone(shop):
    shop.add(1, qty="x")
    shop.add(2)
    shop.flush()
    shop.add(1)
    assert shop.run().waiting == 1
