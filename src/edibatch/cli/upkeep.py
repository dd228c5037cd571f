"""The commands that look after the ledger."""

from __future__ import annotations

from collections.abc import Iterator
from pathlib import Path
from typing import TYPE_CHECKING

import click

from edibatch import Workspace
from edibatch.cli.app import command
from edibatch.core.plain import counted

if TYPE_CHECKING:
    from edibatch.upkeep.purging import Purged
    from edibatch.upkeep.relocating import Copied, Restored
    from edibatch.upkeep.verifying import Verification


def _verified(result: Verification) -> Iterator[str]:
    yield from (f"Note: {note}." for note in result.notes)
    yield from (problem.describe() for problem in result.problems)
    if not result.problems:
        held = f"{counted(result.documents, 'document')} and {counted(result.interchanges, 'interchange')}"
        yield f"The ledger is sound: {held}."


def _backed_up(result: Copied) -> Iterator[str]:
    yield from _verified(result.verification)
    yield f"Wrote {result.to}."


def _moved(result: Copied) -> Iterator[str]:
    yield from _verified(result.verification)
    yield f"Moved it to {result.to}, and closed the old one. Now set `store` in edibatch.yaml to the new URL."


def _restored(result: Restored) -> Iterator[str]:
    yield from _verified(result.verification)
    since = f"{result.last_sealed_at:%Y-%m-%d %H:%M:%S %Z}" if result.last_sealed_at else "it was made"
    yield f"Restored it to {result.to}. It knows of nothing sent after {since}, so every batch is stopped. In order:"
    yield "  1. `edibatch numbers PARTNER --interchange N --group N`, past the last numbers that each partner has."
    yield "  2. `edibatch run --baseline`, with only rows that have gone in the sources. Otherwise they go again."
    yield f"  3. `edibatch discard` what has gone of the {counted(result.waiting, 'waiting document')}."
    yield f"  4. `edibatch settle` the {counted(result.in_doubt, 'delivery', 'deliveries')} in doubt; see `status`."
    yield "  5. `edibatch start BATCH` for each batch."


def _purged(result: Purged) -> Iterator[str]:
    yield (
        f"Purged the bodies of {counted(result.documents, 'document')}, {counted(result.interchanges, 'interchange')} "
        f"and {counted(result.acknowledgments, 'acknowledgment')} from before {result.before:%Y-%m-%d %H:%M %Z}."
    )
    if result.kept:
        yield f"Kept {counted(result.kept, 'older interchange')}: undelivered, rejected or overdue. See `status`."
    yield from (problem.describe() for problem in result.problems)


@command("verify", _verified)
def verify(workspace: Workspace) -> object:
    """Check that the ledger has lost, doubled and damaged nothing."""
    return workspace.verify()


@command("backup /backups/edi/", _backed_up)
@click.argument("path", type=click.Path())
def backup(workspace: Workspace, path: str) -> object:
    """Write a verified copy of the ledger to a new file, or into a folder."""
    return workspace.backup(path)


@command("restore /backups/edi/ledger-20270104-020000.db", _restored)
@click.argument("file", type=click.Path(path_type=Path))
def restore(workspace: Workspace, file: Path) -> object:
    """Put a backup in place of a lost ledger, with every batch stopped."""
    return workspace.restore(file)


@command("move postgresql://edi@db.example.com/ledger", _moved)
@click.argument("url")
def move(workspace: Workspace, url: str) -> object:
    """Move the ledger from SQLite to an empty PostgreSQL database."""
    return workspace.move(url)


@command("purge --older-than 90d", _purged)
@click.option("--older-than", metavar="AGE", help="As 90d or 12w.")
@click.option("--before", metavar="DATE", help="As 2027-01-31, in the workspace's time zone.")
def purge(workspace: Workspace, older_than: str | None, before: str | None) -> object:
    """Remove old bodies. Identities and counters stay, so nothing goes twice."""
    return workspace.purge(older_than, before)
