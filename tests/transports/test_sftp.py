import socket
from concurrent.futures import ThreadPoolExecutor
from contextlib import closing

import asyncssh
import pytest
from support.file_servers import sftp_server
from support.outbox import Outbox, codes, files_in, payload
from support.sshd import Relay, openssh
from support.workspaces import x12

from edibatch.outbound import delivery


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
    outbox.change(delivery.reassign, lambda row: {"out": "same.edi"}, outbox.ports, {}, None)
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


@pytest.fixture(scope="module")
def host_keys():
    return [asyncssh.generate_private_key(kind) for kind in ("ssh-ed25519", "ecdsa-sha2-nistp256", "ssh-rsa")]


def test_the_fingerprint_of_any_of_the_servers_keys_will_do(outbox, tmp_path, host_keys):
    stranger = asyncssh.generate_private_key("ssh-ed25519")
    fingerprints = [key.get_fingerprint() for key in host_keys]
    with sftp_server(tmp_path / "server", host_keys) as server:
        for trusted in [*fingerprints, [stranger.export_public_key().decode().strip(), fingerprints[2]]]:
            outbox.port(server.url, **{**server.login, "host_key": trusted})
            outbox.seal()
            assert outbox.deliver().delivered
        outbox.port(server.url, **{**server.login, "host_key": stranger.get_fingerprint()})
        outbox.seal()
        (problem,) = outbox.deliver().problems
    assert problem.code == "host-key" and all(each in problem.message for each in fingerprints)


@pytest.mark.parametrize(
    ("option", "algorithm"),
    [
        ("encryption_algs", "aes256-cbc"),
        ("kex_algs", "diffie-hellman-group-exchange-sha1"),
        ("kex_algs", "diffie-hellman-group1-sha1"),
        ("server_host_key_algs", "ssh-rsa"),
    ],
)
def test_an_old_algorithm_is_named_and_used_only_when_it_is_allowed(outbox, tmp_path, host_keys, option, algorithm):
    with sftp_server(tmp_path / "server", host_keys[2:], **{option: [algorithm]}) as server:
        outbox.port(server.url, **server.login)
        outbox.seal()
        (problem,) = outbox.deliver().problems
        assert problem.code == "old-algorithms" and algorithm in problem.message
        outbox.port(server.url, algorithms=f"+hmac-md5,{algorithm}", **server.login)
        assert outbox.deliver().delivered


def test_check_names_a_misspelled_algorithm(outbox):
    (problem,) = outbox.port("sftp://edi@127.0.0.1/in", algorithms=["aes256-cbs"]).check(outbox.root)
    assert problem.remedy == "Did you mean aes256-cbc?"


def test_an_inbox_on_openssh(local_shop, sshd, remote):
    (remote / "a.edi").write_text(x12("A"))
    local_shop.settings["inboxes"] = {"theirs": {"from": sshd.url(remote), **sshd.login}}
    local_shop.batch["filter"] = "true"
    local_shop.flush()
    assert (local_shop.sent(), list(files_in(remote / "done"))) == ([["A"]], ["a.edi"])
