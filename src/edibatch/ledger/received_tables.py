"""The tables of what partners send us, of its rows, and of our acknowledgments."""

from __future__ import annotations

from sqlalchemy import BigInteger, Boolean, Column, Index, Integer, LargeBinary

from edibatch.ledger.sql import Instant, Text
from edibatch.ledger.table_parts import Json, counted_table, partial_index, required, table

received_files = table(
    "received_files",
    required("name", Text),
    # Those that it came with, such as its inbox.
    required("properties", Json),
    required("bytes", BigInteger),
    required("received_at", Instant),
    required("purged", Boolean, False),
    partial_index("received_files_kept", "not purged", "received_at"),
)

# A file as it came, compressed, a few megabytes to a row.
received_file_parts = table(
    "received_file_parts",
    required("file_id", BigInteger),
    required("content", LargeBinary),
    Index("received_file_parts_file", "file_id", "id"),
)

received_interchanges = table(
    "received_interchanges",
    required("file_id", BigInteger),
    # NOBODY while its parties are unknown.
    required("partner_id", BigInteger),
    required("standard", Text),
    # Its header's fields.
    required("envelope", Json),
    required("control_number", Text),
    # Of its partner and of all that it holds, so that the very same interchange is taken only once.
    required("digest", Text),
    # Its documents have consecutive ids.
    required("first_document_id", BigInteger),
    required("documents", Integer),
    Index("received_interchanges_digest", "digest", unique=True),
    Index("received_interchanges_file", "file_id"),
    Index("received_interchanges_number", "control_number"),
)

# Bodies and envelope fields, as packs.py writes them.
received_packs = table(
    "received_packs",
    required("interchange_id", BigInteger),
    required("content", LargeBinary),
    Index("received_packs_interchange", "interchange_id"),
)

# Its ids and those of `copies` are one series, so an id names a document of either direction.
# The states are drawn in received/documents.py.
received_documents = counted_table(
    "received_documents",
    required("interchange_id", BigInteger),
    required("partner_id", BigInteger),
    required("test", Boolean),
    required("type", Text),
    # Empty while no map reads it.
    required("map", Text),
    required("key", Text),
    # Of its body.
    required("digest", BigInteger),
    required("state", Text),
    required("received_at", Instant),
    required("pack_id", BigInteger),
    required("slot", Integer),
    # Where its latest rows are. Null until some have been taken.
    Column("row_set_id", BigInteger),
    Column("problems", Json),
    Column("cause", Text),
    # The faults that were tolerated, or that a person accepted.
    Column("notes", Json),
    # While it is suspended: a digest of the maps and lookups that it was last read with. If a table
    # refused its rows, the digest of the map alone, since nothing but an edit to that would give others.
    Column("stamp", Text),
    # Someone has said that it is no duplicate.
    Column("approved", Boolean),
    # The ports whose tables refused its rows. Only they get its next ones.
    Column("owed_ports", Json),
    Index("received_documents_key", "key"),
    Index("received_documents_digest", "digest"),
    partial_index("received_documents_suspended", "state = 'suspended'", "id"),
    partial_index("received_documents_rejected", "state = 'rejected'", "id"),
)

# The rows of some documents of one interchange, compressed. They count for those whose `row_set_id` names this.
row_sets = table(
    "row_sets",
    required("interchange_id", BigInteger),
    required("partner_id", BigInteger),
    required("test", Boolean),
    required("map", Text),
    required("map_digest", Text),
    required("document_ids", Json),
    required("first_document_id", BigInteger),
    required("last_document_id", BigInteger),
    # Null for all the ports of its map.
    Column("ports", Json),
    # Someone asked for these rows once more.
    required("again", Boolean, False),
    # Then a random text, which makes their marks new to a database port, even in a ledger that has been restored.
    Column("token", Text),
    # Null until its files are made. Sets that share files share this: the id of the first of them.
    Column("export_id", BigInteger),
    Column("content", LargeBinary),
    partial_index("row_sets_waiting", "export_id is null", "partner_id", "id"),
    Index("row_sets_interchange", "interchange_id"),
    partial_index("row_sets_export", "export_id is not null", "export_id"),
    Index("row_sets_map", "map", "id"),
)

# What a delivery of rows sends. Purging empties the content.
row_files = table(
    "row_files",
    required("export_id", BigInteger),
    required("partner_id", BigInteger),
    required("test", Boolean),
    required("map", Text),
    required("format", Text),
    required("name", Text),
    required("media_type", Text),
    required("bytes", BigInteger),
    required("made_at", Instant),
    Column("content", LargeBinary),
    Index("row_files_export", "export_id"),
)

# The last number in the names of row files, for each map and for each destination.
row_file_numbers = table(
    "row_file_numbers",
    required("series", Text),
    required("last", BigInteger),
    Index("row_file_numbers_series", "series", unique=True),
)

# Our 997s, 999s, TA1s and CONTRLs. One is stored with its documents, and becomes an interchange when it is numbered.
replies = table(
    "replies",
    required("interchange_id", BigInteger),
    required("partner_id", BigInteger),
    required("type", Text),
    # Compressed. Null once it has been sealed.
    Column("content", LargeBinary),
    Column("sealed_id", BigInteger),
    partial_index("replies_waiting", "sealed_id is null", "id"),
    Index("replies_interchange", "interchange_id"),
)

# What a map leaves unread in a partner's documents, under the map as it then was.
unread_segments = table(
    "unread_segments",
    required("partner_id", BigInteger),
    required("map", Text),
    required("map_digest", Text),
    required("tag", Text),
    required("qualifier", Text),
    required("first_seen_at", Instant),
    Index("unread_segments_map", "partner_id", "map"),
)

# Each `key` that an inbound map has had.
inbound_keys = table(
    "inbound_keys", required("map", Text), required("type", Text), required("names", Json), Column("until", Instant)
)

# The row ports, and our acknowledgments, that wait for `start`.
holds = table(
    "holds", required("name", Text), required("by_restore", Boolean), Index("holds_name", "name", unique=True)
)
