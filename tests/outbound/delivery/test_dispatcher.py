import threading
import time
from concurrent.futures import ThreadPoolExecutor
from datetime import timedelta
from functools import partial

import pytest
from sqlalchemy import event, update
from support.endpoints import endpoint
from support.outbox import START, codes, files_in, payload

from edibatch.ledger import Ledger, tables
from edibatch.outbound.delivery import dispatcher as dispatcher_module
from edibatch.transports.folder import FolderPort
from edibatch.transports.rename_port import STAGING, RenamePort


def poll(dispatcher, until):
    """Calls as `serve` does, and returns the names delivered by the time that `until(names, report)` holds."""
    names, deadline = [], time.monotonic() + 30
    while time.monotonic() < deadline:
        report = dispatcher.deliver(patient=False, ignore_backoff=False)
        names += [each.name for each in report.delivered]
        if until(names, report):
            return names
        time.sleep(0.005)
    raise AssertionError(f"only {names} came")


def test_send_groups_are_bounded_and_keep_their_order(outbox, monkeypatch):
    groups, stage = [], RenamePort.stage
    monkeypatch.setattr(RenamePort, "most_files", 4)
    monkeypatch.setattr(FolderPort, "most_bytes", 1000)
    monkeypatch.setattr(RenamePort, "stage", lambda *given: groups.append(len(given[2])) or stage(*given))
    outbox.seal(8)
    outbox.seal(3, content=lambda number: b"x" * 600)
    assert [each.interchange_id for each in outbox.deliver().delivered] == list(range(1, 12))
    assert groups == [4, 4, 2, 1]
    assert outbox.deliver().delivered == ()


def test_partners_with_one_folder_share_their_commits(outbox):
    for number in range(20):
        outbox.seal(2, partner=f"partner{number}")
    statements = []
    event.listen(outbox.ledger.store.engine, "before_cursor_execute", lambda *given: statements.append(given[2]))
    assert len(outbox.deliver().delivered) == 40
    assert sum(statement.startswith("UPDATE deliveries") for statement in statements) == 2


def test_a_backlog_keeps_no_other_partner_of_its_folder_waiting(outbox, monkeypatch):
    monkeypatch.setattr(RenamePort, "most_files", 2)
    outbox.seal(5)
    outbox.seal(partner="other")
    assert [each.interchange_id for each in outbox.deliver().delivered] == [1, 2, 6, 3, 4, 5]


@pytest.mark.parametrize("held", [[1], [4], [6], [2, 3], [1, 3, 5]])
@pytest.mark.parametrize("fault", ["name-taken", "content-lost"])
def test_trouble_in_a_shared_send_group_holds_back_only_that_partner(outbox, held, fault):
    for partner in "abc":
        outbox.seal(2, partner=partner)
    (out := outbox.root / "out").mkdir()
    for number in held:
        if fault == "name-taken":
            (out / f"{number}.edi").touch()
        else:
            with outbox.ledger.write() as connection:
                connection.execute(update(tables.contents).where(tables.contents.c.id == number).values(content=b"?"))
    behind = {number + number % 2 for number in held}
    assert {each.interchange_id for each in outbox.deliver().delivered} == set(range(1, 7)) - {*held, *behind}
    assert [(each.delivery_id, each.attempts) for each in outbox.undelivered()] == [(number, 1) for number in held]
    outbox.seal(partner="d")
    report = outbox.deliver()
    assert ([each.name for each in report.delivered], codes(report)) == (["7.edi"], [fault] * len(held))
    assert not (out / STAGING).exists()


def test_an_interchange_is_delivered_when_its_last_port_has_it(outbox):
    outbox.port("blocked/archive", "archive")
    (outbox.root / "blocked").touch()
    outbox.seal(ports=["out", "archive"])
    assert codes(outbox.deliver()) == ["folder-unwritable"]
    assert outbox.delivered_at(1) is None
    (outbox.root / "blocked").unlink()
    outbox.wait(hours=1)
    outbox.deliver()
    assert outbox.delivered_at(1) == outbox.now
    assert [(each.port, each.delivered_at) for each in outbox.history()] == [("out", START), ("archive", outbox.now)]


def test_retries_back_off_up_to_a_limit_and_a_clock_set_back_adds_no_wait(outbox):
    outbox.port("out", retry_after="10s", retry_max="30s")
    (outbox.root / "out").touch()
    outbox.seal()
    deliver = partial(outbox.dispatcher().deliver, ignore_backoff=False)
    for attempts, seconds in enumerate([10, 20, 30, 30], 1):
        deliver()
        (waiting,) = outbox.undelivered()
        assert (waiting.attempts, waiting.next_attempt) == (attempts, outbox.now + timedelta(seconds=seconds))
        outbox.wait(seconds=seconds - 1)
        assert codes(deliver()) == ["folder-unwritable"]
        outbox.wait(seconds=1)
    (outbox.root / "out").unlink()
    outbox.wait(days=-1)
    assert deliver().delivered


def test_a_corrected_port_is_tried_at_once(outbox):
    (outbox.root / "out").touch()
    outbox.seal()
    outbox.deliver()
    outbox.port("corrected")
    assert outbox.deliver(ignore_backoff=False).delivered


def test_a_partner_that_hangs_delays_nobody_else(outbox):
    answered = threading.Event()
    with endpoint(lambda post: answered.wait(30) and 200) as slow:
        for number in range(6):
            outbox.port(f"{slow.url}/{number}", f"slow{number}")
            outbox.seal(partner=f"slow{number}", ports=[f"slow{number}"])
        dispatcher = outbox.dispatcher()
        poll(dispatcher, lambda *_: len(slow.posts) == 6)
        outbox.seal(2)
        assert poll(dispatcher, lambda names, _: len(names) == 2) == ["7.edi", "8.edi"]
        answered.set()
        assert len(dispatcher.deliver().delivered) == 6
    assert len(slow.posts) == 6


def test_a_patient_call_also_delivers_what_was_sealed_while_the_queue_was_at_work(outbox):
    dispatcher, names = outbox.dispatcher(), []
    for _ in range(15):
        outbox.seal()
        names += [each.name for each in dispatcher.deliver(patient=False, ignore_backoff=False).delivered]
    names += [each.name for each in dispatcher.deliver().delivered]
    assert names == [f"{number}.edi" for number in range(1, 16)]


def test_workers_and_partners_share_a_folder(outbox, monkeypatch):
    monkeypatch.setattr(RenamePort, "most_files", 2)
    for number in range(8):
        outbox.seal(4, partner=f"partner{number}")
    ledgers = [Ledger.open(outbox.root, outbox.store) for _ in range(3)]
    with ThreadPoolExecutor() as pool:
        reports = list(pool.map(lambda ledger: outbox.dispatcher(ledger).deliver(), ledgers))
    for ledger in ledgers:
        ledger.close()
    assert sorted(each.interchange_id for report in reports for each in report.delivered) == list(range(1, 33))
    assert [report.problems for report in reports] == [()] * 3
    assert files_in(outbox.root / "out") == {f"{number}.edi": payload(number) for number in range(1, 33)}


def test_a_queue_that_another_worker_keeps_is_reported(outbox, monkeypatch):
    monkeypatch.setattr(dispatcher_module, "LOCK_WAIT_SECONDS", 0.1)
    outbox.seal()
    with outbox.ledger.lock("port 0 out", wait=False):
        assert codes(outbox.deliver()) == ["port-busy"]


def test_an_idle_call_is_one_query(outbox):
    outbox.seal(3)
    dispatcher, statements = outbox.dispatcher(), []
    dispatcher.deliver()
    event.listen(outbox.ledger.store.engine, "before_cursor_execute", lambda *given: statements.append(given[2]))
    dispatcher.deliver(patient=False, ignore_backoff=False)
    assert sum("deliveries" in statement for statement in statements) == 1


def test_damaged_bytes_are_never_sent_and_hold_back_only_what_follows(outbox):
    outbox.seal(3)
    with outbox.ledger.write() as connection:
        connection.execute(update(tables.contents).where(tables.contents.c.id == 2).values(content=b"damaged"))
    (problem,) = outbox.deliver().problems
    assert problem.code == "content-lost" and "2.edi" in problem.message
    assert files_in(outbox.root / "out") == {"1.edi": payload(1)}


def test_an_unforeseen_fault_in_one_port_stops_no_other(outbox, monkeypatch):
    monkeypatch.setattr("edibatch.transports.http.client.HttpClient.post", lambda *_: {}["hunter2"])
    outbox.port("http://127.0.0.1:1", "odd")
    outbox.seal(ports=["odd", "out"])
    report = outbox.deliver()
    assert (codes(report), outbox.states()) == (["port-fault"], ["unconfirmed", "delivered"])
    assert "KeyError" in report.problems[0].message and "hunter2" not in repr(report)


def test_a_closed_dispatcher_starts_nothing(outbox):
    outbox.seal()
    dispatcher = outbox.dispatcher()
    dispatcher.close()
    dispatcher.deliver()
    assert outbox.states() == ["pending"]
