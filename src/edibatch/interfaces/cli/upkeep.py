"""The commands that look after the ledger."""

from __future__ import annotations

from pathlib import Path

import click

from edibatch import Workspace
from edibatch.interfaces.cli import formatting
from edibatch.interfaces.cli.command import command


@command("verify", formatting.verified)
def verify(workspace: Workspace) -> object:
    """Check that the ledger has lost, doubled and damaged nothing."""
    return workspace.verify()


@command("backup /backups/edi/", formatting.backed_up)
@click.argument("path", type=click.Path())
def backup(workspace: Workspace, path: str) -> object:
    """Write a verified copy of the ledger, to a new file or a folder."""
    return workspace.backup(path)


@command("restore /backups/edi/ledger-20270104-020000.db", formatting.restored)
@click.argument("file", type=click.Path(path_type=Path))
def restore(workspace: Workspace, file: Path) -> object:
    """Put a backup in place of a lost ledger, and stop every batch."""
    return workspace.restore(file)


@command("move postgresql://edi@db.example.com/ledger", formatting.moved)
@click.argument("url")
def move(workspace: Workspace, url: str) -> object:
    """Move the ledger from SQLite to an empty PostgreSQL database."""
    return workspace.move(url)


@command("purge --older-than 90d", formatting.purged)
@click.option("--older-than", metavar="AGE", help="As 90d or 12w.")
@click.option("--before", metavar="DATE", help="As 2027-01-31, in the workspace's time zone.")
def purge(workspace: Workspace, older_than: str | None, before: str | None) -> object:
    """Remove old bodies. Identities and counters stay, so nothing goes twice."""
    return workspace.purge(older_than, before)
