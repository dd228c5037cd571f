"""Inboxes on SFTP and FTP servers that behave as mailbox products do."""

import asyncio
import os
from itertools import count
from pathlib import Path

import pytest
from support.faults import Crash, DiskFull, failing_step
from support.workspaces import x12

from edibatch import InputError
from edibatch.transports.downloads import Download


@pytest.fixture
def shop(local_shop, mailbox):
    local_shop.settings["inboxes"] = {"theirs": {"from": mailbox.url, **mailbox.login}}
    local_shop.batch["filter"] = "true"
    return local_shop


def drop(mailbox, name, text, age=0):
    (mailbox.folder / name).write_text(text)
    os.utime(mailbox.folder / name, (1e9 - age, 1e9 - age))


def listed(folder):
    return sorted(path.relative_to(folder).as_posix() for path in folder.rglob("*") if path.is_file())


def kept(shop):
    return [path.read_text() for path in shop.root.glob(".edibatch/inboxes/theirs/**/*.edi")]


def sent(shop):
    return [number for file in shop.sent() for number in file]


def error_codes(shop):
    with pytest.raises(InputError) as raised:
        shop.flush()
    return [problem.code for problem in raised.value.problems]


def test_files_are_read_oldest_first_and_moved_to_done_or_failed(shop, mailbox):
    (mailbox.folder / "done").mkdir()
    for age, name in enumerate(["a.edi", "é b.edi", "c.edi.part", "done/a.edi"]):
        drop(mailbox, name, x12(f"P{age}", number=age), age)
    drop(mailbox, "bad.edi", "not EDI")
    with pytest.raises(InputError, match="/in/bad.edi"):
        shop.flush()
    done = ["done/a.2.edi", "done/a.edi", "done/é b.edi"]
    assert listed(mailbox.folder) == ["c.edi.part", *done, "failed/bad.edi", "failed/bad.edi.reason.txt"]
    assert (sent(shop), kept(shop)) == (["P1", "P0"], [])


@pytest.mark.parametrize(("after", "left"), [("delete", []), ("leave", ["a.edi", "bad.edi"])])
def test_an_inbox_without_folders_reads_each_file_once_and_keeps_a_refused_one(shop, mailbox, after, left):
    mailbox.denied = ["mkdir", "rename", "stat"]
    shop.settings["inboxes"]["theirs"]["after"] = after
    drop(mailbox, "a.edi", x12("A"))
    drop(mailbox, "bad.edi", "not EDI")
    error_codes(shop)
    shop.flush()
    assert (listed(mailbox.folder), sorted(mailbox.downloads)) == (left, ["a.edi", "bad.edi"])
    assert (sent(shop), kept(shop)) == (["A"], ["not EDI"])


def test_a_file_that_is_left_is_read_again_when_it_changes(shop, mailbox):
    shop.settings["inboxes"]["theirs"]["after"] = "leave"
    for age, number in [(2, "A"), (2, "A"), (1, "B")]:
        drop(mailbox, "orders.edi", x12(number, number=age), age)
        shop.flush()
    assert (sent(shop), len(mailbox.downloads)) == (["A", "B"], 2)


def test_files_that_cannot_be_moved_are_read_once_and_moved_when_that_is_allowed(shop, mailbox):
    mailbox.denied = ["mkdir"]
    for number, name in enumerate("AB"):
        drop(mailbox, f"{name}.edi", x12(name, number=number))
    assert error_codes(shop) == error_codes(shop) == ["inbox-not-emptied"]
    mailbox.denied = []
    shop.flush()
    assert (sent(shop), mailbox.downloads) == (["A", "B"], ["A.edi", "B.edi"])
    assert listed(mailbox.folder) == ["done/A.edi", "done/B.edi"]


def test_a_server_that_removes_what_is_downloaded_loses_nothing(shop, mailbox):
    mailbox.after_download = Path.unlink
    drop(mailbox, "a.edi", x12("A"))
    drop(mailbox, "bad.edi", "not EDI")
    error_codes(shop)
    assert (sent(shop), kept(shop), listed(mailbox.folder)) == (["A"], ["not EDI"], [])


def test_a_crash_at_any_step_after_such_a_download_loses_nothing(shop, mailbox):
    def is_due():
        """The download's own fsync is left out, since FTP cannot hold the server back until it is done."""
        is_downloaded = len(mailbox.downloads) == step and not any(shop.root.rglob("*.part"))
        return is_downloaded and next(steps) == step

    mailbox.after_download = Path.unlink
    shop.flush()
    for step in count(1):
        drop(mailbox, "orders.edi", x12(f"P{step}", number=step), -step)
        steps = count(1)
        with failing_step(is_due, Crash) as fault:
            shop.run()
        shop.flush()
        assert (sent(shop), kept(shop)) == ([f"P{number}" for number in range(1, step + 1)], [])
        if not fault.happened:
            break
    assert step > 2


def test_a_file_that_grows_during_its_download_is_taken_only_when_whole(shop, mailbox):
    whole = x12("A")
    drop(mailbox, "a.edi", whole[:150])
    mailbox.after_download = lambda path: path.read_text() == whole or path.write_text(whole)
    shop.flush()
    assert sent(shop) == []
    shop.flush()
    assert (sent(shop), kept(shop), listed(mailbox.folder)) == (["A"], [], ["done/a.edi"])


def test_the_next_message_under_the_same_name_does_not_displace_the_last(shop, mailbox):
    waiting = [x12("BB", number=2)]
    drop(mailbox, "a.edi", x12("A"))
    mailbox.after_download = lambda path: path.write_text(waiting.pop()) if waiting else path.unlink()
    for _ in range(3):
        shop.flush()
    assert (sorted(sent(shop)), kept(shop)) == (["A", "BB"], [])


def test_a_file_that_cannot_be_downloaded_stops_no_other(shop, mailbox, monkeypatch):
    monkeypatch.setattr("edibatch.core.limits.SUBMITTED_FILE_BYTES", 1000)
    drop(mailbox, "large.edi", "x" * 1001, age=1)
    drop(mailbox, "a.edi", x12("A"))
    assert (error_codes(shop), sent(shop)) == (["too-large"], ["A"])


def test_an_inbox_that_cannot_be_listed_is_an_error(shop, mailbox):
    mailbox.denied = ["list"]
    assert error_codes(shop) in (["sftp-refused"], ["ftp-refused"])


def test_a_pass_may_run_inside_an_event_loop(shop, mailbox):
    async def as_a_notebook_does():
        shop.flush()

    drop(mailbox, "a.edi", x12("A"))
    asyncio.run(as_a_notebook_does())
    assert sent(shop) == ["A"]


def test_a_full_disk_is_named_and_the_file_stays_on_the_server(shop, mailbox, monkeypatch):
    def fail(download):
        raise DiskFull

    drop(mailbox, "a.edi", x12("A"))
    with monkeypatch.context() as patch:
        patch.setattr(Download, "keep", fail)
        with pytest.raises(InputError, match="No space left"):
            shop.flush()
    shop.flush()
    assert sent(shop) == ["A"]


def test_the_downloads_of_a_renamed_inbox_need_attention_until_they_follow_it(shop, mailbox):
    shop.settings["inboxes"]["theirs"].update(source="orders", after="delete")
    shop.map["for_each"] = "other"
    shop.settings["sources"]["other"] = "orders.csv"
    mailbox.after_download = Path.unlink
    drop(mailbox, "rows.csv", "id,partner,po,date,qty,store\n1,acme,P1,2027-01-02,1,A\n")
    assert error_codes(shop) == ["unknown-name"]
    shop.map["for_each"] = "orders"
    shop.settings["inboxes"] = {"renamed": shop.settings["inboxes"]["theirs"]}
    assert [each.code for each in shop.flush().attention] == ["downloads-stranded"]
    (shop.root / ".edibatch/inboxes/theirs").rename(shop.root / ".edibatch/inboxes/renamed")
    assert (shop.flush().attention, sent(shop)) == ([], ["P1"])
