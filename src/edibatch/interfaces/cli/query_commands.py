"""The commands that look, at the ledger or at any EDI file, and change nothing."""

from __future__ import annotations

from pathlib import Path

import click

from edibatch import Workspace
from edibatch.interfaces.cli import formatting, names
from edibatch.interfaces.cli.command import command


@command("status", formatting.status)
def status(workspace: Workspace) -> object:
    """Show what needs attention, and what each batch waits for."""
    return workspace.status()


@command("documents --state suspended", formatting.documents)
@click.option(
    "--state",
    metavar="STATE",
    shell_complete=names.states,
    help="suspended, waiting, released, delivered, accepted, rejected, discarded or skipped.",
)
@click.option("--key", metavar="KEY", help="Only this document's copies.")
@names.of_partner
@names.of_batch
@names.of_map
@click.option("--type", metavar="TYPE", help="As 850 or ORDERS.")
@click.option("--interchange", "control_number", metavar="NUMBER", help="Only those under this control number.")
def documents(workspace: Workspace, **where: str | None) -> object:
    """List documents, one line for each partner's copy."""
    return workspace.iter_documents(**where)


@command("trace 10442", formatting.traces)
@click.argument("key")
@names.of_partner
@names.of_map
def trace(workspace: Workspace, key: str, partner: str | None, map: str | None) -> object:
    """Follow a document from its source row to its acknowledgment."""
    return workspace.trace(key, partner, map)


@command("validate orders.edi --schema acme-850", formatting.validation)
@click.argument("files", nargs=-1, required=True, metavar="FILE...", type=click.Path(path_type=Path))
@click.option("--schema", metavar="NAME", help="A schema's name in schemas/, or its file.")
def validate(workspace: Workspace, files: tuple[Path, ...], schema: str | None) -> object:
    """Check any EDI file."""
    return workspace.validate(files, schema=schema)


@command("show orders.edi", lambda lines: lines)
@click.argument("file", type=click.Path(path_type=Path))
def show(workspace: Workspace, file: Path) -> object:
    """Print any EDI file, one segment a line."""
    return workspace.show(file)
