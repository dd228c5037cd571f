"""The tables of the HTTP API and the console: who may use them, and which requests have been answered."""

from __future__ import annotations

from sqlalchemy import Column, Index, Integer, LargeBinary

from edibatch.ledger.sql import Instant, Text
from edibatch.ledger.table_parts import Json, required, table

users = table(
    "users",
    required("name", Text),
    required("role", Text),
    required("token_hash", Text),
    required("added_at", Instant),
    Index("users_name", "name", unique=True),
    Index("users_token", "token_hash", unique=True),
)

idempotency_keys = table(
    "idempotency_keys",
    # Empty for the shared token.
    required("user_name", Text),
    required("key", Text),
    required("request_digest", Text),
    required("started_at", Instant),
    # The response: null until the request has ended, and again after a purge. The body is compressed.
    Column("status", Integer),
    Column("headers", Json),
    Column("body", LargeBinary),
    Index("idempotency_keys_key", "key", "user_name", unique=True),
    Index("idempotency_keys_started", "started_at"),
)
