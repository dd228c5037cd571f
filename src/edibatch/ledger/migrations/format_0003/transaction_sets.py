"""Adds transaction sets, and the time from which a schedule last caught up."""

import sqlalchemy as sa
from alembic import op

from edibatch.ledger.migrations.format_0003 import ID, TEXT, create_partial_index


def upgrade() -> None:
    op.create_table(
        "transaction_sets",
        sa.Column("id", ID, primary_key=True, autoincrement=False),
        sa.Column("group_id", sa.BigInteger, nullable=False),
        sa.Column("reference", TEXT),
        sa.Column("members", sa.LargeBinary, nullable=False),
    )
    op.create_index("transaction_sets_group", "transaction_sets", ["group_id"])
    create_partial_index("transaction_sets_reference", "transaction_sets", ["reference"], "reference is not null")
    op.add_column("batches", sa.Column("caught_up_from", sa.BigInteger))
