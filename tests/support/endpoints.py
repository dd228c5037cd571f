"""HTTP servers on loopback: one that records what it is posted, mock-edi, and moto's S3."""

import os
import shutil
import ssl
import subprocess
import sys
import threading
from contextlib import contextmanager
from dataclasses import dataclass
from email.message import Message
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer
from pathlib import Path
from unittest import mock

import pytest
from support.databases import free_port
from support.sshd import wait_for_port

S3_KEYS = {"access_key": "AKIATESTONLY", "secret_key": "s3-secret-for-tests", "region": "us-east-1"}


@dataclass(frozen=True)
class Post:
    path: str
    headers: Message
    body: bytes


@dataclass(frozen=True)
class Identity:
    certificate: Path
    key: Path


def make_identity(folder, name, days=365):
    """A self-signed certificate, good for 127.0.0.1 too."""
    if not shutil.which("openssl"):
        pytest.skip("openssl is not installed")
    identity = Identity(folder / f"{name}.crt", folder / f"{name}.key")
    subject = ["-subj", f"/CN={name}", "-addext", "subjectAltName=IP:127.0.0.1", "-days", days]
    subject += ["-addext", "basicConstraints=critical,CA:TRUE", "-addext", "subjectKeyIdentifier=hash"]
    files = ["-config", os.devnull, "-keyout", identity.key, "-out", identity.certificate]
    openssl("req", "-x509", "-newkey", "rsa:2048", "-nodes", *subject, *files)
    return identity


def openssl(*arguments, data=b""):
    done = subprocess.run(["openssl", *map(str, arguments)], input=data, capture_output=True)
    assert done.returncode == 0, done.stderr.decode()
    if os.name == "nt" and "-binary" not in arguments and arguments[:2] in (("cms", "-sign"), ("cms", "-verify")):
        return done.stdout.replace(b"\r\n", b"\n")  # Windows has put a CR before each LF, even one that had its own.
    return done.stdout


@contextmanager
def endpoint(answer=lambda post: 200, tls=None, clients=None):
    """Yields a server with `url`, `posts` and `answer`, which gives a status, (status, headers, body), or None to hang
    up without a word."""

    class Handler(BaseHTTPRequestHandler):
        def do_POST(self):
            server.posts.append(
                post := Post(self.path, self.headers, self.rfile.read(int(self.headers["Content-Length"])))
            )
            if (reply := server.answer(post)) is None:
                return
            status, headers, body = (reply, {}, b"") if isinstance(reply, int) else reply
            self.send_response(status)
            for name, value in {"Content-Length": len(body), **headers}.items():
                self.send_header(name, value)
            self.end_headers()
            self.wfile.write(body)

        def log_message(self, *_):
            pass

    with ThreadingHTTPServer(("127.0.0.1", 0), Handler) as server:
        if tls:
            context = ssl.SSLContext(ssl.PROTOCOL_TLS_SERVER)
            context.load_cert_chain(tls.certificate, tls.key)
            if clients:
                context.verify_mode = ssl.CERT_REQUIRED
                context.load_verify_locations(clients.certificate)
            server.socket = context.wrap_socket(server.socket, server_side=True)
        server.posts, server.answer = [], answer
        server.url = f"http{'s' if tls else ''}://127.0.0.1:{server.server_port}"
        threading.Thread(target=server.serve_forever, args=(0.01,), daemon=True).start()
        try:
            with _no_proxy():
                yield server
        finally:
            server.shutdown()


@contextmanager
def mock_edi():
    """Yields its URL. It is MOCKEDI, and knows ACME (X12) and EURODIS (EDIFACT)."""
    with serving("-m", "mockedi", "--host", "127.0.0.1", "--deliver-to", "127.0.0.1", "-q", "--port") as url:
        yield url


@contextmanager
def moto_s3():
    """Yields its URL. While it runs, boto3 looks for no credentials or settings outside the test."""
    isolated = {
        "AWS_EC2_METADATA_DISABLED": "true",
        "AWS_CONFIG_FILE": os.devnull,
        "AWS_SHARED_CREDENTIALS_FILE": os.devnull,
    }
    with mock.patch.dict(os.environ, isolated), serving("-m", "moto.server", "-H", "127.0.0.1", "-p") as url:
        yield url


def _no_proxy():
    return mock.patch.dict(os.environ, no_proxy="127.0.0.1")


@contextmanager
def serving(*arguments):
    """Runs Python with these arguments and a free port, and yields the URL at which it listens."""
    command = [sys.executable, *arguments, str(port := free_port())]
    with _no_proxy(), subprocess.Popen(command, stdout=subprocess.DEVNULL, stderr=subprocess.DEVNULL) as process:
        try:
            wait_for_port(port, process)
            yield f"http://127.0.0.1:{port}"
        finally:
            process.kill()
