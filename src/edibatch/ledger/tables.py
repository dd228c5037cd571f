"""The tables of outbound documents. The unique indexes are their invariants. A change here needs a migration."""

from __future__ import annotations

from sqlalchemy import (
    BigInteger,
    Boolean,
    Column,
    Index,
    Integer,
    LargeBinary,
    Table,
)

from edibatch.ledger.sql import Instant, Text
from edibatch.ledger.table_parts import (
    Json,
    compressed_table,
    counted_table,
    metadata,
    partial_index,
    required,
    table,
    unique_index,
)

NOBODY = 0
"""The partner of a copy that no partner takes. A unique index would not hold a null."""
NO_INTERCHANGE = 0
"""The interchange of a delivery that carries rows."""
SUBMITTED = 0
"""The map of a document that came in a file."""
NOT_KEPT = 0
"""The feed of a document whose rows a program gave in a form that the ledger does not keep."""


identity = Table(
    "identity",
    metadata,
    Column("ledger", Text, primary_key=True),
    # Once `move` has set this, the ledger is closed. `moved` says that the other one is known to have committed.
    Column("moved_to", Text),
    required("moved", Boolean, False),
)

# The row with the highest id is in force. Nothing is sealed until the open copies have been routed by it.
configurations = table(
    "configurations",
    required("digest", Text),
    required("edited_at", Instant),
    required("applied", Boolean, False),
)

maps = table(
    "maps",
    required("name", Text),
    required("type", Text),
    required("key", Json),
    # Its file is gone, and a baseline has settled that no other map continues it.
    required("retired", Boolean, False),
    # Raised by each worker that starts on the map, so that one who stalled cannot store what it read earlier.
    required("version", BigInteger, 0),
    # A digest of all that went into the last whole pass.
    Column("stamp", Text),
    # See maps.RowsRead.
    Column("rows_read", Json),
    Index("maps_name", "name", unique=True),
)

# How a copy was made: which columns were read, and a digest of the map and its lookups.
revisions = table(
    "revisions",
    required("map_id", BigInteger),
    required("digest", Text),
    required("reading", Text),
    Column("map_digest", Text),
    Index("revisions_digest", "map_id", "digest", unique=True),
)

addresses = table(
    "addresses",
    required("standard", Text),
    required("sender", Text),
    required("receiver", Text),
    required("test", Boolean),
    Index("addresses_ids", "sender", "receiver", "standard", "test", unique=True),
)

# Partners and batches keep their row through a renaming.
partners = table(
    "partners",
    required("name", Text),
    Column("former_names", Json),
    required("address_id", BigInteger),
    required("configured", Boolean, True),
    # Copies with lower ids were in the ledger before this partner was.
    Column("first_copy_id", BigInteger),
    # Its control numbers have started again under other ids.
    Column("ids_changed", Boolean),
)

batches = table(
    "batches",
    required("name", Text),
    Column("former_names", Json),
    required("partner_id", BigInteger),
    required("configured", Boolean, True),
    required("stopped", Boolean, False),
    # Every slot of the schedule up to this time has fired.
    required("scheduled_to", Instant),
    Column("schedule", Text),
    # The releases so far in the active range that `active_from` starts.
    required("releases", BigInteger, 0),
    Column("active_from", Instant),
    # Waiting copies up to this id are due, whatever the rules say. Null once they have gone.
    Column("due_through", BigInteger),
    Column("due_reason", Text),
    # What `scheduled_to` was before the schedule last passed several slots at once, as when the clock jumps ahead.
    Column("caught_up_from", Instant),
)

triggers = table(
    "triggers",
    required("batch_id", BigInteger),
    required("action", Text),
    required("actor", Text),
)

# Copies that may share an interchange.
queues = counted_table(
    "queues",
    required("batch_id", BigInteger),
    required("partition", Text),
    required("envelope", Text),
    # Empty, or why its copies go at once: `unbatched` (each alone) or `resend`.
    required("immediate_reason", Text),
    *unique_index("queues_batch", "batch_id", "envelope", "immediate_reason", long="partition"),
)

kinds = table(
    "kinds",
    required("type", Text),
    required("kind", Text),
    *unique_index("kinds_kind", long="kind"),
)

# Bodies and properties, some hundreds of documents to a row, written once. See packs.py.
packs = compressed_table("packs")

# One partner's copy of a document. Ids are in the order the documents came. Only copies.py writes to it.
copies = counted_table(
    "copies",
    required("key", Text),
    required("map_id", BigInteger),
    required("partner_id", BigInteger),
    # 1, unless an earlier copy has gone to this partner.
    required("copy_number", Integer),
    required("state", Text),
    required("kind_id", BigInteger),
    required("fingerprint", BigInteger),
    required("revision_id", BigInteger),
    required("received_at", Instant),
    # Whom it was made for.
    Column("address_id", BigInteger),
    # Someone has said that it shall go, although an earlier copy went or its envelope was in doubt.
    required("approved", Boolean),
    Column("queue_id", BigInteger),
    Column("pack_id", BigInteger),
    required("slot", Integer),
    required("characters", Integer),
    required("bytes", Integer),
    Column("group_id", BigInteger),
    Column("problems", Json),
    # The code of the first problem that it was suspended for, so that a million can be grouped from an index.
    Column("cause", Text),
    # A mapped document's key in capitals and without leading zeros, where that differs from the key.
    Column("folded_key", Text),
    # Null if its rows are in its map's own sources. Otherwise the feed that has them, or NOT_KEPT.
    Column("feed_id", BigInteger),
    # When it was made with these values or for this slot. Only for maps with `hold_for`, `on_change` or `repeat`.
    Column("changed_at", Instant),
    # What `send_number` stood for in its map, if the map uses that.
    Column("send_number", Integer),
    # The key of the document that its map's `after` names.
    Column("after_key", Text),
    Index("copies_identity", "key", "map_id", "partner_id", "copy_number", unique=True),
    partial_index("copies_folded", "folded_key is not null", "folded_key"),
    partial_index("copies_deferred", "state = 'deferred'", "map_id", "id"),
    partial_index("copies_feed", "feed_id > 0 and group_id is null", "feed_id"),
    partial_index("copies_waiting", "state = 'waiting'", "queue_id", "id"),
    partial_index("copies_suspended", "state = 'suspended'", "id"),
    partial_index("copies_cause", "state = 'suspended'", "cause", "id"),
    partial_index("copies_rejected", "state = 'rejected'", "id"),
    partial_index("copies_group", "group_id is not null", "group_id"),
)

counters = table(
    "counters",
    required("address_id", BigInteger),
    required("series", Text),
    required("next", BigInteger),
    Index("counters_series", "address_id", "series", unique=True),
)

interchanges = counted_table(
    "interchanges",
    required("partner_id", BigInteger),
    required("batch_id", BigInteger),
    required("address_id", BigInteger),
    # Counts from 1 for each address, and never wraps.
    required("sequence", BigInteger),
    required("number", BigInteger),
    # With prefix and suffix, but without ISA13's leading zeros.
    required("control_number", Text),
    required("documents", Integer),
    required("bytes", BigInteger),
    required("reason", Text),
    required("sealed_at", Instant),
    # When the last of its ports had it.
    Column("delivered_at", Instant),
    # When the last of its documents was accepted or rejected.
    Column("acknowledged_at", Instant),
    # Its documents by the partner's latest word, whatever was done with them since.
    required("accepted", Integer, 0),
    required("rejected", Integer, 0),
    # What file names have for its control number, if its partner had that number before its ids changed.
    Column("file_number", Text),
    Index("interchanges_sequence", "address_id", "sequence", unique=True),
    Index("interchanges_number", "control_number"),
    Index("interchanges_sealed", "sealed_at", "documents", "accepted", "rejected"),
    partial_index("interchanges_unanswered", "acknowledged_at is null", "partner_id", "delivered_at"),
)

# The final bytes, compressed, under their interchange's id.
contents = compressed_table("contents")

# Every interchange with documents has at least one. Its sets have consecutive numbers; see transaction_sets.py.
groups = counted_table(
    "groups",
    required("interchange_id", BigInteger),
    # Null where no group header was written.
    Column("number", BigInteger),
    Column("control_number", Text),
    required("kind_id", BigInteger),
    required("documents", Integer),
    required("first_document", BigInteger),
    Column("numbering", Json),
    Index("groups_interchange", "interchange_id"),
    Index("groups_number", "control_number"),
)

# The states of a delivery are drawn in delivery/states.py.
QUEUED = "state in ('pending', 'staged', 'unconfirmed', 'in_doubt')"
AWAITING = "state = 'awaiting_receipt'"

deliveries = table(
    "deliveries",
    required("interchange_id", BigInteger),
    required("partner_id", BigInteger),
    required("port", Text),
    required("name", Text),
    required("state", Text, "pending"),
    # Raised by every change, so that a worker that stalled cannot record what it did on an older reading.
    required("version", BigInteger, 0),
    # Someone asked for these bytes to be sent once more.
    required("again", Boolean, False),
    # The port's `to`, without secrets, and the attempt's private name, from when it was last staged.
    Column("destination", Text),
    Column("attempt", Text),
    required("failures", Integer, 0),
    Column("problem", Json),
    Column("attempted_at", Instant),
    Column("next_attempt_at", Instant),
    Column("delivered_at", Instant),
    Column("location", Text),
    # Its latest attempt repeated one that may have reached the partner.
    Column("replayed", Boolean),
    # Set, with NO_INTERCHANGE, for a delivery of rows.
    Column("row_file_id", BigInteger),
    partial_index("deliveries_row_file", "row_file_id is not null", "row_file_id"),
    Index("deliveries_interchange", "interchange_id"),
    partial_index("deliveries_queued", QUEUED, "partner_id", "port", "id"),
    partial_index("deliveries_awaiting", AWAITING, "id"),
)

# An AS2 message as it was first made, which every retry replays. Purging empties the body.
requests = table(
    "requests",
    required("delivery_id", BigInteger),
    required("message_id", Text),
    required("headers", Json),
    Column("body", LargeBinary),
    required("digest", Text),
    required("basis", Text),
    Index("requests_delivery", "delivery_id"),
    Index("requests_message", "message_id", unique=True),
)

receipts = table(
    "receipts",
    required("delivery_id", BigInteger),
    required("received_at", Instant),
    required("message_id", Text),
    required("disposition", Text),
    required("signed", Boolean),
    required("content", LargeBinary),
    Index("receipts_delivery", "delivery_id"),
)

# What the webhook has been told, or is still to be told.
alarms = table(
    "alarms",
    required("kind", Text),
    required("key", Text),
    required("summary", Text),
    required("details", Json),
    required("raised_at", Instant),
    required("failures", Integer, 0),
    Column("problem", Json),
    Column("attempted_at", Instant),
    Column("next_attempt_at", Instant),
    Column("reported_at", Instant),
    Index("alarms_key", "kind", "key", unique=True),
    partial_index("alarms_unreported", "reported_at is null", "id"),
)

# Every acknowledgment that has come.
acknowledgments = table(
    "acknowledgments",
    required("key", Text),
    required("standard", Text),
    required("type", Text),
    required("source", Text),
    required("received_at", Instant),
    # Null where it matches nothing or cannot be read.
    Column("interchange_id", BigInteger),
    required("summary", Text),
    Column("problems", Json),
    # Compressed. It can quote documents, so a purge may clear it.
    Column("body", LargeBinary),
    # Someone has taken note of one that matches nothing.
    Column("dismissed_at", Instant),
    Index("acknowledgments_key", "key", unique=True),
    Index("acknowledgments_interchange", "interchange_id", "id"),
)

# The audit trail. A repair of many copies has one row of its own, and one for each copy's timeline.
events = table(
    "events",
    required("at", Instant),
    required("actor", Text),
    required("action", Text),
    required("detail", Text),
    Column("copy_id", BigInteger),
    Index("events_copy", "copy_id", "id"),
    partial_index("events_action", "copy_id is null", "copy_id", "action", "id"),
)
