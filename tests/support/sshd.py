"""OpenSSH's server on loopback, for the user who runs the tests, and a relay that cuts connections to it."""

import getpass
import os
import select
import shutil
import socket
import subprocess
import tempfile
import threading
import time
from contextlib import contextmanager, suppress
from dataclasses import dataclass
from pathlib import Path

import pytest
from support.databases import free_port


@dataclass(frozen=True)
class Sshd:
    port: int
    key_file: Path
    host_key: str

    def url(self, folder, port=None):
        return f"sftp://{getpass.getuser()}@127.0.0.1:{port or self.port}{folder}"

    @property
    def login(self):
        """The keys that a port or an inbox needs."""
        return {"key_file": str(self.key_file), "host_key": self.host_key}


@contextmanager
def openssh(forbid=""):
    """`forbid` lists SFTP requests that the server refuses, as `posix-rename,mkdir`."""
    program = shutil.which("sshd", path="/usr/sbin:/usr/local/sbin") or pytest.skip("sshd is not installed")
    if os.geteuid() == 0:
        Path("/run/sshd").mkdir(exist_ok=True)  # Root's sshd needs it, and only the system's service makes it.
    with tempfile.TemporaryDirectory(prefix="edibatch-sshd-") as folder:
        home, port = Path(folder), free_port()
        for name in ("host", "user"):
            subprocess.run(["ssh-keygen", "-q", "-t", "ed25519", "-N", "", "-f", home / name], check=True)
        (home / "config").write_text(
            f"ListenAddress 127.0.0.1:{port}\nHostKey {home}/host\nAuthorizedKeysFile {home}/user.pub\nPidFile none\n"
            "StrictModes no\nUsePAM no\nPasswordAuthentication no\nKbdInteractiveAuthentication no\n"
            "DisableForwarding yes\nKexAlgorithms curve25519-sha256\n"
            f"Subsystem sftp internal-sftp {'-P ' + forbid if forbid else ''}\n"
        )
        with subprocess.Popen([program, "-D", "-f", home / "config", "-E", home / "log"]) as process:
            try:
                wait_for_port(port, process)
                yield Sshd(port, home / "user", (home / "host.pub").read_text().strip())
            finally:
                process.terminate()


def wait_for_port(port, process):
    deadline = time.monotonic() + 30
    while process.poll() is None and time.monotonic() < deadline:
        with suppress(OSError), socket.create_connection(("127.0.0.1", port)):
            return
        time.sleep(0.02)
    pytest.fail(f"{process.args[0]} did not start")


class Relay:
    """Passes connections on to a port. `cut_at = n` ends the next one at the client's nth write.

    With `passing`, that write still reaches the server and only the answer is lost.
    """

    def __init__(self, target):
        self.cut_at, self.passing, self.writes = None, False, 0
        self._target = target
        self._listener = socket.create_server(("127.0.0.1", 0))
        self.port = self._listener.getsockname()[1]

    def __enter__(self):
        threading.Thread(target=self._accept, daemon=True).start()
        return self

    def __exit__(self, *_):
        self._listener.shutdown(socket.SHUT_RDWR)
        self._listener.close()

    def _accept(self):
        with suppress(OSError):
            while True:
                client, _ = self._listener.accept()
                with suppress(OSError), client, socket.create_connection(("127.0.0.1", self._target)) as server:
                    self._pump(client, server)

    def _pump(self, client, server):
        cut_at, self.cut_at, self.writes = self.cut_at, None, 0
        for side in (client, server):
            side.setsockopt(socket.IPPROTO_TCP, socket.TCP_NODELAY, 1)
        while True:
            for side in select.select([client, server], [], [])[0]:
                if not (data := side.recv(1 << 20)):
                    return
                self.writes += side is client
                if side is client and self.writes == cut_at:
                    if self.passing:
                        server.sendall(data)
                        select.select([server], [], [], 0.2)
                    return
                (server if side is client else client).sendall(data)
