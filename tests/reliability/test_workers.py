"""Several workers on one ledger."""

import os
import shutil
import signal
import subprocess
import sys
import threading
import time
from concurrent.futures import ThreadPoolExecutor

import pytest
from support.workspaces import Shop, x12

from edibatch import EdibatchError, Workspace
from edibatch.data.mapping.renderer import Renderer
from edibatch.transports.folder import files as folder


def command(shop, *arguments):
    line = [sys.executable, "-m", "edibatch", "-C", shop.root, *arguments]
    return subprocess.Popen(line, stdout=subprocess.PIPE, stderr=subprocess.STDOUT, text=True)


def until(condition):
    deadline = time.monotonic() + 60
    while not condition():
        assert time.monotonic() < deadline
        time.sleep(0.02)


def test_runs_and_commands_beside_a_service_send_each_document_once_and_in_order(shop):
    shop.batch["release"] = {"documents": 7}
    shop.settings["settle"] = "0s"
    shop.add(*range(200))
    shop.save()
    file = shop.write("submitted.edi", x12("S1", "S2"))
    submit = ["submit", file, "--set", "partner=acme"]
    with Workspace(shop.root) as serving, ThreadPoolExecutor() as pool:
        stop, processes = threading.Event(), [command(shop, *each) for each in (["run"], ["run"], submit, submit)]
        until(lambda: (shop.root / "ledger.id").exists())
        service = pool.submit(serving.serve, stop)
        try:
            for process in processes:
                assert (process.communicate(timeout=120)[0] and process.returncode) == 0
        finally:
            stop.set()
        service.result()
    shop.flush()
    sent = [po for file in shop.sent() for po in file]
    assert [po for po in sent if po.startswith("P")] == [f"P{number}" for number in range(200)]
    assert [po for po in sent if po.startswith("S")] == ["S1", "S2"]
    assert list(shop.files()) == [f"acme-{number}.edi" for number in range(1, 30)]
    assert shop.workspace.verify().problems == ()


def test_a_worker_with_an_older_configuration_undoes_nothing(tmp_path, store):
    store = store or f"sqlite:///{tmp_path}/ledger.db"
    with Shop(tmp_path / "old", store) as old, Shop(tmp_path / "new", store) as new:
        for each in (old, new):
            each.settings["ports"]["out"]["to"] = str(tmp_path / "out")
        old.add(1)
        old.run()
        new.add(1)
        new.settings["batches"] = {"urgent": {"partner": "acme", "filter": "store = 'A'"}, **new.settings["batches"]}
        new.run()
        for attempt in (old.flush, lambda: old.workspace.release("orders"), lambda: old.submit(x12("S1"))):
            with pytest.raises(EdibatchError, match="configuration-superseded"):
                attempt()
        assert [(each.key, each.batch, each.state) for each in new.workspace.documents()] == [
            ("1", "urgent", "waiting")
        ]
        shutil.copy(new.root / "edibatch.yaml", old.root)
        with Workspace(old.root) as updated:
            assert [each.batch for each in updated.run(flush=True).sealed] == ["urgent"]


class Stall:
    """Holds the first thread that calls a function, and takes its worker's locks away as the server would."""

    def __init__(self, monkeypatch, owner, name, worker):
        self.reached, self.wake = threading.Event(), threading.Event()
        original, store = getattr(owner, name), worker.runtime.ledger().store
        held = set()
        try_lock, unlock = store.try_lock, store.unlock
        monkeypatch.setattr(store, "try_lock", lambda name: try_lock(name) and not held.add(name))
        monkeypatch.setattr(store, "unlock", lambda name: name in held and (held.remove(name), unlock(name)))

        def stalling(*arguments, **options):
            if not self.reached.is_set():
                for lock in list(held):
                    store.unlock(lock)
                self.reached.set()
                self.wake.wait(60)
            return original(*arguments, **options)

        monkeypatch.setattr(owner, name, stalling)


@pytest.mark.parametrize(
    ("owner", "name"),
    [
        (Renderer, "chunks"),
        (folder.LocalFiles, "write"),
        (folder.LocalFiles, "sync_folder"),
        (folder.LocalFiles, "rename"),
        (folder.LocalFiles, "names"),
    ],
)
def test_a_worker_that_stalls_loses_its_work_and_does_no_harm_when_it_wakes(shop, monkeypatch, owner, name):
    shop.batch["release"] = {"documents": 2}
    shop.add(1, 2, 3)
    shop.save()
    with Workspace(shop.root, lambda: shop.now) as stalled, ThreadPoolExecutor() as pool:
        stall = Stall(monkeypatch, owner, name, stalled)
        work = pool.submit(stalled.run)
        try:
            assert stall.reached.wait(60)
            shop.rows[3]["po"] = "CORRECTED"
            shop.flush()
            assert shop.sent() == [["P1", "P2"], ["CORRECTED"]]
            for file in shop.files():
                (shop.root / "out" / file).unlink()
        finally:
            stall.wake.set()
        assert work.result().attention == []
    assert (shop.flush().exit_status, shop.sent()) == (0, [])
    assert shop.states() == [(key, "delivered") for key in "123"]


@pytest.mark.skipif(os.name != "posix", reason="needs SIGSTOP")
def test_postgresql_takes_the_locks_of_a_paused_process_away(tmp_path, postgresql_server):
    with Shop(tmp_path, f"{postgresql_server.new_database()}?stall=2") as shop:
        shop.run()
        shop.add(1)
        script = (
            "import os, signal, sys, edibatch\n"
            "ledger = edibatch.Workspace(sys.argv[1]).runtime.ledger()\n"
            "with ledger.lock('map 1', wait=True), ledger.write():\n"
            "    os.kill(os.getpid(), signal.SIGSTOP)\n"
        )
        with subprocess.Popen([sys.executable, "-c", script, tmp_path], stderr=subprocess.PIPE, text=True) as paused:
            try:
                os.waitpid(paused.pid, os.WUNTRACED)
                shop.flush()
            finally:
                paused.send_signal(signal.SIGCONT)
            assert "ledger-unavailable" in paused.communicate()[1]
        assert shop.sent() == [["P1"]]
