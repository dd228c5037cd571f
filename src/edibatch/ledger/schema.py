"""The whole of the ledger's format: its number, and the tables of every topic.

Every table but `identity` has an `id` as its first column, by which `backup` and `move` page through it.
"""

from edibatch.core.problems import LedgerError, Problem
from edibatch.ledger import (
    access_tables,
    intake_tables,
    received_tables,
    reference_tables,
    service_tables,
    set_tables,
    tables,
    transport_tables,
)
from edibatch.ledger.table_parts import metadata

__all__ = ["REVISION", "TOPICS", "metadata", "too_new"]

REVISION = "0003"

TOPICS = [
    tables,
    access_tables,
    intake_tables,
    received_tables,
    reference_tables,
    service_tables,
    set_tables,
    transport_tables,
]
"""The modules that declare tables. Importing one adds its tables to `metadata`."""


def too_new(revision: str) -> LedgerError:
    message = f"the ledger was written by a newer release of edibatch (format {revision})"
    return LedgerError(Problem("ledger-too-new", message, "Upgrade edibatch here. The ledger was not changed."))
