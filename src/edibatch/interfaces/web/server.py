"""Answers HTTP on a thread of its own, beside the passes of `serve`."""

from __future__ import annotations

import errno
import socket
import threading
from collections.abc import Iterator
from contextlib import contextmanager

import uvicorn

from edibatch.core.problems import Problem, UsageError
from edibatch.interfaces.python import Workspace
from edibatch.interfaces.web.access import Tokens
from edibatch.interfaces.web.app import create_app

_GRACE_SECONDS = 10


@contextmanager
def listening(
    workspace: Workspace, tokens: Tokens, stop: threading.Event, host: str = "127.0.0.1", port: int = 0
) -> Iterator[str]:
    """Yields its URL. When the block ends, requests in hand are finished. If the server fails, it sets `stop`."""
    app = create_app(workspace, tokens)
    # No access log: an address can hold a document's key, and the audit trail has every action.
    config = uvicorn.Config(
        app, log_config=None, access_log=False, server_header=False, ws="none", timeout_graceful_shutdown=_GRACE_SECONDS
    )
    server = uvicorn.Server(config)

    def run(listener: socket.socket) -> None:
        try:
            server.run([listener])
        finally:
            stop.set()

    with _bound(host, port) as listener:
        url = f"http://{f'[{host}]' if ':' in host else host}:{listener.getsockname()[1]}"
        thread = threading.Thread(target=run, args=(listener,), name="http")
        thread.start()
        try:
            yield url
        finally:
            server.should_exit = True
            thread.join()


def _bound(host: str, port: int) -> socket.socket:
    try:
        listener = socket.create_server((host, port), family=socket.AF_INET6 if ":" in host else socket.AF_INET)
    except OSError as error:
        if error.errno == errno.EADDRINUSE:
            remedy = "Stop what is using it, or choose another with --port."
            raise UsageError(Problem("port-in-use", f"port {port} of {host} is already in use", remedy)) from None
        message = f"cannot listen on port {port} of {host}: {error.strerror}"
        raise UsageError(Problem("cannot-listen", message, "Check --host and --port.")) from None
    # Connections inherit this. Without it, a response's body waits 40 ms for its headers to be acknowledged.
    listener.setsockopt(socket.IPPROTO_TCP, socket.TCP_NODELAY, 1)
    return listener
