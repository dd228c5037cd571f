import socket
from itertools import count

import pytest
from support.file_servers import ftp_server
from support.outbox import codes, files_in, payload
from support.workspaces import x12

from edibatch import InputError


def test_plain_ftp_is_used_only_when_it_is_named(outbox, tmp_path):
    commands = []
    with ftp_server(tmp_path / "server", before=lambda _, command, __: commands.append(command)) as plain:
        outbox.port(plain.url.replace("ftp:", "ftps:"), **plain.login)
        outbox.seal()
        assert codes(outbox.deliver()) == ["tls-refused"]
        assert commands == ["AUTH"]
        outbox.port(plain.url, **plain.login)
        assert codes(outbox.deliver()) == []
    assert files_in(plain.folder) == {"1.edi": payload(1)}


def test_the_certificate_and_its_name_are_verified_before_the_login(outbox, tmp_path, identities):
    commands = []
    with ftp_server(tmp_path / "s", identities["partner"], before=lambda _, sent, __: commands.append(sent)) as server:
        outbox.seal()
        for url, ca_file in [
            (server.url, None),
            (server.url, str(identities["stranger"].certificate)),
            (server.url.replace("127.0.0.1", "localhost"), server.login["ca_file"]),
        ]:
            outbox.port(url, **{**server.login, "ca_file": ca_file})
            assert codes(outbox.deliver()) == ["tls-certificate"]
        assert set(commands) == {"AUTH"}
        outbox.port(server.url.replace("ftps:", "ftp:"), password="wrong")
        assert "Write ftps://" in outbox.deliver().problems[0].remedy


def test_implicit_tls(outbox, tmp_path, identities):
    with ftp_server(tmp_path / "server", identities["partner"], implicit=True) as server:
        outbox.port(server.url, tls="implicit", **server.login)
        outbox.seal()
        assert codes(outbox.deliver()) == []
    assert files_in(server.folder) == {"1.edi": payload(1)}


def test_a_silent_server_times_out(outbox):
    with socket.create_server(("127.0.0.1", 0)) as silent:
        outbox.port(f"ftp://edi@127.0.0.1:{silent.getsockname()[1]}/in", timeout="0.2s")
        outbox.seal()
        (problem,) = outbox.deliver().problems
    assert "no answer within 0.2s" in problem.message
    assert outbox.states() == ["pending"]


@pytest.mark.parametrize("mode", ["staged", "direct"])
@pytest.mark.parametrize("lost", ["request", "answer"])
def test_a_cut_at_any_command_never_loses_or_doubles_a_file(outbox, tmp_path, mode, lost):
    def cut(handler, command, argument):
        if next(commands) != step:
            return False
        if lost == "answer":
            handler.respond = lambda *_, **__: handler.close()
        else:
            handler.close()
        return lost == "request"

    doubts = 0
    with ftp_server(tmp_path / "server", before=cut) as server:
        for step in count(1):
            # A partner of its own each time, since a delivery in doubt holds those behind it.
            commands, taken = count(1), []
            outbox.ports.clear()
            outbox.port(server.url, f"port{step}", mode=mode, **server.login)
            outbox.seal(partner=f"partner{step}", ports=[f"port{step}"])
            for attempt in range(2):
                outbox.deliver()
                if attempt == 0:
                    was_cut, commands = next(commands) > step, count(step + 1)
                for name, content in files_in(server.folder).items():
                    taken.append(content)
                    (server.folder / name).unlink()
            if outbox.states()[-1] == "in_doubt":
                doubts += 1
                assert taken in ([], [b""], [payload(step)])
            else:
                assert (outbox.states()[-1], taken) == ("delivered", [payload(step)])
            if not was_cut:
                break
    assert step > 8 and bool(doubts) == (mode == "direct")


def test_an_upload_that_the_server_cut_short_is_not_published(outbox, tmp_path):
    with ftp_server(tmp_path / "server") as server:
        server.uploaded = lambda path: path.write_bytes(path.read_bytes()[:5])
        outbox.port(server.url, **server.login)
        outbox.seal()
        (problem,) = outbox.deliver().problems
    assert "it has stored 5 of" in problem.message
    assert (files_in(server.folder), outbox.states()) == ({}, ["pending"])


def test_a_download_that_is_shorter_than_the_file_is_not_taken(local_shop, tmp_path_factory):
    def overstate(handler, command, argument):
        if command == "SIZE" and argument == "a.edi":
            handler.respond("213 9999")
            return True
        return False

    with ftp_server(tmp_path_factory.mktemp("server"), before=overstate) as server:
        (server.folder / "a.edi").write_text(x12("A"))
        local_shop.settings["inboxes"] = {"theirs": {"from": server.url, **server.login}}
        with pytest.raises(InputError, match="short-download"):
            local_shop.flush()
    assert (local_shop.states(), list(files_in(server.folder))) == ([], ["a.edi"])
