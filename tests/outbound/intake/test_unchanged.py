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
