import json
import os
import re
import signal
import socket
import subprocess
import sys
from contextlib import contextmanager
from pathlib import Path

import pytest
from support.serving import connect, eventually
from support.workspaces import x12

from edibatch.reports.documents import STATES

pytestmark = pytest.mark.skipif(os.name == "nt", reason="the signals are POSIX's")


@contextmanager
def edibatch(*arguments, token=""):
    command = [sys.executable, "-m", "edibatch", *map(str, arguments)]
    environment = {**os.environ, "EDIBATCH_TOKEN": token, "EDIBATCH_READ_TOKEN": ""}
    with subprocess.Popen(
        command, env=environment, stdout=subprocess.PIPE, stderr=subprocess.PIPE, text=True
    ) as process:
        try:
            yield process
        finally:
            process.kill()


def announced(process, label):
    return next(line.removeprefix(label).strip() for line in process.stdout if line.startswith(label))


def test_serve_keeps_what_it_answered_and_logs_no_secret(local_shop):
    local_shop.save()
    with edibatch("-C", local_shop.root, "serve", "--port", 0, token="given-token") as server:
        url = announced(server, "Listening on")
        with connect(url, "given-token") as client:
            client.post("/api/documents?partner=acme", content=x12("PRIVATE"))
            client.post("/api/batches/orders/release")
            server.send_signal(signal.SIGTERM)
            printed, log = server.communicate()
    assert (server.returncode, local_shop.sent()) == (0, [["PRIVATE"]])
    assert re.fullmatch(r"http://127\.0\.0\.1:\d+", url)
    events = {each["message"]: each for each in map(json.loads, log.splitlines())}
    assert (events["documents stored"]["accepted"], events["interchange sealed"]["batch"]) == (1, "orders")
    assert not re.search("given-token|PRIVATE", printed + log)


def test_a_port_in_use_is_a_clear_error(local_shop):
    local_shop.save()
    with socket.create_server(("127.0.0.1", 0)) as taken:
        with edibatch("-C", local_shop.root, "serve", "--port", taken.getsockname()[1]) as server:
            printed, error = server.communicate()
        assert (server.returncode, printed) == (2, "")
    assert "[port-in-use]" in error and "Traceback" not in error
    assert not (local_shop.root / ".edibatch").exists()


def test_the_demo_has_every_state_and_leaves_nothing():
    with edibatch("demo", "--port", 0) as demo:
        root = Path(announced(demo, "Making two weeks of traffic in"))
        with connect(announced(demo, "Listening on"), announced(demo, "Token:")) as client:
            for state in STATES:
                [document] = client.get(f"/api/documents?state={state}&limit=1").json()["items"]
                assert client.get(f"/documents/{document['id']}").status_code == 200
            client.post("/api/batches/nordic-orders/release")
            eventually(lambda: client.get("/api/documents?partner=nordic").json()["items"][0]["state"] == "accepted")
        demo.send_signal(signal.SIGINT)
        demo.communicate()
    assert (demo.returncode, root.parent.exists()) == (0, False)
