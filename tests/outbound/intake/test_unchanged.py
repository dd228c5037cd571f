"""Sifting only saves time: with it and without, the same history gives the same files and the same ledger."""

import random
from contextlib import suppress

import pytest
from support.workspaces import Shop

from edibatch import UsageError
from edibatch.outbound.intake import planning
from edibatch.outbound.intake.unchanged import Seen, sift


def doubt_all(connection, active_config, arrival, routes):
    return Seen(set(), set(range(len(arrival.chunk))))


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
def test_sifting_agrees_with_the_planner(seed, tmp_path, monkeypatch):
    with Shop(tmp_path / "sifted") as shop:
        sifted = list(live(shop, seed))
    monkeypatch.setattr(planning, "sift", doubt_all)
    with Shop(tmp_path / "planned") as shop:
        assert list(live(shop, seed)) == sifted


def test_only_what_changed_is_left_in_doubt(shop, monkeypatch):
    shop.add(0)
    shop.run(baseline=True)
    shop.add(1, 2)
    shop.flush()
    shop.add(3)
    shop.add(4, qty="x")
    shop.run()
    shop.add(2, qty=5)
    shop.add(5)
    seen = []
    monkeypatch.setattr(planning, "sift", lambda *arguments: seen.append(sift(*arguments)) or seen[0])
    shop.run()
    assert seen == [Seen(unchanged={0, 1, 3, 4}, doubtful={2})]
