"""The commands that keep running."""

from __future__ import annotations

import signal
import sys
import threading
from collections.abc import Iterator
from contextlib import ExitStack, contextmanager
from pathlib import Path
from tempfile import TemporaryDirectory
from urllib.parse import quote

import click

from edibatch import Workspace
from edibatch.interfaces.cli.command import own_command
from edibatch.interfaces.cli.output import print_lines
from edibatch.interfaces.cli.parameters import open_workspace

_port = click.option(
    "--port", type=click.IntRange(0, 65535), default=8080, show_default=True, help="0 takes a free one."
)
_host = click.option("--host", default="127.0.0.1", show_default=True, help="The address to listen on.")
_log_format = click.option(
    "--log-format", type=click.Choice(["text", "json"]), help="Default: text on a terminal, else json."
)


@own_command("serve --port 8080")
@_port
@_host
@_log_format
@click.option("--no-http", is_flag=True, help="Only make passes: no API and no console.")
def serve(port: int, host: str, log_format: str | None, no_http: bool) -> None:
    """The token is EDIBATCH_TOKEN, or else one that is generated and printed.

    EDIBATCH_READ_TOKEN adds a read-only one.
    """
    stop = _stop_on_signal()
    _log(log_format)
    with open_workspace() as workspace, ExitStack() as stack:
        if not no_http:
            stack.enter_context(_http(workspace, stop, host, port))
        workspace.serve(stop)


@own_command("demo")
@_port
@_host
@_log_format
def demo(port: int, host: str, log_format: str | None) -> None:
    from edibatch.interfaces.web.demo import answering, populate

    stop = _stop_on_signal()
    with TemporaryDirectory(prefix="edibatch-") as scratch, Workspace(Path(scratch) / "demo", env="") as workspace:
        print_lines([f"Making two weeks of traffic in {workspace.root}", "It is removed when you press Ctrl+C."])
        populate(workspace.root, workspace.now())
        _log(log_format)
        with _http(workspace, stop, host, port), answering(workspace.root, stop):
            workspace.serve(stop)


def _stop_on_signal() -> threading.Event:
    stop = threading.Event()
    for each in (signal.SIGINT, signal.SIGTERM):
        signal.signal(each, lambda *_: stop.set())
    return stop


def _log(log_format: str | None) -> None:
    from edibatch.interfaces.web import logs

    logs.configure(as_json=log_format == "json" if log_format else not sys.stderr.isatty())


@contextmanager
def _http(workspace: Workspace, stop: threading.Event, host: str, port: int) -> Iterator[None]:
    from edibatch.interfaces.web.access import Tokens
    from edibatch.interfaces.web.server import listening

    tokens = Tokens.from_environment()
    # No address is announced for a workspace that cannot run.
    with listening(workspace, tokens, stop, host, port) as url, workspace.runtime.serving():
        print_lines([f"Listening on {url}"])
        if tokens.generated:
            print_lines([f"Token: {tokens.operator}", f"Console: {url}/#token={quote(tokens.operator)}"])
        yield
