"""What partners send us, its rows, and our acknowledgments."""

import sqlalchemy as sa
from alembic import op

from edibatch.ledger.migrations.format_0003 import ID, TEXT, create_partial_index


def upgrade() -> None:
    op.create_table(
        "received_files",
        sa.Column("id", ID, primary_key=True),
        sa.Column("name", TEXT, nullable=False),
        sa.Column("properties", sa.JSON, nullable=False),
        sa.Column("bytes", sa.BigInteger, nullable=False),
        sa.Column("received_at", sa.BigInteger, nullable=False),
        sa.Column("purged", sa.Boolean, nullable=False),
        sqlite_autoincrement=True,
    )
    create_partial_index("received_files_kept", "received_files", ["received_at"], "not purged")
    op.create_table(
        "received_file_parts",
        sa.Column("id", ID, primary_key=True),
        sa.Column("file_id", sa.BigInteger, nullable=False),
        sa.Column("content", sa.LargeBinary, nullable=False),
        sqlite_autoincrement=True,
    )
    op.create_index("received_file_parts_file", "received_file_parts", ["file_id", "id"])
    op.create_table(
        "received_interchanges",
        sa.Column("id", ID, primary_key=True),
        sa.Column("file_id", sa.BigInteger, nullable=False),
        sa.Column("partner_id", sa.BigInteger, nullable=False),
        sa.Column("standard", TEXT, nullable=False),
        sa.Column("envelope", sa.JSON, nullable=False),
        sa.Column("control_number", TEXT, nullable=False),
        sa.Column("digest", TEXT, nullable=False),
        sa.Column("first_document_id", sa.BigInteger, nullable=False),
        sa.Column("documents", sa.Integer, nullable=False),
        sqlite_autoincrement=True,
    )
    op.create_index("received_interchanges_digest", "received_interchanges", ["digest"], unique=True)
    op.create_index("received_interchanges_file", "received_interchanges", ["file_id"])
    op.create_index("received_interchanges_number", "received_interchanges", ["control_number"])
    op.create_table(
        "received_packs",
        sa.Column("id", ID, primary_key=True),
        sa.Column("interchange_id", sa.BigInteger, nullable=False),
        sa.Column("content", sa.LargeBinary, nullable=False),
        sqlite_autoincrement=True,
    )
    op.create_index("received_packs_interchange", "received_packs", ["interchange_id"])
    op.create_table(
        "received_documents",
        sa.Column("id", ID, primary_key=True, autoincrement=False),
        sa.Column("interchange_id", sa.BigInteger, nullable=False),
        sa.Column("partner_id", sa.BigInteger, nullable=False),
        sa.Column("test", sa.Boolean, nullable=False),
        sa.Column("type", TEXT, nullable=False),
        sa.Column("map", TEXT, nullable=False),
        sa.Column("key", TEXT, nullable=False),
        sa.Column("digest", sa.BigInteger, nullable=False),
        sa.Column("state", TEXT, nullable=False),
        sa.Column("received_at", sa.BigInteger, nullable=False),
        sa.Column("pack_id", sa.BigInteger, nullable=False),
        sa.Column("slot", sa.Integer, nullable=False),
        sa.Column("row_set_id", sa.BigInteger),
        sa.Column("problems", sa.JSON),
        sa.Column("cause", TEXT),
        sa.Column("notes", sa.JSON),
        sa.Column("stamp", TEXT),
        sa.Column("approved", sa.Boolean),
        sa.Column("owed_ports", sa.JSON),
    )
    op.create_index("received_documents_digest", "received_documents", ["digest"])
    op.create_index("received_documents_key", "received_documents", ["key"])
    create_partial_index("received_documents_rejected", "received_documents", ["id"], "state = 'rejected'")
    create_partial_index("received_documents_suspended", "received_documents", ["id"], "state = 'suspended'")
    op.create_table(
        "row_sets",
        sa.Column("id", ID, primary_key=True),
        sa.Column("interchange_id", sa.BigInteger, nullable=False),
        sa.Column("partner_id", sa.BigInteger, nullable=False),
        sa.Column("test", sa.Boolean, nullable=False),
        sa.Column("map", TEXT, nullable=False),
        sa.Column("map_digest", TEXT, nullable=False),
        sa.Column("document_ids", sa.JSON, nullable=False),
        sa.Column("first_document_id", sa.BigInteger, nullable=False),
        sa.Column("last_document_id", sa.BigInteger, nullable=False),
        sa.Column("ports", sa.JSON),
        sa.Column("again", sa.Boolean, nullable=False),
        sa.Column("token", TEXT),
        sa.Column("export_id", sa.BigInteger),
        sa.Column("content", sa.LargeBinary),
        sqlite_autoincrement=True,
    )
    create_partial_index("row_sets_export", "row_sets", ["export_id"], "export_id is not null")
    op.create_index("row_sets_interchange", "row_sets", ["interchange_id"])
    op.create_index("row_sets_map", "row_sets", ["map", "id"])
    create_partial_index("row_sets_waiting", "row_sets", ["partner_id", "id"], "export_id is null")
    op.create_table(
        "row_files",
        sa.Column("id", ID, primary_key=True),
        sa.Column("export_id", sa.BigInteger, nullable=False),
        sa.Column("partner_id", sa.BigInteger, nullable=False),
        sa.Column("test", sa.Boolean, nullable=False),
        sa.Column("map", TEXT, nullable=False),
        sa.Column("format", TEXT, nullable=False),
        sa.Column("name", TEXT, nullable=False),
        sa.Column("media_type", TEXT, nullable=False),
        sa.Column("bytes", sa.BigInteger, nullable=False),
        sa.Column("made_at", sa.BigInteger, nullable=False),
        sa.Column("content", sa.LargeBinary),
        sqlite_autoincrement=True,
    )
    op.create_index("row_files_export", "row_files", ["export_id"])
    op.create_table(
        "row_file_numbers",
        sa.Column("id", ID, primary_key=True),
        sa.Column("series", TEXT, nullable=False),
        sa.Column("last", sa.BigInteger, nullable=False),
        sqlite_autoincrement=True,
    )
    op.create_index("row_file_numbers_series", "row_file_numbers", ["series"], unique=True)
    op.create_table(
        "replies",
        sa.Column("id", ID, primary_key=True),
        sa.Column("interchange_id", sa.BigInteger, nullable=False),
        sa.Column("partner_id", sa.BigInteger, nullable=False),
        sa.Column("type", TEXT, nullable=False),
        sa.Column("content", sa.LargeBinary),
        sa.Column("sealed_id", sa.BigInteger),
        sqlite_autoincrement=True,
    )
    op.create_index("replies_interchange", "replies", ["interchange_id"])
    create_partial_index("replies_waiting", "replies", ["id"], "sealed_id is null")
    op.create_table(
        "unread_segments",
        sa.Column("id", ID, primary_key=True),
        sa.Column("partner_id", sa.BigInteger, nullable=False),
        sa.Column("map", TEXT, nullable=False),
        sa.Column("map_digest", TEXT, nullable=False),
        sa.Column("tag", TEXT, nullable=False),
        sa.Column("qualifier", TEXT, nullable=False),
        sa.Column("first_seen_at", sa.BigInteger, nullable=False),
        sqlite_autoincrement=True,
    )
    op.create_index("unread_segments_map", "unread_segments", ["partner_id", "map"])
    op.create_table(
        "inbound_keys",
        sa.Column("id", ID, primary_key=True),
        sa.Column("map", TEXT, nullable=False),
        sa.Column("type", TEXT, nullable=False),
        sa.Column("names", sa.JSON, nullable=False),
        sa.Column("until", sa.BigInteger),
        sqlite_autoincrement=True,
    )
    op.create_table(
        "holds",
        sa.Column("id", ID, primary_key=True),
        sa.Column("name", TEXT, nullable=False),
        sa.Column("by_restore", sa.Boolean, nullable=False),
        sqlite_autoincrement=True,
    )
    op.create_index("holds_name", "holds", ["name"], unique=True)
    op.add_column("deliveries", sa.Column("row_file_id", sa.BigInteger))
    create_partial_index("deliveries_row_file", "deliveries", ["row_file_id"], "row_file_id is not null")
