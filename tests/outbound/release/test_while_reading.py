"""Large inputs are sealed as they come. What goes must be what a release at the end would send."""

import re

from support.workspaces import x12


def test_order_holds_across_chunks_kinds_and_suspensions(shop, monkeypatch):
    monkeypatch.setattr("edibatch.outbound.intake.files._GATHERED", 1200)
    monkeypatch.setattr("edibatch.outbound.intake.inboxes._AT_ONCE", 1)
    shop.batch["release"] = {"documents": 700}
    shop.settings["inboxes"] = {"erp": {"from": "in", "properties": {"partner": "acme"}}}
    notes = {number: ("864", "TX", f"BMG*00*P{number}~") for number in range(0, 3900, 7)}
    for file in range(3):
        numbers = range(file * 1300, file * 1300 + 1300)
        documents = (notes.get(number) or f"P{number}" + "x" * 30 * (number % 100 == 1) for number in numbers)
        shop.write(f"in/{file}.edi", x12(*documents, number=file + 1))
    outcome = shop.run()
    good = [number for number in range(3900) if number in notes or number % 100 != 1]
    sent = [sorted(map(int, re.findall(r"\*P(\d+)", text))) for text in shop.files().values()]
    assert sent == [good[start : start + 700] for start in range(0, 3500, 700)]
    assert (outcome.waiting, len(outcome.sealed), len(outcome.delivered)) == (len(good) - 3500, 5, 5)
    assert shop.workspace.verify().exit_status == 0


def test_a_copy_from_an_earlier_pass_waits_for_its_correction(shop, monkeypatch):
    monkeypatch.setattr("edibatch.runtime.passes._RELEASE_EVERY", 1)
    shop.batch["release"] = {"documents": 2}
    shop.add(1)
    shop.run()
    shop.write("maps/a-first.yaml", (shop.root / "maps/order.yaml").read_text().replace("name: order", "name: a-first"))
    shop.add(1, po="RIGHT")
    shop.run()
    assert shop.sent() == [["RIGHT", "RIGHT"]]
