"""The commands that take documents in and send them."""

from __future__ import annotations

from pathlib import Path

import click

from edibatch import Workspace
from edibatch.interfaces.cli import formatting, names
from edibatch.interfaces.cli.command import command


@command("run --flush", formatting.outcome)
@click.argument("maps", nargs=-1, metavar="[MAP]...", shell_complete=names.maps)
@click.option("--flush", is_flag=True, help="Release all that waits, whatever the rules say.")
@click.option("--baseline", is_flag=True, help="Record what the sources hold as already sent, and send nothing.")
def run(workspace: Workspace, maps: tuple[str, ...], flush: bool, baseline: bool) -> object:
    """Make one pass: read, route, release what is due, deliver."""
    return workspace.run(maps, flush=flush, baseline=baseline)


def _properties(context: click.Context, option: click.Parameter, pairs: tuple[str, ...]) -> dict[str, str]:
    if wrong := [pair for pair in pairs if "=" not in pair]:
        raise click.BadParameter(f"write NAME=VALUE, not {wrong[0]}")
    return dict(pair.split("=", 1) for pair in pairs)


@command("submit orders.edi --set partner=acme", formatting.outcome)
@click.argument("files", nargs=-1, required=True, metavar="FILE...", type=click.Path(path_type=Path))
@click.option(
    "--set", "given", multiple=True, metavar="NAME=VALUE", callback=_properties, help="A property of its documents."
)
def submit(workspace: Workspace, files: tuple[Path, ...], given: dict[str, str]) -> object:
    """Take in EDI, BizTalk XML, control messages or acknowledgments.

    The next pass releases and delivers them.
    """
    return workspace.submit(files, set=given)


@command("release acme-orders", formatting.outcome)
@names.batch_argument
def release(workspace: Workspace, batch: str) -> object:
    """Send what waits in a batch, now."""
    return workspace.release(batch)


@command("start acme-orders", formatting.outcome)
@names.batch_argument
def start(workspace: Workspace, batch: str) -> object:
    """Let a stopped batch release again."""
    return workspace.start(batch)


@command("stop acme-orders --hold", formatting.outcome)
@names.batch_argument
@click.option("--hold", is_flag=True, help="Keep what waits, too.")
def stop(workspace: Workspace, batch: str, hold: bool) -> object:
    """Send what waits in a batch, then hold what comes."""
    return workspace.stop(batch, hold)
