import socket
import tempfile
from pathlib import Path

import pytest
from support.serving import TOKEN, codes, eventually
from support.workspaces import x12

from edibatch.core import limits

LARGE = x12("A").encode().ljust(limits.MIB)
POST = "/api/documents?partner=acme"


@pytest.fixture
def start_upload(client):
    """Sends all of a body but its last byte."""
    connections = []

    def start(body):
        connections.append(connection := socket.create_connection((client.base_url.host, client.base_url.port), 60))
        head = (
            f"POST {POST} HTTP/1.1\r\nHost: x\r\nAuthorization: Bearer {TOKEN}\r\nContent-Length: {len(body)}\r\n\r\n"
        )
        connection.sendall(head.encode() + body[:-1])
        return connection

    yield start
    for connection in connections:
        connection.close()


def test_a_stalled_upload_is_refused_and_closed(start_upload, local_shop, monkeypatch):
    monkeypatch.setattr(limits, "UPLOAD_PAUSE_SECONDS", 0.2)
    with start_upload(x12("A").encode() + b"\n").makefile("rb") as stream:
        response = stream.read()
    assert response.startswith(b"HTTP/1.1 408") and b"upload-stalled" in response
    assert local_shop.states() == []


def test_stalled_uploads_hold_no_more_than_the_limit_and_let_small_posts_by(client, start_upload, monkeypatch):
    monkeypatch.setattr(limits, "UPLOADS_BYTES", 2 * len(LARGE) - 1000)
    stalled = start_upload(LARGE)

    def refused():
        nonlocal stalled
        response = client.post(POST, content=LARGE)
        if response.status_code == 200:  # It may be the stalled one that met the limit.
            stalled.close()
            stalled = start_upload(LARGE)
        return response.status_code != 200 and response

    assert codes(eventually(refused)) == (503, ["too-many-uploads"])
    assert client.post(POST, content=x12("B", number=2)).status_code == 200
    stalled.close()
    eventually(lambda: client.post(POST, content=LARGE).status_code == 200)


def test_a_full_temporary_folder_is_named(client, local_shop, monkeypatch):
    with monkeypatch.context() as patch:
        patch.setattr(tempfile, "TemporaryFile", lambda **_: Path("/dev/full").open("w+b"))  # noqa: SIM115
        for body in ({"content": LARGE}, {"files": {"file": LARGE * 2}}):
            response = client.post(POST, **body)
            assert codes(response) == (503, ["temporary-folder-full"])
            assert "no room in the temporary folder" in response.text
    assert local_shop.states() == []
    assert client.post(POST, content=LARGE).status_code == 200
