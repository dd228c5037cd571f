"""The ledger of release 0.2.0."""

from importlib import import_module

revision = "0003"
down_revision = "0002"

STEPS: list[str] = [
    # Modules of format_0003, each with an `upgrade()`, in the order in which they run.
    "bodies",
    "copies",
    "access",
    "service",
    "transports",
    "transaction_sets",
    "received",
    "references",
]


def upgrade() -> None:
    for step in STEPS:
        import_module(f"edibatch.ledger.migrations.format_0003.{step}").upgrade()
