import asyncio
import os
import socket
import threading
from concurrent.futures import ThreadPoolExecutor
from contextlib import closing

import pytest
from support.outbox import Outbox, codes, files_in, payload
from support.sshd import Relay, openssh

from edibatch.core.problems import InputError
from edibatch.outbound import delivery
from edibatch.transports import inbox_settings

asyncssh = pytest.importorskip("asyncssh")


@pytest.fixture(scope="module")
def sshd():
    with openssh() as server:
        yield server


@pytest.fixture
def remote(tmp_path):
    (tmp_path / "remote").mkdir()
    return tmp_path / "remote"


def large(number):
    return payload(number) * 20_000


@pytest.mark.parametrize("mode", ["staged", "direct"])
def test_files_arrive_and_one_that_is_there_is_never_replaced(outbox, sshd, remote, mode):
    outbox.port(sshd.url(remote), mode=mode, **sshd.login)
    (remote / "3.edi").write_text("theirs")
    outbox.seal(4, content=large)
    assert codes(outbox.deliver()) == ["name-taken"]
    assert files_in(remote) == {"1.edi": large(1), "2.edi": large(2), "3.edi": b"theirs"}
    assert len(list(remote.iterdir())) == 3


def cuts(sshd, scratch, passing, **keys):
    """For each write of a delivery: what a partner took after it was cut there, and after the retry, and the state."""

    def deliver_with_cut(step):
        (remote := scratch / f"cut-{step}" / "remote").mkdir(parents=True)
        outbox, taken = Outbox(remote.parent), []
        with Relay(sshd.port) as relay, closing(outbox.ledger):
            outbox.port(sshd.url(remote, relay.port), **sshd.login, **keys)
            outbox.seal()
            relay.cut_at, relay.passing = step, passing
            for _ in range(2):
                outbox.deliver()
                taken.append(list(files_in(remote).values()))
                for name in files_in(remote):
                    (remote / name).unlink()
            return relay.writes if step is None else (*taken, *outbox.states())

    with ThreadPoolExecutor(6) as pool:
        return list(pool.map(deliver_with_cut, range(1, deliver_with_cut(None) + 1)))


@pytest.mark.parametrize("passing", [False, True], ids=["request lost", "answer lost"])
def test_a_cut_at_any_step_leaves_one_whole_file(sshd, tmp_path, passing):
    outcomes = cuts(sshd, tmp_path, passing)
    before, after = ([payload(1)], [], "delivered"), ([], [payload(1)], "delivered")
    assert outcomes.count(before) + outcomes.count(after) == len(outcomes)
    assert before in outcomes and outcomes.count(after) > 15


def test_a_cut_at_any_step_of_a_direct_upload_is_in_doubt_and_never_repeated(sshd, tmp_path):
    outcomes = cuts(sshd, tmp_path, True, mode="direct")
    for before, after, state in outcomes:
        assert (state, before + after) in [
            ("delivered", [payload(1)]),
            *(("in_doubt", each) for each in ([], [b""], [payload(1)])),
        ]
    assert [state for *_, state in outcomes].count("in_doubt") >= 3


def test_two_deliveries_of_one_name_in_a_send_group_do_not_replace_each_other(outbox, sshd, remote):
    outbox.port(sshd.url(remote), **sshd.login)
    outbox.seal(2)
    outbox.change(delivery.reassign, lambda row: {"out": "same.edi"}, outbox.ports)
    assert codes(outbox.deliver()) == ["name-taken"]
    assert files_in(remote) == {"same.edi": payload(1)}


def test_many_files_at_once(outbox, sshd, remote):
    outbox.port(sshd.url(remote), **sshd.login)
    outbox.seal(70)
    assert [each.interchange_id for each in outbox.deliver().delivered] == list(range(1, 71))
    assert files_in(remote) == {f"{number}.edi": payload(number) for number in range(1, 71)}


def test_a_server_without_posix_rename_or_fsync(outbox, remote):
    with openssh(forbid="posix-rename,fsync") as plain:
        outbox.port(plain.url(remote), staging="../upload", **plain.login)
        outbox.seal(2)
        assert codes(outbox.deliver()) == []
    assert files_in(remote) == {"1.edi": payload(1), "2.edi": payload(2)}
    assert list((remote.parent / "upload").iterdir()) == []


@pytest.mark.parametrize("forbid", ["mkdir", "posix-rename,rename"])
def test_a_server_that_forbids_staging_is_named_and_direct_mode_is_the_cure(outbox, remote, forbid):
    with openssh(forbid=forbid) as strict:
        outbox.port(strict.url(remote), **strict.login)
        outbox.seal()
        (problem,) = outbox.deliver().problems
        assert problem.code == "sftp-refused" and "mode: direct" in problem.remedy
        outbox.port(strict.url(remote), mode="direct", **strict.login)
        assert codes(outbox.deliver()) == []
    assert files_in(remote) == {"1.edi": payload(1)}


def test_the_host_key_is_checked(outbox, sshd, remote, monkeypatch, tmp_path):
    monkeypatch.setenv("HOME", str(tmp_path))
    fingerprint = asyncssh.import_public_key(sshd.host_key).get_fingerprint()
    other = sshd.key_file.with_suffix(".pub").read_text().strip()
    outbox.seal()
    for trust in ({}, {"host_key": other}, {"host_key": "SHA256:" + "A" * 43}):
        outbox.port(sshd.url(remote), key_file=str(sshd.key_file), **trust)
        (problem,) = outbox.deliver().problems
        assert problem.code == "host-key" and fingerprint in problem.message
    assert files_in(remote) == {}
    (outbox.root / "hosts").write_text(line := f"[127.0.0.1]:{sshd.port} {sshd.host_key}")
    for trust in ({"host_key": fingerprint}, {"host_key": [other, line]}, {"known_hosts": "hosts"}):
        outbox.port(sshd.url(remote), key_file=str(sshd.key_file), **trust)
        assert outbox.deliver().delivered
        outbox.seal()


def test_a_missing_folder_is_not_created(outbox, sshd, remote):
    outbox.port(sshd.url(remote / "typo"), **sshd.login)
    outbox.seal()
    assert codes(outbox.deliver()) == ["folder-missing"]
    assert list(remote.iterdir()) == []


def test_a_silent_server_times_out(outbox, sshd):
    with socket.create_server(("127.0.0.1", 0)) as silent:
        outbox.port(sshd.url("/in", silent.getsockname()[1]), timeout="0.2s", **sshd.login)
        outbox.seal()
        (problem,) = outbox.deliver().problems
    assert "no answer within 0.2s" in problem.message
    assert outbox.states() == ["pending"]


@pytest.fixture
def password_server(remote):
    """OpenSSH knows only the system's passwords, so this one is asyncssh's."""

    class Server(asyncssh.SSHServer):
        def password_auth_supported(self):
            return True

        def validate_password(self, username, password):
            return (username, password) == ("edi", "hunter2/@")

    async def listen():
        files = {"sftp_factory": lambda channel: asyncssh.SFTPServer(channel, chroot=bytes(remote))}
        return await asyncssh.listen("127.0.0.1", 0, server_factory=Server, server_host_keys=[key], **files)

    key, loop = asyncssh.generate_private_key("ssh-ed25519"), asyncio.new_event_loop()
    server = loop.run_until_complete(listen())
    (thread := threading.Thread(target=loop.run_forever)).start()
    yield f"127.0.0.1:{server.get_port()}", key.get_fingerprint()
    loop.call_soon_threadsafe(loop.stop)
    thread.join()
    server.close()
    loop.close()


def test_a_password_logs_in_and_is_written_nowhere(outbox, password_server, remote, caplog):
    caplog.set_level("DEBUG")
    host, fingerprint = password_server
    outbox.port(f"sftp://edi:hunter2-wrong@{host}/", host_key=fingerprint)
    outbox.seal()
    refused, ledger = outbox.deliver(), outbox.dump()
    assert codes(refused) == ["login-refused"]
    outbox.port(f"sftp://edi:hunter2%2F%40@{host}/~/", host_key=fingerprint)
    assert outbox.deliver().delivered
    (outbox.root / "secret").write_text("hunter2/@\r\n")
    outbox.port(f"sftp://{host}", user="edi", password_file="secret", host_key=fingerprint)
    outbox.seal()
    outbox.deliver()
    assert sorted(files_in(remote)) == ["1.edi", "2.edi"]
    assert "hunter2" not in repr(refused) + ledger + outbox.dump() + caplog.text


def test_an_inbox_lists_downloads_and_files_away(sshd, remote, tmp_path):
    (remote / "done").mkdir()
    for age, name in enumerate(["new.997", "bad.997", "growing.997", "gone.997", ".part", "done/new.997"]):
        (remote / name).write_bytes(large(age))
        os.utime(remote / name, (1000 - age, 1000 - age))
    with inbox_settings({"from": sshd.url(remote), **sshd.login}).open(tmp_path) as folder:
        gone, growing, bad, new = folder.files()
        assert new.name == "new.997"
        (remote / "gone.997").unlink()
        (remote / "growing.997").write_bytes(large(2) + b"more")
        assert [folder.fetch(file) for file in (gone, growing)] == [None, None]
        assert folder.fetch(new).read_bytes() == large(0)
        for file in (gone, growing, new):
            folder.finish(file, None)
        folder.finish(bad, "not EDI")
    assert sorted(files_in(remote)) == [".part", "growing.997"]
    assert files_in(remote / "done") == {"new.997": large(5), "new.2.997": large(0)}
    assert files_in(remote / "failed") == {"bad.997": large(1), "bad.997.reason.txt": b"not EDI\n"}


def test_an_inbox_that_cannot_be_read_is_an_input_error(sshd, remote):
    with (
        inbox_settings({"from": sshd.url(remote / "typo"), **sshd.login}).open(remote) as folder,
        pytest.raises(InputError, match="typo answered: No such file"),
    ):
        folder.files()
