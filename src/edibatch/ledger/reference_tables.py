"""The tables of documents' references, and of the business answers that name documents by them."""

from edibatch.ledger.sql import Text
from edibatch.ledger.table_parts import counted_table, required

# references.py says how a row holds those of many documents.
reference_blocks = counted_table("reference_blocks", required("content", Text))

# The copies, by id, that an 824, a 277CA or an APERAK has decided. No 997, 999, TA1 or CONTRL changes them again.
answered_copies = counted_table("answered_copies")
