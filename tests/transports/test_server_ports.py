"""Ports to SFTP and FTP servers that behave as mailbox products do."""

import pytest
from support.outbox import codes, files_in, payload

from edibatch.outbound import delivery


@pytest.mark.parametrize("mode", ["staged", "direct"])
def test_files_arrive_whole_and_one_that_is_there_is_never_replaced(outbox, mailbox, mode):
    outbox.port(mailbox.url, mode=mode, **mailbox.login)
    (mailbox.folder / "3.edi").write_text("theirs")
    outbox.seal(4, content=lambda number: payload(number) * 10_000)
    assert codes(outbox.deliver()) == ["name-taken"]
    assert files_in(mailbox.folder) == {"1.edi": payload(1) * 10_000, "2.edi": payload(2) * 10_000, "3.edi": b"theirs"}
    assert len(list(mailbox.folder.iterdir())) == 3
    assert outbox.states() == ["delivered", "delivered", "pending", "pending"]


def test_a_server_that_takes_files_as_they_close_is_found_out_by_one_empty_file(outbox, mailbox):
    mailbox.takes = lambda content: True
    outbox.port(mailbox.url, **mailbox.login)
    outbox.seal(2)
    for _ in range(3):
        (problem,) = outbox.deliver().problems
    assert problem.code == "staging-taken" and "mode: direct" in problem.remedy
    assert [content for _, content in mailbox.taken] == [b""]
    outbox.port(mailbox.url, mode="direct", **mailbox.login)
    assert codes(outbox.deliver()) == []
    assert mailbox.taken[1:] == [("1.edi", payload(1)), ("2.edi", payload(2))]


def test_settling_as_lost_tests_a_changed_server_again(outbox, mailbox):
    mailbox.takes = lambda content: True
    outbox.port(mailbox.url, **mailbox.login)
    outbox.seal()
    outbox.deliver()
    mailbox.takes = lambda content: False
    outbox.change(delivery.settle, 1, False)
    assert codes(outbox.deliver()) == []
    assert files_in(mailbox.folder) == {"1.edi": payload(1)}


@pytest.mark.parametrize(
    ("taken", "states"),
    [([1, 2, 3], ["in_doubt"] * 3), ([1, 3], ["in_doubt", "pending", "in_doubt"])],
)
def test_every_staged_file_that_vanishes_is_in_doubt_and_none_goes_twice(outbox, mailbox, taken, states):
    mailbox.takes = lambda content: content in map(payload, taken)
    outbox.port(mailbox.url, **mailbox.login)
    outbox.seal(3)
    outbox.deliver()
    assert outbox.states() == states
    for number in taken:
        outbox.change(delivery.settle, number, True)
    assert codes(outbox.deliver()) == []
    arrived = [content for _, content in mailbox.taken] + list(files_in(mailbox.folder).values())
    assert sorted(arrived) == [payload(1), payload(2), payload(3)]


@pytest.mark.parametrize("denied", [["mkdir"], ["rename"], ["stat", "list", "read", "remove"]], ids=" ".join)
def test_a_server_that_forbids_staging_leaves_no_doubt_and_direct_mode_is_the_cure(outbox, mailbox, denied):
    mailbox.denied = denied
    outbox.port(mailbox.url, **mailbox.login)
    outbox.seal(2)
    (problem,) = outbox.deliver().problems
    assert problem.code.endswith("ftp-refused") and "mode: direct" in problem.remedy
    assert outbox.states() == ["pending", "pending"]
    assert [path for path in mailbox.folder.rglob("*") if path.is_file()] == []
    outbox.port(mailbox.url, mode="direct", **mailbox.login)
    assert codes(outbox.deliver()) == []
    assert files_in(mailbox.folder) == {"1.edi": payload(1), "2.edi": payload(2)}


def test_a_listing_stands_in_for_stat(outbox, mailbox):
    mailbox.denied = ["stat"]
    (mailbox.folder / "2.edi").write_text("theirs")
    outbox.port(mailbox.url, **mailbox.login)
    outbox.seal(2)
    assert codes(outbox.deliver()) == ["name-taken"]
    assert files_in(mailbox.folder) == {"1.edi": payload(1), "2.edi": b"theirs"}


@pytest.mark.parametrize("mode", ["staged", "direct"])
def test_a_missing_folder_is_not_created(outbox, mailbox, mode):
    outbox.port(f"{mailbox.url}/typo", mode=mode, **mailbox.login)
    outbox.seal()
    assert (codes(outbox.deliver()), outbox.states()) == (["folder-missing"], ["pending"])
    assert list(mailbox.folder.iterdir()) == []


def test_a_password_logs_in_and_is_written_nowhere(outbox, mailbox, caplog):
    caplog.set_level("DEBUG", logger="asyncssh")
    trust = {**mailbox.login, "password": None}
    outbox.port(mailbox.url.replace("@", ":hunter2-wrong@"), **trust)
    outbox.seal()
    refused, ledger = outbox.deliver(), outbox.dump()
    assert codes(refused) == ["login-refused"]
    outbox.port(mailbox.url.replace("@", ":hunter2%2F%40@").replace("/in", "/~/in"), **trust)
    assert outbox.deliver().delivered
    (outbox.root / "secret").write_text("hunter2/@\n")
    outbox.port(mailbox.url.replace("edi@", ""), user="edi", password_file="secret", **trust)
    outbox.seal()
    outbox.deliver()
    assert sorted(files_in(mailbox.folder)) == ["1.edi", "2.edi"]
    assert "hunter2" not in repr(refused) + ledger + outbox.dump() + caplog.text
