"""What remote inboxes remember, whether a delivery has been replayed, and a plain name for its version."""

import sqlalchemy as sa
from alembic import op

from edibatch.ledger.migrations.format_0003 import ID, TEXT, create_partial_index


def upgrade() -> None:
    op.execute("alter table deliveries rename column turn to version")
    op.add_column("deliveries", sa.Column("replayed", sa.Boolean))
    op.execute("update deliveries set replayed = true where state = 'awaiting_receipt' and failures > 0")
    op.create_table(
        "read_files",
        sa.Column("id", ID, primary_key=True),
        sa.Column("key", TEXT, nullable=False),
        sqlite_autoincrement=True,
    )
    op.create_index("read_files_key", "read_files", ["key"], unique=True)
    op.create_table(
        "as2_messages",
        sa.Column("id", ID, primary_key=True),
        sa.Column("inbox", TEXT, nullable=False),
        sa.Column("sender", TEXT, nullable=False),
        sa.Column("digest", TEXT, nullable=False),
        sa.Column("message_id", TEXT, nullable=False),
        sa.Column("received_at", sa.BigInteger, nullable=False),
        sa.Column("mdn_url", TEXT),
        sa.Column("mdn_headers", sa.JSON),
        sa.Column("mdn_body", sa.LargeBinary),
        sa.Column("failures", sa.Integer, nullable=False),
        sa.Column("attempted_at", sa.BigInteger),
        sa.Column("next_attempt_at", sa.BigInteger),
        sqlite_autoincrement=True,
    )
    op.create_index("as2_messages_identity", "as2_messages", ["sender", "digest", "message_id"], unique=True)
    create_partial_index("as2_messages_unanswered", "as2_messages", ["id"], "mdn_body is not null")
