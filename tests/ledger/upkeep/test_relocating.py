import shutil
from itertools import count

import pytest
from sqlalchemy import select
from support.databases import PASSWORD
from support.faults import Crash, failing_step
from support.workspaces import Shop, control_message

from edibatch import EdibatchError, Workspace
from edibatch.ledger.bulk import load
from edibatch.ledger.tables import copies, events, metadata
from edibatch.ledger.upkeep import copying


def fill(shop):
    """Two interchanges that have gone, a suspended document and a waiting one."""
    shop.batch["release"] = {"documents": 2}
    shop.add(1, 2, 3, 4)
    shop.add("back\\slash", po="P5")
    shop.add(6, qty="x")
    shop.run()


def rows(shop):
    with shop.workspace.runtime.ledger().read() as connection:
        kept = [table for table in metadata.sorted_tables if table is not events]
        return {table.name: connection.execute(select(table).order_by(*table.primary_key)).all() for table in kept}


def actions(shop):
    with shop.workspace.runtime.ledger().read() as connection:
        return connection.scalars(select(events.c.action).order_by(events.c.id)).all()


def lose_ledger(shop, postgresql_server):
    shop.workspace.close()
    if "store" in shop.settings:
        shop.settings["store"] = postgresql_server.new_database()
    else:
        shutil.rmtree(shop.root / ".edibatch")


def test_a_backup_is_one_file_that_holds_the_whole_ledger(shop):
    fill(shop)
    folder = shop.root / "backups"
    assert shop.workspace.backup(f"{folder}/").exit_status == 0
    assert [path.name for path in folder.iterdir()] == ["ledger-20270104-153000.db"]
    with pytest.raises(EdibatchError, match="a backup replaces nothing"):
        shop.workspace.backup(folder)
    assert actions(shop) == ["backup"]
    before = rows(shop)
    shop.settings["store"] = "sqlite:///backups/ledger-20270104-153000.db"
    assert rows(shop) == before


def test_restoring_as_documented_reuses_no_number_and_sends_nothing_twice(shop, postgresql_server):
    shop.batch["release"] = {"documents": 2}
    shop.add(1, 2, 3)
    shop.write("out", "a file is in the way")
    shop.run()
    shop.submit(control_message("EdiBatchActivate", BatchName="orders"))
    shop.workspace.backup(backup := shop.root / "backup.db")
    (shop.root / "out").unlink()
    shop.add(4)
    shop.add_partner("newer", release={"documents": 1})
    shop.add(5, partner="newer")
    shop.run()
    assert shop.sent() == [["P1", "P2"], ["P3", "P4"], ["P5"]]
    shutil.rmtree(shop.root / "out")
    with pytest.raises(EdibatchError, match="store-not-empty"):
        shop.workspace.restore(backup)
    lose_ledger(shop, postgresql_server)

    restored = shop.workspace.restore(backup)
    assert (restored.waiting, restored.in_doubt, restored.last_sealed_at) == (1, 1, shop.now)
    shop.flush()
    assert shop.sent() == [], "a worker that starts too early sends nothing"

    shop.workspace.numbers("acme", interchange=3, group=3)
    shop.run(baseline=True, waiting=True)
    shop.workspace.settle(shop.workspace.status().deliveries[0].delivery_id, arrived=True)
    for batch in shop.settings["batches"]:
        shop.workspace.start(batch)
    shop.add(6)
    shop.flush()
    assert (list(shop.files()), shop.sent()) == (["acme-3.edi"], [["P6"]])
    assert shop.workspace.verify().problems == ()


def test_only_this_ledgers_backup_is_restored(tmp_path):
    with Shop(tmp_path / "a") as shop, Shop(tmp_path / "b") as other:
        shop.run()
        other.workspace.backup(tmp_path / "other.db")
        lose_ledger(shop, None)
        for name, code in [
            ("other.db", "wrong-backup"),
            ("none", "backup-unusable"),
            ("a/ledger.id", "ledger-damaged"),
        ]:
            with pytest.raises(EdibatchError, match=code):
                shop.workspace.restore(tmp_path / name)
        assert not (shop.root / ".edibatch").exists()


def test_a_moved_ledger_carries_on_and_the_old_one_is_closed(local_shop, postgresql_server):
    shop, url = local_shop, postgresql_server.new_database()
    fill(shop)
    shop.workspace.resend(1)
    before = rows(shop)
    with Workspace(shop.root) as running:
        running.status()
        assert PASSWORD not in shop.workspace.move(url).to
        for refused in (running.run, shop.workspace.status, lambda: shop.workspace.move(url)):
            with pytest.raises(EdibatchError, match="ledger-moved"):
                refused()
    shop.settings["store"] = url
    assert rows(shop) == before
    shop.add_partner("newer")
    shop.add(6, 7)
    shop.flush()
    assert shop.sent()[2:] == [["P5", "P6"], ["P7"]]
    assert actions(shop)[:2] == ["resend", "move"]
    assert shop.workspace.verify().problems == ()


def test_a_move_that_is_refused_leaves_the_ledger_in_use(tmp_path, postgresql_server, monkeypatch):
    with Shop(tmp_path / "a") as shop, Shop(tmp_path / "b", taken := postgresql_server.new_database()) as other:
        other.run()
        fill(shop)
        monkeypatch.setattr(copying, "load", lambda target, table, *rows: table is copies or load(target, table, *rows))
        empty = postgresql_server.new_database()
        for url, code in [(taken, "store-not-empty"), ("sqlite:///x.db", "usage"), (empty, "copy-differs")]:
            with pytest.raises(EdibatchError, match=code):
                shop.workspace.move(url)
            shop.run()


def test_a_move_cut_short_anywhere_leaves_at_most_one_ledger_open_and_can_be_finished(tmp_path, postgresql_server):
    def is_open(shop, store):
        shop.settings["store"] = store
        try:
            return bool(shop.states())
        except EdibatchError:
            return False

    with Shop(tmp_path / "model") as model:
        fill(model)
        states = model.states()
    for step in count(1):
        url = postgresql_server.new_database()
        with Shop(shutil.copytree(model.root, tmp_path / str(step))) as shop:
            with failing_step(step, Crash) as fault:
                shop.workspace.move(url)
            if not fault.happened:
                break
            assert not (is_open(shop, url) and is_open(shop, "sqlite:///.edibatch/ledger.db"))
            del shop.settings["store"]
            try:
                shop.workspace.move(url)
            except EdibatchError as error:
                assert "Set `store` to that database" in str(error)
            shop.settings["store"] = url
            assert shop.states() == states
    assert step > 6
