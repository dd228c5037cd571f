"""Incidents, the files that inboxes have filed, and the folder that the ledger is run from."""

import sqlalchemy as sa
from alembic import op

from edibatch.ledger.migrations.format_0003 import ID, TEXT


def upgrade() -> None:
    op.create_table(
        "incidents",
        sa.Column("id", ID, primary_key=True),
        sa.Column("kind", TEXT, nullable=False),
        sa.Column("name", TEXT, nullable=False),
        sa.Column("problems", sa.JSON, nullable=False),
        sa.Column("raised_at", sa.BigInteger, nullable=False),
        sa.Column("dismissed_at", sa.BigInteger),
        sqlite_autoincrement=True,
    )
    op.create_index("incidents_subject", "incidents", ["kind", "name"], unique=True)
    op.create_table(
        "filed_files",
        sa.Column("id", ID, primary_key=True),
        sa.Column("inbox", TEXT, nullable=False),
        sa.Column("path", TEXT, nullable=False),
        sa.Column("size", sa.BigInteger, nullable=False),
        sa.Column("filed_at", sa.BigInteger, nullable=False),
        sqlite_autoincrement=True,
    )
    op.create_index("filed_files_path", "filed_files", ["inbox", "path"])
    op.create_index("filed_files_time", "filed_files", ["filed_at"])
    op.create_table(
        "checkouts",
        sa.Column("id", ID, primary_key=True),
        sa.Column("host", TEXT, nullable=False),
        sa.Column("root", TEXT, nullable=False),
        sa.Column("locations", sa.JSON, nullable=False),
        sqlite_autoincrement=True,
    )
