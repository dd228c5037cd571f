"""An interchange's bytes, for Python, HTTP and the console."""

from __future__ import annotations

from edibatch.commands.context import Context
from edibatch.reports import interchanges


def download(context: Context, interchange_id: int) -> interchanges.File:
    """Returns an interchange's bytes, and records in the audit trail who took them."""
    with context.runtime.ledger().read() as connection:
        found = interchanges.history(connection, interchange_id)
        file = interchanges.file(connection, found)
    context.record("download", f"interchange {found.interchange.control_number} of partner {found.interchange.partner}")
    return file
