"""Answers HTTP on a thread of its own, beside the passes of `serve`."""

from __future__ import annotations

import errno
import socket
import ssl
import threading
from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import dataclass
from pathlib import Path

import uvicorn

from edibatch.core.problems import Problem, UsageError
from edibatch.interfaces.python import Workspace
from edibatch.interfaces.web.access import Tokens
from edibatch.interfaces.web.app import create_app
from edibatch.interfaces.web.as2 import only_as2

_GRACE_SECONDS = 5


@dataclass(frozen=True, slots=True)
class Certificate:
    """PEM files. The key may be in the certificate's own file."""

    file: Path
    key_file: Path | None = None


@contextmanager
def listening(
    workspace: Workspace,
    tokens: Tokens,
    stop: threading.Event,
    host: str = "127.0.0.1",
    port: int = 0,
    *,
    certificate: Certificate | None = None,
    as2_only: bool = False,
) -> Iterator[str]:
    """Serves HTTP within the block, and yields its URL. Then it finishes open requests. If it fails, it sets `stop`."""
    app = create_app(workspace, tokens)
    # No access log: an address can hold a document's key, and the audit trail has every action.
    config = uvicorn.Config(
        only_as2(app) if as2_only else app,
        log_config=None,
        access_log=False,
        server_header=False,
        ws="none",
        timeout_graceful_shutdown=_GRACE_SECONDS,
    )
    config.load()
    config.ssl = _tls_context(certificate) if certificate else None
    server = uvicorn.Server(config)

    def run(listener: socket.socket) -> None:
        try:
            server.run([listener])
        finally:
            stop.set()

    with _bound(host, port) as listener:
        url = (
            f"{'https' if certificate else 'http'}://{f'[{host}]' if ':' in host else host}:{listener.getsockname()[1]}"
        )
        thread = threading.Thread(target=run, args=(listener,), name="http", daemon=True)
        thread.start()
        try:
            yield url
        finally:
            server.should_exit = True
            thread.join(_GRACE_SECONDS + 1)  # A request that waits for a port that hangs is left behind.


def _tls_context(certificate: Certificate) -> ssl.SSLContext:
    context = ssl.create_default_context(ssl.Purpose.CLIENT_AUTH)
    try:
        # With no password given, OpenSSL would prompt for one on the terminal.
        context.load_cert_chain(certificate.file, certificate.key_file, password="")
    except OSError as error:
        cause = "no certificate with its key was found" if isinstance(error, ssl.SSLError) else error.strerror
        remedy = "Give a PEM file with the certificate, its chain and its unencrypted key, or the key as --tls-key."
        raise UsageError(Problem("bad-key", f"{certificate.file} cannot be used for TLS: {cause}", remedy)) from None
    return context


def _bound(host: str, port: int) -> socket.socket:
    try:
        listener = socket.create_server((host, port), family=socket.AF_INET6 if ":" in host else socket.AF_INET)
    except OSError as error:
        if error.errno == errno.EADDRINUSE:
            remedy = "Stop what is using it, or choose another port."
            raise UsageError(Problem("port-in-use", f"port {port} of {host} is already in use", remedy)) from None
        message = f"cannot listen on port {port} of {host}: {error.strerror}"
        raise UsageError(Problem("cannot-listen", message, "Check the host and the port.")) from None
    # Connections inherit this. Without it, a response's body waits 40 ms for its headers to be acknowledged.
    listener.setsockopt(socket.IPPROTO_TCP, socket.TCP_NODELAY, 1)
    return listener
