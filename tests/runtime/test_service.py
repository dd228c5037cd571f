import logging
import threading

import pytest
from support.serving import eventually, serving
from support.sshd import openssh
from support.workspaces import control_message, x12

from edibatch.runtime import polling, watches


@pytest.fixture
def shop(shop):
    shop.settings.update(settle="0.2s", inboxes={"erp": {"from": "in", "properties": {"partner": "acme"}}})
    shop.batch["id"] = 1
    return shop


def test_it_follows_sources_inboxes_and_the_clock(shop, caplog):
    caplog.set_level(logging.INFO, "edibatch")
    shop.batch["release"] = {"age": "1h"}
    with serving(shop):
        shop.add(1)
        shop.add(2, qty="SECRET")
        shop.save()
        eventually(lambda: len(shop.states()) == 2)
        shop.write("in/0.xml", control_message("SECRET", BatchId=1))
        shop.write("in/a.edi", x12("A"))
        eventually(lambda: len(shop.states()) == 3)
        shop.wait(hours=1)
        eventually(lambda: shop.sent() == [["P1", "A"]])
    assert "interchange sealed" in caplog.messages
    assert "SECRET" not in str([vars(record) for record in caplog.records])


def test_a_snapshot_goes_in_the_slot_that_its_map_shares_with_its_batch(shop):
    shop.settings["poll"] = "1h"
    shop.map["repeat"] = "0 6 * * *"
    shop.batch["release"] = {"schedule": "0 6 * * *"}
    shop.add(1)
    shop.flush()
    with serving(shop):
        for files in (2, 3):
            shop.wait(days=1)
            eventually(lambda files=files: len(shop.files()) == files)


def test_an_order_that_was_cancelled_while_it_was_down_does_not_go_when_it_starts(shop):
    shop.batch["release"] = {"age": "1h"}
    shop.add(1, 2)
    shop.run()
    del shop.rows[1]
    shop.wait(hours=2)
    with serving(shop):
        assert eventually(shop.sent) == [["P2"]]


def test_a_share_that_hangs_needs_attention_and_holds_up_nothing_else(local_shop, tmp_path_factory, monkeypatch):
    shop, share, back = local_shop, tmp_path_factory.mktemp("share"), threading.Event()
    listing = watches._listing
    monkeypatch.setattr(watches, "_listing", lambda folder: back.wait(60) and listing(folder))
    monkeypatch.setattr(polling, "_SHARE_HANGS_SECONDS", 0.1)
    shop.settings.update(settle="0s", inboxes={"erp": {"from": str(share)}})
    shop.batch["release"] = {"documents": 1}
    shop.add(1)
    with serving(shop):
        eventually(shop.sent)
        assert [each.code for each in eventually(lambda: shop.workspace.status().attention)] == ["no-progress"]
        back.set()
        eventually(lambda: not shop.workspace.status().attention)


def test_a_trigger_waits_for_a_file_that_is_still_being_written(shop):
    shop.settings["inboxes"]["control"] = {"from": "control", "settle": "0s"}
    shop.settings["settle"] = "2s"
    text = x12("A", "B")
    path = shop.write("in/a.edi", text[:150])
    shop.write("control/go.xml", control_message(BatchId=1))
    with serving(shop):
        eventually((shop.root / "control/done/go.xml").exists)
        path.write_text(text)
        eventually(lambda: shop.sent() == [["A", "B"]])


def test_a_trigger_waits_for_an_inbox_that_is_only_polled(local_shop):
    shop = local_shop
    shop.batch.update(id=1, filter="inbox = 'erp'")
    shop.write("remote/first.edi", x12("A"))
    with openssh() as sshd:
        remote = {"from": sshd.url(shop.root / "remote"), **sshd.login, "settle": "1s"}
        shop.settings.update(poll="2s", inboxes={"erp": remote, "control": {"from": "control", "settle": "0s"}})
        with serving(shop):
            eventually((shop.root / "remote/done/first.edi").exists)
            shop.write("remote/second.edi", x12("B", number=2))
            shop.write("control/go.xml", control_message(BatchId=1))
            eventually(shop.sent)
    assert shop.sent() == [["A", "B"]]


@pytest.mark.parametrize(
    "mistake", [("edibatch.yaml", "partner: acme", "partner: acne"), ("maps/order.yaml", "{po}", "{pop}")]
)
def test_a_mistaken_edit_leaves_the_last_good_configuration_in_force(shop, mistake):
    name, right, wrong = mistake
    shop.batch["release"] = {"documents": 1}
    workspace = shop.workspace
    with serving(shop):
        good = (shop.root / name).read_text()
        shop.write(name, good.replace(right, wrong))
        eventually(lambda: workspace.status().attention)
        shop.write("orders.csv", (shop.root / "orders.csv").read_text() + "1,acme,P1,2027-01-02,1,A,\n")
        eventually(lambda: shop.sent() == [["P1"]])
        shop.add(1, 2)
        shop.settings["ports"]["out"]["name"] = "new-{control_number}.edi"
        shop.save()
        eventually(lambda: "new-2.edi" in shop.files())
        eventually(lambda: workspace.status().attention == ())
