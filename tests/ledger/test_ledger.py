import os
import random
import threading
from concurrent.futures import ThreadPoolExecutor
from contextlib import closing, nullcontext

import pytest
from sqlalchemy import func, select
from support.databases import PASSWORD, execute, free_port
from support.workspaces import Shop, x12

from edibatch import EdibatchError
from edibatch.core.problems import LedgerError
from edibatch.ledger import Ledger
from edibatch.ledger.sql import add
from edibatch.ledger.tables import packs


def code(call, *arguments):
    with pytest.raises(EdibatchError) as caught:
        call(*arguments)
    assert PASSWORD not in str(caught.value)
    return caught.value.problems[0].code


def count(connection):
    return connection.scalar(select(func.count()).select_from(packs))


@pytest.fixture
def two(tmp_path, store):
    """Two workers on one ledger."""
    with closing(Ledger.open(tmp_path, store)) as first, closing(Ledger.open(tmp_path, store)) as second:
        yield first, second


def test_workers_that_start_together_make_one_ledger(tmp_path, store):
    def open_it(_):
        with closing(Ledger.open(tmp_path, store)) as ledger:
            return ledger.recorded_id()

    with ThreadPoolExecutor(4) as pool:
        assert set(pool.map(open_it, range(4))) == {(tmp_path / "ledger.id").read_text().strip()}


def test_writers_take_turns(two):
    def count_on(ledger):
        for _ in range(25):
            with ledger.write() as connection:
                add(connection, packs, id=count(connection) + 1, content=b"")

    with ThreadPoolExecutor(4) as pool:
        list(pool.map(count_on, two * 2))
    with two[0].read() as connection:
        assert count(connection) == 100


def test_a_reader_keeps_its_snapshot_and_a_failed_write_leaves_nothing(two):
    first, second = two
    with first.read() as reading:
        assert count(reading) == 0
        with second.write() as connection:
            add(connection, packs, content=b"")
        with pytest.raises(KeyError), second.write() as connection:
            add(connection, packs, content=b"")
            raise KeyError
        assert count(reading) == 0
    with first.read() as connection:
        assert count(connection) == 1


def test_a_lock_keeps_off_other_workers_and_other_threads(two):
    first, second = two
    with first.lock("a", wait=False) as had:
        assert had
        for ledger, name, expected in [(first, "a", False), (second, "a", False), (second, "b", True)]:
            with ledger.lock(name, wait=False) as had:
                assert had == expected
    with second.lock("a", wait=False) as had:
        assert had


def test_an_empty_or_another_ledger_never_stands_in_for_a_lost_one(tmp_path, store):
    (tmp_path / "ledger.id").write_text("lost\n")
    assert code(Ledger.open, tmp_path, store) == "ledger-missing"
    assert [path.name for path in tmp_path.iterdir()] == ["ledger.id"]
    (tmp_path / "ledger.id").unlink()
    Ledger.open(tmp_path, store).close()
    (tmp_path / "ledger.id").write_text("lost\n")
    assert code(Ledger.open, tmp_path, store) == "ledger-missing"


@pytest.mark.parametrize("url", ["ledger", "mysql://127.0.0.1/a", "sqlite://", "postgresql://127.0.0.1/a?stall=never"])
def test_a_store_that_is_no_ledger_is_refused(tmp_path, url):
    assert code(Ledger.open, tmp_path, url) == "bad-store"


def test_a_server_that_is_down_is_named_without_its_password(tmp_path):
    assert code(Ledger.open, tmp_path, f"postgresql://a:{PASSWORD}@127.0.0.1:{free_port()}/a") == "ledger-unavailable"


def test_a_damaged_file_is_called_that(tmp_path):
    Ledger.open(tmp_path).close()
    (tmp_path / ".edibatch/ledger.db").write_bytes(b"no database" * 100)
    assert code(Ledger.open, tmp_path) == "ledger-damaged"


def test_another_applications_database_is_left_alone(tmp_path, postgresql_server):
    url = postgresql_server.new_database()
    execute(url, "create table alembic_version (version_num text)", "insert into alembic_version values ('ab12')")
    assert code(Ledger.open, tmp_path, url) == "store-not-empty"
    execute(url, "create database latin encoding 'LATIN1' template template0")
    assert code(Ledger.open, tmp_path, f"{postgresql_server.base_url}/latin") == "bad-store"


def test_ledgers_in_two_schemas_share_no_lock(tmp_path, postgresql_server):
    url = postgresql_server.new_database()
    ledgers = []
    for name in ("a", "b"):
        execute(url, f"create schema {name}")
        (tmp_path / name).mkdir()
        ledgers.append(Ledger.open(tmp_path / name, f"{url}?options=-csearch_path%3D{name}"))
    with closing(ledgers[0]) as a, closing(ledgers[1]) as b:
        assert a.recorded_id() != b.recorded_id()
        with a.write(), b.write(), a.lock("x", wait=False) as first, b.lock("x", wait=False) as second:
            assert first and second


@pytest.mark.parametrize("within_copy", [False, True])
def test_a_stalled_writer_is_dropped_and_commits_nothing(tmp_path, postgresql_server, within_copy):
    url = f"{postgresql_server.new_database()}?stall=1"
    Ledger.open(tmp_path, url.replace("stall=1", "stall=60")).close()
    stalled, wake = threading.Event(), threading.Event()

    def stall(ledger):
        with ledger.write() as connection:
            add(connection, packs, content=b"stalled")
            cursor = connection.connection.driver_connection.cursor()
            with cursor.copy("copy packs from stdin") if within_copy else nullcontext():
                stalled.set()
                wake.wait()

    with (
        closing(Ledger.open(tmp_path, url)) as a,
        closing(Ledger.open(tmp_path, url)) as b,
        ThreadPoolExecutor() as pool,
    ):
        work = pool.submit(stall, a)
        try:
            assert stalled.wait(30)
            with b.write() as connection:
                add(connection, packs, content=b"other")
        finally:
            wake.set()
        assert isinstance(work.exception(), LedgerError)
        with a.read() as connection:
            assert connection.scalars(select(packs.c.content)).all() == [b"other"]


@pytest.mark.skipif(os.name != "posix", reason="modes are POSIX's")
def test_the_ledgers_files_are_private_whatever_the_umask(tmp_path):
    before = os.umask(0)
    try:
        with Shop(tmp_path) as shop:
            shop.add(1)
            shop.flush()
            shop.workspace.backup(tmp_path / "backups/one.db")
            paths = [*tmp_path.glob(".edibatch/**/*"), tmp_path / ".edibatch", tmp_path / "backups/one.db"]
            modes = {path.name: path.stat().st_mode & 0o077 for path in paths}
    finally:
        os.umask(before)
    assert {"ledger.db", "ledger.db-wal", "ledger.db-shm"} <= set(modes)
    assert set(modes.values()) == {0}


def test_no_text_in_a_document_stops_the_others(shop):
    noise = random.Random(1).randbytes(4000).hex()
    shop.batch["partition_by"] = ["store"]
    shop.add("a\0b", 1)
    shop.add(2, store=noise)
    shop.add(3, store="a\0b")
    shop.add(4, qty="1\0")
    shop.submit(x12(("8\0" + "0", "PO", "BEG*00~"), (noise, "PO", "BEG*00~"), "S1"), partner="acme")
    shop.flush()
    before = shop.states()
    shop.add(5)
    shop.flush()
    assert {"P1", "P2", "S1", "P5"} <= {po for file in shop.sent() for po in file}
    assert shop.states()[:-1] == before
    assert shop.workspace.verify().problems == ()
