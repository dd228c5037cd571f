"""The commands that look and change nothing."""

from __future__ import annotations

import sys
from pathlib import Path

import click

from edibatch import Workspace
from edibatch.cli import describing
from edibatch.cli.app import command
from edibatch.cli.output import print_json, print_lines


@command("check", describing.findings)
def check(workspace: Workspace) -> object:
    """Find every mistake in the configuration, maps and schemas."""
    return workspace.check()


@command("render purchase-order --partner acme -o orders.edi")
@click.argument("map")
@click.option("--partner", help="Only this partner's documents, with its delimiters and schemas.")
@click.option(
    "-o", "--output", type=click.Path(dir_okay=False, path_type=Path), help="A file, in place of standard output."
)
@click.option("--against", type=click.Path(path_type=Path), help="Show the differences from what another system sent.")
@click.option("--json", "summary", is_flag=True, help="Print JSON.")
def render(
    workspace: Workspace, map: str, partner: str | None, output: Path | None, against: Path | None, summary: bool
) -> object:
    """Check a map's documents and write them without an envelope.

    It stores nothing and draws no numbers.
    """
    to_terminal = not (output or against or summary)
    result = workspace.render(map, partner, sys.stdout.buffer if to_terminal else output, against=against)
    if summary:
        print_json(result)
    else:
        sys.stdout.flush()
        print_lines([""] if to_terminal and sys.stdout.isatty() else [])
        print_lines(describing.rendering(result), error=to_terminal)
    return result


@command("status", describing.status)
def status(workspace: Workspace) -> object:
    """Show what needs attention, and what each batch waits for."""
    return workspace.status()


@command("documents --state suspended", describing.documents)
@click.option("--state", help="suspended, waiting, released, delivered, accepted, rejected, discarded or skipped.")
@click.option("--key")
@click.option("--partner")
@click.option("--batch")
@click.option("--map")
@click.option("--type", help="As 850 or ORDERS.")
@click.option("--interchange", "control_number", metavar="NUMBER", help="Its control number.")
def documents(workspace: Workspace, **where: str | None) -> object:
    """List documents, one line for each partner's copy."""
    return workspace.iter_documents(**where)


@command("trace 10442", describing.traces)
@click.argument("key")
@click.option("--partner")
@click.option("--map")
def trace(workspace: Workspace, key: str, partner: str | None, map: str | None) -> object:
    """Follow a document from its source row to its acknowledgment."""
    return workspace.trace(key, partner, map)
