"""Users with tokens of their own, the keys of requests that must not act twice, and dismissed acknowledgments."""

from __future__ import annotations

import sqlalchemy as sa
from alembic import op

from edibatch.ledger.migrations.format_0003 import ID, TEXT


def upgrade() -> None:
    op.add_column("acknowledgments", sa.Column("dismissed_at", sa.BigInteger))
    op.create_table(
        "users",
        sa.Column("id", ID, primary_key=True),
        sa.Column("name", TEXT, nullable=False),
        sa.Column("role", TEXT, nullable=False),
        sa.Column("token_hash", TEXT, nullable=False),
        sa.Column("added_at", sa.BigInteger, nullable=False),
        sqlite_autoincrement=True,
    )
    op.create_index("users_name", "users", ["name"], unique=True)
    op.create_index("users_token", "users", ["token_hash"], unique=True)
    op.create_table(
        "idempotency_keys",
        sa.Column("id", ID, primary_key=True),
        sa.Column("user_name", TEXT, nullable=False),
        sa.Column("key", TEXT, nullable=False),
        sa.Column("request_digest", TEXT, nullable=False),
        sa.Column("started_at", sa.BigInteger, nullable=False),
        sa.Column("status", sa.Integer),
        sa.Column("headers", sa.JSON),
        sa.Column("body", sa.LargeBinary),
        sqlite_autoincrement=True,
    )
    op.create_index("idempotency_keys_key", "idempotency_keys", ["key", "user_name"], unique=True)
    op.create_index("idempotency_keys_started", "idempotency_keys", ["started_at"])
