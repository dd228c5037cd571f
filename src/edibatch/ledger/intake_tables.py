"""The tables that intake keeps beside the copies."""

from sqlalchemy import BigInteger, Index, LargeBinary

from edibatch.ledger.sql import Text
from edibatch.ledger.table_parts import Json, counted_table, required, table

# At most one row. Its id is the highest that a deleted copy had, so that no later copy gets it.
last_removed_copy = counted_table("last_removed_copy")

# A file of rows from an inbox, kept while a document that was made from them has not gone.
feeds = table(
    "feeds",
    required("digest", Text),
    required("inbox", Text),
    required("source", Text),
    required("name", Text),
    required("content", LargeBinary),
    # By map id, a digest of all else that went into the map's last run over these rows.
    required("stamps", Json),
    Index("feeds_digest", "digest", unique=True),
)

# Which document has each value that a map passed through `unique`. Only a digest of the name and the value is kept.
unique_values = counted_table(
    "unique_values",
    required("digest", BigInteger),
    required("map_id", BigInteger),
    required("key", Text),
    Index("unique_values_digest", "digest", unique=True),
    Index("unique_values_key", "key"),
)
