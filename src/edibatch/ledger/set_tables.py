"""The table of transaction sets. transaction_sets.py says which have a row."""

from sqlalchemy import BigInteger, Column, Index, LargeBinary

from edibatch.ledger.sql import Text
from edibatch.ledger.table_parts import counted_table, partial_index, required

# A group's sets, by id, are in the order in which they were written.
transaction_sets = counted_table(
    "transaction_sets",
    required("group_id", BigInteger),
    # The set's own number for the partner's application, such as BHT03.
    Column("reference", Text),
    # Compressed JSON: its copies' ids, and its spans.
    required("members", LargeBinary),
    Index("transaction_sets_group", "group_id"),
    partial_index("transaction_sets_reference", "reference is not null", "reference"),
)
