"""The first ledger."""

import sqlalchemy as sa
from alembic import op

revision = "0001"
down_revision = None

ID = sa.BigInteger().with_variant(sa.Integer(), "sqlite")
TEXT = sa.Text().with_variant(sa.Text(collation="C"), "postgresql")


def upgrade() -> None:
    op.create_table(
        "identity",
        sa.Column("ledger", TEXT, primary_key=True),
        sa.Column("moved_to", TEXT),
        sa.Column("moved", sa.Boolean, nullable=False),
    )
    op.create_table(
        "configurations",
        sa.Column("id", ID, primary_key=True),
        sa.Column("digest", TEXT, nullable=False),
        sa.Column("edited_at", sa.BigInteger, nullable=False),
        sa.Column("applied", sa.Boolean, nullable=False),
        sqlite_autoincrement=True,
    )
    op.create_table(
        "maps",
        sa.Column("id", ID, primary_key=True),
        sa.Column("name", TEXT, nullable=False),
        sa.Column("type", TEXT, nullable=False),
        sa.Column("key", sa.JSON, nullable=False),
        sa.Column("retired", sa.Boolean, nullable=False),
        sa.Column("turn", sa.BigInteger, nullable=False),
        sa.Column("stamp", TEXT),
        sa.Column("marks", sa.JSON),
        sqlite_autoincrement=True,
    )
    op.create_index("maps_name", "maps", ["name"], unique=True)
    op.create_table(
        "revisions",
        sa.Column("id", ID, primary_key=True),
        sa.Column("map_id", sa.BigInteger, nullable=False),
        sa.Column("digest", TEXT, nullable=False),
        sa.Column("reading", TEXT, nullable=False),
        sqlite_autoincrement=True,
    )
    op.create_index("revisions_digest", "revisions", ["map_id", "digest"], unique=True)
    op.create_table(
        "addresses",
        sa.Column("id", ID, primary_key=True),
        sa.Column("standard", TEXT, nullable=False),
        sa.Column("sender", TEXT, nullable=False),
        sa.Column("receiver", TEXT, nullable=False),
        sa.Column("test", sa.Boolean, nullable=False),
        sqlite_autoincrement=True,
    )
    op.create_index("addresses_ids", "addresses", ["sender", "receiver", "standard", "test"], unique=True)
    op.create_table(
        "partners",
        sa.Column("id", ID, primary_key=True),
        sa.Column("name", TEXT, nullable=False),
        sa.Column("former_names", sa.JSON),
        sa.Column("address_id", sa.BigInteger, nullable=False),
        sa.Column("configured", sa.Boolean, nullable=False),
        sqlite_autoincrement=True,
    )
    op.create_table(
        "batches",
        sa.Column("id", ID, primary_key=True),
        sa.Column("name", TEXT, nullable=False),
        sa.Column("former_names", sa.JSON),
        sa.Column("partner_id", sa.BigInteger, nullable=False),
        sa.Column("configured", sa.Boolean, nullable=False),
        sa.Column("stopped", sa.Boolean, nullable=False),
        sa.Column("scheduled_to", sa.BigInteger, nullable=False),
        sa.Column("schedule", TEXT),
        sa.Column("releases", sa.BigInteger, nullable=False),
        sa.Column("active_from", sa.BigInteger),
        sa.Column("due_through", sa.BigInteger),
        sa.Column("due_reason", TEXT),
        sqlite_autoincrement=True,
    )
    op.create_table(
        "triggers",
        sa.Column("id", ID, primary_key=True),
        sa.Column("batch_id", sa.BigInteger, nullable=False),
        sa.Column("action", TEXT, nullable=False),
        sa.Column("actor", TEXT, nullable=False),
        sqlite_autoincrement=True,
    )
    op.create_table(
        "queues",
        sa.Column("id", ID, primary_key=True, autoincrement=False),
        sa.Column("batch_id", sa.BigInteger, nullable=False),
        sa.Column("partition", TEXT, nullable=False),
        sa.Column("envelope", TEXT, nullable=False),
        sa.Column("urgency", TEXT, nullable=False),
    )
    _unique("queues_batch", "queues", ["batch_id", "envelope", "urgency"], long="partition")
    op.create_table(
        "kinds",
        sa.Column("id", ID, primary_key=True),
        sa.Column("type", TEXT, nullable=False),
        sa.Column("kind", TEXT, nullable=False),
        sqlite_autoincrement=True,
    )
    _unique("kinds_kind", "kinds", [], long="kind")
    op.create_table(
        "packs",
        sa.Column("id", ID, primary_key=True, autoincrement=False),
        sa.Column("content", sa.LargeBinary, nullable=False),
    )
    op.create_table(
        "copies",
        sa.Column("id", ID, primary_key=True, autoincrement=False),
        sa.Column("key", TEXT, nullable=False),
        sa.Column("map_id", sa.BigInteger, nullable=False),
        sa.Column("partner_id", sa.BigInteger, nullable=False),
        sa.Column("edition", sa.Integer, nullable=False),
        sa.Column("state", TEXT, nullable=False),
        sa.Column("kind_id", sa.BigInteger, nullable=False),
        sa.Column("fingerprint", sa.BigInteger, nullable=False),
        sa.Column("revision_id", sa.BigInteger, nullable=False),
        sa.Column("received_at", sa.BigInteger, nullable=False),
        sa.Column("address_id", sa.BigInteger),
        sa.Column("approved", sa.Boolean, nullable=False),
        sa.Column("queue_id", sa.BigInteger),
        sa.Column("pack_id", sa.BigInteger),
        sa.Column("slot", sa.Integer, nullable=False),
        sa.Column("characters", sa.Integer, nullable=False),
        sa.Column("bytes", sa.Integer, nullable=False),
        sa.Column("group_id", sa.BigInteger),
        sa.Column("problems", sa.JSON),
        sa.Column("cause", TEXT),
    )
    _partial("copies_cause", "copies", ["cause", "id"], "state = 'suspended'")
    _partial("copies_group", "copies", ["group_id"], "group_id is not null")
    op.create_index("copies_identity", "copies", ["key", "map_id", "partner_id", "edition"], unique=True)
    _partial("copies_rejected", "copies", ["id"], "state = 'rejected'")
    _partial("copies_suspended", "copies", ["id"], "state = 'suspended'")
    _partial("copies_waiting", "copies", ["queue_id", "id"], "state = 'waiting'")
    op.create_table(
        "counters",
        sa.Column("id", ID, primary_key=True),
        sa.Column("address_id", sa.BigInteger, nullable=False),
        sa.Column("series", TEXT, nullable=False),
        sa.Column("next", sa.BigInteger, nullable=False),
        sqlite_autoincrement=True,
    )
    op.create_index("counters_series", "counters", ["address_id", "series"], unique=True)
    op.create_table(
        "interchanges",
        sa.Column("id", ID, primary_key=True, autoincrement=False),
        sa.Column("partner_id", sa.BigInteger, nullable=False),
        sa.Column("batch_id", sa.BigInteger, nullable=False),
        sa.Column("address_id", sa.BigInteger, nullable=False),
        sa.Column("sequence", sa.BigInteger, nullable=False),
        sa.Column("number", sa.BigInteger, nullable=False),
        sa.Column("control_number", TEXT, nullable=False),
        sa.Column("documents", sa.Integer, nullable=False),
        sa.Column("bytes", sa.BigInteger, nullable=False),
        sa.Column("reason", TEXT, nullable=False),
        sa.Column("sealed_at", sa.BigInteger, nullable=False),
        sa.Column("delivered_at", sa.BigInteger),
        sa.Column("acknowledged_at", sa.BigInteger),
        sa.Column("accepted", sa.Integer, nullable=False),
        sa.Column("rejected", sa.Integer, nullable=False),
    )
    op.create_index("interchanges_number", "interchanges", ["control_number"])
    op.create_index("interchanges_sealed", "interchanges", ["sealed_at", "documents", "accepted", "rejected"])
    op.create_index("interchanges_sequence", "interchanges", ["address_id", "sequence"], unique=True)
    _partial("interchanges_unanswered", "interchanges", ["partner_id", "delivered_at"], "acknowledged_at is null")
    op.create_table(
        "contents",
        sa.Column("id", ID, primary_key=True, autoincrement=False),
        sa.Column("content", sa.LargeBinary, nullable=False),
    )
    op.create_table(
        "groups",
        sa.Column("id", ID, primary_key=True, autoincrement=False),
        sa.Column("interchange_id", sa.BigInteger, nullable=False),
        sa.Column("number", sa.BigInteger),
        sa.Column("control_number", TEXT),
        sa.Column("kind_id", sa.BigInteger, nullable=False),
        sa.Column("documents", sa.Integer, nullable=False),
        sa.Column("first_document", sa.BigInteger, nullable=False),
        sa.Column("numbering", sa.JSON),
    )
    op.create_index("groups_interchange", "groups", ["interchange_id"])
    op.create_index("groups_number", "groups", ["control_number"])
    op.create_table(
        "deliveries",
        sa.Column("id", ID, primary_key=True),
        sa.Column("interchange_id", sa.BigInteger, nullable=False),
        sa.Column("partner_id", sa.BigInteger, nullable=False),
        sa.Column("port", TEXT, nullable=False),
        sa.Column("name", TEXT, nullable=False),
        sa.Column("state", TEXT, nullable=False),
        sa.Column("turn", sa.BigInteger, nullable=False),
        sa.Column("again", sa.Boolean, nullable=False),
        sa.Column("destination", TEXT),
        sa.Column("attempt", TEXT),
        sa.Column("failures", sa.Integer, nullable=False),
        sa.Column("problem", sa.JSON),
        sa.Column("attempted_at", sa.BigInteger),
        sa.Column("next_attempt_at", sa.BigInteger),
        sa.Column("delivered_at", sa.BigInteger),
        sa.Column("location", TEXT),
        sqlite_autoincrement=True,
    )
    _partial("deliveries_awaiting", "deliveries", ["id"], "state = 'awaiting_receipt'")
    op.create_index("deliveries_interchange", "deliveries", ["interchange_id"])
    _partial(
        "deliveries_queued",
        "deliveries",
        ["partner_id", "port", "id"],
        "state in ('pending', 'staged', 'unconfirmed', 'in_doubt')",
    )
    op.create_table(
        "requests",
        sa.Column("id", ID, primary_key=True),
        sa.Column("delivery_id", sa.BigInteger, nullable=False),
        sa.Column("message_id", TEXT, nullable=False),
        sa.Column("headers", sa.JSON, nullable=False),
        sa.Column("body", sa.LargeBinary),
        sa.Column("digest", TEXT, nullable=False),
        sa.Column("basis", TEXT, nullable=False),
        sqlite_autoincrement=True,
    )
    op.create_index("requests_delivery", "requests", ["delivery_id"])
    op.create_index("requests_message", "requests", ["message_id"], unique=True)
    op.create_table(
        "receipts",
        sa.Column("id", ID, primary_key=True),
        sa.Column("delivery_id", sa.BigInteger, nullable=False),
        sa.Column("received_at", sa.BigInteger, nullable=False),
        sa.Column("message_id", TEXT, nullable=False),
        sa.Column("disposition", TEXT, nullable=False),
        sa.Column("signed", sa.Boolean, nullable=False),
        sa.Column("content", sa.LargeBinary, nullable=False),
        sqlite_autoincrement=True,
    )
    op.create_index("receipts_delivery", "receipts", ["delivery_id"])
    op.create_table(
        "alarms",
        sa.Column("id", ID, primary_key=True),
        sa.Column("kind", TEXT, nullable=False),
        sa.Column("key", TEXT, nullable=False),
        sa.Column("summary", TEXT, nullable=False),
        sa.Column("details", sa.JSON, nullable=False),
        sa.Column("raised_at", sa.BigInteger, nullable=False),
        sa.Column("failures", sa.Integer, nullable=False),
        sa.Column("problem", sa.JSON),
        sa.Column("attempted_at", sa.BigInteger),
        sa.Column("next_attempt_at", sa.BigInteger),
        sa.Column("reported_at", sa.BigInteger),
        sqlite_autoincrement=True,
    )
    op.create_index("alarms_key", "alarms", ["kind", "key"], unique=True)
    _partial("alarms_unreported", "alarms", ["id"], "reported_at is null")
    op.create_table(
        "acknowledgments",
        sa.Column("id", ID, primary_key=True),
        sa.Column("key", TEXT, nullable=False),
        sa.Column("standard", TEXT, nullable=False),
        sa.Column("type", TEXT, nullable=False),
        sa.Column("source", TEXT, nullable=False),
        sa.Column("received_at", sa.BigInteger, nullable=False),
        sa.Column("interchange_id", sa.BigInteger),
        sa.Column("summary", TEXT, nullable=False),
        sa.Column("problems", sa.JSON),
        sa.Column("body", sa.LargeBinary),
        sqlite_autoincrement=True,
    )
    op.create_index("acknowledgments_interchange", "acknowledgments", ["interchange_id", "id"])
    op.create_index("acknowledgments_key", "acknowledgments", ["key"], unique=True)
    op.create_table(
        "events",
        sa.Column("id", ID, primary_key=True),
        sa.Column("at", sa.BigInteger, nullable=False),
        sa.Column("actor", TEXT, nullable=False),
        sa.Column("action", TEXT, nullable=False),
        sa.Column("detail", TEXT, nullable=False),
        sa.Column("copy_id", sa.BigInteger),
        sqlite_autoincrement=True,
    )
    _partial("events_action", "events", ["copy_id", "action", "id"], "copy_id is null")
    op.create_index("events_copy", "events", ["copy_id", "id"])
    if op.get_context().dialect.name == "postgresql":
        op.execute("alter table packs alter content set storage external")
        op.execute("alter table contents alter content set storage external")


def _partial(name: str, table: str, columns: list[str], where: str) -> None:
    op.create_index(name, table, columns, sqlite_where=sa.text(where), postgresql_where=sa.text(where))


def _unique(name: str, table: str, columns: list[str], long: str) -> None:
    if op.get_context().dialect.name == "postgresql":
        op.create_index(f"{name}_hash", table, [*columns, sa.text(f"hashtextextended({long}, 0)")], unique=True)
    else:
        op.create_index(name, table, [*columns, long], unique=True)
