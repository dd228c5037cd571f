"""The tables about the running workspace: what is wrong with it, what its inboxes have filed, and where it is."""

from __future__ import annotations

from sqlalchemy import BigInteger, Column, Index

from edibatch.ledger.sql import Instant, Text
from edibatch.ledger.table_parts import Json, required, table

# What keeps documents from moving now. A row is deleted when its cause is cured. See incidents.py.
incidents = table(
    "incidents",
    required("kind", Text),
    required("name", Text),
    required("problems", Json),
    required("raised_at", Instant),
    Column("dismissed_at", Instant),
    Index("incidents_subject", "kind", "name", unique=True),
)

# See filed_files.py.
filed_files = table(
    "filed_files",
    required("inbox", Text),
    required("path", Text),
    required("size", BigInteger),
    required("filed_at", Instant),
    Index("filed_files_path", "inbox", "path"),
    Index("filed_files_time", "filed_at"),
)

# At most one row: the folder that this ledger is run from, and where its ports and inboxes are. See checkouts.py.
checkouts = table(
    "checkouts",
    required("host", Text),
    required("root", Text),
    required("locations", Json),
)
