import errno
import os
import shutil

import pytest
from support.outbox import codes, files_in, payload

from edibatch.transports.folder import files as folder
from edibatch.transports.rename_port import STAGING


def test_files_arrive_and_nothing_else_is_left(outbox):
    outbox.port("out/acme")
    outbox.seal(3)
    report = outbox.deliver()
    assert [each.location for each in report.delivered] == [f"out/acme/{number}.edi" for number in (1, 2, 3)]
    assert files_in(outbox.root / "out/acme") == {f"{number}.edi": payload(number) for number in (1, 2, 3)}
    assert len(list((outbox.root / "out/acme").iterdir())) == 3


@pytest.mark.parametrize("exclusive", [True, False])
@pytest.mark.parametrize("theirs", [b"theirs", payload(2)])
def test_a_name_that_is_taken_holds_it_and_those_behind(outbox, monkeypatch, exclusive, theirs):
    if not exclusive:
        monkeypatch.setattr(folder, "_exclusive_rename", lambda: None)
    outbox.port("out")
    (out := outbox.root / "out").mkdir()
    (out / "2.edi").write_bytes(theirs)
    outbox.seal(3)
    assert codes(outbox.deliver()) == codes(outbox.deliver()) == ["name-taken"]
    assert files_in(out) == {"1.edi": payload(1), "2.edi": theirs}
    assert [(each.state, each.count, each.attempts) for each in outbox.undelivered()] == [("held", 2, 2)]
    (out / "2.edi").unlink()
    assert [each.name for each in outbox.deliver().delivered] == ["2.edi", "3.edi"]


def test_a_file_that_appears_at_the_last_moment_is_not_replaced(tmp_path, monkeypatch):
    if os.name != "nt" and folder._exclusive_rename() is None:
        pytest.skip("this system has no exclusive rename")
    monkeypatch.setattr(folder, "_exists", lambda path: False)
    (tmp_path / "ours").write_text("ours")
    (tmp_path / "theirs").write_text("theirs")
    with pytest.raises(FileExistsError):
        folder.rename_without_replacing(tmp_path / "ours", tmp_path / "theirs")
    assert files_in(tmp_path) == {"ours": b"ours", "theirs": b"theirs"}


FILE_SYNCS, FOLDER_SYNCS = [errno.EROFS, errno.ENOSPC], [] if os.name == "nt" else [errno.EIO, errno.EIO]


@pytest.mark.parametrize(("failing_sync", "code"), list(enumerate(FILE_SYNCS + FOLDER_SYNCS, 1)))
def test_a_disk_fault_at_any_sync_is_named_and_the_next_pass_carries_on(outbox, monkeypatch, code, failing_sync):
    outbox.port("out")
    (outbox.root / "out").mkdir()
    outbox.seal(2)
    calls = iter(range(1, 100))

    def fsync(descriptor):
        if next(calls) == failing_sync:
            raise OSError(code, os.strerror(code))

    monkeypatch.setattr(os, "fsync", fsync)
    report = outbox.deliver()
    assert (report.delivered, codes(report)) == ((), ["folder-unwritable"])
    assert os.strerror(code) in report.problems[0].message
    assert len(outbox.deliver().delivered) == 2
    assert sorted(path.name for path in (outbox.root / "out").iterdir()) == ["1.edi", "2.edi"]


@pytest.mark.parametrize("count", [7, 8, 17])
def test_every_file_is_synced_whole_before_writing_returns(tmp_path, monkeypatch, count):
    synced = []
    monkeypatch.setattr(os, "fsync", lambda descriptor: synced.append(os.fstat(descriptor).st_size))
    sizes = list(range(1, count + 1))
    folder.LocalFiles("out", tmp_path, lambda: True).write((str(size), b"x" * size) for size in sizes)
    assert synced == sizes


def test_a_folder_outside_the_workspace_that_vanishes_is_not_made_again(outbox, tmp_path):
    outbox.port(share := tmp_path / "share/acme")
    outbox.seal()
    assert outbox.deliver().delivered
    shutil.rmtree(share)
    outbox.seal()
    assert codes(outbox.deliver()) == ["folder-missing"]
    assert not share.exists()
    share.mkdir()
    assert codes(outbox.deliver()) == []
    assert files_in(share) == {"2.edi": payload(2)}


@pytest.mark.parametrize("path", ["{partner}", "edi/{partner}/out", "to-{partner}"])
def test_a_new_partners_folder_is_not_made_on_a_share_that_is_not_mounted(outbox, tmp_path, path):
    outbox.port((share := tmp_path / "share") / path)
    for partner in ("acme", "bolt"):
        outbox.seal(partner=partner)
        assert outbox.deliver().delivered
    share.rename(tmp_path / "unmounted")
    share.mkdir()
    outbox.seal(partner="globex")
    assert (codes(outbox.deliver()), list(share.iterdir())) == (["folder-missing"], [])

    share.rmdir()
    (tmp_path / "unmounted").rename(share)
    assert codes(outbox.deliver()) == []
    assert files_in(share / path.format(partner="globex")) == {"3.edi": payload(3)}


def test_a_port_that_is_pointed_elsewhere_makes_its_folders_there(outbox, tmp_path):
    for place in ("old", "new"):
        outbox.port(tmp_path / place / "{partner}")
        outbox.seal()
        assert outbox.deliver().delivered
        shutil.rmtree(tmp_path / place)


def test_a_folder_in_the_workspace_is_made_again(outbox):
    outbox.port("out")
    for number in (1, 2):
        outbox.seal()
        outbox.deliver()
        assert files_in(outbox.root / "out") == {f"{number}.edi": payload(number)}
        shutil.rmtree(outbox.root / "out")


def test_what_others_have_staged_in_a_shared_folder_is_left_alone(outbox):
    outbox.port("out")
    (staging := outbox.root / "out" / STAGING).mkdir(parents=True)
    (staging / "another-ledger-1-1-0-abcd.1").write_text("theirs")
    outbox.seal()
    outbox.deliver()
    assert files_in(staging) == {"another-ledger-1-1-0-abcd.1": b"theirs"}


def test_each_partner_gets_a_folder_of_its_own(outbox):
    outbox.port("out/{partner}")
    for partner in ("acme", "globex", "acme"):
        outbox.seal(partner=partner)
    assert len(outbox.deliver().delivered) == 3
    found = sorted(path.relative_to(outbox.root).as_posix() for path in outbox.root.glob("out/*/*"))
    assert found == ["out/acme/1.edi", "out/acme/3.edi", "out/globex/2.edi"]
