"""The ledger's tables. Its invariants are the unique indexes; a change here needs a migration."""

from __future__ import annotations

from typing import Any, Literal

from sqlalchemy import (
    DDL,
    JSON,
    BigInteger,
    Boolean,
    Column,
    ColumnElement,
    Connection,
    Index,
    Integer,
    LargeBinary,
    MetaData,
    Table,
    event,
    exists,
    literal_column,
    text,
)

from edibatch.ledger.sql import Instant, Text

REVISION = "0002"
NOBODY = 0
"""The partner of a copy that no partner takes. A unique index would not hold a null."""
SUBMITTED = 0
"""The map of a document that came in a file."""

StoredState = Literal["suspended", "waiting", "released", "accepted", "rejected", "discarded", "skipped"]
"""A copy is `delivered` when it is released and its interchange is delivered, so delivery rewrites no copies."""

metadata = MetaData()
_Id = BigInteger().with_variant(Integer(), "sqlite")
_Json = JSON(none_as_null=True)


def _table(name: str, *parts: Any) -> Table:
    """The database gives its ids, and never gives one twice."""
    return Table(name, metadata, Column("id", _Id, primary_key=True), *parts, sqlite_autoincrement=True)


def _counted(name: str, *parts: Any) -> Table:
    """The writer gives its ids, counting on from `next_id`."""
    return Table(name, metadata, Column("id", _Id, primary_key=True, autoincrement=False), *parts)


def _required(name: str, kind: Any, default: Any = None) -> Column[Any]:
    return Column(name, kind, nullable=False, default=default)


def _partial(name: str, where: str, *columns: str) -> Index:
    """Naming `postgresql_where` imports that dialect and all its drivers' adapters, so it waits until it is needed."""
    index = Index(name, *columns, sqlite_where=text(where))

    @event.listens_for(index, "before_create")
    def _for_postgresql(_: Index, connection: Connection, **__: Any) -> None:
        if connection.dialect.name == "postgresql":
            index.dialect_kwargs["postgresql_where"] = text(where)

    return index


def _unique(name: str, *columns: str, long: str) -> tuple[Index, Index]:
    """PostgreSQL cannot index a value past 2,700 bytes, so there a hash stands for the column that a document fills."""
    return (
        Index(name, *columns, long, unique=True).ddl_if("sqlite"),
        Index(f"{name}_hash", *columns, text(f"hashtextextended({long}, 0)"), unique=True).ddl_if("postgresql"),
    )


identity = Table(
    "identity",
    metadata,
    Column("ledger", Text, primary_key=True),
    # Once `move` has set this, the ledger is closed. `moved` says that the other one is known to have committed.
    Column("moved_to", Text),
    _required("moved", Boolean, False),
)

# The row with the highest id is in force. Nothing is sealed until the open copies have been routed by it.
configurations = _table(
    "configurations",
    _required("digest", Text),
    _required("edited_at", Instant),
    _required("applied", Boolean, False),
)

maps = _table(
    "maps",
    _required("name", Text),
    _required("type", Text),
    _required("key", _Json),
    # Its file is gone, and a baseline has settled that no other map continues it.
    _required("retired", Boolean, False),
    # Raised by each worker that starts on the map, so that one who stalled cannot store what it read earlier.
    _required("turn", BigInteger, 0),
    # A digest of all that went into the last whole pass.
    Column("stamp", Text),
    Column("marks", _Json),
    Index("maps_name", "name", unique=True),
)

# How a copy was made: which columns were read, and a digest of the map and its lookups.
revisions = _table(
    "revisions",
    _required("map_id", BigInteger),
    _required("digest", Text),
    _required("reading", Text),
    Index("revisions_digest", "map_id", "digest", unique=True),
)

addresses = _table(
    "addresses",
    _required("standard", Text),
    _required("sender", Text),
    _required("receiver", Text),
    _required("test", Boolean),
    Index("addresses_ids", "sender", "receiver", "standard", "test", unique=True),
)

# Partners and batches keep their row through a renaming.
partners = _table(
    "partners",
    _required("name", Text),
    Column("former_names", _Json),
    _required("address_id", BigInteger),
    _required("configured", Boolean, True),
)

batches = _table(
    "batches",
    _required("name", Text),
    Column("former_names", _Json),
    _required("partner_id", BigInteger),
    _required("configured", Boolean, True),
    _required("stopped", Boolean, False),
    # Every slot of the schedule up to this time has fired.
    _required("scheduled_to", Instant),
    Column("schedule", Text),
    # The releases so far in the active range that `active_from` starts.
    _required("releases", BigInteger, 0),
    Column("active_from", Instant),
    # Waiting copies up to this id are due, whatever the rules say. Null once they have gone.
    Column("due_through", BigInteger),
    Column("due_reason", Text),
)

triggers = _table(
    "triggers",
    _required("batch_id", BigInteger),
    _required("action", Text),
    _required("actor", Text),
)

# Copies that may share an interchange.
queues = _counted(
    "queues",
    _required("batch_id", BigInteger),
    _required("partition", Text),
    _required("envelope", Text),
    # Empty, or why its copies go at once: `unbatched` (each alone) or `resend`.
    _required("urgency", Text),
    *_unique("queues_batch", "batch_id", "envelope", "urgency", long="partition"),
)

kinds = _table(
    "kinds",
    _required("type", Text),
    _required("kind", Text),
    *_unique("kinds_kind", long="kind"),
)

# Bodies and properties, some hundreds of documents to a row, written once. See packs.py.
packs = _counted("packs", _required("content", LargeBinary))

# One partner's copy of a document. Ids are in the order the documents came.
copies = _counted(
    "copies",
    _required("key", Text),
    _required("map_id", BigInteger),
    _required("partner_id", BigInteger),
    # 1, unless an earlier copy has gone to this partner.
    _required("edition", Integer),
    _required("state", Text),
    _required("kind_id", BigInteger),
    _required("fingerprint", BigInteger),
    _required("revision_id", BigInteger),
    _required("received_at", Instant),
    # Whom it was made for.
    Column("address_id", BigInteger),
    # Someone has said that it shall go, although an earlier copy went or its envelope was in doubt.
    _required("approved", Boolean),
    Column("queue_id", BigInteger),
    Column("pack_id", BigInteger),
    _required("slot", Integer),
    _required("characters", Integer),
    _required("bytes", Integer),
    Column("group_id", BigInteger),
    Column("problems", _Json),
    # The code of the first problem that it was suspended for, so that a million can be grouped from an index.
    Column("cause", Text),
    Index("copies_identity", "key", "map_id", "partner_id", "edition", unique=True),
    _partial("copies_waiting", "state = 'waiting'", "queue_id", "id"),
    _partial("copies_suspended", "state = 'suspended'", "id"),
    _partial("copies_cause", "state = 'suspended'", "cause", "id"),
    _partial("copies_rejected", "state = 'rejected'", "id"),
    _partial("copies_group", "group_id is not null", "group_id"),
)

counters = _table(
    "counters",
    _required("address_id", BigInteger),
    _required("series", Text),
    _required("next", BigInteger),
    Index("counters_series", "address_id", "series", unique=True),
)

interchanges = _counted(
    "interchanges",
    _required("partner_id", BigInteger),
    _required("batch_id", BigInteger),
    _required("address_id", BigInteger),
    # Counts from 1 for each address, and never wraps.
    _required("sequence", BigInteger),
    _required("number", BigInteger),
    # With prefix and suffix, but without ISA13's leading zeros.
    _required("control_number", Text),
    _required("documents", Integer),
    _required("bytes", BigInteger),
    _required("reason", Text),
    _required("sealed_at", Instant),
    # When the last of its ports had it.
    Column("delivered_at", Instant),
    # When the last of its documents was accepted or rejected.
    Column("acknowledged_at", Instant),
    # Its documents by the partner's latest word, whatever was done with them since.
    _required("accepted", Integer, 0),
    _required("rejected", Integer, 0),
    Index("interchanges_sequence", "address_id", "sequence", unique=True),
    Index("interchanges_number", "control_number"),
    Index("interchanges_sealed", "sealed_at", "documents", "accepted", "rejected"),
    _partial("interchanges_unanswered", "acknowledged_at is null", "partner_id", "delivered_at"),
)

# The final bytes, compressed, under their interchange's id.
contents = _counted("contents", _required("content", LargeBinary))

# Every interchange with documents has at least one. Its copies, by id, have consecutive numbers; see groups.py.
groups = _counted(
    "groups",
    _required("interchange_id", BigInteger),
    # Null where no group header was written.
    Column("number", BigInteger),
    Column("control_number", Text),
    _required("kind_id", BigInteger),
    _required("documents", Integer),
    _required("first_document", BigInteger),
    Column("numbering", _Json),
    Index("groups_interchange", "interchange_id"),
    Index("groups_number", "control_number"),
)

# The states of a delivery are drawn in delivery/states.py.
QUEUED = "state in ('pending', 'staged', 'unconfirmed', 'in_doubt')"
AWAITING = "state = 'awaiting_receipt'"

deliveries = _table(
    "deliveries",
    _required("interchange_id", BigInteger),
    _required("partner_id", BigInteger),
    _required("port", Text),
    _required("name", Text),
    _required("state", Text, "pending"),
    # Raised by every change, so that a worker that stalled cannot record what it did on an older reading.
    _required("turn", BigInteger, 0),
    # Someone asked for these bytes to be sent once more.
    _required("again", Boolean, False),
    # The port's `to`, without secrets, and the attempt's private name, from when it was last staged.
    Column("destination", Text),
    Column("attempt", Text),
    _required("failures", Integer, 0),
    Column("problem", _Json),
    Column("attempted_at", Instant),
    Column("next_attempt_at", Instant),
    Column("delivered_at", Instant),
    Column("location", Text),
    Index("deliveries_interchange", "interchange_id"),
    _partial("deliveries_queued", QUEUED, "partner_id", "port", "id"),
    _partial("deliveries_awaiting", AWAITING, "id"),
)

# An AS2 message as it was first made, which every retry replays. Purging empties the body.
requests = _table(
    "requests",
    _required("delivery_id", BigInteger),
    _required("message_id", Text),
    _required("headers", _Json),
    Column("body", LargeBinary),
    _required("digest", Text),
    _required("basis", Text),
    Index("requests_delivery", "delivery_id"),
    Index("requests_message", "message_id", unique=True),
)

receipts = _table(
    "receipts",
    _required("delivery_id", BigInteger),
    _required("received_at", Instant),
    _required("message_id", Text),
    _required("disposition", Text),
    _required("signed", Boolean),
    _required("content", LargeBinary),
    Index("receipts_delivery", "delivery_id"),
)

# What the webhook has been told, or is still to be told.
alarms = _table(
    "alarms",
    _required("kind", Text),
    _required("key", Text),
    _required("summary", Text),
    _required("details", _Json),
    _required("raised_at", Instant),
    _required("failures", Integer, 0),
    Column("problem", _Json),
    Column("attempted_at", Instant),
    Column("next_attempt_at", Instant),
    Column("reported_at", Instant),
    Index("alarms_key", "kind", "key", unique=True),
    _partial("alarms_unreported", "reported_at is null", "id"),
)

# Every acknowledgment that has come.
acknowledgments = _table(
    "acknowledgments",
    _required("key", Text),
    _required("standard", Text),
    _required("type", Text),
    _required("source", Text),
    _required("received_at", Instant),
    # Null where it matches nothing or cannot be read.
    Column("interchange_id", BigInteger),
    _required("summary", Text),
    Column("problems", _Json),
    # Compressed. It can quote documents, so a purge may clear it.
    Column("body", LargeBinary),
    Index("acknowledgments_key", "key", unique=True),
    Index("acknowledgments_interchange", "interchange_id", "id"),
)

# The audit trail. A repair of many copies has one row of its own, and one for each copy's timeline.
events = _table(
    "events",
    _required("at", Instant),
    _required("actor", Text),
    _required("action", Text),
    _required("detail", Text),
    Column("copy_id", BigInteger),
    Index("events_copy", "copy_id", "id"),
    _partial("events_action", "copy_id is null", "copy_id", "action", "id"),
)

# PostgreSQL would spend longer on compressing these again than on storing them.
_AS_THEY_COME = DDL("alter table %(table)s alter content set storage external")  # type: ignore[no-untyped-call]
for _compressed in (packs, contents):
    event.listen(_compressed, "after_create", _AS_THEY_COME.execute_if(dialect="postgresql"))


def in_state(state: StoredState) -> ColumnElement[bool]:
    """Written as a literal, since a planner uses a partial index only for a condition that it can see."""
    return copies.c.state == literal_column(f"'{state}'")


def is_latest(*, sent: bool = False) -> ColumnElement[bool]:
    """The partner has no later copy of the same document, or with `sent`, none that has been sealed."""
    later = copies.alias("later")
    same = [later.c[name] == copies.c[name] for name in ("key", "map_id", "partner_id")]
    counts = later.c.group_id.is_not(None) if sent else later.c.state != "discarded"
    return ~exists().where(*same, later.c.edition > copies.c.edition, counts)
