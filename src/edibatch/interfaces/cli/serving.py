"""The commands that keep running."""

from __future__ import annotations

import signal
import sys
import threading
from collections.abc import Iterator
from contextlib import ExitStack, contextmanager
from pathlib import Path
from tempfile import TemporaryDirectory
from typing import TYPE_CHECKING
from urllib.parse import quote

import click

from edibatch import Workspace
from edibatch.interfaces.cli.command import own_command
from edibatch.interfaces.cli.output import print_lines
from edibatch.interfaces.cli.parameters import open_workspace

if TYPE_CHECKING:
    from edibatch.interfaces.web.server import Certificate

_FILE = click.Path(exists=True, dir_okay=False, path_type=Path)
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
@click.option("--as2-port", type=click.IntRange(0, 65535), help="Also listen here, for AS2 and nothing else.")
@click.option("--as2-host", help="The address for --as2-port. Default: that of --host.")
@click.option("--tls-certificate", type=_FILE, help="Serve HTTPS with this PEM certificate and its key.")
@click.option("--tls-key", type=_FILE, help="The key, if it is not in the certificate's file.")
def serve(
    port: int,
    host: str,
    log_format: str | None,
    no_http: bool,
    as2_port: int | None,
    as2_host: str | None,
    tls_certificate: Path | None,
    tls_key: Path | None,
) -> None:
    """The token is EDIBATCH_TOKEN, or else one that is generated and printed.

    EDIBATCH_READ_TOKEN adds a read-only one.
    """
    from edibatch.interfaces.web.server import Certificate

    if tls_key and not tls_certificate:
        raise click.UsageError("--tls-key needs --tls-certificate.")
    if as2_host and as2_port is None:
        raise click.UsageError("--as2-host needs --as2-port.")
    certificate = Certificate(tls_certificate, tls_key) if tls_certificate else None
    stop = _stop_on_signal()
    _log(log_format)
    with open_workspace() as workspace, ExitStack() as stack:
        if not no_http:
            stack.enter_context(_http(workspace, stop, host, port, certificate))
        if as2_port is not None:
            stack.enter_context(_as2(workspace, stop, as2_host or host, as2_port, certificate))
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
def _http(
    workspace: Workspace, stop: threading.Event, host: str, port: int, certificate: Certificate | None = None
) -> Iterator[None]:
    from edibatch.interfaces.web.access import Tokens
    from edibatch.interfaces.web.server import listening

    tokens = Tokens.from_environment()
    # No address is announced for a workspace that cannot run.
    with listening(workspace, tokens, stop, host, port, certificate=certificate) as url, workspace.runtime.serving():
        print_lines([f"Listening on {url}"])
        if tokens.generated:
            print_lines([f"Token: {tokens.operator}", f"Console: {url}/#token={quote(tokens.operator)}"])
        yield


@contextmanager
def _as2(
    workspace: Workspace, stop: threading.Event, host: str, port: int, certificate: Certificate | None
) -> Iterator[None]:
    from edibatch.interfaces.web.access import Tokens
    from edibatch.interfaces.web.server import listening

    with listening(
        workspace, Tokens.from_environment(), stop, host, port, certificate=certificate, as2_only=True
    ) as url:
        workspace.runtime.pipeline()  # So that no address is announced for a workspace that cannot run.
        print_lines([f"Receiving AS2 at {url}/as2"])
        yield
