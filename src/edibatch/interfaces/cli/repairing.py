"""The commands that repair documents, deliveries and counters. Each is recorded in the audit trail."""

from __future__ import annotations

from typing import Any

import click

from edibatch import Workspace
from edibatch.interfaces.cli import formatting, names
from edibatch.interfaces.cli.command import command, together

_choosing = together(
    click.argument("keys", nargs=-1, metavar="[KEY]..."),
    click.option("--all", is_flag=True, help="All that are suspended."),
    click.option("--filter", metavar="SQL", help="Over their properties, and partner, batch, state and code."),
    click.option("--code", metavar="CODE", help="Those with this problem, as changed-after-release."),
    names.of_partner,
    names.of_batch,
    names.of_map,
)


@command("resume --code changed-after-release --partner acme", formatting.repaired)
@_choosing
@click.option("--discarded", is_flag=True, help="Bring back discarded documents instead.")
def resume(workspace: Workspace, keys: tuple[str, ...], **options: Any) -> object:
    """Check suspended documents again, and let the sound ones go."""
    return workspace.resume(keys, **options)


@command("discard 10442 --map invoice", formatting.repaired)
@_choosing
@click.option("--state", type=click.Choice(["suspended", "waiting", "rejected"]), help="Only those in this state.")
def discard(workspace: Workspace, keys: tuple[str, ...], **options: Any) -> object:
    """Give up on documents that are suspended, waiting or rejected."""
    return workspace.discard(keys, **options)


@command("resend 5001 --partner acme --rejected --rebuild", formatting.outcome)
@click.argument("control_number", required=False, metavar="[NUMBER]")
@click.option("--renumber", is_flag=True, help="The same documents, under new control numbers.")
@click.option("--rebuild", is_flag=True, help="The documents as their rows are now, under new control numbers.")
@click.option("--key", "keys", multiple=True, metavar="KEY", help="Only this document.")
@click.option("--rejected", is_flag=True, help="Only documents that were rejected.")
@names.of_partner
@names.of_map
@click.option("--port", metavar="NAME", shell_complete=names.ports, help="For the same bytes: only through this port.")
def resend(workspace: Workspace, control_number: str | None, **options: Any) -> object:
    """Send an interchange again: as it was, renumbered or rebuilt."""
    return workspace.resend(control_number, **options)


@command("settle 42 --arrived", formatting.outcome)
@click.argument("delivery", type=click.IntRange(1, 2**63 - 1))
@click.option(
    "--arrived/--lost", required=True, default=None, help="Whether the partner has it. A lost one is sent afresh."
)
def settle(workspace: Workspace, delivery: int, arrived: bool) -> object:
    """Say what became of a delivery that is in doubt.

    DELIVERY is the number that `status` shows.
    """
    return workspace.settle(delivery, arrived)


@command("numbers acme --interchange 5001", formatting.numbers)
@click.argument("partner", required=False, shell_complete=names.partners)
@click.option("--interchange", type=int, help="Set the next ISA13 or UNB05.")
@click.option("--group", type=int, help="Set the next GS06 or UNG05.")
@click.option("--document", type=int, help="Set the next ST02 or UNH01, where they run on.")
@click.option("--force", is_flag=True, help="Allow going back to numbers that may have been used.")
def numbers(workspace: Workspace, partner: str | None, **options: Any) -> object:
    """Show the next control numbers, or set them."""
    return workspace.numbers(partner, **options)
