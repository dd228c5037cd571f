"""The tables in which remote inboxes remember what they have been sent. They hold no document contents."""

from __future__ import annotations

from sqlalchemy import Column, Index, Integer, LargeBinary

from edibatch.ledger.sql import Instant, Text
from edibatch.ledger.table_parts import Json, partial_index, required, table

# Files that have been read and are still on their server. The key is a digest of where, and of which version.
read_files = table(
    "read_files",
    required("key", Text),
    Index("read_files_key", "key", unique=True),
)

# AS2 messages whose payloads have been taken in.
as2_messages = table(
    "as2_messages",
    required("inbox", Text),
    required("sender", Text),
    # Of the payload.
    required("digest", Text),
    required("message_id", Text),
    required("received_at", Instant),
    # Null unless the MDN is asynchronous. The headers and body are emptied once it has been posted.
    Column("mdn_url", Text),
    Column("mdn_headers", Json),
    Column("mdn_body", LargeBinary),
    required("failures", Integer, 0),
    Column("attempted_at", Instant),
    Column("next_attempt_at", Instant),
    Index("as2_messages_identity", "sender", "digest", "message_id", unique=True),
    partial_index("as2_messages_unanswered", "mdn_body is not null", "id"),
)
