"""Each gives a clear error, and the next pass carries on."""

import errno
import os
import shutil
import threading
from concurrent.futures import ThreadPoolExecutor

import pytest
from sqlalchemy import event
from support.databases import PASSWORD, execute
from support.workspaces import Shop

from edibatch import EdibatchError
from edibatch.outbound.release.sealing import Sealing
from edibatch.transports.folder.files import LocalFiles

DROP_CONNECTIONS = """
    select pg_terminate_backend(pid, 5000) from pg_stat_activity
    where datname = current_database() and pid != pg_backend_pid() and backend_type = 'client backend'
"""


def codes(outcome):
    return [problem.code for problem in outcome.attention]


def test_a_full_disk_under_the_ledger(local_shop):
    """At its page limit, SQLite fails just as it does on a full disk."""

    def full(connection, *_):
        connection.execute("pragma max_page_count = 1")

    shop = local_shop
    engine = shop.workspace.runtime.ledger().store.engine
    shop.add(*range(2000))
    event.listen(engine, "checkout", full)
    with pytest.raises(EdibatchError, match=r"database or disk is full \[ledger-unavailable\]"):
        shop.flush()
    shop.workspace.close()
    shop.flush()
    assert shop.sent() == [[f"P{number}" for number in range(2000)]]


@pytest.mark.parametrize("number", [errno.ENOSPC, errno.EROFS, errno.EACCES])
def test_a_full_or_read_only_port_folder(shop, monkeypatch, number):
    def half_written(self, files):
        write(self, ((path, content[:20]) for path, content in files))
        raise OSError(number, os.strerror(number))

    shop.add(1)
    write = LocalFiles.write
    with monkeypatch.context() as patch:
        patch.setattr(LocalFiles, "write", half_written)
        [problem] = shop.flush().attention
    assert (problem.code, os.strerror(number) in problem.message) == ("folder-unwritable", True)
    assert list((shop.root / "out").iterdir()) == []
    assert (codes(shop.run()), shop.sent()) == ([], [["P1"]])


def test_a_vanished_port_folder(shop, tmp_path_factory):
    share = tmp_path_factory.mktemp("share")
    shop.settings["ports"]["out"]["to"] = str(share)
    shop.add(1)
    shop.flush()
    shutil.rmtree(share)
    shop.add(2)
    assert (codes(shop.flush()), share.exists()) == (["folder-missing"], False)
    share.mkdir()
    assert (codes(shop.run()), [path.name for path in share.iterdir()]) == ([], ["acme-2.edi"])


def test_a_connection_dropped_while_sealing_or_between_passes(tmp_path, postgresql_server, monkeypatch):
    url, save = postgresql_server.new_database(), Sealing.save

    def dropped(self):
        save(self)
        if self.sealed:
            execute(url, DROP_CONNECTIONS)

    with Shop(tmp_path, url) as shop:
        shop.add(1)
        with monkeypatch.context() as patch, pytest.raises(EdibatchError, match="ledger-unavailable") as caught:
            patch.setattr(Sealing, "save", dropped)
            shop.flush()
        assert PASSWORD not in str(caught.value)
        assert (codes(shop.run()), list(shop.files())) == ([], ["acme-1.edi"])
        execute(url, DROP_CONNECTIONS)
        shop.add(2)
        assert (codes(shop.flush()), shop.sent()) == ([], [["P1"], ["P2"]])


def test_a_service_outlives_dropped_connections(tmp_path, postgresql_server):
    with Shop(tmp_path, url := postgresql_server.new_database()) as shop, ThreadPoolExecutor() as pool:
        shop.settings["settle"] = "0s"
        shop.batch["release"] = {"documents": 1}
        shop.run()
        service = pool.submit(shop.workspace.serve, stop := threading.Event())
        try:
            for number in range(3):
                shop.add(number)
                shop.save()
                execute(url, DROP_CONNECTIONS)
                for _ in range(3000):
                    if len(shop.files()) > number or service.done():
                        break
                    stop.wait(0.02)
        finally:
            stop.set()
        service.result()
        assert shop.sent() == [["P0"], ["P1"], ["P2"]]


def test_a_clock_set_back_fires_no_slot_twice_and_holds_nothing_up(shop):
    shop.batch["release"] = {"schedule": "0 16 * * *"}
    shop.add(1)
    shop.run()
    shop.wait(hours=1)
    shop.run()
    shop.wait(hours=-1)
    shop.add(2)
    assert codes(shop.run()) == ["clock-behind"]
    shop.wait(minutes=30)
    shop.run()
    assert shop.sent() == [["P1"]]
    shop.flush()
    shop.wait(hours=1)
    assert (codes(shop.run()), shop.sent()) == ([], [["P1"], ["P2"]])
