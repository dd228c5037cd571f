"""Skipping unchanged documents only saves time: the same history gives the same files and ledger without it."""

import random
from contextlib import suppress

import pytest
from support.workspaces import Shop

from edibatch import UsageError
from edibatch.outbound.intake import from_map
from edibatch.outbound.intake.unchanged import skip_unchanged


def skip_none(chunk, routes, *_):
    return routes, chunk.keys


def toggle(items, item):
    items.remove(item) if item in items else items.append(item)


def live(shop, seed):
    """What is seen after each of some random steps."""
    chance = random.Random(seed)
    shop.add_partner("bolt")
    shop.add(*range(6))
    steps = [
        lambda key: shop.add(key, qty=chance.choice([1, 2, "x"])),
        lambda key: shop.add(key, partner=chance.choice(["acme", "bolt", "acme bolt", "nobody"])),
        lambda key: shop.add(len(shop.rows), note="new"),
        lambda key: toggle(shop.map["segments"], "CTT*1"),
        lambda key: toggle(shop.map["segments"], "PID*F****x{note}"),
        lambda key: shop.acme.update(test=not shop.acme.get("test")),
        lambda key: shop.workspace.discard(str(key)),
        lambda key: shop.workspace.resume(str(key)),
        lambda key: shop.run(baseline=True),
        lambda key: shop.flush(),
    ]
    for number in range(16):
        with suppress(UsageError):
            chance.choice(steps)(chance.randrange(6))
        shop.add(99, po=f"N{number}")  # So that the map is run.
        tally = shop.run().documents
        yield (tally.accepted, tally.suspended, tally.skipped), shop.states(), shop.codes(), shop.files()


@pytest.mark.parametrize("seed", range(6))
def test_skipping_agrees_with_the_planner(seed, tmp_path, monkeypatch):
    with Shop(tmp_path / "skipped") as shop:
        skipped = list(live(shop, seed))
    monkeypatch.setattr(from_map, "skip_unchanged", skip_none)
    with Shop(tmp_path / "planned") as shop:
        assert list(live(shop, seed)) == skipped


def test_only_what_changed_or_is_suspended_is_judged(shop, monkeypatch):
    shop.add(0)
    shop.run(baseline=True)
    shop.add(1, 2)
    shop.flush()
    shop.add(3)
    shop.add(4, qty="x")
    shop.run()
    shop.add(2, qty=5)
    shop.add(5)
    judged = []

    def watched(*arguments):
        routes, keys = skip_unchanged(*arguments)
        judged.extend(keys)
        return routes, keys

    monkeypatch.setattr(from_map, "skip_unchanged", watched)
    shop.run()
    assert judged == ["4", "2"]


def test_only_the_blocks_that_changed_are_made_again(local_shop, monkeypatch):
    shop, made = local_shop, []
    shop.add(*range(5000))
    shop.flush()

    def watched(chunk, *arguments):
        made.extend(chunk.keys)
        return skip_unchanged(chunk, *arguments)

    monkeypatch.setattr(from_map, "skip_unchanged", watched)
    del shop.rows[0]
    shop.add(2500, qty=2)
    shop.add(5000)
    tally = shop.flush().documents
    assert (tally.accepted, tally.suspended, tally.skipped) == (1, 1, 4998)
    assert {"2500", "5000"} <= set(made) and len(made) < 2500


def test_a_block_is_not_taken_for_known_after_its_document_was_sent_with_other_values(local_shop):
    local_shop.add(1)
    local_shop.run()
    local_shop.add(1, qty=2)
    local_shop.workspace.release("orders")
    local_shop.add(1)
    local_shop.run()
    assert local_shop.codes() == {"1": ["changed-after-release"]}
