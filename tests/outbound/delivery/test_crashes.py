"""Faults come from here: every call that a sender makes to its folder or to the ledger is a step that can be hooked."""

import shutil
from contextlib import contextmanager, nullcontext, suppress
from itertools import count

import pytest
from support.outbox import codes, files_in, payload

from edibatch.core.problems import LedgerError, Problem
from edibatch.ledger.deliveries.store import DeliveryStore
from edibatch.outbound import delivery
from edibatch.transports.folder.files import LocalFiles
from edibatch.transports.rename_port import STAGING

STEPS = [(LocalFiles, name) for name in ("make_folder", "write", "sync_folder", "rename", "remove", "remove_folder")]
STEPS += [(DeliveryStore, "record")]


class Crash(BaseException):
    pass


def crash():
    raise Crash


@contextmanager
def at_step(chosen, action, only=None):
    """Does `action` at the chosen moment, counting one before each step and one after. Yields whether it came."""
    moments, came = count(1), []

    def tick():
        if next(moments) == chosen:
            came.append(True)
            action()

    def hooked(step):
        def run(*arguments):
            tick()
            result = step(*arguments)
            tick()
            return result

        return run

    with pytest.MonkeyPatch.context() as patch:
        for owner, name in STEPS:
            if only in (None, name):
                patch.setattr(owner, name, hooked(getattr(owner, name)))
        yield came


def crash_at(outbox, moment, only=None):
    with at_step(moment, crash, only) as came, suppress(Crash):
        outbox.deliver()
    return bool(came)


@pytest.fixture
def taken(monkeypatch):
    """What a partner got who removes each file the moment it appears."""
    contents, rename = [], LocalFiles.rename

    def rename_and_take(files, source, target):
        rename(files, source, target)
        contents.append((files._folder / target).read_bytes())
        (files._folder / target).unlink()

    monkeypatch.setattr(LocalFiles, "rename", rename_and_take)
    return contents


def assert_all_went_once(outbox, taken, last):
    assert codes(outbox.deliver()) == []
    assert taken == [payload(number) for number in range(1, last + 1)]
    assert outbox.delivered_at(last)


def assert_no_orphans_remain(outbox):
    outbox.seal()
    outbox.deliver()
    assert list((outbox.root / "out").iterdir()) == []


def test_a_crash_at_any_step(outbox, taken):
    for moment in count(1):
        last = outbox.seal(2)[-1]
        if not crash_at(outbox, moment):
            break
        assert_all_went_once(outbox, taken, last)
    assert moment > 20
    assert_no_orphans_remain(outbox)


@pytest.mark.parametrize("renames_done", [0, 1, 2])
def test_a_crash_at_any_step_of_recovery(outbox, taken, renames_done):
    for moment in count(1):
        last = outbox.seal(2)[-1]
        assert crash_at(outbox, max(1, 2 * renames_done), "rename")
        if not crash_at(outbox, moment):
            break
        assert_all_went_once(outbox, taken, last)
    assert moment > 8
    assert_no_orphans_remain(outbox)


@pytest.mark.parametrize("successor_dies", [False, True])
def test_a_worker_that_stalls_at_any_step_does_no_harm_when_it_wakes(outbox, taken, monkeypatch, successor_dies):
    monkeypatch.setattr(outbox.ledger, "lock", lambda name, wait: nullcontext(True))
    for moment in count(1):
        last = outbox.seal(3)[-1]
        with at_step(moment, lambda: crash_at(outbox, 2, "rename") if successor_dies else outbox.deliver()) as came:
            outbox.deliver()
        if not came:
            break
        assert_all_went_once(outbox, taken, last)
    assert moment > 20
    assert_no_orphans_remain(outbox)


@pytest.mark.parametrize("fault", ["crash", "stall"])
def test_a_fault_at_any_step_of_a_send_group_that_partners_share(outbox, taken, monkeypatch, fault):
    monkeypatch.setattr(outbox.ledger, "lock", lambda name, wait: nullcontext(True))
    for moment in count(1):
        taken.clear()
        first, other, second = (payload(outbox.seal(partner=name)[0]) for name in ("acme", "other", "acme"))
        action = crash if fault == "crash" else lambda: crash_at(outbox, 2, "record")
        with at_step(moment, action) as came, suppress(Crash):
            outbox.deliver()
        assert codes(outbox.deliver()) == []
        assert taken.count(other) == 1 and [each for each in taken if each != other] == [first, second]
        if not came:
            break
    assert moment > 20
    assert_no_orphans_remain(outbox)


def test_what_one_partner_has_recovered_leaves_another_its_witness(outbox, taken):
    outbox.seal(partner="acme")
    outbox.seal(partner="other")
    crash_at(outbox, 4, "rename")
    assert_all_went_once(outbox, taken, 2)


def test_an_orphan_is_cleared_whatever_comes_before_its_delivery_in_its_name(outbox, taken):
    outbox.seal()
    crash_at(outbox, 1, "record")
    for file in (outbox.root / "out" / STAGING).iterdir():
        file.rename(file.with_name(f"{file.name[:14]}1-{file.name[14:]}"))
    assert_no_orphans_remain(outbox)


@pytest.mark.parametrize("moment", [1, 2, 3, 4])
def test_a_ledger_that_drops_out_before_or_after_a_commit(outbox, taken, moment):
    def drop():
        raise LedgerError(Problem("ledger-unavailable", "the connection was dropped"))

    outbox.seal(2)
    with at_step(moment, drop, "record"):
        report = outbox.deliver()
    assert codes(report) == ([] if outbox.delivered_at(2) else ["ledger-unavailable"])
    assert_all_went_once(outbox, taken, 2)


@pytest.mark.parametrize("clean", [shutil.rmtree, lambda folder: [file.unlink() for file in folder.iterdir()]])
def test_staged_files_that_were_cleaned_away_are_in_doubt_until_settled(outbox, clean):
    outbox.seal(3)
    crash_at(outbox, 2, "rename")
    clean(outbox.root / "out" / STAGING)
    outbox.seal()
    assert codes(outbox.deliver()) == ["in-doubt"]
    assert [(each.delivery_id, each.state) for each in outbox.undelivered()] == [
        (2, "in_doubt"),
        (3, "in_doubt"),
        (4, "pending"),
    ]
    assert outbox.deliver().delivered == ()
    outbox.change(delivery.settle, 3, True)
    outbox.change(delivery.settle, 2, False)
    assert [each.name for each in outbox.deliver().delivered] == ["2.edi", "4.edi"]
    assert sorted(files_in(outbox.root / "out")) == ["1.edi", "2.edi", "4.edi"]


def test_a_staged_file_removed_under_a_living_worker_is_not_taken_for_delivered(outbox):
    outbox.seal(2)
    with at_step(1, lambda: next((outbox.root / "out" / STAGING).glob("*.1")).unlink(), "rename"):
        outbox.deliver()
    assert outbox.states() == ["in_doubt", "pending"]


def test_a_share_that_is_away_during_recovery_is_waited_for(outbox, tmp_path):
    outbox.port(share := tmp_path / "share")
    outbox.seal()
    crash_at(outbox, 1, "rename")
    share.rename(tmp_path / "away")
    assert codes(outbox.deliver()) == ["folder-missing"]
    (tmp_path / "away").rename(share)
    assert outbox.deliver().delivered


@pytest.mark.parametrize("moved", [False, True])
def test_a_port_whose_folder_changed_finishes_what_was_staged_where_it_is(outbox, moved):
    outbox.seal(2)
    crash_at(outbox, 2, "rename")
    outbox.seal()
    outbox.port("new")
    if moved:
        (outbox.root / "out").rename(outbox.root / "new")
    assert codes(outbox.deliver()) == []
    old = "new" if moved else "out"
    found = {path.relative_to(outbox.root).as_posix() for path in outbox.root.glob("*/*.edi")}
    assert found == {f"{old}/1.edi", f"{old}/2.edi", "new/3.edi"}


def test_a_port_renamed_while_its_files_are_being_published_sends_nothing_twice(outbox, taken):
    def rename_the_port():
        outbox.ports = {"renamed": outbox.ports["out"]}
        outbox.change(delivery.reassign, lambda row: {"renamed": f"{row.id}.edi"}, outbox.ports, {}, None)

    outbox.seal(2)
    with at_step(2, rename_the_port, "rename"):
        outbox.deliver()
    assert_all_went_once(outbox, taken, 2)
