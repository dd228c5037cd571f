"""`unique` in a map."""

from concurrent.futures import ThreadPoolExecutor

import pytest
import yaml
from support.faults import Crash

from edibatch import Workspace
from edibatch.outbound.intake import admission

LINES = {"for_each": "cartons", "match": "id", "segments": ["PO1*1*1*EA*1**VP*{unique('sscc', sscc)}"]}


def pack(shop, **cartons):
    """By key, the SSCCs of each order."""
    shop.add(*(key for key in cartons if key not in shop.rows))
    shop.write("cartons.csv", "id,sscc\n" + "".join(f"{key},{each}\n" for key in cartons for each in cartons[key]))


@pytest.fixture
def shop(shop):
    shop.settings["sources"]["cartons"] = "cartons.csv"
    shop.map["segments"][1] = dict(LINES)
    return shop


def test_a_value_that_stands_twice_or_belongs_to_another_suspends_the_document(shop):
    pack(shop, a="12", b="33", c="42", d="4")
    shop.flush()
    problems = {each.key: each.problems[0] for each in shop.workspace.documents("suspended")}
    assert {key: (each.code, each.row, each.element, each.value) for key, each in problems.items()} == {
        "b": ("not-unique", 5, "PO107", "3"),
        "c": ("not-unique", 7, "PO107", "2"),
    }
    assert ("twice" in problems["b"].message, "order a" in problems["c"].message) == (True, True)
    shop.workspace.resume(all=True)
    shop.batch["release"] = {"documents": 9}
    pack(shop, a="12", b="35", c="42", d="4")
    shop.flush()
    assert shop.sent() == [["Pa", "Pd"], ["Pb"]]


def test_a_sent_document_keeps_its_values_through_a_rebuild_and_a_purge(shop):
    shop.add_partner("bolt")
    pack(shop, a="12")
    shop.add("a", partner="acme bolt")
    shop.flush()
    pack(shop, a="13")
    assert shop.workspace.resend(keys=["a"], partner="acme", rebuild=True).sealed
    shop.wait(days=2)
    shop.workspace.purge(older_than="1d")
    shop.rows = {}
    pack(shop, b="2", c="3")
    shop.flush()
    assert [shop.codes()[key] for key in "bc"] == [["not-unique"]] * 2


def test_an_unsent_document_gives_up_the_values_that_it_no_longer_has(shop):
    pack(shop, a="1", b="1", c="2", d="2")
    shop.run()
    shop.workspace.discard("c")
    shop.run()
    pack(shop, a="5", b="1", c="2", d="2")
    assert shop.flush().exit_status == 0
    shop.workspace.resume("c", discarded=True)
    assert (shop.sent(), shop.codes()) == ([["Pa", "Pb", "Pd"]], {"c": ["not-unique"]})


@pytest.mark.parametrize("baseline", [False, True])
def test_what_was_sent_before_the_map_said_unique_counts(shop, baseline):
    shop.map["segments"][1]["segments"] = ["PO1*1*1*EA*1**VP*{sscc}"]
    pack(shop, a="1", b="1")
    shop.run(baseline=True) if baseline else shop.flush()
    shop.map["segments"][1] = LINES
    assert shop.flush().exit_status == 0
    pack(shop, a="1", b="1", c="1")
    shop.flush()
    assert shop.codes() == {"c": ["not-unique"]}


def test_only_what_is_written_counts_and_each_name_has_its_own_values(shop):
    unwritten = {"when": "false", "segments": ["REF*ZZ*{label}"]}
    shop.map["values"] = {"label": "unique('label', store)"}
    shop.map["segments"][1:1] = [unwritten, {"when": "id <> 'a'", "segments": ["REF*ZZ*{label}"]}]
    pack(shop, a="B", b="A", c="C")
    shop.flush()
    assert shop.codes() == {"c": ["not-unique"]}


def test_a_crash_takes_no_value_and_two_workers_never_take_the_same(shop, monkeypatch):
    pack(shop, a="1", b="2")
    shop.write("maps/other.yaml", yaml.safe_dump({**shop.map, "name": "other"}))

    def crash(*_):
        raise Crash

    with monkeypatch.context() as patch, pytest.raises(Crash):
        patch.setattr(admission, "store_copies", crash)
        shop.run()

    def work(name):
        with Workspace(shop.root, lambda: shop.now) as workspace:
            workspace.run(name)

    with ThreadPoolExecutor(2) as workers:
        list(workers.map(work, ["order", "other"]))
    shop.flush()
    assert (shop.sent(), shop.codes()) == ([["Pa", "Pb"]], {"a": ["not-unique"], "b": ["not-unique"]})


@pytest.mark.parametrize("keys", [{"where": "unique('n', id) = 'a'"}, {"segments": ["BEG*{max(unique('n', po))}"]}])
def test_check_refuses_it_where_it_would_check_nothing(local_shop, keys):
    local_shop.map.update(keys, key="store")
    local_shop.add(1, 2)
    assert any("unique" in each.message for each in local_shop.workspace.check().problems)
